//! The direct path for headers laid out as the printer writes them. It declines anything else,
//! and then the YAML library reads the header.

use std::borrow::Cow;

use super::{Node, Value};
use crate::Span;
use crate::text::documents::{FunctionText, indentation};
use crate::text::grammar::lexemes::is_word_byte;

const MAX_DEPTH: usize = 8;
/// A stack object has so many keys.
const USUAL_FLOW_ITEMS: usize = 12;

/// `{ id: ID, class: CLASS, preferred-register: 'HINT', flags: [  ] }`
#[derive(Clone, Copy, Debug)]
pub struct RegisterRow<'a> {
    pub id: &'a str,
    pub class: &'a str,
    pub hint: &'a str,
}

impl RegisterRow<'_> {
    /// What stands around the id and the class of a register that has no hint.
    pub(crate) const START: &'static str = "{ id: ";
    pub(crate) const MIDDLE: &'static str = ", class: ";
    pub(crate) const END: &'static str = ", preferred-register: '', flags: [  ] }";

    /// What follows [`Self::END`] in a text that starts with it. Two short comparisons need no call of `memcmp`.
    #[inline(always)]
    pub(crate) fn after_end(text: &str) -> Option<&str> {
        let (front, back) = Self::END.split_at(Self::END.len() / 2);
        text.strip_prefix(front)?.strip_prefix(back)
    }

    /// Whether the printer keeps the row of a register without a hint on one line.
    #[inline]
    pub(crate) fn fits_one_line(id: &str, class: &str) -> bool {
        const MOST_BYTES: usize = 25;
        id.len() + class.len() <= MOST_BYTES
    }
}

pub(super) fn read<'a>(file: &'a str, text: &FunctionText<'a>) -> Option<Node<'a>> {
    let mut reader = Reader { file, rest: text.before };
    let root = reader.block_map(0, 0).filter(|_| text.after.is_empty())?;
    reader.rest.is_empty().then_some(root)
}

/// The rows of `registers` that are in the printer's form, each with its lines. Any others are skipped.
pub(super) fn plain_register_rows<'a>(file: &'a str, header: &'a str) -> Vec<(Span, RegisterRow<'a>)> {
    let list = header.strip_prefix("registers:\n").or_else(|| Some(header.split_once("\nregisters:\n")?.1));
    let (mut rest, mut rows) = (list.unwrap_or_default(), Vec::new());
    while rest.starts_with([' ', '\n', '#']) {
        let mut reader = Reader { file, rest };
        match reader.register_row() {
            Some(row) => rows.push((Span::within(file, &rest[..rest.len() - reader.rest.len()]), row)),
            None => reader.rest = rest.split_once('\n').map_or("", |(_, below)| below),
        }
        rest = reader.rest;
    }
    rows
}

struct Reader<'a> {
    file: &'a str,
    rest: &'a str,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn eat(&mut self, text: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(text)?;
        Some(())
    }

    #[inline]
    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.bytes().take_while(|&byte| wanted(byte)).count());
        self.rest = rest;
        taken
    }

    fn node(&self, value: Value<'a>, place: &str) -> Node<'a> {
        Node { value, span: Span::within(self.file, place) }
    }

    #[inline(always)]
    fn word(&mut self) -> Option<&'a str> {
        Some(self.take_while(is_word_byte))
            .filter(|word| !matches!(*word, "" | "-" | "null" | "Null" | "NULL"))
    }

    #[inline(always)]
    fn quoted(&mut self) -> Option<&'a str> {
        self.eat("'")?;
        let text = self.take_while(|byte| byte != b'\'' && (b' '..0x7f).contains(&byte));
        self.eat("'").map(|()| text)
    }

    fn key(&mut self) -> Option<Node<'a>> {
        let key = self.word()?;
        self.eat(":")?;
        self.rest.starts_with([' ', '\n']).then(|| self.node(Value::Scalar(Cow::Borrowed(key)), key))
    }

    /// A mapping whose first key is next, or after `indent` spaces.
    fn block_map(&mut self, indent: usize, depth: usize) -> Option<Node<'a>> {
        let mut entries = Vec::with_capacity(if depth == 0 { 40 } else { 20 });
        loop {
            let key = self.key()?;
            let value = if self.eat("\n").is_some() {
                self.nested(indent + 2, depth + 1)?
            } else {
                self.take_while(|byte| byte == b' ');
                self.phrase().or_else(|| self.flow_line(depth + 1))?
            };
            entries.push((key, value));
            if self.rest.is_empty() || indentation(self.rest) < indent {
                return Some(Node { span: entries[0].0.span, value: Value::Map(entries) });
            }
            self.rest = &self.rest[indent..];
        }
    }

    /// The mapping or list on the lines below a key.
    fn nested(&mut self, indent: usize, depth: usize) -> Option<Node<'a>> {
        if depth > MAX_DEPTH || indentation(self.rest) != indent {
            return None;
        }
        let start = &self.rest[indent..indent];
        if !self.rest[indent..].starts_with("- ") {
            self.rest = &self.rest[indent..];
            return self.block_map(indent, depth);
        }
        if let Some(rows) = self.register_rows() {
            return Some(self.node(Value::Registers(rows), start));
        }
        let mut items = Vec::new();
        while indentation(self.rest) == indent && self.rest[indent..].starts_with("- ") {
            self.rest = &self.rest[indent + 2..];
            let opens_flow = self.rest.starts_with(['{', '[', '\'']);
            items.push(if opens_flow {
                self.flow_line(depth + 1)?
            } else {
                self.block_map(indent + 2, depth + 1)?
            });
        }
        Some(self.node(Value::List(items), start))
    }

    fn register_rows(&mut self) -> Option<Vec<RegisterRow<'a>>> {
        let mut ahead = Reader { ..*self };
        let first = ahead.register_row()?;
        let mut rows = Vec::with_capacity(self.rest.len() / (self.rest.len() - ahead.rest.len()));
        rows.push(first);
        while ahead.rest.starts_with(' ') {
            rows.push(ahead.register_row()?);
        }
        self.rest = ahead.rest;
        Some(rows)
    }

    #[inline]
    fn register_row(&mut self) -> Option<RegisterRow<'a>> {
        self.eat("  - ")?;
        self.eat(RegisterRow::START)?;
        // The reader of these rows parses an id as decimal, so one with a leading zero goes to the YAML
        // library.
        let id = self.word().filter(|id| !matches!(id.as_bytes(), [b'0', _, ..]))?;
        self.eat(RegisterRow::MIDDLE)?;
        let class = self.word()?;
        if let Some(rest) = RegisterRow::after_end(self.rest).and_then(|rest| rest.strip_prefix('\n')) {
            self.rest = rest;
            return Some(RegisterRow { id, class, hint: &rest[..0] });
        }
        self.eat(", ")?;
        self.eat("\n      ");
        self.eat("preferred-register: ")?;
        let hint = self.quoted()?;
        self.eat(", ")?;
        self.eat("\n      ");
        self.eat("flags: [  ] }\n")?;
        Some(RegisterRow { id, class, hint })
    }

    /// Words up to the end of the line, such as a constant: `double 1.000000e-03`.
    fn phrase(&mut self) -> Option<Node<'a>> {
        let mut ahead = Reader { ..*self };
        let text = ahead.take_while(|byte| is_word_byte(byte) || byte == b' ');
        let is_plain = text.starts_with(|first: char| first.is_ascii_alphanumeric()) && !text.ends_with(' ');
        ahead.eat("\n").filter(|()| is_plain && !matches!(text, "null" | "Null" | "NULL"))?;
        self.rest = ahead.rest;
        Some(self.node(Value::Scalar(Cow::Borrowed(text)), text))
    }

    fn flow_line(&mut self, depth: usize) -> Option<Node<'a>> {
        let node = self.flow(depth)?;
        self.eat("\n").map(|()| node)
    }

    /// Skips the blanks inside brackets. A line that goes on must be indented.
    fn skip_flow_blanks(&mut self) {
        self.take_while(|byte| byte == b' ');
        if self.eat("\n ").is_some() {
            self.take_while(|byte| byte == b' ');
        }
    }

    fn flow(&mut self, depth: usize) -> Option<Node<'a>> {
        let start = self.rest.get(..1).filter(|_| depth <= MAX_DEPTH)?;
        let (value, place) = match start {
            "{" => {
                let entry = |reader: &mut Self| {
                    let key = reader.key()?;
                    reader.skip_flow_blanks();
                    Some((key, reader.flow(depth + 1)?))
                };
                (Value::Map(self.flow_items("}", entry)?), start)
            }
            "[" => (Value::List(self.flow_items("]", |reader| reader.flow(depth + 1))?), start),
            _ => {
                let text = if start == "'" { self.quoted()? } else { self.word()? };
                (Value::Scalar(Cow::Borrowed(text)), text)
            }
        };
        Some(self.node(value, place))
    }

    fn flow_items<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.rest = &self.rest[1..];
        self.skip_flow_blanks();
        let mut items = Vec::new();
        while self.eat(close).is_none() {
            if items.is_empty() {
                items.reserve(USUAL_FLOW_ITEMS);
            } else {
                self.eat(",")?;
                self.skip_flow_blanks();
            }
            items.push(item(self)?);
            self.take_while(|byte| byte == b' ');
        }
        Some(items)
    }
}
