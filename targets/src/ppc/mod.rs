//! PowerPC.

mod abi;
mod boundary;
mod branch;
mod latency;
mod memory;
mod motion;
mod registers;
mod rewrite;
mod target;
mod values;
mod verify;

pub(crate) use abi::abi;

crate::common::constants::target_facts!("ppc");

/// The back end.
pub struct PowerPc;

impl rllc_mir::TargetSyntax for PowerPc {}
