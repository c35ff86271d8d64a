//! AArch64's scheduling plan.

use rllc_mir::{Instr, MachineFunction};
use rllc_targets::{classes, features, opcodes};

use super::fusion;
use crate::transform::sched::{
    CandReason, Comparison, DagMutation, GenericScheduler, Phase, Plan, PostGenericScheduler, Verdict, lower,
};

features!(aarch64: USE_POSTRA_SCHEDULER, DISABLE_LATENCY_SCHED_HEURISTIC, ASCEND_STORE_ADDRESS);
opcodes!(aarch64: STURQi, STRQui, STPQi);
classes!(aarch64: GPR64all);

pub(crate) fn adapt_plan(function: &MachineFunction, phase: Phase, plan: &mut Plan) {
    if phase == Phase::BeforeAllocation {
        plan.only_side = None;
        plan.track_pressure_by(function, GPR64all);
        plan.mutations.extend([
            DagMutation::ClusterLoads { sorted: false },
            DagMutation::ClusterStores { sorted: false },
        ]);
        plan.driver = |scheduler, function, context| {
            let mut strategy = GenericScheduler::new(&scheduler.model, &scheduler.plan);
            strategy.uses_latency_heuristic = !function.subtarget().has(DISABLE_LATENCY_SCHED_HEURISTIC);
            scheduler.schedule_function(function, &mut strategy, context);
        };
    } else {
        plan.is_enabled = function.subtarget().has(USE_POSTRA_SCHEDULER);
        plan.driver = |scheduler, function, context| {
            let mut strategy = PostGenericScheduler::new(&scheduler.model, &scheduler.plan);
            strategy.bias = Some(|comparison, verdict| try_store_address(comparison).or(verdict));
            scheduler.schedule_function(function, &mut strategy, context);
        };
    }
    if fusion::is_wanted(function.subtarget()) {
        plan.mutations.push(DagMutation::MacroFusion(fusion::fuses));
    }
}

/// Pairs of vector stores to one base go by rising address, and on some processors single ones too.
fn try_store_address(comparison: Comparison<'_>) -> Option<Verdict> {
    let extent = |instr: Instr<'_>| {
        let is_single =
            matches!(instr.opcode(), STURQi | STRQui) && instr.subtarget().has(ASCEND_STORE_ADDRESS);
        let access = (is_single || instr.opcode() == STPQi).then(|| instr.mem_access())?.ok()?;
        let base = *instr.operand(*access.bases.first().filter(|_| access.symbol.is_none())?)?;
        Some((base, access.offset, access.offset.checked_add_unsigned(access.width?.bytes)?))
    };
    let (base, start, end) = extent(comparison.dag.instr(comparison.challenger.node)?)?;
    let (other_base, other_start, other_end) = extent(comparison.dag.instr(comparison.holder.node)?)?;
    let is_apart = base.is_identical(&other_base) && (end <= other_start || other_end <= start);
    lower(start, other_start, CandReason::TargetBias).filter(|_| is_apart)
}
