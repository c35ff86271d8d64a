//! Reading any header with the YAML library. The library keeps no positions and respells numbers, so each
//! scalar is found again in the text, in the order of the document.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};

use super::{Node, Value, is_null};
use crate::text::documents::{FunctionText, has_content, indentation, lines, offset_in};
use crate::{Diagnostic, Span};

/// Aliases may repeat values, but not make more than this many for each byte of the header.
const VALUES_PER_BYTE: usize = 4;
/// How far ahead a scalar is looked for. One that is folded or aliased is not found, and takes the last place.
const SEARCH_WINDOW: usize = 512;
/// The YAML library takes time quadratic in the depth of brackets.
const MAX_OPEN_BRACKETS: usize = 64;

pub(super) fn read<'a>(file: &'a str, text: &FunctionText<'a>) -> Result<Node<'a>, Diagnostic> {
    read_without(&[], "\t", file, text)
}

/// Reads a header with each tab of its indentation replaced by `tab`, which must be one byte so that
/// positions stay valid. The lines in `omitted`, which is in order, count as blank.
pub(super) fn read_without<'a>(
    omitted: &[Span],
    tab: &str,
    file: &'a str,
    text: &FunctionText<'a>,
) -> Result<Node<'a>, Diagnostic> {
    // Comments become spaces, so that no scalar is found in one.
    let mut yaml = String::with_capacity(text.before.len() + text.after.len());
    // The library gets them too, since a line that looks like one may be part of a quoted text.
    let mut with_comments = yaml.clone();
    for line in text.before.split_inclusive('\n').chain(text.after.split_inclusive('\n')) {
        if Span::within(file, line).starts_in_one_of(omitted) {
            yaml.extend([&" ".repeat(line.len() - 1), "\n"]);
            with_comments.push('\n');
        } else if has_content(line) {
            let content = line.trim_start_matches([' ', '\t', '-']);
            let indent = line[..line.len() - content.len()].replace('\t', tab);
            yaml.extend([&indent, content]);
            with_comments.extend([&indent, content]);
        } else {
            yaml.extend(line.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
            let is_kept = |byte: u8| byte == b'\n' || byte.is_ascii_graphic();
            with_comments.extend(line.bytes().map(|byte| if is_kept(byte) { byte.into() } else { ' ' }));
        }
    }
    let builder = TreeBuilder {
        file,
        text,
        yaml: &yaml,
        cursor: Cell::new(0),
        budget: Cell::new(yaml.len() * VALUES_PER_BYTE + 1),
    };
    let mut open = 0usize;
    let too_deep = yaml.bytes().position(|byte| {
        open = if matches!(byte, b'[' | b'{') {
            open + 1
        } else {
            open.saturating_sub(matches!(byte, b']' | b'}').into())
        };
        open > MAX_OPEN_BRACKETS
    });
    if let Some(at) = too_deep {
        return Err(Diagnostic::error(
            builder.span(at, 1),
            format!("brackets nest more than {MAX_OPEN_BRACKETS} deep"),
        ));
    }
    builder
        .deserialize(serde_yaml::Deserializer::from_str(&with_comments))
        .map_err(|error| builder.explain(&error))
}

/// The length of the quoted scalar that a text starts with, quotes included.
pub fn quoted_length(text: &str) -> Option<usize> {
    let text = text.as_bytes();
    let quote = *text.first().filter(|first| matches!(first, b'\'' | b'"'))?;
    let mut at = 1;
    loop {
        at += match (quote, text.get(at..)?) {
            (b'\'', [b'\'', b'\'', ..]) | (b'"', [b'\\', ..]) => 2,
            (_, [next, ..]) if *next == quote => return Some(at + 1),
            _ => 1,
        };
    }
}

struct TreeBuilder<'a, 'y> {
    file: &'a str,
    text: &'y FunctionText<'a>,
    yaml: &'y str,
    cursor: Cell<usize>,
    budget: Cell<usize>,
}

impl<'a> TreeBuilder<'a, '_> {
    fn span(&self, at: usize, length: usize) -> Span {
        let (part, at) = match at.checked_sub(self.text.before.len()) {
            Some(beyond) if !self.text.after.is_empty() => (self.text.after, beyond),
            _ => (self.text.before, at),
        };
        let start = part.floor_char_boundary(at);
        Span::within(self.file, &part[start..part.ceil_char_boundary(start + length)])
    }

    fn explain(&self, error: &serde_yaml::Error) -> Diagnostic {
        let mut header = lines(self.text.before).chain(lines(self.text.after));
        if let Some(line) =
            header.find(|line| has_content(line) && line[indentation(line)..].starts_with('\t'))
        {
            let tab = Span::within(self.file, &line[indentation(line)..][..1]);
            return Diagnostic::error(tab, "YAML does not allow a tab for indentation")
                .with_help("indent with spaces");
        }
        let at = error.location().map_or(self.cursor.get(), |place| {
            let line =
                lines(self.yaml).nth(place.line().saturating_sub(1)).unwrap_or(&self.yaml[self.yaml.len()..]);
            let column = line.char_indices().nth(place.column().saturating_sub(1));
            offset_in(self.yaml, line) + column.map_or(line.len(), |(at, _)| at)
        });
        // The library's own line numbers count from the document, so they are cut off.
        let cause = error.to_string();
        let cause = cause.split(" at line ").next().unwrap_or_default();
        Diagnostic::error(self.span(at, 1), format!("invalid YAML: {cause}"))
    }

    fn node<E: de::Error>(&self, value: Value<'a>, span: Span) -> Result<Node<'a>, E> {
        let cost = if let Value::Scalar(text) = &value { 1 + text.len() } else { 1 };
        self.budget
            .set(self.budget.get().checked_sub(cost).ok_or_else(|| E::custom("aliases expand too far"))?);
        Ok(Node { value, span })
    }

    /// The text from the next scalar on, past any punctuation, comment, tag and anchor.
    fn ahead(&self) -> &str {
        let mut rest = &self.yaml[self.cursor.get()..];
        loop {
            rest = rest.trim_start_matches([' ', '\t', '\r', '\n', ':', ',', '{', '}', '[', ']']);
            rest = match rest.as_bytes() {
                [b'-' | b'?', next, ..] if next.is_ascii_whitespace() => &rest[1..],
                [b'#', ..] => rest.trim_start_matches(|c| c != '\n'),
                [b'!' | b'&', ..] => rest.trim_start_matches(|c: char| !c.is_ascii_whitespace()),
                _ => break,
            };
        }
        self.cursor.set(self.yaml.len() - rest.len());
        rest
    }

    fn scalar<E: de::Error>(&self, text: &str) -> Result<Node<'a>, E> {
        let rest = self.ahead();
        if let Some(length) = quoted_length(rest) {
            let at = self.cursor.replace(self.cursor.get() + length);
            return self.node(Value::Scalar(Cow::Owned(text.to_owned())), self.span(at + 1, length - 2));
        }
        let window = &rest[..rest.floor_char_boundary(SEARCH_WINDOW + text.len())];
        let (skip, length) = window.find(text).map_or((0, 0), |at| (at, text.len()));
        let at = self.cursor.get() + skip;
        self.cursor.set(at + length);
        self.node(Value::Scalar(Cow::Owned(text.to_owned())), self.span(at, length))
    }

    /// A scalar that the library has read as a number or a truth value, in its own spelling if that is at hand.
    fn plain<E: de::Error, T: fmt::Display + PartialEq + de::DeserializeOwned>(
        &self,
        value: T,
    ) -> Result<Node<'a>, E> {
        let (canonical, rest) = (value.to_string(), self.ahead());
        let window = &rest[..rest.floor_char_boundary(SEARCH_WINDOW)];
        let written = window.split([' ', '\t', '\r', '\n', ',', '}', ']']).next().unwrap_or_default();
        let respelled =
            written != canonical && serde_yaml::from_str::<T>(written).is_ok_and(|read| read == value);
        self.scalar(if respelled { written } else { &canonical })
    }

    fn here(&self) -> Span {
        self.span(self.cursor.get(), 0)
    }
}

impl<'de, 'a> DeserializeSeed<'de> for &TreeBuilder<'a, '_> {
    type Value = Node<'a>;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Node<'a>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! plain_scalars {
    ($($method:ident $type:ty),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Node<'a>, E> {
            self.plain(value)
        }
    )*};
}

impl<'de, 'a> Visitor<'de> for &TreeBuilder<'a, '_> {
    type Value = Node<'a>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a scalar, a list or a mapping")
    }

    plain_scalars!(visit_bool bool, visit_i64 i64, visit_u64 u64, visit_i128 i128, visit_u128 u128, visit_f64 f64);

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node<'a>, E> {
        self.scalar(text)
    }

    fn visit_unit<E: de::Error>(self) -> Result<Node<'a>, E> {
        let rest = self.yaml[self.cursor.get()..].trim_start_matches([':', ' ']);
        let word = rest.split([' ', '\t', '\r', '\n', ',', '}', ']']).next().unwrap_or_default();
        if !word.is_empty() && is_null(word) {
            self.scalar(word)
        } else {
            self.node(Value::Scalar(Cow::Borrowed("")), self.here())
        }
    }

    fn visit_none<E: de::Error>(self) -> Result<Node<'a>, E> {
        self.visit_unit()
    }

    /// A value with a tag, which llc ignores. A tag alone is metadata, such as `!12`, that lacks its quotes.
    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<Node<'a>, A::Error> {
        let (de::IgnoredAny, value) = tagged.variant()?;
        let node = value.newtype_variant_seed(self)?;
        if node.is_blank() { Err(de::Error::custom("quote a text that starts with `!`")) } else { Ok(node) }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node<'a>, A::Error> {
        let (start, mut items) = (self.here(), Vec::<Node<'a>>::new());
        while let Some(item) = list.next_element_seed(self)? {
            items.push(item);
        }
        self.node(Value::List(items), start)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node<'a>, A::Error> {
        let (start, mut entries) = (self.here(), Vec::<(Node<'a>, Node<'a>)>::new());
        while let Some(entry) = map.next_entry_seed(self, self)? {
            entries.push(entry);
        }
        let span = entries.first().map_or(start, |(key, _)| key.span);
        self.node(Value::Map(entries), span)
    }
}
