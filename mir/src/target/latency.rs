//! What a target knows of latencies beyond its scheduling models.

use crate::sched_model::{OperandAt, SchedModel};
use crate::{Instr, Reg};

/// A target's corrections to its scheduling models.
#[doc(hidden)]
pub trait TargetLatency {
    /// Which of the extractor's `registersOfEachKind` the register operand at a position resembles.
    fn register_kind(&self, instr: Instr<'_>, index: usize) -> u8 {
        let _ = (instr, index);
        0
    }

    /// The latency of a `BUNDLE`, or of any instruction under a model with itineraries.
    fn instr_latency(&self, model: &SchedModel, instr: Instr<'_>) -> u32 {
        model.stage_latency(instr)
    }

    /// The cycles from a definition to a use under a model with itineraries, if they can be told.
    fn itinerary_latency(&self, model: &SchedModel, def: OperandAt<'_>, user: OperandAt<'_>) -> Option<u32> {
        model.itinerary_latency(def, user)
    }

    /// The latency of a data dependence through `reg`, to which the graph would give `latency`. This is
    /// LLVM's `adjustSchedDependency`, less the part of Hexagon's that looks at other dependences.
    fn adjust_data_latency(
        &self,
        model: &SchedModel,
        def: OperandAt<'_>,
        user: OperandAt<'_>,
        reg: Reg,
        latency: u32,
    ) -> u32 {
        let _ = (model, def, user, reg);
        latency
    }
}
