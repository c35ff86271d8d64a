//! Unified, side by side, or as counts, with or without colour.

use anstyle::{AnsiColor, Style};

use super::{Look, Shown, gap_text, sides, unified, warnings};
use crate::output::render::printable;
use crate::rmir::diff::report::{FileDiff, Row, Section};
use crate::rmir::diff::summary::Summary;

/// A column is never narrower than this.
const NARROWEST: usize = 20;
/// One long name does not widen its whole column of the summary.
const WIDEST_CELL: usize = 40;
const DIVIDER: &str = " │ ";

#[derive(Clone, Copy)]
pub(crate) enum Layout {
    Unified,
    /// Holds the width of both columns together.
    SideBySide(usize),
    Stat,
}

pub(crate) struct Terminal {
    pub(crate) layout: Layout,
    pub(crate) color: bool,
}

impl Terminal {
    pub(crate) fn file(&self, file: &FileDiff) -> String {
        let bold = Style::new().bold();
        let mut out = match self.layout {
            Layout::Stat => self.line(bold, &file.title()),
            _ => {
                self.line(bold, &format!("--- {}", file.old)) + &self.line(bold, &format!("+++ {}", file.new))
            }
        };
        if let Some(notice) = &file.notice {
            out += &self.warning(notice);
        }
        out.extend(
            file.sections
                .iter()
                .filter(|it| it.is_shown())
                .map(|section| self.section(&section.title(), section)),
        );
        out
    }

    /// The table of functions, and then the totals.
    pub(crate) fn summary(&self, summary: &Summary) -> String {
        let (table, mut out) = (summary.table(), String::new());
        for row in &table {
            let cell = |(column, cell): (usize, &String)| {
                let width =
                    table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(WIDEST_CELL);
                if column == 0 || column + 2 >= row.len() {
                    format!("{cell:width$}")
                } else {
                    format!("{cell:>width$}")
                }
            };
            out += &self
                .line(Style::new(), Vec::from_iter(row.iter().enumerate().map(cell)).join("  ").trim_end());
        }
        out.extend(summary.remainder().map(|text| self.line(Style::new(), &text)));
        out + &self.line(Style::new().bold(), &format!("total: {}", summary.totals()))
    }

    pub(crate) fn section(&self, title: &str, section: &Section) -> String {
        let mut out = match self.layout {
            Layout::Stat => self.line(Style::new(), &format!("  {title}: {}", section.summary())),
            _ => self
                .line(AnsiColor::Magenta.on_default().bold(), &format!("@@ {title}: {}", section.summary())),
        };
        out.extend(warnings(section).map(|warning| self.warning(&warning)));
        let remarks = section.remarks().map(|remark| format!("  # {remark}"));
        out.extend(remarks.map(|line| self.line(AnsiColor::Cyan.on_default(), &line)));
        let places = section.changes.iter().flat_map(|change| change.old.iter().chain(&change.new));
        let same = section
            .rows
            .iter()
            .filter_map(|row| if let Row::Same(places) = row { Some(&**places) } else { None });
        let digits =
            places.chain(same.flatten()).map(|place| place.line).max().unwrap_or(0).to_string().len();
        for row in &section.rows {
            match (row, self.layout) {
                (_, Layout::Stat) => break,
                (Row::Gap(block), _) => {
                    out += &self.line(Style::new().dimmed(), &format!("  {}", gap_text(block.as_deref())))
                }
                (_, Layout::Unified) => {
                    out.extend(unified(section, row).map(|line| self.unified(&line, digits)))
                }
                (_, Layout::SideBySide(width)) => {
                    out += &self.side_by_side(sides(section, row), digits, width)
                }
            }
        }
        out
    }

    /// One line of output, whatever the text holds.
    pub(crate) fn line(&self, style: Style, text: &str) -> String {
        self.painted(style, &printable(text)) + "\n"
    }

    fn warning(&self, text: &str) -> String {
        self.line(AnsiColor::Yellow.on_default().bold(), &format!("  ! {text}"))
    }

    fn painted(&self, style: Style, text: &str) -> String {
        if self.color { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    fn unified(&self, line: &Shown<'_>, digits: usize) -> String {
        let [old, new] = line.numbers.map(|number| number.map_or(String::new(), |number| number.to_string()));
        let gutter =
            self.painted(style_of(line.look), &format!("{} {old:>digits$} {new:>digits$}  ", line.sign));
        let text: String = spans(line).iter().map(|(style, text)| self.painted(*style, text)).collect();
        format!("{gutter}{text}\n")
    }

    fn side_by_side(&self, lines: [Option<Shown<'_>>; 2], digits: usize, width: usize) -> String {
        let gutter_width = "+ ".len() + digits + " ".len();
        let column_width = width.saturating_sub(DIVIDER.chars().count()) / 2;
        let text_width = column_width.saturating_sub(gutter_width).max(NARROWEST);
        let [left, right] = [0, 1].map(|side| {
            let Some(line) = &lines[side] else { return Vec::new() };
            let mut gutter = format!("{} {:>digits$} ", line.sign, line.place.line);
            let cell = |(text, length): (String, usize)| {
                let gutter = std::mem::replace(&mut gutter, " ".repeat(gutter_width));
                (self.painted(style_of(line.look), &gutter) + &text, gutter_width + length)
            };
            self.wrapped(spans(line), text_width).into_iter().map(cell).collect()
        });
        let row = |at: usize| {
            let [(left, length), (right, _)] =
                [&left, &right].map(|cells| cells.get(at).cloned().unwrap_or_default());
            let padding = " ".repeat(gutter_width + text_width - length);
            format!("{left}{padding}{DIVIDER}{right}").trim_end().to_owned() + "\n"
        };
        (0..left.len().max(right.len())).map(row).collect()
    }

    /// The lines that the spans fill, painted, each with its length in characters.
    fn wrapped(&self, spans: Vec<(Style, String)>, width: usize) -> Vec<(String, usize)> {
        let (mut lines, mut line) = (Vec::new(), (String::new(), 0));
        for (style, text) in spans {
            let mut rest = text.as_str();
            while !rest.is_empty() {
                if line.1 == width {
                    lines.push(std::mem::take(&mut line));
                }
                let fits = rest.char_indices().nth(width - line.1).map_or(rest.len(), |(at, _)| at);
                line = (line.0 + &self.painted(style, &rest[..fits]), line.1 + rest[..fits].chars().count());
                rest = &rest[fits..];
            }
        }
        lines.push(line);
        lines
    }
}

fn style_of(look: Look) -> Style {
    match look {
        Look::Same => Style::new(),
        Look::Deleted => AnsiColor::Red.on_default(),
        Look::Inserted => AnsiColor::Green.on_default(),
        Look::MovedAway => AnsiColor::Blue.on_default(),
        Look::MovedHere => AnsiColor::Cyan.on_default(),
        Look::Minor => Style::new().dimmed(),
    }
}

fn spans(line: &Shown<'_>) -> Vec<(Style, String)> {
    let style = style_of(line.look);
    let pieces =
        line.pieces().into_iter().map(|(text, differs)| (if differs { style.invert() } else { style }, text));
    let note =
        (!line.note.is_empty()).then(|| (Style::new().italic(), format!("  ; {}", printable(line.note))));
    [(Style::new(), line.indent().to_owned())].into_iter().chain(pieces).chain(note).collect()
}
