//! Changing a text by replacing slices of it, so that everything else stays as written.

use std::borrow::Cow;

use crate::Span;

/// Replacements in one text. Of two that overlap, the one that starts first, or else the longer, wins.
#[derive(Clone, Debug)]
pub struct Edits<'a> {
    text: &'a str,
    replacements: Vec<(Span, Cow<'a, str>)>,
}

impl<'a> Edits<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, replacements: Vec::new() }
    }

    /// Replaces `old`, a slice of the text. An empty slice marks a place to insert at.
    pub fn replace(&mut self, old: &str, new: impl Into<Cow<'a, str>>) {
        self.replace_span(Span::within(self.text, old), new);
    }

    pub fn replace_span(&mut self, span: Span, new: impl Into<Cow<'a, str>>) {
        self.replacements.push((span, new.into()));
    }

    pub fn remove(&mut self, old: &str) {
        self.replace(old, "");
    }

    /// Removes a slice, and its lines too if nothing else is on them.
    pub fn remove_line(&mut self, old: &str) {
        let mut span = Span::within(self.text, old);
        let before = self.text[..span.start as usize].trim_end_matches([' ', '\t']);
        let after = self.text[span.end as usize..].trim_start_matches([' ', '\t', '\r']);
        if (before.is_empty() || before.ends_with('\n')) && (after.is_empty() || after.starts_with('\n')) {
            let end = self.text.len() - after.len().saturating_sub(1);
            span = Span { start: before.len() as u32, end: end as u32 };
        }
        self.replace_span(span, "");
    }

    pub fn is_empty(&self) -> bool {
        self.replacements.is_empty()
    }

    /// The edited text.
    pub fn apply(mut self) -> String {
        self.replacements.sort_by_key(|(span, _)| (span.start, span.start != span.end, !span.end));
        let (mut out, mut done) = (String::with_capacity(self.text.len()), 0);
        for (span, new) in &self.replacements {
            if let Some(kept) = self.text.get(done..span.start as usize) {
                out.extend([kept, new]);
                done = span.end as usize;
            }
        }
        out + self.text.get(done..).unwrap_or_default()
    }
}
