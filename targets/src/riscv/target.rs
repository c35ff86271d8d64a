//! RISC-V's subtargets and alignments.

use std::sync::Arc;

use rllc_mir::facts::TargetFacts;
use rllc_mir::subtarget::{Processor, Triple};
use rllc_mir::text::yaml::Fields;
use rllc_mir::{Diagnostic, FunctionInfo, MachineFunction, Target};

use super::abi::Variant;
use super::function_info::Info;
use super::{BUILT_IN, RiscV};

features!(riscv: ZCA);

impl Target for RiscV {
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
        let (mode, default_cpu) =
            if triple.is_64_bit() { ("64", "generic-rv64") } else { ("32", "generic-rv32") };
        let cpu = if cpu == "generic" { "" } else { cpu };
        Processor { mode, ..Processor::new(facts, cpu, default_cpu, tune_cpu, features) }
    }

    fn function_alignment(&self, function: &MachineFunction) -> u64 {
        if function.subtarget().has(ZCA) { 2 } else { 4 }
    }

    fn stack_alignment(&self, function: &MachineFunction) -> u64 {
        let subtarget = function.subtarget();
        if Variant::of(subtarget) == Variant::Embedded {
            u64::from(subtarget.triple().pointer_bits() / 8)
        } else {
            16
        }
    }

    fn read_function_info(
        &self,
        _: &MachineFunction,
        fields: Option<&mut Fields<'_, '_>>,
    ) -> Result<Option<Arc<dyn FunctionInfo>>, Diagnostic> {
        Ok(Some(Arc::new(Info::read(fields)?)))
    }
}
