//! RISC-V's reserved and callee-saved registers.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{MachineFunction, PhysReg, PhysRegSet, RegClassId, RegMaskId, TargetRegisterInfo};

use super::RiscV;
use super::abi::Variant;
use crate::common::frame;
use crate::common::reserved::{Reserved, reserved_by_user, through};

registers!(riscv: X0, X2, X3, X4, X8, X9, X16, X23, X27, X31, DUMMY_REG_PAIR_WITH_X0);
registers!(riscv: VL, VLENB, VTYPE, VXSAT, VXRM, FRM, FFLAGS, SF_VCIX_STATE, SSP, T0, T15);
classes!(riscv: GPR, FPR32, FPR64, VR, VRM2, VRM4, VRM8);
features!(riscv: D, E, F, ZVE32X, RESERVE_X1, RESERVE_X9);
masks!(riscv: CSR_NOREGS, CSR_INTERRUPT, CSR_RT_MOSTREGS, CSR_ILP32E_LP64E, CSR_ILP32_LP64, CSR_ILP32D_LP64D);
masks!(riscv: CSR_ILP32F_LP64F, CSR_ILP32_LP64_V, CSR_ILP32F_LP64F_V, CSR_ILP32D_LP64D_V);
masks!(riscv: CSR_RT_MOSTREGS_RVE, CSR_INTERRUPT_RVE, CSR_XLEN_V_INTERRUPT, CSR_XLEN_V_INTERRUPT_RVE);
masks!(riscv: CSR_XLEN_F32_INTERRUPT, CSR_XLEN_F32_INTERRUPT_RVE, CSR_XLEN_F32_V_INTERRUPT, CSR_XLEN_F32_V_INTERRUPT_RVE);
masks!(riscv: CSR_XLEN_F64_INTERRUPT, CSR_XLEN_F64_INTERRUPT_RVE, CSR_XLEN_F64_V_INTERRUPT, CSR_XLEN_F64_V_INTERRUPT_RVE);

impl TargetRegisterInfo for RiscV {
    fn reserved_registers(&self, function: &MachineFunction) -> PhysRegSet {
        let mut reserved = Reserved::new(function.facts());
        let subtarget = function.subtarget();
        reserved.add_with_aliases([X0, X2, X3, X4, DUMMY_REG_PAIR_WITH_X0]);
        reserved.add_with_super_regs([VL, VLENB, VTYPE, VXSAT, VXRM, FRM, FFLAGS, SF_VCIX_STATE, SSP]);
        reserved.add_with_super_regs(through(T0, T15));
        reserved.add_with_aliases(
            reserved_by_user(subtarget, RESERVE_X1, RESERVE_X9).map(|number| PhysReg(X0.0 + number)),
        );
        if frame::needs_frame_pointer(function) {
            reserved.add_with_aliases([X8]);
        }
        if function.frame.has_variable_sized_objects() && frame::is_realigned(function) {
            reserved.add_with_aliases([X9]);
        }
        if subtarget.has(E) {
            reserved.add_with_aliases(through(X16, X31));
        }
        if function.calling_convention() == "graalcc" {
            reserved.add_with_aliases([X23, X27]);
        }
        reserved.set
    }

    fn pointer_class(&self, _: &MachineFunction) -> Option<RegClassId> {
        Some(GPR)
    }

    fn callee_saved_mask(&self, function: &MachineFunction) -> RegMaskId {
        let variant = Variant::of(function.subtarget());
        match function.calling_convention() {
            "ghccc" => CSR_NOREGS,
            "preserve_mostcc" if function.subtarget().has(E) => CSR_RT_MOSTREGS_RVE,
            "preserve_mostcc" => CSR_RT_MOSTREGS,
            _ if function.has_attribute("interrupt") => interrupt_mask(function.subtarget()),
            _ if variant == Variant::Embedded => CSR_ILP32E_LP64E,
            "riscv_vector_cc" if variant == Variant::Double => CSR_ILP32D_LP64D_V,
            "riscv_vector_cc" if variant == Variant::Single => CSR_ILP32F_LP64F_V,
            "riscv_vector_cc" => CSR_ILP32_LP64_V,
            _ if variant == Variant::Double => CSR_ILP32D_LP64D,
            _ if variant == Variant::Single => CSR_ILP32F_LP64F,
            _ => CSR_ILP32_LP64,
        }
    }
}

/// An interrupt handler preserves every register file that the CPU has.
fn interrupt_mask(subtarget: &Subtarget) -> RegMaskId {
    let (full, embedded) = match (subtarget.has(D), subtarget.has(F), subtarget.has(ZVE32X)) {
        (true, _, true) => (CSR_XLEN_F64_V_INTERRUPT, CSR_XLEN_F64_V_INTERRUPT_RVE),
        (true, _, false) => (CSR_XLEN_F64_INTERRUPT, CSR_XLEN_F64_INTERRUPT_RVE),
        (false, true, true) => (CSR_XLEN_F32_V_INTERRUPT, CSR_XLEN_F32_V_INTERRUPT_RVE),
        (false, true, false) => (CSR_XLEN_F32_INTERRUPT, CSR_XLEN_F32_INTERRUPT_RVE),
        (false, false, true) => (CSR_XLEN_V_INTERRUPT, CSR_XLEN_V_INTERRUPT_RVE),
        (false, false, false) => (CSR_INTERRUPT, CSR_INTERRUPT_RVE),
    };
    if subtarget.has(E) { embedded } else { full }
}

/// The convention's callee-saved registers in llc's order, less those that `reserve-xN` takes, if it takes any.
pub(super) fn callee_saved_without_reserved(function: &MachineFunction) -> Option<Vec<PhysReg>> {
    let by_user = reserved_by_user(function.subtarget(), RESERVE_X1, RESERVE_X9);
    let reserved: Vec<PhysReg> = by_user.map(|number| PhysReg(X0.0 + number)).collect();
    if !reserved.iter().any(|&reg| function.is_callee_saved(reg)) {
        return None;
    }
    let saves_doubles = match function.has_attribute("interrupt") {
        true => function.subtarget().has(D),
        false => Variant::of(function.subtarget()) == Variant::Double,
    };
    let floats = if saves_doubles { FPR64 } else { FPR32 };
    let mut saved = Vec::new();
    for class in [GPR, floats, VR, VRM2, VRM4, VRM8] {
        let mut members = function.facts().class_members(class).to_vec();
        members.retain(|&reg| reg != X0 && function.is_callee_saved(reg) && !reserved.contains(&reg));
        members.sort_unstable();
        saved.extend(members);
    }
    Some(saved)
}
