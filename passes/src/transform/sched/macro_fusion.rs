//! The macro-fusion DAG mutation, which keeps together the pairs of instructions that a processor runs as
//! one.

use super::graph::{Cause, DepKind, NodeId, SDep, ScheduleDAG};
use super::plan::MacroFusionRule;
use super::strategy::Dag;

/// Whether an edge is neither weak nor only due to the reuse of a register.
fn is_strong(edge: &SDep) -> bool {
    !edge.is_weak() && !matches!(edge.kind, DepKind::Anti | DepKind::Output)
}

fn any_is_cluster(edges: &[SDep]) -> bool {
    edges.iter().any(|edge| edge.kind == DepKind::Cluster)
}

/// Fuses each node, the exit too, with the first predecessor that suits it.
pub(super) fn apply(dag: &mut Dag<'_>, rule: MacroFusionRule) {
    for second in 0..=dag.graph.exit() {
        let Some(instr) = dag.instr(second).filter(|&instr| rule(None, instr)) else { continue };
        for at in 0..dag.graph.preds(second).len() {
            let edge = dag.graph.preds(second)[at];
            let is_free = is_strong(&edge) && !any_is_cluster(dag.graph.preds(edge.node()));
            if is_free && rule(dag.instr(edge.node()), instr) && fuse(dag.graph, edge.node(), second) {
                break;
            }
        }
    }
}

/// Makes two nodes a cluster with nothing between them, unless either is clustered already.
#[doc(alias = "fuseInstructionPair")]
pub fn fuse(graph: &mut ScheduleDAG, first: NodeId, second: NodeId) -> bool {
    if any_is_cluster(graph.succs(first))
        || any_is_cluster(graph.preds(second))
        || !graph.add_edge(second, SDep::new(first, DepKind::Cluster, Cause::Fusion))
    {
        return false;
    }
    let number = Some(graph.new_cluster());
    (graph[first].cluster, graph[second].cluster) = (number, number);
    let after = |pred: NodeId| SDep::new(pred, DepKind::Artificial, Cause::Fusion);
    let exit = graph.exit();

    for at in 0..graph.succs(first).len() {
        let edge = graph.succs(first)[at];
        if is_strong(&edge) && edge.node() != exit {
            graph.add_edge(edge.node(), after(second));
        }
    }
    for at in 0..graph.preds(second).len() {
        let edge = graph.preds(second)[at];
        if edge.node() == first {
            graph.set_latency(second, edge.with_latency(0));
        } else if is_strong(&edge) {
            graph.add_edge(first, after(edge.node()));
        }
    }
    // Every leaf implicitly precedes the exit, so it must now precede the first of the pair too.
    if second == exit {
        for leaf in graph.nodes() {
            if graph.succs(leaf).is_empty() {
                graph.add_edge(first, after(leaf));
            }
        }
    }
    true
}
