//! From a matching to changes: what is unpaired, out of order, or paired but not equal.

use rustc_hash::FxHashSet;

use super::fields::FieldChange;
use super::matching::Matching;
use super::splits::Splits;
use super::{NEW, OLD, Options};
use crate::rmir::diff::read::{HEADER, Kind};
use crate::rmir::diff::report::{Aspect, Change, ChangeKind, OperandChange, Place};
use crate::rmir::diff::summary::counted;
use rllc_passes::sequence::longest_in_order;

/// How many differing operands a note lists.
const NOTED_OPERANDS: usize = 4;

/// One row of the whole comparison: a line of either side or of both, and its change, if any.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) lines: [Option<usize>; 2],
    pub(super) change: Option<usize>,
}

pub(super) struct Changes<'c, 'm> {
    pub(super) matching: &'c Matching<'m>,
    pub(super) changes: Vec<Change>,
    pub(super) steps: Vec<Step>,
    splits: Splits,
    /// For each old line that has moved, its change, once either end has been met.
    moves: Vec<Option<usize>>,
    /// The pairs of lines in which registers are renamed.
    renamed: Vec<[usize; 2]>,
}

impl<'c, 'm> Changes<'c, 'm> {
    pub(super) fn new(matching: &'c Matching<'m>, options: &Options) -> Self {
        let (splits, moves) = (Splits::find(matching), vec![None; matching.sides[OLD].lines.len()]);
        let mut found =
            Self { matching, changes: Vec::new(), steps: Vec::new(), splits, moves, renamed: Vec::new() };
        found.header();
        let [old_blocks, new_blocks] = matching.sides.map(|side| &side.blocks);
        let in_order = longest_in_order(&matching.blocks.pairs().skip(1).collect::<Vec<_>>());
        let mut next = (HEADER + 1, HEADER + 1);
        for (old, new) in in_order.into_iter().chain([(old_blocks.len(), new_blocks.len())]) {
            for (block, lines) in old_blocks.iter().enumerate().take(old).skip(next.0) {
                // The lines of a block that has moved are shown at its new place.
                let shown = if matching.blocks.is_free(OLD, block) { lines.len() } else { 1 };
                for line in lines.clone().take(shown) {
                    found.one_side(OLD, line);
                }
            }
            for (block, lines) in new_blocks.iter().enumerate().take(new).skip(next.1) {
                match matching.blocks.partner(NEW, block) {
                    None => {
                        for line in lines.clone() {
                            found.one_side(NEW, line);
                        }
                    }
                    Some(old) => {
                        found.one_side(NEW, lines.start);
                        found.block([old, block], 1);
                    }
                }
            }
            if old < old_blocks.len() {
                found.block([old, new], 0);
            }
            next = (old + 1, new + 1);
        }
        if !options.ignore_registers {
            found.add_renaming();
        }
        found
    }

    /// All renamed registers are one change, shown on the first line that has no other.
    fn add_renaming(&mut self) {
        let renamed: FxHashSet<[Option<usize>; 2]> =
            self.renamed.iter().map(|lines| lines.map(Some)).collect();
        let step = self.steps.iter().position(|step| step.change.is_none() && renamed.contains(&step.lines));
        let first = self.renamed.first().map(|lines| lines.map(Some));
        let Some(lines @ [Some(old), Some(new)]) = step.map(|at| self.steps[at].lines).or(first) else {
            return;
        };
        let mut fields = self.matching.field_changes(old, new);
        fields.retain(|field| field.aspect == Aspect::Registers);
        let change = self.add(ChangeKind::Changed, Aspect::Registers, lines, &fields, String::new());
        let name = |side: usize, name: usize| {
            self.matching.sides[side].names[name].web.map(|(_, name)| name.to_owned())
        };
        let webs = 0..self.matching.sides[OLD].names.len();
        let pairs = webs.filter_map(|old| {
            Some(OperandChange { old: name(OLD, old), new: name(NEW, self.matching.renamed(OLD, old)?) })
        });
        let (count, pairs) = (self.renamed.len(), Vec::from_iter(pairs));
        if !pairs.is_empty() {
            self.changes[change].note =
                format!("{} in {}", describe(&pairs), counted(count, "line", "lines"));
        }
        if let Some(at) = step {
            self.steps[at].change = Some(change);
        }
    }

    fn header(&mut self) {
        let Matching { sides, lines, .. } = self.matching;
        let is_default = |side: usize, line: usize| sides[side].lines[line].is_default;
        for old in
            sides[OLD].blocks[HEADER].clone().filter(|&old| lines.is_free(OLD, old) && !is_default(OLD, old))
        {
            self.one_side(OLD, old);
        }
        for new in sides[NEW].blocks[HEADER].clone() {
            match lines.partner(NEW, new) {
                old if is_default(NEW, new) && old.is_none_or(|old| is_default(OLD, old)) => {}
                Some(old) => self.in_place(old, new),
                None => self.one_side(NEW, new),
            }
        }
        self.steps.retain(|step| step.change.is_some());
    }

    /// Compares two paired blocks, leaving out their first `skipped` lines.
    fn block(&mut self, blocks: [usize; 2], skipped: usize) {
        let Matching { sides, lines, .. } = self.matching;
        let [old_lines, new_lines] = [OLD, NEW].map(|side| sides[side].blocks[blocks[side]].clone());
        let mut next = (old_lines.start + skipped, new_lines.start + skipped);
        let pairs = (next.0..old_lines.end).filter_map(|old| Some((old, lines.partner(OLD, old)?)));
        let mut pairs: Vec<(usize, usize)> =
            pairs.filter(|(_, new)| (next.1..new_lines.end).contains(new)).collect();
        // Debug instructions do not affect which of the other instructions count as moved.
        let is_code = |&(old, _): &(usize, usize)| sides[OLD].lines[old].aspect != Aspect::Debug;
        let code = longest_in_order(&pairs.iter().copied().filter(is_code).collect::<Vec<_>>());
        pairs.retain(|pair| {
            let place = code.partition_point(|other| other.0 < pair.0);
            code.get(place) == Some(pair)
                || (!is_code(pair) && place == code.partition_point(|other| other.1 < pair.1))
        });
        for (old, new) in longest_in_order(&pairs).into_iter().chain([(old_lines.end, new_lines.end)]) {
            for line in next.0..old {
                self.one_side(OLD, line);
            }
            for line in next.1..new {
                self.one_side(NEW, line);
            }
            if old < old_lines.end {
                self.in_place(old, new);
            }
            next = (old + 1, new + 1);
        }
    }

    fn in_place(&mut self, old: usize, new: usize) {
        let fields = self.field_changes(old, new);
        let change = fields.iter().map(|field| field.aspect).min().map(|aspect| {
            self.add(ChangeKind::Changed, aspect, [Some(old), Some(new)], &fields, String::new())
        });
        self.steps.push(Step { lines: [Some(old), Some(new)], change });
    }

    /// A line that is deleted, inserted, or one end of a move.
    fn one_side(&mut self, side: usize, line: usize) {
        let (listing, mut lines) = (self.matching.sides[side], [None, None]);
        lines[side] = Some(line);
        let edge = self
            .splits
            .edge_of(listing.lines[line].block)
            .filter(|_| listing.lines[line].kind == Kind::Label);
        let change = match (self.matching.lines.partner(side, line), edge) {
            (Some(other), _) if side == OLD => self.moved(line, other),
            (Some(other), _) => self.moved(other, line),
            _ if side == OLD => self.add(ChangeKind::Deleted, Aspect::Code, lines, &[], String::new()),
            (None, Some((from, to))) => {
                let [from, to] = [from, to].map(|block| listing.block_name(block).unwrap_or_default());
                self.add(
                    ChangeKind::SplitEdge,
                    Aspect::Code,
                    lines,
                    &[],
                    format!("splits the edge from {from} to {to}"),
                )
            }
            (None, None) => {
                let aspect = if self.splits.needs(listing, line) { Aspect::Split } else { Aspect::Code };
                self.add(ChangeKind::Inserted, aspect, lines, &[], String::new())
            }
        };
        self.steps.push(Step { lines, change: Some(change) });
    }

    fn moved(&mut self, old: usize, new: usize) -> usize {
        if let Some(change) = self.moves[old] {
            return change;
        }
        let [old_side, new_side] = self.matching.sides;
        let (from, to) = (old_side.lines[old].block, new_side.lines[new].block);
        let stays_in_block = self.matching.blocks.partner(OLD, from) == Some(to);
        let note = match (old_side.block_name(from), new_side.block_name(to)) {
            _ if new_side.lines[new].kind == Kind::Label => match new_side.block_name(to - 1) {
                Some(previous) => format!("block moved after {previous}"),
                None => "block moved to the start".to_owned(),
            },
            (_, Some(to)) if stays_in_block => format!("moved within {to}"),
            (Some(from), Some(to)) => format!("moved from {from} to {to}"),
            _ => "moved".to_owned(),
        };
        let fields = self.field_changes(old, new);
        let change = self.add(ChangeKind::Moved, Aspect::Code, [Some(old), Some(new)], &fields, note);
        *self.moves[old].insert(change)
    }

    fn field_changes(&mut self, old: usize, new: usize) -> Vec<FieldChange<'m>> {
        let mut fields = self.matching.field_changes(old, new);
        if fields.extract_if(.., |field| field.aspect == Aspect::Registers).count() > 0 {
            self.renamed.push([old, new]);
        }
        let block = self.matching.sides[NEW].lines[new].block;
        for field in fields.iter_mut().filter(|field| self.splits.explains(self.matching, block, field)) {
            field.aspect = Aspect::Split;
        }
        fields
    }

    fn add(
        &mut self,
        kind: ChangeKind,
        aspect: Aspect,
        lines: [Option<usize>; 2],
        fields: &[FieldChange<'_>],
        mut note: String,
    ) -> usize {
        let mut places = [OLD, NEW].map(|side| lines[side].map(|line| self.place(side, line)));
        let mut operands = Vec::new();
        for field in fields {
            let [old, new] = [OLD, NEW].map(|side| {
                let (place, span) = (places[side].as_mut()?, field.fields[side]?.span());
                place.marks.push(span.clone());
                place.text.get(span).map(str::to_owned)
            });
            operands.push(OperandChange { old, new });
        }
        for place in places.iter_mut().flatten() {
            place.marks.sort_by_key(|mark| mark.start);
        }
        if !operands.is_empty() {
            note += if note.is_empty() { "" } else { "; " };
            note += &describe(&operands);
        }
        let mut present =
            [OLD, NEW].into_iter().filter_map(|side| Some(&self.matching.sides[side].lines[lines[side]?]));
        let aspect = present.clone().map(|line| line.aspect).min().unwrap_or(aspect).max(aspect);
        let head = present.clone().next().map_or(0, |line| line.head);
        let is_in_header = present.clone().any(|line| line.kind == Kind::Header);
        let is_instruction = present.any(|line| line.kind == Kind::Instruction);
        let [old, new] = places;
        self.changes.push(Change {
            kind,
            aspect,
            old,
            new,
            operands,
            note,
            weakens: None,
            is_instruction,
            is_in_header,
            head,
        });
        self.changes.len() - 1
    }

    pub(super) fn place(&self, side: usize, index: usize) -> Place {
        let listing = self.matching.sides[side];
        let line = &listing.lines[index];
        let block = listing.block_name(line.block);
        Place {
            line: listing.line_number(index),
            is_indented: block.is_some() && line.kind != Kind::Label,
            block,
            text: line.text.to_string(),
            marks: Vec::new(),
        }
    }
}

fn describe(operands: &[OperandChange]) -> String {
    let phrases = operands.iter().map(|operand| match (&operand.old, &operand.new) {
        (Some(old), Some(new)) if old == new => format!("{new} has another definition or class"),
        (Some(old), Some(new)) => format!("{old} → {new}"),
        (Some(old), None) => format!("lost {old}"),
        (None, new) => format!("gained {}", new.as_deref().unwrap_or_default()),
    });
    let mut seen = FxHashSet::default();
    let mut phrases: Vec<String> = phrases.filter(|phrase| seen.insert(phrase.clone())).collect();
    if phrases.len() > NOTED_OPERANDS {
        phrases[NOTED_OPERANDS] = format!("and {} more", phrases.len() - NOTED_OPERANDS);
        phrases.truncate(NOTED_OPERANDS + 1);
    }
    phrases.join(", ")
}
