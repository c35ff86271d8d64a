//! The pass manager: what a pass is, what it is given, and running several in order.

pub(crate) mod analyses;
pub(crate) mod options;
pub(crate) mod pass;
pub(crate) mod pipeline;
pub(crate) mod report;
