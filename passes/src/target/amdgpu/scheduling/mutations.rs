//! AMDGPU's DAG mutations and its macro-fusion rule.

use rllc_mir::Instr;
use rllc_targets::amdgpu::kinds::{self, EXPORT};
use rllc_targets::{opcodes, operand_names};

use crate::transform::sched::{Cause, Dag, DepKind, NodeId, SDep};

opcodes!(amdgpu: V_ADDC_U32_e64, V_SUBB_U32_e64, V_SUBBREV_U32_e64, V_CNDMASK_B32_e64, ATOMIC_FENCE, S_BARRIER_WAIT);
operand_names!(amdgpu: SRC2, TGT);

/// The export targets of vertex positions.
const POSITIONS: std::ops::RangeInclusive<i64> = 12..=16;
/// The latency assumed between a load and a later fence.
const FENCE_LATENCY: u32 = 2000;
/// The latency assumed between a barrier's signal and its wait.
const BARRIER_LATENCY: u32 = 16;
const SINGLE_THREAD_SCOPE: i64 = 0;

/// A carry or a condition that is made just before its use can live in `$vcc`, for a shorter encoding.
pub(super) fn feeds_condition(first: Option<Instr<'_>>, second: Instr<'_>) -> bool {
    let condition = || second.reg(second.facts().named_operand(second.opcode(), SRC2)?);
    matches!(second.opcode(), V_ADDC_U32_e64 | V_SUBB_U32_e64 | V_SUBBREV_U32_e64 | V_CNDMASK_B32_e64)
        && first.is_none_or(|first| condition().is_some_and(|reg| first.modifies_reg(reg)))
}

fn is_export(dag: &Dag<'_>, node: NodeId) -> bool {
    dag.instr(node).is_some_and(|instr| kinds::is(instr, EXPORT))
}

/// The barrier edges to a node from exports, or from all else.
fn barriers(dag: &Dag<'_>, node: NodeId, from_exports: bool) -> Vec<SDep> {
    let edges = dag.graph.preds(node).iter().filter(|edge| edge.kind == DepKind::Barrier);
    edges.filter(|edge| is_export(dag, edge.node()) == from_exports).copied().collect()
}

/// Nothing in a shader can observe an export, so a node need wait only for what the export waited for.
fn stop_waiting_for_exports(dag: &mut Dag<'_>, node: NodeId) {
    for edge in barriers(dag, node, true) {
        dag.graph.remove_edge(node, edge);
        if !is_export(dag, node) {
            for inherited in barriers(dag, edge.node(), false) {
                dag.graph.add_edge(node, inherited.with_latency(0));
            }
        }
    }
}

/// Clusters all of a region's exports, with the positions first.
pub(super) fn cluster_exports(dag: &mut Dag<'_>) {
    let mut exports: Vec<NodeId> = dag.graph.nodes().filter(|&node| is_export(dag, node)).collect();
    for &export in &exports {
        let followers: Vec<NodeId> = dag.graph.succs(export).iter().map(SDep::node).collect();
        stop_waiting_for_exports(dag, export);
        for follower in followers {
            stop_waiting_for_exports(dag, follower);
        }
    }
    let target = |instr: Instr<'_>| instr.imm(instr.facts().named_operand(instr.opcode(), TGT)?);
    exports.sort_by_key(|&node| !dag.instr(node).and_then(target).is_some_and(|it| POSITIONS.contains(&it)));
    for pair in exports.windows(2) {
        for at in 0..dag.graph.preds(pair[1]).len() {
            let input = dag.graph.preds(pair[1])[at];
            if !input.is_weak() && !is_export(dag, input.node()) {
                dag.graph.add_edge(exports[0], SDep::new(input.node(), DepKind::Artificial, Cause::Target));
            }
        }
        for kind in [DepKind::Barrier, DepKind::Cluster] {
            dag.graph.add_edge(pair[1], SDep::new(pair[0], kind, Cause::Target));
        }
    }
}

/// Lengthens the edges that will turn into waits, so that other work goes between their ends.
pub(super) fn add_barrier_latency(dag: &mut Dag<'_>) {
    for node in dag.graph.nodes() {
        let Some(waiter) = dag.instr(node).filter(|it| matches!(it.opcode(), ATOMIC_FENCE | S_BARRIER_WAIT))
        else {
            continue;
        };
        for at in 0..dag.graph.preds(node).len() {
            let edge = dag.graph.preds(node)[at];
            let earlier = dag.instr_of(edge.node());
            let is_load = edge.kind == DepKind::Barrier && earlier.may_load() && !earlier.may_store();
            let delay = match waiter.opcode() {
                ATOMIC_FENCE if is_load && waiter.imm(1) != Some(SINGLE_THREAD_SCOPE) => FENCE_LATENCY,
                S_BARRIER_WAIT if earlier.name().starts_with("S_BARRIER_SIGNAL") => BARRIER_LATENCY,
                _ => continue,
            };
            dag.graph.set_latency(node, edge.with_latency(edge.latency + delay));
        }
    }
}
