//! What the passes do only for X86.

pub(crate) mod scheduling;
