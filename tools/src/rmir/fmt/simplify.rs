//! Leaving out what a reader of MIR would assume. A line with a comment on it stays.

use rllc_mir::Span;
use rllc_mir::syntax::{Edits, Entry, File, HeaderDefaults, Statement, entries, flow_tokens};

/// No key with a default stands deeper.
const DEEPEST: usize = 3;

pub(crate) fn simplify(text: &str) -> String {
    let mut edits = Edits::new(text);
    for function in File::parse(text).functions() {
        let mut header = Simplifier { defaults: HeaderDefaults::of(function), edits: &mut edits };
        for entry in function.entries() {
            header.entry("", entry, 1);
        }
        for statement in &function.body.statements {
            remove_even_weights(statement, &mut edits);
        }
    }
    edits.apply()
}

struct Simplifier<'e, 'a> {
    defaults: HeaderDefaults,
    edits: &'e mut Edits<'a>,
}

impl<'a> Simplifier<'_, 'a> {
    /// Returns whether all of the entry is gone.
    fn entry(&mut self, parent: &str, entry: &Entry<'a>, depth: usize) -> bool {
        let first_line = entry.text.split_inclusive('\n').next().unwrap_or(entry.text);
        if depth > DEEPEST || entry.key.is_empty() || first_line.contains(" #") {
            return false;
        }
        let mut children = entry.entries();
        children.retain(|child| !child.text.is_empty());
        if !children.is_empty() {
            let gone = children.iter().filter(|child| self.entry(entry.key, child, depth + 1)).count();
            if gone == children.len() {
                self.edits.remove(first_line);
            }
            return gone == children.len();
        }
        for item in entry.items() {
            let row = item.trim_ascii_start()[1..].trim_ascii_start();
            self.flow_mapping(entry.key, row);
            // The first key of a block mapping shares its line with the dash.
            let later_lines = row.split_once('\n').filter(|_| !row.starts_with(['{', '[', '\'', '"']));
            for field in later_lines.map_or(Vec::new(), |(_, lines)| entries(lines)) {
                self.entry(entry.key, &field, DEEPEST);
            }
        }
        let is_emptied = self.flow_mapping(entry.key, entry.value);
        let value = if is_emptied || is_empty_brackets(entry.value) { "" } else { entry.scalar() };
        let is_gone = !entry.value.contains('#') && self.defaults.is_default(parent, entry.key, value);
        if is_gone {
            self.edits.remove(entry.text);
        }
        is_gone
    }

    /// Takes the defaults out of `{ key: value, … }`, if the text is that. Returns whether nothing is left.
    fn flow_mapping(&mut self, parent: &str, text: &'a str) -> bool {
        let text = text.trim_ascii();
        let Some(fields) = flow_fields(text) else { return false };
        let is_needed = |field: &&str| {
            let Some((key, value)) = field.split_once(':') else { return true };
            let value = match value.trim_ascii() {
                value if is_empty_brackets(value) => "",
                value => Entry { key, text: field, value, tail: "" }.scalar(),
            };
            !self.defaults.is_default(parent, key.trim_ascii(), value)
        };
        let kept: Vec<&str> = fields.iter().copied().filter(is_needed).collect();
        if kept.len() < fields.len() {
            self.edits.replace(text, format!("{{ {} }}", kept.join(", ")));
        }
        kept.is_empty()
    }
}

fn is_empty_brackets(value: &str) -> bool {
    ["[", "]"].into_iter().eq(flow_tokens(value)) || ["{", "}"].into_iter().eq(flow_tokens(value))
}

/// The fields of a mapping in braces that holds no comment.
fn flow_fields(text: &str) -> Option<Vec<&str>> {
    let inside = text.strip_prefix('{')?.strip_suffix('}')?;
    let (mut fields, mut start, mut depth) = (Vec::new(), 0, 0usize);
    for token in flow_tokens(inside) {
        match token {
            "{" | "[" => depth += 1,
            "}" | "]" => depth = depth.checked_sub(1)?,
            "," if depth == 0 => {
                let comma = Span::within(inside, token).range();
                fields.push(inside[start..comma.start].trim_ascii());
                start = comma.end;
            }
            _ if token.starts_with('#') => return None,
            _ => {}
        }
    }
    fields.push(inside[start..].trim_ascii());
    fields.retain(|field| !field.is_empty());
    Some(fields)
}

fn remove_even_weights<'a>(statement: &Statement<'a>, edits: &mut Edits<'a>) {
    if statement.has_even_weights(Some) && !statement.text.contains("/*") {
        let blocks: Vec<&str> = statement.successors().map(|successor| successor.text).collect();
        edits.replace(statement.text, format!("successors: {}", blocks.join(", ")));
    }
}
