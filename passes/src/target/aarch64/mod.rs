//! What the passes do only for AArch64.

mod fusion;
pub(crate) mod load_store;
pub(crate) mod scheduling;
