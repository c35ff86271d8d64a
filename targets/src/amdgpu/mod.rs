//! AMDGPU.

mod arguments;
mod boundary;
mod branch;
pub mod function_info;
mod inline_constants;
pub mod kinds;
mod latency;
pub mod limits;
mod memory;
mod motion;
mod registers;
mod rewrite;
mod syntax;
mod target;
pub mod uniformity;
mod verify;
mod wait_counters;

crate::constants::target_facts!("amdgpu");

/// The back end.
pub struct Amdgpu;
