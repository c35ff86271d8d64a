//! The order of the instructions in a block: a linked list, with rising keys for "comes before".

use super::{MachineFunction, NIL, Place};
use crate::InstrId;

const STRIDE: u64 = 1 << 32;

impl MachineFunction {
    /// The block of a place, and the instructions before and after it.
    #[inline]
    fn neighbours(&self, place: Place) -> (u32, u32, u32) {
        match place {
            Place::Start(block) => (block.0, NIL, self.blocks[block.index()].first),
            Place::End(block) => (block.0, self.blocks[block.index()].last, NIL),
            Place::Before(id) => (self.instrs[id.index()].block, self.instrs[id.index()].prev, id.0),
            Place::After(id) => (self.instrs[id.index()].block, id.0, self.instrs[id.index()].next),
        }
    }

    #[inline]
    fn join(&mut self, block: u32, prev: u32, next: u32) {
        let block = &mut self.blocks[block as usize];
        *self.instrs.get_mut(prev as usize).map_or(&mut block.first, |instr| &mut instr.next) = next;
        *self.instrs.get_mut(next as usize).map_or(&mut block.last, |instr| &mut instr.prev) = prev;
    }

    #[inline(always)]
    pub(super) fn link_instr(&mut self, id: InstrId, place: Place) {
        debug_assert!(
            !matches!(place, Place::Before(at) | Place::After(at) if self.instr(at).is_erased()),
            "an erased instruction marks no place"
        );
        self.instrs_changed(id);
        let (block, prev, next) = self.neighbours(place);
        if next == NIL {
            return self.link_last(id, block, prev);
        }
        self.instrs[id.index()].block = block;
        self.join(block, prev, id.0);
        self.join(block, id.0, next);
        self.assign_order(id.0, prev, next);
    }

    /// The usual case, which the reader has for every instruction, needs no search for a key.
    #[inline(always)]
    fn link_last(&mut self, id: InstrId, block: u32, prev: u32) {
        let ends = &mut self.blocks[block as usize];
        let (link, low) = match self.instrs.get_mut(prev as usize) {
            Some(prev) => (&mut prev.next, prev.order),
            None => (&mut ends.first, 0),
        };
        (*link, ends.last) = (id.0, id.0);
        let data = &mut self.instrs[id.index()];
        (data.block, data.prev, data.next, data.order) = (block, prev, NIL, low + STRIDE);
    }

    /// Some targets reserve more registers in a function that has inline assembly.
    #[inline]
    fn instrs_changed(&mut self, id: InstrId) {
        self.code_changed();
        if self.instr(id).is_inline_asm() {
            self.reserved.take();
        }
    }

    pub(super) fn unlink_instr(&mut self, id: InstrId) {
        debug_assert!(!self.instr(id).is_erased(), "only an instruction in a block can leave it");
        self.instrs_changed(id);
        let data = &mut self.instrs[id.index()];
        let (block, prev, next) = (data.block, data.prev, data.next);
        (data.prev, data.next, data.order) = (NIL, NIL, 0);
        self.join(block, prev, next);
    }

    /// Takes a key between the neighbours'. Where there is none, it spreads out the shortest run of
    /// n followers that spans more than n² keys, which costs O(log n) amortised.
    #[inline]
    fn assign_order(&mut self, id: u32, prev: u32, next: u32) {
        let low = self.instrs.get(prev as usize).map_or(0, |instr| instr.order);
        let (mut count, mut bound) = (1u64, next);
        let step = loop {
            let Some(follower) = self.instrs.get(bound as usize) else { break STRIDE };
            if follower.order - low > count * count {
                break (follower.order - low) / (count + 1);
            }
            (count, bound) = (count + 1, follower.next);
        };
        let (mut at, mut order) = (id, low);
        while at != bound {
            order += step;
            self.instrs[at as usize].order = order;
            at = self.instrs[at as usize].next;
        }
    }
}
