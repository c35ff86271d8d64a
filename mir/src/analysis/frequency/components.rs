//! Strongly connected components, by Kosaraju's two searches.

use crate::BlockId;
use crate::analysis::order::DepthFirst;

/// The components of several nodes that node 0 reaches, each after those that it leads to.
/// Both arguments list the neighbours of each node.
pub(super) fn cyclic_components(forward: &[Vec<BlockId>], backward: &[Vec<BlockId>]) -> Vec<Vec<BlockId>> {
    let first = DepthFirst::new(forward.len(), [BlockId(0)], |node| forward[node.index()].iter());
    let roots = first.post_order.iter().rev().copied();
    let second = DepthFirst::new(forward.len(), roots, |node| {
        backward[node.index()].iter().filter(|&&source| first.is_reached(source))
    });
    let same_tree = |_: &BlockId, next: &BlockId| second.parent[second.number[*next] as usize] != 0;
    second.pre_order.chunk_by(same_tree).rev().filter(|nodes| nodes.len() > 1).map(<[_]>::to_vec).collect()
}
