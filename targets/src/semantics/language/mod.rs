//! The syntax of the semantics tables. It uses only the standard library, because the build script includes
//! it to check the tables.

mod op;
mod parse;
mod patterns;
mod tokens;
mod tree;

pub use op::{Op, Shape};
pub use tree::{Builtin, Entry, Expr, Function, Span, Table};

/// The files of `semantics/` that every target's table starts with.
pub const SHARED_FILES: [&str; 2] = ["common", "generic"];
