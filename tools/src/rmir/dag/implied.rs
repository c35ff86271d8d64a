//! Accesses that may all alias have an edge for each pair. Most of those follow from the others.

use rllc_passes::sched::{Cause, NodeId, SDep};

/// A node with no more `may-alias` edges than this shows them all.
const FEW: usize = 16;

/// Chooses the edges to show, a node at a time and in rising order.
pub(super) struct Thinner {
    /// For each node, the last node that it was found to reach in two steps, and the longest such latency.
    reach: Vec<Option<(NodeId, u32)>>,
}

impl Thinner {
    pub(super) fn new(node_count: usize) -> Self {
        Self { reach: vec![None; node_count] }
    }

    /// The edges into `to`, less each `may-alias` edge beside which runs a path of at least its latency.
    /// The edge from `critical` stays.
    pub(super) fn needed<'g>(
        &mut self,
        to: NodeId,
        critical: Option<NodeId>,
        preds: impl Fn(NodeId) -> &'g [SDep],
    ) -> Vec<&'g SDep> {
        let edges = preds(to);
        let mut aliasing: Vec<usize> =
            (0..edges.len()).filter(|&at| edges[at].cause == Cause::MayAlias).collect();
        if aliasing.len() <= FEW {
            return edges.iter().collect();
        }
        // The nearest come first, since paths lead through them.
        aliasing.sort_by_key(|&at| std::cmp::Reverse(edges[at].node()));
        let mut is_implied = vec![false; edges.len()];
        for at in aliasing {
            let edge = &edges[at];
            is_implied[at] =
                self.reach[edge.node()] >= Some((to, edge.latency)) && critical != Some(edge.node());
            if !is_implied[at] {
                for earlier in preds(edge.node()).iter().filter(|earlier| !earlier.is_weak()) {
                    let reach = &mut self.reach[earlier.node()];
                    *reach = (*reach).max(Some((to, earlier.latency + edge.latency)));
                }
            }
        }
        edges.iter().zip(is_implied).filter(|(_, is_implied)| !is_implied).map(|(edge, _)| edge).collect()
    }
}
