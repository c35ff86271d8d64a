//! The ways of showing a report. Text from the input stays text in each of them.

pub(crate) mod html;
pub(crate) mod markdown;
pub(crate) mod terminal;

use super::report::{Change, ChangeKind, Place, Row, Section};
use crate::output::render::printable;

#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
enum Look {
    Same,
    Deleted,
    Inserted,
    MovedAway,
    MovedHere,
    Minor,
}

/// One line as it is shown.
struct Shown<'s> {
    look: Look,
    sign: char,
    /// In the old file and in the new.
    numbers: [Option<usize>; 2],
    place: &'s Place,
    note: &'s str,
    change: Option<usize>,
}

impl Shown<'_> {
    /// The text in pieces, each with whether it differs from the other side.
    fn pieces(&self) -> Vec<(String, bool)> {
        let (Place { text, marks, .. }, mut pieces, mut done) = (self.place, Vec::new(), 0);
        for mark in marks {
            if let Some((before, marked)) = text.get(done..mark.start).zip(text.get(mark.clone())) {
                pieces.extend([(printable(before), false), (printable(marked), true)]);
                done = mark.end;
            }
        }
        pieces.push((printable(&text[done..]), false));
        pieces.retain(|(text, _)| !text.is_empty());
        pieces
    }

    fn indent(&self) -> &'static str {
        if self.place.is_indented { "  " } else { "" }
    }
}

/// A row's old line and its new one.
fn sides<'s>(section: &'s Section, row: &'s Row) -> [Option<Shown<'s>>; 2] {
    let (index, shows) = match *row {
        Row::Gap(_) => return [None, None],
        Row::Same(ref places) => {
            let numbers = [Some(places[0].line), Some(places[1].line)];
            return places.each_ref().map(|place| {
                Some(Shown { look: Look::Same, sign: ' ', numbers, place, note: "", change: None })
            });
        }
        Row::Old(index) => (index, [true, false]),
        Row::New(index) => (index, [false, true]),
        Row::Both(index) => (index, [true, true]),
    };
    let change = &section.changes[index];
    [0, 1].map(|side| {
        let place = [&change.old, &change.new][side].as_ref().filter(|_| shows[side])?;
        let (look, sign) = look_of(change, side);
        let mut numbers = [None, None];
        numbers[side] = Some(place.line);
        let note = match (side, change.kind) {
            (0, ChangeKind::Moved) => change.note.split(';').next().unwrap_or_default(),
            (0, ChangeKind::Deleted) => &change.note,
            (0, _) => "",
            _ => &change.note,
        };
        Some(Shown { look, sign, numbers, place, note, change: Some(index) })
    })
}

fn look_of(change: &Change, side: usize) -> (Look, char) {
    let (look, sign) = match change.kind {
        ChangeKind::Moved => [(Look::MovedAway, '<'), (Look::MovedHere, '>')][side],
        ChangeKind::Changed if change.aspect.is_minor() => (Look::Minor, '~'),
        _ => [(Look::Deleted, '-'), (Look::Inserted, '+')][side],
    };
    (if change.aspect.is_minor() { Look::Minor } else { look }, sign)
}

/// A row's lines one below the other. One that is the same, or nearly, is shown once.
fn unified<'s>(section: &'s Section, row: &'s Row) -> impl Iterator<Item = Shown<'s>> {
    let lines = match sides(section, row) {
        [Some(old), Some(new)] if matches!(new.look, Look::Same | Look::Minor) => {
            [None, Some(Shown { numbers: [old.numbers[0], new.numbers[1]], ..new })]
        }
        both => both,
    };
    lines.into_iter().flatten()
}

fn gap_text(block: Option<&str>) -> String {
    block.map_or("…".to_owned(), |block| format!("… in {}", printable(block)))
}

/// One sentence for each way in which a section weakens its test.
fn warnings(section: &Section) -> impl Iterator<Item = String> {
    section.weakenings().into_iter().map(|(weakening, first, count)| {
        let line = |side: &str, place: &Option<Place>| {
            place.as_ref().map(|place| format!("{side} line {}", place.line))
        };
        let place = line("new", &first.new).or(line("old", &first.old)).unwrap_or_default();
        let more = if count > 1 { format!(", and {} more", count - 1) } else { String::new() };
        format!("weaker test: {weakening} ({place}{more})")
    })
}
