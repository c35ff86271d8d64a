//! Lanai's branches.

use rllc_mir::{BlockId, BranchHooks, Condition, Instr, Opcode};

use super::Lanai;

opcodes!(lanai: BT, BRCC);

impl BranchHooks for Lanai {
    fn jump_opcode(&self) -> Opcode {
        BT
    }

    fn conditional_branch(&self, instr: Instr<'_>) -> Option<(Condition, BlockId)> {
        if instr.opcode() == BRCC { Condition::of(instr) } else { None }
    }

    fn reverse_condition(&self, condition: &Condition) -> Option<Condition> {
        // Opposite codes differ in their lowest bit.
        condition.with_toggled_code(1)
    }
}
