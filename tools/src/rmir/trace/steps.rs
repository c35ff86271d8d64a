//! From successive dumps to steps: a pass, and what it did to a function.

use regex::Regex;
use rllc_mir::Source;
use rllc_mir::syntax::dumps;

use crate::input::dump::{Banner, Snapshot};
use crate::input::syntax_input::UnparsedFunction;
use crate::rmir::diff::compare::{Options, compare_functions};
use crate::rmir::diff::report::{Change, Row, Section, Status};
use crate::support::failure::Failure;

/// What made the difference between two dumps, as far as the log tells.
#[derive(strum::Display)]
pub(crate) enum Author {
    #[strum(to_string = "{0}")]
    Pass(String),
    #[strum(to_string = "before {0}")]
    SomePassBefore(String),
    #[strum(to_string = "dump at line {0}")]
    Unknown(usize),
}

impl Author {
    pub(crate) fn of(old: Option<&Snapshot>, new: &Snapshot) -> Self {
        match (old.and_then(|old| old.banner.as_ref()), &new.banner) {
            (_, Some(Banner { is_before: false, pass })) | (Some(Banner { is_before: true, pass }), _) => {
                Self::Pass(pass.clone())
            }
            (_, Some(Banner { pass, .. })) => Self::SomePassBefore(pass.clone()),
            (_, None) => Self::Unknown(new.first_line),
        }
    }

    pub(super) fn selects_instructions(&self) -> bool {
        matches!(self, Self::Pass(pass) if Banner::selects_instructions(pass))
    }
}

pub(crate) struct Step {
    pub(super) author: Author,
    /// A function's first dump is compared with an empty function. Line numbers are the log's.
    pub(super) section: Section,
}

impl Step {
    /// Nothing if the function is as it was.
    pub(crate) fn between(
        old: Option<&Snapshot>,
        new: &Snapshot,
        author: Author,
        options: &Options,
    ) -> Result<Option<Self>, Failure> {
        let section = difference(old.map(|old| (old, old.first_line)), (new, new.first_line), options)?;
        Ok(section.map(|section| Self { author, section }))
    }

    /// The changes to instructions that match, before or after.
    pub(crate) fn matches(&self, pattern: &Regex) -> impl Iterator<Item = &Change> {
        let is_match = |change: &&Change| {
            change.old.iter().chain(&change.new).any(|place| pattern.is_match(&place.text))
        };
        self.section.changes.iter().filter(|change| change.is_instruction).filter(is_match)
    }

    /// Whether this is a first dump of code that passes outside the log made.
    pub(super) fn is_inherited(&self) -> bool {
        self.section.status == Status::Added && !self.author.selects_instructions()
    }
}

/// What differs between two dumps, each with the line of the log at which it starts.
pub(super) fn difference(
    old: Option<(&Snapshot, usize)>,
    (new, first_line): (&Snapshot, usize),
    options: &Options,
) -> Result<Option<Section>, Failure> {
    if old.is_some_and(|(old, _)| old.text == new.text) {
        return Ok(None);
    }
    let sources = [old.map_or("", |(old, _)| &old.text), &new.text].map(|text| Source::new("", text));
    let functions = sources.each_ref().map(|source| dumps(source.text()).pop().map(UnparsedFunction::Dump));
    let Some(mut section) = compare_functions(sources.each_ref(), functions, [None, None], options)? else {
        return Ok(None);
    };
    let skipped = [old.map_or(0, |(_, first_line)| first_line - 1), first_line - 1];
    for change in &mut section.changes {
        if let Some(place) = &mut change.old {
            place.line += skipped[0];
        }
        if let Some(place) = &mut change.new {
            place.line += skipped[1];
        }
    }
    for row in &mut section.rows {
        if let Row::Same(places) = row {
            for (place, skipped) in places.iter_mut().zip(skipped) {
                place.line += skipped;
            }
        }
    }
    Ok(Some(section))
}

/// Whether two dumps have the same lines. Slot indexes have left blanks in some.
pub(super) fn is_same_code(old: &Snapshot, new: &Snapshot) -> bool {
    old.text == new.text || old.text.lines().map(str::trim_ascii).eq(new.text.lines().map(str::trim_ascii))
}
