//! The seven targets.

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
