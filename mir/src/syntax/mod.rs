//! MIR as it is written, for any target and LLVM version.
//!
//! The tree is made of slices of the input and loses nothing: comments, spacing, unknown opcodes,
//! operands and header keys, and lines that do not parse are all in it, and its `Display` gives the
//! input back. To change a file, collect [`Edits`] to its slices.

mod body;
mod dump;
mod edits;
mod file;
mod header;
mod header_defaults;
mod references;
mod renumber;
mod respell;
mod spelling;
mod successors;
#[cfg(test)]
mod tests;

pub use body::{Block, Body, Part, Role, Statement, StatementKind};
pub use dump::{DUMP_END, DUMP_START, Dump, dumps, without_slot_indexes};
pub use edits::Edits;
pub use file::{File, Function, Piece};
pub use header::{Entry, entries, flow_tokens};
pub use header_defaults::HeaderDefaults;
pub use references::{Entity, Reference, references};
pub use renumber::renumber;
pub use respell::{Spelling, as_written, respell};
pub use spelling::{canonical_name, canonical_string, respell_numbers};
pub use successors::Successor;
