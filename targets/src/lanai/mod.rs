//! Lanai.

mod memory;
mod registers;
mod target;

crate::constants::target_facts!("lanai");

/// The back end.
pub struct Lanai;
