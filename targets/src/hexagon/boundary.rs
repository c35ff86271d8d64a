//! Hexagon's scheduling boundaries.

use rllc_mir::{BoundaryHooks, Instr};

use super::Hexagon;

impl BoundaryHooks for Hexagon {
    fn is_scheduling_boundary(&self, instr: Instr<'_>) -> bool {
        instr.is_terminator_or_position() || instr.is_inline_asm()
    }
}
