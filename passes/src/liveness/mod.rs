//! Where registers are live: between blocks, along a block, and in a region that is being reordered.

mod blocks;
mod cursor;
mod intervals;
mod kills;

pub use blocks::{BlockLiveness, Grain, TooManyLiveRanges};
pub use cursor::{Holder, LiveCursor};
pub use intervals::{Access, Intervals, allocatable_units};
pub use kills::{clear_stale_kills, recompute_kills};

use rllc_mir::{Block, RegUnit};

/// The units of physical registers that are live into a block's successors. Some may come twice.
pub fn live_out_units(block: Block<'_>) -> impl Iterator<Item = RegUnit> {
    let function = block.function();
    let live_ins = block.successors().iter().flat_map(|&successor| function.block(successor).live_ins());
    live_ins.flat_map(|live| {
        let units = function.facts().reg_units_with_lanes(live.reg);
        units.filter(|&(_, lanes)| (lanes & live.lanes).any()).map(|(unit, _)| unit)
    })
}
