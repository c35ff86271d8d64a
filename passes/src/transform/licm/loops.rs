//! A function's natural loops: their order, preheaders and exits.
//!
//! The only edit of the CFG is a new preheader of an outermost loop. That block lies in no loop and changes
//! no dominance among the others, so the analyses are not computed again.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use rllc_mir::analysis::{CycleId, Cycles, DominatorTree, reverse_post_order};
use rllc_mir::{BlockId, IdMap, MachineFunction, PhysReg};
use rustc_hash::FxHashSet;

use crate::utils::budget::{Budget, OutOfSteps};
use crate::utils::edges::{Unsplittable, split_edges};

/// Why a loop cannot be given a preheader.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum NoPreheader {
    #[error("it is not entered from exactly one block")]
    Entries,
    #[error("the edge into it cannot be split, since {0}")]
    Edge(Unsplittable),
}

#[doc(alias = "MachineLoopInfo")]
pub(super) struct Loops {
    pub nest: Cycles,
    pub dominators: Arc<DominatorTree>,
    /// Each block's position in reverse post-order.
    rank: IdMap<BlockId, usize>,
    /// By loop.
    known: Vec<Known>,
}

/// What has been found out about one loop.
#[derive(Clone, Default)]
struct Known {
    preheader: OnceCell<Option<BlockId>>,
    exits: OnceCell<Exits>,
    sure_to_run: OnceCell<FxHashSet<BlockId>>,
    defines: RefCell<Vec<(PhysReg, bool)>>,
}

#[derive(Clone, Default)]
struct Exits {
    /// The blocks outside that the loop leads to.
    destinations: FxHashSet<BlockId>,
    /// The closest block that dominates all those that leave the loop.
    dominator: Option<BlockId>,
}

impl Loops {
    /// None if the function has no loop.
    pub fn new(function: &MachineFunction, dominators: Arc<DominatorTree>) -> Option<Self> {
        let nest = Cycles::natural_loops(function, &dominators);
        nest.iter().next()?;
        let mut rank = IdMap::filled(function.block_count(), 0);
        for (position, block) in reverse_post_order(function).into_iter().enumerate() {
            rank[block] = position;
        }
        Some(Self { known: vec![Known::default(); nest.iter().len()], nest, dominators, rank })
    }

    /// The loops that no other holds, in reverse post-order.
    pub fn outermost(&self) -> Vec<CycleId> {
        let mut found: Vec<_> = self.nest.iter().filter(|&cycle| self.nest.parent(cycle).is_none()).collect();
        found.sort_unstable_by_key(|&cycle| self.rank[self.nest.header(cycle)]);
        found
    }

    /// A loop's blocks in reverse post-order.
    pub fn ordered_blocks(&self, cycle: CycleId) -> Vec<BlockId> {
        let mut blocks = self.nest.blocks(cycle).to_vec();
        blocks.sort_unstable_by_key(|&block| self.rank[block]);
        blocks
    }

    /// Whether the innermost loop around a block starts with an EH pad.
    pub fn is_in_eh_loop(&self, function: &MachineFunction, block: BlockId) -> bool {
        let header = self.nest.cycle_of(block).map(|cycle| function.block(self.nest.header(cycle)));
        header.is_some_and(|header| header.attributes().landing_pad)
    }

    /// The only block that leads into the loop, if it leads nowhere else and does so from its end.
    #[doc(alias = "getLoopPreheader")]
    pub fn preheader(&self, function: &MachineFunction, cycle: CycleId) -> Option<BlockId> {
        *self.known[cycle.index()].preheader.get_or_init(|| {
            let block = function.block(self.nest.predecessor(function, cycle)?);
            let is_preheader = block.successors().len() == 1
                && !block.is_return_block()
                && !function.block(self.nest.header(cycle)).is_mid_block_edge_target();
            is_preheader.then_some(block.id())
        })
    }

    /// Splits the edge into an outermost loop.
    pub fn make_preheader(
        &self,
        function: &mut MachineFunction,
        cycle: CycleId,
    ) -> Result<BlockId, NoPreheader> {
        let from = self.nest.predecessor(function, cycle).ok_or(NoPreheader::Entries)?;
        split_edges(function, &[(from, self.nest.header(cycle))])[0].map_err(NoPreheader::Edge)
    }

    /// Whether an operand in the loop defines any part of a register.
    pub fn defines(
        &self,
        function: &MachineFunction,
        cycle: CycleId,
        reg: PhysReg,
        budget: &Budget,
    ) -> Result<bool, OutOfSteps> {
        let mut known = self.known[cycle.index()].defines.borrow_mut();
        if let Some(&(_, answer)) = known.iter().find(|(asked, _)| *asked == reg) {
            return Ok(answer);
        }
        let mut answer = false;
        for &block in self.nest.blocks(cycle) {
            budget.spend(1)?;
            for instr in function.block(block).instrs().filter(|instr| !instr.is_debug()) {
                budget.spend(1)?;
                answer |= instr.defs().any(|def| function.regs_overlap(def.reg, reg.into()));
            }
        }
        known.push((reg, answer));
        Ok(answer)
    }

    fn exits(
        &self,
        function: &MachineFunction,
        cycle: CycleId,
        budget: &Budget,
    ) -> Result<&Exits, OutOfSteps> {
        let known = &self.known[cycle.index()].exits;
        if let Some(exits) = known.get() {
            return Ok(exits);
        }
        let mut exits = Exits::default();
        for &block in self.nest.blocks(cycle) {
            let successors = function.block(block).successors();
            budget.spend(successors.len())?;
            for &to in successors.iter().filter(|&&to| !self.nest.contains(cycle, to)) {
                exits.destinations.insert(to);
                exits.dominator = self.dominators.common_dominator(exits.dominator.unwrap_or(block), block);
            }
        }
        Ok(known.get_or_init(|| exits))
    }

    /// Whether a block outside the loop has a predecessor inside.
    pub fn is_exit(
        &self,
        function: &MachineFunction,
        cycle: CycleId,
        block: BlockId,
        budget: &Budget,
    ) -> Result<bool, OutOfSteps> {
        Ok(self.exits(function, cycle, budget)?.destinations.contains(&block))
    }

    /// Whether a block has run by the time that control leaves the loop, if it ever does.
    #[doc(alias = "IsGuaranteedToExecute")]
    pub fn dominates_exits(
        &self,
        function: &MachineFunction,
        cycle: CycleId,
        block: BlockId,
        budget: &Budget,
    ) -> Result<bool, OutOfSteps> {
        if block == self.nest.header(cycle) {
            return Ok(true);
        }
        let dominator = self.exits(function, cycle, budget)?.dominator;
        Ok(dominator.is_none_or(|dominator| self.dominators.dominates(block, dominator)))
    }

    /// Whether every path from the header reaches a block before it leaves the loop or takes a back edge.
    pub fn is_sure_to_run(
        &self,
        function: &MachineFunction,
        cycle: CycleId,
        block: BlockId,
        budget: &Budget,
    ) -> Result<bool, OutOfSteps> {
        let known = &self.known[cycle.index()].sure_to_run;
        if let Some(sure) = known.get() {
            return Ok(sure.contains(&block));
        }
        // All paths advance together in reverse post-order. They meet wherever only one block is pending.
        let header = self.nest.header(cycle);
        let (mut sure, mut pending) = (FxHashSet::default(), BTreeMap::from([(self.rank[header], header)]));
        while let Some((rank, reached)) = pending.pop_first() {
            if pending.is_empty() {
                sure.insert(reached);
            }
            let successors = function.block(reached).successors();
            budget.spend(successors.len())?;
            if successors.iter().any(|&to| !self.nest.contains(cycle, to) || self.rank[to] <= rank) {
                break;
            }
            pending.extend(successors.iter().map(|&to| (self.rank[to], to)));
        }
        Ok(known.get_or_init(|| sure).contains(&block))
    }
}
