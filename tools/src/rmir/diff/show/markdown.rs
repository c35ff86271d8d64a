//! A review comment. All text from the input is inside code spans or fences that it cannot close.

use super::{gap_text, unified, warnings};
use crate::output::render::printable;
use crate::rmir::diff::report::{FileDiff, Row, Section};

pub(crate) fn file(file: &FileDiff) -> String {
    let mut out = format!("### {}\n\n", code_span(&file.title()));
    if let Some(notice) = &file.notice {
        out += &format!("> {}\n\n", code_span(notice));
    }
    out.extend(file.sections.iter().map(|own| section(&own.title(), own)));
    out
}

pub(crate) fn section(title: &str, section: &Section) -> String {
    let mut out = format!("{}: {}\n\n", code_span(title), section.summary());
    out.extend(warnings(section).map(|warning| format!("> **{warning}**\n\n")));
    out.extend(section.cycles.iter().map(|cycles| format!("{}\n\n", code_span(&cycles.to_string()))));
    out + &fenced("diff", &lines(section))
}

pub(crate) fn fenced(language: &str, lines: &str) -> String {
    let fence = backticks_around(lines, "```".len());
    format!("{fence}{language}\n{lines}{fence}\n\n")
}

fn lines(section: &Section) -> String {
    let mut out = String::new();
    for row in &section.rows {
        if let Row::Gap(block) = row {
            out += &format!("@@ {} @@\n", gap_text(block.as_deref()));
        }
        for line in unified(section, row) {
            let note = if line.note.is_empty() { String::new() } else { format!("  ; {}", line.note) };
            out += &printable(&format!("{} {}{}{note}", line.sign, line.indent(), line.place.text));
            out.push('\n');
        }
    }
    out
}

pub(crate) fn code_span(text: &str) -> String {
    let marks = backticks_around(text, 1);
    let padding = if marks.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{marks}{padding}{}{padding}{marks}", printable(text))
}

/// More backticks than the text has in a row.
fn backticks_around(text: &str, fewest: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(fewest.max(longest + 1))
}
