//! What passes say about their work.

use std::collections::BTreeMap;
use std::time::Duration;

use rllc_mir::{Diagnostic, Span};

/// Which of the three remark options shows a remark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[non_exhaustive]
pub enum RemarkKind {
    /// Something changed: `-pass-remarks`.
    Passed,
    /// Something stayed, and why: `-pass-remarks-missed`.
    Missed,
    /// How a decision came about, or a cap that was reached: `-pass-remarks-analysis`.
    Analysis,
}

/// One decision of a pass, at a place in the input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    /// Its kind, which [`PassContext::remark`](crate::PassContext::remark) sets.
    pub kind: RemarkKind,
    /// The pass's name, which [`PassContext::remark`](crate::PassContext::remark) sets.
    pub pass: &'static str,
    /// A name for the sort of decision, in CamelCase, for programs to match.
    pub name: &'static str,
    /// The instruction or block that it is about.
    pub span: Span,
    /// The decision, in words.
    pub message: String,
    /// Other places that bear on it, such as the instruction that blocked a move.
    pub related: Vec<(Span, String)>,
}

impl Remark {
    /// A remark about the text at `span`.
    pub fn new(name: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self { kind: RemarkKind::Passed, pass: "", name, span, message: message.into(), related: Vec::new() }
    }

    /// Points at a second place.
    pub fn with_related(mut self, span: Span, note: impl Into<String>) -> Self {
        self.related.push((span, note.into()));
        self
    }
}

/// All that the passes said about one function.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The remarks that were asked for, in order.
    pub remarks: Vec<Remark>,
    /// Warnings.
    pub warnings: Vec<Diagnostic>,
    /// Counts, by pass and by what is counted.
    pub statistics: BTreeMap<(&'static str, &'static str), u64>,
    /// How long each pass took, in order.
    pub times: Vec<(&'static str, Duration)>,
    /// Text for standard error: dumps, and the output of printing passes.
    pub printed: String,
}
