//! Facts about a control-flow graph: orders, dominators, cycles and block frequencies.
//!
//! Each is a snapshot, to be computed again once edges change. None recurses.

mod control_flow;
mod cycles;
mod dominators;
mod exits;
mod frequency;
mod order;
mod soft_float;
#[cfg(test)]
mod tests;

pub use control_flow::ControlFlow;
pub use cycles::{CycleId, Cycles};
pub use dominators::DominatorTree;
pub use frequency::BlockFrequencies;
pub use order::reverse_post_order;
