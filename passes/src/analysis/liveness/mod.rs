//! Where registers are live: between blocks, along a block, and in a region that is being reordered.

mod blocks;
mod components;
mod cursor;
mod intervals;
mod kills;
mod physical;
mod reg_sets;

pub use blocks::{BlockLiveness, Grain, TooManyLiveRanges};
pub(crate) use components::split_separate_components;
pub use cursor::{LiveCursor, VirtRegOrUnit};
pub use intervals::{Access, LiveIntervals, allocatable_units};
pub(crate) use kills::{clear_kills, clear_kills_until};
pub use kills::{clear_stale_kills, recompute_kills};
pub use physical::{LivePhysRegs, LiveRegUnits, LivenessQuirks, PhysLiveness, successor_live_in_units};
pub use reg_sets::{PhysRegStorage, RegSet, RegUnitSet, live_in_units, mask_clobbers_unit};
