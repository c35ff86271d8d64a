//! AArch64.

crate::constants::target_facts!("aarch64");
