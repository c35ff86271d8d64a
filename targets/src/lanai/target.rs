//! Lanai's subtargets and alignments.

use rllc_mir::facts::TargetFacts;
use rllc_mir::subtarget::{Processor, Triple};
use rllc_mir::{MachineFunction, Target};

use super::{BUILT_IN, Lanai};

impl Target for Lanai {
    fn built_in_facts(&self) -> &'static TargetFacts {
        &BUILT_IN
    }

    fn processor(
        &self,
        facts: &TargetFacts,
        _: &Triple,
        cpu: &str,
        tune_cpu: &str,
        features: &str,
    ) -> Processor {
        // LLC-QUIRK: unless a CPU is named, llc schedules without any model.
        Processor { tune_cpu: cpu.to_owned(), ..Processor::new(facts, cpu, "generic", tune_cpu, features) }
    }

    fn stack_alignment(&self, _: &MachineFunction) -> u64 {
        8
    }
}
