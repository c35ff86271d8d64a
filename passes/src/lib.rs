//! Machine passes, the verifier and the analyses that they share.

// Opcodes keep LLVM's spelling, in patterns too.
#![allow(non_upper_case_globals)]

mod aarch64;
#[doc(hidden)]
pub mod alias;
mod amdgpu;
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
