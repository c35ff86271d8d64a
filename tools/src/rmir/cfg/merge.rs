//! One graph that shows two versions of a function.

use rustc_hash::FxHashSet;

use super::graph::{Edge, Graph, Node, Presence};

/// A larger graph is cut down to the blocks that differ and their neighbours.
const MOST_BLOCKS_UNCUT: usize = 24;

/// The changes in a block.
#[derive(Clone, Copy, Default)]
pub(crate) struct BlockChange {
    /// The index of the first.
    pub(crate) first: Option<usize>,
    /// How many are not minor.
    pub(crate) count: usize,
}

impl Graph {
    /// Adds the blocks and edges that only `old` has, and marks those that it lacks. `partner` gives
    /// the node of this graph for one of `old`; `changes` are by node, of `old` and of this.
    pub(crate) fn merged_with(
        mut self,
        old: Self,
        partner: impl Fn(usize) -> Option<usize>,
        [old_changes, new_changes]: &[Vec<BlockChange>; 2],
    ) -> Self {
        for (node, &change) in self.nodes.iter_mut().zip(new_changes) {
            (node.presence, node.change) = (Presence::Added, change);
        }
        let mut positions = Vec::new();
        for (index, (node, &change)) in old.nodes.into_iter().zip(old_changes).enumerate() {
            let kept = partner(index).filter(|&new| new < self.nodes.len());
            positions.push(kept.unwrap_or(self.nodes.len()));
            match kept {
                Some(new) => self.nodes[new].presence = Presence::Kept,
                None => {
                    self.nodes.push(Node { presence: Presence::Removed, inner_loop: None, change, ..node })
                }
            }
        }
        let old_edges =
            old.edges.iter().map(|edge| Edge { from: positions[edge.from], to: positions[edge.to], ..*edge });
        let ends = |edge: &Edge| (edge.from, edge.to);
        let old_ends: FxHashSet<_> = old_edges.clone().map(|edge| ends(&edge)).collect();
        let new_ends: FxHashSet<_> = self.edges.iter().map(ends).collect();
        for edge in self.edges.iter_mut().filter(|edge| !old_ends.contains(&ends(edge))) {
            edge.presence = Presence::Added;
        }
        let removed = old_edges.filter(|edge| !new_ends.contains(&ends(edge)));
        self.edges.extend(removed.map(|edge| Edge {
            presence: Presence::Removed,
            probability: None,
            ..edge
        }));
        if self.nodes.len() > MOST_BLOCKS_UNCUT {
            self.keep_surroundings_of_changes();
        }
        self
    }

    fn keep_surroundings_of_changes(&mut self) {
        let differs: Vec<bool> = self.nodes.iter().map(|node| node.change.count > 0).collect();
        let mut is_kept = differs.clone();
        for edge in &self.edges {
            is_kept[edge.to] |= differs[edge.from];
            is_kept[edge.from] |= differs[edge.to];
        }
        let (mut positions, mut count) = (Vec::new(), 0);
        for &is_kept in &is_kept {
            positions.push(is_kept.then_some(count));
            count += usize::from(is_kept);
        }
        self.hidden = self.nodes.len() - count;
        self.nodes = std::mem::take(&mut self.nodes)
            .into_iter()
            .zip(is_kept)
            .filter_map(|(node, is_kept)| is_kept.then_some(node))
            .collect();
        let kept = |edge: &Edge| Some(Edge { from: positions[edge.from]?, to: positions[edge.to]?, ..*edge });
        self.edges = self.edges.iter().filter_map(kept).collect();
        for found in &mut self.loops {
            found.header = positions[found.header].unwrap_or(usize::MAX);
        }
    }

    pub(crate) fn is_worth_drawing(&self) -> bool {
        !self.edges.is_empty()
    }
}
