//! AMDGPU.

mod abi;
mod address_spaces;
mod addressing;
mod arguments;
mod boundary;
mod branch;
mod calls;
mod convention;
mod exec_mask;
pub mod function_info;
mod info_values;
pub mod inline_constants;
pub mod kinds;
mod latency;
pub mod limits;
mod memory;
mod motion;
mod operands;
pub(crate) mod registers;
mod rewrite;
mod syntax;
mod target;
pub mod uniformity;
mod values;
mod verify;
mod wait_counters;
mod wait_masks;

pub(crate) use abi::abi;

crate::common::constants::target_facts!("amdgpu");

/// The back end.
pub struct Amdgpu;
