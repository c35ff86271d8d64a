//! How often each block runs, estimated from edge probabilities, with llc's rounding.
//!
//! Inner loops come first. A loop's header gets a whole unit of "mass", which flows along the edges;
//! what does not come back tells how often the loop repeats. The loop then acts as a single node.

mod components;
mod flow;

use super::soft_float::SoftFloat;
use super::{ControlFlow, Cycles, DominatorTree};
use crate::{BlockId, IdMap, MachineFunction, Probability};

/// The hottest block's frequency is 2^54, which leaves room to add many.
const HOTTEST_LOG2: i64 = 54;

/// `value × probability`, rounded down.
fn scale_by_probability(value: u64, probability: Probability) -> u64 {
    u64::try_from(u128::from(value) * u128::from(probability.0) / u128::from(Probability::ONE.0))
        .unwrap_or(u64::MAX)
}

/// Relative execution counts: the hottest block has about 2^54, and only unreachable ones have 0.
#[derive(Clone, Debug)]
#[doc(alias = "MachineBlockFrequencyInfo")]
pub struct BlockFrequencies {
    by_block: IdMap<BlockId, u64>,
    is_rough: bool,
}

impl BlockFrequencies {
    /// `loops` are the natural loops, and `probability(block, n)` is that of a block's `n`th successor.
    /// `header_weight` is how often a profile saw a header of an irreducible cycle run.
    #[doc(hidden)]
    pub fn new(
        graph: &impl ControlFlow,
        loops: &Cycles,
        probability: impl Fn(BlockId, usize) -> Probability,
        header_weight: impl Fn(BlockId) -> Option<u64>,
    ) -> Self {
        let estimates = flow::estimate(graph, loops, probability, header_weight);
        let mut frequencies = IdMap::filled(graph.block_count(), 0);
        if let Some(hottest) = estimates.blocks.iter().map(|&(_, estimate)| estimate).max() {
            let factor = SoftFloat::power_of_two(HOTTEST_LOG2) / hottest;
            for (block, estimate) in estimates.blocks {
                frequencies[block] = (estimate * factor).to_integer().max(1);
            }
        }
        Self { by_block: frequencies, is_rough: estimates.has_dropped_exits }
    }

    /// The frequencies that a function's own edge probabilities give.
    #[doc(hidden)]
    pub fn of_function(function: &MachineFunction, dominators: &DominatorTree) -> Self {
        let loops = Cycles::natural_loops(function, dominators);
        let header_weight = |block| {
            function
                .ir()?
                .irreducible_header_weight(function.text(function.block(block).attributes().ir_block?))
        };
        Self::new(
            function,
            &loops,
            |block, index| function.block(block).probabilities()[index],
            header_weight,
        )
    }

    /// The frequency of a block.
    #[inline]
    pub fn of(&self, block: BlockId) -> u64 {
        self.by_block[block]
    }

    /// Whether so many edges leave nested loops that the rarer ones were ignored, to keep time linear.
    #[doc(hidden)]
    pub fn is_rough(&self) -> bool {
        self.is_rough
    }

    /// Gives a block that was put on an edge the frequency of that edge.
    #[doc(hidden)]
    pub fn add_edge_block(&mut self, from: BlockId, new_block: BlockId, probability: Probability) {
        self.by_block[new_block] = scale_by_probability(self.by_block[from], probability);
    }
}
