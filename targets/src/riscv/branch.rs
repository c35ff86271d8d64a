//! RISC-V's branches.

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{BlockId, BranchHooks, Condition, Instr, Opcode};

use super::RiscV;
use crate::common::pairs::partner;

opcodes!(riscv: PseudoBR, PseudoJump, C_J);

macro_rules! opposites {
    ($($a:ident $b:ident,)*) => {
        opcodes!(riscv: $($a, $b),*);
        const OPPOSITES: &[(Opcode, Opcode)] = &[$(($a, $b)),*];
    };
}

opposites! {
    BEQ BNE, BLT BGE, BLTU BGEU, BEQI BNEI, C_BEQZ C_BNEZ, CV_BEQIMM CV_BNEIMM, NDS_BBC NDS_BBS, NDS_BEQC NDS_BNEC,
    QC_BEQI QC_BNEI, QC_BLTI QC_BGEI, QC_BLTUI QC_BGEUI,
    QC_E_BEQI QC_E_BNEI, QC_E_BLTI QC_E_BGEI, QC_E_BLTUI QC_E_BGEUI,
}

impl BranchHooks for RiscV {
    fn jump_opcode(&self) -> Opcode {
        PseudoBR
    }

    fn jump_destination(&self, instr: Instr<'_>) -> Option<BlockId> {
        let is_jump = matches!(instr.opcode(), PseudoBR | PseudoJump | C_J);
        instr.explicit_operands().last().filter(|_| is_jump)?.block()
    }

    fn conditional_branch(&self, instr: Instr<'_>) -> Option<(Condition, BlockId)> {
        let other_kinds = OpcodeFlags::BARRIER | OpcodeFlags::INDIRECT_BRANCH | OpcodeFlags::PRE_ISEL;
        if instr.is_branch() && !instr.has(other_kinds) { Condition::of(instr) } else { None }
    }

    fn reverse_condition(&self, condition: &Condition) -> Option<Condition> {
        Some(condition.with_opcode(partner(OPPOSITES, condition.opcode)?))
    }
}
