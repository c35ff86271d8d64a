//! What may move on X86.

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Instr, InstrId, MachineFunction, MotionHooks, Operand, PhysReg, RegClassId};

use super::{X86, unfolding};

opcodes!(x86: LEA32r, LEA64r);
classes!(x86: CCR, DFCCR, RFP32, RFP64, RFP80);
registers!(x86: SP);

impl MotionHooks for X86 {
    fn stack_pointer(&self) -> PhysReg {
        SP
    }

    fn has_high_latency(&self, instr: Instr<'_>, model: &SchedModel) -> bool {
        model.is_high_latency(instr.opcode())
    }

    /// A constant can be made anywhere, since it has a form that leaves the flags alone.
    fn can_rematerialize(&self, instr: Instr<'_>) -> Option<bool> {
        (!instr.may_load() && !matches!(instr.opcode(), LEA32r | LEA64r)).then_some(true)
    }

    fn insert_unfolded_load(&self, function: &mut MachineFunction, id: InstrId) -> Option<[InstrId; 2]> {
        unfolding::insert_unfolded_load(function, id)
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
