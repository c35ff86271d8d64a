//! What differs between two pieces of MIR, assembly or IR, renumbering aside.
//!
//! [`read`] turns the text of a pair of files into lines that can be compared,
//! [`compare`] makes a [`report`] of them, and [`show`] displays that.

mod command;
pub(crate) mod compare;
mod cycles;
mod measures;
mod pair;
pub(crate) mod read;
mod registers;
mod repeats;
pub(crate) mod report;
pub(crate) mod show;
mod summary;
mod targets;
#[cfg(test)]
mod tests;
mod verdicts;
mod view;

pub(super) use command::{Args, run};
pub(crate) use view::View;
