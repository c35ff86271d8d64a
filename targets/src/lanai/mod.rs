//! Lanai.

crate::constants::target_facts!("lanai");
