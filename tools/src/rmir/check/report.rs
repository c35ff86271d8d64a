//! What the checker has found in a pair of files.

use std::sync::Arc;

use rllc_mir::{Source, Span};
use rllc_passes::motion_check::Side;
use rllc_passes::semantic_check::{Counterexample, Judgement, Scope};

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Verdict {
    Proven,
    Tested,
    Undecided,
    Refuted,
}

pub(crate) struct FunctionReport {
    pub name: String,
    /// Where its name is.
    pub place: (Side, Span),
    pub judgement: Judgement,
}

impl FunctionReport {
    pub fn verdict(&self) -> Verdict {
        match self.judgement {
            Judgement::Proven => Verdict::Proven,
            Judgement::Tested { .. } => Verdict::Tested,
            Judgement::Undecided { .. } => Verdict::Undecided,
            Judgement::Refuted(..) => Verdict::Refuted,
        }
    }
}

pub(crate) struct FileReport {
    pub sources: [Arc<Source>; 2],
    /// The start of a shell command that runs each file, with its target.
    pub runners: [String; 2],
    pub functions: Vec<FunctionReport>,
}

/// Words for a shell. Only a word with a NUL byte has no spelling there, and none can be an argument.
pub(crate) fn quoted<'w>(words: impl IntoIterator<Item = &'w str>) -> String {
    shlex::try_join(words).unwrap_or_default()
}

impl FileReport {
    pub fn source(&self, side: Side) -> &Source {
        &self.sources[usize::from(side == Side::After)]
    }

    /// The commands that replay a counterexample on the earlier file and on the later.
    pub fn replays(&self, counterexample: &Counterexample) -> [String; 2] {
        let scope = if counterexample.scope == Scope::File { "file" } else { "function" };
        [0, 1].map(|side| {
            let (function, inputs) =
                (format!("--function={}", counterexample.entry), counterexample.inputs[side].join(","));
            let mut words = vec!["--function", &counterexample.entry, "--open", scope];
            if counterexample.entry.starts_with('-') {
                words.splice(..2, [function.as_str()]);
            }
            if !inputs.is_empty() {
                words.extend(["--input", &inputs]);
            }
            format!("{} {}", self.runners[side], quoted(words))
        })
    }
}

#[derive(Default)]
pub(crate) struct Totals {
    counts: [usize; 4],
    /// Whether some file or function could not be read.
    pub is_partial: bool,
}

impl Totals {
    pub fn add(&mut self, report: &FileReport) {
        for function in &report.functions {
            self.counts[function.verdict() as usize] += 1;
        }
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.counts[verdict as usize]
    }

    /// The worst of all.
    pub fn verdict(&self) -> Verdict {
        let occurs =
            |&verdict: &Verdict| self.count(verdict) > 0 || verdict == Verdict::Undecided && self.is_partial;
        [Verdict::Refuted, Verdict::Undecided, Verdict::Tested]
            .into_iter()
            .find(occurs)
            .unwrap_or(Verdict::Proven)
    }
}
