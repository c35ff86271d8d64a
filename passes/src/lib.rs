//! Machine passes, the verifier and the analyses that they share.
//!
//! A [`Pipeline`] runs the toolkit's [`passes`], or a [`Pass`] of your own, on one function at a time.
//!
//! ```
//! use rllc_passes::{Pipeline, Report, find_pass, verify};
//!
//! let snippet = rllc_targets::Snippet::parse("riscv64", "%0:gpr = ADDI $x0, 1")?;
//! let mut function = snippet.function().clone();
//! assert_eq!(verify(&function), Ok(()));
//!
//! let pipeline = Pipeline::new(find_pass("dead-mi-elimination").copied());
//! assert_eq!(pipeline.run(&mut function, &mut Report::default()), Ok(()));
//! assert_eq!(function.instrs().count(), 0);
//! # Ok::<(), rllc_targets::SnippetError>(())
//! ```

// Opcodes keep LLVM's spelling, in patterns too.
#![allow(non_upper_case_globals)]

mod aarch64;
#[doc(hidden)]
pub mod alias;
mod amdgpu;
mod callee_saved;
mod constant_regs;
mod cse;
mod dead_instrs;
#[doc(hidden)]
pub mod debug_location;
mod edges;
mod gvn_sink;
mod hexagon;
mod lanai;
#[doc(hidden)]
pub mod liveness;
#[doc(hidden)]
pub mod mca;
#[doc(hidden)]
pub mod motion_check;
mod options;
mod pass;
mod phis;
mod pipeline;
mod postra_sink;
mod ppc;
#[doc(hidden)]
pub mod pressure;
mod registry;
mod report;
mod riscv;
#[doc(hidden)]
pub mod sched;
mod sink;
#[doc(hidden)]
pub mod uniformity;
mod verifier;
mod x86;

pub use options::{OptionError, OptionKind, Options, PassOption};
pub use pass::{Pass, PassContext, PassFn};
pub use pipeline::{Pipeline, Step};
pub use registry::{find_pass, passes};
pub use report::{Remark, RemarkKind, Report};
pub use verifier::verify;
