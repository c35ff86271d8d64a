//! PowerPC's subtargets and alignments.

use rllc_mir::facts::TargetFacts;
use rllc_mir::subtarget::{Processor, Triple};
use rllc_mir::{MachineFunction, Target};

use super::{BUILT_IN, PowerPc};

features!(ppc: SPE, FPU);

impl Target for PowerPc {
    fn built_in_facts(&self) -> &'static TargetFacts {
        &BUILT_IN
    }

    fn processor(
        &self,
        facts: &TargetFacts,
        triple: &Triple,
        cpu: &str,
        tune_cpu: &str,
        features: &str,
    ) -> Processor {
        let default_cpu = match triple.arch_name() {
            "powerpc64le" | "ppc64le" => "ppc64le",
            "powerpcspe" => "e500",
            _ if triple.is_aix() => "pwr7",
            _ if triple.is_64_bit() => "ppc64",
            _ => "ppc",
        };
        let (mode, width) = if triple.is_64_bit() { ("64", "+64bit,+64bitregs") } else { ("32", "") };
        let system = if triple.is_aix() { "+aix" } else { "" };
        let features = format!("{system},+invariant-function-descriptors,+crbits,{width},{features}");
        let tune_cpu = if tune_cpu.is_empty() { cpu } else { tune_cpu };
        let cpu = if cpu == "generic" { "" } else { cpu };
        let mut processor = Processor::new(facts, cpu, default_cpu, tune_cpu, &features);
        if !processor.features.has(SPE) {
            processor.features.set(FPU, true);
        }
        Processor { mode, ..processor }
    }

    fn function_alignment(&self, function: &MachineFunction) -> u64 {
        let cpu = function.subtarget().cpu();
        let fetches_by_line = cpu.starts_with("pwr") && cpu != "pwr3"
            || matches!(cpu, "ppc64le" | "970" | "g5" | "a2" | "future")
            || cpu.starts_with("e5");
        if fetches_by_line && !function.optimizes_for_size() { 16 } else { 4 }
    }

    fn stack_alignment(&self, _: &MachineFunction) -> u64 {
        16
    }
}
