//! The analyses of the control-flow graph that the pass holds during a round, each fetched when a decision
//! first needs it.

use std::cell::OnceCell;
use std::sync::Arc;

use rllc_mir::analysis::{BlockFrequencies, CycleId, Cycles, DominatorTree};
use rllc_mir::{BlockId, InstrId, MachineFunction, Probability};

use crate::manager::analyses::Analyses;

pub(super) struct CfgInfo<'a> {
    analyses: &'a Analyses,
    pub dominators: Arc<DominatorTree>,
    post_dominators: OnceCell<Arc<DominatorTree>>,
    cycles: OnceCell<Arc<Cycles>>,
    divergent_exits: OnceCell<Vec<Option<InstrId>>>,
    // LLC-QUIRK: these are the frequencies of the graph as it was read, patched after each split. Computing
    // them again would round differently.
    frequencies: OnceCell<Arc<BlockFrequencies>>,
}

impl<'a> CfgInfo<'a> {
    pub fn new(function: &MachineFunction, analyses: &'a Analyses) -> Self {
        Self {
            analyses,
            dominators: function.dominators().clone(),
            post_dominators: OnceCell::new(),
            cycles: OnceCell::new(),
            divergent_exits: OnceCell::new(),
            frequencies: OnceCell::new(),
        }
    }

    pub fn post_dominators(&self, function: &MachineFunction) -> &DominatorTree {
        self.post_dominators.get_or_init(|| self.analyses.post_dominators(function))
    }

    pub fn cycles(&self, function: &MachineFunction) -> &Cycles {
        self.cycles.get_or_init(|| self.analyses.cycles(function))
    }

    pub fn frequencies(&self, function: &MachineFunction) -> &BlockFrequencies {
        self.frequencies.get_or_init(|| self.analyses.block_frequencies(function))
    }

    pub fn has_rough_frequencies(&self) -> bool {
        self.frequencies.get().is_some_and(|known| known.is_rough())
    }

    /// A branch at which lanes may leave a cycle in different iterations.
    pub fn divergent_exit(&self, function: &MachineFunction, cycle: CycleId) -> Option<InstrId> {
        let exits = self.divergent_exits.get_or_init(|| {
            let cycles = self.cycles(function);
            let mut exits = vec![None; cycles.iter().len()];
            for block in function.blocks() {
                let mut terminators = block.terminators();
                let Some(branch) = terminators.find(|&instr| function.target().is_divergent_branch(instr))
                else {
                    continue;
                };
                for left in block.successors().iter().flat_map(|&to| cycles.left_between(block.id(), to)) {
                    exits[left.index()] = Some(branch.id());
                }
            }
            exits
        });
        exits[cycle.index()]
    }

    /// Takes account of new blocks, each given after the source of the edge that it was put on.
    pub fn after_splits(&mut self, function: &MachineFunction, splits: &[(BlockId, BlockId)]) {
        let mut frequencies = std::mem::take(&mut self.frequencies);
        if let Some(frequencies) = frequencies.get_mut().map(Arc::make_mut) {
            for &(from, middle) in splits {
                let probability = function.block(from).probability_to(middle);
                frequencies.add_edge_block(from, middle, probability.unwrap_or(Probability::ZERO));
            }
        }
        *self = Self { frequencies, ..Self::new(function, self.analyses) };
    }
}
