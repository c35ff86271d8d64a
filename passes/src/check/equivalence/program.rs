//! One side's instructions, laid out on the shared segments.

use rllc_mir::analysis::ControlFlow;
use rllc_mir::facts::generic;
use rllc_mir::{BlockId, Comparison, ExecChange, IdMap, Instr, InstrId, MachineFunction, RegOperand};
use rustc_hash::FxHashMap;

use super::cells::Registers;
use super::effects::{is_ignored, is_observable, is_pinned};
use super::graph::{Graph, SegmentId};
use super::likeness::operation_key;
use super::origins::Definitions;
use super::register_kinds::RegisterKinds;
use super::{Both, Side};
use crate::utils::budget::Budget;

/// What is known of both functions together.
pub(super) struct Shared<'a> {
    pub comparison: &'a Comparison<'a>,
    pub registers: Registers<'a>,
    pub kinds: RegisterKinds,
    /// Whether either writes the execution mask other than by structured control flow.
    pub sets_exec_mask: bool,
}

impl<'a> Shared<'a> {
    pub fn new(comparison: &'a Comparison<'a>, functions: Both<&'a MachineFunction>) -> Self {
        let sets_exec_mask = functions.before.instrs().chain(functions.after.instrs()).any(|instr| {
            matches!(
                instr.function().target().exec_change(instr),
                Some(ExecChange::Narrows | ExecChange::Sets)
            )
        });
        Self {
            comparison,
            registers: Registers::new(functions),
            kinds: RegisterKinds::default(),
            sets_exec_mask,
        }
    }
}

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
    counts: Counts,
    key: u64,
}

/// How many instructions of some kinds come first in a segment.
#[derive(Clone, Copy, Default)]
struct Counts {
    calls: u32,
    observable: u32,
    /// Pinned ones that write a reserved register.
    epoch: u32,
}

pub(super) struct Program<'a> {
    pub function: &'a MachineFunction,
    pub side: Side,
    pub graph: &'a Graph,
    pub shared: &'a Shared<'a>,
    pub budget: &'a Budget,
    /// Every instruction that can run and that matters, in the order of their places.
    pub instrs: Vec<Instr<'a>>,
    pub pinned: IdMap<SegmentId, Vec<Instr<'a>>>,
    pub definitions: Definitions,
    entries: IdMap<InstrId, Option<Entry>>,
    key_counts: FxHashMap<u64, u32>,
    phi_inputs: FxHashMap<(InstrId, BlockId), RegOperand>,
}

impl<'a> Program<'a> {
    pub fn new(
        function: &'a MachineFunction,
        side: Side,
        graph: &'a Graph,
        shared: &'a Shared<'a>,
        budget: &'a Budget,
    ) -> Self {
        let mut program = Self {
            function,
            side,
            graph,
            shared,
            budget,
            instrs: Vec::new(),
            pinned: IdMap::default(),
            definitions: Definitions::default(),
            entries: IdMap::filled(function.instr_count(), None),
            key_counts: FxHashMap::default(),
            phi_inputs: FxHashMap::default(),
        };
        for segment in graph.segments.blocks() {
            let instrs = graph.segment(segment).code.on(side).iter().map(|&id| function.instr(id));
            let mut counts = Counts::default();
            for (instr, position) in instrs.filter(|&instr| !is_ignored(instr)).zip(0..) {
                program.add(instr, Place { segment, position }, &mut counts);
            }
        }
        program
    }

    fn add(&mut self, instr: Instr<'a>, place: Place, counts: &mut Counts) {
        let is_pinned = is_pinned(instr) || self.graph.mid_block_edges.on(self.side).is_exit(instr);
        let entry = Entry { place, is_pinned, counts: *counts, key: operation_key(instr) };
        if is_pinned {
            self.pinned[place.segment].push(instr);
            let mut written = instr.defs().filter_map(|def| def.reg.phys());
            counts.epoch += u32::from(written.any(|reg| self.function.is_reserved(reg)));
        }
        counts.calls += u32::from(instr.is_call() || instr.opcode() == generic::INLINEASM_BR);
        counts.observable += u32::from(is_observable(instr));
        *self.key_counts.entry(entry.key).or_default() += 1;
        self.entries[instr.id()] = Some(entry);
        self.instrs.push(instr);
        self.definitions.add(instr, place, &self.shared.registers);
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

    /// What is known of one of [`Self::instrs`]. Every value that the proof follows leads to such a one.
    fn entry(&self, instr: Instr<'_>) -> Entry {
        debug_assert!(std::ptr::eq(instr.function(), self.function), "{instr:?} is of the other side");
        self.entries[instr.id()].expect("the proof asks only about instructions that can run")
    }

    /// Where one of [`Self::instrs`] stands.
    pub fn place(&self, instr: Instr<'_>) -> Place {
        self.entry(instr).place
    }

    pub fn is_pinned(&self, instr: Instr<'_>) -> bool {
        self.entries[instr.id()].is_some_and(|entry| entry.is_pinned)
    }

    pub fn key(&self, instr: Instr<'_>) -> u64 {
        self.entry(instr).key
    }

    /// How many instructions have this [`operation_key`].
    pub fn count(&self, key: u64) -> u32 {
        self.key_counts.get(&key).copied().unwrap_or(0)
    }

    /// How many instructions of the segment come first that may keep this one from running: a call may never
    /// return, and a trap must not come before what another instruction makes visible.
    pub fn guards_before(&self, instr: Instr<'_>) -> u32 {
        let counts = self.entry(instr).counts;
        if instr.may_trap() && !instr.may_load() { counts.observable } else { counts.calls }
    }

    /// The stretch of a segment, between changes of reserved registers, that an instruction is in.
    pub fn stretch(&self, instr: Instr<'_>) -> Option<(SegmentId, u32)> {
        self.entries[instr.id()].map(|entry| (entry.place.segment, entry.counts.epoch))
    }

    /// The block from which an edge enters its destination.
    pub fn last_block(&self, edge: SegmentId) -> Option<BlockId> {
        *self.graph.segment(edge).last_block.on(self.side)
    }
}
