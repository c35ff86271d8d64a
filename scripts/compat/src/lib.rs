//! The surface of the last release, kept in `released/`: how it is recorded, and how it is checked.
//!
//! `main.rs` records it, and `tests/released.rs` checks today's code against it.

pub mod api;
pub mod flags;
pub mod json_keys;

/// What a command printed.
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

/// Runs a command line that starts with `rllc` or `rmir`, with nothing on standard input.
pub type Run<'a> = &'a dyn Fn(&[&str]) -> anyhow::Result<Printed>;
