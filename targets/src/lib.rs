//! The seven targets: AArch64, AMDGPU, X86, RISC-V, PowerPC, Hexagon and Lanai.
//!
//! [`Subtargets`] is what a file is read against, and a [`Snippet`] is the short way from a line of MIR to an
//! instruction.
//!
//! # Reading a file, and asking where it loads and stores
//!
//! ```
//! use rllc_mir::subtarget::Triple;
//! use rllc_mir::{MirFile, NoAnswer, Source};
//! use rllc_targets::Subtargets;
//!
//! let text = "
//! name: sum
//! body: |
//!   bb.0:
//!     $x2 = LDRXui $x1, 2
//!     $x0 = ADDXrr $x0, $x2
//! ";
//! let file = MirFile::new(Source::new("sum.mir", text))?;
//! let subtargets = Subtargets::new(Triple::new("aarch64"), "cortex-a55", "").expect("AArch64 is a target");
//! let function = file.read_function(0, &subtargets).map_err(|mut errors| errors.remove(0))?;
//!
//! let mut answers = function.instrs().map(|instr| instr.mem_access().map(|access| access.describe(instr)));
//! assert_eq!(answers.next(), Some(Ok("load [$x1 + 16], 8 bytes".to_owned())));
//! assert_eq!(answers.next(), Some(Err(NoAnswer::NotAnAccess)));
//! # Ok::<(), rllc_mir::Diagnostic>(())
//! ```
//!
//! [`MemAccess`](rllc_mir::MemAccess) has the parts of an address, and [`MemoryHooks`](rllc_mir::MemoryHooks)
//! lists the other queries.

#![warn(missing_docs)]
// Opcodes keep LLVM's spelling, in patterns too.
#![allow(non_upper_case_globals)]

#[doc(hidden)]
#[macro_use]
pub mod common;
mod facts_file;
mod lookup;
#[doc(hidden)]
pub mod lowering;
mod pack;
#[doc(hidden)]
pub mod semantics;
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

#[doc(hidden)]
pub use common::constants;
pub use facts_file::{FactsError, FactsFile};
#[doc(hidden)]
pub use facts_file::{FactsText, PackedFacts};
#[doc(hidden)]
pub use lookup::RISCV_ABIS;
pub use lookup::{ARCH_NAMES, Subtargets, TARGETS, target_for, triple_for_arch};
pub use snippet::{Snippet, SnippetError};
