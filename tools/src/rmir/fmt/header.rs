//! Laying out a header line by line, as llc does, which keeps its comments and its spelling.

use rllc_mir::syntax::flow_tokens;
use rllc_mir::text::documents::has_content;
use rllc_mir::text::yaml::{Node, Value};

use super::Lines;

/// A key and its colon are padded to this width.
const KEY_WIDTH: usize = 16;

/// A mapping or list that is open: where its lines started, and where they start now.
#[derive(Clone, Copy)]
struct Level {
    old: usize,
    new: usize,
    is_list: bool,
}

pub(super) fn format(text: &str, out: &mut Lines) {
    let (mut levels, mut flow, mut comments) = (Vec::new(), Flow::default(), Vec::new());
    for line in text.lines() {
        if !has_content(line) {
            comments.push(line);
            continue;
        }
        let mut content = line.trim_ascii_start();
        let mut tidy = String::new();
        let indent = if flow.depth > 0 {
            flow.indent
        } else {
            let item =
                content.strip_prefix('-').filter(|rest| rest.is_empty() || rest.starts_with([' ', '\t']));
            let indent = enter(&mut levels, line.len() - content.len(), item.is_some());
            if let Some(item) = item {
                content = item.trim_ascii_start();
                enter(&mut levels, line.len() - content.len(), false);
                tidy.push_str("- ");
            }
            if let Some((key, value)) = split_key(content) {
                tidy += &format!("{key:KEY_WIDTH$} ");
                content = value;
            }
            flow.indent = indent + tidy.len() + 2;
            indent
        };
        flow.write(content, &mut tidy);
        write_comments(&mut comments, indent, out);
        out.push(indent, tidy.trim_ascii_end());
    }
    write_comments(&mut comments, 0, out);
}

/// A comment at the margin stays there; any other lines up with what follows it.
fn write_comments(comments: &mut Vec<&str>, indent: usize, out: &mut Lines) {
    for line in comments.drain(..) {
        out.push(if line.starts_with('#') { 0 } else { indent }, line.trim_ascii_start());
    }
}

/// The new indentation of a line that had `old`.
fn enter(levels: &mut Vec<Level>, old: usize, is_list: bool) -> usize {
    // A list may stand at the indentation of its key.
    while levels.pop_if(|open| (open.old, open.is_list) > (old, is_list)).is_some() {}
    let new = match levels.last() {
        Some(open) if (open.old, open.is_list) == (old, is_list) => return open.new,
        Some(open) => open.new + 2,
        None => 0,
    };
    levels.push(Level { old, new, is_list });
    new
}

/// A plain key with its colon, and the value.
fn split_key(content: &str) -> Option<(String, &str)> {
    let (key, value) = content.split_once(':')?;
    let key = key.trim_ascii_end();
    let is_plain = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'));
    (is_plain && (value.is_empty() || value.starts_with([' ', '\t'])))
        .then(|| (format!("{key}:"), value.trim_ascii_start()))
}

/// The state of a value in brackets, which may span lines.
#[derive(Default)]
struct Flow {
    depth: usize,
    /// Where its later lines start.
    indent: usize,
}

impl Flow {
    fn write(&mut self, text: &str, out: &mut String) {
        if self.depth == 0 && !text.starts_with(['{', '[']) {
            return out.push_str(text);
        }
        let start = out.len();
        for token in flow_tokens(text) {
            match token {
                "{" | "[" => self.depth += 1,
                "}" | "]" => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            let closes_nothing = matches!(token, "}" | "]") && out.ends_with(['{', '[']);
            if out.len() > start && token != "," && token != ":" && !closes_nothing {
                out.push(' ');
            }
            out.push_str(token);
        }
    }
}

/// Whether two headers hold the same values.
pub(super) fn say_the_same(first: &Node<'_>, second: &Node<'_>) -> bool {
    flattened(first) == flattened(second)
}

#[derive(PartialEq, Eq)]
enum Token<'n> {
    Scalar(&'n str),
    /// The start of a mapping or list with so many entries.
    Open(usize),
}

/// The values in order, without their places.
fn flattened<'n>(root: &'n Node<'_>) -> Vec<Token<'n>> {
    let (mut flat, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        match &node.value {
            Value::Scalar(text) => flat.push(Token::Scalar(text)),
            Value::List(items) => {
                flat.push(Token::Open(items.len()));
                pending.extend(items.iter().rev());
            }
            Value::Map(entries) => {
                flat.push(Token::Open(entries.len()));
                pending.extend(entries.iter().rev().flat_map(|(key, value)| [value, key]));
            }
            // These come from the direct reader, and must equal what the YAML reader makes of the same rows.
            Value::Registers(rows) => {
                flat.push(Token::Open(rows.len()));
                for row in rows {
                    let fields = [["id", row.id], ["class", row.class], ["preferred-register", row.hint]];
                    let no_flags = [Token::Scalar("flags"), Token::Open(0)];
                    flat.push(Token::Open(fields.len() + 1));
                    flat.extend(fields.into_iter().flatten().map(Token::Scalar).chain(no_flags));
                }
            }
        }
    }
    flat
}
