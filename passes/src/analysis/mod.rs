//! What passes need to know of a function, beyond its control flow.

#[doc(hidden)]
pub mod alias;
pub(crate) mod callee_saved;
pub(crate) mod constant_regs;
#[doc(hidden)]
pub mod liveness;
#[doc(hidden)]
pub mod pressure;
#[doc(hidden)]
pub mod uniformity;
