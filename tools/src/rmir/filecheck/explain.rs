//! The report of a failed check: the directive, where the search began, and the nearest line.

use std::ops::Range;

use rllc_mir::{Source, Span};

use super::FileCheck;
use super::directive::Kind;
use super::matcher::{Miss, Reason};
use crate::output::message::Message;
use crate::output::render::Heading;

const MOST_MISSES_SHOWN: usize = 5;
/// How many lines are compared with a pattern that matched nothing.
const NEAREST_LINE_WINDOW: usize = 500;

pub(super) struct Explainer<'a> {
    pub(super) options: &'a FileCheck,
    pub(super) checks: &'a Source,
    pub(super) input: &'a Source,
    /// The input as it was matched, which the misses' ranges refer to.
    pub(super) canonical: &'a str,
}

impl Explainer<'_> {
    pub(super) fn report(&self, misses: &[Miss]) -> Vec<Message> {
        let mut report: Vec<Message> =
            misses.iter().take(MOST_MISSES_SHOWN).map(|miss| self.explain(miss)).collect();
        if misses.len() > MOST_MISSES_SHOWN {
            let more = misses.len() - MOST_MISSES_SHOWN;
            report.push(Message::info(&format!("{more} more labelled sections fail\n")));
        }
        report
    }

    fn explain(&self, Miss { directive, searched, reason }: &Miss) -> Message {
        let mut help = None;
        let (cause, culprit) = match reason {
            Reason::Absent { values, repeats } => {
                help = (!values.is_empty()).then(|| values.join(", "));
                let cause = match directive.kind {
                    Kind::Repeat(count @ 2..) => format!("found {repeats} of the {count} matches"),
                    _ => "no match in the input".to_owned(),
                };
                let nearest = self.nearest_line(&directive.pattern.sample(), searched);
                (cause, nearest.map(|line| (line, "the nearest line")))
            }
            Reason::Forbidden(found) => {
                ("the input has a match".to_owned(), Some((found.clone(), "it is here")))
            }
            Reason::WrongLine(found, lines) => {
                let cause = match lines {
                    0 => "the match is on the line of the previous match".to_owned(),
                    1 => "the match is on the line after the previous match".to_owned(),
                    _ => format!("the match is {lines} lines after the previous match"),
                };
                (cause, Some((found.clone(), "it is here")))
            }
            Reason::Unusable(cause) => (cause.clone(), None),
        };
        let message = format!("{}: {cause}", directive.name);
        let mut report = match directive.span {
            Some(span) => Message::at(self.checks, span, Heading::Error, &message, help.as_deref()),
            None => Message::new("filecheck", Heading::Error, &message),
        };
        report.add_note(self.note(searched.start..searched.start, "the search began here"));
        if let Some(line) =
            self.lines(searched).nth(1).filter(|_| matches!(directive.kind, Kind::Next | Kind::Empty))
        {
            let line = Span::within(self.canonical, line.trim()).range();
            if culprit.as_ref().is_none_or(|(range, _)| *range != line) {
                report.add_note(self.note(line, "the next line"));
            }
        }
        if let Some((range, note)) = culprit {
            report.add_note(self.note(range, note));
        }
        report
    }

    fn lines(&self, range: &Range<usize>) -> std::str::Lines<'_> {
        let (start, end) =
            (self.canonical.floor_char_boundary(range.start), self.canonical.floor_char_boundary(range.end));
        self.canonical[start..end].lines()
    }

    /// The line that shares most letter pairs with the pattern's fixed text; the earliest of equals.
    fn nearest_line(&self, sample: &str, searched: &Range<usize>) -> Option<Range<usize>> {
        let lines =
            self.lines(searched).take(NEAREST_LINE_WINDOW).map(str::trim).filter(|line| !line.is_empty());
        let (score, line) = lines
            .map(|line| (strsim::sorensen_dice(sample, line), line))
            .min_by(|a, b| b.0.total_cmp(&a.0))?;
        (score > 0.0).then(|| Span::within(self.canonical, line).range())
    }

    fn note(&self, range: Range<usize>, note: &str) -> Message {
        let span = Span { start: self.original_offset(range.start), end: self.original_offset(range.end) };
        Message::at(self.input, span, Heading::Note, note, None)
    }

    fn original_offset(&self, canonical: usize) -> u32 {
        let mut seen = 0;
        let found = self.options.significant(self.input.text()).find(|(_, c)| {
            seen += c.len_utf8();
            seen > canonical
        });
        found.map_or(self.input.text().len(), |(at, _)| at) as u32
    }
}
