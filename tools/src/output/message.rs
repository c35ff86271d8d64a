//! A diagnostic that no longer needs its input, and can be shown as text or as a line of JSON.

use anstream::adapter::strip_str;
use rllc_mir::{Diagnostic, Severity, Source, Span, suggested_names};
use serde_json::{Value, json};

use super::render::{Heading, clipped, heading, render_place};

/// How a command writes to standard error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum ErrorFormat {
    #[default]
    Human,
    Json,
}

#[derive(Debug)]
pub(crate) struct Message {
    level: Heading,
    cause: String,
    help: Option<String>,
    file: Option<String>,
    /// The line and the column, both from 1.
    start: Option<(usize, usize)>,
    end: Option<(usize, usize)>,
    notes: Vec<Message>,
    /// What people see, in colour and without the notes.
    text: String,
}

impl Message {
    /// A message that has no place in an input. Its text starts with `origin`, which is usually the program.
    pub(crate) fn new(origin: &str, level: Heading, cause: &str) -> Self {
        Self { text: heading(origin, level, cause, true), ..Self::bare(level, clipped(cause)) }
    }

    /// Text that is no diagnostic, such as progress or a dump.
    pub(crate) fn info(text: &str) -> Self {
        let cause = strip_str(text).to_string().trim_end().to_owned();
        Self { text: text.to_owned(), ..Self::bare(Heading::Info, cause) }
    }

    /// A warning about a whole file, or about one of its lines.
    pub(crate) fn file_warning(file: &str, line: Option<usize>, cause: &str) -> Self {
        let origin = line.map_or(file.to_owned(), |line| format!("{file}:{line}:1"));
        let start = line.map(|line| (line, 1));
        Self { file: Some(file.to_owned()), start, end: start, ..Self::new(&origin, Heading::Warning, cause) }
    }

    pub(crate) fn at(source: &Source, span: Span, level: Heading, cause: &str, help: Option<&str>) -> Self {
        let place =
            |offset: u32| source.line_column(source.text().floor_char_boundary(offset as usize) as u32);
        Self {
            help: help.map(str::to_owned),
            file: Some(source.name().to_owned()),
            start: Some(place(span.start)),
            end: Some(place(span.end.max(span.start))),
            text: render_place(source, span, level, cause, help, true),
            ..Self::bare(level, clipped(cause))
        }
    }

    pub(crate) fn of(source: &Source, diagnostic: &Diagnostic) -> Self {
        let Diagnostic { severity, span, message, help, related, .. } = diagnostic;
        let level = if *severity == Severity::Warning { Heading::Warning } else { Heading::Error };
        Self::at(source, *span, level, message, help.as_deref()).with_related(source, related)
    }

    fn bare(level: Heading, cause: String) -> Self {
        let (notes, text) = Default::default();
        Self { level, cause, help: None, file: None, start: None, end: None, notes, text }
    }

    pub(crate) fn with_related(mut self, source: &Source, related: &[(Span, String)]) -> Self {
        for (span, note) in related {
            self.add_note(Self::at(source, *span, Heading::Note, note, None));
        }
        self
    }

    pub(crate) fn add_note(&mut self, note: Self) {
        self.notes.push(note);
    }

    /// The text for people, ending in a newline.
    pub(crate) fn render(&self, color: bool) -> String {
        let mut text = if color { self.text.clone() } else { strip_str(&self.text).to_string() };
        for note in &self.notes {
            text += &note.render(color);
        }
        text
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({
            "severity": self.level.to_string(),
            "message": self.cause,
            "help": self.help,
            "suggestions": suggested_names(self.help.as_deref().unwrap_or(&self.cause)),
            "file": self.file,
            "line": self.start.map(|(line, _)| line),
            "column": self.start.map(|(_, column)| column),
            "end_line": self.end.map(|(line, _)| line),
            "end_column": self.end.map(|(_, column)| column),
            "related": Vec::from_iter(self.notes.iter().map(Self::to_json)),
            "rendered": self.render(false),
        })
    }
}
