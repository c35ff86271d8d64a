//! Marking the changes that let a test pass on more outputs than before.

use std::collections::BTreeSet;

use super::changes::Changes;
use super::{NEW, OLD};
use crate::rmir::diff::read::{directive_suffix, prefixes};
use crate::rmir::diff::report::{Change, ChangeKind, Weakening};

impl Changes<'_, '_> {
    pub(super) fn mark_weaker_checks(&mut self) {
        // Removing the check of a line that is gone weakens nothing if the next check must be
        // next, or if a new check stands in its place.
        let mut replacements = 0usize;
        for step in self.steps.iter().rev() {
            let change = step.change.map(|index| &mut self.changes[index]);
            if let Some(new) = step.lines[NEW] {
                let is_inserted = step.lines[OLD].is_none();
                replacements = match directive_suffix(&self.matching.sides[NEW].lines[new].text) {
                    "NEXT" | "EMPTY" => usize::MAX,
                    _ if is_inserted => replacements.saturating_add(1),
                    _ => 0,
                };
            }
            let Some(Change { kind, old: Some(old), new, operands, weakens, .. }) = change else {
                continue;
            };
            let suffix = directive_suffix(&old.text);
            *weakens = match new {
                None if matches!(suffix, "NOT" | "SAME") || replacements == 0 => {
                    Some(Weakening::CheckRemoved)
                }
                None => {
                    replacements -= 1;
                    None
                }
                Some(new) if hold_on_place(directive_suffix(&new.text)) < hold_on_place(suffix) => {
                    Some(Weakening::PlaceLoosened)
                }
                Some(new) => {
                    let wildcards = |text: &str| text.matches("{{").count() - text.matches("{{$}}").count();
                    let is_cut_short = *kind == ChangeKind::Changed
                        && operands.iter().all(|operand| operand.new.is_none())
                        && pattern(&old.text).starts_with(pattern(&new.text));
                    let is_looser = wildcards(&new.text) > wildcards(&old.text) || is_cut_short;
                    (is_looser && suffix != "NOT").then_some(Weakening::PatternLoosened)
                }
            };
        }
    }

    /// `unused` are the prefixes that still have checks, and that no new RUN line gives FileCheck.
    pub(super) fn mark_weaker_runs(&mut self, unused: &BTreeSet<&str>) {
        for change in &mut self.changes {
            let [old, new] =
                [&change.old, &change.new].map(|place| place.as_ref().map_or("", |place| &place.text));
            let has = |line: &str, word: &str| {
                line.split([' ', '=', ',', '"', '\'']).any(|found| found.trim_start_matches('-') == word)
            };
            let is_lost = |word: &&str| has(old, word) && !has(new, word);
            let is_excuse =
                ["XFAIL:", "UNSUPPORTED:", "REQUIRES:"].iter().any(|keyword| new.starts_with(keyword));
            change.weakens = if old.starts_with("RUN:") && new.is_empty() {
                Some(Weakening::RunLineGone)
            } else if ["verify-machineinstrs", "FileCheck", "implicit-check-not", "match-full-lines"]
                .iter()
                .any(is_lost)
                || prefixes(old).iter().any(|prefix| unused.contains(prefix.as_str()))
            {
                Some(Weakening::RunLineChecksLess)
            } else {
                ((is_excuse && new.len() > old.len())
                    || (new.contains("|| true") && !old.contains("|| true")))
                .then_some(Weakening::Excused)
            };
        }
    }
}

/// How closely a directive says where its match is, the loosest first.
#[derive(PartialEq, PartialOrd)]
enum Hold {
    AnyOrder,
    InOrder,
    Adjacent,
}

fn hold_on_place(suffix: &str) -> Hold {
    match suffix {
        "NEXT" | "SAME" | "EMPTY" => Hold::Adjacent,
        "DAG" => Hold::AnyOrder,
        _ => Hold::InOrder,
    }
}

fn pattern(line: &str) -> &str {
    line.split_once(':').map_or(line, |(_, pattern)| pattern.trim_ascii())
}
