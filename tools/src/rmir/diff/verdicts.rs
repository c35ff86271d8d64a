//! `--check`: what `rmir check` says of each function that changed.

use rllc_mir::Source;
use rllc_passes::semantic_check::{Effort, Judgement};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::report::{Section, SectionKind, Status};
use super::targets::quietly;
use crate::input::target_args::TargetArgs;
use crate::rmir::check::{Settings, compare_sources};
use crate::support::failure::Failure;

#[derive(Serialize)]
pub(crate) struct Verdict {
    /// `proven`, `tested`, `undecided` or `refuted`.
    pub(crate) verdict: String,
    /// What refutes it, or why it is undecided.
    #[serde(skip_serializing_if = "String::is_empty")]
    reason: String,
}

impl Verdict {
    pub(super) fn is_refuted(&self) -> bool {
        self.verdict == "refuted"
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}{}{}", self.verdict, if self.reason.is_empty() { "" } else { ": " }, self.reason)
    }
}

/// Fills in the `verdict` of the functions that both files have.
pub(super) fn add(
    sections: &mut [Section],
    sources: [&Source; 2],
    target: &TargetArgs,
) -> Result<(), Failure> {
    let is_wanted =
        |section: &Section| section.kind == SectionKind::Function && section.status == Status::Changed;
    if !sections.iter().any(is_wanted) {
        return Ok(());
    }
    let settings = Settings { target, seed: 0, effort: Effort::times(1) };
    let sources = sources.map(|source| Source::new(source.name(), source.text()));
    let (report, unread) = quietly(|streams| compare_sources(sources, &settings, streams))?;
    let by_name: FxHashMap<&str, _> = report.functions.iter().map(|it| (it.name.as_str(), it)).collect();
    for section in sections.iter_mut().filter(|section| is_wanted(section)) {
        let Some(function) = by_name.get(section.name.as_str()) else { continue };
        let reason = match &function.judgement {
            Judgement::Proven => String::new(),
            Judgement::Tested { runs, .. } => format!("no difference in {runs} runs"),
            Judgement::Refuted(finding, _) | Judgement::Undecided { unproven: finding, .. } => {
                finding.message.clone()
            }
        };
        section.verdict = Some(Verdict { verdict: function.verdict().to_string(), reason });
    }
    unread.into_iter().next().map_or(Ok(()), Err)
}
