//! Lanai.

mod memory;

crate::constants::target_facts!("lanai");

/// The back end.
pub struct Lanai;
