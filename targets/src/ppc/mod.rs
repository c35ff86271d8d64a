//! PowerPC.

mod memory;
mod registers;
mod target;

crate::constants::target_facts!("ppc");

/// The back end.
pub struct PowerPc;
