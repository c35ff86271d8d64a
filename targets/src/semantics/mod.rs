//! What instructions compute. `docs/semantics.md` describes the tables in `semantics/` and their language.
//!
//! [`Semantics::expand`] evaluates an instruction's rule as far as its operands allow. Immediates, widths and
//! lanes are resolved then, and what is left is a [`Meaning`]: effects over a graph of [`Term`]s, whose leaves
//! are the state before the instruction. The interpreter compiles meanings, and the checker may rewrite them.

#![allow(missing_docs)]

mod abi;
mod addresses;
mod apply;
mod arithmetic;
mod builtins;
mod convention;
mod expand;
mod float;
mod language;
mod meaning;
mod operands;
mod tables;
mod terms;
#[cfg(test)]
mod tests;
mod wide;

pub use abi::{Abi, BooleanContents, Initial, Link, RegisterSpan, Rest, VaField};
pub use arithmetic::{evaluate, mask, signed};
pub use convention::{Convention, Passed, Passing};
pub use expand::{NoSemantics, Semantics};
pub use float::NanRule;
pub use language::{Op, Shape};
pub use meaning::{Action, BulkMemory, Effect, Meaning, RegisterRef};
pub use terms::{MAX_SCALAR_BITS, Term, TermId, Terms};
