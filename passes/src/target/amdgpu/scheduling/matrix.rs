//! The kinds of matrix instruction.

use rllc_mir::Instr;
use rllc_targets::amdgpu::kinds::{MAI, SWMMAC, WMMA, is};
use rllc_targets::opcodes;

opcodes!(amdgpu: V_ACCVGPR_READ_B32_e64, V_ACCVGPR_WRITE_B32_e64);

/// Whether an instruction is an MFMA, dense or sparse.
pub(super) fn is_mfma(instr: Instr<'_>) -> bool {
    is(instr, MAI) && !matches!(instr.opcode(), V_ACCVGPR_READ_B32_e64 | V_ACCVGPR_WRITE_B32_e64)
}

#[doc(alias = "isMFMAorWMMA")]
pub(super) fn multiplies_matrices(instr: Instr<'_>) -> bool {
    is_mfma(instr) || is(instr, WMMA | SWMMAC)
}
