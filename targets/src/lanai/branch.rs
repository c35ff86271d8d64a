//! Lanai's branches.

use rllc_mir::{BlockId, BranchHooks, Condition, Instr, Opcode};

use super::Lanai;

opcodes!(lanai: BT, BRCC);

impl BranchHooks for Lanai {
    fn jump_opcode(&self) -> Opcode {
        BT
    }

    fn conditional_branch(&self, instr: Instr<'_>) -> Option<(Condition, BlockId)> {
        Condition::of((instr.opcode() == BRCC).then_some(instr)?)
    }

    fn reverse_condition(&self, condition: &Condition) -> Option<Condition> {
        // Opposite codes differ in their lowest bit.
        condition.with_toggled_code(1)
    }
}
