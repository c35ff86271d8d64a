//! PowerPC's branches.

use rllc_mir::{BlockId, BranchHooks, Condition, Instr, Opcode};

use super::PowerPc;
use crate::common::pairs::partner;

opcodes!(ppc: B, BCC, BC, BCn, BDNZ, BDZ, BDNZ8, BDZ8);

const OPPOSITES: [(Opcode, Opcode); 3] = [(BC, BCn), (BDNZ, BDZ), (BDNZ8, BDZ8)];

// Bits of the code of `BCC`.
const HINTS_TAKEN: i64 = 1;
const HAS_HINT: i64 = 2;
const IF_SET: i64 = 8;

impl BranchHooks for PowerPc {
    fn jump_opcode(&self) -> Opcode {
        B
    }

    fn conditional_branch(&self, instr: Instr<'_>) -> Option<(Condition, BlockId)> {
        let is_known = instr.opcode() == BCC || partner(&OPPOSITES, instr.opcode()).is_some();
        if is_known { Condition::of(instr) } else { None }
    }

    fn reverse_condition(&self, condition: &Condition) -> Option<Condition> {
        if condition.opcode != BCC {
            return Some(condition.with_opcode(partner(&OPPOSITES, condition.opcode)?));
        }
        let hint = if condition.code()? & HAS_HINT != 0 { HINTS_TAKEN } else { 0 };
        condition.with_toggled_code(IF_SET | hint)
    }
}
