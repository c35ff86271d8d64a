//! The whole check of two files: a proof where there is one, and tests of the rest.

use std::sync::Arc;

use rllc_mir::{Comparison, Diagnostic, MachineFunction, ModuleComparison, Span};

use super::equivalence::{Finding, Side, Verdict, check_liveness, check_motion_within};
use super::testing::{Case, Effort, Globals, Scope, test_files};

/// What the checker has found out about two functions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    Proven,
    /// So many runs agree, and every changed instruction is in one of them.
    Tested {
        runs: u64,
        unproven: Finding,
    },
    /// An input tells the two apart, or motion has broken a dependence.
    Refuted(Finding, Option<Counterexample>),
    Undecided {
        unproven: Finding,
        /// Why the tests do not settle it, if there were any.
        untested: Option<Finding>,
        /// The changed instructions that never ran, and the blocks to which a changed edge leads.
        unrun: Vec<(Side, Span)>,
    },
}

/// What [`replay`](super::testing::replay) needs in order to show a difference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counterexample {
    pub scope: Scope,
    /// The function that the runs start from.
    pub entry: String,
    /// For the earlier file and for the later, whose stack objects may lie elsewhere.
    pub inputs: [Vec<String>; 2],
}

/// The functions of two files.
pub struct Files<'f> {
    /// The earlier and the later version of each function that both have.
    pub pairs: Vec<[&'f MachineFunction; 2]>,
    /// Those that only the earlier file has, and those of the later.
    pub others: [Vec<&'f MachineFunction>; 2],
    pub seed: u64,
    pub effort: Effort,
}

/// One function between the steps of a check. Different functions may be on different threads.
pub struct Pending<'f> {
    proof: Verdict,
    case: Option<Case<'f>>,
}

impl Judgement {
    pub fn undecided(unproven: Finding) -> Self {
        Self::Undecided { unproven, untested: None, unrun: Vec::new() }
    }
}

fn obstacle_to_running(functions: [&MachineFunction; 2]) -> Option<&'static str> {
    if functions[0].target().has_exec_mask() {
        return Some("a run has one lane, which says little about a wave");
    }
    functions.into_iter().find_map(|function| match function.obscurity() {
        _ if function.entry().is_none() => Some("the machine function has no blocks"),
        _ if function.first_opaque().is_some() => Some("an instruction is unknown, and may do anything"),
        obscurity => obscurity.map(|(_, why)| why),
    })
}

impl<'f> Files<'f> {
    fn sides(&self) -> [Vec<&'f MachineFunction>; 2] {
        [0, 1].map(|side| {
            self.pairs.iter().map(|pair| pair[side]).chain(self.others[side].iter().copied()).collect()
        })
    }

    /// The first step, for the pair at a position.
    pub fn prove(&self, modules: &ModuleComparison<'_>, position: usize) -> Pending<'f> {
        let [before, after] = self.pairs[position];
        let proof = check_motion_within(modules, before, after);
        let can_run = || {
            obstacle_to_running([before, after]).is_none()
                && Comparison::new(modules, before, after).compare_surroundings().is_ok()
        };
        let case = (proof != Verdict::Proven && can_run()).then(|| Case::new([before, after], position));
        Pending { proof, case }
    }

    /// The first step for all pairs, if each earlier function is a translation of the IR that the later was selected
    /// from. There is no proof of that.
    pub fn across_selection(&self) -> Vec<Pending<'f>> {
        let globals = Arc::new(self.pairs.first().map(|&pair| Globals::new(pair)).unwrap_or_default());
        let start = |(position, &pair): (usize, &[&'f MachineFunction; 2])| {
            let obstacle = obstacle_to_running(pair).map(str::to_owned).or_else(|| globals.obstacle(pair));
            let case = obstacle.is_none().then(|| Case::of_selection(pair, position, globals.clone()));
            let message = obstacle.unwrap_or("IR and MIR are compared only by running".to_owned());
            Pending { proof: Verdict::Undecided(Finding { message, notes: Vec::new() }), case }
        };
        self.pairs.iter().enumerate().map(start).collect()
    }

    /// The second step, for all pairs at once.
    pub fn run_as_programs(&self, pending: &mut [Pending<'f>]) {
        let mut cases: Vec<Case<'f>> = pending.iter_mut().filter_map(|pending| pending.case.take()).collect();
        if !cases.is_empty() {
            let [earlier, later] = self.sides();
            test_files([&earlier, &later], self.pairs.len(), &mut cases);
        }
        for case in cases {
            let position = case.position;
            pending[position].case = Some(case);
        }
    }

    /// The last step, for one pair.
    pub fn finish(&self, Pending { proof, case }: Pending<'f>) -> Judgement {
        let (finding, is_refuted) = match proof {
            Verdict::Proven => return Judgement::Proven,
            Verdict::Refuted(finding) => (finding, true),
            Verdict::Undecided(finding) => (finding, false),
        };
        let Some(mut case) = case else {
            return if is_refuted {
                Judgement::Refuted(finding, None)
            } else {
                Judgement::undecided(finding)
            };
        };
        let ([before, after], [earlier, later]) = (self.pairs[case.position], self.sides());
        case.search([&earlier, &later], self.seed, self.effort);
        match case.judgement(finding.clone()) {
            Judgement::Refuted(_, counterexample) if is_refuted => {
                Judgement::Refuted(finding, counterexample)
            }
            _ if is_refuted => Judgement::Refuted(finding, None),
            // No run sees a wrong `killed` or live-in list, but the next pass will.
            Judgement::Tested { .. } if let Err(fault) = check_liveness(before, after) => {
                Judgement::Undecided { unproven: finding, untested: Some(fault), unrun: Vec::new() }
            }
            judgement => judgement,
        }
    }
}

/// Checks that `after` does what `before` does, with the default effort.
pub fn check_function(before: &MachineFunction, after: &MachineFunction) -> Judgement {
    let files =
        Files { pairs: vec![[before, after]], others: Default::default(), seed: 0, effort: Effort::times(1) };
    files.finish(files.prove(&ModuleComparison::new(before.module(), after.module()), 0))
}

/// Tests two functions with blocks whether or not there is a proof, so that each half can judge the other.
pub fn test_function(before: &MachineFunction, after: &MachineFunction, effort: Effort) -> Judgement {
    let mut case = Case::new([before, after], 0);
    case.search([&[], &[]], 0, effort);
    case.judgement(Finding { message: "no proof was tried".to_owned(), notes: Vec::new() })
}

/// [`check_function`] on the work of a pass: an error if it is refuted, a warning if it is undecided.
pub(crate) fn verify_semantics(
    pass: &str,
    before: &MachineFunction,
    after: &MachineFunction,
) -> Result<Option<Diagnostic>, Diagnostic> {
    let subject = format!("{pass} in `{}`", before.name());
    match check_function(before, after) {
        Judgement::Proven | Judgement::Tested { .. } => Ok(None),
        Judgement::Undecided { unproven, untested, .. } => {
            let warning =
                unproven.diagnostic(Diagnostic::warning, &format!("{subject} is undecided"), before);
            Ok(Some(
                untested.into_iter().fold(warning, |warning, untested| warning.with_help(untested.message)),
            ))
        }
        Judgement::Refuted(finding, counterexample) => {
            let error = finding.diagnostic(Diagnostic::error, &format!("{subject} is refuted"), before);
            Err(match counterexample {
                Some(Counterexample { inputs: [inputs, _], .. }) if !inputs.is_empty() => {
                    error.with_help(format!("the input is {}", inputs.join(",")))
                }
                _ => error,
            })
        }
    }
}
