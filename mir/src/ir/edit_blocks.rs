//! Making and erasing blocks and edges. Terminators and PHIs are the caller's to keep in step.

use super::block::BlockData;
use super::{BlockAttributes, LiveIn, MachineFunction, NIL, Probability};
use crate::{BlockId, LaneMask, PhysReg, Span};

impl MachineFunction {
    /// Makes an empty block after `after`, or at the end. It takes the next unused number.
    pub fn new_block(&mut self, after: Option<BlockId>) -> BlockId {
        self.cfg_changed();
        let prev = after.map_or(self.last_block, |block| block.0);
        let neighbour = self.blocks.get(prev as usize);
        let (next, span) = neighbour.map_or((NIL, self.span), |block| (block.next, block.span));
        let id = self.blocks.len() as u32;
        self.blocks.push(BlockData::new(span));
        self.join_blocks(prev, id);
        self.join_blocks(id, next);
        BlockId(id)
    }

    /// Adds a block at the end, whose label is at this place in the input.
    #[doc(hidden)]
    pub fn new_block_written_at(&mut self, span: crate::Span) -> BlockId {
        let id = self.new_block(None);
        self.blocks[id.0 as usize].span = span;
        id
    }

    fn join_blocks(&mut self, prev: u32, next: u32) {
        *self.blocks.get_mut(prev as usize).map_or(&mut self.first_block, |block| &mut block.next) = next;
        *self.blocks.get_mut(next as usize).map_or(&mut self.last_block, |block| &mut block.prev) = prev;
    }

    /// Erases a block with its instructions and edges. Its number is not used again.
    pub fn erase_block(&mut self, id: BlockId) {
        self.cfg_changed();
        while let Some(first) = self.block(id).first() {
            self.erase(first.id());
        }
        while let Some(&successor) = self.block(id).successors().last() {
            self.remove_successor(id, successor);
        }
        while let Some(&predecessor) = self.block(id).predecessors().last() {
            self.remove_successor(predecessor, id);
        }
        let data = &mut self.blocks[id.index()];
        let (prev, next) = (std::mem::replace(&mut data.prev, NIL), std::mem::replace(&mut data.next, NIL));
        if prev != NIL || self.first_block == id.0 {
            self.join_blocks(prev, next);
        }
    }

    pub(crate) fn set_block_span(&mut self, id: BlockId, span: Span) {
        self.blocks[id.index()].span = span;
    }

    /// A block's attributes, to change.
    pub fn block_attributes_mut(&mut self, id: BlockId) -> &mut BlockAttributes {
        self.code_changed();
        &mut self.blocks[id.index()].attributes
    }

    /// The physical registers that are live on entry to a block, to change.
    pub fn live_ins_mut(&mut self, id: BlockId) -> &mut Vec<LiveIn> {
        self.code_changed();
        &mut self.blocks[id.index()].live_ins
    }

    /// Lists all of a register as live on entry to a block, unless it is listed already.
    #[doc(hidden)]
    pub fn add_live_in(&mut self, id: BlockId, reg: PhysReg) {
        if !self.block(id).is_live_in(reg) {
            self.live_ins_mut(id).push(LiveIn { reg, lanes: LaneMask::ALL });
        }
    }

    /// Sorts a block's live-in registers, and merges the lanes of those that are listed twice.
    pub fn sort_live_ins(&mut self, id: BlockId) {
        let facts = self.facts();
        let live_ins = self.live_ins_mut(id);
        live_ins.sort_by_key(|live| facts.reg_number(live.reg));
        live_ins.dedup_by(|later, kept| {
            if later.reg == kept.reg {
                kept.lanes |= later.lanes;
            }
            later.reg == kept.reg
        });
    }

    /// Adds an edge after the other successors.
    pub fn add_successor(&mut self, from: BlockId, to: BlockId, probability: Probability) {
        self.cfg_changed();
        self.blocks[from.index()].successors.push(to);
        self.blocks[from.index()].probabilities.push(probability);
        self.blocks[to.index()].predecessors.push(from);
    }

    fn successor_position(&self, from: BlockId, to: BlockId) -> Option<usize> {
        self.blocks[from.index()].successors.iter().position(|&block| block == to)
    }

    fn remove_predecessor(&mut self, from: BlockId, to: BlockId) {
        self.cfg_changed();
        let predecessors = &mut self.blocks[to.index()].predecessors;
        let position = predecessors.iter().position(|&block| block == from);
        debug_assert!(position.is_some(), "an edge is listed at both of its ends");
        if let Some(position) = position {
            predecessors.remove(position);
        }
    }

    /// Removes an edge, if it is there, and returns its probability. The others are not rescaled.
    pub fn remove_successor(&mut self, from: BlockId, to: BlockId) -> Option<Probability> {
        let position = self.successor_position(from, to)?;
        self.remove_predecessor(from, to);
        self.blocks[from.index()].successors.remove(position);
        Some(self.blocks[from.index()].probabilities.remove(position))
    }

    /// Points the edge to `old` at `new`. If `new` is a successor already, it gains the probability.
    pub fn replace_successor(&mut self, from: BlockId, old: BlockId, new: BlockId) {
        let Some(position) = self.successor_position(from, old).filter(|_| old != new) else { return };
        if let Some(existing) = self.successor_position(from, new) {
            let probabilities = &mut self.blocks[from.index()].probabilities;
            let sum = probabilities[existing].0.saturating_add(probabilities[position].0);
            probabilities[existing] = Probability(sum).min(Probability::ONE);
            self.remove_successor(from, old);
        } else {
            self.remove_predecessor(from, old);
            self.blocks[from.index()].successors[position] = new;
            self.blocks[new.index()].predecessors.push(from);
        }
    }

    /// Points the edges to `old` from the chosen blocks at `new`, which they do not lead to yet. It
    /// passes over the predecessors once, however many move.
    #[doc(hidden)]
    pub fn divert_edges(&mut self, old: BlockId, new: BlockId, is_chosen: impl Fn(BlockId) -> bool) {
        self.cfg_changed();
        for from in std::mem::take(&mut self.blocks[old.index()].predecessors) {
            let position = self.successor_position(from, old).filter(|_| is_chosen(from));
            if let Some(position) = position {
                debug_assert!(self.successor_position(from, new).is_none(), "the edge would be listed twice");
                self.blocks[from.index()].successors[position] = new;
            }
            self.blocks[if position.is_some() { new } else { old }.index()].predecessors.push(from);
        }
    }

    /// Replaces all the edges from some blocks. It passes over each list of predecessors once, however many leave it.
    #[doc(hidden)]
    pub fn set_successors(&mut self, changes: Vec<(BlockId, Vec<(BlockId, Probability)>)>) {
        self.cfg_changed();
        let mut is_changed = vec![false; self.blocks.len()];
        for (from, _) in &changes {
            is_changed[from.index()] = true;
            self.blocks[from.index()].successors.clear();
            self.blocks[from.index()].probabilities.clear();
        }
        for block in &mut self.blocks {
            block.predecessors.retain(|from| !is_changed[from.index()]);
        }
        for (from, edges) in changes {
            for (to, probability) in edges {
                self.add_successor(from, to, probability);
            }
        }
    }

    /// Rescales the probabilities of a block's edges so that they sum to one.
    pub fn normalize_probabilities(&mut self, id: BlockId) {
        self.cfg_changed();
        Probability::normalize(&mut self.blocks[id.index()].probabilities);
    }
}
