//! The `rllc` and `rmir` commands, as library functions.
//!
//! Each takes its arguments, without the program's name, and the [`Streams`] to talk through, and
//! returns its exit status. [`rllc_with_passes`] runs `rllc` with passes of your own.

mod input;
mod llc;
mod output;
mod rmir;
mod support;

pub use llc::{rllc, rllc_with_passes};
#[doc(hidden)]
pub use rmir::facts::Extraction;
pub use rmir::filecheck::{CheckError, FileCheck};
pub use rmir::rmir;
#[doc(hidden)]
pub use rmir::test::lit;
pub use support::streams::{Streams, run_as_process};
