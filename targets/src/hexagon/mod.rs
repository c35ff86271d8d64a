//! Hexagon.

mod abi;
mod boundary;
mod branch;
mod function_info;
mod latency;
mod memory;
mod motion;
mod registers;
mod target;
mod values;
mod verify;

pub(crate) use abi::abi;
#[doc(hidden)]
pub use latency::{in_cycles, is_hvx};

crate::common::constants::target_facts!("hexagon");

/// The back end.
pub struct Hexagon;

crate::common::commuting::commutes_by_table!(Hexagon);
impl rllc_mir::TargetSyntax for Hexagon {}
