//! What the passes do only for RISC-V.

mod fusion;
pub(crate) mod scheduling;
