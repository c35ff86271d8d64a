//! AMDGPU's subtargets and alignments.

use std::sync::Arc;

use rllc_mir::facts::TargetFacts;
use rllc_mir::subtarget::{Processor, Subtarget, Triple};
use rllc_mir::text::yaml::Fields;
use rllc_mir::{Diagnostic, FunctionInfo, Instr, LaneBehaviour, MachineFunction, Target, VReg};

use super::function_info::Info;
use super::{Amdgpu, BUILT_IN, address_spaces, uniformity};

features!(amdgpu: WAVEFRONTSIZE32, WAVEFRONTSIZE64, GFX10, GFX11, GFX12, VGPR_ALIGN2, XNACK, XNACK_SUPPORT);
features!(amdgpu: FLAT_FOR_GLOBAL, FLAT_ADDRESS_SPACE, GFX8_INSTS);

impl Target for Amdgpu {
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
        let is_hsa = triple.os() == "amdhsa";
        let system = if is_hsa { "+unaligned-access-mode,+trap-handler" } else { "" };
        // Asking for one wave size turns the other off, and with it any generation that implies the other.
        let waves = match ["wavefrontsize32", "wavefrontsize64"].map(|size| features.contains(size)) {
            [true, false] if features.contains("+wavefrontsize") => "-wavefrontsize64",
            [false, true] if features.contains("+wavefrontsize") => "-wavefrontsize32",
            _ => "",
        };
        let all = format!(
            "+promote-alloca,+load-store-opt,+enable-ds128,+enable-prt-strict-null,{system},{waves},{features}"
        );
        let mut processor =
            Processor::new(facts, cpu, if is_hsa { "generic-hsa" } else { "generic" }, tune_cpu, &all);
        let set = &mut processor.features;
        let is_wave32 = set.has(WAVEFRONTSIZE32)
            || !set.has(WAVEFRONTSIZE64)
                && [GFX10, GFX11, GFX12].into_iter().any(|generation| set.has(generation));
        set.set(WAVEFRONTSIZE32, is_wave32);
        set.set(WAVEFRONTSIZE64, !is_wave32);
        // XNACK is on wherever the CPU supports it, unless the features turn it off.
        let is_refused = features.rsplit(',').find(|change| change.ends_with("xnack")) == Some("-xnack");
        set.set(XNACK, set.has(XNACK_SUPPORT) && !is_refused);
        if !features.contains("flat-for-global") {
            // MUBUF has no `ADDR64` mode from gfx8.
            set.set(FLAT_FOR_GLOBAL, set.has(GFX8_INSTS) || is_hsa && set.has(FLAT_ADDRESS_SPACE));
        }
        let mode = match (is_wave32, set.has(VGPR_ALIGN2)) {
            (false, false) => "wave64",
            (true, false) => "wave32",
            (false, true) => "wave64-aligned",
            (true, true) => "wave32-aligned",
        };
        Processor { mode, ..processor }
    }

    fn function_alignment(&self, _: &MachineFunction) -> u64 {
        1
    }

    fn stack_alignment(&self, _: &MachineFunction) -> u64 {
        16
    }

    fn pointer_bits(&self, _: &Subtarget, address_space: u32) -> u32 {
        address_spaces::pointer_bits(address_space)
    }

    fn lane_behaviour(&self, instr: Instr<'_>) -> LaneBehaviour {
        if instr.is_opaque() { LaneBehaviour::Divergent } else { uniformity::lane_behaviour(instr) }
    }

    fn is_wave_register(&self, function: &MachineFunction, reg: VReg) -> bool {
        uniformity::holds_lanes(function, reg.into()) == Some(false)
    }

    fn vreg_flags(&self) -> &'static [&'static str] {
        &["WWM_REG"]
    }

    fn read_function_info(
        &self,
        function: &MachineFunction,
        fields: Option<&mut Fields<'_, '_>>,
    ) -> Result<Option<Arc<dyn FunctionInfo>>, Diagnostic> {
        Ok(Some(Arc::new(Info::read(function, fields)?)))
    }
}
