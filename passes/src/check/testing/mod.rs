//! Tests two functions by running both on the same inputs.
//!
//! A run of the earlier function (`lead`) fixes the inputs as it meets them (`inputs`, `chooser`, `supply`), and
//! records what the world outside can see (`record`, `handover`): each call with its arguments and the memory that
//! the callee can reach, the volatile and atomic accesses, and the return. The later function then has to do the
//! same (`follow`). `search` steers the inputs toward the instructions that differ (`changes`, `coverage`), and
//! `whole` runs the file as a program.
//!
//! A difference refutes only if the earlier function *had* to behave as it did, and the later *can* behave otherwise.
//! `bench` runs both again, and asks for all of this:
//!
//! 1. The earlier run is defined to its end, and keeps every promise of the IR and of the code (`signature`, `audit`).
//! 2. It has no latitude: no value was chosen for undefined bits, and no fast-math flag is on a changed instruction.
//! 3. It stays the same when its stack objects lie elsewhere.
//! 4. No instruction without semantics has run in either function.
//! 5. The bits that differ surely mean something, and the calls that differ are not the back end's own.
//! 6. If the later function has undefined bits in place of defined ones, some value of those makes a difference.
//!
//! An input that fails the first or the third is discarded. Any other failure leaves the function undecided.
//! `selection` has what more is asked if the earlier function is a translation of IR.

mod audit;
mod bench;
mod changes;
mod chooser;
mod coverage;
mod follow;
mod handover;
mod inputs;
mod lead;
mod record;
mod replay;
mod search;
mod selection;
mod signature;
mod subject;
mod supply;
mod whole;

use std::sync::Arc;

pub use inputs::Inputs;
pub use replay::{Observation, Replayed, replay};
use rllc_mir::{Instr, MachineFunction, Properties, Span};
pub(super) use selection::Globals;
pub use subject::Scope;

use self::bench::{Bench, Refutation};
use self::changes::Changed;
use self::coverage::Coverage;
use self::follow::{Certainty, Difference};
use self::search::{FIRST_STEPS, Search};
use super::equivalence::{Finding, Note, Side};
use super::verdict::{Counterexample, Judgement};
use crate::simulate::run::{Machine, Stop, StopKind};

/// How many of the changed instructions that ran a counterexample points to.
const SHOWN_SUSPECTS: usize = 3;

/// How long a function is tested. Work is counted in instructions that run, so a verdict does not depend on the host.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// How many runs should agree, once every changed instruction has run.
    runs: u64,
    work: u64,
    /// How much work may go by without reaching new code.
    patience: u64,
    /// How much work is enough in any case, once every changed instruction has run.
    plenty: u64,
}

impl Effort {
    /// For many small functions.
    pub const BRIEF: Self = Self { runs: 10, work: 12_000, patience: 6000, plenty: 3000 };

    /// The default effort, multiplied by a factor.
    pub fn times(factor: u32) -> Self {
        let factor = u64::from(factor);
        Self {
            runs: 100 * factor,
            work: 4_000_000 * factor,
            patience: 600_000 * factor,
            plenty: 300_000 * factor,
        }
    }

    /// All of both functions must run, so the search for what is missing goes on for longer.
    fn for_selection(self) -> Self {
        Self { work: 4 * self.work, patience: 4 * self.patience, ..self }
    }
}

/// What the runs so far have shown of one function.
struct Evidence<'f> {
    coverage: [Coverage<'f>; 2],
    /// How many runs have agreed.
    runs: u64,
    /// How many have differed on an input that does not count.
    discarded: u64,
    doubt: Option<Difference<'f>>,
    /// What has stopped a run of one of the two functions.
    obstacle: Option<(usize, Stop<'f>)>,
    /// With the function that the runs start from, if they are of the whole file.
    refutation: Option<(Box<Refutation<'f>>, Option<&'f MachineFunction>)>,
}

impl<'f> Evidence<'f> {
    fn count(&mut self, machines: &[Machine<'f>; 2], position: usize) {
        self.runs += 1;
        for (coverage, machine) in self.coverage.iter_mut().zip(machines) {
            coverage.add(machine, position);
        }
    }

    fn missing(&self) -> usize {
        self.coverage.iter().map(Coverage::missing).sum()
    }

    fn is_covered(&self) -> bool {
        self.runs > 0 && self.missing() == 0
    }
}

/// A function that is to be tested.
pub(super) struct Case<'f> {
    /// Among the functions of the two files.
    pub position: usize,
    changed: [Changed; 2],
    evidence: Evidence<'f>,
    /// If the earlier function is a translation.
    globals: Option<Arc<Globals>>,
}

/// Runs the whole of two files. The first `pairs` functions of each correspond.
pub(super) fn test_files<'f>(functions: [&[&'f MachineFunction]; 2], pairs: usize, cases: &mut [Case<'f>]) {
    whole::test(functions, pairs, cases);
}

impl<'f> Case<'f> {
    /// Both functions must have a block.
    pub fn new(functions: [&'f MachineFunction; 2], position: usize) -> Self {
        Self::with_changes(functions, position, changes::find(functions), None)
    }

    /// For the translation of a function's IR, and what selection has made of that IR.
    pub fn of_selection(functions: [&'f MachineFunction; 2], position: usize, globals: Arc<Globals>) -> Self {
        Self::with_changes(functions, position, functions.map(changes::by_selection), Some(globals))
    }

    fn with_changes(
        functions: [&'f MachineFunction; 2],
        position: usize,
        changed: [Changed; 2],
        globals: Option<Arc<Globals>>,
    ) -> Self {
        let coverage = [0, 1].map(|side| Coverage::new(functions[side], &changed[side]));
        let evidence =
            Evidence { coverage, runs: 0, discarded: 0, doubt: None, obstacle: None, refutation: None };
        Self { position, changed, evidence, globals }
    }

    /// Tests the function by itself. `files` has the outlined functions that it may call.
    pub fn search(&mut self, files: [&[&'f MachineFunction]; 2], seed: u64, effort: Effort) {
        let functions = [0, 1].map(|side| {
            let own = self.evidence.coverage[side].function;
            let is_outlined =
                |other: &&MachineFunction| other.has(Properties::IS_OUTLINED) && !std::ptr::eq(*other, own);
            Vec::from_iter(std::iter::once(own).chain(files[side].iter().copied().filter(is_outlined)))
        });
        // An input for the function alone says more than one for the whole file.
        let of_file = self.evidence.refutation.take();
        let mut bench =
            Bench::new([&functions[0], &functions[1]], 0, Scope::Function, (0, &self.changed), FIRST_STEPS);
        let effort = if self.globals.is_some() { effort.for_selection() } else { effort };
        Search::new(&mut bench, &mut self.evidence, &self.changed, seed, effort).run();
        self.evidence.refutation = self.evidence.refutation.take().or(of_file);
    }

    /// `unproven` says why the proof has failed.
    pub fn judgement(self, unproven: Finding) -> Judgement {
        let Evidence { coverage, runs, discarded, doubt, obstacle, refutation } = self.evidence;
        let function = coverage[0].function;
        if let Some((refutation, entry)) = refutation {
            let Refutation { difference, mut inputs, suspects } = *refutation;
            if let Some(globals) = &self.globals {
                inputs[0] = globals.for_earlier(&inputs[0]);
            }
            let mut finding = describe(&difference, difference.what.clone());
            let suspects = suspects.iter().filter(|&&instr| Some(instr) != difference.after);
            if suspects.clone().count() <= SHOWN_SUSPECTS {
                finding
                    .notes
                    .extend(suspects.map(|&instr| note(Side::After, instr, "this has changed, and it ran")));
            }
            let counterexample = Counterexample {
                scope: if entry.is_some() { Scope::File } else { Scope::Function },
                entry: entry.unwrap_or(function).name().to_owned(),
                inputs: inputs.map(|inputs| inputs.spelled(function.facts())),
            };
            return Judgement::Refuted(finding, Some(counterexample));
        }

        let mut unrun: Vec<(Side, Span)> = Vec::new();
        for (side, coverage) in [Side::Before, Side::After].into_iter().zip(&coverage) {
            let is_excused = |instr| self.globals.is_some() && selection::is_second_branch(instr);
            let instrs = coverage.unrun_instrs.iter().filter(|&&instr| !is_excused(instr));
            unrun.extend(instrs.map(|instr| (side, instr.span())));
            unrun.extend(coverage.unrun_destinations.iter().map(|block| (side, block.span())));
        }
        let blind_spot = self.globals.and_then(|_| selection::blind_spot(function));
        let tests = match (doubt, obstacle) {
            (Some(difference), _) => {
                let why = if let Certainty::Doubtful(why) = difference.certainty { why } else { "" };
                describe(&difference, format!("a run differs, but {why}: {}", difference.what))
            }
            _ if let Some(id) = self.changed[1].new_promise => {
                let instr = coverage[1].function.instr(id);
                let message = format!("{} now promises something that no run can check", instr.name());
                Finding { message, notes: vec![note(Side::After, instr, "here")] }
            }
            _ if let Some((instr, why)) = blind_spot => {
                Finding { message: why.to_owned(), notes: vec![note(Side::Before, instr, "here")] }
            }
            _ if runs > 0 && unrun.is_empty() => return Judgement::Tested { runs, unproven },
            (_, Some((side, stop))) if runs == 0 && discarded == 0 || stop.kind == StopKind::NoSemantics => {
                let side = [Side::Before, Side::After][side];
                let notes = Vec::from_iter(stop.stack.first().map(|&instr| note(side, instr, "here")));
                Finding { message: format!("{}: {}", count_runs(runs), stop.message), notes }
            }
            _ if runs == 0 => {
                let message = "every run that gets through breaks a promise or depends on the frame's layout"
                    .to_owned();
                Finding { message, notes: Vec::new() }
            }
            _ => Finding { message: count_runs(runs), notes: Vec::new() },
        };
        Judgement::Undecided { unproven, untested: Some(tests), unrun }
    }
}

fn count_runs(runs: u64) -> String {
    match runs {
        0 => "no run gets through".to_owned(),
        1 => "1 run agrees, but it misses changed code".to_owned(),
        _ => format!("{runs} runs agree, but they miss changed code"),
    }
}

fn note(side: Side, instr: Instr<'_>, text: &'static str) -> Note {
    Note { side, span: instr.span(), text }
}

fn describe(difference: &Difference<'_>, message: String) -> Finding {
    let after = difference.after.map(|instr| note(Side::After, instr, "the later function is here"));
    let before = difference.before.map(|instr| note(Side::Before, instr, "the earlier function is here"));
    Finding { message, notes: after.into_iter().chain(before).collect() }
}
