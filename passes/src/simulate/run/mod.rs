//! Runs machine functions: generic MIR of any target, and selected MIR of the targets that have semantics.
//!
//! ```
//! use rllc_passes::run::{Argument, Run};
//!
//! let snippet = rllc_targets::Snippet::parse("aarch64", "$w0 = ADDWrr $w0, $w1\nRET_ReallyLR implicit $w0")?;
//! let functions = [snippet.function().clone()];
//! let arguments = [Argument::Integer(40), Argument::Integer(2)];
//! let outcome = Run::new(&functions, functions[0].name()).arguments(arguments).execute()?;
//! assert_eq!(outcome.result, Some(42));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The program never touches the host. What it cannot do, or does wrong, ends the run with a [`Stop`].

// A function is lowered when it is first called: `lower` and `emit` turn the meaning of each instruction into
// the micro-operations of `code`, over `slots` that hold all registers. `execute` runs any of them, and `fast`
// runs the common cases quickly. For the checker, `tape` records how values follow from inputs, and `steer` works
// back from a wanted value to them.
mod access;
mod bits;
mod calls;
mod code;
mod emit;
mod environment;
mod execute;
mod fast;
mod frames;
mod image;
mod library;
mod lower;
mod machine;
mod memory;
mod passing;
mod prune;
mod registers;
mod request;
mod slots;
mod steer;
mod stop;
mod tape;
#[cfg(test)]
mod tests;
mod value;

#[doc(hidden)]
pub use bits::Bits;
#[doc(hidden)]
pub use environment::{Access, Answer, Call, Computed, Environment, Isolated, Settings};
#[doc(hidden)]
pub use image::OPEN_MEMORY;
pub use machine::Limits;
#[doc(hidden)]
pub use machine::{Machine, Place};
pub use request::{Argument, BadRequest, BlockCount, Outcome, Run, Step, lacking_semantics};
pub use stop::{Stop, StopKind};
pub use value::Value;
pub(crate) use {frames::FrameObject, steer::Goal, tape::Decision};
