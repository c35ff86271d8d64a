//! What a test's lit directives say: the commands to run, and whether the test applies or should fail.

use rllc_mir::{Diagnostic, Source, Span};

use super::condition;
use super::substitutions::choose_branches;
use crate::input::run_lines::{Directive, Keyword, numbered_directives};

/// How long DEFINE lines may make a command.
const LONGEST_COMMAND: usize = 1 << 20;

/// A RUN line, with the substitutions of DEFINE lines applied.
pub(super) struct Run {
    pub(super) command: String,
    pub(super) span: Span,
}

#[derive(Default)]
pub(super) struct Script {
    pub(super) runs: Vec<Run>,
    /// Why the test does not apply.
    pub(super) unsupported: Option<String>,
    pub(super) expects_failure: bool,
}

impl Script {
    pub(super) fn read(source: &Source, features: &[String]) -> Result<Self, Diagnostic> {
        let mut script = Self::default();
        let mut definitions: Vec<(String, String)> = Vec::new();
        for Directive { keyword, text, span } in numbered_directives(source.text())? {
            match keyword {
                Keyword::Run => {
                    let text =
                        choose_branches(&text, features).map_err(|cause| Diagnostic::error(span, cause))?;
                    let command = expand(text, &definitions)
                        .ok_or_else(|| Diagnostic::error(span, "DEFINE lines make this command too long"))?;
                    script.runs.push(Run { command, span });
                }
                Keyword::Define | Keyword::Redefine => {
                    let (name, value) = text
                        .split_once('=')
                        .filter(|(name, _)| name.starts_with("%{"))
                        .ok_or_else(|| Diagnostic::error(span, "expected `%{name} = value`"))?;
                    match definitions.iter_mut().find(|(known, _)| known == name.trim()) {
                        Some((_, old)) => *old = value.trim().to_owned(),
                        None => definitions.push((name.trim().to_owned(), value.trim().to_owned())),
                    }
                }
                _ => script.apply_conditions(keyword, &text, span, features)?,
            }
        }
        if script.runs.is_empty() {
            let help = "add one, such as `# RUN: llc -run-pass=machine-sink %s -o - | FileCheck %s`";
            return Err(Diagnostic::error(Span::default(), "the test has no RUN line").with_help(help));
        }
        Ok(script)
    }

    fn apply_conditions(
        &mut self,
        keyword: Keyword,
        text: &str,
        span: Span,
        features: &[String],
    ) -> Result<(), Diagnostic> {
        for condition in text.split(',').map(str::trim).filter(|condition| !condition.is_empty()) {
            let always = (keyword == Keyword::Xfail && condition == "*").then_some(true);
            let holds = always
                .or_else(|| condition::holds(condition, features))
                .ok_or_else(|| Diagnostic::error(span, format!("cannot read the condition `{condition}`")))?;
            if keyword == Keyword::Xfail {
                self.expects_failure |= holds;
            } else if holds == (keyword == Keyword::Unsupported) {
                self.unsupported.get_or_insert_with(|| format!("{keyword}: {condition}"));
            }
        }
        Ok(())
    }
}

/// Applies the lit substitutions that DEFINE lines made, the latest first, since it may use earlier ones.
fn expand(command: String, definitions: &[(String, String)]) -> Option<String> {
    definitions.iter().rev().try_fold(command, |command, (name, value)| {
        let growth = command.matches(name).count().saturating_mul(value.len());
        (growth < LONGEST_COMMAND.saturating_sub(command.len())).then(|| command.replace(name, value))
    })
}
