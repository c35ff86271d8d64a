//! Cutting a whole comparison down to the section that is shown.

use super::changes::{Changes, Step};
use super::{NEW, OLD};
use crate::rmir::cfg::{BlockChange, Graph};
use crate::rmir::diff::measures::Measures;
use crate::rmir::diff::read::HEADER;
use crate::rmir::diff::report::{Row, Section, SectionKind, Status};

impl Changes<'_, '_> {
    /// Returns `None` if the two sides are equivalent.
    pub(super) fn into_section(self, kind: SectionKind, status: Status, context: usize) -> Option<Section> {
        let rows = self.rows(context);
        let changed_blocks = self.changed_blocks();
        let has_code = matches!(kind, SectionKind::Function | SectionKind::Checks);
        (!rows.is_empty()).then(|| Section {
            kind,
            name: String::new(),
            prefix: String::new(),
            status,
            changes: self.changes,
            rows,
            graph: None,
            changed_blocks,
            measures: has_code.then(|| self.matching.sides.map(Measures::of)),
            verdict: None,
            repeats: None,
            cycles: Vec::new(),
        })
    }

    fn rows(&self, context: usize) -> Vec<Row> {
        let changed: Vec<usize> =
            (0..self.steps.len()).filter(|&at| self.steps[at].change.is_some()).collect();
        let header_end = self.steps.partition_point(|step| self.block_of(step).1 == HEADER);
        let (mut rows, mut done) = (Vec::new(), 0);
        for at in changed {
            let (start, end) = match at < header_end {
                true => (at, at + 1),
                false => {
                    (at.saturating_sub(context).max(header_end), at.saturating_add(context).saturating_add(1))
                }
            };
            let shown = start.max(done)..end.min(self.steps.len());
            if !shown.is_empty() && (shown.start > done || (shown.start == header_end && done > 0)) {
                let (side, block) = self.block_of(&self.steps[shown.start]);
                rows.push(Row::Gap(self.matching.sides[side].block_name(block)));
            }
            done = done.max(shown.end);
            rows.extend(shown.filter_map(|at| self.row(self.steps[at])));
        }
        rows
    }

    /// The side and the block of a step's new line, or else of its old one.
    fn block_of(&self, step: &Step) -> (usize, usize) {
        let side = if step.lines[NEW].is_some() { NEW } else { OLD };
        (side, step.lines[side].map_or(0, |line| self.matching.sides[side].lines[line].block))
    }

    fn row(&self, step: Step) -> Option<Row> {
        Some(match (step.change, step.lines) {
            (None, [old, new]) => Row::Same(Box::new([self.place(OLD, old?), self.place(NEW, new?)])),
            (Some(change), [Some(_), Some(_)]) => Row::Both(change),
            (Some(change), [Some(_), None]) => Row::Old(change),
            (Some(change), [None, _]) => Row::New(change),
        })
    }

    /// The old and the new position of each block that gains, loses or changes an instruction.
    fn changed_blocks(&self) -> Vec<[Option<usize>; 2]> {
        let matters = |step: &&Step| {
            step.change
                .map(|index| &self.changes[index])
                .is_some_and(|it| it.is_instruction && !it.aspect.is_minor())
        };
        let first = self.matching.sides[OLD].labelled_blocks().start;
        let pairs = self.steps.iter().filter(matters).map(|step| {
            let (side, block) = self.block_of(step);
            let mut pair = [self.matching.blocks.partner(side, block); 2];
            pair[side] = Some(block);
            pair.map(|block| block?.checked_sub(first))
        });
        let mut pairs: Vec<_> = pairs.filter(|pair| *pair != [None; 2]).collect();
        pairs.sort_by_key(|pair| (pair[NEW].or(pair[OLD]), pair[OLD]));
        pairs.dedup();
        pairs
    }

    /// The new CFG, plus the blocks and edges that only the old one has. Blocks that differ are marked.
    pub(super) fn merged_graph(&self, [old, new]: [Graph; 2]) -> Graph {
        let first = self.matching.sides[OLD].labelled_blocks().start;
        let mut changes =
            self.matching.sides.map(|side| vec![BlockChange::default(); side.labelled_blocks().len()]);
        for (step, index) in self.steps.iter().filter_map(|step| Some((step, step.change?))) {
            let (mut side, mut block) = self.block_of(step);
            if let (OLD, Some(partner)) = (side, self.matching.blocks.partner(side, block)) {
                (side, block) = (NEW, partner);
            }
            if let Some(change) = block.checked_sub(first).map(|block| &mut changes[side][block]) {
                change.first.get_or_insert(index);
                change.count += usize::from(!self.changes[index].aspect.is_minor());
            }
        }
        let partner = |block: usize| self.matching.blocks.partner(OLD, first + block)?.checked_sub(first);
        new.merged_with(old, partner, &changes)
    }
}
