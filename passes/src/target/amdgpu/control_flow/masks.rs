//! The exec mask register and the lane mask instructions, for each wave size.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Opcode, PhysReg, RegClassId};

rllc_targets::opcodes!(amdgpu: S_AND_B32, S_OR_B32, S_XOR_B32, S_OR_SAVEEXEC_B32);
rllc_targets::opcodes!(amdgpu: S_AND_B64, S_OR_B64, S_XOR_B64, S_OR_SAVEEXEC_B64);
rllc_targets::opcodes!(amdgpu: S_MOV_B32_term, S_ANDN2_B32_term, S_OR_B32_term, S_XOR_B32_term);
rllc_targets::opcodes!(amdgpu: S_MOV_B64_term, S_ANDN2_B64_term, S_OR_B64_term, S_XOR_B64_term);
rllc_targets::registers!(amdgpu: EXEC, EXEC_LO);
rllc_targets::classes!(amdgpu: SREG_32, SREG_64);
rllc_targets::features!(amdgpu: WAVEFRONTSIZE32);

/// The `_term` opcodes are terminators, so that nothing is scheduled or spilled after them.
pub(super) struct LaneMaskConstants {
    pub lanes: u32,
    pub exec: PhysReg,
    pub class: RegClassId,
    pub and: Opcode,
    pub or: Opcode,
    pub xor: Opcode,
    pub or_save_exec: Opcode,
    pub mov_term: Opcode,
    pub andn2_term: Opcode,
    pub or_term: Opcode,
    pub xor_term: Opcode,
}

const WAVE32: LaneMaskConstants = LaneMaskConstants {
    lanes: 32,
    exec: EXEC_LO,
    class: SREG_32,
    and: S_AND_B32,
    or: S_OR_B32,
    xor: S_XOR_B32,
    or_save_exec: S_OR_SAVEEXEC_B32,
    mov_term: S_MOV_B32_term,
    andn2_term: S_ANDN2_B32_term,
    or_term: S_OR_B32_term,
    xor_term: S_XOR_B32_term,
};

const WAVE64: LaneMaskConstants = LaneMaskConstants {
    lanes: 64,
    exec: EXEC,
    class: SREG_64,
    and: S_AND_B64,
    or: S_OR_B64,
    xor: S_XOR_B64,
    or_save_exec: S_OR_SAVEEXEC_B64,
    mov_term: S_MOV_B64_term,
    andn2_term: S_ANDN2_B64_term,
    or_term: S_OR_B64_term,
    xor_term: S_XOR_B64_term,
};

impl LaneMaskConstants {
    pub fn of(subtarget: &Subtarget) -> &'static Self {
        if subtarget.has(WAVEFRONTSIZE32) { &WAVE32 } else { &WAVE64 }
    }

    /// Whether an opcode is the AND or the OR of either size.
    pub fn is_idempotent(opcode: Opcode) -> bool {
        matches!(opcode, S_AND_B32 | S_AND_B64 | S_OR_B32 | S_OR_B64)
    }
}
