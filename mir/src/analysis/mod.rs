//! Facts about a control-flow graph: dominators, cycles, block frequencies and the edges that leave in mid-block.
//!
//! A pass gets them from its `PassContext`. Each is a snapshot, to be asked for again once edges change.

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

#[doc(hidden)]
pub use control_flow::ControlFlow;
pub use cycles::{CycleId, Cycles};
pub use dominators::DominatorTree;
#[doc(hidden)]
pub use exec_masks::{ExecMasks, OtherLanes};
pub use frequency::BlockFrequencies;
pub use mid_block_edges::MidBlockEdges;
#[doc(hidden)]
pub use order::reverse_post_order;
