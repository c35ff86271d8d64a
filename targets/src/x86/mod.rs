//! X86.

mod boundary;
mod branch;
mod latency;
mod memory;
mod motion;
mod registers;
mod rewrite;
mod target;
mod verify;

crate::constants::target_facts!("x86");

/// The back end.
pub struct X86;

pub(crate) use target::explicit_pointer_bits;
