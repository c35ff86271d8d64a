//! Pairing blocks and lines, from the surest evidence to the weakest. Each pair links the names in it
//! that are still free, which may pair their definitions in turn.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::matching::Matching;
use super::{NEW, OLD};
use crate::rmir::diff::read::{Field, HEADER, Kind};
use rllc_passes::sequence::{align, groups, unique_pairs};

/// How often header lines, which may be metadata that only its children tell apart, are tried again.
const HEADER_ROUNDS: usize = 8;

/// What two lines must have in common to be paired.
#[derive(Clone, Copy)]
enum Likeness {
    Identical,
    /// All but flags and debug info.
    Equal,
    /// All but the names.
    AllButNames,
    /// The opcode or key, and the first name.
    HeadAndFirstName,
    Head,
    /// All but the opcode.
    Operands,
    /// The first register or block in them, which is mostly what they define.
    FirstRegister,
}

impl Matching<'_> {
    pub(super) fn pair_lines(&mut self) {
        self.follow_definitions();
        self.pair_blocks();
        let blocks: Vec<[usize; 2]> = self.blocks.pairs().skip(1).map(Into::into).collect();
        for &blocks in &blocks {
            // Flags and debug info tell which of two look-alikes is the extra one, if there is one.
            if self.sides[OLD].blocks[blocks[OLD]].len() != self.sides[NEW].blocks[blocks[NEW]].len() {
                self.pair_in_order(blocks, Likeness::Identical);
            }
            self.pair_in_order(blocks, Likeness::Equal);
            self.pair_groups(self.free_lines_of(blocks), Likeness::Equal, |_| true);
        }
        let instructions = [OLD, NEW].map(|side| {
            let lines = self.sides[side].lines.iter().enumerate();
            lines.filter(|(_, line)| line.kind == Kind::Instruction).map(|(index, _)| index).collect()
        });
        self.pair_groups(instructions, Likeness::Equal, |[old, new]| old.len() == new.len());
        for likeness in [
            Likeness::AllButNames,
            Likeness::HeadAndFirstName,
            Likeness::Operands,
            Likeness::Head,
            Likeness::FirstRegister,
        ] {
            for &blocks in blocks.iter() {
                self.pair_in_order(blocks, likeness);
            }
        }
        self.pair_header();
    }

    fn pair(&mut self, old: usize, new: usize) {
        if self.lines.link(old, new) && self.sides[OLD].lines[old].kind != Kind::LiveIns {
            let [old_side, new_side] = self.sides;
            for (old, new) in self.alike_fields(old, new) {
                for (old, new) in old_side.mentions(old).iter().zip(new_side.mentions(new)) {
                    self.link_names(old.name, new.name);
                }
            }
        }
    }

    /// Pairs the lines that define linked names, wherever they are, if they have one opcode.
    fn follow_definitions(&mut self) {
        let [old_side, new_side] = self.sides;
        while let Some((old, new)) = self.unfollowed.pop() {
            if let Some((old, new)) = old_side.names[old].only_def().zip(new_side.names[new].only_def())
                && old_side.lines[old].head == new_side.lines[new].head
                && old_side.lines[old].kind != Kind::Label
            {
                self.pair(old, new);
            }
        }
    }

    fn pair_blocks(&mut self) {
        let sides = self.sides;
        for block in HEADER..sides[OLD].labelled_blocks().start {
            _ = self.blocks.link(block, block);
        }
        for old in sides[OLD].labelled_blocks() {
            let name = sides[OLD].label(old).and_then(|name| self.names.partner(OLD, name));
            if let Some(label) = name.and_then(|name| sides[NEW].names[name].only_def()) {
                self.blocks.link(old, sides[NEW].lines[label].block);
            }
        }
        for by_shape in [true, false] {
            let tokens = [OLD, NEW].map(|side| {
                let token = |block: usize| {
                    let shape = by_shape.then_some(sides[side].lines[sides[side].blocks[block].start].shape);
                    FxBuildHasher.hash_one(self.blocks.shared(side, block).ok_or(shape))
                };
                sides[side].labelled_blocks().map(token).collect::<Vec<_>>()
            });
            let first = sides[OLD].labelled_blocks().start;
            for (old, new) in align(&tokens[OLD], &tokens[NEW]) {
                self.blocks.link(first + old, first + new);
            }
        }
        for old in sides[OLD].labelled_blocks() {
            if let Some(new) = self.blocks.partner(OLD, old) {
                self.pair(sides[OLD].blocks[old].start, sides[NEW].blocks[new].start);
            }
        }
    }

    /// A hash that is equal for lines that are alike in this way, or nothing if the line cannot be.
    fn likeness(&self, side: usize, index: usize, likeness: Likeness) -> Option<u64> {
        let (line, mentions) = (&self.sides[side].lines[index], self.sides[side].shape_mentions(index));
        let is_instruction = line.kind == Kind::Instruction;
        match likeness {
            Likeness::Identical => {
                let listing = self.sides[side];
                let hash =
                    |seed, field: &Field| FxBuildHasher.hash_one((seed, listing.form(field), field.flags));
                Some(listing.fields(index).iter().fold(self.key(side, index), hash))
            }
            Likeness::Equal => Some(self.key(side, index)),
            Likeness::AllButNames => Some(line.shape),
            Likeness::HeadAndFirstName => Some(self.hash_with_names(side, line.head, mentions.take(1))),
            Likeness::Head => Some(line.head),
            Likeness::Operands => is_instruction
                .then(|| self.hash_with_names(side, (line.aspect as u8, line.operands), mentions)),
            Likeness::FirstRegister => {
                let listing = self.sides[side];
                let names_one = |field: &&Field| {
                    !listing.mentions(field).is_empty() || listing.form(field).contains(&b'$')
                };
                let field = listing.fields(index).iter().find(names_one).filter(|_| is_instruction)?;
                let mentions = listing.mentions(field).iter().copied();
                let is_known = mentions.clone().all(|mention| !self.names.is_free(side, mention.name));
                is_known
                    .then(|| self.hash_with_names(side, (line.aspect as u8, listing.form(field)), mentions))
            }
        }
    }

    fn free_lines_of(&self, blocks: [usize; 2]) -> [Vec<usize>; 2] {
        let lines = |side: usize| self.sides[side].blocks[blocks[side]].clone();
        [OLD, NEW].map(|side| lines(side).filter(|&line| self.lines.is_free(side, line)).collect())
    }

    /// Aligns two blocks, and pairs the free lines that meet between those that are paired already.
    fn pair_in_order(&mut self, blocks: [usize; 2], likeness: Likeness) {
        let lines = [OLD, NEW].map(|side| self.sides[side].blocks[blocks[side]].clone());
        if [OLD, NEW].iter().any(|&side| !lines[side].clone().any(|line| self.lines.is_free(side, line))) {
            return;
        }
        let tokens = [OLD, NEW].map(|side| {
            let unlike_any_other = |line| FxBuildHasher.hash_one(("alone", side, line));
            let token = |line| match self.lines.shared(side, line) {
                Some(pair) => FxBuildHasher.hash_one(("paired", pair)),
                None => self.likeness(side, line, likeness).unwrap_or_else(|| unlike_any_other(line)),
            };
            lines[side].clone().map(token).collect::<Vec<_>>()
        });
        for (old, new) in align(&tokens[OLD], &tokens[NEW]) {
            self.pair(lines[OLD].start + old, lines[NEW].start + new);
        }
        self.follow_definitions();
    }

    fn keyed(&self, lines: &[Vec<usize>; 2], likeness: Likeness) -> [std::vec::IntoIter<(u64, usize)>; 2] {
        [OLD, NEW].map(|side| {
            let free = lines[side].iter().filter(|&&line| self.lines.is_free(side, line));
            let keyed = free.filter_map(|&line| Some((self.likeness(side, line, likeness)?, line)));
            keyed.collect::<Vec<_>>().into_iter()
        })
    }

    /// Pairs the unpaired lines that are alike, whatever their order, in each group that `wanted` accepts.
    fn pair_groups(
        &mut self,
        lines: [Vec<usize>; 2],
        likeness: Likeness,
        wanted: fn(&[Vec<usize>; 2]) -> bool,
    ) {
        let is_fixed = |line: usize| self.sides[OLD].lines[line].kind == Kind::Fixed;
        let mut groups = groups(self.keyed(&lines, likeness));
        groups.retain(|group| wanted(group) && !is_fixed(group[OLD][0]));
        for [old, new] in groups {
            for (old, new) in old.into_iter().zip(new) {
                self.pair(old, new);
            }
        }
        self.follow_definitions();
    }

    fn pair_header(&mut self) {
        let lines = self.free_lines_of([HEADER; 2]);
        for _ in 0..HEADER_ROUNDS {
            let pairs = unique_pairs(self.keyed(&lines, Likeness::Equal));
            if pairs.is_empty() {
                break;
            }
            for (old, new) in pairs {
                self.pair(old, new);
            }
            self.follow_definitions();
        }
        self.pair_groups(lines.clone(), Likeness::Equal, |_| true);
        for likeness in [Likeness::AllButNames, Likeness::HeadAndFirstName, Likeness::Head] {
            self.pair_groups(lines.clone(), likeness, |[old, new]| old.len() == 1 && new.len() == 1);
        }
    }
}
