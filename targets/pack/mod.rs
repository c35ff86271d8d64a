//! The build script's parts. They read only committed text, so a fault in it stops the build with a panic.

mod blob;
pub mod classes;
pub mod commuting;
pub mod immediates;
pub mod layouts;
pub mod memory;
pub mod models;
pub mod opcodes;
pub mod processors;
pub mod registers;
pub mod symbols;
mod text;
pub mod uniformity;

pub use blob::{ABSENT, Blob, Bytes, bit_set};
pub use text::{Facts, Numbering, Row, number};
