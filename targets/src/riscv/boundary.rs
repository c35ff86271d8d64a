//! RISC-V's scheduling boundaries.

use rllc_mir::{BoundaryHooks, Instr};

use super::RiscV;

registers!(riscv: X2);

impl BoundaryHooks for RiscV {
    fn is_scheduling_boundary(&self, instr: Instr<'_>) -> bool {
        instr.is_boundary_or_modifies(X2)
    }
}
