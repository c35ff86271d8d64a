//! Dominator and post-dominator trees, by Lengauer and Tarjan's algorithm.

use super::ControlFlow;
use super::exits::exits;
use super::order::DepthFirst;
use crate::{BlockId, IdMap};

/// Which blocks lie on every path to a block or, for post-dominators, from it.
#[derive(Clone, Debug)]
#[doc(alias = "MachineDominatorTree")]
pub struct DominatorTree {
    nodes: IdMap<BlockId, Node>,
    children: Vec<BlockId>,
    pre_order: Vec<BlockId>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    parent: Option<BlockId>,
    /// Some ancestor, chosen so that any other is O(log n) jumps and parents away. None for a root.
    jump: Option<BlockId>,
    /// The position in the tree's pre-order.
    position: u32,
    /// The blocks in the subtree; 0 for a block outside the tree.
    size: u32,
    depth: u32,
    first_child: u32,
    child_count: u32,
}

impl DominatorTree {
    /// The dominators of the blocks that the entry reaches.
    #[doc(hidden)]
    pub fn new(graph: &impl ControlFlow) -> Self {
        let search = DepthFirst::new(graph.block_count(), graph.entry(), |b| graph.successors(b).iter());
        let parents = immediate_dominators(&search, graph.entry().as_slice(), |b| graph.predecessors(b));
        Self::from_parents(graph.block_count(), &search, &parents)
    }

    /// The post-dominators of all blocks. As in LLVM, one block of each endless loop counts as an exit.
    #[doc(hidden)]
    pub fn post_dominators(graph: &impl ControlFlow) -> Self {
        let exits = exits(graph);
        let search =
            DepthFirst::new(graph.block_count(), exits.iter().copied(), |b| graph.predecessors(b).iter());
        let parents = immediate_dominators(&search, &exits, |b| graph.successors(b));
        Self::from_parents(graph.block_count(), &search, &parents)
    }

    fn from_parents(block_count: usize, search: &DepthFirst, parents: &[u32]) -> Self {
        let blocks = &search.pre_order;
        let mut nodes = IdMap::filled(block_count, Node::default());
        for (index, &block) in blocks.iter().enumerate().rev() {
            let parent = parents[index + 1].checked_sub(1).map(|index| blocks[index as usize]);
            nodes[block].parent = parent;
            nodes[block].size += 1;
            if let Some(parent) = parent {
                nodes[parent].size += nodes[block].size;
                nodes[parent].child_count += 1;
            }
        }
        let (mut children, mut pre_order) = (blocks.clone(), blocks.clone());
        let (mut next_child_list, mut next_root_position) = (0, 0);
        for &block in blocks {
            let mut node = nodes[block];
            node.first_child = next_child_list;
            // The count is built again as the children take their places.
            next_child_list += std::mem::take(&mut node.child_count);
            if let Some(parent) = node.parent {
                let above = nodes[parent];
                let slot = (above.first_child + above.child_count) as usize;
                node.depth = above.depth + 1;
                node.jump = Some(jump_below(&nodes, parent));
                node.position = match above.child_count {
                    0 => above.position + 1,
                    _ => nodes[children[slot - 1]].position + nodes[children[slot - 1]].size,
                };
                children[slot] = block;
                nodes[parent].child_count += 1;
            } else {
                node.position = next_root_position;
                next_root_position += node.size;
            }
            pre_order[node.position as usize] = block;
            nodes[block] = node;
        }
        Self { nodes, children, pre_order }
    }

    /// Whether the block is in the tree: for dominators, whether the entry reaches it.
    #[inline]
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.nodes[block].size != 0
    }

    /// A block dominates itself, and every block dominates an unreachable one.
    #[inline]
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let (above, below) = (&self.nodes[above], &self.nodes[below]);
        below.size == 0 || below.position.wrapping_sub(above.position) < above.size
    }

    /// Whether `above` dominates `below` and is another block.
    #[inline]
    pub fn strictly_dominates(&self, above: BlockId, below: BlockId) -> bool {
        above != below && self.dominates(above, below)
    }

    /// The closest strict dominator.
    #[inline]
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.nodes[block].parent
    }

    /// The blocks whose closest strict dominator this is, in depth-first order of the graph.
    #[inline]
    pub fn children(&self, block: BlockId) -> &[BlockId] {
        let node = &self.nodes[block];
        &self.children[node.first_child as usize..][..node.child_count as usize]
    }

    /// How many blocks strictly dominate a reachable block.
    #[inline]
    pub fn depth(&self, block: BlockId) -> u32 {
        self.nodes[block].depth
    }

    /// The tree's blocks, each directly before those that it dominates.
    pub fn pre_order(&self) -> &[BlockId] {
        &self.pre_order
    }

    /// Where a block stands in [`Self::pre_order`].
    #[inline]
    #[doc(hidden)]
    pub fn position(&self, block: BlockId) -> Option<u32> {
        self.is_reachable(block).then(|| self.nodes[block].position)
    }

    /// The closest block that dominates both, in logarithmic time.
    pub fn common_dominator(&self, mut first: BlockId, second: BlockId) -> Option<BlockId> {
        if !self.is_reachable(first) || !self.is_reachable(second) {
            return None;
        }
        while !self.dominates(first, second) {
            let still_below = self.nodes[first].jump.filter(|&jump| !self.dominates(jump, second));
            first = still_below.or(self.parent(first))?;
        }
        Some(first)
    }
}

/// Where a child of `parent` jumps to: two jumps of equal length make one that is longer than both.
fn jump_below(nodes: &IdMap<BlockId, Node>, parent: BlockId) -> BlockId {
    let Some((near, far)) = nodes[parent].jump.and_then(|near| Some((near, nodes[near].jump?))) else {
        return parent;
    };
    let are_equal = nodes[parent].depth - nodes[near].depth == nodes[near].depth - nodes[far].depth;
    if are_equal { far } else { parent }
}

/// By depth-first number, the number of the immediate dominator.
fn immediate_dominators<'a>(
    search: &DepthFirst,
    roots: &[BlockId],
    sources: impl Fn(BlockId) -> &'a [BlockId],
) -> Vec<u32> {
    const END: u32 = u32::MAX;
    let count = search.pre_order.len() + 1;
    let mut forest = Forest {
        ancestor: search.parent[..count].to_vec(),
        best: (0..count as u32).collect(),
        semi: (0..count as u32).collect(),
        path: Vec::with_capacity(count),
    };
    for &root in roots {
        forest.semi[search.number[root] as usize] = 0;
    }
    let mut dominator = vec![0; count];
    // The nodes that share a semi-dominator, as linked lists.
    let (mut first_waiting, mut next_waiting) = (vec![END; count], vec![END; count]);
    for node in (0..count).rev() {
        let mut waiting = first_waiting[node];
        while waiting != END {
            let best = forest.best_above(waiting, node as u32);
            dominator[waiting as usize] =
                if forest.semi[best as usize] < node as u32 { best } else { node as u32 };
            waiting = next_waiting[waiting as usize];
        }
        let Some(&block) = node.checked_sub(1).map(|index| &search.pre_order[index]) else { break };
        for &source in sources(block).iter().filter(|&&source| search.is_reached(source)) {
            let best = forest.best_above(search.number[source], node as u32);
            let candidate = if best <= node as u32 { best } else { forest.semi[best as usize] };
            forest.semi[node] = forest.semi[node].min(candidate);
        }
        next_waiting[node] = std::mem::replace(&mut first_waiting[forest.semi[node] as usize], node as u32);
    }
    for node in 1..count {
        if dominator[node] != forest.semi[node] {
            dominator[node] = dominator[dominator[node] as usize];
        }
    }
    dominator
}

/// The search tree, with compressed paths.
struct Forest {
    ancestor: Vec<u32>,
    best: Vec<u32>,
    semi: Vec<u32>,
    path: Vec<u32>,
}

impl Forest {
    /// Of `node` and its ancestors with numbers over `floor`, the one with the lowest semi-dominator.
    #[inline]
    fn best_above(&mut self, node: u32, floor: u32) -> u32 {
        if node <= floor { node } else { self.compress_path(node, floor) }
    }

    fn compress_path(&mut self, node: u32, floor: u32) -> u32 {
        let mut top = node as usize;
        while self.ancestor[top] > floor {
            self.path.push(top as u32);
            top = self.ancestor[top] as usize;
        }
        while let Some(below) = self.path.pop() {
            let below = below as usize;
            if self.semi[self.best[top] as usize] < self.semi[self.best[below] as usize] {
                self.best[below] = self.best[top];
            }
            self.ancestor[below] = self.ancestor[top];
            top = below;
        }
        self.best[node as usize]
    }
}
