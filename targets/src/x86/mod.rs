//! X86.

crate::constants::target_facts!("x86");
