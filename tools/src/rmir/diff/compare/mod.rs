//! Comparing two [`Listing`](super::read::Listing)s.
//!
//! Heuristics decide which lines and names correspond, and so how short the report is. They never
//! decide that something is equal: that takes equal forms, in the same order and the same blocks,
//! under one renumbering of the whole function that is one to one.

mod changes;
mod fields;
mod file;
mod matching;
mod naming;
mod pairing;
mod section;
mod splits;
mod weakening;

pub(crate) use file::{compare_files, compare_functions, compare_plain_lines};

use super::read::Ignored;

const OLD: usize = 0;
const NEW: usize = 1;

#[derive(Clone, Copy, Default)]
pub(crate) struct Options {
    pub(crate) ignored: Ignored,
    pub(crate) ignore_checks: bool,
    /// Both sides come from one run of llc, so a register keeps its number.
    pub(crate) stable_names: bool,
    /// How many equal lines are kept around a change.
    pub(crate) context: usize,
    /// Whether to keep the control-flow graph of a function that differs.
    pub(crate) graphs: bool,
}
