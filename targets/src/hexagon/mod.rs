//! Hexagon.

crate::constants::target_facts!("hexagon");
