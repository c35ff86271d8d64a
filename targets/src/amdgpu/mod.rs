//! AMDGPU.

mod arguments;
mod branch;
pub mod function_info;
pub mod limits;
mod memory;
mod motion;
mod registers;
mod target;

crate::constants::target_facts!("amdgpu");

/// The back end.
pub struct Amdgpu;
