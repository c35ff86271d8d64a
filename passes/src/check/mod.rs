//! Judging a function: its form, and whether it does what another does.

#[doc(hidden)]
pub mod equivalence;
pub(crate) mod verifier;
