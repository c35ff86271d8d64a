//! What the passes do only for RISC-V.

mod fusion;
pub(crate) mod load_store;
pub(crate) mod scheduling;
