//! X86's subtargets and alignments.

use std::sync::Arc;

use rllc_mir::facts::TargetFacts;
use rllc_mir::subtarget::{Processor, Subtarget, Triple};
use rllc_mir::text::yaml::Fields;
use rllc_mir::{Diagnostic, FunctionInfo, MachineFunction, Target};

use super::function_info::Info;
use super::{BUILT_IN, X86};
use crate::common::data_layout::sized_pointer_bits;

features!(x86: SSE42 = "sse4.2", SSE4A, SLOW_UNALIGNED_MEM_16);

impl Target for X86 {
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
        let (mode, implied) = match (triple.is_64_bit(), triple.pointer_bits()) {
            (true, 64) => ("64", "+64bit-mode,+sse2"),
            (true, _) => ("x32", "+64bit-mode,+sse2,+x32"),
            _ if triple.environment() == "code16" => ("32", "+16bit-mode"),
            _ => ("32", "+32bit-mode"),
        };
        let tune_cpu = match (tune_cpu, cpu) {
            ("", "") => "i586",
            ("", "x86-64") => "generic",
            _ => tune_cpu,
        };
        let mut processor = Processor::new(facts, cpu, "generic", tune_cpu, &format!("{implied},{features}"));
        if processor.features.has(SSE42) || processor.features.has(SSE4A) {
            processor.features.set(SLOW_UNALIGNED_MEM_16, false);
        }
        Processor { mode, ..processor }
    }

    fn function_alignment(&self, function: &MachineFunction) -> u64 {
        if function.optimizes_for_size() { 1 } else { 16 }
    }

    fn stack_alignment(&self, function: &MachineFunction) -> u64 {
        let triple = function.subtarget().triple();
        if triple.is_64_bit() || triple.is_darwin() || matches!(triple.os(), "linux" | "kfreebsd") {
            16
        } else {
            4
        }
    }

    fn pointer_bits(&self, subtarget: &Subtarget, address_space: u32) -> u32 {
        sized_pointer_bits(subtarget.triple(), address_space)
    }

    fn read_function_info(
        &self,
        _: &MachineFunction,
        fields: Option<&mut Fields<'_, '_>>,
    ) -> Result<Option<Arc<dyn FunctionInfo>>, Diagnostic> {
        Ok(Some(Arc::new(Info::read(fields)?)))
    }
}
