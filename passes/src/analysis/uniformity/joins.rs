//! Sync dependence: the blocks in which the lanes that diverge at a branch can reconverge.
//!
//! Each successor of the branch gets a label, and labels flow forward. A block that receives two
//! different labels is reached by disjoint paths: it is a join, and passes on a label of its own.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use rllc_mir::analysis::{CycleId, Cycles, reverse_post_order};
use rllc_mir::{BlockId, IdMap, MachineFunction};
use rustc_hash::FxHashMap;

use crate::utils::budget::{Budget, OutOfSteps};

/// The blocks that a divergent branch affects.
#[derive(Default)]
pub(super) struct DivergenceDescriptor {
    /// Lanes arrive here by different edges in the same iteration.
    pub joins: BTreeSet<BlockId>,
    /// Lanes arrive here from a cycle in different iterations.
    pub cycle_exits: BTreeSet<BlockId>,
}

pub(super) struct SyncDependenceAnalysis<'a> {
    function: &'a MachineFunction,
    cycles: &'a Cycles,
    /// A topological order in which each cycle's blocks are together, the header first.
    positions: IdMap<BlockId, usize>,
    /// For each cycle, the blocks outside it that it leads to. All of them together may be quadratic.
    exits: Vec<OnceCell<Vec<BlockId>>>,
    budget: &'a Budget,
}

impl<'a> SyncDependenceAnalysis<'a> {
    pub fn new(function: &'a MachineFunction, cycles: &'a Cycles, budget: &'a Budget) -> Self {
        let exits = vec![OnceCell::new(); cycles.iter().len()];
        Self { function, cycles, positions: compact_order(function, cycles), exits, budget }
    }

    fn exits(&self, cycle: CycleId) -> Result<&[BlockId], OutOfSteps> {
        let (known, blocks) = (&self.exits[cycle.index()], self.cycles.blocks(cycle));
        self.budget.spend(known.get().map_or(blocks.len(), Vec::len))?;
        Ok(known.get_or_init(|| {
            let successors = blocks.iter().flat_map(|&block| self.function.block(block).successors());
            successors.copied().filter(|&next| !self.cycles.contains(cycle, next)).collect()
        }))
    }

    /// The cycle around `branch` that `block` is the header of.
    fn next_iteration(&self, block: BlockId, branch: BlockId) -> Option<CycleId> {
        let cycle = self.cycles.cycle_of(block)?;
        let is_only_entry = self.cycles.entries(cycle) == [block];
        (is_only_entry && self.cycles.contains(cycle, branch)).then_some(cycle)
    }

    /// Takes time in proportion to the blocks between the branch and the point where all paths have met.
    pub fn join_blocks(&self, branch: BlockId) -> Result<DivergenceDescriptor, OutOfSteps> {
        self.budget.spend(self.cycles.block_depth(branch) as usize)?;
        let mut flow = LabelPropagator {
            sync_dependence: self,
            branch,
            labels: FxHashMap::default(),
            pending: BTreeSet::new(),
        };
        let mut effects = DivergenceDescriptor::default();
        let own_cycle = self.cycles.cycle_of(branch);
        for &next in self.function.block(branch).successors() {
            if own_cycle.is_some_and(|cycle| !self.cycles.contains(cycle, next)) {
                effects.cycle_exits.insert(next);
            }
            flow.reach(next, next);
        }
        // Within an irreducible cycle a single path can still come round and meet an earlier one.
        let irreducible =
            self.cycles.around(branch).take_while(|&cycle| !self.cycles.is_reducible(cycle)).last();
        while let Some((_, block)) = flow.pending.pop_first() {
            if flow.pending.is_empty() && !irreducible.is_some_and(|cycle| self.cycles.contains(cycle, block))
            {
                break;
            }
            if block == branch {
                continue;
            }
            let label = flow.labels[&block];
            // Lanes that take the back edge may later leave by any exit.
            let (onward, met) = match self.next_iteration(block, branch) {
                Some(cycle) => (self.exits(cycle)?, &mut effects.cycle_exits),
                None => (self.function.block(block).successors(), &mut effects.joins),
            };
            self.budget.spend(1 + onward.len())?;
            met.extend(onward.iter().copied().filter(|&next| flow.reach(next, label)));
        }
        for cycle in self.cycles.around(branch).filter(|&cycle| !self.cycles.is_reducible(cycle)) {
            let inside = flow.labels.get(&self.cycles.header(cycle));
            effects
                .cycle_exits
                .extend(self.exits(cycle)?.iter().filter(|exit| flow.labels.get(exit) != inside));
        }
        Ok(effects)
    }
}

struct LabelPropagator<'a> {
    sync_dependence: &'a SyncDependenceAnalysis<'a>,
    branch: BlockId,
    labels: FxHashMap<BlockId, BlockId>,
    /// The blocks whose label has changed, in the order in which to pass it on.
    pending: BTreeSet<((usize, usize), BlockId)>,
}

impl LabelPropagator<'_> {
    /// Brings a label to a block, and says whether it meets another there.
    fn reach(&mut self, block: BlockId, label: BlockId) -> bool {
        let old = self.labels.get(&block).copied();
        let meets = old.is_some_and(|old| old != label);
        let new = if meets { block } else { label };
        if old != Some(new) {
            self.labels.insert(block, new);
            // Seen from the branch, the header of a cycle around it comes after all of that cycle,
            // and an inner header before an outer one.
            let position = self.sync_dependence.positions[block];
            let turn = match self.sync_dependence.next_iteration(block, self.branch) {
                Some(cycle) => {
                    (position + self.sync_dependence.cycles.blocks(cycle).len() - 1, usize::MAX - position)
                }
                None => (position, 0),
            };
            self.pending.insert((turn, block));
        }
        meets
    }
}

/// Numbers the blocks in reverse post-order, except that a header reserves a run of places for its cycle.
fn compact_order(function: &MachineFunction, cycles: &Cycles) -> IdMap<BlockId, usize> {
    let mut positions = IdMap::filled(function.block_count(), 0);
    let mut next_in_cycle = vec![0; cycles.iter().len()];
    let mut next_outside = 0;
    for block in reverse_post_order(function) {
        let own = cycles.cycle_of(block);
        let headed = own.filter(|&cycle| cycles.header(cycle) == block);
        let around = headed.map_or(own, |cycle| cycles.parent(cycle));
        let next = around.map_or(&mut next_outside, |cycle| &mut next_in_cycle[cycle.index()]);
        positions[block] = *next;
        *next += headed.map_or(1, |cycle| cycles.blocks(cycle).len());
        if let Some(cycle) = headed {
            next_in_cycle[cycle.index()] = positions[block] + 1;
        }
    }
    positions
}
