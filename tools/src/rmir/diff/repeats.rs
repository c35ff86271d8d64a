//! Showing an edit that is made in many places once, with a count.
//!
//! It only takes rows away. The changes, and so the counts, the JSON and the exit status, stay as they are.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::report::{Aspect, Change, ChangeKind, FileDiff, Row, Section, SectionKind, Status};
use super::summary::counted;

/// An edit is shown in each of its places if it has fewer than this.
const MANY: usize = 3;
/// How many of the sections that repeat another are named.
const NAMED_OTHERS: usize = 3;

/// The numbers that differ from one function to the next.
static NUMBERS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(%|!|\bbb\.|stack\.|const\.|table\.|BB|CPI|JTI|tmp|pcrel_hi)[0-9][0-9_]*|(\[\[)\w+";
    Regex::new(pattern).expect("our own pattern is valid")
});

/// Some changes of a section that are shown or left out together.
struct Edit {
    file: usize,
    section: usize,
    changes: Vec<usize>,
}

/// The changes that are left out, each by its file, its section and its position there.
type Hidden = FxHashSet<(usize, usize, usize)>;

pub(super) fn fold(files: &mut [FileDiff], context: usize) {
    let mut hidden = Hidden::default();
    for edits in equal_edits(files, local_edits, &hidden) {
        if edits.len() >= MANY {
            let first = &edits[0];
            let last_change = first.changes[first.changes.len() - 1];
            let note = &mut files[first.file].sections[first.section].changes[last_change].note;
            *note += if note.is_empty() { "" } else { "; " };
            *note += &format!("the same edit in {} places{}", edits.len(), in_files(&edits));
            hide_all_but_first(&edits, &mut hidden);
        }
    }
    for edits in equal_edits(files, whole_edit, &hidden) {
        if edits.len() > 1 {
            let count = counted(edits.len() - 1, "other", "others");
            let repeats = format!("the same in {count}{}: {}", in_files(&edits), other_titles(files, &edits));
            files[edits[0].file].sections[edits[0].section].repeats = Some(repeats);
            hide_all_but_first(&edits, &mut hidden);
        }
    }
    for (file, diff) in files.iter_mut().enumerate() {
        for (section, found) in diff.sections.iter_mut().enumerate() {
            leave_out(found, |change| hidden.contains(&(file, section, change)), context);
        }
    }
}

/// Groups of edits that are the same, without the changes that are hidden already.
fn equal_edits(
    files: &[FileDiff],
    edits_of: fn(&Section) -> Vec<Vec<usize>>,
    hidden: &Hidden,
) -> Vec<Vec<Edit>> {
    let mut groups: FxHashMap<Vec<String>, Vec<Edit>> = FxHashMap::default();
    for (file, diff) in files.iter().enumerate() {
        for (section, found) in diff.sections.iter().enumerate() {
            if found.status != Status::Changed {
                continue;
            }
            for mut changes in edits_of(found) {
                changes.retain(|&change| !hidden.contains(&(file, section, change)));
                let texts = changes.iter().map(|&change| description(found, &found.changes[change]));
                if let Some(texts) = texts.collect::<Option<Vec<String>>>()
                    && !texts.is_empty()
                {
                    groups.entry(texts).or_default().push(Edit { file, section, changes });
                }
            }
        }
    }
    groups.into_values().collect()
}

fn hide_all_but_first(edits: &[Edit], hidden: &mut Hidden) {
    for edit in &edits[1..] {
        hidden.extend(edit.changes.iter().map(|&change| (edit.file, edit.section, change)));
    }
}

/// " of 3 files", or nothing if the edits are in one.
fn in_files(edits: &[Edit]) -> String {
    let count = BTreeSet::from_iter(edits.iter().map(|edit| edit.file)).len();
    if count > 1 { format!(" of {count} files") } else { String::new() }
}

/// The titles of a few of the sections after the first.
fn other_titles(files: &[FileDiff], edits: &[Edit]) -> String {
    let sections: BTreeSet<_> = edits.iter().map(|edit| (edit.file, edit.section)).collect();
    let named = sections.iter().skip(1).take(NAMED_OTHERS);
    let titles = Vec::from_iter(named.map(|&(file, section)| files[file].sections[section].title()));
    titles.join(", ") + if sections.len() > 1 + NAMED_OTHERS { ", …" } else { "" }
}

/// Each line of the header, each line that is changed where it stands, and each run of lines that has others.
fn local_edits(section: &Section) -> Vec<Vec<usize>> {
    let is_in_run = |row: &Row| row.change().is_some_and(|change| !section.changes[change].is_in_header);
    let mut edits = Vec::new();
    for rows in section.rows.chunk_by(|last, next| is_in_run(last) && is_in_run(next)) {
        let changes: Vec<usize> = rows.iter().filter_map(Row::change).collect();
        let has = |kind: ChangeKind| changes.iter().any(|&change| section.changes[change].kind == kind);
        // The other end of a move is elsewhere.
        if has(ChangeKind::Moved) {
            continue;
        }
        if has(ChangeKind::Inserted) || has(ChangeKind::Deleted) {
            edits.push(changes);
        } else {
            edits.extend(changes.into_iter().map(|change| vec![change]));
        }
    }
    edits
}

/// All of a function's changes, as when several prefixes check the same code.
fn whole_edit(section: &Section) -> Vec<Vec<usize>> {
    let changes = section.rows.iter().filter_map(Row::change).collect::<BTreeSet<_>>();
    let is_example = changes.iter().any(|&change| section.changes[change].note.contains("the same edit in"));
    if is_example { Vec::new() } else { vec![changes.into_iter().collect()] }
}

/// A text that is the same for the same change in another place. Nothing for one that numbers alone tell.
fn description(section: &Section, change: &Change) -> Option<String> {
    let plain = |text: &str| {
        let pattern =
            text.split_once(':').filter(|_| section.kind == SectionKind::Checks).map_or(text, |it| it.1);
        Vec::from_iter(NUMBERS.replace_all(pattern, "$1$2").split_ascii_whitespace()).join(" ")
    };
    let mut text = format!("{:?} {:?} {:?}", change.kind, change.aspect, change.weakens);
    if change.aspect == Aspect::Registers {
        return Some(text + &change.note);
    }
    let mut needs_opcode = false;
    for operand in &change.operands {
        let [old, new] = [&operand.old, &operand.new]
            .map(|it| NUMBERS.replace_all(it.as_deref().unwrap_or_default(), "$1$2"));
        if old == new {
            return None;
        }
        // A number or a register says little without its instruction.
        needs_opcode |=
            !change.aspect.is_minor() && !old.contains([':', '(', ' ']) && !new.contains([':', '(', ' ']);
        text += &format!("\0{old}\0{new}");
    }
    if change.kind != ChangeKind::Changed {
        text += &plain(&change.new.as_ref().or(change.old.as_ref())?.text);
    } else if needs_opcode || change.is_in_header {
        text += &change.head.to_string();
    }
    Some(text)
}

/// Takes out the rows of some changes, and the equal lines that were there for them.
fn leave_out(section: &mut Section, is_hidden: impl Fn(usize) -> bool, context: usize) {
    if !section.rows.iter().filter_map(Row::change).any(&is_hidden) {
        return;
    }
    let rows = std::mem::take(&mut section.rows);
    let is_shown = |row: &Row| row.change().is_some_and(|change| !is_hidden(change));
    let is_near = |rows: &mut dyn Iterator<Item = &Row>| {
        rows.take(context).find(|row| !matches!(row, Row::Same(_))).is_some_and(|row| {
            is_shown(row) && row.change().is_some_and(|change| !section.changes[change].is_in_header)
        })
    };
    let is_kept = |(at, row): (usize, &Row)| match row {
        Row::Same(_) => is_near(&mut rows[..at].iter().rev()) || is_near(&mut rows[at + 1..].iter()),
        _ => is_shown(row),
    };
    let kept: Vec<bool> = rows.iter().enumerate().map(is_kept).collect();
    let mut has_skipped = false;
    for (row, is_kept) in rows.into_iter().zip(kept) {
        let (place, is_in_header) = match &row {
            Row::Same(places) => (Some(&places[1]), false),
            row => row
                .change()
                .map(|it| &section.changes[it])
                .map_or((None, false), |it| (it.new.as_ref().or(it.old.as_ref()), it.is_in_header)),
        };
        if is_kept && has_skipped && !is_in_header {
            section.rows.push(Row::Gap(place.and_then(|place| place.block.clone())));
        }
        has_skipped = !is_kept;
        section.rows.extend(is_kept.then_some(row));
    }
}
