//! A section as a table, in which the two ends of a move link to each other, beside its graph.

use askama::Template;

use super::{Shown, gap_text, unified, warnings};
use crate::output::page::Page;
use crate::rmir::cfg::Drawing;
use crate::rmir::diff::report::{ChangeKind, FileDiff, Row, Section};
use crate::rmir::diff::summary::Summary;
use crate::support::failure::Failure;

#[derive(Template)]
#[template(path = "section.html")]
struct Table<'s> {
    rows: Vec<TableRow<'s>>,
    graph: Option<Drawing>,
    remarks: Vec<String>,
}

#[derive(Template)]
#[template(path = "summary.html")]
struct SummaryTable {
    totals: String,
    table: Vec<Vec<String>>,
    remainder: Option<String>,
}

#[derive(Default)]
struct TableRow<'s> {
    class: &'static str,
    id: Option<String>,
    numbers: [String; 2],
    sign: String,
    is_indented: bool,
    pieces: Vec<(String, bool)>,
    note: &'s str,
    link: Option<String>,
}

pub(crate) fn summary(page: &mut Page<'_>, summary: &Summary) -> Result<(), Failure> {
    page.group("Summary")?;
    page.write(&SummaryTable {
        totals: summary.totals(),
        table: summary.table(),
        remainder: summary.remainder(),
    })
}

pub(crate) fn file(page: &mut Page<'_>, file: &FileDiff) -> Result<(), Failure> {
    page.group(&file.title())?;
    if let Some(notice) = &file.notice {
        page.notice(notice)?;
    }
    for found in file.sections.iter().filter(|it| it.is_shown()) {
        section(page, &found.title(), found)?;
    }
    Ok(())
}

pub(crate) fn section(page: &mut Page<'_>, title: &str, section: &Section) -> Result<(), Failure> {
    let number = page.section(title, &section.summary())?;
    for warning in warnings(section) {
        page.notice(&warning)?;
    }
    let id =
        |change: usize, is_new: bool| format!("s{number}-{}{change}", if is_new { "new" } else { "old" });
    let table_row = |line: Shown<'_>| {
        let is_new = line.numbers[1].is_some();
        let moved = line.change.filter(|&change| section.changes[change].kind == ChangeKind::Moved);
        TableRow {
            class: line.look.into(),
            id: line.change.map(|change| id(change, is_new)),
            numbers: line.numbers.map(|number| number.map_or(String::new(), |number| number.to_string())),
            sign: line.sign.to_string(),
            is_indented: line.place.is_indented,
            pieces: line.pieces(),
            note: "",
            link: moved.map(|change| id(change, !is_new)),
        }
    };
    let mut rows = Vec::new();
    for row in &section.rows {
        if let Row::Gap(block) = row {
            rows.push(TableRow {
                class: "gap",
                pieces: vec![(gap_text(block.as_deref()), false)],
                ..TableRow::default()
            });
        }
        rows.extend(unified(section, row).map(|line| TableRow { note: line.note, ..table_row(line) }));
    }
    let graph = section.graph.as_ref().filter(|graph| graph.is_worth_drawing());
    let graph = graph
        .map(|graph| Drawing::new(graph, |change| Some(id(change, section.changes[change].new.is_some()))));
    page.write(&Table { rows, graph, remarks: section.remarks().collect() })
}
