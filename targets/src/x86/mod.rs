//! X86.

mod memory;

crate::constants::target_facts!("x86");

/// The back end.
pub struct X86;
