//! Cuts a file into labels, statements and comments.

use crate::expression::is_symbol_byte;
use crate::habits::Habits;

/// What these directives enclose is YAML, or settings in a syntax of their own.
const OPAQUE_BLOCKS: [&str; 3] = [".amdgpu_metadata", ".amdgpu_pal_metadata", ".amd_kernel_code_t"];

#[derive(Clone, Copy)]
pub(crate) enum Item<'t> {
    Label(&'t str),
    /// An instruction or a directive, without blanks around it. A `/* */` comment may be inside it.
    Statement(&'t str),
    /// Only those that start with `LLVM-MCA-` are kept.
    Marker(&'t str),
}

pub(crate) fn items(text: &str, habits: Habits) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    let bytes = text.as_bytes();
    // Only a statement's first colon can end a label.
    let (mut start, mut at, mut last_colon) = (0, 0, 0);
    while at <= bytes.len() {
        let byte = bytes.get(at).copied().unwrap_or(b'\n');
        let is_first = || text[start..at].trim_ascii().is_empty();
        let is_comment = Some(byte) == habits.comment_mark()
            || (byte == b'/' && bytes.get(at + 1) == Some(&b'/'))
            || (byte == b'#' && is_first());
        if is_comment || matches!(byte, b'\n' | b'\r' | b';') {
            let statement = text[start..at].trim();
            items.extend((!statement.is_empty()).then_some(Item::Statement(statement)));
            if is_comment {
                let end =
                    memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |length| at + length);
                items.extend(marker(&text[at + if byte == b'/' { 2 } else { 1 }..end]));
                at = end;
            }
            if OPAQUE_BLOCKS.contains(&statement) {
                at += block_length(&text[at..], statement);
            }
            start = at + 1;
        } else if byte == b'/' && bytes.get(at + 1) == Some(&b'*') {
            let end = text[at + 2..].find("*/").map_or(text.len(), |length| at + 2 + length);
            items.extend(marker(&text[at + 2..end]));
            let after = text.len().min(end + 2);
            if is_first() {
                start = after;
            }
            at = after - 1;
        } else if byte == b'"' {
            at += string_length(&bytes[at..]) - 1;
        } else if byte == b'\'' && bytes.get(at + 2) == Some(&b'\'') {
            at += 2;
        } else if byte == b':' && last_colon <= start {
            last_colon = at;
            if is_label(text[start..at].trim()) {
                items.push(Item::Label(text[start..at].trim()));
                start = at + 1;
            }
        }
        at += 1;
    }
    items
}

/// How far a text that follows `directive` runs up to the byte before the matching `.end_`, or else to its end.
fn block_length(text: &str, directive: &str) -> usize {
    match text.find(&format!(".end_{}", &directive[1..])) {
        Some(end) => end.saturating_sub(1),
        None => text.len(),
    }
}

fn marker(comment: &str) -> Option<Item<'_>> {
    let comment = comment.trim();
    comment.starts_with("LLVM-MCA-").then_some(Item::Marker(comment))
}

/// With its quotes. One that is not closed ends with its line.
fn string_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    while at < bytes.len() && bytes[at] != b'\n' {
        if bytes[at] == b'"' {
            return at + 1;
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at.min(bytes.len())
}

fn is_label(name: &str) -> bool {
    let is_quoted = name.len() > 1 && name.starts_with('"') && string_length(name.as_bytes()) == name.len();
    is_quoted || (!name.is_empty() && name.bytes().all(is_symbol_byte))
}

/// A statement with blanks in place of its `/* */` comments, so that offsets stay.
pub(super) fn without_comments(statement: &str) -> std::borrow::Cow<'_, str> {
    if !statement.contains("/*") {
        return statement.into();
    }
    let (mut text, mut rest) = (String::new(), statement);
    while let Some((before, after)) = rest.split_once("/*") {
        let length = after.find("*/").map_or(after.len(), |end| end + 2);
        text += before;
        text += &" ".repeat(length + 2);
        rest = &after[length..];
    }
    (text + rest).into()
}
