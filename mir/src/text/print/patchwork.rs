//! A printed function that points into the input where it has the same text.

use crate::{Source, Span};

/// A shorter stretch is cheaper to copy than to write as a piece of its own.
const LEAST_SHARED_BYTES: usize = 160;

/// The stretches of the input that belong in a text, each with the offset at which it is left out.
pub(super) type Gaps = Vec<(usize, Span)>;

/// Appends a stretch of the input, or only notes it if it is long and there is a list of gaps.
#[inline]
pub(super) fn copy(source: &Source, span: Span, out: &mut String, gaps: Option<&mut Gaps>) {
    match gaps {
        Some(gaps) if span.range().len() >= LEAST_SHARED_BYTES => gaps.push((out.len(), span)),
        _ => out.push_str(source.slice(span)),
    }
}

/// A function's document, without the long stretches that stand in its input.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Patchwork {
    pub(super) text: String,
    pub(super) gaps: Gaps,
}

impl Patchwork {
    /// The whole document. `source` is that of the function.
    pub fn pieces<'a>(&'a self, source: &'a Source) -> impl Iterator<Item = &'a [u8]> {
        let (text, input) = (self.text.as_bytes(), source.text().as_bytes());
        let mut from = 0;
        let pairs = self
            .gaps
            .iter()
            .flat_map(move |&(at, span)| [&text[std::mem::replace(&mut from, at)..at], &input[span.range()]]);
        pairs.chain([&text[self.gaps.last().map_or(0, |&(at, _)| at)..]])
    }
}
