//! Writing YAML with llc's padding, quoting and line breaks.

use std::fmt::Write;

use super::key_cursor::KeyCursor;
use crate::text::dialect::keys::KeyPlan;

/// Inside brackets, an item that would start beyond this column starts a new line.
const WRAP_COLUMN: usize = 70;
const PADDED_KEY_WIDTH: usize = 16;

/// The spaces between the colon of a key and its value.
fn padding(key: &str) -> usize {
    PADDED_KEY_WIDTH.saturating_sub(key.len()).max(1)
}

/// A value that is written as one scalar.
pub trait Scalar {
    fn write(&self, out: &mut String);
}

impl Scalar for bool {
    #[inline]
    fn write(&self, out: &mut String) {
        out.push_str(if *self { "true" } else { "false" });
    }
}

macro_rules! integer_scalars {
    ($($type:ty)*) => {$(
        impl Scalar for $type {
            #[inline]
            fn write(&self, out: &mut String) {
                out.push_str(itoa::Buffer::new().format(*self));
            }
        }
    )*};
}

integer_scalars!(u8 u16 u32 u64 usize i32 i64);

impl Scalar for String {
    fn write(&self, out: &mut String) {
        self.as_str().write(out);
    }
}

impl Scalar for &str {
    fn write(&self, out: &mut String) {
        let is_plain_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"_-^., \t".contains(&byte);
        if self.bytes().any(|byte| byte < b' ' && byte != b'\t' || byte >= 0x7f) {
            write_escaped(self, out);
        } else if self.bytes().all(is_plain_byte) && !would_be_misread(self) {
            out.push_str(self);
        } else {
            out.push('\'');
            for character in self.chars() {
                out.extend(std::iter::repeat_n(character, if character == '\'' { 2 } else { 1 }));
            }
            out.push('\'');
        }
    }
}

/// Whether YAML would read the bare text as something other than that string.
fn would_be_misread(text: &str) -> bool {
    let is_number = || {
        let radix = |prefix, radix| {
            text.strip_prefix(prefix).is_some_and(|digits| u128::from_str_radix(digits, radix).is_ok())
        };
        text.parse::<f64>().is_ok()
            || radix("0x", 16)
            || radix("0o", 8)
            || [".inf", ".nan"].contains(&&*text.to_lowercase())
    };
    text.is_empty()
        || text.starts_with([' ', '\t', '-', ','])
        || text.ends_with([' ', '\t'])
        || matches!(text, "null" | "Null" | "NULL" | "true" | "True" | "TRUE" | "false" | "False" | "FALSE")
        || text.starts_with(|first: char| first.is_ascii_digit() || first == '.') && is_number()
}

fn write_escaped(text: &str, out: &mut String) {
    out.push('"');
    for character in text.chars() {
        let _ = match character {
            '"' | '\\' => write!(out, "\\{character}"),
            '\n' => write!(out, "\\n"),
            '\r' => write!(out, "\\r"),
            '\t' => write!(out, "\\t"),
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                write!(out, "\\u{:04X}", u32::from(character))
            }
            _ if character.is_control() => write!(out, "\\x{:02X}", u32::from(character)),
            _ => write!(out, "{character}"),
        };
    }
    out.push('"');
}

#[derive(Clone, Copy)]
enum Layout {
    /// A key a line. In a list, the first key follows the item's dash.
    Block { indent: usize, after_dash: bool },
    /// In braces, which open at a column.
    Flow { column: usize },
}

/// Writes the keys of one mapping.
pub struct Writer<'o> {
    out: &'o mut String,
    simplify: bool,
    layout: Layout,
    is_empty: bool,
    /// None for a header of the reference.
    keys: Option<Box<KeyCursor<'o>>>,
}

impl<'o> Writer<'o> {
    /// A writer for a document's keys. Each key starts with a line break. With `simplify`, defaults are left out.
    pub fn new(out: &'o mut String, simplify: bool) -> Self {
        Self {
            out,
            simplify,
            layout: Layout::Block { indent: 0, after_dash: false },
            is_empty: true,
            keys: None,
        }
    }

    /// The same writer, which leaves out, renames and adds keys as a plan says.
    pub(crate) fn following(self, plan: Option<&'o KeyPlan>) -> Self {
        Self { keys: plan.map(|plan| Box::new(KeyCursor::top(plan))), ..self }
    }

    /// Whether the plan leaves a key out.
    #[inline]
    fn omits(&self, key: &str, is_default: bool) -> bool {
        self.keys.as_ref().is_some_and(|keys| keys.plan.omits(&keys.parent, key, is_default))
    }

    /// Says which row of the list as it was read this mapping is, where that is not its position.
    pub(crate) fn is_row(&mut self, row: usize) {
        if let Some(keys) = &mut self.keys {
            keys.move_to_row(Some(row));
        }
    }

    /// Writes the carried keys that stood before `next`, or without it all that are left.
    #[inline]
    pub(crate) fn carried_keys(&mut self, next: Option<&str>) {
        if self.keys.is_some() {
            self.write_carried_keys(next);
        }
    }

    #[cold]
    fn write_carried_keys(&mut self, next: Option<&str>) {
        let Some(mut keys) = self.keys.take() else { return };
        for carried in keys.waiting.extract_if(.., |carried| next.is_none_or(|next| carried.before == next)) {
            if carried.lines.is_empty() || matches!(self.layout, Layout::Flow { .. }) {
                self.key(&carried.key);
                self.out.push_str(&carried.inline);
                continue;
            }
            self.bare_key(&carried.key);
            for line in &carried.lines {
                self.new_line(self.nested_indent());
                self.out.push_str(line);
            }
        }
        self.keys = Some(keys);
    }

    /// The text so far, for a caller that writes a value itself.
    pub(crate) fn raw(&mut self) -> &mut String {
        self.out
    }

    /// Writes the mapping below `key`, or without a key the next row of a list. Says whether it is empty.
    fn child(&mut self, key: Option<&str>, layout: Layout, write: impl FnOnce(&mut Writer<'_>)) -> bool {
        let keys = self.keys.as_mut().map(|keys| Box::new(keys.child(key)));
        let mut child = Writer { out: self.out, simplify: self.simplify, layout, is_empty: true, keys };
        write(&mut child);
        child.carried_keys(None);
        child.is_empty
    }

    fn column(&self) -> usize {
        self.out.len() - memchr::memrchr(b'\n', self.out.as_bytes()).map_or(0, |at| at + 1)
    }

    fn spaces(&mut self, count: usize) {
        const SPACES: &str = "                                ";
        for _ in 0..count / SPACES.len() {
            self.out.push_str(SPACES);
        }
        self.out.push_str(&SPACES[..count % SPACES.len()]);
    }

    #[inline(always)]
    fn new_line(&mut self, indent: usize) {
        self.out.push('\n');
        self.spaces(indent);
    }

    fn separate(&mut self, is_first: bool, opening_column: usize) {
        if !is_first {
            self.out.push_str(", ");
        }
        if self.column() > WRAP_COLUMN {
            self.new_line(opening_column + 2);
        }
    }

    /// Writes a key, for a value on the lines below, and gives the name that it has there.
    fn bare_key<'k>(&mut self, key: &'k str) -> &'k str {
        self.carried_keys(Some(key));
        let key = self.keys.as_ref().map_or(key, |keys| keys.plan.name(&keys.parent, key));
        match self.layout {
            Layout::Block { after_dash: true, .. } if self.is_empty => {}
            Layout::Block { indent, .. } => self.new_line(indent),
            Layout::Flow { column } => self.separate(self.is_empty, column),
        }
        self.is_empty = false;
        self.out.push_str(key);
        self.out.push_str(if matches!(self.layout, Layout::Flow { .. }) { ": " } else { ":" });
        key
    }

    fn pad(&mut self, key: &str) {
        if matches!(self.layout, Layout::Block { .. }) {
            self.spaces(padding(key));
        }
    }

    /// Writes a key, for a value on the same line.
    fn key(&mut self, key: &str) {
        let key = self.bare_key(key);
        self.pad(key);
    }

    fn nested_indent(&self) -> usize {
        match self.layout {
            Layout::Block { indent, .. } => indent + 2,
            Layout::Flow { column } => column + 2,
        }
    }

    /// `key: value`
    #[inline(always)]
    pub fn field(&mut self, key: &str, value: impl Scalar) {
        if self.start_field(key) {
            value.write(self.out);
        }
    }

    /// Writes what stands before a value, unless the plan leaves the key out.
    fn start_field(&mut self, key: &str) -> bool {
        // Most keys are of this kind. Their line is cut to length, since copies of a fixed size need no call.
        if let (Layout::Block { indent: indent @ ..=2, after_dash: false }, None) = (self.layout, &self.keys)
        {
            let start = self.out.len();
            self.out.push_str("\n  ");
            self.out.truncate(start + 1 + indent);
            self.out.push_str(key);
            let end = self.out.len() + 1 + padding(key);
            self.out.push_str(":                ");
            self.out.truncate(end);
            self.is_empty = false;
            return true;
        }
        let is_written = !self.omits(key, false);
        if is_written {
            self.key(key);
        }
        is_written
    }

    /// `key: value`, which simplifying leaves out if it is the default.
    pub fn optional<T: Scalar + PartialEq>(&mut self, key: &str, value: T, default: T) {
        if !(self.simplify || self.omits(key, true)) || value != default {
            self.field(key, value);
        }
    }

    /// A mapping with a key a line, or `{}`.
    pub fn map(&mut self, key: &str, write: impl FnOnce(&mut Writer<'_>)) {
        self.bare_key(key);
        if self.child(Some(key), Layout::Block { indent: self.nested_indent(), after_dash: false }, write) {
            self.pad(key);
            self.out.push_str("{}");
        }
    }

    /// A mapping that is left out if it has no key.
    pub fn optional_map(&mut self, key: &str, write: impl FnOnce(&mut Writer<'_>)) {
        self.carried_keys(Some(key));
        let (length, was_empty) = (self.out.len(), self.is_empty);
        self.bare_key(key);
        if self.child(Some(key), Layout::Block { indent: self.nested_indent(), after_dash: false }, write) {
            self.out.truncate(length);
            self.is_empty = was_empty;
        }
    }

    /// The mapping below `key`, or without a key the next row of a list, in braces.
    pub(crate) fn braces(&mut self, key: Option<&str>, write: impl FnOnce(&mut Writer<'_>)) {
        let column = self.column();
        self.out.push_str("{ ");
        self.child(key, Layout::Flow { column }, write);
        self.out.push_str(" }");
    }

    /// `key: { … }`
    pub fn flow_map(&mut self, key: &str, write: impl FnOnce(&mut Writer<'_>)) {
        self.key(key);
        self.braces(Some(key), write);
    }

    /// `key: [ a, b ]`
    pub fn flow_list<T: Scalar>(&mut self, key: &str, items: impl IntoIterator<Item = T>) {
        if self.omits(key, false) {
            return;
        }
        self.key(key);
        let column = self.column();
        self.out.push_str("[ ");
        for (index, item) in items.into_iter().enumerate() {
            self.separate(index == 0, column);
            item.write(self.out);
        }
        self.out.push_str(" ]");
    }

    /// A list with an item a line. An empty one is `[]`, or left out when simplifying.
    pub(crate) fn dashed<T>(
        &mut self,
        key: &str,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        let mut items = items.into_iter().peekable();
        if let Some(keys) = &mut self.keys {
            keys.list = Some((key.to_owned(), 0));
        }
        if items.peek().is_some() {
            self.bare_key(key);
        } else if !self.simplify && !self.omits(key, true) {
            self.key(key);
            self.out.push_str("[]");
        }
        for item in items {
            self.new_line(self.nested_indent());
            self.out.push_str("- ");
            write(self, item);
        }
    }

    /// A list of scalars, one a line.
    pub fn list<T: Scalar>(&mut self, key: &str, items: impl IntoIterator<Item = T>) {
        self.dashed(key, items, |writer, item| item.write(writer.out));
    }

    /// A list of mappings in braces, one a line.
    pub fn list_of_flow_maps<T>(
        &mut self,
        key: &str,
        items: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Writer<'_>, T),
    ) {
        self.dashed(key, items, |writer, item| writer.braces(None, |inner| write(inner, item)));
    }

    /// A list of mappings with a key a line.
    pub fn list_of_maps<T>(
        &mut self,
        key: &str,
        items: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Writer<'_>, T),
    ) {
        let layout = Layout::Block { indent: self.nested_indent() + 2, after_dash: true };
        self.dashed(key, items, |writer, item| _ = writer.child(None, layout, |inner| write(inner, item)));
    }
}
