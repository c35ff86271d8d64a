//! RISC-V.

crate::constants::target_facts!("riscv");
