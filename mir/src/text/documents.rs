//! Cutting a file into its YAML documents, and a function's document into header and body.
//!
//! Every piece is a slice of the file, so positions stay exact and the big scalars never pass through YAML.

use super::scan::{self, equal};
use crate::{Diagnostic, Span};

/// The lines of a text, without their line feeds. A carriage return stays, and counts as a blank.
#[inline]
pub fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    let mut rest = text;
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', rest.as_bytes()).or((!rest.is_empty()).then_some(rest.len()))?;
        let line = &rest[..end];
        rest = rest.get(end + 1..).unwrap_or(&rest[end..]);
        Some(line)
    })
}

/// The number of spaces that a line starts with.
#[inline]
pub fn indentation(line: &str) -> usize {
    line.bytes().take_while(|&byte| byte == b' ').count()
}

/// A text without the spaces that it starts with.
#[inline(always)]
pub(crate) fn after_spaces(mut text: &str) -> &str {
    loop {
        text = &text[scan::few_spaces(text.as_bytes())..];
        if !text.starts_with(' ') {
            return text;
        }
    }
}

/// Whether a line is neither blank nor a YAML comment.
#[inline]
pub fn has_content(line: &str) -> bool {
    !matches!(line.trim_ascii_start().bytes().next(), None | Some(b'#'))
}

/// Whether a line of the embedded IR is a YAML comment. A debug record starts with `#` too, and so does a
/// function's attribute group on a line of its own.
pub fn is_comment_in_ir(line: &str) -> bool {
    match line.trim_ascii_start().as_bytes() {
        [b'#', b'd', b'b', b'g', b'_', ..] | [b'#', b'0'..=b'9', ..] => indentation(line) == 0,
        text => text.starts_with(b"#"),
    }
}

/// Where `part`, a slice of `whole`, starts in it.
#[inline]
pub fn offset_in(whole: &str, part: &str) -> usize {
    Span::within(whole, part).start as usize
}

/// Refuses a file whose lines end in a carriage return alone, which would read as one line.
pub fn check_line_ends(text: &str) -> Result<(), Diagnostic> {
    let first_line = lines(text).next().unwrap_or_default().trim_ascii_end();
    let Some(at) = first_line.find('\r') else { return Ok(()) };
    let error = Diagnostic::error(Span::within(text, &first_line[at..=at]), "this line ends in CR alone");
    Err(error.with_help("save the file with LF or CRLF line ends"))
}

/// One YAML document that is not empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Document<'a> {
    /// A block scalar: the lines of the embedded IR, still indented.
    Ir(&'a str),
    /// A mapping: the lines of one function.
    Function(&'a str),
}

/// Where the lines start that begin or end a document: `---` and `...`.
pub fn markers(text: &str) -> Vec<usize> {
    let is_marker = |&at: &usize| match &text.as_bytes()[at..] {
        [b'-', b'-', b'-', rest @ ..] | [b'.', b'.', b'.', rest @ ..] => {
            rest.first().is_none_or(u8::is_ascii_whitespace)
        }
        _ => false,
    };
    let candidates =
        std::iter::once(0).chain(scan::lines_starting(text, |first| equal(first, b'-') | equal(first, b'.')));
    candidates.filter(is_marker).collect()
}

/// The documents of a file, in order. What lies between them is markers, comments and blank lines.
pub fn documents(text: &str) -> Vec<Document<'_>> {
    let markers = markers(text);
    let starts = std::iter::once(0).chain(markers.iter().map(|at| at + 3));
    let ends = markers.iter().copied().chain([text.len()]);
    starts.zip(ends).filter_map(|(start, end)| classify(&text[start..end])).collect()
}

fn classify(text: &str) -> Option<Document<'_>> {
    let first = lines(text)
        .find(|line| has_content(line) && !line.starts_with("%YAML") && !line.starts_with("%TAG"))?;
    let start = offset_in(text, first);
    let is_folded_ir = || opens_block_scalar(first, '>') && !folds_a_comment(&text[start + first.len()..]);
    Some(if opens_block_scalar(first, '|') || is_folded_ir() {
        Document::Ir(text.get(start + first.len() + 1..).unwrap_or(&text[text.len()..]))
    } else {
        Document::Function(&text[start..])
    })
}

/// Whether a folded YAML scalar would change the IR. Folding joins neighbouring lines at the margin with a
/// space, so a line that follows a `;` comment becomes part of the comment.
fn folds_a_comment(ir: &str) -> bool {
    let is_filled = |line: &&str| !line.trim_ascii().is_empty();
    let margin = lines(ir).find(is_filled).map(indentation);
    let is_folded = |line: &str| is_filled(&line) && Some(indentation(line)) == margin;
    lines(ir)
        .zip(lines(ir).skip(1))
        .any(|(line, next)| line.contains(';') && is_folded(line) && is_folded(next))
}

/// Whether the text is the `style`, `|` or `>`, with any tag, anchor, indicators and comment.
fn opens_block_scalar(text: &str, style: char) -> bool {
    let mut text = text.trim_ascii_start();
    while text.starts_with(['!', '&']) {
        text = text.trim_start_matches(|c: char| !c.is_ascii_whitespace()).trim_ascii_start();
    }
    text.strip_prefix(style)
        .is_some_and(|rest| !has_content(rest.trim_start_matches(|c| matches!(c, '+' | '-' | '1'..='9'))))
}

fn is_only_properties(line: &str) -> bool {
    line.split_ascii_whitespace().all(|word| word.starts_with(['!', '&']))
}

/// A function's document, cut around its `body:` key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionText<'a> {
    /// The whole document.
    pub whole: &'a str,
    /// The YAML before the key.
    pub before: &'a str,
    /// The line `body: |`, or nothing.
    pub key: &'a str,
    /// The lines of the body, still indented, with any `#` comments among and after them.
    pub body: &'a str,
    /// The YAML after the body.
    pub after: &'a str,
}

impl<'a> FunctionText<'a> {
    /// Cuts a document. A `body` that is not a literal block scalar stays in the header.
    pub fn new(whole: &'a str) -> Self {
        // A tag or an anchor may stand before the first key, on the line of the `---`.
        let first_key = lines(whole).find(|line| has_content(line) && !is_only_properties(line));
        let key_indent = indentation(first_key.unwrap_or(whole));
        let end = &whole[whole.len()..];
        let key = memchr::memmem::find_iter(whole.as_bytes(), "body").find_map(|at| {
            let quote = ["\"", "'"].into_iter().find(|quote| whole[..at].ends_with(quote)).unwrap_or("");
            let start = at.checked_sub(key_indent + quote.len())?;
            if start != 0 && whole.as_bytes()[start - 1] != b'\n' {
                return None;
            }
            let line = lines(whole.get(start..)?).next()?;
            let value =
                line.get(at - start + 4..)?.strip_prefix(quote)?.trim_ascii_start().strip_prefix(':')?;
            (indentation(line) == key_indent && opens_block_scalar(value, '|')).then_some(line)
        });
        let Some(key) = key else { return Self { whole, before: whole, key: end, body: end, after: end } };
        let key_start = offset_in(whole, key);
        let rest = whole.get(key_start + key.len() + 1..).unwrap_or(end);
        let outdented = |line: &&str| {
            line.as_bytes().get(..=key_indent).is_none_or(|start| start.iter().any(|&b| b != b' '))
        };
        // Where the keys are indented, only an empty line is sure to be none.
        let never_starts_key = if key_indent == 0 { b' ' } else { b'\n' };
        let candidates = scan::lines_starting(rest, |first| !equal(first, never_starts_key));
        let next_key = (std::iter::once(0).chain(candidates))
            .filter_map(|start| lines(&rest[start..]).next())
            .find(|line| outdented(line) && has_content(line));
        let (body, after) = rest.split_at(next_key.map_or(rest.len(), |line| offset_in(rest, line)));
        Self { whole, before: &whole[..key_start], key, body, after }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_are_optional_at_both_ends_and_comments_make_no_document() {
        let text = "# RUN\n--- |\n  ir\n...\n# note\n---\nname: a\n---\r\nname: b";
        let expected =
            [Document::Ir("  ir\n"), Document::Function("name: a\n"), Document::Function("name: b")];
        assert_eq!(documents(text), expected);
        assert_eq!(documents("name: a\n...x: 1\n"), [Document::Function("name: a\n...x: 1\n")]);
    }

    #[test]
    fn folded_ir_is_read_unless_a_comment_would_swallow_a_line() {
        assert_eq!(documents("--- >\n  ; note\n\n  a\n  b\n"), [Document::Ir("  ; note\n\n  a\n  b\n")]);
        assert!(matches!(documents("--- >\n  ; note\n  a\n")[..], [Document::Function(_)]));
    }

    #[test]
    fn the_body_ends_at_the_next_key_and_not_at_a_comment() {
        let text = FunctionText::new("name: body\nbody: |- # c\n  bb.0:\n# note\n\n    NOP\nisSSA: true\n");
        assert_eq!(text.before, "name: body\n");
        assert_eq!(text.body, "  bb.0:\n# note\n\n    NOP\n");
        assert_eq!(text.after, "isSSA: true\n");
    }
}
