//! PowerPC.

crate::constants::target_facts!("ppc");
