//! From successive dumps to steps: a pass, and what it did to a function.

use regex::Regex;
use rllc_mir::Source;
use rllc_mir::syntax::dumps;

use super::log::{Banner, Snapshot};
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

    /// Whether it makes a machine function from IR, as `x86-isel` or `IRTranslatorPass` does.
    fn selects_instructions(&self) -> bool {
        let Self::Pass(pass) = self else { return false };
        let pass = pass.to_ascii_lowercase();
        pass.contains("irtranslator") || (pass.contains("isel") && !pass.contains("finalize"))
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
        if old.is_some_and(|old| old.text == new.text) {
            return Ok(None);
        }
        let sources = [old.map_or("", |old| &old.text), &new.text].map(|text| Source::new("", text));
        let functions =
            sources.each_ref().map(|source| dumps(source.text()).pop().map(UnparsedFunction::Dump));
        let Some(mut section) = compare_functions(sources.each_ref(), functions, [None, None], options)?
        else {
            return Ok(None);
        };
        let skipped = [old.map_or(0, |old| old.first_line - 1), new.first_line - 1];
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
        Ok(Some(Self { author, section }))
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
