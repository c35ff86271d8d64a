//! What a whole comparison comes to: how many functions changed in which way, and at what cost.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::measures::Measures;
use super::report::{Aspect, Change, ChangeKind, FileDiff, Section, SectionKind, Status};
use super::verdicts::Verdict;

/// With this many rows, a summary fits one screen.
const SHOWN_ROWS: usize = 15;

/// What has happened to a function's instructions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Class {
    Unchanged,
    Renamed,
    Reordered,
    Changed,
    Added,
    Removed,
}

impl Class {
    fn of(section: &Section) -> Self {
        let of_change = |change: &Change| match change.aspect {
            Aspect::Registers => Self::Renamed,
            Aspect::Code if change.kind == ChangeKind::Moved && change.operands.is_empty() => Self::Reordered,
            Aspect::Code => Self::Changed,
            _ => Self::Unchanged,
        };
        match section.status {
            Status::Added => Self::Added,
            Status::Removed => Self::Removed,
            Status::Changed => section.changes.iter().map(of_change).max().unwrap_or(Self::Unchanged),
        }
    }
}

/// A function that both sides have, with the new figures less the old.
#[derive(Serialize)]
pub(crate) struct Entry {
    file: String,
    name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    prefix: String,
    class: Class,
    #[serde(flatten)]
    growth: Measures,
    #[serde(skip_serializing_if = "Option::is_none")]
    cycles: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Summary {
    /// How many differ.
    files: usize,
    /// How many functions each class has, in the files whose text differs.
    functions: BTreeMap<Class, usize>,
    /// How many of the unchanged functions differ in their headers, or in a minor way.
    touched: usize,
    /// How many files have a warning `weaker test`.
    weaker_tests: usize,
    #[serde(flatten)]
    growth: Measures,
    #[serde(skip_serializing_if = "Option::is_none")]
    cycles: Option<i64>,
    /// The worst regression first.
    changed: Vec<Entry>,
    #[serde(skip)]
    skipped: usize,
}

impl Summary {
    /// `files` include the equivalent ones.
    pub(super) fn new(files: &[FileDiff], skipped: usize) -> Self {
        let mut functions = BTreeMap::from(
            [Class::Unchanged, Class::Renamed, Class::Reordered, Class::Changed].map(|it| (it, 0)),
        );
        let (mut changed, mut touched) = (Vec::new(), 0);
        for file in files {
            let is_function = |it: &&Section| {
                it.kind == SectionKind::Function || (it.kind == SectionKind::Checks && !it.name.is_empty())
            };
            let sections: Vec<&Section> = file.sections.iter().filter(is_function).collect();
            *functions.entry(Class::Unchanged).or_default() += file.functions.saturating_sub(sections.len());
            for section in sections {
                let (class, [old, new]) = (Class::of(section), section.measures.unwrap_or_default());
                let (growth, verdict) = (new.combined(old, i64::saturating_sub), section.verdict.as_ref());
                *functions.entry(class).or_default() += 1;
                touched += usize::from(class == Class::Unchanged);
                let is_refuted = verdict.is_some_and(Verdict::is_refuted);
                if class <= Class::Changed
                    && (class != Class::Unchanged || growth != Measures::default() || is_refuted)
                {
                    changed.push(Entry {
                        file: file.new.clone(),
                        name: section.name.clone(),
                        prefix: section.prefix.clone(),
                        class,
                        growth,
                        cycles: section.cycles.iter().map(|block| block.growth()).reduce(i64::saturating_add),
                        verdict: verdict.map(|it| it.verdict.clone()),
                    });
                }
            }
        }
        changed.sort_by_key(|entry| {
            let Measures { instructions, spills, reloads, stack } = entry.growth;
            let costs = [entry.cycles.unwrap_or(0), spills + reloads, instructions, stack];
            let is_refuted = entry.verdict.as_deref() == Some("refuted");
            Reverse((is_refuted, costs.iter().any(|&cost| cost > 0), entry.class, costs))
        });
        Self {
            files: files.iter().filter(|file| !file.is_equivalent()).count(),
            functions,
            touched,
            weaker_tests: files
                .iter()
                .filter(|file| file.sections.iter().any(|it| !it.weakenings().is_empty()))
                .count(),
            growth: changed
                .iter()
                .fold(Measures::default(), |sum, it| sum.combined(it.growth, i64::saturating_add)),
            cycles: changed.iter().filter_map(|entry| entry.cycles).reduce(i64::saturating_add),
            changed,
            skipped,
        }
    }

    /// One sentence, with no text from the input.
    pub(super) fn totals(&self) -> String {
        let class = |(class, count): (&Class, &usize)| match class {
            Class::Unchanged if self.touched > 0 => {
                format!("{count} {class} ({} with header or minor changes)", self.touched)
            }
            _ => format!("{count} {class}"),
        };
        let Measures { instructions, spills, reloads, stack } = self.growth;
        let figures = [
            ("instructions", instructions),
            ("spills", spills),
            ("reloads", reloads),
            ("stack bytes", stack),
        ];
        let figures = figures.into_iter().chain(self.cycles.map(|cycles| ("cycles", cycles)));
        let mut files = vec![counted(self.files, "file differs", "files differ")];
        files.extend(
            (self.weaker_tests > 0)
                .then(|| counted(self.weaker_tests, "is a weaker test", "are weaker tests")),
        );
        files.extend((self.skipped > 0).then(|| format!("{} skipped", self.skipped)));
        format!(
            "{}; functions: {}; {}",
            files.join(", "),
            Vec::from_iter(self.functions.iter().map(class)).join(", "),
            Vec::from_iter(figures.map(|(name, growth)| format!("{name} {}", signed(growth)))).join(", ")
        )
    }

    /// The headings and the first rows. Only the last two columns have text from the input.
    pub(super) fn table(&self) -> Vec<Vec<String>> {
        let has_verdicts = self.changed.iter().any(|entry| entry.verdict.is_some());
        let row = |cells: [String; 9]| {
            let is_shown =
                |column: usize| (column != 5 || self.cycles.is_some()) && (column != 6 || has_verdicts);
            cells
                .into_iter()
                .enumerate()
                .filter(|(column, _)| is_shown(*column))
                .map(|(_, cell)| cell)
                .collect()
        };
        let headings =
            ["", "instructions", "spills", "reloads", "stack", "cycles", "verdict", "function", "file"];
        let rows = self.changed.iter().take(SHOWN_ROWS).map(|entry| {
            let Measures { instructions, spills, reloads, stack } = entry.growth;
            let prefix = if entry.prefix.is_empty() { String::new() } else { format!(" ({})", entry.prefix) };
            row([
                entry.class.to_string(),
                signed(instructions),
                signed(spills),
                signed(reloads),
                signed(stack),
                entry.cycles.map(signed).unwrap_or_default(),
                entry.verdict.clone().unwrap_or_default(),
                format!("{}{prefix}", entry.name),
                entry.file.clone(),
            ])
        });
        let headings = (!self.changed.is_empty()).then(|| row(headings.map(str::to_owned)));
        headings.into_iter().chain(rows).collect()
    }

    /// What stands below the table, if that leaves rows out.
    pub(super) fn remainder(&self) -> Option<String> {
        let count = self.changed.len().checked_sub(SHOWN_ROWS).filter(|&count| count > 0)?;
        Some(format!("and {}", counted(count, "more function", "more functions")))
    }
}

pub(super) fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}

fn signed(number: i64) -> String {
    if number == 0 { "0".to_owned() } else { format!("{number:+}") }
}
