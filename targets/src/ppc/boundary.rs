//! What PowerPC's scheduler leaves in place.

use rllc_mir::{BoundaryHooks, Instr};

use super::PowerPc;

opcodes!(ppc: MFFS, MTFSF, FENCE);
registers!(ppc: R1);

impl BoundaryHooks for PowerPc {
    /// Floating-point instructions do not show that they depend on the status register.
    fn is_scheduling_boundary(&self, instr: Instr<'_>) -> bool {
        matches!(instr.opcode(), MFFS | MTFSF | FENCE) || instr.is_boundary_or_modifies(R1)
    }
}
