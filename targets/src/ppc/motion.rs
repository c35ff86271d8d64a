//! What may move on PowerPC.

use rllc_mir::{Instr, MotionHooks};

use super::PowerPc;

opcodes!(ppc: SYNC, MSYNC);

impl MotionHooks for PowerPc {
    fn is_fence(&self, instr: Instr<'_>) -> bool {
        matches!(instr.opcode(), SYNC | MSYNC)
    }
}
