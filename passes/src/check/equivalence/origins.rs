//! Where a cell was last written, found as SSA construction would find it.

use std::cell::{OnceCell, RefCell};

use rllc_mir::IdMap;
use rllc_mir::analysis::ControlFlow;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Proof;
use super::graph::SegmentId;
use super::program::{Place, Program, StepId};
use super::storage::{CELL_END, Cell};

/// Where the content of a cell comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Entry,
    /// A step that writes some of the cell, or whose mask does not preserve all of it.
    Step(StepId),
    /// The unwinder, on an edge to an EH pad. It may keep or overwrite the cell.
    Unwinder(SegmentId),
    /// Different origins on the edges into a segment.
    Merge(SegmentId),
}

/// The writes of one cell, and the segments where they merge.
#[derive(Default)]
struct History {
    writes: Vec<(Place, Origin)>,
    /// Whether calls and unwinding have been added to the writes.
    is_complete: bool,
    merges: Option<FxHashSet<SegmentId>>,
    on_entry: FxHashMap<SegmentId, Origin>,
}

#[derive(Default)]
pub(super) struct Origins {
    histories: RefCell<FxHashMap<Cell, History>>,
    calls: Vec<StepId>,
    frontiers: OnceCell<IdMap<SegmentId, Vec<SegmentId>>>,
}

impl Origins {
    /// Notes a write. Places must come in rising order.
    pub fn add_write(&mut self, cell: Cell, place: Place) {
        let writes = &mut self.histories.get_mut().entry(cell).or_default().writes;
        if writes.last().is_none_or(|&(last, _)| last != place) {
            writes.push((place, Origin::Step(place.position)));
        }
    }

    /// Notes a step that has a register mask.
    pub fn add_call(&mut self, step: StepId) {
        self.calls.push(step);
    }
}

impl Program<'_> {
    /// The last write of a cell on the way to a place.
    pub fn origin(&self, cell: Cell, mut place: Place) -> Proof<Origin> {
        let mut histories = self.origins.histories.borrow_mut();
        let history = histories.entry(cell).or_default();
        if !history.is_complete {
            self.complete(cell, history)?;
        }
        if let [(only, origin)] = history.writes[..]
            && self.precedes(only, place)
        {
            return Ok(origin);
        }
        let mut passed = Vec::new();
        let origin = loop {
            let earlier = &history.writes[..history.writes.partition_point(|&(at, _)| at < place)];
            if let Some(&(_, origin)) = earlier.last().filter(|(at, _)| at.segment == place.segment) {
                break origin;
            }
            if let Some(&origin) = history.on_entry.get(&place.segment) {
                break origin;
            }
            if self.graph.segments.predecessors(place.segment).len() > 1 {
                if history.merges.is_none() {
                    history.merges = Some(self.merges_of(&history.writes)?);
                }
                if history.merges.as_ref().is_some_and(|merges| merges.contains(&place.segment)) {
                    break Origin::Merge(place.segment);
                }
            }
            passed.push(place.segment);
            match self.graph.dominators.parent(place.segment) {
                Some(parent) => place = Place::end_of(parent),
                None => break Origin::Entry,
            }
        };
        self.budget.spend(1 + passed.len())?;
        // The first is mostly an edge that nothing else asks about.
        history.on_entry.extend(passed.into_iter().skip(1).map(|segment| (segment, origin)));
        Ok(origin)
    }

    fn complete(&self, cell: Cell, history: &mut History) -> Proof {
        history.is_complete = true;
        let Cell::Physical(reg) = cell else { return Ok(()) };
        self.budget.spend(self.origins.calls.len())?;
        for &call in &self.origins.calls {
            if self.code.bits_kept_by(self.instr(call), reg) != CELL_END {
                history.writes.push((self.place(call), Origin::Step(call)));
            }
        }
        if !self.graph.unwinding_edges.is_empty() && self.code.bits_kept_by_unwinder(reg) != CELL_END {
            for &edge in &self.graph.unwinding_edges {
                history.writes.push((Place::start_of(edge), Origin::Unwinder(edge)));
            }
        }
        history.writes.sort_by_key(|&(place, _)| place);
        history.writes.dedup();
        Ok(())
    }

    fn merges_of(&self, writes: &[(Place, Origin)]) -> Proof<FxHashSet<SegmentId>> {
        let frontiers = self.frontiers()?;
        let mut merges = FxHashSet::default();
        let mut pending: Vec<SegmentId> = writes.iter().map(|(place, _)| place.segment).collect();
        pending.dedup();
        while let Some(segment) = pending.pop() {
            self.budget.spend(1 + frontiers[segment].len() / 8)?;
            pending.extend(frontiers[segment].iter().filter(|&&merge| merges.insert(merge)));
        }
        Ok(merges)
    }

    /// For each segment, merges at which its dominance ends. Those that the header of a loop around it
    /// leads on to are left out, since listing them at every depth would be quadratic.
    fn frontiers(&self) -> Proof<&IdMap<SegmentId, Vec<SegmentId>>> {
        if let Some(known) = self.origins.frontiers.get() {
            return Ok(known);
        }
        let (segments, dominators) = (&self.graph.segments, &self.graph.dominators);
        let mut frontiers: IdMap<SegmentId, Vec<SegmentId>> = IdMap::default();
        // A merge in a segment's frontier that is also above it, and so in that of everything in between.
        let mut headers: IdMap<SegmentId, Option<SegmentId>> = IdMap::default();
        for &merge in dominators.pre_order().iter().rev() {
            let is_in_reach = |segment: &SegmentId| dominators.depth(*segment) >= dominators.depth(merge);
            for &edge in segments.predecessors(merge) {
                let mut next = Some(edge);
                while let Some(segment) =
                    next.filter(|at| is_in_reach(at) && frontiers[*at].last() != Some(&merge))
                {
                    self.budget.spend(1)?;
                    next = headers[segment].filter(is_in_reach);
                    if next.is_none() {
                        frontiers[segment].push(merge);
                        if dominators.strictly_dominates(merge, segment) {
                            headers[segment] = Some(merge);
                        }
                        next = dominators.parent(segment);
                    }
                }
            }
        }
        Ok(self.origins.frontiers.get_or_init(|| frontiers))
    }
}
