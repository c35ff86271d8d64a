//! Showing what the passes said: remarks, statistics and times.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

// The full crate's Unicode tables would be relocated at every start of rllc.
use regex_lite::Regex;
use rllc_mir::text::yaml::{Scalar, Writer};
use rllc_mir::{Source, Span};
use rllc_passes::{Pipeline, Remark, RemarkKind, Report};

use super::args::ExplainArgs;
use crate::output::message::Message;
use crate::output::render::Heading;
use crate::support::failure::Failure;
use crate::{Streams, output};

const KINDS: [RemarkKind; 3] = [RemarkKind::Passed, RemarkKind::Missed, RemarkKind::Analysis];

pub(super) struct Explainer<'a> {
    args: &'a ExplainArgs,
    /// For each of [`KINDS`], the passes whose remarks go to the terminal.
    shown: [Option<Regex>; 3],
    saved: Option<Regex>,
}

fn compile(pattern: Option<&str>) -> Result<Option<Regex>, Failure> {
    pattern
        .map(Regex::new)
        .transpose()
        .map_err(|error| Failure::Message(format!("bad pattern for remarks: {error}")))
}

fn matches(pattern: &Option<Regex>, pass: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.is_match(pass))
}

impl<'a> Explainer<'a> {
    /// Asks the pipeline's passes for the remarks that the flags want.
    pub(super) fn new(args: &'a ExplainArgs, pipeline: &mut Pipeline) -> Result<Self, Failure> {
        let [passed, missed, analysis] =
            [&args.pass_remarks, &args.pass_remarks_missed, &args.pass_remarks_analysis]
                .map(|pattern| compile(pattern.as_deref()));
        let filter =
            args.pass_remarks_output.as_ref().map(|_| args.pass_remarks_filter.as_deref().unwrap_or(""));
        let explainer = Self { args, shown: [passed?, missed?, analysis?], saved: compile(filter)? };
        for step in &mut pipeline.steps {
            for (kind, shown) in KINDS.into_iter().zip(&explainer.shown) {
                if matches(shown, step.pass.name()) || matches(&explainer.saved, step.pass.name()) {
                    step.want_remarks(kind);
                }
            }
        }
        Ok(explainer)
    }

    /// Shows the reports, each of which comes with its function's name.
    pub(super) fn show(
        &self,
        source: &Source,
        reports: &[(&str, &Report)],
        streams: &mut Streams,
    ) -> Result<(), Failure> {
        let mut saved = String::new();
        for (function, report) in reports {
            streams.say(&report.printed);
            streams.report(source, &report.warnings);
            for remark in &report.remarks {
                if matches(&self.shown[remark.kind as usize], remark.pass) {
                    streams.show(&message_of(source, remark));
                }
                if matches(&self.saved, remark.pass) {
                    write_yaml(&mut saved, source, function, remark);
                }
            }
        }
        if self.args.stats {
            streams.say(&statistics(reports));
        }
        if self.args.time_passes {
            streams.say(&times(reports));
        }
        self.args.pass_remarks_output.as_ref().map_or(Ok(()), |path| output::write(path, [saved], streams))
    }
}

fn message_of(source: &Source, remark: &Remark) -> Message {
    let cause = format!("{} [{}]", remark.message, remark.pass);
    Message::at(source, remark.span, Heading::Remark, &cause, None).with_related(source, &remark.related)
}

fn write_yaml(text: &mut String, source: &Source, function: &str, remark: &Remark) {
    let place = |out: &mut Writer<'_>, span: Span| {
        let (line, column) = source.line_column(span.start);
        out.flow_map("DebugLoc", |out| {
            out.field("File", source.name());
            out.field("Line", line);
            out.field("Column", column);
        });
    };
    text.push_str("--- !");
    <&str>::from(remark.kind).write(text);
    let out = &mut Writer::new(text, false);
    out.field("Pass", remark.pass);
    out.field("Name", remark.name);
    place(out, remark.span);
    out.field("Function", function);
    let notes = remark.related.iter().map(|(span, note)| ("Note", note, Some(*span)));
    out.list_of_maps(
        "Args",
        std::iter::once(("String", &remark.message, None)).chain(notes),
        |out, (key, words, span)| {
            out.field(key, words.as_str());
            if let Some(span) = span {
                place(out, span);
            }
        },
    );
    text.push_str("\n...\n");
}

fn statistics(reports: &[(&str, &Report)]) -> String {
    let mut totals = BTreeMap::<_, u64>::new();
    for (key, count) in reports.iter().flat_map(|(_, report)| &report.statistics) {
        *totals.entry(key).or_default() += count;
    }
    let width = totals.keys().map(|(pass, _)| pass.len()).max().unwrap_or(0);
    totals.iter().fold("Statistics:\n".to_owned(), |mut text, ((pass, what), count)| {
        let _ = writeln!(text, "{count:8} {pass:width$} - {what}");
        text
    })
}

fn times(reports: &[(&str, &Report)]) -> String {
    let mut totals: Vec<(&str, Duration)> = Vec::new();
    for &(name, time) in reports.iter().flat_map(|(_, report)| &report.times) {
        match totals.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += time,
            None => totals.push((name, time)),
        }
    }
    let all: Duration = totals.iter().map(|(_, time)| *time).sum();
    totals.iter().chain(&[("total", all)]).fold(
        "Time of each pass:\n".to_owned(),
        |mut text, (name, time)| {
            let share = 100.0 * time.as_secs_f64() / all.as_secs_f64().max(f64::MIN_POSITIVE);
            let _ = writeln!(text, "{:10.3} ms {share:5.1}%  {name}", 1000.0 * time.as_secs_f64());
            text
        },
    )
}
