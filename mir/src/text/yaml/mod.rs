//! The YAML of a function's header: a tree of strings that know their place, and llc's way of writing it.

mod direct;
mod edited;
mod fields;
mod general;
mod key_cursor;
mod writer;

use std::borrow::Cow;

pub use direct::RegisterRow;
pub(crate) use edited::read_edited_header;
pub use fields::{Fields, UnknownKey, integer, is_null, truth};
pub use general::quoted_length;
pub use writer::{Scalar, Writer};

use super::documents::FunctionText;
use crate::{Diagnostic, Span};

/// A YAML value. Scalars stay strings, as written.
#[derive(Clone, Debug)]
pub enum Value<'a> {
    Scalar(Cow<'a, str>),
    List(Vec<Node<'a>>),
    /// Keys, which are scalars, with their values.
    Map(Vec<(Node<'a>, Node<'a>)>),
    /// A `registers:` list in the printer's own form, which is most of a large header.
    Registers(Vec<RegisterRow<'a>>),
}

/// A value and its place in the file.
#[derive(Clone, Debug)]
pub struct Node<'a> {
    pub value: Value<'a>,
    pub span: Span,
}

/// Reads all of a function's keys but its body. `file` is the text that spans count from.
pub fn read_header<'a>(file: &'a str, text: &FunctionText<'a>) -> Result<Node<'a>, Diagnostic> {
    direct::read(file, text).map_or_else(|| general::read(file, text), Ok)
}

/// As [`read_header`], but a tab may indent, as it could in older versions of LLVM.
pub fn read_old_header<'a>(file: &'a str, text: &FunctionText<'a>) -> Result<Node<'a>, Diagnostic> {
    direct::read(file, text).map_or_else(|| general::read_without(&[], " ", file, text), Ok)
}

#[cfg(test)]
mod tests;
