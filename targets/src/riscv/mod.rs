//! RISC-V.

mod memory;

crate::constants::target_facts!("riscv");

/// The back end.
pub struct RiscV;
