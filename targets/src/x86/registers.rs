//! X86's reserved and callee-saved registers.

use rllc_mir::{MachineFunction, PhysRegSet, Properties, RegClassId, RegMaskId, TargetRegisterInfo};

use super::X86;
use crate::common::frame;
use crate::common::reserved::{Reserved, through};

classes!(x86: GR32, GR64);
registers!(x86: FPCW, FPSW, MXCSR, SSP, RSP, RIP, RBP, RBX, RSI, CS, SS, DS, ES, FS, GS, ST0, ST7);
registers!(x86: SIL, DIL, BPL, SPL, SIH, DIH, BPH, SPH, R8, R14, R15, R16, R31WH, XMM8, XMM15, XMM16, XMM31);
features!(x86: AVX, AVX512F, EGPR, SSE);
masks!(x86: CSR_NOREGS, CSR_32, CSR_64, CSR_WIN64, CSR_WIN64_NOSSE, CSR_64_ALLREGS, CSR_64_ALLREGS_AVX);
masks!(x86: CSR_64_RT_MOSTREGS, CSR_64_RT_ALLREGS, CSR_64_NONEREGS, CSR_64_SWIFTTAIL, CSR_32_ALLREGS);
masks!(x86: CSR_32_REGCALL, CSR_SYSV64_REGCALL, CSR_WIN64_REGCALL);

impl TargetRegisterInfo for X86 {
    fn reserved_registers(&self, function: &MachineFunction) -> PhysRegSet {
        let mut reserved = Reserved::new(function.facts());
        let (subtarget, is_64_bit) = (function.subtarget(), function.subtarget().triple().is_64_bit());
        reserved.set.extend(through(ST0, ST7).chain([FPCW, FPSW, MXCSR, SSP, CS, SS, DS, ES, FS, GS]));
        reserved.add_with_sub_regs([RSP, RIP]);
        if has_frame_pointer(function) || frame::attribute_reserves_pointer(function) {
            reserved.add_with_sub_regs([RBP]);
        }
        let stack_pointer_moves =
            function.frame.has_variable_sized_objects() || function.frame.info.has_opaque_sp_adjustment;
        if stack_pointer_moves && frame::is_realigned(function) {
            reserved.add_with_sub_regs([if is_64_bit { RBX } else { RSI }]);
        }
        if !is_64_bit {
            reserved.set.extend([SIL, DIL, BPL, SPL, SIH, DIH, BPH, SPH]);
            reserved.add_with_aliases(through(R8, R15).chain(through(XMM8, XMM15)));
        }
        if !is_64_bit || !subtarget.has(AVX512F) {
            reserved.add_with_aliases(through(XMM16, XMM31));
        }
        if !is_64_bit || !subtarget.has(EGPR) {
            reserved.set.extend(through(R16, R31WH));
        }
        if function.calling_convention() == "graalcc" {
            reserved.add_with_aliases([R14, R15]);
        }
        reserved.set
    }

    fn pointer_class(&self, function: &MachineFunction) -> Option<RegClassId> {
        Some(if function.subtarget().triple().is_64_bit() { GR64 } else { GR32 })
    }

    fn callee_saved_mask(&self, function: &MachineFunction) -> RegMaskId {
        let (subtarget, convention) = (function.subtarget(), function.calling_convention());
        let is_64_bit = subtarget.triple().is_64_bit();
        let is_win64 =
            convention == "win64cc" || subtarget.triple().is_windows() && convention != "x86_64_sysvcc";
        match convention {
            "ghccc" | "cc11" | "cc 11" => CSR_NOREGS,
            "x86_intrcc" if !is_64_bit => CSR_32_ALLREGS,
            "x86_regcallcc" if !is_64_bit => CSR_32_REGCALL,
            _ if !is_64_bit => CSR_32,
            "anyregcc" | "x86_intrcc" if subtarget.has(AVX) => CSR_64_ALLREGS_AVX,
            "anyregcc" | "x86_intrcc" => CSR_64_ALLREGS,
            "preserve_mostcc" => CSR_64_RT_MOSTREGS,
            "preserve_allcc" => CSR_64_RT_ALLREGS,
            "preserve_nonecc" => CSR_64_NONEREGS,
            "x86_regcallcc" if is_win64 => CSR_WIN64_REGCALL,
            "x86_regcallcc" => CSR_SYSV64_REGCALL,
            _ if is_win64 && subtarget.has(SSE) => CSR_WIN64,
            _ if is_win64 => CSR_WIN64_NOSSE,
            "swifttailcc" => CSR_64_SWIFTTAIL,
            _ => CSR_64,
        }
    }
}

fn has_frame_pointer(function: &MachineFunction) -> bool {
    let unwinds = Properties::CALLS_UNWIND_INIT | Properties::HAS_EH_FUNCLETS | Properties::CALLS_EH_RETURN;
    frame::needs_frame_pointer(function)
        || frame::has_stack_map_or_patch_point(function)
        || function.frame.info.has_opaque_sp_adjustment
        || function.header.properties.intersects(unwinds)
}
