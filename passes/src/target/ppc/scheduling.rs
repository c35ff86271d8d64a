//! PowerPC's scheduling plan, and its preference for an early `addi`.

use rllc_mir::{Instr, MachineFunction};
use rllc_targets::{features, opcodes};

use super::fusion;
use crate::transform::sched::{
    Balanced, Contest, LatencyFirst, Mutation, Phase, Plan, Reason, Side, Verdict,
};

features!(ppc: PPC_PRERA_SCHED, PPC_POSTRA_SCHED, FUSE_STORE, FUSION);
opcodes!(ppc: ADDI, ADDI8);

pub(crate) fn adapt_plan(function: &MachineFunction, phase: Phase, plan: &mut Plan) {
    let subtarget = function.subtarget();
    plan.is_enabled = true;
    plan.mutations.extend(subtarget.has(FUSE_STORE).then_some(Mutation::ClusterStores { sorted: false }));
    plan.mutations.extend(subtarget.has(FUSION).then_some(Mutation::Fuse(fusion::fuses)));
    if phase == Phase::BeforeAllocation {
        plan.only_side = None;
    }
    match phase {
        Phase::BeforeAllocation if subtarget.has(PPC_PRERA_SCHED) => {
            plan.driver = |scheduler, function, context| {
                let mut strategy = Balanced::new(&scheduler.model, &scheduler.plan);
                strategy.bias = Some(|contest, verdict| verdict.or_else(|| add_before_load(contest)));
                scheduler.schedule_function(function, &mut strategy, context);
            }
        }
        Phase::AfterAllocation if subtarget.has(PPC_POSTRA_SCHED) => {
            plan.driver = |scheduler, function, context| {
                let mut strategy = LatencyFirst::new(&scheduler.model, &scheduler.plan);
                strategy.bias = Some(|contest, verdict| verdict.or_else(|| add_first(contest)));
                scheduler.schedule_function(function, &mut strategy, context);
            }
        }
        _ => {}
    }
}

fn adds_immediate(instr: Instr<'_>) -> bool {
    matches!(instr.opcode(), ADDI | ADDI8)
}

fn contestants(contest: Contest<'_>) -> Option<(Instr<'_>, Instr<'_>)> {
    contest.dag.instr(contest.challenger.node).zip(contest.dag.instr(contest.holder.node))
}

/// Allocation may give the two one register, and the load would then hold the addition up.
fn add_before_load(contest: Contest<'_>) -> Option<Verdict> {
    let (challenger, holder) = contestants(contest)?;
    let challenger_adds = adds_immediate(challenger) && holder.may_load();
    let challenger_wins = challenger_adds == (contest.holder.side == Side::Top);
    let applies = challenger_adds || adds_immediate(holder) && challenger.may_load();
    applies.then_some(Verdict { challenger_wins, reason: Reason::TargetBias })
}

/// It often steps a loop's counter, and should not wait behind vector work.
fn add_first(contest: Contest<'_>) -> Option<Verdict> {
    let (challenger, holder) = contestants(contest)?;
    (adds_immediate(challenger) && !adds_immediate(holder))
        .then_some(Verdict { challenger_wins: true, reason: Reason::TargetBias })
}
