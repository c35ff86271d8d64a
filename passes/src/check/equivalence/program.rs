//! One side's instructions, laid out on the shared segments. An instruction is a *step* in each segment that has it.

use std::ops::Range;

use rllc_mir::analysis::ControlFlow;
use rllc_mir::facts::generic;
use rllc_mir::{IdMap, Instr, InstrId, MachineFunction};

use super::code::{Code, Meaning};
use super::effects::is_observable;
use super::graph::{Graph, SegmentId, Visit};
use super::lanes::{Masking, Masks};
use super::origins::Origins;
use super::writes::Write;
use super::{Both, Finding, Proof};
use crate::utils::budget::Budget;

/// Steps are numbered segment by segment, in the order in which they run.
pub(super) type StepId = u32;

/// A point of a segment: just before a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Place {
    pub segment: SegmentId,
    pub position: StepId,
}

impl Place {
    pub fn start_of(segment: SegmentId) -> Self {
        Self { segment, position: 0 }
    }

    pub fn end_of(segment: SegmentId) -> Self {
        Self { segment, position: StepId::MAX }
    }
}

pub(super) struct Step {
    instr: InstrId,
    pub segment: SegmentId,
    /// The PHIs of a block and the members of a bundle read at once, before the first of them.
    first_of_group: StepId,
    writes: Range<u32>,
    pub counts: Counts,
}

/// How many steps of some kinds come first in a segment.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub pinned: u32,
    pub calls: u32,
    pub observable: u32,
    pub exec_changes: u32,
}

pub(super) struct Program<'a> {
    pub function: &'a MachineFunction,
    pub code: &'a Code<'a>,
    pub graph: &'a Graph,
    pub budget: &'a Budget,
    masks: &'a Masks,
    pub steps: Vec<Step>,
    pub pinned: IdMap<SegmentId, Vec<StepId>>,
    pub origins: Origins,
}

impl<'a> Program<'a> {
    pub fn new(code: &'a Code<'a>, masks: &'a Masks, graph: &'a Graph, budget: &'a Budget) -> Proof<Self> {
        let mut program = Self {
            function: code.function,
            code,
            graph,
            budget,
            masks,
            steps: Vec::new(),
            pinned: IdMap::default(),
            origins: Origins::default(),
        };
        for segment in graph.segments.blocks() {
            let (mut counts, mut previous) = (Counts::default(), None);
            for &visit in graph.segment(segment).code.on(code.side) {
                program.add(visit, previous, segment, &mut counts)?;
                previous = Some(visit);
            }
        }
        Ok(program)
    }

    fn add(
        &mut self,
        visit: Visit,
        previous: Option<Visit>,
        segment: SegmentId,
        counts: &mut Counts,
    ) -> Proof {
        let (id, instr) = (self.steps.len() as StepId, self.function.instr(visit.instr));
        let meaning = self.code.meaning(visit.instr);
        let Some(writes) =
            visit.from.map_or(Some(meaning.writes.clone()), |from| self.code.phi_writes(visit.instr, from))
        else {
            let finding = Finding::new("a PHI has no input for one of its block's predecessors");
            return Err(finding.at(self.code.side, instr.span(), "this one").undecided());
        };
        let continues_group = previous.is_some_and(|previous| {
            let is_below = self.function.instr(previous.instr).comes_before(instr);
            is_below && (instr.is_inside_bundle() || visit.from.is_some() && previous.from == visit.from)
        });
        let first_of_group =
            self.steps.last().filter(|_| continues_group).map_or(id, |last| last.first_of_group);
        for write in &self.code.writes[writes.start as usize..writes.end as usize] {
            self.origins.add_write(write.extent.cell, Place { segment, position: id });
        }
        self.steps.push(Step { instr: visit.instr, segment, first_of_group, writes, counts: *counts });
        if meaning.is_pinned {
            self.pinned[segment].push(id);
            if instr.operands().iter().any(|operand| operand.reg_mask().is_some()) {
                self.origins.add_call(id);
            }
            counts.pinned += 1;
            counts.calls += u32::from(instr.is_call() || instr.opcode() == generic::INLINEASM_BR);
            counts.observable += u32::from(is_observable(instr));
            counts.exec_changes += u32::from(self.function.target().structured_exec_change(instr).is_some());
        }
        Ok(())
    }

    pub fn step(&self, id: StepId) -> &Step {
        &self.steps[id as usize]
    }

    pub fn instr(&self, step: StepId) -> Instr<'a> {
        self.function.instr(self.step(step).instr)
    }

    pub fn meaning(&self, step: StepId) -> &'a Meaning {
        self.code.meaning(self.step(step).instr)
    }

    pub fn writes(&self, step: StepId) -> &'a [Write] {
        let Range { start, end } = self.step(step).writes;
        &self.code.writes[start as usize..end as usize]
    }

    /// Whether a step reads memory other than a private slot.
    pub fn loads(&self, step: StepId) -> bool {
        let instr = self.instr(step);
        instr.may_load() && self.code.slots.access(instr).is_none()
    }

    /// Whether the lanes that are off count among what a step reads.
    pub fn reads_all_lanes(&self, step: StepId) -> bool {
        self.masking(step) == Masking::Any || self.function.target().reads_inactive_lanes(self.instr(step))
    }

    pub fn masking(&self, step: StepId) -> Masking {
        self.masks.of(self.code.side, self.step(step).instr)
    }

    pub fn place(&self, step: StepId) -> Place {
        Place { segment: self.step(step).segment, position: step }
    }

    /// Where a step reads an operand that is not `internal`.
    pub fn place_of_group(&self, step: StepId) -> Place {
        self.place(self.step(step).first_of_group)
    }

    /// The pinned steps of a segment that come before a step in it, and the rest.
    pub fn pinned_around(&self, step: StepId) -> (&[StepId], &[StepId]) {
        self.pinned[self.step(step).segment].split_at(self.step(step).counts.pinned as usize)
    }

    /// The stretch of a segment, between changes of the execution mask, that a step is in.
    pub fn stretch(&self, step: StepId) -> (SegmentId, u32) {
        (self.step(step).segment, self.step(step).counts.exec_changes)
    }

    /// Whether every path to `later` passes `earlier`.
    pub fn precedes(&self, earlier: Place, later: Place) -> bool {
        if earlier.segment == later.segment {
            return earlier.position < later.position;
        }
        self.graph.dominators.dominates(earlier.segment, later.segment)
    }
}

impl<'a> Both<&Program<'a>> {
    pub fn instrs(self, steps: Both<StepId>) -> Both<Instr<'a>> {
        self.zip(steps).map(|(program, step)| program.instr(step))
    }

    pub fn segments(self, steps: Both<StepId>) -> Both<SegmentId> {
        self.zip(steps).map(|(program, step)| program.step(step).segment)
    }
}
