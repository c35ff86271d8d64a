//! AMDGPU.

crate::constants::target_facts!("amdgpu");
