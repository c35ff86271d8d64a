//! The order of a region's instructions while it is being scheduled, apart from the function.

use rllc_mir::InstrId;
use rllc_mir::facts::generic;
use rllc_mir::{MachineFunction, Place};

use super::graph::{NodeId, Side};
use super::region::Region;

#[derive(Clone, Copy)]
struct Slot {
    instr: InstrId,
    prev: usize,
    next: usize,
    /// Debug instructions have none.
    node: Option<NodeId>,
    /// A debug value, which ends up behind the instruction that it followed.
    follows: bool,
}

/// A circular list of slots, with a sentinel for the end of the region. The unscheduled nodes lie from
/// `top` up to `bottom`.
#[derive(Default)]
pub struct Order {
    slots: Vec<Slot>,
    slot_of_node: Vec<usize>,
    moved: Vec<bool>,
    top: usize,
    bottom: usize,
}

impl Order {
    /// Starts again from the order in the function.
    pub(super) fn reset(&mut self, function: &MachineFunction, instrs: &[InstrId]) {
        let end = instrs.len();
        self.slots.clear();
        self.slot_of_node.clear();
        for (slot, &id) in instrs.iter().enumerate() {
            let instr = function.instr(id);
            let node = (!instr.is_debug_or_probe()).then_some(self.slot_of_node.len());
            if node.is_some() {
                self.slot_of_node.push(slot);
            }
            let follows = instr.is_debug_value() || instr.opcode() == generic::DBG_PHI;
            self.slots.push(Slot {
                instr: id,
                prev: slot.checked_sub(1).unwrap_or(end),
                next: slot + 1,
                node,
                follows,
            });
        }
        self.slots.push(Slot {
            instr: InstrId(0),
            prev: end.saturating_sub(1),
            next: 0,
            node: None,
            follows: false,
        });
        self.moved.clear();
        self.moved.resize(self.slot_of_node.len(), false);
        self.top = self.slot_of_node.first().copied().unwrap_or(end);
        self.bottom = end;
    }

    fn end(&self) -> usize {
        self.slots.len() - 1
    }

    fn ring(&self) -> impl Iterator<Item = &Slot> {
        let first = &self.slots[self.slots[self.end()].next];
        std::iter::successors(Some(first), |slot| Some(&self.slots[slot.next])).take(self.end())
    }

    /// The nodes, in their present order.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.ring().filter_map(|slot| slot.node)
    }

    /// The instructions, debug ones too, in their present order.
    pub fn instrs(&self) -> impl Iterator<Item = InstrId> {
        self.ring().map(|slot| slot.instr)
    }

    /// Whether a node was moved at some point.
    pub fn has_moved(&self, node: NodeId) -> bool {
        self.moved[node]
    }

    /// Whether any node was moved.
    pub fn has_changed(&self) -> bool {
        self.moved.contains(&true)
    }

    /// Schedules a node next to those already at one side.
    pub(super) fn place(&mut self, node: NodeId, side: Side) {
        let slot = self.slot_of_node[node];
        let was_top = slot == self.top;
        if was_top {
            self.top = self.slots[slot].next;
            while self.top != self.bottom && self.slots[self.top].node.is_none() {
                self.top = self.slots[self.top].next;
            }
        }
        if side == Side::Top {
            if !was_top {
                self.lift(node, self.top);
            }
            return;
        }
        let mut last = self.slots[self.bottom].prev;
        while self.slots[last].node.is_none() {
            last = self.slots[last].prev;
        }
        if last != slot {
            self.lift(node, self.bottom);
        }
        self.bottom = slot;
    }

    /// Moves scheduled nodes, one after the other, before the instruction that now stands at the
    /// `side` boundary of `anchor`.
    pub fn gather(&mut self, nodes: impl IntoIterator<Item = NodeId>, anchor: NodeId, side: Side) {
        let anchor = self.slot_of_node[anchor];
        let before = if side == Side::Top { anchor } else { self.slots[anchor].next };
        for node in nodes {
            self.lift(node, before);
        }
    }

    fn lift(&mut self, node: NodeId, before: usize) {
        self.moved[node] = true;
        self.relink(self.slot_of_node[node], before);
    }

    fn relink(&mut self, slot: usize, before: usize) {
        if slot != before {
            let Slot { prev, next, .. } = self.slots[slot];
            (self.slots[prev].next, self.slots[next].prev) = (next, prev);
            let after = self.slots[before].prev;
            (self.slots[slot].prev, self.slots[slot].next) = (after, before);
            (self.slots[after].next, self.slots[before].prev) = (slot, slot);
        }
    }

    /// Puts each debug value back behind the instruction that it followed.
    pub(super) fn settle_debug_values(&mut self) {
        for slot in 0..self.end() {
            if self.slots[slot].follows {
                let leader = slot.checked_sub(1).unwrap_or(self.end());
                self.relink(slot, self.slots[leader].next);
            }
        }
    }

    /// Reorders the function to match.
    pub(super) fn apply(&self, function: &mut MachineFunction, region: &Region) {
        let (mut slot, mut next) = (self.slots[self.end()].prev, region.boundary);
        while slot != self.end() {
            let Slot { instr, prev, .. } = self.slots[slot];
            if function.instr(instr).next_bundle().map(|it| it.id()) != next {
                function.move_to(instr, next.map_or(Place::End(region.block), Place::Before));
            }
            (slot, next) = (prev, Some(instr));
        }
    }
}
