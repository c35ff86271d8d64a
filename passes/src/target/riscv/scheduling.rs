//! RISC-V's scheduling plan.

use std::collections::VecDeque;

use rllc_mir::{Instr, MachineFunction};
use rllc_targets::constants::{field_value, opcode_field};
use rllc_targets::{features, registers};

use super::fusion;
use crate::transform::sched::{
    Cause, Dag, DagMutation, DepKind, GenericScheduler, NodeId, Phase, Plan, SDep,
};

features!(riscv: USE_POSTRA_SCHEDULER, DISABLE_LATENCY_SCHED_HEURISTIC, ZVE32X);
features!(riscv: DISABLE_MISCHED_LOAD_CLUSTERING, DISABLE_MISCHED_STORE_CLUSTERING);
features!(riscv: DISABLE_POSTMISCHED_LOAD_CLUSTERING, DISABLE_POSTMISCHED_STORE_CLUSTERING);
registers!(riscv: V0);

pub(crate) fn adapt_plan(function: &MachineFunction, phase: Phase, plan: &mut Plan) {
    let subtarget = function.subtarget();
    let (no_loads, no_stores) = match phase {
        Phase::BeforeAllocation => (DISABLE_MISCHED_LOAD_CLUSTERING, DISABLE_MISCHED_STORE_CLUSTERING),
        Phase::AfterAllocation => (DISABLE_POSTMISCHED_LOAD_CLUSTERING, DISABLE_POSTMISCHED_STORE_CLUSTERING),
    };
    if fusion::is_wanted(subtarget) {
        plan.mutations.push(DagMutation::MacroFusion(fusion::fuses));
    }
    if !subtarget.has(no_loads) {
        plan.mutations.push(DagMutation::ClusterLoads { sorted: true });
    }
    if !subtarget.has(no_stores) {
        plan.mutations.push(DagMutation::ClusterStores { sorted: true });
    }
    if phase == Phase::AfterAllocation {
        plan.is_enabled |= subtarget.has(USE_POSTRA_SCHEDULER);
        return;
    }
    plan.only_side = None;
    if subtarget.has(ZVE32X) {
        plan.mutations.push(DagMutation::Custom(separate_masks));
    }
    plan.driver = |scheduler, function, context| {
        let mut strategy = GenericScheduler::new(&scheduler.model, &scheduler.plan);
        strategy.uses_latency_heuristic = !function.subtarget().has(DISABLE_LATENCY_SCHED_HEURISTIC);
        scheduler.schedule_function(function, &mut strategy, context);
    };
}

/// Whether all that a node does is feed a copy to `$v0`.
fn makes_mask(dag: &Dag<'_>, node: NodeId) -> bool {
    let copies_to_mask = |instr: Instr<'_>| {
        let source = instr.whole_reg(1).filter(|source| source.is_virtual());
        instr.is_copy() && instr.reg(0) == Some(V0.into()) && source.is_some()
    };
    matches!(dag.graph.succs(node), [edge] if !edge.is_weak()
        && edge.node() != dag.graph.exit()
        && dag.instr(edge.node()).is_some_and(copies_to_mask))
}

/// Only `$v0` can hold a vector mask, which register pressure does not model. So this DAG mutation keeps
/// each mask's definition below the use of the mask before it.
fn separate_masks(dag: &mut Dag<'_>) {
    const LMUL: u64 = opcode_field(rllc_targets::riscv::BLOB, "VLMul");
    const LMUL_8: u64 = 3;
    let after = |pred: NodeId| SDep::new(pred, DepKind::Artificial, Cause::Target);
    let (mut last_user, mut unused_masks) = (None, VecDeque::new());
    for node in dag.graph.nodes() {
        let instr = dag.instr_of(node);
        if instr.reads_reg(V0) {
            last_user = Some(node);
            if unused_masks.len() > 1 && !instr.is_copy() {
                for &mask in &unused_masks {
                    dag.graph.add_edge(mask, after(node));
                }
            }
            unused_masks.pop_front();
        } else if makes_mask(dag, node) {
            unused_masks.push_back(node);
            if let Some(user) = last_user.filter(|_| field_value(instr.desc().ts_flags(), LMUL) != LMUL_8) {
                dag.graph.add_edge(node, after(user));
            }
        }
    }
}
