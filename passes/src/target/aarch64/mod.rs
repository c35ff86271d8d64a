//! What the passes do only for AArch64.

mod fusion;
pub(crate) mod scheduling;
