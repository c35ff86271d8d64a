//! LLVM's Machine IR, without LLVM.

#[doc(hidden)]
pub mod analysis;
mod diagnostic;
#[doc(hidden)]
pub mod facts;
mod ids;
mod ir;
mod lane_mask;
#[doc(hidden)]
pub mod module;
#[doc(hidden)]
pub mod sched_model;
mod source;
pub mod subtarget;
#[doc(hidden)]
pub mod syntax;
mod target;
#[doc(hidden)]
pub mod text;
mod triple;

pub use diagnostic::{Diagnostic, Severity, did_you_mean};
pub use ids::*;
pub use ir::*;
pub use lane_mask::LaneMask;
pub use source::{Source, Span};
pub use target::*;
pub use text::print::PrintOptions;
pub use text::{MirFile, SubtargetSource};
