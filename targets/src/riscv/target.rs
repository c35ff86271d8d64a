//! RISC-V's subtargets, data layout and `machineFunctionInfo`.

use std::sync::Arc;

use rllc_mir::facts::TargetFacts;
use rllc_mir::subtarget::{Processor, Triple};
use rllc_mir::text::yaml::{Fields, Writer};
use rllc_mir::{Diagnostic, FunctionInfo, MachineFunction, Target};

use super::{FACTS, RiscV};

features!(riscv: E);

impl Target for RiscV {
    fn facts(&self) -> &'static TargetFacts {
        &FACTS
    }

    fn processor(&self, triple: &Triple, cpu: &str, tune_cpu: &str, features: &str) -> Processor {
        let (mode, default_cpu) =
            if triple.is_64_bit() { ("64", "generic-rv64") } else { ("32", "generic-rv32") };
        let cpu = if cpu == "generic" { "" } else { cpu };
        Processor { mode, ..Processor::new(&FACTS, [cpu, default_cpu], tune_cpu, features) }
    }

    fn data_layout(&self, triple: &Triple) -> String {
        let order = if triple.is_big_endian() { "E" } else { "e" };
        let sizes = if triple.is_64_bit() { "p:64:64-i64:64-i128:128-n32:64" } else { "p:32:32-i64:64-n32" };
        format!("{order}-{sizes}-S128")
    }

    fn function_alignment(&self, function: &MachineFunction) -> u64 {
        if function.subtarget().has_feature("zca") { 2 } else { 4 }
    }

    fn stack_alignment(&self, function: &MachineFunction) -> u64 {
        let subtarget = function.subtarget();
        if subtarget.has(E) { u64::from(subtarget.triple().pointer_bits() / 8) } else { 16 }
    }

    fn read_function_info(
        &self,
        _: &MachineFunction,
        fields: Option<&mut Fields<'_, '_>>,
    ) -> Result<Option<Arc<dyn FunctionInfo>>, Diagnostic> {
        let mut info = Info::default();
        if let Some(fields) = fields {
            info.var_args_frame_index = fields.int("varArgsFrameIndex", 0)?;
            info.var_args_save_size = fields.int("varArgsSaveSize", 0)?;
        }
        Ok(Some(Arc::new(info)))
    }
}

#[derive(Default)]
struct Info {
    var_args_frame_index: i32,
    var_args_save_size: i32,
}

impl FunctionInfo for Info {
    fn write(&self, _: &MachineFunction, out: &mut Writer<'_>) {
        out.field("varArgsFrameIndex", self.var_args_frame_index);
        out.field("varArgsSaveSize", self.var_args_save_size);
    }
}
