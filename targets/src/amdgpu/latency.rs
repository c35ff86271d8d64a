//! AMDGPU's corrections to its scheduling models.

use rllc_mir::sched_model::{OperandAt, SchedModel};
use rllc_mir::{Instr, Operand, Reg, RegOperand, SimulationHints, TargetLatency};

use super::Amdgpu;
use super::kinds::is_scalar_class;
use super::wait_counters::{counters, limits};

registers!(amdgpu: VCC_LO);

// The kinds of register, in the extractor's order.
const SGPR: u8 = 0;
const NARROW_VGPR: u8 = 1;
const WIDE_VGPR: u8 = 2;

/// A vector copy up to this size is timed as one 32-bit move.
const NARROW_COPY_BITS: u32 = 256;

impl TargetLatency for Amdgpu {
    fn register_kind(&self, instr: Instr<'_>, index: usize) -> u8 {
        let function = instr.function();
        let is_vector = |operand: &RegOperand| {
            function.reg_class(operand.reg).is_some_and(|class| !is_scalar_class(function.facts(), class))
        };
        match instr.operand(index).and_then(Operand::as_reg).filter(is_vector) {
            None => SGPR,
            Some(vector) if function.operand_bits(vector) <= Some(NARROW_COPY_BITS) => NARROW_VGPR,
            Some(_) => WIDE_VGPR,
        }
    }

    /// The members of a bundle issue a cycle apart.
    fn instr_latency(&self, model: &SchedModel, instr: Instr<'_>) -> u32 {
        let latencies = instr.bundle().skip(1).map(|member| member_latency(model, member));
        let (count, slowest) =
            latencies.fold((0, 0), |(count, slowest), latency| (count + 1, latency.max(slowest)));
        u32::saturating_sub(slowest + count, 1)
    }

    fn adjust_data_latency(
        &self,
        model: &SchedModel,
        def: OperandAt<'_>,
        user: OperandAt<'_>,
        reg: Reg,
        latency: u32,
    ) -> u32 {
        if def.0.is_bundle() {
            issued_members(def.0).fold(0, |left: u32, member| {
                if member.modifies_reg(reg) { member_latency(model, member) } else { left.saturating_sub(1) }
            })
        } else if user.0.is_bundle() {
            let earlier = issued_members(user.0).take_while(|member| !member.reads_reg(reg)).count();
            model.instr_latency(def.0).saturating_sub(earlier as u32)
        } else if latency == 0 && reg == VCC_LO {
            // In wave32, `$vcc_lo` replaces the `$vcc` of the `MCInstrDesc`. The DAG then takes it for an
            // implicit operand that the opcode does not declare, and gives the dependence latency 0.
            model.operand_latency(def, Some(user))
        } else {
            latency
        }
    }

    fn simulation_hints(&self, instr: Instr<'_>) -> SimulationHints {
        SimulationHints {
            counters: counters(instr),
            counter_limits: limits(instr),
            ..SimulationHints::default()
        }
    }
}

fn issued_members(header: Instr<'_>) -> impl Iterator<Item = Instr<'_>> {
    header.bundle().skip(1).filter(|member| !member.is_meta())
}

fn member_latency(model: &SchedModel, member: Instr<'_>) -> u32 {
    model.timing(member).map_or_else(|| model.default_latency(member), |timing| timing.latency())
}
