//! X86.

mod abi;
mod boundary;
mod branch;
mod calls;
mod encoding;
pub(crate) mod folding;
mod function_info;
mod latency;
mod memory;
mod motion;
mod null_checks;
mod registers;
mod rewrite;
mod target;
pub(crate) mod unfolding;
mod values;
mod verify;

pub(crate) use abi::abi;

crate::common::constants::target_facts!("x86");

/// The back end.
pub struct X86;

impl rllc_mir::TargetSyntax for X86 {}
