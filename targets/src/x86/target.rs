//! X86's subtargets, data layout and `machineFunctionInfo`.

use std::sync::Arc;

use rllc_mir::facts::TargetFacts;
use rllc_mir::subtarget::{Processor, Subtarget, Triple};
use rllc_mir::text::yaml::{Fields, Writer};
use rllc_mir::{Diagnostic, FunctionInfo, MachineFunction, Target, TargetSyntax};

use super::{FACTS, X86};

features!(x86: SSE42 = "sse4.2", SSE4A, SLOW_UNALIGNED_MEM_16);

/// The size of Microsoft's `__ptr32` and `__ptr64` pointers.
pub(crate) fn explicit_pointer_bits(address_space: u32) -> Option<u32> {
    match address_space {
        270 | 271 => Some(32),
        272 => Some(64),
        _ => None,
    }
}

impl TargetSyntax for X86 {}

impl Target for X86 {
    fn facts(&self) -> &'static TargetFacts {
        &FACTS
    }

    fn processor(&self, triple: &Triple, cpu: &str, tune_cpu: &str, features: &str) -> Processor {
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
        let mut processor =
            Processor::new(&FACTS, [cpu, "generic"], tune_cpu, &format!("{implied},{features}"));
        if processor.features.has(SSE42) || processor.features.has(SSE4A) {
            processor.features.set(SLOW_UNALIGNED_MEM_16, false);
        }
        Processor { mode, ..processor }
    }

    fn data_layout(&self, triple: &Triple) -> String {
        let pointer = if triple.pointer_bits() == 32 { "-p:32:32" } else { "" };
        let rest = if triple.is_64_bit() {
            "i64:64-i128:128-f80:128-n8:16:32:64-S128"
        } else if triple.is_windows() && triple.environment() == "msvc" {
            "i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32"
        } else if triple.is_windows() {
            "i64:64-i128:128-f80:32-n8:16:32-a:0:32-S32"
        } else if triple.is_darwin() {
            "i128:128-f64:32:64-f80:128-n8:16:32-S128"
        } else {
            "i128:128-f64:32:64-f80:32-n8:16:32-S128"
        };
        format!("e{pointer}-p270:32:32-p271:32:32-p272:64:64-{rest}")
    }

    fn function_alignment(&self, function: &MachineFunction) -> u64 {
        if function.is_optimized_for_size() { 1 } else { 16 }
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
        explicit_pointer_bits(address_space).unwrap_or(subtarget.triple().pointer_bits())
    }

    fn read_function_info(
        &self,
        _: &MachineFunction,
        fields: Option<&mut Fields<'_, '_>>,
    ) -> Result<Option<Arc<dyn FunctionInfo>>, Diagnostic> {
        let amx_model = fields.map_or(Ok(AmxModel::None), |fields| fields.choice("amxProgModel"))?;
        Ok(Some(Arc::new(Info { amx_model })))
    }
}

/// How the function's tile registers are allocated.
#[derive(Clone, Copy, Default, strum::EnumString, strum::IntoStaticStr, strum::VariantNames)]
enum AmxModel {
    #[default]
    None,
    DirectReg,
    #[strum(serialize = "ManagedRA")]
    Managed,
}

struct Info {
    amx_model: AmxModel,
}

impl FunctionInfo for Info {
    fn write(&self, _: &MachineFunction, out: &mut Writer<'_>) {
        out.field("amxProgModel", <&str>::from(self.amx_model));
    }
}
