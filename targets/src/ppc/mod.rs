//! PowerPC.

mod memory;

crate::constants::target_facts!("ppc");

/// The back end.
pub struct PowerPc;
