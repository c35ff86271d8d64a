//! Judging a function: its form, and whether it does what another does.

#[doc(hidden)]
pub mod equivalence;
#[allow(missing_docs)]
mod testing;
#[allow(missing_docs)]
pub(crate) mod verdict;
pub(crate) mod verifier;

/// The whole check, for our own commands.
pub mod api {
    pub use super::testing::{Effort, Inputs, Observation, Replayed, Scope, replay};
    pub use super::verdict::{Counterexample, Files, Judgement, Pending, check_function, test_function};
}
