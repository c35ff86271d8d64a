//! Hexagon's subtargets and alignments.

use std::sync::Arc;

use rllc_mir::facts::TargetFacts;
use rllc_mir::subtarget::{Processor, Triple};
use rllc_mir::text::yaml::Fields;
use rllc_mir::{Diagnostic, FunctionInfo, MachineFunction, Target};

use super::function_info::Info;
use super::{BUILT_IN, Hexagon};

features!(hexagon: HVX, HVXV60, HVXV68, HVX_QFLOAT, HVX_LENGTH64B, HVX_LENGTH128B);

impl Target for Hexagon {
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
        let mut processor = Processor::new(facts, cpu, "hexagonv68", tune_cpu, features);
        let set = &mut processor.features;
        // HVX without a version has the CPU's.
        if set.has(HVX) && !set.has(HVXV60) {
            let version = processor.cpu.strip_prefix("hexagonv").unwrap_or("60").trim_end_matches('t');
            facts.change_feature(set, facts.find_feature(&format!("hvxv{version}")).unwrap_or(HVXV60), true);
        }
        if set.has(HVXV68) && !features.contains("-hvx-qfloat") {
            set.set(HVX_QFLOAT, true);
        }
        let mode = if set.has(HVX_LENGTH64B) {
            "hvx64"
        } else if set.has(HVX_LENGTH128B) {
            "hvx128"
        } else {
            "default"
        };
        Processor { mode, ..processor }
    }

    fn function_alignment(&self, function: &MachineFunction) -> u64 {
        if function.optimizes_for_size() { 4 } else { 16 }
    }

    fn stack_alignment(&self, _: &MachineFunction) -> u64 {
        8
    }

    fn read_function_info(
        &self,
        function: &MachineFunction,
        fields: Option<&mut Fields<'_, '_>>,
    ) -> Result<Option<Arc<dyn FunctionInfo>>, Diagnostic> {
        Ok(Some(Arc::new(Info::read(function, fields)?)))
    }
}
