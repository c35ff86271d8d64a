//! Shrinking the input of the guilty pass.
//!
//! No correct llc is at hand to say that a candidate is fair to the pass, so every candidate must be code that a
//! compile could have given it. The cuts therefore leave the IR's signatures and attributes, the properties and
//! the implicit operands alone, and they add no `undef`.

use std::num::NonZeroUsize;

use rllc_mir::syntax::{Edits, File, Function};
use rllc_mir::{MachineFunction, PrintOptions, Source};

use super::Session;
use super::recipe::{Case, Recipe};
use super::walk::Symptom;
use crate::input::Input;
use crate::input::target_args::TargetArgs;
use crate::rmir::fmt::simplify::simplify;
use crate::rmir::reduce::search::Goal;
use crate::rmir::reduce::shrink::inputs::{Arguments, clear_kills};
use crate::rmir::reduce::shrink::instructions::Mending;
use crate::rmir::reduce::shrink::{blocks, details, ir, strip};
use crate::rmir::reduce::steps::{
    Step, each, once, slices, step, without_functions, without_instructions, without_pairs,
};
use crate::support::failure::Failure;
use crate::support::streams::quietly;

const FRAME_LOWERING: &str = "prologepilog";

const STEPS: [Step; 12] = [
    step("functions", |file, _| without_functions(file, |text| ir::prune(&text))),
    step("the IR's bodies", |file, _| once(file.ir().is_some(), || strip::with_empty_ir(file))),
    step("debug info", |file, _| once(file.ir().is_some(), || strip::without_debug_info(file))),
    step("blocks", |file, _| each(blocks::list(file), |run| blocks::remove(file, run, &[], Mending::Input))),
    step("edges", |file, _| each(blocks::edges(file), |run| blocks::remove(file, &[], run, Mending::Input))),
    step("jumps", |file, _| each(blocks::list(file), |run| blocks::shortcut(file, run))),
    step("instructions", |file, _| without_instructions(file, Mending::Input)),
    step("instructions, rewiring their uses", |file, _| without_instructions(file, Mending::RewireOrInput)),
    step("pairs of instructions", |file, _| without_pairs(file, Mending::Input)).one_by_one(),
    step("unused table entries", |file, _| slices(file, file.functions().flat_map(table_entries).collect())),
    step("unused IR", |file, _| once(file.ir().is_some(), || ir::prune(file.text))),
    step("the IR's origin", |file, _| {
        each(origin(file), |run| ir::prune(&details::remove_slices(file.text, run)))
    }),
];

/// The reader refuses a candidate that lacks an entry which is in use. In a lowered frame no operand names a stack
/// object, so those stay.
fn table_entries<'a>(function: &Function<'a>) -> Vec<&'a str> {
    let frame = function.entry("frameInfo").map(|frame| frame.entries()).unwrap_or_default();
    let is_lowered = frame.iter().any(|it| it.key == "isCalleeSavedInfoValid" && it.scalar() == "true");
    let mut entries = Vec::new();
    for entry in function.entries() {
        match entry.key {
            "stack" | "fixedStack" if is_lowered => {}
            "stack" | "fixedStack" | "constants" | "registers" => entries.extend(entry.items()),
            "jumpTable" | "callSites" => entries.push(entry.text),
            _ => {}
        }
    }
    entries
}

/// The lines that say which file and which compiler the IR came from.
fn origin<'a>(file: &File<'a>) -> Vec<&'a str> {
    let lines = file.ir().unwrap_or_default().split_inclusive('\n');
    let starts = ["; ModuleID", "source_filename", "!llvm.ident"];
    lines.filter(|line| starts.iter().any(|start| line.trim_start().starts_with(start))).collect()
}

pub(super) struct Shrinker<'a> {
    session: &'a Session,
    symptom: &'a Symptom,
    recipe: &'a Recipe,
    /// Without a repair, it is left to llc to refuse a candidate.
    repair: Option<Repair>,
}

struct Repair {
    arguments: Arguments,
    keeps_kills: bool,
    /// Whether our verifier accepts the input, and so must accept each candidate.
    verifies: bool,
}

impl<'a> Shrinker<'a> {
    /// Also gives the text to start from. The repair is the freest that keeps the fault in the input itself.
    pub(super) fn new(
        session: &'a Session,
        symptom: &'a Symptom,
        case: &'a Case,
    ) -> Result<(Self, String), Failure> {
        let mut shrinker = Self { session, symptom, recipe: &case.recipe, repair: None };
        if let Some(functions) = shrinker.read(&case.text) {
            let lowers_frame = case.recipe.flags.iter().any(|flag| flag.contains(FRAME_LOWERING));
            let verifies = functions.iter().all(|function| rllc_passes::verify(function).is_ok());
            for keeps_kills in [false, true] {
                let arguments = if lowers_frame {
                    Arguments::conventional(&functions)
                } else {
                    Arguments::any(&functions)
                };
                shrinker.repair = Some(Repair { arguments, keeps_kills, verifies });
                if let Some(text) = shrinker.mend(case.text.clone())
                    && shrinker.is_interesting(&text)?
                {
                    return Ok((shrinker, text));
                }
            }
        }
        Ok((Self { repair: None, ..shrinker }, case.text.clone()))
    }

    fn read(&self, text: &str) -> Option<Vec<MachineFunction>> {
        let mut input =
            quietly(|quiet| Input::new(Source::new("", text), &self.session.target, quiet)).ok()?;
        input.jobs = NonZeroUsize::new(1);
        input.functions().ok()
    }

    /// The result without the header's defaults, if it keeps the fault.
    pub(super) fn tidy(&self, text: String) -> Result<String, Failure> {
        let simple = simplify(&text);
        Ok(if self.is_interesting(&simple)? { simple } else { text })
    }
}

impl Goal for Shrinker<'_> {
    fn steps(&self) -> &[Step] {
        &STEPS
    }

    fn target(&self) -> &TargetArgs {
        &self.session.target
    }

    fn mend(&self, mut text: String) -> Option<String> {
        let Some(repair) = &self.repair else { return Some(text) };
        let file = File::parse(&text);
        let unreachable = blocks::unreachable(&file);
        if !unreachable.is_empty() {
            text = blocks::remove(&file, &unreachable, &[], Mending::Input)?;
        }
        let functions = self.read(&text)?;
        let mut printed = text[..text.find("---\nname:")?].to_owned();
        for mut function in functions {
            if !repair.keeps_kills {
                clear_kills(&mut function);
            }
            repair.arguments.supply(&mut function)?;
            if repair.verifies {
                rllc_passes::verify(&function).ok()?;
            }
            function.print(&mut printed, PrintOptions::default());
        }
        Some(without_plain_registers(&printed))
    }

    fn is_interesting(&self, text: &str) -> Result<bool, Failure> {
        Ok(self.recipe.shows(self.session, self.symptom, text)?.is_some())
    }
}

/// The body states each register's class, so the table is needed only for hints and flags.
fn without_plain_registers(text: &str) -> String {
    let (file, mut edits) = (File::parse(text), Edits::new(text));
    for table in file.functions().filter_map(|function| function.entry("registers")) {
        let is_plain = |item: &&str| item.contains("preferred-register: ''") && item.contains("flags: [  ]");
        let plain: Vec<&str> = table.items().into_iter().filter(is_plain).collect();
        if plain.len() == table.items().len() {
            edits.remove(table.text);
        } else {
            details::remove_from(&mut edits, plain.into_iter());
        }
    }
    edits.apply()
}
