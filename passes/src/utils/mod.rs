//! Edits and caps that several passes share.

pub(crate) mod block_heads;
pub(crate) mod budget;
#[doc(hidden)]
pub mod debug_location;
pub(crate) mod debug_values;
pub(crate) mod edges;
pub(crate) mod phis;
#[doc(hidden)]
pub mod sequence;
