//! PowerPC's corrections to its itineraries.

use rllc_mir::sched_model::{OperandAt, SchedModel};
use rllc_mir::{Instr, SimulationHints, TargetLatency};

use super::PowerPc;

opcodes!(ppc: ADDI8, ADDIS8, LD, LWZ);
classes!(ppc: CRRC, CRBITRC);

const CR_TO_BRANCH_DELAY: u32 = 2;

/// The processors on which a branch sees a condition register [`CR_TO_BRANCH_DELAY`] cycles late.
const SLOW_CR_CPUS: [&str; 17] = [
    "750", "7400", "7450", "970", "e5500", "g3", "g4", "g4+", "g5", "ppc64le", "pwr4", "pwr5", "pwr5x",
    "pwr6", "pwr6x", "pwr7", "pwr8",
];

impl TargetLatency for PowerPc {
    /// The stages of these itineraries cover only the start of the pipeline, so the latency comes from the
    /// operand cycles of the definitions.
    fn instr_latency(&self, model: &SchedModel, instr: Instr<'_>) -> u32 {
        let Some(itinerary) = model.itinerary(instr) else { return 1 };
        let results = instr.reg_operands().filter(|(_, operand)| operand.is_def() && !operand.is_implicit());
        results.filter_map(|(index, _)| itinerary.operand_cycle(index)).fold(1, u32::max)
    }

    fn itinerary_latency(&self, model: &SchedModel, def: OperandAt<'_>, user: OperandAt<'_>) -> Option<u32> {
        let latency = model.itinerary_latency(def, user);
        if !user.0.is_branch() || !is_cr_operand(def) {
            return latency;
        }
        let delay = if SLOW_CR_CPUS.contains(&def.0.subtarget().cpu()) { CR_TO_BRANCH_DELAY } else { 0 };
        Some(latency.unwrap_or_else(|| self.instr_latency(model, def.0)) + delay)
    }

    /// The pseudos that reach the TOC or thread-local data are named after what they become.
    fn simulation_hints(&self, instr: Instr<'_>) -> SimulationHints {
        let is_named = |stem: &str| {
            let rest = instr.name().strip_prefix(stem).filter(|rest| !rest.contains("ADDR"));
            rest.is_some_and(|rest| ["toc", "got", "tls", "dtprel"].iter().any(|area| rest.starts_with(area)))
        };
        let stems = [("ADDIS", ADDIS8), ("ADDI", ADDI8), ("LD", LD), ("LWZ", LWZ)];
        let emitted_as = stems.into_iter().find(|(stem, _)| is_named(stem)).map(|(_, opcode)| opcode);
        SimulationHints { emitted_as, ..SimulationHints::default() }
    }
}

fn is_cr_operand((instr, index): OperandAt<'_>) -> bool {
    let (Some(reg), facts) = (instr.reg(index), instr.facts()) else { return false };
    let class = reg.virt().and_then(|reg| instr.function().class_of(reg));
    [CRRC, CRBITRC].into_iter().any(|conditions| {
        class.is_some_and(|class| facts.is_subclass(class, conditions))
            || reg.phys().is_some_and(|reg| facts.class_contains(conditions, reg))
    })
}
