//! Depth-first orders of blocks.

use super::ControlFlow;
use crate::{BlockId, IdMap};

/// The reachable blocks, each before its successors except along edges that close a cycle.
#[doc(hidden)]
pub fn reverse_post_order(graph: &impl ControlFlow) -> Vec<BlockId> {
    let search = DepthFirst::new(graph.block_count(), graph.entry(), |block| graph.successors(block).iter());
    let mut order = search.post_order;
    order.reverse();
    order
}

/// A depth-first search. Numbers start at 1; 0 is the imaginary parent of the roots, or "not reached".
pub(super) struct DepthFirst {
    pub(super) pre_order: Vec<BlockId>,
    pub(super) post_order: Vec<BlockId>,
    pub(super) number: IdMap<BlockId, u32>,
    /// By number: the number of the block from which it was reached.
    pub(super) parent: Vec<u32>,
    /// By number: the highest number in its subtree.
    subtree_end: Vec<u32>,
}

impl DepthFirst {
    pub(super) fn new<'a, Next: Iterator<Item = &'a BlockId>>(
        block_count: usize,
        roots: impl IntoIterator<Item = BlockId>,
        next: impl Fn(BlockId) -> Next,
    ) -> Self {
        let mut search = Self {
            pre_order: Vec::with_capacity(block_count),
            post_order: Vec::with_capacity(block_count),
            number: IdMap::filled(block_count, 0),
            parent: vec![0; block_count + 1],
            subtree_end: vec![0; block_count + 1],
        };
        let mut path = Vec::with_capacity(block_count);
        for root in roots {
            if search.discover(root, 0) {
                path.push((root, next(root)));
            }
            while let Some((block, edges)) = path.last_mut() {
                let number = search.number[*block];
                if let Some(&found) = edges.find(|&&to| search.discover(to, number)) {
                    path.push((found, next(found)));
                } else {
                    search.subtree_end[number as usize] = search.pre_order.len() as u32;
                    search.post_order.push(*block);
                    path.pop();
                }
            }
        }
        search
    }

    #[inline]
    fn discover(&mut self, block: BlockId, parent: u32) -> bool {
        if self.is_reached(block) {
            return false;
        }
        self.pre_order.push(block);
        self.number[block] = self.pre_order.len() as u32;
        self.parent[self.pre_order.len()] = parent;
        true
    }

    #[inline]
    pub(super) fn is_reached(&self, block: BlockId) -> bool {
        self.number[block] != 0
    }

    /// Whether the search came to `block` through `ancestor`, or they are the same.
    #[inline]
    pub(super) fn is_ancestor(&self, ancestor: BlockId, block: BlockId) -> bool {
        let first = self.number[ancestor];
        (first..=self.subtree_end[first as usize]).contains(&self.number[block])
    }
}
