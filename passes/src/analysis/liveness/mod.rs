//! Where registers are live: between blocks, along a block, and in a region that is being reordered.

mod blocks;
mod cursor;
mod intervals;
mod kills;
mod units;

pub use blocks::{BlockLiveness, Grain, TooManyLiveRanges};
pub use cursor::{Holder, LiveCursor};
pub use intervals::{Access, Intervals, allocatable_units};
pub use kills::{clear_stale_kills, recompute_kills};
pub use units::{LiveUnits, live_out_units};
