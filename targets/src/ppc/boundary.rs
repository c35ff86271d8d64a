//! PowerPC's scheduling boundaries.

use rllc_mir::{BoundaryHooks, Instr};

use super::PowerPc;

opcodes!(ppc: MFFS, MTFSF, FENCE);
registers!(ppc: R1);

impl BoundaryHooks for PowerPc {
    /// Floating-point instructions have no operand for FPSCR, so they must not cross a move to or from it.
    fn is_scheduling_boundary(&self, instr: Instr<'_>) -> bool {
        matches!(instr.namesake(), MFFS | MTFSF | FENCE) || instr.is_boundary_or_modifies(R1)
    }
}
