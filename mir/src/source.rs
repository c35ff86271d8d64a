//! An input text and positions in it.

use std::borrow::Cow;
use std::ops::Range;

/// A range of bytes of a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// One past the last byte.
    pub end: u32,
}

impl Span {
    /// The span of `part`, which is a slice of `whole`. Any other text gives an empty span.
    #[inline]
    pub fn within(whole: &str, part: &str) -> Self {
        let start = (part.as_ptr() as usize).wrapping_sub(whole.as_ptr() as usize);
        if start > whole.len() || part.len() > whole.len() - start {
            return Self::default();
        }
        Self { start: start as u32, end: (start + part.len()) as u32 }
    }

    /// Whether it starts in one of some spans, which are in order.
    pub(crate) fn starts_in_one_of(self, spans: &[Span]) -> bool {
        let before = spans.partition_point(|other| other.start <= self.start);
        before > 0 && self.start < spans[before - 1].end
    }

    /// The bytes, for slicing.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The text of one input, with the name that messages call it by.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: Cow<'static, str>,
    line_starts: std::sync::OnceLock<Vec<u32>>,
    origins: Vec<LineOrigin>,
}

/// Where a line of a converted text stands in the user's file.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct LineOrigin {
    pub line: usize,
    /// What to add to a column.
    pub shift: isize,
}

impl Source {
    /// Names a text.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::without_copy(name.into(), Cow::Owned(text.into()))
    }

    /// Names a text that may lie in a mapped file.
    #[doc(hidden)]
    pub fn without_copy(name: String, text: Cow<'static, str>) -> Self {
        Self { name, text, line_starts: std::sync::OnceLock::new(), origins: Vec::new() }
    }

    /// Says that the text was made from the named file, with the origin of each of its lines.
    #[doc(hidden)]
    pub fn with_origins(self, origins: Vec<LineOrigin>) -> Self {
        Self { origins, ..self }
    }

    /// The line of the named file that a line of the text stands for. Both count from 1.
    #[doc(hidden)]
    pub fn original_line(&self, line: usize) -> usize {
        self.origin(line).map_or(line, |origin| origin.line)
    }

    fn origin(&self, line: usize) -> Option<&LineOrigin> {
        self.origins.get(line.wrapping_sub(1)).or(self.origins.last())
    }

    /// The file's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text.
    #[inline]
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text of a span, or nothing if the span is not of this source.
    #[inline]
    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    /// The line and the column of a byte, both from 1. Columns count characters.
    pub fn line_column(&self, offset: u32) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes());
            std::iter::once(0).chain(breaks.map(|at| at as u32 + 1)).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        let before = self.slice(Span { start: starts[line - 1], end: offset });
        let column = before.chars().count() + 1;
        match self.origin(line) {
            Some(origin) => (origin.line, column.saturating_add_signed(origin.shift).max(1)),
            None => (line, column),
        }
    }
}
