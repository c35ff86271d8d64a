//! Following values through physical registers, so that another allocation is a renumbering like any other.
//!
//! One register holds many values, so the name that may change is not the register but the *web*: the definitions
//! and uses that are joined because one may reach the other. Each side's webs are found on their own. If two
//! functions have the same lines under a one-to-one map of their webs, every use has the same definitions in both.
//!
//! A web is *fixed*, and must keep its register, if something other than the function's own operands can see it: an
//! argument, a result, what a call reads or clobbers, an implicit operand, or a line that is not understood.
//! The value that a callee-saved register has on entry may move to another such register, with its save and its
//! restores. Registers with a role, such as the stack pointer, are not followed at all and stay text.
//!
//! MIR says what calls and returns read. Assembly does not, so [`calls`] bounds it.

mod action;
mod blocks;
mod calls;
mod conventions;
mod example;
mod machine;
mod of_assembly;
mod of_mir;
mod walk;
mod webs;

pub(crate) use example::example;
pub(crate) use machine::Machine;
pub(crate) use of_assembly::AssemblyFlow;
pub(crate) use of_mir::MirFlow;
pub(crate) use webs::{Web, Webs, Word};
