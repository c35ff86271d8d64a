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
//!
//! # Writing a pass
//!
//! A pass is a function that edits a [`MachineFunction`](rllc_mir::MachineFunction), and reports through its
//! [`PassContext`]. This one replaces each copy between virtual registers by its source.
//!
//! ```
//! use rllc_mir::{Diagnostic, MachineFunction, Properties};
//! use rllc_passes::{Pass, PassContext, Pipeline, Report};
//!
//! fn remove_copies(function: &mut MachineFunction, context: &mut PassContext<'_>) -> Result<(), Diagnostic> {
//!     // Views borrow the function, so keep ids while editing.
//!     let copies: Vec<_> = function.instrs().filter(|instr| instr.is_copy()).map(|copy| copy.id()).collect();
//!     for copy in copies {
//!         let whole_virtual = |index| {
//!             let operand = function.instr(copy).operand(index)?.as_reg()?;
//!             operand.reg.virt().filter(|_| !operand.sub_reg.is_part())
//!         };
//!         if let (Some(result), Some(source)) = (whole_virtual(0), whole_virtual(1))
//!             && function.replace_all_uses(result, source).is_ok()
//!         {
//!             function.erase(copy);
//!             context.count("copies removed", 1);
//!         }
//!     }
//!     Ok(())
//! }
//!
//! let pass = Pass::new("copies", "Remove copies", remove_copies).requires(Properties::IS_SSA);
//! let snippet = rllc_targets::Snippet::parse("riscv64", "%0:gpr = ADDI $x0, 1\n%1:gpr = COPY %0\n$x10 = ADD %1, %1")?;
//! let (mut function, mut report) = (snippet.function().clone(), Report::default());
//! assert_eq!(Pipeline::new([pass]).run(&mut function, &mut report), Ok(()));
//!
//! assert!(function.to_string().contains("$x10 = ADD %0, %0"));
//! assert_eq!(report.statistics[&("copies", "copies removed")], 1);
//! # Ok::<(), rllc_targets::SnippetError>(())
//! ```
//!
//! `examples/own_pass.rs` runs a pass on a whole file, and verifies its work. The `rllc` package has
//! `examples/hoist_invariants.rs`, which uses the analyses of the [`PassContext`] and adds its pass to the command.

#![warn(missing_docs)]
// Opcodes keep LLVM's spelling, in patterns too.
#![allow(non_upper_case_globals)]

mod analysis;
mod check;
mod manager;
mod registry;
mod simulate;
mod target;
mod transform;
#[doc(hidden)]
pub mod translate;
mod utils;

#[doc(hidden)]
pub use analysis::{alias, liveness, pressure, uniformity};
#[doc(hidden)]
pub use check::api as semantic_check;
#[doc(hidden)]
pub use check::equivalence as motion_check;
pub use check::verifier::verify;
pub use manager::analyses::Liveness;
pub use manager::options::{OptionError, OptionKind, Options, PassOption};
pub use manager::pass::{Pass, PassContext, PassFn};
pub use manager::pipeline::{Pipeline, Step};
pub use manager::report::{Remark, RemarkKind, Report};
pub use registry::{find_pass, passes};
#[doc(hidden)]
pub use simulate::mca;
pub use simulate::run;
#[doc(hidden)]
pub mod sched {
    pub use crate::registry::scheduler_for;
    pub use crate::transform::sched::*;
}
#[doc(hidden)]
pub use utils::{debug_location, sequence};
