//! AArch64's subtargets and alignments.

use std::sync::Arc;

use rllc_mir::facts::TargetFacts;
use rllc_mir::subtarget::{Processor, Subtarget, Triple};
use rllc_mir::text::yaml::Fields;
use rllc_mir::{Diagnostic, FunctionInfo, MachineFunction, Target};

use super::function_info::Info;
use super::{AArch64, BUILT_IN};
use crate::common::data_layout::sized_pointer_bits;

impl Target for AArch64 {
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
        let default_cpu = if triple.arch_name() == "arm64e" { "apple-a12" } else { "generic" };
        Processor::new(facts, cpu, default_cpu, tune_cpu, features)
    }

    fn stack_alignment(&self, _: &MachineFunction) -> u64 {
        16
    }

    fn pointer_bits(&self, subtarget: &Subtarget, address_space: u32) -> u32 {
        sized_pointer_bits(subtarget.triple(), address_space)
    }

    fn read_function_info(
        &self,
        function: &MachineFunction,
        fields: Option<&mut Fields<'_, '_>>,
    ) -> Result<Option<Arc<dyn FunctionInfo>>, Diagnostic> {
        Ok(Some(Arc::new(Info::read(function, fields)?)))
    }
}
