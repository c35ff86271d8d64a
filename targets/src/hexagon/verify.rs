//! Hexagon's exceptions to the verifier's rules.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Instr, Opcode, PhysReg, VerifyHooks};

use super::Hexagon;

opcodes!(hexagon: ADJCALLSTACKDOWN, ADJCALLSTACKUP);
registers!(hexagon: PC);

impl VerifyHooks for Hexagon {
    fn call_frame_opcodes(&self, _: &Subtarget) -> [Opcode; 2] {
        [ADJCALLSTACKDOWN, ADJCALLSTACKUP]
    }

    /// A tail call becomes a jump that keeps the call's operands.
    fn may_omit_implicit(&self, instr: Instr<'_>, reg: PhysReg) -> bool {
        reg == PC && instr.is_branch() && instr.operands().iter().any(|operand| operand.reg_mask().is_some())
    }
}
