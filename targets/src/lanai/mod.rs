//! Lanai.

mod abi;
mod boundary;
mod branch;
mod memory;
mod motion;
mod registers;
mod target;
mod values;
mod verify;

pub(crate) use abi::abi;

crate::common::constants::target_facts!("lanai");

/// The back end.
pub struct Lanai;

crate::common::commuting::commutes_by_table!(Lanai);

// The defaults serve for these.
impl rllc_mir::TargetLatency for Lanai {}
impl rllc_mir::TargetSyntax for Lanai {}
