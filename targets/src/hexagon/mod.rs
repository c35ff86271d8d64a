//! Hexagon.

mod memory;

crate::constants::target_facts!("hexagon");

/// The back end.
pub struct Hexagon;
