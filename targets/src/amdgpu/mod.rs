//! AMDGPU.

mod memory;

crate::constants::target_facts!("amdgpu");

/// The back end.
pub struct Amdgpu;
