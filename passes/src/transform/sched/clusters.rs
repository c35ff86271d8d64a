//! The DAG mutation that clusters loads or stores to neighbouring addresses, so that a later pass or the
//! processor can merge them.

use rllc_mir::{Cluster, Instr, Operand, Reg};
use smallvec::SmallVec;

use super::graph::{Cause, DepKind, NodeId, SDep, ScheduleDAG};
use super::strategy::Dag;
use crate::analysis::alias::AliasAnalysis;

/// Above this product of accesses and nodes, accesses are grouped by a common predecessor instead of being
/// tested for paths between them.
///
/// LLC-QUIRK: llc counts the product in whole thousands, hence the 999.
const MAX_PATH_TESTS: usize = 1_000_999;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Base {
    Register(Reg),
    Slot(i64),
    Other,
}

struct Access<'f> {
    group: NodeId,
    bases: SmallVec<[Base; 3]>,
    offset: i64,
    node: NodeId,
    instr: Instr<'f>,
    bytes: u64,
    /// The number of the cluster that it has joined, and the size of that cluster up to this access.
    run: Option<(u32, Cluster)>,
}

/// One clustering of a region's loads, or of its stores.
#[derive(Clone, Copy)]
#[doc(alias = "BaseMemOpClusterMutation", alias = "LoadClusterMutation", alias = "StoreClusterMutation")]
pub(super) struct Clustering<'a> {
    pub alias: &'a AliasAnalysis,
    pub of_loads: bool,
    pub sorted: bool,
    pub stack_grows_up: bool,
}

impl Clustering<'_> {
    pub fn apply(self, dag: &mut Dag<'_>) {
        let is_wanted = |&(_, instr): &(NodeId, Instr<'_>)| {
            if self.of_loads { instr.may_load() } else { instr.may_store() }
        };
        if dag.instrs().filter(is_wanted).nth(1).is_none() {
            return;
        }
        let mut accesses: Vec<Access<'_>> =
            dag.instrs().filter(is_wanted).filter_map(|it| self.describe(it)).collect();
        let tests_paths = accesses.len() * dag.graph.exit() <= MAX_PATH_TESTS;
        if !tests_paths {
            for access in &mut accesses {
                access.group = self.ordering_pred(dag, access.node);
            }
        }
        accesses.sort_unstable_by(|a, b| {
            (a.group, &a.bases, a.offset, a.node).cmp(&(b.group, &b.bases, b.offset, b.node))
        });
        for group in accesses.chunk_by_mut(|a, b| a.group == b.group) {
            for at in 1..group.len() {
                let (done, rest) = group.split_at_mut(at);
                self.extend(dag.graph, &done[at - 1], rest, tests_paths);
            }
        }
    }

    fn describe<'f>(self, (node, instr): (NodeId, Instr<'f>)) -> Option<Access<'f>> {
        let view = instr.function().target().base_offset_width(instr)?;
        let base = |&position: &usize| match instr.operand(position) {
            Some(Operand::Reg(operand)) => Base::Register(operand.reg),
            Some(Operand::FrameIndex(slot, _)) if self.stack_grows_up => Base::Slot(i64::from(slot.0)),
            Some(Operand::FrameIndex(slot, _)) => Base::Slot(-i64::from(slot.0)),
            _ => Base::Other,
        };
        let bases = view.bases.iter().map(base).collect();
        Some(Access {
            group: 0,
            bases,
            offset: view.offset,
            node,
            instr,
            bytes: view.width?.bytes,
            run: None,
        })
    }

    /// An access's first predecessor by an edge that is neither data nor artificial. For a store, only
    /// stores count.
    fn ordering_pred(self, dag: &Dag<'_>, node: NodeId) -> NodeId {
        let edges = dag
            .graph
            .preds(node)
            .iter()
            .filter(|edge| !matches!(edge.kind, DepKind::Data | DepKind::Artificial));
        let counts = |&pred: &NodeId| self.of_loads || dag.instr(pred).is_some_and(Instr::may_store);
        edges.map(SDep::node).find(counts).unwrap_or(dag.graph.exit())
    }

    /// Clusters an access with the next unclustered one that is independent of it, if the target agrees.
    fn extend(self, graph: &mut ScheduleDAG, last: &Access<'_>, rest: &mut [Access<'_>], tests_paths: bool) {
        let mut is_independent =
            |node: NodeId| !tests_paths || !graph.reaches(last.node, node) && !graph.reaches(node, last.node);
        let Some(next) = rest.iter_mut().find(|next| next.run.is_none() && is_independent(next.node)) else {
            return;
        };
        let so_far = last.run.map_or(Cluster::new(1, last.bytes), |(_, run)| run);
        let run = Cluster::new(so_far.accesses + 1, so_far.bytes.saturating_add(next.bytes));
        // The IR is read only where the target's answer depends on it.
        let clusters = |one_object| last.instr.should_cluster(next.instr, run.in_one_object(one_object));
        if !(clusters(false) || clusters(true) && self.alias.share_object(last.instr, next.instr)) {
            return;
        }
        let keeps_order = self.sorted || last.node < next.node;
        let (first, second) = if keeps_order { (last.node, next.node) } else { (next.node, last.node) };
        let cause = if self.of_loads { Cause::LoadCluster } else { Cause::StoreCluster };
        if !graph.add_edge(second, SDep::new(first, DepKind::Cluster, cause)) {
            return;
        }
        let number = last.run.map_or_else(|| graph.new_cluster(), |(number, _)| number);
        (graph[first].cluster, graph[second].cluster) = (Some(number), Some(number));
        next.run = Some((number, run));

        // Nothing that uses the first load, or feeds the second store, may come between the two.
        if self.of_loads {
            for at in 0..graph.succs(first).len() {
                graph.add_edge(graph.succs(first)[at].node(), SDep::new(second, DepKind::Artificial, cause));
            }
        } else {
            for at in 0..graph.preds(second).len() {
                graph.add_edge(first, SDep::new(graph.preds(second)[at].node(), DepKind::Artificial, cause));
            }
        }
    }
}
