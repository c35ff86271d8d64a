//! PowerPC's branches.

use rllc_mir::{BlockId, BranchHooks, Condition, Instr, Opcode};

use super::PowerPc;

opcodes!(ppc: B, BCC, BC, BCn, BDNZ, BDZ, BDNZ8, BDZ8);

impl BranchHooks for PowerPc {
    fn jump_opcode(&self) -> Opcode {
        B
    }

    fn conditional_branch(&self, instr: Instr<'_>) -> Option<(Condition, BlockId)> {
        Condition::of(matches!(instr.opcode(), BCC | BC | BCn | BDNZ | BDZ | BDNZ8 | BDZ8).then_some(instr)?)
    }

    fn reverse_condition(&self, condition: &Condition) -> Option<Condition> {
        if condition.opcode != BCC {
            return condition.with_paired_opcode(&[(BC, BCn), (BDNZ, BDZ), (BDNZ8, BDZ8)]);
        }
        // Bit 3 is the sense of the test. If bit 1 says that there is a hint, bit 0 is the hint.
        let has_hint = condition.operands.first()?.imm()? & 2 != 0;
        condition.with_toggled_code(8 | i64::from(has_hint))
    }
}
