//! Showing steps as they come.

use std::io::Write;

use anstyle::Style;
use regex::Regex;

use super::Step;
use crate::output::page::Page;
use crate::rmir::diff::report::{Aspect, Change, ChangeKind};
use crate::rmir::diff::show::html;
use crate::rmir::diff::show::terminal::Terminal;
use crate::support::failure::Failure;

pub(crate) enum Output<'o> {
    Text(Terminal, &'o mut dyn Write),
    Page(Page<'o>),
}

impl Output<'_> {
    /// Says which function the next steps are of.
    pub(crate) fn function(&mut self, name: &str) -> Result<(), Failure> {
        match self {
            Self::Page(page) => page.group(name),
            Self::Text(terminal, out) => {
                let heading = terminal.line(Style::new().bold(), &format!("function {name}"));
                Ok(out.write_all(heading.as_bytes())?)
            }
        }
    }

    /// With `find`, text has a line for each change that matches, in place of the diff.
    pub(crate) fn step(&mut self, step: &Step, find: Option<&Regex>) -> Result<(), Failure> {
        let title = step.author.to_string();
        let (terminal, out) = match self {
            Self::Page(page) => return html::section(page, &title, &step.section),
            Self::Text(terminal, out) => (terminal, out),
        };
        let text = match find {
            None => terminal.section(&title, &step.section),
            Some(pattern) => step
                .matches(pattern)
                .map(|change| terminal.line(Style::new(), &finding(step, change)))
                .collect(),
        };
        Ok(out.write_all(text.as_bytes())?)
    }

    pub(crate) fn finish(self) -> Result<(), Failure> {
        match self {
            Self::Page(page) => page.finish(),
            Self::Text(..) => Ok(()),
        }
    }
}

/// `PASS: moved TEXT  ; NOTE, line N`
fn finding(step: &Step, change: &Change) -> String {
    let verb = match change.kind {
        _ if step.is_inherited() => "has",
        ChangeKind::Inserted | ChangeKind::SplitEdge => "made",
        ChangeKind::Deleted => "removed",
        ChangeKind::Moved => "moved",
        ChangeKind::Changed if change.aspect == Aspect::Flags => "changed flags of",
        ChangeKind::Changed => "changed",
    };
    let Some(place) = change.new.as_ref().or(change.old.as_ref()) else { return String::new() };
    let note = if change.note.is_empty() { place.block.as_deref().unwrap_or_default() } else { &change.note };
    format!("  {}: {verb} {}  ; {note}, line {}", step.author, place.text, place.line)
}
