//! AMDGPU's reserved and callee-saved registers.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use rllc_mir::facts::TargetFacts;
use rllc_mir::{MachineFunction, PhysRegSet, RegMaskId, TargetRegisterInfo};

use super::Amdgpu;
use super::function_info::Info;
use super::limits::{Hardware, RegisterBudget};
use crate::common::reserved::{Reserved, through};
use crate::common::views::Views;

registers!(amdgpu: MODE, EXEC, FLAT_SCR, M0, SRC_VCCZ, SRC_EXECZ, SRC_SCC, SRC_POPS_EXITING_WAVE_ID, LDS_DIRECT);
registers!(amdgpu: SRC_SHARED_BASE, SRC_SHARED_LIMIT, SRC_PRIVATE_BASE, SRC_PRIVATE_LIMIT, SRC_FLAT_SCRATCH_BASE);
registers!(amdgpu: ASYNCCNT, TENSORCNT, XNACK_MASK, TBA, TMA, TTMP0, TTMP15, SGPR_NULL64);
registers!(amdgpu: SGPR0, SGPR34, SGPR105, VGPR0, VGPR1023, AGPR0, AGPR255);
features!(amdgpu: GFX90A_INSTS);
masks!(amdgpu: CSR_AMDGPU, CSR_AMDGPU_GFX90AINSTS, CSR_AMDGPU_SI_GFX, CSR_AMDGPU_SI_GFX_GFX90AINSTS);
masks!(amdgpu: CSR_AMDGPU_CS_CHAINPRESERVE, CSR_AMDGPU_NOREGS);

impl TargetRegisterInfo for Amdgpu {
    fn reserved_registers(&self, function: &MachineFunction) -> PhysRegSet {
        let mut reserved = Reserved::new(function.facts());
        reserved.set = fixed_and_beyond(function.facts(), RegisterBudget::of(function));
        if let Some(info) = function.info::<Info>() {
            reserved.add_with_aliases(info.reserved_registers());
            if !info.is_entry_function
                && !function.frame.fixed_objects.is_empty()
                && crate::common::frame::is_realigned(function)
            {
                // The base pointer.
                reserved.add_with_aliases([SGPR34]);
            }
        }
        reserved.set
    }

    fn callee_saved_mask(&self, function: &MachineFunction) -> RegMaskId {
        match (function.calling_convention(), function.subtarget().has(GFX90A_INSTS)) {
            ("ccc" | "fastcc" | "coldcc", false) => CSR_AMDGPU,
            ("ccc" | "fastcc" | "coldcc", true) => CSR_AMDGPU_GFX90AINSTS,
            ("amdgpu_gfx" | "amdgpu_gfx_whole_wave", false) => CSR_AMDGPU_SI_GFX,
            ("amdgpu_gfx" | "amdgpu_gfx_whole_wave", true) => CSR_AMDGPU_SI_GFX_GFX90AINSTS,
            ("amdgpu_cs_chain_preserve", _) => CSR_AMDGPU_CS_CHAINPRESERVE,
            _ => CSR_AMDGPU_NOREGS,
        }
    }

    fn pressure_set_limit(&self, function: &MachineFunction, set: usize) -> u32 {
        let (hardware, budget) = (Hardware::of(function.subtarget()), RegisterBudget::of(function));
        let waves = *super::limits::occupancy_range(function).start();
        match function.facts().pressure_set_name(set) {
            "SReg_32" => hardware.max_sgprs(waves, true).min(budget.sgprs),
            _ => hardware.max_vgprs(waves).min(budget.vector_registers),
        }
    }
}

pub(crate) type ReservedSets = Mutex<BTreeMap<RegisterBudget, PhysRegSet>>;

/// The special registers, and every register or tuple that reaches beyond a budget. There are thousands, and
/// most functions have the same budget, so the sets are cached.
fn fixed_and_beyond(facts: &'static TargetFacts, budget: RegisterBudget) -> PhysRegSet {
    let mut known = Views::of(facts).reserved.lock().unwrap_or_else(PoisonError::into_inner);
    let set = known.entry(budget).or_insert_with(|| {
        let mut reserved = Reserved::new(facts);
        reserved.add_with_aliases([MODE, EXEC, FLAT_SCR, M0, XNACK_MASK, LDS_DIRECT, ASYNCCNT, TENSORCNT]);
        reserved.add_with_aliases([
            SRC_VCCZ,
            SRC_EXECZ,
            SRC_SCC,
            SRC_POPS_EXITING_WAVE_ID,
            SRC_FLAT_SCRATCH_BASE,
        ]);
        reserved.add_with_aliases([SRC_SHARED_BASE, SRC_SHARED_LIMIT, SRC_PRIVATE_BASE, SRC_PRIVATE_LIMIT]);
        reserved.add_with_aliases(through(TTMP0, TTMP15).chain([TBA, TMA, SGPR_NULL64]));
        let sgprs = through(SGPR0, SGPR105).skip(budget.sgprs as usize);
        let vgprs = through(VGPR0, VGPR1023).skip(budget.vgprs as usize);
        let agprs = through(AGPR0, AGPR255).skip(budget.agprs as usize);
        reserved.add_many_with_aliases(sgprs.chain(vgprs).chain(agprs));
        reserved.set
    });
    set.clone()
}
