//! AArch64.

mod abi;
mod boundary;
mod branch;
mod calls;
mod fold;
mod function_info;
mod immediates;
mod latency;
mod memory;
#[doc(hidden)]
pub mod memory_pairs;
mod memory_sums;
mod motion;
mod null_checks;
mod registers;
mod shifts;
mod syntax;
mod target;
mod values;
mod verify;

pub(crate) use abi::abi;

crate::common::constants::target_facts!("aarch64");

/// The back end.
pub struct AArch64;

crate::common::commuting::commutes_by_table!(AArch64);
