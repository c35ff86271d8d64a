//! What a comparison finds. It is also the format of `rmir diff --json`.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;

use super::cycles::BlockCycles;
use super::measures::Measures;
use super::verdicts::Verdict;
use crate::rmir::cfg::Graph;

#[derive(Serialize)]
pub(crate) struct FileDiff {
    pub(crate) old: String,
    pub(crate) new: String,
    /// What could not be done, such as reading the files as more than plain lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) notice: Option<String>,
    /// Only those that differ.
    pub(crate) sections: Vec<Section>,
    /// How many functions were compared.
    #[serde(skip)]
    pub(crate) functions: usize,
}

impl FileDiff {
    pub(crate) fn is_equivalent(&self) -> bool {
        self.sections.is_empty() && self.notice.is_none()
    }

    /// Whether anything is left of it once repeated edits are left out.
    pub(crate) fn is_shown(&self) -> bool {
        self.notice.is_some() || self.sections.iter().any(Section::is_shown)
    }

    pub(crate) fn title(&self) -> String {
        if self.old == self.new { self.new.clone() } else { format!("{} → {}", self.old, self.new) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SectionKind {
    Function,
    Checks,
    RunLines,
    /// The IR that a MIR file embeds.
    Ir,
    /// That of a `.ll` file.
    #[serde(rename = "ir")]
    Module,
    /// What a file of assembly has outside its functions.
    Data,
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    Changed,
    Added,
    Removed,
}

#[derive(Serialize)]
pub(crate) struct Section {
    pub(crate) kind: SectionKind,
    /// The function.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) name: String,
    /// The FileCheck prefix.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) prefix: String,
    pub(crate) status: Status,
    pub(crate) changes: Vec<Change>,
    /// The changes in the order of the text, among the lines around them.
    #[serde(skip)]
    pub(crate) rows: Vec<Row>,
    #[serde(skip)]
    pub(crate) graph: Option<Graph>,
    /// The old and the new position of each block whose instructions differ.
    #[serde(skip)]
    pub(crate) changed_blocks: Vec<[Option<usize>; 2]>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) cycles: Vec<BlockCycles>,
    /// Of the old function and of the new.
    #[serde(skip)]
    pub(crate) measures: Option<[Measures; 2]>,
    #[serde(flatten)]
    pub(crate) verdict: Option<Verdict>,
    /// Which sections are left out because they have the same changes.
    #[serde(skip)]
    pub(crate) repeats: Option<String>,
}

impl Section {
    pub(crate) fn is_shown(&self) -> bool {
        let is_refuted = self.verdict.as_ref().is_some_and(Verdict::is_refuted);
        !self.rows.is_empty() || is_refuted || self.changes.iter().any(|change| change.weakens.is_some())
    }

    /// The lines below its title: its verdict, its cycles and its repeats.
    pub(crate) fn remarks(&self) -> impl Iterator<Item = String> {
        let cycles = self.cycles.iter().map(ToString::to_string);
        self.verdict.iter().map(ToString::to_string).chain(cycles).chain(self.repeats.clone())
    }

    pub(crate) fn title(&self) -> String {
        match self.kind {
            SectionKind::Function => self.name.clone(),
            SectionKind::Checks if self.name.is_empty() => format!("{} lines", self.prefix),
            SectionKind::Checks => format!("{} lines of {}", self.prefix, self.name),
            SectionKind::RunLines => "RUN lines".to_owned(),
            SectionKind::Ir => "embedded IR".to_owned(),
            SectionKind::Module => "IR".to_owned(),
            SectionKind::Data => "directives and data".to_owned(),
            SectionKind::Text => "lines".to_owned(),
        }
    }

    /// Such as "2 moved, 1 inserted; 3 in flags only".
    pub(crate) fn summary(&self) -> String {
        match self.status {
            Status::Added => "added".to_owned(),
            Status::Removed => "removed".to_owned(),
            Status::Changed => summary(&self.changes),
        }
    }

    /// Each way in which the changes weaken a test: the first such change, and how many there are.
    pub(crate) fn weakenings(&self) -> Vec<(Weakening, &Change, usize)> {
        let mut found = BTreeMap::new();
        for (weakening, change) in self.changes.iter().filter_map(|change| Some((change.weakens?, change))) {
            let (.., count) = found.entry(weakening).or_insert((weakening, change, 0));
            *count += 1;
        }
        found.into_values().collect()
    }
}

pub(crate) fn summary<'c>(changes: impl IntoIterator<Item = &'c Change>) -> String {
    let mut counts = BTreeMap::new();
    for change in changes.into_iter().filter(|change| change.aspect != Aspect::Split) {
        *counts
            .entry((change.aspect, (change.aspect == Aspect::Code).then_some(change.kind)))
            .or_insert(0) += 1;
    }
    let phrase = |(&(aspect, kind), &count): (&(Aspect, Option<ChangeKind>), &usize)| {
        let words = match (aspect, kind) {
            (_, Some(ChangeKind::Moved)) => "moved",
            (_, Some(ChangeKind::Changed)) => "changed",
            (_, Some(ChangeKind::Inserted)) => "inserted",
            (_, Some(ChangeKind::Deleted)) => "deleted",
            (_, Some(ChangeKind::SplitEdge)) if count == 1 => "edge split",
            (_, Some(ChangeKind::SplitEdge)) => "edges split",
            (Aspect::Directive, _) => "in the directive only",
            (Aspect::Flags, _) => "in flags only",
            (Aspect::Debug, _) => "in debug info only",
            (Aspect::Comment, _) => "in comments only",
            (Aspect::Registers, _) => "in registers only",
            _ => "in the header",
        };
        format!("{count} {words}")
    };
    let group = |is_minor| {
        let phrases: Vec<String> =
            counts.iter().filter(|((aspect, _), _)| aspect.is_minor() == is_minor).map(phrase).collect();
        Some(phrases.join(", ")).filter(|text| !text.is_empty())
    };
    [false, true].into_iter().filter_map(group).collect::<Vec<_>>().join("; ")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ChangeKind {
    Moved,
    Changed,
    Inserted,
    Deleted,
    /// The label of a new block that splits an old edge.
    SplitEdge,
}

/// What a change affects, the most important first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Aspect {
    Code,
    Header,
    /// It follows from splitting an edge.
    Split,
    /// The suffix of a CHECK line.
    Directive,
    Flags,
    Debug,
    /// What a CHECK line says of a comment in assembly.
    Comment,
    /// Values are in other physical registers. A function has at most one such change.
    Registers,
}

impl Aspect {
    /// Whether such changes are set apart from those that a reviewer must read.
    pub(crate) fn is_minor(self) -> bool {
        self > Self::Header
    }
}

#[derive(Serialize)]
pub(crate) struct Change {
    pub(crate) kind: ChangeKind,
    pub(crate) aspect: Aspect,
    pub(crate) old: Option<Place>,
    pub(crate) new: Option<Place>,
    /// The operands, or other parts of the line, that differ by more than renumbering.
    pub(crate) operands: Vec<OperandChange>,
    /// Such as "moved from bb.0 to bb.3".
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) note: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) weakens: Option<Weakening>,
    /// Whether the line is an instruction, and not a label or the like.
    #[serde(skip)]
    pub(crate) is_instruction: bool,
    #[serde(skip)]
    pub(crate) is_in_header: bool,
    /// A hash of the line's opcode or key.
    #[serde(skip)]
    pub(crate) head: u64,
}

/// A line of one side.
#[derive(Clone, Serialize)]
pub(crate) struct Place {
    pub(crate) line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) block: Option<String>,
    pub(crate) text: String,
    #[serde(skip)]
    pub(crate) is_indented: bool,
    /// The bytes of `text` that differ, in order.
    #[serde(skip)]
    pub(crate) marks: Vec<Range<usize>>,
}

#[derive(Serialize)]
pub(crate) struct OperandChange {
    pub(crate) old: Option<String>,
    pub(crate) new: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Weakening {
    #[strum(to_string = "a RUN line is gone")]
    RunLineGone,
    #[strum(to_string = "a RUN line no longer verifies or checks all that it did")]
    RunLineChecksLess,
    #[strum(to_string = "the test may now be skipped or fail")]
    Excused,
    #[strum(to_string = "a check is removed")]
    CheckRemoved,
    #[strum(to_string = "a check lost its -NEXT, or another hold on its place")]
    PlaceLoosened,
    #[strum(to_string = "a check matches more than it did")]
    PatternLoosened,
}

pub(crate) enum Row {
    /// Lines are left out before the next row, which is in this block.
    Gap(Option<String>),
    Same(Box<[Place; 2]>),
    /// The old line of the change with this index.
    Old(usize),
    New(usize),
    /// Both lines of a change that is in place.
    Both(usize),
}

impl Row {
    pub(crate) fn change(&self) -> Option<usize> {
        match *self {
            Self::Old(change) | Self::New(change) | Self::Both(change) => Some(change),
            Self::Gap(_) | Self::Same(_) => None,
        }
    }
}
