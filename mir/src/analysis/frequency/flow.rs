//! The flow of mass through nested regions.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::components::cyclic_components;
use super::scale_by_probability;
use crate::analysis::soft_float::SoftFloat;
use crate::analysis::{ControlFlow, Cycles, reverse_post_order};
use crate::{BlockId, IdMap, Probability};

/// An index into [`Flow::nodes`]. Blocks come first, in reverse post-order, then solved regions.
type NodeId = usize;
type Edges = SmallVec<[(NodeId, u64); 2]>;

const WHOLE: u64 = u64::MAX;
/// LLC-QUIRK: llc sorts the edges of a block only up to this many, and their order decides which gets the
/// rounding error.
const MAX_SORTED_SHARES: usize = 128;
/// An endless loop counts as repeating 2^12 times, or it would make all else look equally cold.
const ENDLESS_REPEATS_LOG2: i64 = 12;
/// Each loop hands its exits to the one around it. Once this many have been handed on, and
/// [`FEW_EXITS`] more for each block, a loop hands on only that few, the likeliest.
const BASE_EXITS: usize = 1_000_000;
const FEW_EXITS: usize = 16;

/// A block, or a loop that has been solved and now acts as one.
struct Node {
    /// The reverse post-order position of the block, or of the loop's first header.
    rank: usize,
    /// The blocks that follow, by position, with weights.
    edges: Edges,
    mass: u64,
    /// For a loop, how often it repeats.
    repeats: Option<SoftFloat>,
    /// The solved loop that this is directly in.
    region: Option<NodeId>,
    /// Some solved loop around it, or itself: a short cut to the outermost one.
    outer: NodeId,
    role: Role,
}

/// A node's part in the region being solved.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Outside,
    Member,
    /// Edges to it are back edges; their mass is counted at this index.
    Header(usize),
}

struct Flow {
    nodes: Vec<Node>,
    exits_left: usize,
    has_dropped_exits: bool,
}

#[derive(Default)]
pub(super) struct Estimates {
    /// The frequency of each reachable block, relative to one call of the function.
    pub blocks: Vec<(BlockId, SoftFloat)>,
    pub has_dropped_exits: bool,
}

pub(super) fn estimate(
    graph: &impl ControlFlow,
    loops: &Cycles,
    probability: impl Fn(BlockId, usize) -> Probability,
    header_weight: impl Fn(BlockId) -> Option<u64>,
) -> Estimates {
    let order = reverse_post_order(graph);
    if order.is_empty() {
        return Estimates::default();
    }
    let mut rank = IdMap::filled(graph.block_count(), 0);
    for (position, &block) in order.iter().enumerate() {
        rank[block] = position;
    }
    let exits_left = BASE_EXITS + FEW_EXITS * order.len();
    let mut flow = Flow {
        nodes: Vec::with_capacity(order.len() + loops.iter().len()),
        exits_left,
        has_dropped_exits: false,
    };
    // The whole function is solved last, as one more region after the loops.
    let function = loops.iter().len();
    let mut members = vec![Vec::new(); function + 1];
    members[function].reserve(order.len());
    for (position, &block) in order.iter().enumerate() {
        let edges = graph.successors(block).iter().enumerate();
        flow.add(position, edges.map(|(n, &to)| (rank[to], probability(block, n).0.into())).collect(), None);
        let innermost = loops.cycle_of(block);
        members[innermost.map_or(function, |cycle| cycle.index())].push(position);
        if let Some(cycle) = innermost.filter(|_| loops.is_header(block)) {
            members[loops.parent(cycle).map_or(function, |parent| parent.index())].push(position);
        }
    }
    for (index, mut members) in members.into_iter().enumerate() {
        let header_count = usize::from(index != function);
        flow.resolve_all(&mut members);
        if flow.has_hidden_cycle(&members, header_count) {
            flow.solve_irreducible_parts(&members, header_count, |rank| header_weight(order[rank]));
            flow.resolve_all(&mut members);
        }
        flow.nodes[members[0]].mass = WHOLE;
        let (exits, returned) = flow.spread(&members, header_count);
        if index != function {
            flow.collapse(&members, exits, &returned);
        }
    }
    let blocks = order.into_iter().zip(flow.frequencies()).collect();
    Estimates { blocks, has_dropped_exits: flow.has_dropped_exits }
}

impl Flow {
    fn add(&mut self, rank: usize, edges: Edges, repeats: Option<SoftFloat>) -> NodeId {
        let id = self.nodes.len();
        self.nodes.push(Node { rank, edges, mass: 0, repeats, region: None, outer: id, role: Role::Outside });
        id
    }

    /// The outermost solved loop around a node, or the node.
    fn resolve(&mut self, mut node: NodeId) -> NodeId {
        while self.nodes[node].outer != node {
            self.nodes[node].outer = self.nodes[self.nodes[node].outer].outer;
            node = self.nodes[node].outer;
        }
        node
    }

    /// Puts each solved loop in the place of its first header, and drops its other nodes.
    fn resolve_all(&mut self, members: &mut Vec<NodeId>) {
        members.retain_mut(|member| {
            let rank = self.nodes[*member].rank;
            *member = self.resolve(*member);
            self.nodes[*member].rank == rank
        });
    }

    /// Where a node's edges lead now, with weights that are never zero.
    fn targets(&mut self, node: NodeId, targets: &mut Vec<(NodeId, u64)>) {
        targets.clear();
        for index in 0..self.nodes[node].edges.len() {
            let (block, weight) = self.nodes[node].edges[index];
            targets.push((self.resolve(block), weight.max(1)));
        }
    }

    fn assign_roles(&mut self, members: &[NodeId], header_count: usize) {
        for (index, &member) in members.iter().enumerate() {
            self.nodes[member].role = if index < header_count { Role::Header(index) } else { Role::Member };
        }
    }

    fn clear_roles(&mut self, members: &[NodeId]) {
        for &member in members {
            self.nodes[member].role = Role::Outside;
        }
    }

    /// Whether an edge runs backward to something other than the header.
    fn has_hidden_cycle(&mut self, members: &[NodeId], header_count: usize) -> bool {
        self.assign_roles(members, header_count);
        let mut targets = Vec::new();
        let found = members.iter().any(|&member| {
            self.targets(member, &mut targets);
            let is_earlier = |node: &Node| node.role == Role::Member && node.rank < self.nodes[member].rank;
            targets.iter().any(|&(target, _)| is_earlier(&self.nodes[target]))
        });
        self.clear_roles(members);
        found
    }

    /// Sends each member's mass along its edges. Returns what leaves, and what comes back to each header.
    fn spread(&mut self, members: &[NodeId], header_count: usize) -> (Vec<(NodeId, u64)>, Vec<u64>) {
        self.assign_roles(members, header_count);
        let (mut exits, mut returned, mut shares) = (Vec::new(), vec![0u64; header_count], Vec::new());
        for &member in members {
            self.targets(member, &mut shares);
            self.nodes[member].edges = Edges::new();
            self.divide(self.nodes[member].mass, &mut shares);
            for &(target, share) in &shares {
                let target = &mut self.nodes[target];
                match target.role {
                    Role::Member => target.mass = target.mass.saturating_add(share),
                    Role::Header(index) => returned[index] = returned[index].saturating_add(share),
                    Role::Outside => exits.push((target.rank, share)),
                }
            }
        }
        self.clear_roles(members);
        (exits, returned)
    }

    /// Replaces weights by shares that add up to `mass`, one for each distinct node.
    fn divide(&self, mut mass: u64, shares: &mut Vec<(NodeId, u64)>) {
        let unsorted = (shares.len() > MAX_SORTED_SHARES).then(|| shares.clone());
        let total: u128 = shares.iter().map(|&(_, weight)| u128::from(weight)).sum();
        shares.sort_unstable_by_key(|&(node, _)| self.nodes[node].rank);
        shares.dedup_by(|next, kept| {
            if next.0 == kept.0 {
                kept.1 = kept.1.saturating_add(next.1);
            }
            next.0 == kept.0
        });
        if let Some(unsorted) = unsorted.filter(|unsorted| unsorted.len() == shares.len()) {
            *shares = unsorted;
        }
        if total > u128::from(u32::MAX) {
            // Weights are cut to fit 32 bits in all, with one to spare for rounding up.
            let shift = (total.ilog2() + 1).min(u64::BITS) - (u32::BITS - 1);
            for (_, weight) in shares.iter_mut() {
                *weight = ((*weight >> shift) + ((*weight >> (shift - 1)) & 1)).max(1);
            }
        }
        let mut weight_left: u64 = shares.iter().map(|&(_, weight)| weight).sum();
        for (_, share) in shares {
            let weight = *share;
            *share = scale_by_probability(mass, Probability::ratio(weight, weight_left));
            weight_left -= weight;
            mass -= *share;
        }
    }

    /// Makes one node of a loop whose mass has been spread.
    fn collapse(&mut self, members: &[NodeId], mut exits: Vec<(NodeId, u64)>, returned: &[u64]) {
        self.exits_left = self.exits_left.saturating_sub(exits.len());
        if self.exits_left == 0 && exits.len() > FEW_EXITS {
            exits.sort_by_key(|&(_, mass)| Reverse(mass));
            exits.truncate(FEW_EXITS);
            self.has_dropped_exits = true;
        }
        let repeats = match returned.iter().fold(WHOLE, |left, &mass| left.saturating_sub(mass)) {
            0 => SoftFloat::power_of_two(ENDLESS_REPEATS_LOG2),
            leaving => SoftFloat::power_of_two(0) / SoftFloat::from_mass(leaving),
        };
        let region = self.add(self.nodes[members[0]].rank, exits.into(), Some(repeats));
        for &member in members {
            self.nodes[member].region = Some(region);
            self.nodes[member].outer = region;
        }
    }

    /// Solves each cycle among `members` that avoids the header as a loop with several headers.
    fn solve_irreducible_parts(
        &mut self,
        members: &[NodeId],
        header_count: usize,
        header_weight: impl Fn(usize) -> Option<u64>,
    ) {
        let local: FxHashMap<NodeId, BlockId> =
            members.iter().zip(0..).skip(header_count).map(|(&member, n)| (member, BlockId(n))).collect();
        let mut forward = vec![Vec::new(); members.len()];
        let mut backward = forward.clone();
        let mut targets = Vec::new();
        for (&member, from) in members.iter().zip(0..) {
            self.targets(member, &mut targets);
            for &to in targets.iter().filter_map(|(target, _)| local.get(target)) {
                forward[from as usize].push(to);
                backward[to.index()].push(BlockId(from));
            }
        }
        let mut is_entry = vec![false; members.len()];
        for mut part in cyclic_components(&forward, &backward) {
            part.sort_unstable();
            for node in &part {
                is_entry[node.index()] =
                    backward[node.index()].iter().any(|n| part.binary_search(n).is_err());
            }
            // The target of a backward edge heads an inner cycle, which is flattened into this one.
            let is_header = |node: &BlockId| {
                is_entry[node.index()]
                    || backward[node.index()].iter().any(|n| n >= node && !is_entry[n.index()])
            };
            let (headers, others): (Vec<BlockId>, Vec<BlockId>) = part.into_iter().partition(is_header);
            let nodes: Vec<NodeId> =
                headers.iter().chain(&others).map(|node| members[node.index()]).collect();
            let stated: Vec<_> =
                nodes[..headers.len()].iter().map(|&node| header_weight(self.nodes[node].rank)).collect();
            let least = stated.iter().flatten().copied().min();
            self.share_among_headers(&nodes, stated.iter().map(|weight| weight.or(least).unwrap_or(1)));
            let (exits, returned) = self.spread(&nodes, headers.len());
            // Without a profile, what comes back to a header is the best guess of its share.
            if least.is_none() {
                self.share_among_headers(&nodes, returned.iter().copied());
            }
            self.collapse(&nodes, exits, &returned);
        }
    }

    fn share_among_headers(&mut self, headers: &[NodeId], weights: impl Iterator<Item = u64>) {
        let mut shares = headers.iter().copied().zip(weights).filter(|&(_, weight)| weight != 0).collect();
        self.divide(WHOLE, &mut shares);
        for (header, share) in shares {
            self.nodes[header].mass = share;
        }
    }

    /// Multiplies masses by the repeats of the loops around them, from the outside in.
    fn frequencies(&self) -> Vec<SoftFloat> {
        let mut frequencies = vec![SoftFloat::power_of_two(0); self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate().rev() {
            let around = node.region.map_or(SoftFloat::power_of_two(0), |region| frequencies[region]);
            let repeated = node.repeats.map_or(around, |repeats| around * repeats);
            frequencies[id] = repeated * SoftFloat::from_mass(node.mass);
        }
        frequencies
    }
}
