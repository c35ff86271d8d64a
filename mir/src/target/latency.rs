//! The latency hooks, with which a target corrects its scheduling models.

use crate::sched_model::{OperandAt, SchedModel};
use crate::{Instr, Opcode, PhysReg, Reg};

/// What the pipeline simulator must know of an instruction beyond its scheduling class. llvm-mca gets it from
/// a target's `InstrPostProcess` and `CustomBehaviour`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default)]
pub struct SimulationHints {
    /// The opcode that a pseudo-instruction is lowered to at emission, and whose scheduling class it should
    /// have.
    pub emitted_as: Option<Opcode>,
    /// Older loads finish before it issues, and younger ones issue after it finishes.
    pub is_load_barrier: bool,
    /// Younger stores issue after it finishes.
    pub is_store_barrier: bool,
    /// A register that the instruction writes without delaying its readers, such as the stack pointer of a
    /// push.
    pub untimed_result: Option<PhysReg>,
    /// A bit for each wait counter, such as AMDGPU's `vmcnt`, that counts the instruction from issue until it
    /// finishes.
    pub counters: u8,
    /// For each counter, the value that it must fall to before this issues.
    pub counter_limits: [Option<u8>; 4],
}

/// A target's corrections to its scheduling models.
#[doc(hidden)]
pub trait TargetLatency {
    /// The kind of the register at a position, for variant scheduling classes whose `SchedPredicate` tests
    /// it. The answer is a position in the list that `registersOfEachKind` gives in
    /// `tools/extractor/variants.cpp`.
    fn register_kind(&self, instr: Instr<'_>, index: usize) -> u8 {
        let _ = (instr, index);
        0
    }

    /// The latency of a `BUNDLE`, or of any instruction under a model with itineraries. In LLVM this is
    /// `TargetInstrInfo::getInstrLatency`.
    #[doc(alias = "getInstrLatency")]
    fn instr_latency(&self, model: &SchedModel, instr: Instr<'_>) -> u32 {
        model.stage_latency(instr)
    }

    /// The cycles from a definition to a use under a model with itineraries, if the itineraries give them. In
    /// LLVM this is `TargetInstrInfo::getOperandLatency`.
    #[doc(alias = "getOperandLatency")]
    fn itinerary_latency(&self, model: &SchedModel, def: OperandAt<'_>, user: OperandAt<'_>) -> Option<u32> {
        model.itinerary_latency(def, user)
    }

    /// The latency of a data dependence through `reg`, to which the scheduling DAG would otherwise give
    /// `latency`. This is LLVM's `adjustSchedDependency`, without the part of Hexagon's that looks at other
    /// dependences.
    #[doc(alias = "adjustSchedDependency")]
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

    /// Whether a bundle is a VLIW packet, whose members issue together and share the functional units.
    fn issues_packets(&self) -> bool {
        false
    }

    /// The functional units that an itinerary stage takes when it picks the unit `choice`. One unit may stand
    /// for several, as TableGen's `ComboFuncUnits` describes.
    fn units_of_choice(&self, choice: u64) -> u64 {
        choice
    }

    /// Whether writing `reg` also zeroes the rest of its super-registers. In LLVM this is
    /// `MCInstrAnalysis::clearsSuperRegisters`.
    #[doc(alias = "clearsSuperRegisters")]
    fn clears_super_regs(&self, instr: Instr<'_>, reg: PhysReg) -> bool {
        let _ = (instr, reg);
        false
    }

    /// What the simulator must know of an instruction beyond its scheduling class. In LLVM this is
    /// `InstrPostProcess::postProcessInstruction`.
    #[doc(alias = "postProcessInstruction")]
    fn simulation_hints(&self, instr: Instr<'_>) -> SimulationHints {
        let _ = instr;
        SimulationHints::default()
    }
}
