//! What the passes do only for PowerPC.

mod fusion;
pub(crate) mod scheduling;
