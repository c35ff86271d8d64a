//! What the passes do only for AMDGPU.

pub(crate) mod scheduling;
