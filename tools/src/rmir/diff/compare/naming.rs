//! Guessing how names were renumbered. Lines are aligned by shape alone, and each aligned pair votes
//! that the names in the same places are the same.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use rllc_mir::syntax::Entity;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::matching::Matching;
use super::{NEW, OLD};
use crate::rmir::diff::read::{HEADER, Kind, Listing};
use rllc_passes::sequence::{align_surely, unique_pairs};

/// The kinds of evidence that two names are the same, the strongest first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Votes {
    /// Both blocks have an IR block or a content that no other has; or both registers are computed
    /// and used alike, so that at most the definition has moved.
    is_sure: bool,
    /// Their definitions are aligned, or they are the entry blocks.
    by_definition: bool,
    count: usize,
}

/// A fingerprint of a name that does not depend on its number or on where its lines are.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Fingerprint {
    /// A hash of its definition and, through that, of those of its operands.
    value: u64,
    /// A hash of the shapes of the lines that mention it.
    usage: u64,
    mentions: usize,
}

impl Matching<'_> {
    pub(super) fn link_names_by_vote(&mut self) {
        let prints = self.sides.map(fingerprints);
        let are_alike = |old: usize, new: usize| prints[OLD][old] == prints[NEW][new];
        let mut candidates: Vec<((usize, usize), Votes)> = self.votes().into_iter().collect();
        for ((old, new), votes) in &mut candidates {
            let uses = prints[OLD][*old].mentions.saturating_sub(1);
            let use_votes = votes.count - usize::from(votes.by_definition && votes.count > 0);
            let is_register = self.sides[OLD].names[*old].entity == Entity::VirtReg;
            votes.is_sure |= is_register && 2 * use_votes > uses && are_alike(*old, *new);
        }
        candidates.sort_unstable_by_key(|&(names, votes)| (Reverse(votes), names));
        let (sure, unsure) = candidates.split_at(candidates.partition_point(|(_, votes)| votes.is_sure));
        for &((old, new), _) in sure.iter() {
            self.link_names(old, new);
        }
        self.link_operands_of_alike_definitions(are_alike);
        for &((old, new), _) in unsure.iter() {
            self.link_names(old, new);
        }
    }

    /// When a chain of definitions moves as a whole, only the last of them gets votes from aligned lines.
    fn link_operands_of_alike_definitions(&mut self, are_alike: impl Fn(usize, usize) -> bool) {
        let ([old_side, new_side], mut next) = (self.sides, 0);
        let mut is_seen = vec![false; old_side.lines.len()];
        while let Some(&(old, new)) = self.unfollowed.get(next) {
            next += 1;
            let Some((old_def, new_def)) = old_side.names[old].only_def().zip(new_side.names[new].only_def())
            else {
                continue;
            };
            if !are_alike(old, new) || std::mem::replace(&mut is_seen[old_def], true) {
                continue;
            }
            for (old, new) in old_side.shape_mentions(old_def).zip(new_side.shape_mentions(new_def)) {
                if old_side.names[old.name].entity == Entity::VirtReg && are_alike(old.name, new.name) {
                    self.link_names(old.name, new.name);
                }
            }
        }
    }

    fn votes(&self) -> FxHashMap<(usize, usize), Votes> {
        let [old_side, new_side] = self.sides;
        let first = self.sides.map(|side| side.blocks[HEADER].end);
        let shapes = [OLD, NEW].map(|side| {
            self.sides[side].lines[first[side]..].iter().map(|line| line.shape).collect::<Vec<_>>()
        });
        let mut aligned = align_surely(&shapes[OLD], &shapes[NEW]);
        for pair in &mut aligned {
            *pair = (first[OLD] + pair.0, first[NEW] + pair.1);
        }
        let unique = unique_pairs(self.sides.map(|side| side.lines.iter().map(|line| line.shape).zip(0..)));

        let mut votes: FxHashMap<(usize, usize), Votes> = FxHashMap::default();
        let elsewhere = unique.iter().filter(|pair| aligned.binary_search(pair).is_err());
        for &(old_line, new_line) in aligned.iter().chain(elsewhere) {
            for (old, new) in old_side.shape_mentions(old_line).zip(new_side.shape_mentions(new_line)) {
                let tally = votes.entry((old.name, new.name)).or_default();
                tally.count += 1;
                // Many labels look alike, so a block's instructions identify it better.
                tally.by_definition |= old.is_def && old_side.lines[old_line].kind != Kind::Label;
            }
        }
        let labels = |(old, new): (usize, usize)| old_side.label(old).zip(new_side.label(new));
        let blocks = |&(old, new): &(usize, usize)| (old_side.lines[old].block, new_side.lines[new].block);
        for names in aligned.iter().map(blocks).filter_map(labels) {
            votes.entry(names).or_default().count += 1;
        }
        for names in
            unique.iter().filter(|&&(old, _)| is_named_label(old_side, old)).map(blocks).filter_map(labels)
        {
            votes.entry(names).or_default().is_sure = true;
        }
        for names in unique_pairs(self.sides.map(block_contents)).into_iter().filter_map(labels) {
            votes.entry(names).or_default().is_sure = true;
        }
        if let Some(entries) = labels((old_side.labelled_blocks().start, new_side.labelled_blocks().start)) {
            votes.entry(entries).or_default().by_definition = true;
        }
        votes
    }
}

fn is_named_label(listing: &Listing<'_>, line: usize) -> bool {
    let line = &listing.lines[line];
    line.kind == Kind::Label && (line.text.matches('.').count() > 1)
}

/// A hash of the shapes of each block's lines, with the block.
fn block_contents(listing: &Listing<'_>) -> impl Iterator<Item = (u64, usize)> {
    listing.labelled_blocks().map(|block| {
        let lines = listing.lines[listing.blocks[block].clone()].iter();
        (lines.fold(0, |hash, line| FxBuildHasher.hash_one((hash, line.shape))), block)
    })
}

fn fingerprints(listing: &Listing<'_>) -> Vec<Fingerprint> {
    let mut prints = vec![Fingerprint::default(); listing.names.len()];
    for (index, line) in listing.lines.iter().enumerate().filter(|(_, line)| line.kind != Kind::Label) {
        let operands = listing.shape_mentions(index).filter(|mention| !mention.is_def);
        let value =
            operands.fold(line.shape, |value, used| FxBuildHasher.hash_one((value, prints[used.name].value)));
        for (position, mention) in listing.shape_mentions(index).enumerate() {
            let print = &mut prints[mention.name];
            print.usage = print.usage.wrapping_add(FxBuildHasher.hash_one((line.shape, position)));
            print.mentions += 1;
            if mention.is_def {
                print.value = print.value.wrapping_add(value);
            }
        }
    }
    prints
}
