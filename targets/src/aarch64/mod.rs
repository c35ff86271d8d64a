//! AArch64.

mod memory;
mod memory_pairs;

crate::constants::target_facts!("aarch64");

/// The back end.
pub struct AArch64;
