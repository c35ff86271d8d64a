//! Lanai's scheduling boundaries.

use rllc_mir::{BoundaryHooks, Instr};

use super::Lanai;

registers!(lanai: SP);

impl BoundaryHooks for Lanai {
    fn is_scheduling_boundary(&self, instr: Instr<'_>) -> bool {
        instr.is_boundary_or_modifies(SP)
    }
}
