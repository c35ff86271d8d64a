//! AArch64's branches.

use rllc_mir::{
    Block, BlockId, Branch, BranchHooks, Condition, Instr, NullCheckHooks, Opcode, Reg, UnknownBranch,
};

use super::AArch64;
use crate::common::pairs::partner;

opcodes!(aarch64: B, Bcc, CBZW, CBZX, CBNZW, CBNZX, TBZW, TBZX, TBNZW, TBNZX);
opcodes!(aarch64: CBWPri, CBXPri, CBWPrr, CBXPrr, CBBAssertExt, CBHAssertExt);
opcodes!(aarch64: SpeculationBarrierISBDSBEndBB, SpeculationBarrierSBEndBB);

const OPPOSITES: [(Opcode, Opcode); 4] = [(CBZW, CBNZW), (CBZX, CBNZX), (TBZW, TBNZW), (TBZX, TBNZX)];

/// Opposite codes differ in their lowest bit, but this one and the next both mean "always".
const ALWAYS: i64 = 14;

fn has_condition_code(opcode: Opcode) -> bool {
    matches!(opcode, Bcc | CBWPri | CBXPri | CBWPrr | CBXPrr | CBBAssertExt | CBHAssertExt)
}

fn terminators(block: Block<'_>) -> impl Iterator<Item = Instr<'_>> {
    block.terminators().filter(|instr| {
        !instr.is_debug()
            && !matches!(instr.opcode(), SpeculationBarrierISBDSBEndBB | SpeculationBarrierSBEndBB)
    })
}

impl BranchHooks for AArch64 {
    fn jump_opcode(&self) -> Opcode {
        B
    }

    fn conditional_branch(&self, instr: Instr<'_>) -> Option<(Condition, BlockId)> {
        let opcode = instr.opcode();
        let is_known = has_condition_code(opcode) || partner(&OPPOSITES, opcode).is_some();
        if is_known { Condition::of(instr) } else { None }
    }

    fn reverse_condition(&self, condition: &Condition) -> Option<Condition> {
        if has_condition_code(condition.opcode) {
            condition.with_toggled_code(1).filter(|opposite| opposite.code() < Some(ALWAYS))
        } else {
            Some(condition.with_opcode(partner(&OPPOSITES, condition.opcode)?))
        }
    }

    fn analyze_branch(&self, block: Block<'_>) -> Result<Branch, UnknownBranch> {
        self.analyze_terminators(&mut terminators(block))
    }

    fn null_checks(&self) -> Option<&dyn NullCheckHooks> {
        Some(self)
    }

    fn zero_tested_register(&self, block: Block<'_>) -> Option<Reg> {
        let mut terminators = terminators(block);
        let test =
            terminators.next().filter(|instr| matches!(instr.opcode(), CBZW | CBZX | CBNZW | CBNZX))?;
        test.reg(0).filter(|_| terminators.all(|instr| instr.opcode() == B))
    }
}
