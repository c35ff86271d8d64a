//! The seven targets.
