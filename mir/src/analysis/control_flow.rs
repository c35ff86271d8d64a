//! The view of a function that the analyses need.

use crate::{Block, BlockId, MachineFunction};

/// A graph of blocks.
#[doc(hidden)]
pub trait ControlFlow {
    /// One more than the highest block id.
    fn block_count(&self) -> usize;
    /// Where execution starts, if there is any block.
    fn entry(&self) -> Option<BlockId>;
    /// Every block, in layout order.
    fn blocks(&self) -> impl Iterator<Item = BlockId>;
    /// Where a block may continue. The order decides ties in every analysis.
    fn successors(&self, block: BlockId) -> &[BlockId];
    /// The blocks that may continue at a block.
    fn predecessors(&self, block: BlockId) -> &[BlockId];
}

impl ControlFlow for MachineFunction {
    fn block_count(&self) -> usize {
        self.block_count()
    }

    fn entry(&self) -> Option<BlockId> {
        self.entry().map(Block::id)
    }

    fn blocks(&self) -> impl Iterator<Item = BlockId> {
        self.blocks().map(Block::id)
    }

    #[inline]
    fn successors(&self, block: BlockId) -> &[BlockId] {
        self.block(block).successors()
    }

    #[inline]
    fn predecessors(&self, block: BlockId) -> &[BlockId] {
        self.block(block).predecessors()
    }
}
