//! AArch64's reserved and callee-saved registers.

use rllc_mir::{MachineFunction, PhysReg, PhysRegSet, Properties, RegClassId, RegMaskId, TargetRegisterInfo};

use super::AArch64;
use super::function_info::Info;
use crate::common::frame;
use crate::common::reserved::{Reserved, reserved_by_user, through};

classes!(aarch64: GPR64SP);
registers!(aarch64: WSP, WZR, W0, W13, W14, W16, W18, W19, W23, W24, W27, W28, W29, W30, B16, B31);
registers!(aarch64: FFR, ZA, ZT0, VG, FPCR, FPMR, FPSR, WSP_HI, WZR_HI, B0_HI, W30_HI);
features!(aarch64: SVE, SME, SME2, RESERVE_LR_FOR_RA, RESERVE_X1, RESERVE_X9);
masks!(aarch64: CSR_AARCH64_NOREGS, CSR_AARCH64_NONEREGS, CSR_AARCH64_ALLREGS, CSR_AARCH64_AAPCS);
masks!(aarch64: CSR_AARCH64_AAVPCS, CSR_AARCH64_SVE_AAPCS, CSR_AARCH64_RT_MOSTREGS, CSR_AARCH64_RT_ALLREGS);
masks!(aarch64: CSR_AARCH64_AAPCS_SWIFTTAIL, CSR_DARWIN_AARCH64_CXX_TLS);
masks!(aarch64: CSR_AARCH64_AAPCS_X18, CSR_WIN_AARCH64_CFGUARD_CHECK);

/// The largest offset at which the emergency spill slot is sure to be within reach of the stack pointer.
const SAFE_SP_DISPLACEMENT: u32 = 255;

impl TargetRegisterInfo for AArch64 {
    fn reserved_registers(&self, function: &MachineFunction) -> PhysRegSet {
        let mut reserved = Reserved::new(function.facts());
        let (subtarget, triple) = (function.subtarget(), function.subtarget().triple());
        reserved.add_with_super_regs([WSP, WZR, FPCR, FPMR, FPSR, VG]);
        reserved.set.extend(through(B0_HI, W30_HI).chain([WSP_HI, WZR_HI]));
        reserved.add_with_super_regs(
            reserved_by_user(subtarget, RESERVE_X1, RESERVE_X9).map(|number| PhysReg(W0.0 + number)),
        );
        let system_has_frames = triple.is_darwin() || triple.is_windows();
        let system_owns_x18 = system_has_frames
            || triple.os() == "fuchsia"
            || matches!(triple.environment(), "android" | "ohos");
        let conditional = [
            (
                W29,
                system_has_frames
                    || has_frame_pointer(function)
                    || frame::attribute_reserves_pointer(function),
            ),
            (W18, system_owns_x18),
            (W19, has_base_pointer(function)),
            (W16, function.has_attribute("speculative_load_hardening")),
            (W30, subtarget.has(RESERVE_LR_FOR_RA) && !function.has(Properties::NO_VREGS)),
            (FFR, subtarget.has(SVE)),
            (ZT0, subtarget.has(SME2)),
        ];
        for (reg, is_reserved) in conditional {
            if is_reserved {
                reserved.add_with_super_regs([reg]);
            }
        }
        if subtarget.has(SME) {
            reserved.add_with_sub_regs([ZA]);
        }
        if triple.arch_name() == "arm64ec" {
            reserved.add_with_super_regs(through(B16, B31).chain([W13, W14, W23, W24, W28]));
        }
        if function.calling_convention() == "graalcc" {
            reserved.add_with_super_regs([W27, W28]);
        }
        reserved.set
    }

    fn pointer_class(&self, _: &MachineFunction) -> Option<RegClassId> {
        Some(GPR64SP)
    }

    fn callee_saved_mask(&self, function: &MachineFunction) -> RegMaskId {
        match function.calling_convention() {
            "ghccc" => CSR_AARCH64_NOREGS,
            "preserve_nonecc" => CSR_AARCH64_NONEREGS,
            "anyregcc" => CSR_AARCH64_ALLREGS,
            "aarch64_vector_pcs" => CSR_AARCH64_AAVPCS,
            "aarch64_sve_vector_pcs" => CSR_AARCH64_SVE_AAPCS,
            "preserve_mostcc" => CSR_AARCH64_RT_MOSTREGS,
            "preserve_allcc" => CSR_AARCH64_RT_ALLREGS,
            "swifttailcc" => CSR_AARCH64_AAPCS_SWIFTTAIL,
            "cxx_fast_tlscc" if function.subtarget().triple().is_darwin() => CSR_DARWIN_AARCH64_CXX_TLS,
            "cfguard_checkcc" => CSR_WIN_AARCH64_CFGUARD_CHECK,
            "win64cc" if !function.subtarget().triple().is_windows() => CSR_AARCH64_AAPCS_X18,
            _ if passes_scalable_vectors(function) => CSR_AARCH64_SVE_AAPCS,
            _ => CSR_AARCH64_AAPCS,
        }
    }
}

fn passes_scalable_vectors(function: &MachineFunction) -> bool {
    function.ir().is_some_and(|ir| {
        ir.return_type().contains("vscale")
            || ir.parameters().any(|parameter| parameter.type_text.contains("vscale"))
    })
}

fn has_frame_pointer(function: &MachineFunction) -> bool {
    frame::needs_frame_pointer(function)
        || frame::has_stack_map_or_patch_point(function)
        || function.has(Properties::HAS_EH_FUNCLETS)
        || function.frame.info.max_call_frame_size.is_none_or(|size| size > SAFE_SP_DISPLACEMENT)
}

/// Whether the function needs a base pointer, because the stack pointer moves and the locals may be out of
/// the frame pointer's reach. In LLVM this is `hasBasePointer`.
#[doc(alias = "hasBasePointer")]
fn has_base_pointer(function: &MachineFunction) -> bool {
    let scalable_stack = function.info::<Info>().and_then(|info| info.scalable_stack);
    (function.frame.has_variable_sized_objects() || function.has(Properties::HAS_EH_FUNCLETS))
        && (frame::is_realigned(function)
            || function.subtarget().has(SVE) && scalable_stack != Some((0, 0))
            || function.frame.info.local_frame_size > SAFE_SP_DISPLACEMENT)
}
