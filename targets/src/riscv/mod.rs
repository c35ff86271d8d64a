//! RISC-V.

mod abi;
mod boundary;
mod branch;
mod calls;
mod function_info;
pub(crate) mod immediates;
mod latency;
mod memory;
mod motion;
mod registers;
mod rewrite;
mod syntax;
mod target;
mod values;
mod verify;

pub(crate) use abi::abi;

crate::common::constants::target_facts!("riscv");

/// The back end.
pub struct RiscV;
