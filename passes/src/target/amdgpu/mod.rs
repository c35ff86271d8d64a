//! What belongs to AMDGPU alone.

pub(crate) mod control_flow;
pub(crate) mod scheduling;
