//! AArch64.

mod memory;
mod memory_pairs;
mod registers;
mod target;

crate::constants::target_facts!("aarch64");

/// The back end.
pub struct AArch64;
