//! Whether a load may pass the blocks between its own and a join.

use rllc_mir::{BlockId, Instr, InstrId, MachineFunction};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Sinker;
use super::decisions::Cap;
use super::reason::Obstacle;
use super::stack_changes::StackChanges;
use super::store_index::{FEW_STORES, StoreIndex};
use crate::analysis::alias::AliasAnalysis;

/// What is known of the ways between pairs of blocks. Stores never sink, so it outlives a round.
pub(super) struct Crossings {
    pub aliases: AliasAnalysis,
    stores: FxHashMap<(BlockId, BlockId), Result<(StoreIndex, StackChanges), Obstacle>>,
    verdicts: FxHashMap<(InstrId, BlockId, BlockId), Result<(), Obstacle>>,
}

impl Crossings {
    pub fn new(aliases: AliasAnalysis) -> Self {
        Self { aliases, stores: FxHashMap::default(), verdicts: FxHashMap::default() }
    }

    /// To be called when a store has been replaced by one with another address.
    pub fn forget_stores(&mut self) {
        (self.stores, self.verdicts) = Default::default();
    }
}

impl Sinker<'_, '_> {
    /// Whether a load reads the same at the top of `to`, which its block dominates.
    pub(super) fn check_crossing(&mut self, load: Instr<'_>, to: BlockId) -> Result<(), Obstacle> {
        let (function, from) = (load.function(), load.block_id());
        if !self.cfg.post_dominators(function).dominates(to, from) {
            return Err(Obstacle::NotExamined);
        }
        if !self.crossings.stores.contains_key(&(from, to)) {
            let found =
                self.blocks_between(function, from, to).and_then(|blocks| self.stores_in(function, &blocks));
            if found.as_ref().is_ok_and(|(stores, _)| stores.len() > FEW_STORES) {
                self.decisions.reached(Cap::Stores);
            }
            let aliases = &self.crossings.aliases;
            let index = found.map(|(stores, changes)| (StoreIndex::new(function, aliases, stores), changes));
            self.crossings.stores.insert((from, to), index);
        }
        let Crossings { aliases, stores, verdicts } = &mut self.crossings;
        let (stores, changes) = stores[&(from, to)].as_ref().map_err(|&obstacle| obstacle)?;
        if let Some(change) = changes.obstacle_to(load, aliases) {
            return Err(Obstacle::StackFreed(change));
        }
        *verdicts.entry((load.id(), from, to)).or_insert_with(|| stores.check(aliases, load))
    }

    /// The blocks that `from` reaches and `to` post-dominates.
    /// LLC-QUIRK: in a cycle, the blocks before `from` count too.
    fn blocks_between(
        &self,
        function: &MachineFunction,
        from: BlockId,
        to: BlockId,
    ) -> Result<Vec<BlockId>, Obstacle> {
        let (post_dominators, cycles) = (self.cfg.post_dominators(function), self.cfg.cycles(function));
        let outermost = cycles.outermost_of(to);
        let shares_cycle = |block: &&BlockId| outermost.is_some_and(|cycle| cycles.contains(cycle, **block));
        let (mut found, mut seen) = (vec![from, to], FxHashSet::from_iter([from, to]));
        let mut next = 0;
        while let Some(&id) = found.get(next) {
            let block = function.block(id);
            let forward = if id == to { &[] } else { block.successors() };
            for &other in forward.iter().chain(block.predecessors().iter().filter(shares_cycle)) {
                if post_dominators.dominates(to, other) && seen.insert(other) {
                    found.push(other);
                    if found.len() - 2 > self.settings.load_block_limit {
                        return Err(Obstacle::TooManyBlocks(self.settings.load_block_limit));
                    }
                }
            }
            next += 1;
        }
        Ok(found.split_off(2))
    }

    fn stores_in(
        &self,
        function: &MachineFunction,
        blocks: &[BlockId],
    ) -> Result<(Vec<InstrId>, StackChanges), Obstacle> {
        let (mut stores, mut changes) = (Vec::new(), StackChanges::default());
        for &block in blocks {
            for (earlier, instr) in
                function.block(block).bundles().filter(|instr| !instr.is_debug_or_probe()).enumerate()
            {
                if earlier >= self.settings.load_instr_limit {
                    return Err(Obstacle::LongBlock(block, self.settings.load_instr_limit));
                } else if instr.is_call() || instr.has_ordered_memory_ref() {
                    return Err(Obstacle::Ordered(instr.id()));
                } else if instr.may_store() {
                    stores.push(instr.id());
                }
                changes.add(instr);
            }
        }
        Ok((stores, changes))
    }
}
