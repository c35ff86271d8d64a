//! Reading a long header that somebody is editing. Nearly all of it is rows of `registers` in the printer's form, and
//! the YAML library would take longer over those than the reader takes over the body.

use std::borrow::Cow;

use super::{Node, Value, direct, general};
use crate::text::documents::FunctionText;
use crate::{Diagnostic, Span};

/// With fewer rows the library is quick enough.
const MANY_ROWS: usize = 200;

/// As [`super::read_header`], but the library does not see the rows that the direct path can read.
pub(crate) fn read_edited_header<'a>(file: &'a str, text: &FunctionText<'a>) -> Result<Node<'a>, Diagnostic> {
    if let Some(header) = direct::read(file, text) {
        return Ok(header);
    }
    let rows = direct::plain_register_rows(file, text.before);
    // The first row stays, so that the library still sees a list.
    let Some((_, rows)) = rows.split_first().filter(|_| rows.len() >= MANY_ROWS) else {
        return general::read(file, text);
    };
    let omitted = Vec::from_iter(rows.iter().map(|(span, _)| *span));
    let mut header = general::read_without(&omitted, "\t", file, text)?;
    let Some(items) = list_of_registers(&mut header) else { return general::read(file, text) };
    let scalar =
        |text: &'a str| Node { value: Value::Scalar(Cow::Borrowed(text)), span: Span::within(file, text) };
    for (span, row) in rows {
        let fields = [("id", row.id), ("class", row.class), ("preferred-register", row.hint)];
        items.push(Node {
            value: Value::Map(fields.map(|(key, value)| (scalar(key), scalar(value))).into()),
            span: *span,
        });
    }
    items.sort_by_key(|item| item.span.start);
    Ok(header)
}

fn list_of_registers<'n, 'a>(header: &'n mut Node<'a>) -> Option<&'n mut Vec<Node<'a>>> {
    let Value::Map(entries) = &mut header.value else { return None };
    let (_, list) = entries.iter_mut().find(|(key, _)| key.text() == Ok("registers"))?;
    if let Value::List(items) = &mut list.value { Some(items) } else { None }
}
