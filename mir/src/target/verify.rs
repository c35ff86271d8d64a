//! A target's own verifier rules, and its exceptions to the rules that `MachineVerifier` has for all targets.

use crate::subtarget::Subtarget;
use crate::{Block, Instr, Opcode, PhysReg};

/// What is wrong with one instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct InstrFault {
    /// The position of the operand at fault, if one is.
    pub operand: Option<usize>,
    pub message: String,
}

impl InstrFault {
    /// Fails at an operand.
    #[cold]
    #[inline(never)]
    pub fn at<T>(operand: usize, message: impl Into<String>) -> Result<T, Self> {
        Err(Self { operand: Some(operand), message: message.into() })
    }

    /// Fails for the whole instruction.
    #[cold]
    #[inline(never)]
    pub fn whole<T>(message: impl Into<String>) -> Result<T, Self> {
        Err(Self { operand: None, message: message.into() })
    }
}

/// The hooks for the verifier. Those after `check_instruction` have no counterpart in LLVM: they accept MIR
/// that llc writes and that its own verifier refuses.
#[doc(hidden)]
pub trait VerifyHooks {
    /// The pseudo-instructions that set up and tear down a call's frame. In LLVM this is
    /// `getCallFrameSetupOpcode` and `getCallFrameDestroyOpcode`.
    #[doc(alias("getCallFrameSetupOpcode", "getCallFrameDestroyOpcode"))]
    fn call_frame_opcodes(&self, subtarget: &Subtarget) -> [Opcode; 2];

    /// Applies the target's own rules to one of its instructions. In LLVM this is
    /// `TargetInstrInfo::verifyInstruction`.
    #[doc(alias = "verifyInstruction")]
    fn check_instruction(&self, _instr: Instr<'_>) -> Result<(), InstrFault> {
        Ok(())
    }

    /// Whether the back end may leave out, or narrow, an implicit operand that the opcode declares.
    fn may_omit_implicit(&self, _instr: Instr<'_>, _reg: PhysReg) -> bool {
        false
    }

    /// Whether the back end reads a register here that it does not track as live.
    fn is_always_defined(&self, _instr: Instr<'_>, _reg: PhysReg) -> bool {
        false
    }

    /// Whether the instruction updates the base register at this position without a definition operand for
    /// it.
    fn writes_back_unmarked(&self, _instr: Instr<'_>, _index: usize) -> bool {
        false
    }

    /// Whether llc may allocate a register that is reserved here, as under an option that MIR does not record.
    fn may_be_unreserved(&self, _subtarget: &Subtarget, _reg: PhysReg) -> bool {
        false
    }

    /// Whether the back end may put an immediate at this position, where the opcode takes a register.
    fn may_give_immediate(&self, _instr: Instr<'_>, _index: usize) -> bool {
        false
    }

    /// Whether the back end may mark an operand that is read as a definition.
    fn may_mark_source_as_def(&self, _instr: Instr<'_>) -> bool {
        false
    }

    /// Whether the back end may put an ordinary instruction after a terminator.
    fn may_follow_terminator(&self, _instr: Instr<'_>) -> bool {
        false
    }

    /// Whether control may leave the end of a block although its last opcode is marked as a barrier.
    fn may_fall_past_barrier(&self, _block: Block<'_>) -> bool {
        false
    }
}
