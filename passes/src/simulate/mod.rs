//! Running code: on a model of the processor, and for its results.

#[doc(hidden)]
pub mod mca;
pub mod run;
