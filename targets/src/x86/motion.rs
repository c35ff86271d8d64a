//! What may move on X86.

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{Instr, MotionHooks, Operand, PhysReg, RegClassId};

use super::X86;

classes!(x86: CCR, DFCCR, RFP32, RFP64, RFP80);
registers!(x86: SP);

impl MotionHooks for X86 {
    fn stack_pointer(&self) -> PhysReg {
        SP
    }

    /// Flags are costly to keep alive, and the x87 stack does not survive reordering.
    fn may_move_defs_of(&self, class: RegClassId) -> bool {
        !matches!(class, CCR | DFCCR | RFP32 | RFP64 | RFP80)
    }

    fn moved_operand(&self, instr: Instr<'_>) -> Option<usize> {
        let [Operand::Reg(result), Operand::Reg(_), ..] = instr.operands() else { return None };
        let extends_with_zeros = result.is_undef() && result.sub_reg.is_part();
        (instr.has(OpcodeFlags::MOVE_REG) && !extends_with_zeros).then_some(1)
    }
}
