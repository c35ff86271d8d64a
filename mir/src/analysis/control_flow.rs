//! The view of a function that the analyses need.

use crate::BlockId;

/// A graph of blocks.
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
