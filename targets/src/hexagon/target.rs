//! Hexagon's subtargets, data layout and `machineFunctionInfo`.

use std::sync::Arc;

use rllc_mir::facts::TargetFacts;
use rllc_mir::subtarget::{Processor, Triple};
use rllc_mir::text::yaml::{Fields, Writer};
use rllc_mir::{Diagnostic, FunctionInfo, MachineFunction, PhysReg, Target, TargetSyntax};

use super::{FACTS, Hexagon};

features!(hexagon: HVX, HVXV60, HVXV68, HVX_QFLOAT, HVX_LENGTH64B, HVX_LENGTH128B);

impl TargetSyntax for Hexagon {}

impl Target for Hexagon {
    fn facts(&self) -> &'static TargetFacts {
        &FACTS
    }

    fn processor(&self, _: &Triple, cpu: &str, tune_cpu: &str, features: &str) -> Processor {
        let mut processor = Processor::new(&FACTS, [cpu, "hexagonv68"], tune_cpu, features);
        let set = &mut processor.features;
        // HVX without a version has the CPU's.
        if set.has(HVX) && !set.has(HVXV60) {
            let version = processor.cpu.strip_prefix("hexagonv").unwrap_or("60").trim_end_matches('t');
            FACTS.change_feature(set, FACTS.find_feature(&format!("hvxv{version}")).unwrap_or(HVXV60), true);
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

    fn data_layout(&self, _: &Triple) -> String {
        "e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-v32:32:32-v64:64:64-\
         v512:512:512-v1024:1024:1024-v2048:2048:2048".to_owned()
    }

    fn function_alignment(&self, function: &MachineFunction) -> u64 {
        if function.is_optimized_for_size() { 4 } else { 16 }
    }

    fn stack_alignment(&self, _: &MachineFunction) -> u64 {
        8
    }

    fn read_function_info(
        &self,
        _: &MachineFunction,
        fields: Option<&mut Fields<'_, '_>>,
    ) -> Result<Option<Arc<dyn FunctionInfo>>, Diagnostic> {
        let base = fields.and_then(|fields| fields.filled("stackAlignBaseReg"));
        Ok(Some(Arc::new(Info { aligned_stack_base: base.map(|node| node.phys_reg(&FACTS)).transpose()? })))
    }
}

pub(super) struct Info {
    /// The register that points into a realigned frame.
    pub aligned_stack_base: Option<PhysReg>,
}

impl FunctionInfo for Info {
    fn write(&self, _: &MachineFunction, out: &mut Writer<'_>) {
        let name = self.aligned_stack_base.map_or(String::new(), |reg| format!("${}", FACTS.reg_name(reg)));
        out.field("stackAlignBaseReg", name);
    }
}
