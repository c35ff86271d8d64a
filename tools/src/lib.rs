//! The `rllc` and `rmir` commands, as library functions.
//!
//! Each takes its arguments, without the program's name, and the [`Streams`] to talk through, and
//! returns its exit status.

mod as_written;
mod block_form;
mod cfg;
mod check;
mod cli;
mod dag;
mod diff;
mod dot;
mod failure;
mod filecheck;
mod fmt;
mod header_defaults;
mod input;
mod io;
#[doc(hidden)]
pub mod lit;
mod llc;
mod mca;
mod mem;
mod output;
mod page;
mod process;
mod render;
mod rmir;
mod shrink;
mod streams;
mod syntax_input;
mod target_args;
mod trace;

pub use filecheck::{CheckError, FileCheck};
pub use llc::rllc;
pub use rmir::rmir;
pub use streams::{Streams, run_as_process};
