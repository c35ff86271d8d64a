//! Proves that two functions are equivalent, without asking what lies between them.
//!
//! More exactly, the later function *refines* the earlier: it may choose a value where that leaves one undefined,
//! and it may trap less. The argument has seven steps, and the verdict is "proven" only if each holds.
//!
//! 1. **Statements.** The headers, the frames and the embedded IR are the same, and so are the flags, memory
//!    operands and annotations of instructions that are taken for one. A promise may be dropped, but not
//!    added. [`Comparison`] names each thing that it ignores. Spill slots that only their own accesses can see
//!    are no part of the frame, but places like registers (`slots`).
//! 2. **Control.** Each function is a series of straight runs and decisions (`flow`). Their product is a graph of
//!    *segments*, in which both make the same decision or opposite ones (`graph`, `outcomes`). Both advance in
//!    every cycle of it, so one ends only if the other does.
//! 3. **Effects.** Stores, calls, ordered accesses, convergent operations, labels, decisions and writes of
//!    reserved registers are *pinned* (`effects`). Each has a partner in the same segment, so the two run on
//!    the same paths, and two of them that swap places are independent (`pinned`, `dependence`).
//! 4. **Places.** Registers and private slots are cells of bits (`storage`). Copies, PHIs, subregister pseudos,
//!    spills and reloads move bits, and every other instruction writes results (`writes`). A read is looked up
//!    as in SSA form, through the moves, and finds pieces of results, of arguments, and of merges at the start of
//!    a segment (`origins`, `values`).
//! 5. **Values.** Partners must read equal values, and leave equal values in the caller's registers. Two pieces
//!    are equal if they come from partners, from one operation on equal values wherever it stands, from equal
//!    sums (`sums`), or from a merge whose inputs are equal on each edge. Two loads are one operation only if
//!    nothing on a path between their places may write or free what they read (`dependence`), and two vector
//!    instructions only if they run for the same lanes (`lanes`). The claims that hold are the greatest set in
//!    which each follows from others (`proof`). Each claim rests on ones about earlier moments of a run, so that
//!    is induction on its steps. So far opcodes are uninterpreted. If that fails, two values are also equal if the
//!    semantics tables give them one normal form over equal pieces (`terms`, `circuit`).
//! 6. **No new traps.** An instruction that may trap runs only where a counterpart has run, or is sure to.
//! 7. **Liveness.** If the verifier accepts the earlier function, it accepts the later, so `killed`, `dead`
//!    and the live-in lists mislead no later pass.
//!
//! So both functions take the same path, and have the same effects on the same values. The proof takes
//! the files' word on successors, memory operands and opcodes.
//!
//! A failed proof refutes only where the two graphs are one, and it shows a fault: two accesses that do or can
//! overlap have swapped, a use has lost its definition, or nothing but motion has happened (`permutation`) and a
//! use sees another definition. Anything else is undecided.

mod attempts;
mod both;
mod circuit;
mod code;
mod definitions;
mod dependence;
mod effects;
mod flow;
mod graph;
mod lanes;
mod likeness;
mod operation;
mod origins;
mod outcomes;
mod permutation;
mod pinned;
mod program;
mod proof;
mod slots;
mod storage;
mod sums;
mod terms;
mod values;
mod writes;

use rllc_mir::{Comparison, Diagnostic, Instr, MachineFunction, ModuleComparison, Span};

use self::both::Both;
use self::slots::Slots;
use self::storage::Storage;
use crate::utils::budget::OutOfSteps;

/// What the checker has found out about two functions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Proven,
    /// A dependence is broken.
    Refuted(Finding),
    /// The functions differ in a way that the proof does not follow, or it is too costly.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Before,
    After,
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

    /// Points at the old and the new place of an instruction that has moved.
    fn at_move(self, instrs: Both<Instr<'_>>) -> Self {
        self.at_both(instrs, "it stood here", "and now stands here")
    }

    /// The finding about the work of a pass on a function, after a headline.
    pub(super) fn diagnostic(
        self,
        make: fn(Span, String) -> Diagnostic,
        headline: &str,
        function: &MachineFunction,
    ) -> Diagnostic {
        // A pass keeps the spans of what it moves, so each place of the input is shown once.
        let mut notes = self.notes.into_iter();
        let span = notes.next().map_or(function.span(), |note| note.span);
        let first = make(span, format!("{headline}: {}", self.message));
        notes.filter(|note| note.span != span).fold(first, |all, note| all.with_related(note.span, note.text))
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

/// Checks that `after` does what `before` does.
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
    let subject = format!("{pass} in `{}`", before.name());
    match check_motion(before, after) {
        Verdict::Proven => Ok(None),
        Verdict::Undecided(finding) => Ok(Some(finding.diagnostic(
            Diagnostic::warning,
            &format!("{subject} is not proven safe"),
            before,
        ))),
        Verdict::Refuted(finding) => {
            Err(finding.diagnostic(Diagnostic::error, &format!("{subject} made an unsafe move"), before))
        }
    }
}

fn prove<'a>(comparison: &'a Comparison<'a>, functions: Both<&'a MachineFunction>) -> Proof {
    let differs = |difference: String| {
        let finding = Finding::new(difference).at(Side::Before, functions.before.span(), "in this function");
        finding.at(Side::After, functions.after.span(), "and in this one").undecided()
    };
    check_everything_is_known(functions)?;
    let storage = Storage::new(functions.before);
    let slots = functions.map(|function| Slots::find(function, &storage));
    let is_private = |function: &MachineFunction, slot| {
        let side = if std::ptr::eq(function, functions.before) { Side::Before } else { Side::After };
        slots.on(side).is_private(slot)
    };
    comparison.compare_headers(is_private).map_err(differs)?;
    // The code is judged by the earlier file's IR, so a refutation stands whatever the later one's says.
    if let Err(verdict) = attempts::prove_code(comparison, functions, &storage, slots.as_ref()) {
        check_definitions_are_shown(functions)?;
        return Err(verdict);
    }
    comparison.compare_ir().map_err(differs)?;
    check_liveness(functions.before, functions.after).map_err(Verdict::Undecided)
}

/// What the reader does not know may do anything, to any register or slot.
fn check_everything_is_known(functions: Both<&MachineFunction>) -> Proof {
    for side in [Side::Before, Side::After] {
        let function = functions.on(side);
        let opaque = function
            .first_opaque()
            .map(|instr| (instr.span(), "an instruction is unknown, and may do anything"));
        if let Some((span, why)) = opaque.or(function.obscurity()) {
            return Err(Finding::new(why).at(side, span, "here").undecided());
        }
    }
    Ok(())
}

/// Lanai's accesses that update their base have no operand for the new value. No pass knows of the
/// write, so it is the likeliest cause of a failed proof.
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

pub(super) fn check_liveness(before: &MachineFunction, after: &MachineFunction) -> Result<(), Finding> {
    let fault = crate::verify(after).err().and_then(|faults| faults.into_iter().next());
    let Some(fault) = fault.filter(|_| crate::verify(before).is_ok()) else { return Ok(()) };
    let finding = Finding::new(format!("the verifier refuses only the later function: {}", fault.message));
    Err(finding.at(Side::After, fault.span, "here"))
}
