//! What may move on PowerPC.

use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Instr, MotionHooks, PhysReg};

use super::PowerPc;

opcodes!(ppc: SYNC, MSYNC);
registers!(ppc: R1);

impl MotionHooks for PowerPc {
    fn stack_pointer(&self) -> PhysReg {
        R1
    }

    /// The itineraries count from the issue of an instruction, so their operand cycles are no latencies.
    fn has_low_latency(&self, _instr: Instr<'_>, _model: &SchedModel) -> bool {
        false
    }

    fn is_fence(&self, instr: Instr<'_>) -> bool {
        matches!(instr.namesake(), SYNC | MSYNC)
    }
}
