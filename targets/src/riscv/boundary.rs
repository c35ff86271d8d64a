//! What RISC-V's scheduler leaves in place.

use rllc_mir::{BoundaryHooks, Instr};

use super::RiscV;

registers!(riscv: X2);

impl BoundaryHooks for RiscV {
    fn is_scheduling_boundary(&self, instr: Instr<'_>) -> bool {
        instr.pins_position_or_changes(X2)
    }
}
