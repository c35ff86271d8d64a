//! Which lines, blocks and names of two listings correspond.

use std::hash::{Hash, Hasher};

use rllc_mir::syntax::Entity;
use rustc_hash::FxHasher;

use super::{NEW, OLD, Options};
use crate::rmir::diff::read::{Listing, Mention, Name};

/// A one-to-one relation between some items of two sides.
pub(super) struct Links {
    partners: [Vec<Option<usize>>; 2],
}

impl Links {
    fn new(counts: [usize; 2]) -> Self {
        Self { partners: counts.map(|count| vec![None; count]) }
    }

    pub(super) fn partner(&self, side: usize, item: usize) -> Option<usize> {
        self.partners[side][item]
    }

    pub(super) fn is_free(&self, side: usize, item: usize) -> bool {
        self.partner(side, item).is_none()
    }

    /// Links two items if both are free, and returns whether they were.
    pub(super) fn link(&mut self, old: usize, new: usize) -> bool {
        let are_free = self.is_free(OLD, old) && self.is_free(NEW, new);
        if are_free {
            (self.partners[OLD][old], self.partners[NEW][new]) = (Some(new), Some(old));
        }
        are_free
    }

    /// An id that is the same for an item and its partner, and differs for every other pair.
    pub(super) fn shared(&self, side: usize, item: usize) -> Option<usize> {
        self.partner(side, item).map(|partner| if side == OLD { item } else { partner })
    }

    pub(super) fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.partners[OLD].iter().enumerate().filter_map(|(old, new)| Some((old, (*new)?)))
    }
}

pub(super) struct Matching<'m> {
    pub(super) sides: [&'m Listing<'m>; 2],
    pub(super) lines: Links,
    pub(super) blocks: Links,
    pub(super) names: Links,
    /// Linked names whose definitions have not yet been looked at.
    pub(super) unfollowed: Vec<(usize, usize)>,
}

impl<'m> Matching<'m> {
    pub(super) fn new(sides: [&'m Listing<'m>; 2], options: &Options) -> Self {
        let mut matching = Self {
            sides,
            lines: Links::new(sides.map(|side| side.lines.len())),
            blocks: Links::new(sides.map(|side| side.blocks.len())),
            names: Links::new(sides.map(|side| side.names.len())),
            unfollowed: Vec::new(),
        };
        if options.stable_names {
            // Passes do renumber blocks.
            for (old, name) in
                sides[OLD].names.iter().enumerate().filter(|(_, name)| name.entity != Entity::Block)
            {
                if let Some(new) = sides[NEW].namesake(name) {
                    matching.link_names(old, new);
                }
            }
        }
        matching.link_names_by_vote();
        matching.pair_lines();
        matching
    }

    pub(super) fn link_names(&mut self, old: usize, new: usize) {
        let kind = |name: &Name<'_>| (name.entity, name.web.is_some());
        if kind(&self.sides[OLD].names[old]) == kind(&self.sides[NEW].names[new]) && self.names.link(old, new)
        {
            self.unfollowed.push((old, new));
        }
    }

    /// A hash of a line's shape and of its names, in which all that are not linked yet are alike.
    pub(super) fn key(&self, side: usize, line: usize) -> u64 {
        self.hash_with_names(side, self.sides[side].lines[line].shape, self.sides[side].shape_mentions(line))
    }

    pub(super) fn hash_with_names(
        &self,
        side: usize,
        seed: impl Hash,
        mentions: impl Iterator<Item = Mention>,
    ) -> u64 {
        let mut hasher = FxHasher::default();
        seed.hash(&mut hasher);
        for mention in mentions {
            self.names.shared(side, mention.name).hash(&mut hasher);
        }
        hasher.finish()
    }
}
