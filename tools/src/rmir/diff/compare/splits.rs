//! Recognising the new blocks that split an old edge, and the changes that only follow from the split.

use rllc_mir::syntax::Entity;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::FieldChange;
use super::matching::Matching;
use super::{NEW, OLD};
use crate::rmir::diff::read::{Kind, Listing};

/// For each block that splits an edge, its predecessor and its successor on the new side.
pub(super) struct Splits(FxHashMap<usize, (usize, usize)>);

impl Splits {
    pub(super) fn find(matching: &Matching<'_>) -> Self {
        let new_side = matching.sides[NEW];
        let added: Vec<usize> =
            new_side.labelled_blocks().filter(|&block| matching.blocks.is_free(NEW, block)).collect();
        if added.is_empty() {
            return Self(FxHashMap::default());
        }
        let [old_edges, new_edges] = matching.sides.map(edges);
        let mut predecessors = vec![Vec::new(); new_side.blocks.len()];
        let mut successors = predecessors.clone();
        for (from, to) in new_edges {
            predecessors[to].push(from);
            successors[from].push(to);
        }
        let split = |block: usize| {
            let (&[from], &[to]) = (&predecessors[block][..], &successors[block][..]) else {
                return None;
            };
            let old_edge = matching.blocks.partner(NEW, from).zip(matching.blocks.partner(NEW, to))?;
            old_edges.contains(&old_edge).then_some((block, (from, to)))
        };
        Self(added.into_iter().filter_map(split).collect())
    }

    pub(super) fn edge_of(&self, block: usize) -> Option<(usize, usize)> {
        self.0.get(&block).copied()
    }

    /// Whether an inserted line is the successors, live-ins or branch that a splitting block must have.
    pub(super) fn needs(&self, listing: &Listing<'_>, index: usize) -> bool {
        let line = &listing.lines[index];
        self.edge_of(line.block).is_some_and(|(_, to)| {
            matches!(line.kind, Kind::Successors | Kind::LiveIns)
                || listing.shape_mentions(index).map(|mention| Some(mention.name)).eq([listing.label(to)])
        })
    }

    /// Whether a field of a line in this new block only names a splitting block in place of an end of its edge.
    pub(super) fn explains(&self, matching: &Matching<'_>, block: usize, change: &FieldChange<'_>) -> bool {
        let ([Some(old), Some(new)], [old_side, new_side]) = (change.fields, matching.sides) else {
            return false;
        };
        let is_explained = |old: usize, new: usize| {
            let edge = block_named(new_side, new).and_then(|named| self.edge_of(named));
            let meant = block_named(old_side, old).and_then(|named| matching.blocks.partner(OLD, named));
            edge.zip(meant).is_some_and(|(edge, meant)| edge == (block, meant) || edge == (meant, block))
        };
        let (&[old_mention], &[new_mention]) = (old_side.mentions(old), new_side.mentions(new)) else {
            return false;
        };
        old_side.form(old) == new_side.form(new) && is_explained(old_mention.name, new_mention.name)
    }
}

fn block_named(listing: &Listing<'_>, name: usize) -> Option<usize> {
    let name = &listing.names[name];
    name.only_def().filter(|_| name.entity == Entity::Block).map(|label| listing.lines[label].block)
}

fn edges(listing: &Listing<'_>) -> FxHashSet<(usize, usize)> {
    let lists = listing.lines.iter().enumerate().filter(|(_, line)| line.kind == Kind::Successors);
    let edges = lists.flat_map(|(index, line)| {
        listing
            .shape_mentions(index)
            .filter_map(|mention| Some((line.block, block_named(listing, mention.name)?)))
    });
    edges.collect()
}
