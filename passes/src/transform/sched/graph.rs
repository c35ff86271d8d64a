//! The ScheduleDAG of one region: its SUnits and the dependences between them. It knows nothing of
//! strategies or targets.

use std::collections::BTreeMap;

use rllc_mir::InstrId;
use rllc_mir::sched_model::{ResourceUse, SchedModel};
use rllc_mir::{Instr, Reg};

use super::reach::Reachability;

/// An SUnit's number, which is its position in the region before scheduling. The exit node (`ExitSU`) is
/// the last.
pub type NodeId = usize;

/// The kind of a dependence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum DepKind {
    /// A register is written, then read.
    Data,
    /// A register is read, then written.
    Anti,
    /// A register is written twice.
    Output,
    /// Two accesses may overlap.
    Memory,
    /// One end is ordered against all memory.
    Barrier,
    /// An order that is kept for the sake of speed.
    Artificial,
    /// An order that is only preferred.
    Weak,
    /// The two would best be neighbours.
    Cluster,
}

/// Why an edge exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    Register,
    MayAlias,
    SideEffects,
    OrderedAccess,
    /// Too many accesses were waiting to be compared.
    AccessLimit,
    /// The result is needed after the region.
    LiveOut,
    LoadCluster,
    StoreCluster,
    Fusion,
    CopyConstraint,
    Target,
}

/// A dependence, as listed at one of its two SUnits. It names the SUnit at the other end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SDep {
    other: u32,
    pub latency: u32,
    /// The register of a data, anti or output edge.
    pub reg: Reg,
    pub kind: DepKind,
    pub cause: Cause,
}

impl SDep {
    /// An edge that comes from `pred`, with no latency.
    #[inline]
    pub fn new(pred: NodeId, kind: DepKind, cause: Cause) -> Self {
        Self { other: pred as u32, latency: 0, reg: Reg::NONE, kind, cause }
    }

    /// A register edge that comes from `pred`.
    #[inline]
    pub fn on_reg(pred: NodeId, kind: DepKind, reg: Reg) -> Self {
        Self { reg, ..Self::new(pred, kind, Cause::Register) }
    }

    #[inline]
    pub fn with_latency(self, latency: u32) -> Self {
        Self { latency, ..self }
    }

    /// The node at the other end.
    #[inline]
    pub fn node(&self) -> NodeId {
        self.other as usize
    }

    /// Whether a schedule may break the edge.
    #[inline]
    pub fn is_weak(&self) -> bool {
        matches!(self.kind, DepKind::Weak | DepKind::Cluster)
    }

    #[inline]
    fn mirrored(self, node: NodeId) -> Self {
        Self { other: node as u32, ..self }
    }

    #[inline]
    fn is_same(&self, other: &Self) -> bool {
        self.other == other.other && self.kind == other.kind && self.reg == other.reg
    }
}

/// An end of the region, from which a schedule grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Side {
    Top,
    Bottom,
}

impl Side {
    #[inline]
    pub fn opposite(self) -> Self {
        if self == Self::Top { Self::Bottom } else { Self::Top }
    }
}

/// A value for each [`Side`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Sides<T> {
    pub top: T,
    pub bottom: T,
}

impl<T> std::ops::Index<Side> for Sides<T> {
    type Output = T;
    #[inline]
    fn index(&self, side: Side) -> &T {
        if side == Side::Top { &self.top } else { &self.bottom }
    }
}

impl<T> std::ops::IndexMut<Side> for Sides<T> {
    #[inline]
    fn index_mut(&mut self, side: Side) -> &mut T {
        if side == Side::Top { &mut self.top } else { &mut self.bottom }
    }
}

/// An instruction or bundle, with what it costs and how far scheduling has come.
#[derive(Clone, Debug, Default)]
pub struct SUnit {
    /// Only an exit at the end of a block has none.
    pub instr: Option<InstrId>,
    pub latency: u32,
    pub micro_ops: u32,
    pub resources: &'static [ResourceUse],
    /// Whether it must be the first to issue in its cycle, as seen from each side.
    pub opens_group: Sides<bool>,
    /// It uses a resource with a buffer size of 0, so that it cannot issue while the resource is busy.
    pub has_reserved_resource: bool,
    /// It uses a resource with a buffer size of 1, which executes in order.
    pub is_unbuffered: bool,
    /// The longest path from any root.
    pub depth: u32,
    /// The longest path to any leaf.
    pub height: u32,
    /// The nodes of a cluster share a number.
    pub cluster: Option<u32>,
    /// For each side, how many strong edges lead to unscheduled nodes that must be placed first. These are
    /// LLVM's `NumPredsLeft` and `NumSuccsLeft`.
    pub deps_left: Sides<u32>,
    pub weak_deps_left: Sides<u32>,
    /// The cycle, counted from each side, in which its latencies have passed.
    pub ready_cycle: Sides<u32>,
    pub is_scheduled: bool,
}

impl SUnit {
    fn of(instr: Instr<'_>, model: &SchedModel) -> Self {
        let mut node = Self {
            instr: Some(instr.id()),
            latency: model.instr_latency(instr),
            micro_ops: model.micro_ops(instr),
            ..Self::default()
        };
        if let Some(timing) = model.timing(instr) {
            node.resources = timing.uses;
            node.opens_group = Sides { top: timing.begins_group, bottom: timing.ends_group };
            for used in timing.uses {
                let resource = &model.resources()[usize::from(used.resource)];
                node.has_reserved_resource |= resource.buffer_size() == 0;
                node.is_unbuffered |= resource.buffer_size() == 1;
            }
        }
        node
    }

    /// The longest path between the node and one side.
    #[inline]
    pub fn distance_to(&self, side: Side) -> u32 {
        if side == Side::Top { self.depth } else { self.height }
    }
}

/// The nodes of a region and the edges between them. Its buffers serve one region after another.
#[derive(Default)]
pub struct ScheduleDAG {
    nodes: Vec<SUnit>,
    preds: Vec<Vec<SDep>>,
    succs: Vec<Vec<SDep>>,
    clusters: u32,
    /// Whether some edge runs against the order of the nodes.
    has_back_edge: bool,
    sorted: Vec<u32>,
    reach: Reachability,
    /// For each cap that a target's mutation has met, the name and the text of a remark.
    pub met_caps: BTreeMap<&'static str, &'static str>,
}

impl ScheduleDAG {
    /// Starts again with these nodes and no edges.
    pub fn reset<'f>(
        &mut self,
        instrs: impl Iterator<Item = Instr<'f>>,
        exit: Option<InstrId>,
        model: &SchedModel,
    ) {
        self.nodes.clear();
        self.nodes.extend(instrs.map(|instr| SUnit::of(instr, model)));
        self.nodes.push(SUnit { instr: exit, ..SUnit::default() });
        for lists in [&mut self.preds, &mut self.succs] {
            lists.resize_with(lists.len().max(self.nodes.len()), Vec::new);
            for edges in &mut lists[..self.nodes.len()] {
                edges.clear();
            }
        }
        self.clusters = 0;
        self.met_caps.clear();
        self.has_back_edge = false;
        self.reach.forget();
    }

    /// The node that stands for all that follows the region. It is also the number of other nodes.
    #[inline]
    pub fn exit(&self) -> NodeId {
        self.nodes.len() - 1
    }

    /// Every node but the exit.
    #[inline]
    pub fn nodes(&self) -> std::ops::Range<NodeId> {
        0..self.exit()
    }

    #[inline]
    pub fn preds(&self, node: NodeId) -> &[SDep] {
        &self.preds[node]
    }

    #[inline]
    pub fn succs(&self, node: NodeId) -> &[SDep] {
        &self.succs[node]
    }

    /// A node's edges towards one side.
    #[inline]
    pub fn edges(&self, node: NodeId, side: Side) -> &[SDep] {
        if side == Side::Top { self.preds(node) } else { self.succs(node) }
    }

    /// The edges that join the two, as seen from the one that has fewer.
    pub fn edges_between(&self, pred: NodeId, succ: NodeId) -> impl Iterator<Item = &SDep> {
        let (down, up) = (self.succs(pred), self.preds(succ));
        let (edges, end) = if down.len() < up.len() { (down, succ) } else { (up, pred) };
        edges.iter().filter(move |edge| edge.node() == end)
    }

    /// Adds an edge while the DAG is built from the bottom up, when a duplicate can only be among the
    /// newest edges. Duplicates become one edge with the longer latency.
    #[inline]
    pub fn depend(&mut self, succ: NodeId, edge: SDep) {
        let mut newest = self.preds[succ].iter().rev().take_while(|other| other.node() == edge.node());
        match newest.find(|other| other.is_same(&edge)) {
            Some(twin) if twin.latency >= edge.latency => {}
            Some(_) => self.set_latency(succ, edge),
            None => self.link(succ, edge),
        }
    }

    /// Adds an edge for a DAG mutation, unless it would close a cycle. An artificial edge is left out if
    /// the nodes are joined already. Returns whether the order now holds.
    pub fn add_edge(&mut self, succ: NodeId, edge: SDep) -> bool {
        if succ == edge.node()
            || edge.node() == self.exit()
            || succ != self.exit() && self.reaches(succ, edge.node())
        {
            return false;
        }
        if edge.kind == DepKind::Artificial && self.edges_between(edge.node(), succ).next().is_some() {
            return true;
        }
        match self.preds[succ].iter().find(|other| other.is_same(&edge)) {
            Some(twin) if twin.latency >= edge.latency => {}
            Some(_) => self.set_latency(succ, edge),
            None => {
                self.link(succ, edge);
                self.reach.join(edge.node(), succ);
            }
        }
        true
    }

    #[inline]
    fn link(&mut self, succ: NodeId, edge: SDep) {
        let pred = edge.node();
        self.preds[succ].push(edge);
        self.succs[pred].push(edge.mirrored(succ));
        self.has_back_edge |= pred > succ;
        *self.deps_left(succ, Side::Top, &edge) += 1;
        *self.deps_left(pred, Side::Bottom, &edge) += 1;
    }

    #[inline]
    fn deps_left(&mut self, node: NodeId, side: Side, edge: &SDep) -> &mut u32 {
        let node = &mut self.nodes[node];
        if edge.is_weak() { &mut node.weak_deps_left[side] } else { &mut node.deps_left[side] }
    }

    /// Removes one of the edges in [`preds`](Self::preds).
    pub fn remove_edge(&mut self, succ: NodeId, edge: SDep) {
        let position = self.preds[succ]
            .iter()
            .position(|other| other.is_same(&edge))
            .expect("the edge to remove is among the node's predecessors");
        self.preds[succ].remove(position);
        self.succs[edge.node()].retain(|other| !other.is_same(&edge.mirrored(succ)));
        *self.deps_left(succ, Side::Top, &edge) -= 1;
        *self.deps_left(edge.node(), Side::Bottom, &edge) -= 1;
        self.reach.forget();
    }

    /// Gives one of the edges in [`preds`](Self::preds) the latency of `edge`.
    pub fn set_latency(&mut self, succ: NodeId, edge: SDep) {
        for (edges, wanted) in
            [(&mut self.preds[succ], edge), (&mut self.succs[edge.node()], edge.mirrored(succ))]
        {
            let found = edges.iter_mut().rev().find(|other| other.is_same(&wanted));
            debug_assert!(found.is_some(), "both ends list the edge");
            if let Some(found) = found {
                found.latency = edge.latency;
            }
        }
    }

    /// Whether a path of edges, weak ones included, leads from one node to another.
    #[doc(alias = "IsReachable")]
    pub fn reaches(&mut self, from: NodeId, to: NodeId) -> bool {
        if !self.has_back_edge && from >= to {
            return false;
        }
        if !self.reach.is_known() {
            self.sort();
            self.reach.compute(&self.sorted, &self.succs);
        }
        self.reach.contains(from, to)
    }

    /// Whether each node must precede the next, so that there is only one schedule.
    pub fn is_chain(&self) -> bool {
        let follows = |node: NodeId| self.preds(node).iter().any(|it| it.node() + 1 == node && !it.is_weak());
        self.nodes().skip(1).all(follows)
    }

    /// A number for [`SUnit::cluster`] that no node has yet.
    pub fn new_cluster(&mut self) -> u32 {
        self.clusters += 1;
        self.clusters
    }

    /// Lists the nodes so that each comes after its predecessors.
    fn sort(&mut self) {
        let count = self.nodes.len();
        self.sorted.clear();
        if !self.has_back_edge {
            return self.sorted.extend(0..count as u32);
        }
        let mut waiting: Vec<usize> = self.preds[..count].iter().map(Vec::len).collect();
        self.sorted.extend((0..count as u32).filter(|&node| waiting[node as usize] == 0));
        let mut done = 0;
        while let Some(&node) = self.sorted.get(done) {
            done += 1;
            for edge in &self.succs[node as usize] {
                waiting[edge.node()] -= 1;
                if waiting[edge.node()] == 0 {
                    self.sorted.push(edge.other);
                }
            }
        }
        debug_assert_eq!(self.sorted.len(), count, "the dependences form a cycle");
    }

    /// Computes every depth and height from the edges as they are now.
    #[doc(alias = "computeDepth", alias = "computeHeight")]
    pub fn measure(&mut self) {
        self.sort();
        let nodes = &mut self.nodes;
        for node in self.sorted.iter().map(|&node| node as usize) {
            let paths = self.preds[node].iter().map(|edge| nodes[edge.node()].depth + edge.latency);
            nodes[node].depth = paths.max().unwrap_or(0);
        }
        for node in self.sorted.iter().rev().map(|&node| node as usize) {
            let paths = self.succs[node].iter().map(|edge| nodes[edge.node()].height + edge.latency);
            nodes[node].height = paths.max().unwrap_or(0);
        }
    }

    /// Moves each node's deepest data predecessor to the front of its edges.
    ///
    /// LLC-QUIRK: this only decides the order in which nodes become ready, and so some ties.
    pub fn bias_critical_path(&mut self) {
        for edges in &mut self.preds[..self.nodes.len()] {
            let operands = edges.iter().enumerate().filter(|(_, edge)| edge.kind == DepKind::Data);
            if edges.len() > 1 && operands.clone().count() > 1 {
                let depth = |at: usize| self.nodes[edges[at].node()].depth;
                let deepest =
                    operands.fold(0, |best, (at, _)| if depth(at) > depth(best) { at } else { best });
                edges.swap(0, deepest);
            }
        }
    }

    /// Releases the edges of a node just scheduled on `side`, and lists the nodes that become ready.
    #[inline]
    pub fn release(&mut self, node: NodeId, side: Side, freed: &mut Vec<NodeId>) {
        let (cycle, exit) = (self.nodes[node].ready_cycle[side], self.exit());
        for edge in if side == Side::Top { &self.succs[node] } else { &self.preds[node] } {
            let other = &mut self.nodes[edge.node()];
            if edge.is_weak() {
                other.weak_deps_left[side] -= 1;
                continue;
            }
            other.ready_cycle[side] = other.ready_cycle[side].max(cycle + edge.latency);
            other.deps_left[side] -= 1;
            if other.deps_left[side] == 0 && edge.node() != exit && !other.is_scheduled {
                freed.push(edge.node());
            }
        }
    }

    /// The nodes of a longest path, from the top. It needs [`measure`](Self::measure).
    pub fn critical_path(&self) -> Vec<NodeId> {
        let deepest = (0..self.nodes.len()).max_by_key(|&node| self[node].depth);
        let deciding_pred = |&node: &NodeId| {
            let mut edges = self.preds(node).iter();
            edges.find(|edge| self[edge.node()].depth + edge.latency == self[node].depth).map(SDep::node)
        };
        let mut path: Vec<NodeId> = std::iter::successors(deepest, deciding_pred).collect();
        path.reverse();
        path
    }
}

impl std::ops::Index<NodeId> for ScheduleDAG {
    type Output = SUnit;
    #[inline]
    fn index(&self, node: NodeId) -> &SUnit {
        &self.nodes[node]
    }
}

impl std::ops::IndexMut<NodeId> for ScheduleDAG {
    #[inline]
    fn index_mut(&mut self, node: NodeId) -> &mut SUnit {
        &mut self.nodes[node]
    }
}
