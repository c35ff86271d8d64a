//! What has to run before a function counts as tested, and what has.

use rllc_mir::{Block, BlockId, Instr, MachineFunction};
use rustc_hash::FxHashSet;

use super::changes::Changed;
use super::lead::{is_trap, never_returns};
use crate::simulate::run::Machine;

/// Of one of the two functions.
pub(super) struct Coverage<'f> {
    pub function: &'f MachineFunction,
    pub unrun_instrs: Vec<Instr<'f>>,
    /// The blocks that a changed edge leads to.
    pub unrun_destinations: Vec<Block<'f>>,
    /// The blocks of the runs that count.
    pub blocks: FxHashSet<BlockId>,
}

/// Whether a block stands for `unreachable`, so that no defined run enters it.
fn is_dead_end(block: Block<'_>) -> bool {
    block.successors().is_empty()
        && !block.instrs().any(|instr| instr.is_call() || instr.is_terminator() || is_trap(instr))
}

impl<'f> Coverage<'f> {
    pub fn new(function: &'f MachineFunction, changed: &Changed) -> Self {
        let (mut unrun_instrs, mut unrun_destinations) = (Vec::new(), Vec::new());
        for block in function.blocks().filter(|&block| !is_dead_end(block)) {
            unrun_destinations.extend(changed.destinations.contains(&block.id()).then_some(block));
            for instr in block.instrs() {
                unrun_instrs.extend(changed.instrs.contains(&instr.id()).then_some(instr));
                if instr.is_call() && never_returns(instr) {
                    break;
                }
            }
        }
        Self { function, unrun_instrs, unrun_destinations, blocks: FxHashSet::default() }
    }

    pub fn missing(&self) -> usize {
        self.unrun_instrs.len() + self.unrun_destinations.len()
    }

    /// Counts the last run of a machine, which has the function at a position.
    pub fn add(&mut self, machine: &Machine<'f>, position: usize) {
        self.unrun_instrs.retain(|&instr| machine.instr_runs(position, instr) == 0);
        self.unrun_destinations.retain(|block| machine.block_runs(position, block.id()) == 0);
        let blocks = self.function.blocks().map(Block::id);
        self.blocks.extend(blocks.filter(|&block| machine.block_runs(position, block) > 0));
    }

    /// The edges that a search should try next: those into blocks that have not run and lead to something missing.
    /// A block that has run in part has an edge to itself.
    pub fn frontier(&self) -> Vec<(BlockId, BlockId)> {
        let mut pending: Vec<BlockId> = self.unrun_instrs.iter().map(|instr| instr.block_id()).collect();
        pending.extend(self.unrun_destinations.iter().map(|block| block.id()));
        let (mut seen, mut edges) = (FxHashSet::default(), Vec::new());
        while let Some(block) = pending.pop() {
            if !seen.insert(block) {
                continue;
            }
            edges.push((block, block));
            if !self.blocks.contains(&block) {
                let predecessors = self.function.block(block).predecessors();
                edges.extend(predecessors.iter().map(|&from| (from, block)));
                pending.extend(predecessors.iter().filter(|from| !self.blocks.contains(from)));
            }
        }
        edges
    }
}
