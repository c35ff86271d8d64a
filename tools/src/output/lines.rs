//! The numbers of many lines of one file.

use std::cell::OnceCell;

use rllc_mir::{Source, Span};

/// Finds the line of a place quickly, since a trace asks for millions.
pub(crate) struct Lines<'s> {
    pub(crate) source: &'s Source,
    ends: OnceCell<Vec<usize>>,
}

impl<'s> Lines<'s> {
    pub(crate) fn new(source: &'s Source) -> Self {
        Self { source, ends: OnceCell::new() }
    }

    pub(crate) fn of(&self, span: Span) -> usize {
        let ends =
            self.ends.get_or_init(|| memchr::memchr_iter(b'\n', self.source.text().as_bytes()).collect());
        self.source.original_line(ends.partition_point(|&end| end < span.start as usize) + 1)
    }
}
