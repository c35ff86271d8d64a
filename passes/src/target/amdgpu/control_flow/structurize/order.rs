//! The order in which a wave visits the blocks.
//!
//! Without its back edges, and with a node for each cycle that all the cycle's entries and exits pass through,
//! the function has no cycle. The order is a walk of that graph's dominator tree, with siblings in topological
//! order. So each block follows its predecessors, and what a node dominates is a run with a single entry.

use rllc_mir::analysis::{ControlFlow, CycleId, Cycles, DominatorTree, reverse_post_order};
use rllc_mir::{Block, BlockId, IdMap, MachineFunction};

use super::endings::Ending;
use crate::utils::budget::{Budget, OutOfSteps};

/// A cycle is named by its header.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Block(BlockId),
    /// The cycle's blocks follow, then its `Latch`, and then the blocks that only the cycle leads to.
    Cycle(BlockId),
    Latch(BlockId),
    /// Ends what the latest open `Block` or `Cycle` dominates.
    End,
}

#[derive(Default)]
pub(super) struct Order {
    pub steps: Vec<Step>,
    /// The index of each block's step.
    pub position: IdMap<BlockId, usize>,
    /// For each header, the index of its cycle's `Latch`.
    pub latch_position: IdMap<BlockId, usize>,
    /// For each header.
    pub has_divergent_branch_in_cycle: IdMap<BlockId, bool>,
}

impl Order {
    pub fn new(
        function: &MachineFunction,
        cycles: &Cycles,
        endings: &IdMap<BlockId, Ending>,
        budget: &Budget,
    ) -> Result<Self, OutOfSteps> {
        let graph = Collapsed::new(function, cycles, endings, budget)?;
        let mut order = Self { steps: graph.walk(), ..Self::default() };
        for (position, step) in order.steps.iter().enumerate() {
            match *step {
                Step::Block(block) => order.position[block] = position,
                Step::Latch(header) => order.latch_position[header] = position,
                Step::Cycle(_) | Step::End => {}
            }
        }
        for block in function.blocks().map(Block::id).filter(|&block| endings[block].is_divergent()) {
            for cycle in cycles.around(block) {
                if std::mem::replace(&mut order.has_divergent_branch_in_cycle[cycles.header(cycle)], true) {
                    break;
                }
            }
        }
        Ok(order)
    }
}

/// The graph without cycles. The nodes of cycles are numbered after the blocks.
struct Collapsed<'a> {
    function: &'a MachineFunction,
    cycles: &'a Cycles,
    cycle_of_node: IdMap<BlockId, Option<CycleId>>,
    successors: IdMap<BlockId, Vec<BlockId>>,
    predecessors: IdMap<BlockId, Vec<BlockId>>,
}

impl<'a> Collapsed<'a> {
    fn new(
        function: &'a MachineFunction,
        cycles: &'a Cycles,
        endings: &IdMap<BlockId, Ending>,
        budget: &Budget,
    ) -> Result<Self, OutOfSteps> {
        let mut graph = Self {
            function,
            cycles,
            cycle_of_node: IdMap::default(),
            successors: IdMap::default(),
            predecessors: IdMap::default(),
        };
        for cycle in cycles.iter() {
            let node = graph.node_of(cycle);
            graph.cycle_of_node[node] = Some(cycle);
        }
        // No edge enters a cycle that starts the function.
        if let Some((root, entry)) =
            graph.entry().zip(ControlFlow::entry(function)).filter(|(root, entry)| root != entry)
        {
            graph.link(root, entry);
        }
        for from in reverse_post_order(function) {
            let targets = match &endings[from] {
                Ending::Fork { targets, .. } => targets,
                _ => function.block(from).successors(),
            };
            for &to in targets {
                graph.add_edge(from, to, budget)?;
            }
        }
        // The successor that a search takes last comes first in the order. That is the target for true, unless
        // only the other never returns: as the body of an if, it needs no flow block.
        let may_return = blocks_that_may_return(function);
        for node in graph.blocks().collect::<Vec<_>>() {
            let mut successors = std::mem::take(&mut graph.successors[node]);
            successors.reverse();
            successors.sort_by_key(|&next| !may_return[graph.first_block(next)]);
            graph.successors[node] = successors;
        }
        Ok(graph)
    }

    fn node_of(&self, cycle: CycleId) -> BlockId {
        BlockId((self.function.block_count() + cycle.index()) as u32)
    }

    fn first_block(&self, node: BlockId) -> BlockId {
        self.cycle_of_node[node].map_or(node, |cycle| self.cycles.header(cycle))
    }

    fn add_edge(&mut self, from: BlockId, to: BlockId, budget: &Budget) -> Result<(), OutOfSteps> {
        let cycles = self.cycles;
        if cycles.is_header(to) && cycles.cycle_of(to).is_some_and(|cycle| cycles.contains(cycle, from)) {
            return Ok(());
        }
        let (mut source, mut target) = (from, to);
        for left in cycles.left_between(from, to) {
            budget.spend(1)?;
            source = self.node_of(left);
        }
        for entered in cycles.left_between(to, from) {
            budget.spend(1)?;
            self.link(self.node_of(entered), target);
            target = self.node_of(entered);
        }
        self.link(source, target);
        Ok(())
    }

    fn link(&mut self, from: BlockId, to: BlockId) {
        self.successors[from].push(to);
        self.predecessors[to].push(from);
    }

    fn walk(&self) -> Vec<Step> {
        let (tree, topological) = (DominatorTree::new(self), reverse_post_order(self));
        // For each node, its children within its cycle and after it, the last first.
        let mut children: IdMap<BlockId, [Vec<Step>; 2]> = IdMap::default();
        let mut pending = Vec::new();
        for &node in topological.iter().rev() {
            let block = self.first_block(node);
            let step = if node == block { Step::Block(block) } else { Step::Cycle(block) };
            let Some(parent) = tree.parent(node) else {
                pending.push(step);
                continue;
            };
            let is_within =
                self.cycle_of_node[parent].is_some_and(|cycle| self.cycles.contains(cycle, block));
            children[parent][usize::from(!is_within)].push(step);
        }
        let mut steps = Vec::new();
        while let Some(step) = pending.pop() {
            steps.push(step);
            let (node, latch) = match step {
                Step::Block(block) => (Some(block), None),
                Step::Cycle(header) => {
                    (self.cycles.cycle_of(header).map(|cycle| self.node_of(cycle)), Some(Step::Latch(header)))
                }
                Step::Latch(_) | Step::End => (None, None),
            };
            if let Some(node) = node {
                let [within, after] = std::mem::take(&mut children[node]);
                pending.push(Step::End);
                pending.extend(after.into_iter().chain(latch).chain(within));
            }
        }
        steps
    }
}

impl ControlFlow for Collapsed<'_> {
    fn block_count(&self) -> usize {
        self.function.block_count() + self.cycles.iter().len()
    }

    fn entry(&self) -> Option<BlockId> {
        let entry = self.function.entry()?.id();
        Some(self.cycles.cycle_of(entry).map_or(entry, |cycle| self.node_of(cycle)))
    }

    fn blocks(&self) -> impl Iterator<Item = BlockId> {
        (0..self.block_count() as u32).map(BlockId)
    }

    fn successors(&self, node: BlockId) -> &[BlockId] {
        &self.successors[node]
    }

    fn predecessors(&self, node: BlockId) -> &[BlockId] {
        &self.predecessors[node]
    }
}

fn blocks_that_may_return(function: &MachineFunction) -> IdMap<BlockId, bool> {
    let mut may_return = IdMap::default();
    let mut pending: Vec<BlockId> =
        function.blocks().filter(|block| block.is_return_block()).map(Block::id).collect();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut may_return[block], true) {
            pending.extend(function.block(block).predecessors());
        }
    }
    may_return
}
