//! LLVM's Machine IR, without LLVM.
//!
//! A [`MirFile`] reads into [`MachineFunction`]s, given the subtargets of `rllc-targets`. Read a function
//! through the views [`Block`] and [`Instr`], change it through its own methods, and print it with `Display`.
//!
//! | To | Start at |
//! |---|---|
//! | Read a file | [`MirFile`]; the front page of `rllc-targets` has a whole example |
//! | Ask where an instruction loads or stores | [`Instr::mem_access`]; [`MemoryHooks`] lists the other queries |
//! | Follow a virtual register | [`MachineFunction::def_of`], [`MachineFunction::uses_of`] |
//! | Change a function | [`MachineFunction::insert`], [`MachineFunction::erase`], [`MachineFunction::replace_all_uses`] |
//! | Name an opcode, a register or a class | [`opcodes`], [`Subtarget::find_opcode`](subtarget::Subtarget::find_opcode) and its kin |
//! | Read or change branches | [`Block::analyze_branch`], [`MachineFunction::set_branch`] |
//! | Use the frame | [`MachineFunction::stack_objects`], [`MachineFunction::new_stack_object`] |
//! | Say where an error is | [`Diagnostic`], [`Source::line_column`] |
//! | Verify, or run a pass | `rllc-passes` |
//!
//! Finding a file's functions needs no target:
//!
//! ```
//! use rllc_mir::{MirFile, Source};
//!
//! let file = MirFile::new(Source::new("two.mir", "---\nname: f\n---\nname: g\n"))?;
//! assert_eq!(file.function_count(), 2);
//!
//! let source = std::sync::Arc::new(Source::new("ir.ll", "# a comment\ndefine void @f()"));
//! let error = MirFile::new(source.clone()).err().expect("LLVM IR is not MIR");
//! assert_eq!(source.line_column(error.span.start), (2, 1));
//! # Ok::<(), rllc_mir::Diagnostic>(())
//! ```

pub mod analysis;
mod diagnostic;
#[doc(hidden)]
pub mod facts;
mod ids;
mod ir;
mod lane_mask;
#[doc(hidden)]
pub mod llvm_ir;
mod lookup;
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

pub use diagnostic::{Diagnostic, Severity, did_you_mean, suggested_names};
pub use ids::*;
pub use ir::*;
pub use lane_mask::LaneMask;
#[doc(hidden)]
pub use llvm_ir as module;
pub use lookup::opcodes;
#[doc(hidden)]
pub use source::LineOrigin;
pub use source::{Source, Span};
pub use target::*;
pub use text::print::PrintOptions;
pub use text::{MirFile, SubtargetSource};
