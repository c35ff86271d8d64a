//! Which instructions a scheduler must leave in place.

use crate::facts::generic;
use crate::{Instr, PhysReg};

/// The hook for scheduling regions.
#[doc(hidden)]
pub trait BoundaryHooks {
    /// Whether nothing may move across the instruction. Calls need not be named.
    fn is_scheduling_boundary(&self, instr: Instr<'_>) -> bool;
}

impl Instr<'_> {
    /// Whether this ends a block or marks a place in it, which makes it a boundary on every target.
    #[inline]
    #[doc(hidden)]
    pub fn is_terminator_or_position(self) -> bool {
        self.is_terminator() || self.is_position() || self.opcode() == generic::INLINEASM_BR
    }

    /// Whether this pins a position or changes a register that too many others depend on unseen,
    /// such as the stack pointer.
    #[inline]
    #[doc(hidden)]
    pub fn is_boundary_or_modifies(self, reg: PhysReg) -> bool {
        self.is_terminator_or_position() || self.modifies_reg(reg)
    }
}
