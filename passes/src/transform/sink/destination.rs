//! Choosing the block that an instruction would go to.

use rllc_mir::analysis::DominatorTree;
use rllc_mir::{Block, BlockId, IdMap, MachineFunction, Probability};

use super::Sinker;
use super::uses::Uses;

/// The places one step down from a block: its successors, then the other blocks that it immediately
/// dominates. They are indexed so that a choice costs little even under a wide switch.
#[derive(Default)]
pub(super) struct Exits {
    /// The block that the rest describes.
    from: Option<BlockId>,
    blocks: Vec<BlockId>,
    /// Where a block stands in `blocks`, if it is there at all.
    ranks: IdMap<BlockId, usize>,
    /// The best of the successors that close a cycle by dominating the block.
    best_back_edge: Option<BlockId>,
    /// The best of all, which is where a result without uses goes.
    best: Option<BlockId>,
}

impl Exits {
    /// To be called when the graph has changed.
    pub fn forget(&mut self) {
        self.from = None;
    }

    fn rank(&self, block: BlockId) -> Option<usize> {
        Some(self.ranks[block]).filter(|&rank| self.blocks.get(rank) == Some(&block))
    }

    fn list(&mut self, from: Block<'_>, dominators: &DominatorTree) {
        self.blocks.clear();
        self.blocks.extend(from.successors());
        for (rank, &successor) in from.successors().iter().enumerate().rev() {
            self.ranks[successor] = rank;
        }
        for &child in dominators.children(from.id()) {
            if self.rank(child).is_none() {
                self.ranks[child] = self.blocks.len();
                self.blocks.push(child);
            }
        }
    }

    /// The probability of the edge from the block being visited, if there is such an edge.
    pub fn probability(&self, from: Block<'_>, to: BlockId) -> Option<Probability> {
        from.probabilities().get(self.rank(to)?).copied()
    }
}

impl Sinker<'_, '_> {
    /// The coldest exit of `from` that comes before all uses, or on whose edge they all lie.
    pub(super) fn choose_destination(&mut self, from: Block<'_>, uses: &Uses) -> Option<BlockId> {
        let (function, dominators) = (from.function(), &self.cfg.dominators);
        if self.exits.from.replace(from.id()) != Some(from.id()) {
            self.exits.list(from, dominators);
            let back_edges =
                from.successors().iter().copied().filter(|&to| dominators.dominates(to, from.id()));
            self.exits.best_back_edge = self.coldest(function, back_edges);
            self.exits.best = None;
        }
        let Some((first, _)) = uses.extremes else {
            self.exits.best =
                self.exits.best.or_else(|| self.coldest(function, self.exits.blocks.iter().copied()));
            return self.exits.best;
        };
        let children = dominators.children(from.id());
        let starting_earlier =
            children.partition_point(|&child| dominators.position(child) <= Some(first.position));
        let dominating = [children[..starting_earlier].last().copied(), self.exits.best_back_edge];
        let dominating =
            dominating.into_iter().flatten().filter(|&block| uses.are_dominated_by(block, dominators));
        let phi_block =
            uses.phi_edge.filter(|&(source, to)| source == from.id() && self.exits.rank(to).is_some());
        self.coldest(function, dominating.chain(phi_block.map(|(_, to)| to)))
    }

    /// Frequencies are computed only when there is a real choice.
    fn coldest(&self, function: &MachineFunction, exits: impl Iterator<Item = BlockId>) -> Option<BlockId> {
        let cost = |block| {
            let frequency =
                if self.settings.uses_frequencies { self.cfg.frequencies(function).of(block) } else { 0 };
            let depth = if frequency == 0 { self.cfg.cycles(function).block_depth(block) } else { 0 };
            (frequency, depth, self.exits.rank(block))
        };
        exits.reduce(|best, other| if other != best && cost(other) < cost(best) { other } else { best })
    }
}
