//! PowerPC's scheduling plan, and its preference for an early `addi`.

use rllc_mir::{Instr, MachineFunction};
use rllc_targets::{features, opcodes};

use super::fusion;
use crate::transform::sched::{
    CandReason, Comparison, DagMutation, GenericScheduler, Phase, Plan, PostGenericScheduler, Side, Verdict,
};

features!(ppc: PPC_PRERA_SCHED, PPC_POSTRA_SCHED, FUSE_STORE, FUSION);
opcodes!(ppc: ADDI, ADDI8);

pub(crate) fn adapt_plan(function: &MachineFunction, phase: Phase, plan: &mut Plan) {
    let subtarget = function.subtarget();
    plan.is_enabled = true;
    if subtarget.has(FUSE_STORE) {
        plan.mutations.push(DagMutation::ClusterStores { sorted: false });
    }
    if subtarget.has(FUSION) {
        plan.mutations.push(DagMutation::MacroFusion(fusion::fuses));
    }
    if phase == Phase::BeforeAllocation {
        plan.only_side = None;
    }
    match phase {
        Phase::BeforeAllocation if subtarget.has(PPC_PRERA_SCHED) => {
            plan.driver = |scheduler, function, context| {
                let mut strategy = GenericScheduler::new(&scheduler.model, &scheduler.plan);
                strategy.bias = Some(|comparison, verdict| verdict.or_else(|| add_before_load(comparison)));
                scheduler.schedule_function(function, &mut strategy, context);
            }
        }
        Phase::AfterAllocation if subtarget.has(PPC_POSTRA_SCHED) => {
            plan.driver = |scheduler, function, context| {
                let mut strategy = PostGenericScheduler::new(&scheduler.model, &scheduler.plan);
                strategy.bias = Some(|comparison, verdict| verdict.or_else(|| add_first(comparison)));
                scheduler.schedule_function(function, &mut strategy, context);
            }
        }
        _ => {}
    }
}

fn adds_immediate(instr: Instr<'_>) -> bool {
    matches!(instr.opcode(), ADDI | ADDI8)
}

fn compared_instrs(comparison: Comparison<'_>) -> Option<(Instr<'_>, Instr<'_>)> {
    comparison.dag.instr(comparison.challenger.node).zip(comparison.dag.instr(comparison.holder.node))
}

/// Puts an `addi` above a load. Allocation may give the two the same register, and the `addi` would then
/// wait for the load.
fn add_before_load(comparison: Comparison<'_>) -> Option<Verdict> {
    let (challenger, holder) = compared_instrs(comparison)?;
    let challenger_adds = adds_immediate(challenger) && holder.may_load();
    let challenger_wins = challenger_adds == (comparison.holder.side == Side::Top);
    let applies = challenger_adds || adds_immediate(holder) && challenger.may_load();
    applies.then_some(Verdict { challenger_wins, reason: CandReason::TargetBias })
}

/// Picks an `addi` first, since it often increments a loop's counter and should not wait behind vector
/// work.
fn add_first(comparison: Comparison<'_>) -> Option<Verdict> {
    let (challenger, holder) = compared_instrs(comparison)?;
    (adds_immediate(challenger) && !adds_immediate(holder))
        .then_some(Verdict { challenger_wins: true, reason: CandReason::TargetBias })
}
