//! The extractor's text, read in place. Each section is sorted by its first field, so a row is found by bisection
//! and nothing is prepared at the start of a run.

use std::cmp::Ordering;
use std::ops::Range;

use crate::sections::{self, NAMES};

type BuiltIn = (&'static str, &'static str, [Range<usize>; NAMES.len()]);

/// Each target's name, text and sections.
static BUILT_IN: [BuiltIn; 6] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

/// One target's syntax, as the extractor's topic `assembly` has it.
#[derive(Clone, Copy)]
pub struct SyntaxText {
    pub(crate) dialects: Section,
    pub(crate) names: Section,
    pub(crate) synonyms: Section,
    pub(crate) tables: Section,
    pub(crate) slots: Section,
    pub(crate) options: Section,
    pub(crate) patterns: Section,
    pub(crate) mnemonics: Section,
    pub(crate) printed: Section,
    pub(crate) vector: Section,
}

impl SyntaxText {
    /// LLVM 22's syntax of a target, by the name of its facts. Hexagon has none.
    pub fn built_in(target: &str) -> Option<Self> {
        let (_, text, ranges) = BUILT_IN.iter().find(|(name, ..)| *name == target)?;
        Some(Self::with_sections(text, ranges.clone()))
    }

    /// The syntax in a facts file. A row that makes no sense counts as absent.
    pub fn new(text: &'static str) -> Self {
        Self::with_sections(text, sections::find(text))
    }

    fn with_sections(text: &'static str, ranges: [Range<usize>; NAMES.len()]) -> Self {
        let [dialects, names, synonyms, tables, slots, options, patterns, mnemonics, printed, vector] =
            ranges.map(|range| Section(&text[range]));
        Self { dialects, names, synonyms, tables, slots, options, patterns, mnemonics, printed, vector }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Section(&'static str);

/// A row's first field, and the rest.
fn split(row: &'static str) -> (&'static str, &'static str) {
    let row = row.trim_ascii_end();
    let end = row.bytes().position(|byte| byte == b' ').unwrap_or(row.len());
    (&row[..end], row[end..].trim_ascii_start())
}

impl Section {
    pub fn rows(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let length = memchr::memchr(b'\n', rest.as_bytes()).map_or(rest.len(), |end| end + 1);
            let row;
            (row, rest) = rest.split_at(length);
            (!row.is_empty()).then(|| split(row))
        })
    }

    /// The rows whose first field is `key`.
    pub fn rows_named(self, key: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.starting_at(|first| first.cmp(key.as_bytes())).rows().take_while(move |&(first, _)| first == key)
    }

    /// The rest of the first of them.
    pub fn named(self, key: &str) -> Option<&'static str> {
        self.rows_named(key).next().map(|(_, rest)| rest)
    }

    /// The rest of the row with a number, in a section whose rows are numbered.
    pub fn numbered(self, number: &str) -> Option<&'static str> {
        let order = |first: &[u8]| (first.len(), first).cmp(&(number.len(), number.as_bytes()));
        let (first, rest) = self.starting_at(order).rows().next()?;
        (first == number).then_some(rest)
    }

    /// The rows from the first one that is not less than what is sought.
    fn starting_at(self, order: impl Fn(&[u8]) -> Ordering) -> Self {
        let bytes = self.0.as_bytes();
        let (mut low, mut high) = (0, bytes.len());
        while low < high {
            let middle = low + (high - low) / 2;
            let start = memchr::memrchr(b'\n', &bytes[low..middle]).map_or(low, |end| low + end + 1);
            let first = bytes[start..].split(u8::is_ascii_whitespace).next().unwrap_or_default();
            if order(first).is_lt() {
                low = memchr::memchr(b'\n', &bytes[middle..]).map_or(bytes.len(), |end| middle + end + 1);
            } else {
                high = start;
            }
        }
        Self(&self.0[low..])
    }
}
