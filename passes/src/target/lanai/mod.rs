//! What the passes do only for Lanai.

pub(crate) mod scheduling;
