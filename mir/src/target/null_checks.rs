//! What a target says about replacing a test for null by an access that faults.

use crate::{Condition, Instr, Reg};

/// The hooks of `implicit-null-checks`, for a target that has a `FAULTING_OP`.
#[doc(hidden)]
pub trait NullCheckHooks {
    /// Whether a branch that tests a register against zero is taken if the register is zero.
    fn is_taken_if_zero(&self, condition: &Condition) -> bool;

    /// Whether the access has an addressing mode that LLVM's `getAddrModeFromMemoryOp` describes.
    #[doc(alias = "getAddrModeFromMemoryOp")]
    fn has_addr_mode(&self, access: Instr<'_>) -> bool;

    /// Whether a register that is zero before the instruction is known to be zero after it. In LLVM this is
    /// `TargetInstrInfo::preservesZeroValueInReg`.
    #[doc(alias = "preservesZeroValueInReg")]
    fn preserves_zero(&self, _instr: Instr<'_>, _reg: Reg) -> bool {
        false
    }

    /// The constant that the instruction gives to its first operand, if an address may count on it. In LLVM
    /// this is `TargetInstrInfo::getConstValDefinedInReg`.
    #[doc(alias = "getConstValDefinedInReg")]
    fn defined_constant(&self, _instr: Instr<'_>) -> Option<i64> {
        None
    }

    /// Whether LLVM's `analyzeBranchPredicate` erases a jump to the next block, which it is allowed to do.
    fn erases_jump_to_next_block(&self) -> bool {
        false
    }
}
