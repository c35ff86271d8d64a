//! The seven targets: AArch64, AMDGPU, X86, RISC-V, PowerPC, Hexagon and Lanai.
//!
//! [`Subtargets`] is what a file is read against, and a [`Snippet`] is the short way from a line of MIR to an
//! instruction.
//!
//! ```
//! use rllc_mir::{MirFile, Source, subtarget::Triple};
//!
//! let file = MirFile::new(Source::new("f.mir", "name: f\nbody: |\n  bb.0:\n    $x0 = LDRXui $x1, 2\n"))?;
//! let subtargets = rllc_targets::Subtargets::new(Triple::new("aarch64"), "cortex-a55", "").expect("a known target");
//! let function = file.read_function(0, &subtargets).expect("well-formed text");
//! assert!(function.instrs().all(|instr| instr.may_load()));
//! # Ok::<(), rllc_mir::Diagnostic>(())
//! ```

// Opcodes keep LLVM's spelling, in patterns too.
#![allow(non_upper_case_globals)]

#[doc(hidden)]
#[macro_use]
pub mod constants;
mod frame;
mod lookup;
mod memory;
#[cfg(test)]
mod model_tests;
mod reserved;
mod snippet;
#[cfg(test)]
mod tests;

#[doc(hidden)]
pub mod aarch64;
#[doc(hidden)]
pub mod amdgpu;
#[doc(hidden)]
pub mod hexagon;
#[doc(hidden)]
pub mod lanai;
#[doc(hidden)]
pub mod ppc;
#[doc(hidden)]
pub mod riscv;
#[doc(hidden)]
pub mod x86;

pub use lookup::{ARCH_NAMES, Subtargets, TARGETS, target_for, triple_for_arch};
pub use snippet::{Snippet, SnippetError};
