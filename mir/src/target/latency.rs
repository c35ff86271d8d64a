//! What a target knows of latencies beyond its scheduling models.

use crate::sched_model::{OperandAt, SchedModel};
use crate::{Instr, Opcode, PhysReg, Reg};

/// What the pipeline simulator must know of an instruction, and no model says.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default)]
pub struct SimulationHints {
    /// The opcode that a pseudo becomes when it is printed, and whose timing it should have.
    pub emitted_as: Option<Opcode>,
    /// Older loads finish before it issues, and younger ones issue after it finishes.
    pub is_load_barrier: bool,
    /// Younger stores issue after it finishes.
    pub is_store_barrier: bool,
    /// A register that it changes without making readers wait.
    pub untimed_result: Option<PhysReg>,
    /// A bit for each of the target's counters that count it from issue until it finishes.
    pub counters: u8,
    /// For each counter, the value that it must fall to before this issues.
    pub counter_limits: [Option<u8>; 4],
}

/// A target's corrections to its scheduling models.
#[doc(hidden)]
pub trait TargetLatency {
    /// The kind of the register at a position, for models whose timing depends on it: a position in the
    /// list that `registersOfEachKind` gives in `scripts/extractor/variants.cpp`.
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

    /// Whether a bundle is a packet, whose members issue together and share out the units.
    fn issues_packets(&self) -> bool {
        false
    }

    /// The units that a stage takes when it makes one choice, which may stand for several.
    fn units_of_choice(&self, choice: u64) -> u64 {
        choice
    }

    /// Whether writing `reg` also replaces the rest of every register that contains it.
    fn clears_super_regs(&self, instr: Instr<'_>, reg: PhysReg) -> bool {
        let _ = (instr, reg);
        false
    }

    /// What the simulator must know of an instruction beyond its timing.
    fn simulation_hints(&self, instr: Instr<'_>) -> SimulationHints {
        let _ = instr;
        SimulationHints::default()
    }
}
