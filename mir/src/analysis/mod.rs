//! Facts about a control-flow graph: orders, dominators, cycles, block frequencies, the edges that
//! leave in mid-block, and the lanes that run each block.
//!
//! Each is a snapshot, to be computed again once edges change. None recurses.

mod control_flow;
mod cycles;
mod dominators;
mod exec_masks;
mod exits;
mod frequency;
mod mid_block_edges;
mod order;
mod soft_float;
#[cfg(test)]
mod tests;

pub use control_flow::ControlFlow;
pub use cycles::{CycleId, Cycles};
pub use dominators::DominatorTree;
pub use exec_masks::{ExecMasks, OtherLanes};
pub use frequency::BlockFrequencies;
pub use mid_block_edges::MidBlockEdges;
pub use order::reverse_post_order;
