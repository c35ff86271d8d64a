//! Scheduling boundaries: the instructions that a scheduler must leave in place.

use crate::facts::generic;
use crate::{Instr, Opcode, PhysReg};

/// The part of `TargetInstrInfo` that cuts a block into scheduling regions.
#[doc(hidden)]
pub trait BoundaryHooks {
    /// Whether no instruction may be scheduled across this one. The scheduler ends a region at each call by
    /// itself, so the answer for a call does not matter. In LLVM this is
    /// `TargetInstrInfo::isSchedulingBoundary`.
    #[doc(alias = "isSchedulingBoundary")]
    fn is_scheduling_boundary(&self, instr: Instr<'_>) -> bool;

    /// Whether an instruction that is no boundary only steers the scheduler. It emits no code, and its side
    /// effects order no access. LLVM excepts these in `TargetInstrInfo::isGlobalMemoryObject`.
    #[doc(alias = "isGlobalMemoryObject")]
    fn is_scheduling_directive(&self, _instr: Instr<'_>) -> bool {
        false
    }
}

impl Instr<'_> {
    /// The opcode, for a hook that restricts what may be done to it. Unlike [`Instr::opcode`], this matches its
    /// constant even if a facts file gives the opcode other operands.
    #[inline]
    #[doc(hidden)]
    pub fn namesake(self) -> Opcode {
        self.facts().namesake(self.opcode())
    }

    /// Whether this is a terminator, a label, a CFI instruction or an `INLINEASM_BR`. Those are scheduling
    /// boundaries on every target.
    #[inline]
    #[doc(hidden)]
    pub fn is_terminator_or_position(self) -> bool {
        self.is_terminator() || self.is_position() || self.opcode() == generic::INLINEASM_BR
    }

    /// Whether this is a boundary on every target, or writes `reg`. A target passes a register, such as the
    /// stack pointer, that many instructions depend on without having an operand for it.
    #[inline]
    #[doc(hidden)]
    pub fn is_boundary_or_modifies(self, reg: PhysReg) -> bool {
        self.is_terminator_or_position() || self.modifies_reg(reg)
    }
}
