//! Reads assembly into machine functions, and prints instructions as assembly. `docs/assembly.md` has the method.
//!
//! This crate serves `rmir`, and nothing in it is a stable interface.

#![doc(hidden)]

mod effects;
mod exits;
mod expression;
mod forms;
mod habits;
mod matcher;
mod printer;
mod read;
mod rows;
mod sections;
mod spellings;
mod syntax;
mod templates;
mod words;

pub use effects::{Access, Effects, Flow};
pub use read::{MarkedRegion, Program, read};
pub use rows::SyntaxText;
pub use syntax::Syntax;
pub use words::Piece;
