//! AMDGPU's scheduling boundaries.

use rllc_mir::{BoundaryHooks, Instr};

use super::Amdgpu;

opcodes!(amdgpu: SCHED_BARRIER, S_SETREG_B32, S_SETREG_IMM32_B32, S_SETPRIO, S_SETPRIO_INC_WG);
opcodes!(amdgpu: S_SET_GPR_IDX_ON, S_SET_GPR_IDX_MODE, S_SET_GPR_IDX_OFF);
opcodes!(amdgpu: SCHED_GROUP_BARRIER, IGLP_OPT);
registers!(amdgpu: EXEC);

impl BoundaryHooks for Amdgpu {
    /// A `COPY` of VGPRs has no operand for `$exec` or the mode register, but depends on both.
    fn is_scheduling_boundary(&self, instr: Instr<'_>) -> bool {
        match instr.namesake() {
            S_SETREG_B32 | S_SETREG_IMM32_B32 | S_SETPRIO | S_SETPRIO_INC_WG => true,
            S_SET_GPR_IDX_ON | S_SET_GPR_IDX_MODE | S_SET_GPR_IDX_OFF => true,
            SCHED_BARRIER => instr.opcode() != SCHED_BARRIER || instr.imm(0) == Some(0),
            _ => instr.is_boundary_or_modifies(EXEC),
        }
    }

    fn is_scheduling_directive(&self, instr: Instr<'_>) -> bool {
        match instr.opcode() {
            SCHED_BARRIER => instr.imm(0) != Some(0),
            opcode => matches!(opcode, SCHED_GROUP_BARRIER | IGLP_OPT),
        }
    }
}
