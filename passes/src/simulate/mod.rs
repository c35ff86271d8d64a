//! Running code on a model of the processor.

#[doc(hidden)]
pub mod mca;
