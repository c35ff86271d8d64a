//! Proves that one function is a safe rearrangement of another, without asking how it came about.
//!
//! The argument has six steps, and the verdict is "proven" only if each holds.
//!
//! 1. **Statements.** The headers, the frames and the embedded IR are the same, and so are the flags, memory
//!    operands and annotations of instructions that are taken for one. A promise may be dropped, but not
//!    added. [`Comparison`] names each thing that it ignores.
//! 2. **Control.** A block with one way in, one way out and no decision belongs to the edge that it
//!    lies on, and a block is cut where an exception or an `asm goto` may leave it. The two functions then
//!    have one graph of *segments*, in which each branch tests the same condition for the same edges (`graph`).
//! 3. **Effects.** Stores, calls, ordered accesses, convergent operations, labels, terminators and writes of
//!    reserved registers are *pinned* (`effects`). Each has a partner in the same segment, so the two run on
//!    the same paths, and two of them that swap places are independent (`pinned`, `dependence`).
//! 4. **Values.** Every register is read as if in SSA form: a use stands for the one definition, or
//!    the merge of definitions, that reaches it (`values`, `origins`, `cells`). Partners must read equal values,
//!    and leave equal values in the caller's registers. Two values are equal if they come from partners, from
//!    merges in one segment whose inputs are equal, or from one operation on equal values, wherever it stands;
//!    addresses may also be equal as sums (`address`). A pair that is met again is assumed equal, which is
//!    induction on the steps of a run (`proof`). Two loads are one operation only if nothing on a path between
//!    their places may write or free what they read (`dependence`), and two vector instructions only if they
//!    run for the same lanes (`lanes`).
//! 5. **No new work.** Each other instruction runs only after a counterpart would have, so nothing
//!    traps that did not before.
//! 6. **Liveness.** If the verifier accepts the earlier function, it accepts the later, so `killed`, `dead`
//!    and the live-in lists mislead no later pass.
//!
//! So both functions take the same path, and have the same effects on the same values. The proof takes
//! the files' word on successors, memory operands and opcodes.
//!
//! A failed proof refutes only where it shows a fault: two accesses that do or can overlap have swapped, a
//! use has lost its definition, or nothing but motion has happened (`permutation`) and a use sees another
//! definition. Anything else is undecided.

mod address;
mod block_ends;
mod cells;
mod dependence;
mod effects;
mod graph;
mod lanes;
mod likeness;
mod origins;
mod permutation;
mod pinned;
mod placement;
mod program;
mod proof;
mod register_kinds;
mod values;

use rllc_mir::{Comparison, Diagnostic, Instr, MachineFunction, ModuleComparison, Span};

use crate::utils::budget::{Budget, OutOfSteps};

/// The cap on the searches that could be quadratic.
const BASE_STEPS: usize = 20_000_000;
const STEPS_EACH: usize = 100;

/// What the checker has found out about two functions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Proven,
    /// A dependence is broken.
    Refuted(Finding),
    /// The functions differ by more than motion, or the proof is too costly.
    Undecided(Finding),
}

/// Why a proof failed, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub message: String,
    pub notes: Vec<Note>,
}

/// A place in one of the two inputs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub side: Side,
    pub span: Span,
    pub text: &'static str,
}

/// One of the two functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// A value for each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Both<T> {
    before: T,
    after: T,
}

impl<T> Both<T> {
    fn new(before: T, after: T) -> Self {
        Self { before, after }
    }

    fn map<U>(self, mut change: impl FnMut(T) -> U) -> Both<U> {
        Both::new(change(self.before), change(self.after))
    }

    fn zip<U>(self, other: Both<U>) -> Both<(T, U)> {
        Both::new((self.before, other.before), (self.after, other.after))
    }

    fn as_ref(&self) -> Both<&T> {
        Both::new(&self.before, &self.after)
    }

    fn on(&self, side: Side) -> &T {
        if side == Side::Before { &self.before } else { &self.after }
    }

    fn agree(&self) -> bool
    where
        T: PartialEq,
    {
        self.before == self.after
    }
}

/// A step of the proof, which fails with any verdict but [`Verdict::Proven`].
type Proof<T = ()> = Result<T, Verdict>;

impl Finding {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), notes: Vec::new() }
    }

    fn at(mut self, side: Side, span: Span, text: &'static str) -> Self {
        self.notes.push(Note { side, span, text });
        self
    }

    fn at_both(self, instrs: Both<Instr<'_>>, was: &'static str, is: &'static str) -> Self {
        self.at(Side::Before, instrs.before.span(), was).at(Side::After, instrs.after.span(), is)
    }

    fn refuted_if(self, is_certain: bool) -> Verdict {
        if is_certain { Verdict::Refuted(self) } else { Verdict::Undecided(self) }
    }

    fn undecided(self) -> Verdict {
        Verdict::Undecided(self)
    }
}

impl From<OutOfSteps> for Verdict {
    fn from(_: OutOfSteps) -> Self {
        Finding::new("the proof needs more steps than it is allowed").undecided()
    }
}

/// Checks that `after` differs from `before` only by safe code motion.
pub fn check_motion(before: &MachineFunction, after: &MachineFunction) -> Verdict {
    check_motion_within(&ModuleComparison::new(before.module(), after.module()), before, after)
}

/// [`check_motion`] for one of many functions, given the comparison of their two modules.
pub fn check_motion_within(
    modules: &ModuleComparison<'_>,
    before: &MachineFunction,
    after: &MachineFunction,
) -> Verdict {
    let comparison = Comparison::new(modules, before, after);
    if comparison.is_identical() {
        return Verdict::Proven;
    }
    prove(&comparison, Both::new(before, after)).err().unwrap_or(Verdict::Proven)
}

/// [`check_motion`] on the work of a pass: an error if it is refuted, a warning if it is undecided.
pub(crate) fn verify_motion(
    pass: &str,
    before: &MachineFunction,
    after: &MachineFunction,
) -> Result<Option<Diagnostic>, Diagnostic> {
    let describe = |make: fn(Span, String) -> Diagnostic, verdict: &str, finding: Finding| {
        // A pass keeps the spans of what it moves, so each place of the input is shown once.
        let mut notes = finding.notes.into_iter();
        let span = notes.next().map_or(before.span(), |note| note.span);
        let headline = make(span, format!("{pass} in `{}` {verdict}: {}", before.name(), finding.message));
        notes
            .filter(|note| note.span != span)
            .fold(headline, |all, note| all.with_related(note.span, note.text))
    };
    match check_motion(before, after) {
        Verdict::Proven => Ok(None),
        Verdict::Undecided(finding) => Ok(Some(describe(Diagnostic::warning, "is not proven safe", finding))),
        Verdict::Refuted(finding) => Err(describe(Diagnostic::error, "made an unsafe move", finding)),
    }
}

fn prove<'a>(comparison: &'a Comparison<'a>, functions: Both<&'a MachineFunction>) -> Proof {
    let differs = |difference: String| {
        let finding = Finding::new(difference).at(Side::Before, functions.before.span(), "in this function");
        finding.at(Side::After, functions.after.span(), "and in this one").undecided()
    };
    comparison.compare_headers().map_err(differs)?;
    // The code is judged by the earlier file's IR, so a refutation stands whatever the later one's says.
    prove_code(comparison, functions)?;
    comparison.compare_ir().map_err(differs)?;
    check_liveness(functions)
}

fn prove_code<'a>(comparison: &'a Comparison<'a>, functions: Both<&'a MachineFunction>) -> Proof {
    check_definitions_are_shown(functions)?;
    let budget = Budget::new(functions.before, BASE_STEPS, STEPS_EACH);
    let graph = graph::Graph::match_functions(comparison, functions)?;
    let shared = program::Shared::new(comparison, functions);
    let programs = Both::new(Side::Before, Side::After)
        .map(|side| program::Program::new(functions.on(side), side, &graph, &shared, &budget));
    let partners = pinned::Partners::find(programs.as_ref())?;
    proof::Prover::new(programs.as_ref(), &partners).run()
}

/// Lanai's accesses that update their base have no operand for the new value.
fn check_definitions_are_shown(functions: Both<&MachineFunction>) -> Proof {
    for side in [Side::Before, Side::After] {
        let function = functions.on(side);
        for instr in function.instrs() {
            if instr.reg_operands().any(|(index, _)| function.target().writes_back_unmarked(instr, index)) {
                let finding =
                    Finding::new(format!("{} writes a register that it does not define", instr.name()));
                return Err(finding.at(side, instr.span(), "here").undecided());
            }
        }
    }
    Ok(())
}

fn check_liveness(functions: Both<&MachineFunction>) -> Proof {
    let fault = crate::verify(functions.after).err().and_then(|faults| faults.into_iter().next());
    let Some(fault) = fault.filter(|_| crate::verify(functions.before).is_ok()) else { return Ok(()) };
    let finding = Finding::new(format!("the verifier refuses only the later function: {}", fault.message));
    Err(finding.at(Side::After, fault.span, "here").undecided())
}
