//! Where each piece of a register was last written, found as SSA construction would find it.

use std::cell::{OnceCell, RefCell};
use std::collections::hash_map::Entry;

use rllc_mir::analysis::ControlFlow;
use rllc_mir::{IdMap, Instr, InstrId, Operand, SubRegIdx, VReg};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Proof;
use super::cells::{Cell, Registers};
use super::graph::SegmentId;
use super::program::{Place, Program};

/// Where the content of a cell comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    /// Nothing has written a virtual register, or a definition of another part has discarded this one.
    Nowhere,
    /// The caller.
    Entry,
    /// A definition, or a mask that does not preserve the cell.
    Operand(InstrId, usize),
    /// The unwinder, on an edge to an EH pad. It may keep or overwrite the cell.
    Unwinder(SegmentId),
    /// Different origins on the edges into a segment.
    Merge(SegmentId),
}

type Writes = Vec<(Place, Origin)>;

/// The writes of one cell, and the segments where they merge.
struct History {
    writes: Writes,
    merges: FxHashSet<SegmentId>,
    on_entry: FxHashMap<SegmentId, Origin>,
}

#[derive(Default)]
pub(super) struct Definitions {
    physical: FxHashMap<Cell, Writes>,
    masks: Vec<(Place, InstrId, usize)>,
    histories: RefCell<FxHashMap<Cell, History>>,
    frontiers: OnceCell<IdMap<SegmentId, Vec<SegmentId>>>,
}

impl Definitions {
    /// Notes the physical registers that an instruction writes. Places must come in rising order.
    pub fn add(&mut self, instr: Instr<'_>, place: Place, registers: &Registers<'_>) {
        for (index, operand) in instr.operands().iter().enumerate() {
            if operand.reg_mask().is_some() {
                self.masks.push((place, instr.id(), index));
            }
            let written =
                operand.as_reg().filter(|operand| operand.is_def()).and_then(|operand| operand.reg.phys());
            for cell in written
                .filter(|&reg| !instr.facts().reg_is_constant(reg))
                .into_iter()
                .flat_map(|reg| registers.cells_of(reg))
            {
                let writes = self.physical.entry(cell).or_default();
                // An implicit definition of a wider register follows the operand that says what is written.
                if writes.last().is_none_or(|&(last, _)| last != place) {
                    writes.push((place, Origin::Operand(instr.id(), index)));
                }
            }
        }
    }
}

impl Program<'_> {
    /// The last write of a cell on the way to a place.
    pub fn origin(&self, cell: Cell, place: Place) -> Proof<Origin> {
        let mut histories = self.definitions.histories.borrow_mut();
        let history = match histories.entry(cell) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(self.history(cell)?),
        };
        let last_write = |place: Place| {
            let (at, origin) =
                *history.writes[..history.writes.partition_point(|&(at, _)| at < place)].last()?;
            (at.segment == place.segment).then_some(origin)
        };
        let (mut place, mut passed) = (place, Vec::new());
        let origin = loop {
            if let Some(origin) = last_write(place).or_else(|| history.on_entry.get(&place.segment).copied())
            {
                break origin;
            }
            if history.merges.contains(&place.segment) {
                break Origin::Merge(place.segment);
            }
            passed.push(place.segment);
            match self.graph.dominators.parent(place.segment) {
                Some(parent) => place = Place::end_of(parent),
                None if matches!(cell, Cell::Lane(..)) => break Origin::Nowhere,
                None => break Origin::Entry,
            }
        };
        self.budget.spend(1 + passed.len())?;
        history.on_entry.extend(passed.into_iter().map(|segment| (segment, origin)));
        Ok(origin)
    }

    fn history(&self, cell: Cell) -> Proof<History> {
        let mut writes = match cell {
            Cell::Unit(_) | Cell::Upper(_) => self.physical_writes(cell),
            Cell::Lane(reg, lane) => self.lane_writes(reg, lane),
        };
        writes.sort_by_key(|&(place, _)| place);
        self.budget.spend(writes.len())?;

        let frontiers = self.frontiers()?;
        let mut merges = FxHashSet::default();
        let mut pending: Vec<SegmentId> = writes.iter().map(|(place, _)| place.segment).collect();
        pending.dedup();
        while let Some(segment) = pending.pop() {
            self.budget.spend(frontiers[segment].len())?;
            pending.extend(frontiers[segment].iter().filter(|&&merge| merges.insert(merge)));
        }
        Ok(History { writes, merges, on_entry: FxHashMap::default() })
    }

    /// A call's mask comes first, so that its results count.
    fn physical_writes(&self, cell: Cell) -> Writes {
        let (function, registers) = (self.function, &self.shared.registers);
        let mut writes = Writes::new();
        let mut verdicts = FxHashMap::default();
        for &(place, instr, index) in &self.definitions.masks {
            if let Some(mask) = function.instr(instr).operand(index).and_then(Operand::reg_mask)
                && *verdicts.entry(mask).or_insert_with(|| registers.is_clobbered(cell, function, mask))
            {
                writes.push((place, Origin::Operand(instr, index)));
            }
        }
        writes.extend(self.definitions.physical.get(&cell).into_iter().flatten());
        if !self.graph.unwinding_edges.is_empty() && !registers.survives_unwinding(cell) {
            let edges = self.graph.unwinding_edges.iter();
            writes.extend(edges.map(|&edge| (Place { segment: edge, position: 0 }, Origin::Unwinder(edge))));
        }
        writes
    }

    fn lane_writes(&self, reg: VReg, lane: u32) -> Writes {
        let covers = |sub_reg: SubRegIdx| {
            !sub_reg.is_part() || self.function.facts().sub_reg_lane_mask(sub_reg).0 >> lane & 1 != 0
        };
        let mut writes: Writes = (self.function.defs_of(reg))
            .filter(|def| covers(def.operand.sub_reg) || def.operand.is_undef())
            .filter_map(|def| {
                let origin = if covers(def.operand.sub_reg) {
                    Origin::Operand(def.instr.id(), def.index)
                } else {
                    Origin::Nowhere
                };
                Some((self.find(def.instr)?, origin))
            })
            .collect();
        // Of two definitions in one instruction, the one that covers the lane counts.
        writes.sort_by_key(|&(_, origin)| origin != Origin::Nowhere);
        writes
    }

    /// For each segment, merges at which its dominance ends. Those that the header of a loop around it
    /// leads on to are left out, since listing them at every depth would be quadratic.
    fn frontiers(&self) -> Proof<&IdMap<SegmentId, Vec<SegmentId>>> {
        if let Some(known) = self.definitions.frontiers.get() {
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
        Ok(self.definitions.frontiers.get_or_init(|| frontiers))
    }
}
