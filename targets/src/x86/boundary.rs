//! X86's scheduling boundaries.

use rllc_mir::{BoundaryHooks, Instr, InstrFlags};

use super::X86;

opcodes!(x86: ENDBR32, ENDBR64, PLDTILECFGV);
registers!(x86: RSP);

impl BoundaryHooks for X86 {
    fn is_scheduling_boundary(&self, instr: Instr<'_>) -> bool {
        matches!(instr.namesake(), ENDBR32 | ENDBR64 | PLDTILECFGV)
            || instr.flags().intersects(InstrFlags::FRAME_SETUP | InstrFlags::FRAME_DESTROY)
            || instr.is_boundary_or_modifies(RSP)
    }
}
