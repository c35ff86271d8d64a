//! A review comment. All text from the input is inside code spans or fences that it cannot close.

use super::{gap_text, unified, warnings};
use crate::output::render::printable;
use crate::rmir::diff::report::{FileDiff, Row, Section};
use crate::rmir::diff::summary::Summary;

pub(crate) fn file(file: &FileDiff) -> String {
    let mut out = format!("### {}\n\n", code_span(&file.title()));
    if let Some(notice) = &file.notice {
        out += &format!("> {}\n\n", code_span(notice));
    }
    out.extend(file.sections.iter().filter(|it| it.is_shown()).map(|own| section(&own.title(), own)));
    out
}

pub(crate) fn section(title: &str, section: &Section) -> String {
    let mut out = format!("{}: {}\n\n", code_span(title), section.summary());
    out.extend(warnings(section).map(|warning| format!("> **{warning}**\n\n")));
    out.extend(section.remarks().map(|remark| format!("{}\n\n", code_span(&remark))));
    out + &fenced("diff", &lines(section))
}

pub(crate) fn fenced(language: &str, lines: &str) -> String {
    let fence = backticks_around(lines, "```".len());
    format!("{fence}{language}\n{lines}{fence}\n\n")
}

pub(crate) fn summary(summary: &Summary) -> String {
    let mut out = format!("### Summary\n\n{}\n\n", summary.totals());
    for (index, row) in summary.table().iter().enumerate() {
        let is_from_input = |column: usize| index > 0 && column + 2 >= row.len();
        for (column, cell) in row.iter().enumerate() {
            // A bar ends a cell even in a code span.
            let cell = if is_from_input(column) { code_span(cell).replace('|', "\\|") } else { cell.clone() };
            out += &format!("| {cell} ");
        }
        out += "|\n";
        if index == 0 {
            out += &format!("|---{}|---|---|\n", "|--:".repeat(row.len() - 3));
        }
    }
    out.extend(summary.remainder().map(|text| format!("\n{text}\n")));
    out.trim_end().to_owned() + "\n\n"
}

pub(crate) fn skipped(names: &[String]) -> String {
    names.iter().map(|name| format!("- skipped: {}\n", code_span(name))).collect()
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
