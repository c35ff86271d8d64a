//! RISC-V.

mod memory;
mod registers;
mod target;

crate::constants::target_facts!("riscv");

/// The back end.
pub struct RiscV;
