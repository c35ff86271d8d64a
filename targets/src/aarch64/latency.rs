//! AArch64's corrections to its scheduling models.

use rllc_mir::sched_model::{OperandAt, SchedModel};
use rllc_mir::{Instr, PhysReg, Reg, RegClassId, TargetLatency};

use super::AArch64;

classes!(aarch64: GPR32, GPR64, FPR8, FPR16, FPR16_LO, FPR32, FPR64, FPR64_LO, FPR128, FPR128_LO);

const FLOATING_POINT: [RegClassId; 8] = [FPR8, FPR16, FPR16_LO, FPR32, FPR64, FPR64_LO, FPR128, FPR128_LO];

// The kinds of register, in the extractor's order.
const VIRTUAL_INTEGER: u8 = 0;
const PHYSICAL_INTEGER: u8 = 1;
const OTHER_FLOATING_POINT: u8 = 2;
const PHYSICAL_QUADWORD: u8 = 3;

impl TargetLatency for AArch64 {
    fn register_kind(&self, instr: Instr<'_>, index: usize) -> u8 {
        let reg = instr.reg(index).unwrap_or(Reg::NONE);
        let is_physical_in = |class| reg.phys().is_some_and(|reg| instr.facts().class_contains(class, reg));
        let class = reg.virt().and_then(|reg| instr.function().class_of(reg));
        if is_physical_in(GPR32) || is_physical_in(GPR64) {
            PHYSICAL_INTEGER
        } else if is_physical_in(FPR128) {
            PHYSICAL_QUADWORD
        } else if FLOATING_POINT.iter().any(|&floating| class == Some(floating) || is_physical_in(floating)) {
            OTHER_FLOATING_POINT
        } else {
            VIRTUAL_INTEGER
        }
    }

    /// A `BUNDLE` has no scheduling class, so the latency is that between the members that write and read the
    /// register.
    fn adjust_data_latency(
        &self,
        model: &SchedModel,
        def: OperandAt<'_>,
        user: OperandAt<'_>,
        _: Reg,
        latency: u32,
    ) -> u32 {
        if !def.0.is_bundle() && !user.0.is_bundle() {
            return latency;
        }
        let reader = members_operands(user).next().unwrap_or(user);
        model.operand_latency(members_operands(def).last().unwrap_or(def), Some(reader))
    }

    fn clears_super_regs(&self, instr: Instr<'_>, reg: PhysReg) -> bool {
        [GPR32].iter().chain(&FLOATING_POINT).any(|&class| instr.facts().class_contains(class, reg))
    }
}

/// The operands inside a bundle that an operand of its header stands for.
fn members_operands((header, index): OperandAt<'_>) -> impl Iterator<Item = OperandAt<'_>> {
    let summary = header.operand(index).and_then(|operand| operand.as_reg()).filter(|_| header.is_bundle());
    header.bundle().skip(1).flat_map(move |member| {
        let matching = member.reg_operands().filter(move |(_, operand)| {
            summary.is_some_and(|summary| summary.reg == operand.reg && summary.is_def() == operand.is_def())
        });
        matching.map(move |(index, _)| (member, index))
    })
}
