//! Why a run ended before its function returned.

use rllc_mir::{Diagnostic, Instr, Span};

use super::slots::Origin;

/// How many callers a diagnostic shows.
const SHOWN_CALLERS: usize = 8;

/// The kind of a [`Stop`]. It converts to its name in kebab case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum StopKind {
    /// The program trapped.
    Trap,
    /// Undefined or poison bits decided a branch, an address or the result.
    UndefinedValue,
    /// An access was outside every object or after its lifetime, or a store was to a constant.
    BadAccess,
    /// A register was read after a call had clobbered it.
    ClobberedRegister,
    /// A callee-saved register, the stack pointer or the return address was not restored.
    NotRestored,
    /// Other undefined behaviour, such as a generic division by zero.
    UndefinedBehaviour,
    /// A call was to a function that is neither in the file nor built in.
    OutsideCall,
    /// An access was to a variable whose contents the file does not give.
    OutsideData,
    /// An instruction has no semantics.
    NoSemantics,
    /// The run reached one of its [`Limits`](super::Limits).
    Limit,
}

impl StopKind {
    /// Whether the program did wrong. If not, the interpreter could not go on, and nothing is known.
    pub fn is_fault_of_program(self) -> bool {
        !matches!(self, Self::OutsideCall | Self::OutsideData | Self::NoSemantics | Self::Limit)
    }
}

/// Why and where a run ended before its function returned.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stop<'f> {
    /// What happened.
    pub kind: StopKind,
    /// The same in words.
    pub message: String,
    /// The instruction, then the call that each caller is in. It is empty if no instruction had started.
    pub stack: Vec<Instr<'f>>,
    /// The instruction that made the undefined bits, loaded them or clobbered their register.
    pub origin: Option<Instr<'f>>,
    /// The name of the first function, for a stop without an instruction.
    pub(super) fallback: Span,
}

impl Stop<'_> {
    /// The stop as an error at its place, with its origin and its innermost callers.
    pub fn diagnostic(&self) -> Diagnostic {
        let mut error =
            Diagnostic::error(self.stack.first().map_or(self.fallback, |instr| instr.span()), &self.message);
        if let Some(origin) = self.origin.filter(|origin| self.stack.first() != Some(origin)) {
            let note = match origin {
                _ if origin.is_call() => "this call clobbered the register",
                _ if origin.may_load() => "the bits were loaded here",
                _ => "the bits come from here",
            };
            error = error.with_related(origin.span(), note);
        }
        let mut callers = self.stack.get(1..).unwrap_or_default().to_vec();
        callers.dedup();
        for call in callers.iter().take(SHOWN_CALLERS) {
            error = error.with_related(call.span(), format!("called from `{}`", call.function().name()));
        }
        if callers.len() > SHOWN_CALLERS {
            error = error.with_help(format!("the call stack has {} frames", self.stack.len()));
        }
        error
    }
}

/// A stop that does not have its place yet.
#[derive(Debug)]
pub(super) struct Halt {
    pub kind: StopKind,
    pub message: String,
    pub origin: Option<Origin>,
}

pub(super) type Halting<T> = Result<T, Box<Halt>>;

#[cold]
pub(super) fn halt<T>(kind: StopKind, message: impl Into<String>) -> Halting<T> {
    Err(Box::new(Halt { kind, message: message.into(), origin: None }))
}

/// The environment has stopped the run.
pub(super) fn interrupted<T>() -> Halting<T> {
    halt(StopKind::Limit, "the run was interrupted")
}

/// The value of bits that decide something, which `what` names.
#[inline]
pub(super) fn deciding(bits: super::Bits, origin: Origin, what: &str) -> Halting<u128> {
    bits.known().ok_or_else(|| {
        let is_poison = bits.value & bits.undefined == bits.undefined && origin != Origin::UNSET;
        let mut message = format!("{} bits decide {what}", if is_poison { "poison" } else { "undefined" });
        if origin == Origin::UNSET {
            message += "; they come from a register that nothing has set";
        }
        Box::new(Halt { kind: StopKind::UndefinedValue, message, origin: Some(origin) })
    })
}
