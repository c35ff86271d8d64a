//! Machine passes.
