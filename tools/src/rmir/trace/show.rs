//! Showing steps as they come.

use std::io::Write;

use anstyle::Style;
use regex::Regex;

use super::Step;
use crate::output::page::Page;
use crate::rmir::diff::report::{Aspect, Change, ChangeKind, Section};
use crate::rmir::diff::show::terminal::Terminal;
use crate::rmir::diff::show::{html, markdown};
use crate::support::failure::Failure;

pub(crate) enum Output<'o> {
    Text(Terminal, &'o mut dyn Write),
    Markdown(&'o mut dyn Write),
    Page(Page<'o>),
}

impl Output<'_> {
    /// Says which function the next steps are of.
    pub(crate) fn function(&mut self, name: &str) -> Result<(), Failure> {
        match self {
            Self::Page(page) => page.group(name),
            Self::Markdown(out) => Ok(writeln!(out, "### {}\n", markdown::code_span(name))?),
            Self::Text(terminal, out) => {
                let heading = terminal.line(Style::new().bold(), &format!("function {name}"));
                Ok(out.write_all(heading.as_bytes())?)
            }
        }
    }

    /// With `find`, there is a line for each change that matches in place of the diff, except in a page.
    pub(crate) fn step(&mut self, step: &Step, find: Option<&Regex>) -> Result<(), Failure> {
        let Some(pattern) = find.filter(|_| !matches!(self, Self::Page(_))) else {
            return self.section(&step.author.to_string(), &step.section);
        };
        for change in step.matches(pattern) {
            self.remark(&step.author.to_string(), &finding(step, change), "")?;
        }
        Ok(())
    }

    pub(super) fn section(&mut self, title: &str, section: &Section) -> Result<(), Failure> {
        match self {
            Self::Page(page) => html::section(page, title, section),
            Self::Text(terminal, out) => Ok(out.write_all(terminal.section(title, section).as_bytes())?),
            Self::Markdown(out) => Ok(out.write_all(markdown::section(title, section).as_bytes())?),
        }
    }

    /// One line on a pass, and perhaps rendered diagnostics below it.
    pub(super) fn remark(&mut self, title: &str, remark: &str, details: &str) -> Result<(), Failure> {
        match self {
            Self::Page(page) => {
                page.section(title, remark)?;
                details.lines().try_for_each(|line| page.notice(line))
            }
            Self::Text(terminal, out) => {
                write!(out, "{}{details}", terminal.line(Style::new(), &format!("  {title}: {remark}")))?;
                // A check of a long log takes minutes.
                Ok(out.flush()?)
            }
            Self::Markdown(out) => {
                let details = if details.is_empty() { String::new() } else { markdown::fenced("", details) };
                Ok(write!(
                    out,
                    "{}: {}\n\n{details}",
                    markdown::code_span(title),
                    markdown::code_span(remark)
                )?)
            }
        }
    }

    /// A line on the whole log.
    pub(super) fn summary(&mut self, text: &str) -> Result<(), Failure> {
        match self {
            Self::Page(page) => page.notice(text),
            Self::Text(terminal, out) => Ok(out.write_all(terminal.line(Style::new(), text).as_bytes())?),
            Self::Markdown(out) => Ok(writeln!(out, "{}\n", markdown::code_span(text))?),
        }
    }

    pub(super) fn takes_color(&self) -> bool {
        matches!(self, Self::Text(terminal, _) if terminal.color)
    }

    pub(crate) fn finish(self) -> Result<(), Failure> {
        match self {
            Self::Page(page) => page.finish(),
            Self::Text(..) | Self::Markdown(_) => Ok(()),
        }
    }
}

/// `moved TEXT  ; NOTE, line N`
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
    format!("{verb} {}  ; {note}, line {}", place.text, place.line)
}
