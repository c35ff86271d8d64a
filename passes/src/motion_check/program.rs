//! One side's instructions, laid out on the shared segments.

use rllc_mir::analysis::ControlFlow;
use rllc_mir::facts::generic;
use rllc_mir::{BlockId, IdMap, Instr, InstrFlags, InstrId, MachineFunction, RegOperand};
use rustc_hash::FxHashMap;

use super::Side;
use super::block_ends::jump_destination;
use super::graph::{Graph, SegmentId};
use super::likeness::operation_key;
use super::origins::Definitions;
use crate::budget::Budget;

/// A point of a segment: just before the instruction at a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Place {
    pub segment: SegmentId,
    pub position: u32,
}

impl Place {
    pub fn end_of(segment: SegmentId) -> Self {
        Self { segment, position: u32::MAX }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    place: Place,
    is_pinned: bool,
    /// How many calls of the segment come first.
    calls_before: u32,
    /// How many pinned instructions of the segment that write a reserved register come first.
    epoch: u32,
    key: u64,
}

pub(super) struct Program<'a> {
    pub function: &'a MachineFunction,
    pub side: Side,
    pub graph: &'a Graph,
    pub budget: &'a Budget,
    /// Every instruction that can run and that matters, in the order of their places.
    pub instrs: Vec<Instr<'a>>,
    pub pinned: IdMap<SegmentId, Vec<Instr<'a>>>,
    pub definitions: Definitions,
    entries: IdMap<InstrId, Option<Entry>>,
    calls: IdMap<SegmentId, u32>,
    epochs: IdMap<SegmentId, u32>,
    key_counts: FxHashMap<u64, u32>,
    phi_inputs: FxHashMap<(InstrId, BlockId), RegOperand>,
}

fn is_ignored(instr: Instr<'_>) -> bool {
    instr.is_debug_or_probe()
        || instr.opcode() == generic::JUMP_TABLE_DEBUG_INFO
        || jump_destination(instr).is_some()
}

/// Liveness is not tracked for a reserved register, so a value left in one may matter to anyone.
pub(super) fn sets_reserved_register(instr: Instr<'_>, operand: RegOperand) -> bool {
    let is_state = |reg| instr.function().is_reserved(reg) && !instr.facts().reg_is_constant(reg);
    operand.is_def()
        && !operand.is_dead()
        && !operand.is_implicit()
        && operand.reg.phys().is_some_and(is_state)
}

pub(super) fn adjusts_call_stack(instr: Instr<'_>) -> bool {
    instr.function().target().call_frame_opcodes(instr.subtarget()).contains(&instr.opcode())
}

/// Whether it matters that the instruction runs, and not only what its results are.
fn is_pinned(instr: Instr<'_>) -> bool {
    !instr.is_phi()
        && (instr.may_store()
            || instr.is_call()
            || instr.has_side_effects()
            || instr.may_load() && instr.has_ordered_memory_ref()
            || instr.may_raise_fp_exception()
            || instr.is_convergent()
            || instr.is_terminator()
            || instr.is_position()
            || adjusts_call_stack(instr)
            || instr.flags().intersects(InstrFlags::BUNDLED)
            || instr
                .operands()
                .iter()
                .any(|operand| operand.block().is_some() || operand.reg_mask().is_some())
            || instr.defs().next().is_none()
            || instr.defs().any(|operand| sets_reserved_register(instr, operand)))
}

impl<'a> Program<'a> {
    pub fn new(function: &'a MachineFunction, side: Side, graph: &'a Graph, budget: &'a Budget) -> Self {
        let mut program = Self {
            function,
            side,
            graph,
            budget,
            instrs: Vec::new(),
            pinned: IdMap::default(),
            definitions: Definitions::default(),
            entries: IdMap::filled(function.instr_count(), None),
            calls: IdMap::default(),
            epochs: IdMap::default(),
            key_counts: FxHashMap::default(),
            phi_inputs: FxHashMap::default(),
        };
        for segment in graph.segments.blocks() {
            let instrs =
                graph.segment(segment).blocks.on(side).iter().flat_map(|&id| function.block(id).instrs());
            for (instr, position) in instrs.filter(|&instr| !is_ignored(instr)).zip(0..) {
                program.add(instr, Place { segment, position });
            }
        }
        program
    }

    fn add(&mut self, instr: Instr<'a>, place: Place) {
        let (calls_before, epoch) = (self.calls[place.segment], self.epochs[place.segment]);
        let entry =
            Entry { place, is_pinned: is_pinned(instr), calls_before, epoch, key: operation_key(instr) };
        if entry.is_pinned {
            self.pinned[place.segment].push(instr);
            let mut written = instr.defs().filter_map(|def| def.reg.phys());
            self.epochs[place.segment] += u32::from(written.any(|reg| self.function.is_reserved(reg)));
        }
        self.calls[place.segment] += u32::from(instr.is_call() || instr.opcode() == generic::INLINEASM_BR);
        *self.key_counts.entry(entry.key).or_default() += 1;
        self.entries[instr.id()] = Some(entry);
        self.instrs.push(instr);
        self.definitions.add(instr, place);
        if instr.is_phi() {
            for (_, input, from) in instr.phi_inputs() {
                self.phi_inputs.entry((instr.id(), from)).or_insert(input);
            }
        }
    }

    pub fn phi_input(&self, phi: Instr<'_>, from: BlockId) -> Option<RegOperand> {
        self.phi_inputs.get(&(phi.id(), from)).copied()
    }

    /// The pinned instructions of a segment that come before a place in it, and the rest.
    pub fn pinned_around(&self, place: Place) -> (&[Instr<'a>], &[Instr<'a>]) {
        let pinned = &self.pinned[place.segment];
        pinned.split_at(pinned.partition_point(|&instr| self.place(instr) < place))
    }

    /// Where an instruction stands, unless it can never run.
    pub fn find(&self, instr: Instr<'_>) -> Option<Place> {
        self.entries[instr.id()].map(|entry| entry.place)
    }

    /// Where one of [`Self::instrs`] stands.
    pub fn place(&self, instr: Instr<'_>) -> Place {
        self.find(instr).unwrap_or(Place::end_of(BlockId(0)))
    }

    pub fn is_pinned(&self, instr: Instr<'_>) -> bool {
        self.entries[instr.id()].is_some_and(|entry| entry.is_pinned)
    }

    pub fn key(&self, instr: Instr<'_>) -> u64 {
        self.entries[instr.id()].map_or(0, |entry| entry.key)
    }

    /// How many instructions have this [`operation_key`].
    pub fn count(&self, key: u64) -> u32 {
        self.key_counts.get(&key).copied().unwrap_or(0)
    }

    /// Whether every operation is as frequent here as in `other`.
    pub fn has_operations_of(&self, other: &Program<'_>) -> bool {
        self.key_counts == other.key_counts
    }

    pub fn calls_before(&self, instr: Instr<'_>) -> u32 {
        self.entries[instr.id()].map_or(0, |entry| entry.calls_before)
    }

    /// The stretch of a segment, between changes of reserved registers, that an instruction is in.
    pub fn stretch(&self, instr: Instr<'_>) -> Option<(SegmentId, u32)> {
        self.entries[instr.id()].map(|entry| (entry.place.segment, entry.epoch))
    }

    /// The block from which an edge enters its destination.
    pub fn last_block(&self, edge: SegmentId) -> Option<BlockId> {
        let last = |segment| self.graph.segment(segment).blocks.on(self.side).last().copied();
        last(edge).or_else(|| last(*self.graph.segment(edge).predecessors.first()?))
    }
}
