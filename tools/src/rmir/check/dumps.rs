//! Checking two dumps, which lack some of what MIR would say.
//!
//! The dumps are first read with no promise made up, so a proof holds for the real functions. A refutation may then
//! rest on a promise that was lost. It stands only if it comes again when every such promise is made, and if the
//! change is of no kind that needs what cannot be made up.

use std::collections::{BTreeMap, BTreeSet};

use rllc_mir::{Source, Span};
use rllc_passes::motion_check::{Finding, Side};
use rllc_passes::semantic_check::{Counterexample, Judgement};

use super::report::{FileReport, FunctionReport, Verdict};
use super::{Settings, compare_sources};
use crate::Streams;
use crate::input::dump::{DumpTarget, Excerpt, Loss, Reading, instructions};
use crate::input::target_args::TargetArgs;
use crate::support::failure::Failure;

/// Parts of the names of opcodes that extend a byte or more, and of those that may extend a single bit.
const EXTENDING: [&str; 4] = ["EXT", "MOVZX", "MOVSX", "ADDIW"];
const MASKING: [&str; 5] = ["BFM", "AND", "RLDI", "RLWI", "SLLI"];

/// The report on two excerpts, and the errors of the functions that it leaves out.
pub(crate) fn compare_dumps(
    [mut before, mut after]: [Excerpt<'_>; 2],
    target: &DumpTarget,
    settings: &Settings<'_>,
    streams: &mut Streams,
) -> Result<(FileReport, Vec<Failure>), Failure> {
    before.guess_alike(&mut after);
    let target_args = TargetArgs { keeps_quiet_on_cpu: true, ..settings.target.clone() };
    let settings = &Settings { target: &target_args, ..*settings };
    let [old, new] = [&before, &after].map(|excerpt| excerpt.convert(target, Reading::Strict));
    let (mut report, failures) = compare_sources([old.source, new.source], settings, streams)?;
    let subjects = [&before, &after]
        .map(|excerpt| BTreeMap::from_iter(excerpt.subjects.iter().map(|it| (&it.snapshot.function, it))));
    for function in &mut report.functions {
        let (Some(&earlier), Some(&later)) =
            (subjects[0].get(&function.name), subjects[1].get(&function.name))
        else {
            continue;
        };
        let losses = [&old.losses, &new.losses].into_iter().filter_map(|losses| losses.get(&function.name));
        let pair = Pair {
            texts: [&earlier.snapshot.text, &later.snapshot.text],
            lowers_frame: !earlier.may_be_lowered() && later.may_be_lowered(),
            losses: losses.flatten().copied().collect(),
            target,
        };
        if let Some(lost) = pair.doubt(&function.judgement) {
            doubt(function, lost);
        }
    }
    if report.functions.iter().any(|function| function.verdict() == Verdict::Refuted) {
        for subject in before.subjects.iter_mut().chain(&mut after.subjects) {
            let mut losses =
                [&old.losses, &new.losses].into_iter().filter_map(|it| it.get(&subject.snapshot.function));
            if !losses.any(|lost| lost.contains(&Loss::AliasFacts)) {
                subject.separate_nothing();
            }
        }
        let sources = [&before, &after].map(|excerpt| excerpt.convert(target, Reading::Lenient).source);
        confirm(&mut report, sources, settings, streams)?;
    }
    Ok((report, failures))
}

/// Leaves a function undecided, since the verdict may rest on something that is `lost`.
fn doubt(function: &mut FunctionReport, lost: &str) {
    let finding = match &function.judgement {
        Judgement::Refuted(Finding { message, notes }, _) => Finding {
            message: format!("a dump does not tell {lost}, which may explain this: {message}"),
            notes: notes.clone(),
        },
        _ => Finding { message: format!("a dump does not tell {lost}"), notes: Vec::new() },
    };
    function.judgement = Judgement::undecided(finding);
}

/// Keeps the refutations that hold for the lenient `sources` too, with the inputs that were found for those.
fn confirm(
    report: &mut FileReport,
    sources: [Source; 2],
    settings: &Settings<'_>,
    streams: &mut Streams,
) -> Result<(), Failure> {
    if sources.iter().zip(&report.sources).all(|(lenient, strict)| lenient.text() == strict.text()) {
        return Ok(());
    }
    let (lenient, _) = compare_sources(sources, settings, streams)?;
    let mut second: BTreeMap<_, _> =
        lenient.functions.into_iter().map(|it| (it.name, it.judgement)).collect();
    for function in report.functions.iter_mut().filter(|function| function.verdict() == Verdict::Refuted) {
        let Some(Judgement::Refuted(mut finding, counterexample)) = second.remove(&function.name) else {
            doubt(function, "what was known of aliasing and of the frame");
            continue;
        };
        for note in &mut finding.notes {
            let side = usize::from(note.side == Side::After);
            note.span = same_line(note.span, &lenient.sources[side], &report.sources[side]);
        }
        function.judgement = Judgement::Refuted(finding, counterexample);
    }
    Ok(())
}

/// A span's line in another reading. The functions of two readings have equally many lines, and end the text.
fn same_line(span: Span, from: &Source, to: &Source) -> Span {
    let later_lines = from.text().get(span.start as usize..).unwrap_or_default().lines().count();
    let line = to.text().lines().rev().nth(later_lines.saturating_sub(1)).unwrap_or_default();
    Span::within(to.text(), line.trim_ascii())
}

/// Two dumps of one function.
struct Pair<'a> {
    texts: [&'a str; 2],
    lowers_frame: bool,
    losses: BTreeSet<Loss>,
    target: &'a DumpTarget,
}

impl Pair<'_> {
    /// What is lost, if the judgement may rest on that.
    fn doubt(&self, judgement: &Judgement) -> Option<&'static str> {
        let is_lost = |loss| self.losses.contains(&loss);
        let masks = self.texts.map(|text| {
            let lists =
                instructions(text).filter_map(|it| it.code.split_once("<regmask")?.1.split('>').next());
            lists.collect::<Vec<_>>()
        });
        let (finding, counterexample) = match judgement {
            Judgement::Undecided { .. } => return None,
            _ if is_lost(Loss::End) => return Some("the rest of a function where it is cut off"),
            // Two masks that are cut short may have been read as one.
            _ if is_lost(Loss::RegMask) && masks[0] != masks[1] => return Some("all of a regmask"),
            Judgement::Proven | Judgement::Tested { .. } => return None,
            Judgement::Refuted(finding, counterexample) => (finding, counterexample.as_ref()),
        };
        let [earlier, later] = self.texts;
        if is_lost(Loss::RegMask) && self.changes_registers() {
            Some("all of a regmask")
        } else if later.contains("OUTLINED_FUNCTION_") {
            Some("what an outlined function does")
        } else if is_lost(Loss::ConstantTypes)
            && later.matches("cp#").count() != earlier.matches("cp#").count()
        {
            Some("the types of the constants")
        } else if is_lost(Loss::Ranges) && self.drops(|opcode| opcode.starts_with("G_")) {
            Some("the !range of a load")
        } else if self.makes_base_registers() {
            Some("the offsets within the local frame block")
        } else if is_lost(Loss::Signature)
            && self.lowers_frame
            && finding.message.contains("callee-saved register")
        {
            Some("which registers the calling convention preserves")
        } else if is_lost(Loss::Signature) && self.may_rest_on_extension(counterexample) {
            Some("which arguments and results are signext or zeroext")
        } else {
            None
        }
    }

    /// Whether the later dump has fewer instructions of some opcode that `counts`.
    fn drops(&self, counts: impl Fn(&str) -> bool) -> bool {
        let mut surplus = BTreeMap::<&str, isize>::new();
        for (text, weight) in self.texts.into_iter().zip([1, -1]) {
            for instruction in instructions(text) {
                *surplus.entry(instruction.opcode()).or_default() += weight;
            }
        }
        surplus.into_iter().any(|(opcode, surplus)| surplus > 0 && counts(opcode))
    }

    /// A virtual register outlives a call whatever its mask is.
    fn changes_registers(&self) -> bool {
        self.texts[1].lines().next().is_some_and(|title| title.contains("NoVRegs"))
    }

    /// Whether accesses to stack objects now go through the address of one object, which may be another.
    fn makes_base_registers(&self) -> bool {
        let [(old_accesses, old_addresses), (new_accesses, new_addresses)] = self.texts.map(|text| {
            let uses = instructions(text).filter(|it| it.code.contains("%stack."));
            let (addresses, accesses): (Vec<_>, Vec<_>) = uses.partition(|it| it.accesses.is_empty());
            (accesses.len(), addresses.len())
        });
        self.target.facts.name() != "x86" && new_accesses < old_accesses && new_addresses > old_addresses
    }

    /// Whether an extension is gone, and the inputs are not ones that every extension leaves as they are.
    fn may_rest_on_extension(&self, counterexample: Option<&Counterexample>) -> bool {
        let Some(counterexample) = counterexample else { return false };
        let in_registers = counterexample.inputs[0].iter().filter_map(|input| input.rsplit_once('='));
        let values = in_registers.filter(|(place, _)| place.contains('$'));
        let largest = values.map(|(_, value)| value.parse().unwrap_or(u8::MAX)).max().unwrap_or(0);
        // Hexagon follows single bits from the arguments on, through any instruction.
        let follows_bits = self.target.facts.name() == "hexagon";
        let is_among = |parts: &[&str], opcode: &str| parts.iter().any(|part| opcode.contains(part));
        self.drops(|opcode| {
            largest > 127 && is_among(&EXTENDING, opcode)
                || largest > 1 && (follows_bits || is_among(&MASKING, opcode))
        })
    }
}
