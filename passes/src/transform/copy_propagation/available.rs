//! What a forward walk knows of the copies above it in a block: which still make two registers equal, and which
//! nothing has read.

use rllc_mir::facts::TargetFacts;
use rllc_mir::{IdMap, InstrId, MachineFunction, PhysReg, RegMask, RegUnit};
use smallvec::SmallVec;

use super::RegCopy;
use crate::analysis::liveness::mask_clobbers_unit;

/// An operand of a debug instruction that reads the result of a copy.
#[derive(Clone, Copy)]
pub(super) struct DebugRead {
    pub instr: InstrId,
    pub index: usize,
    /// Whether the copy's source still has the same value there.
    pub is_in_source: bool,
}

pub(super) struct Seen {
    pub copy: RegCopy,
    /// When the walk was there.
    pub time: u32,
    /// Whether the copy is still there, and could go if nothing below reads it.
    pub is_unread: bool,
    pub debug_reads: SmallVec<[DebugRead; 1]>,
    /// Whether a register mask or a change of the exec mask has parted the two registers.
    is_parted: bool,
    /// Whether inactive lanes may hold its result, which a later write does not reach.
    outlives_writes: bool,
}

#[derive(Clone, Copy, Default)]
struct Unit {
    /// The copy whose result the unit holds, as a position in [`AvailableCopies::seen`].
    holds: Option<u32>,
    /// Whether the rest of that result is untouched too.
    is_whole: bool,
    written_at: u32,
}

pub(super) struct AvailableCopies {
    facts: &'static TargetFacts,
    seen: Vec<Seen>,
    /// The copies that a mask must look at. One leaves at the first mask after its result is overwritten, so
    /// they are seldom more than the registers.
    watched: Vec<u32>,
    units: IdMap<RegUnit, Unit>,
}

impl AvailableCopies {
    pub fn new(facts: &'static TargetFacts) -> Self {
        let units = IdMap::filled(facts.unit_count(), Unit::default());
        Self { facts, seen: Vec::new(), watched: Vec::new(), units }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.seen.is_empty()
    }

    /// Adds a copy, after [`write`](Self::write) was told of its results.
    pub fn add(&mut self, copy: RegCopy, time: u32, may_go: bool) {
        let position = self.seen.len() as u32;
        for unit in self.facts.reg_units(copy.dest) {
            (self.units[unit].holds, self.units[unit].is_whole) = (Some(position), true);
        }
        self.watched.push(position);
        let debug_reads = SmallVec::new();
        self.seen.push(Seen {
            copy,
            time,
            is_unread: may_go,
            debug_reads,
            is_parted: false,
            outlives_writes: false,
        });
    }

    /// Forgets every copy, and hands them over in their order.
    pub fn drain(&mut self) -> impl Iterator<Item = Seen> {
        for seen in &self.seen {
            for unit in self.facts.reg_units(seen.copy.dest) {
                self.units[unit].holds = None;
            }
        }
        self.watched.clear();
        self.seen.drain(..)
    }

    /// The copy that has written all of `reg`, if its source and its result are both unchanged since.
    #[inline]
    pub fn find(&self, reg: PhysReg) -> Option<&Seen> {
        let unit = self.units[self.facts.reg_units(reg).next()?];
        let seen = &self.seen[unit.holds? as usize];
        let RegCopy { dest, source, .. } = seen.copy;
        let is_available = unit.is_whole
            && !seen.is_parted
            && (dest == reg || self.facts.is_sub_reg(dest, reg))
            && self.facts.reg_units(source).all(|unit| self.units[unit].written_at <= seen.time);
        is_available.then_some(seen)
    }

    #[inline]
    pub fn read_unit(&mut self, unit: RegUnit) {
        if let Some(position) = self.units[unit].holds {
            self.seen[position as usize].is_unread = false;
        }
    }

    #[inline]
    pub fn read(&mut self, reg: PhysReg) {
        for unit in self.facts.reg_units(reg) {
            self.read_unit(unit);
        }
    }

    /// Takes every register to be read. The copies that were overwritten before stay unread.
    pub fn read_all(&mut self) {
        self.visit_watched(|seen, held| seen.is_unread &= held.is_empty());
    }

    pub fn read_for_debugging(&mut self, reg: PhysReg, instr: InstrId, index: usize) {
        let is_in_source = self.find(reg).is_some();
        let mut last = None;
        for unit in self.facts.reg_units(reg) {
            if let Some(position) = self.units[unit].holds
                && last != Some(position)
            {
                last = Some(position);
                self.seen[position as usize].debug_reads.push(DebugRead { instr, index, is_in_source });
            }
        }
    }

    /// Stops the forwarding of any copy that reads or has written a part of `reg`.
    #[inline]
    pub fn disturb(&mut self, reg: PhysReg, time: u32) {
        for unit in self.facts.reg_units(reg) {
            self.units[unit].written_at = time;
            if let Some(position) = self.units[unit].holds {
                for other in self.facts.reg_units(self.seen[position as usize].copy.dest) {
                    self.units[other].is_whole = false;
                }
            }
        }
    }

    #[inline]
    pub fn write(&mut self, reg: PhysReg, time: u32) {
        self.disturb(reg, time);
        for unit in self.facts.reg_units(reg) {
            if let Some(position) = self.units[unit].holds.take() {
                let seen = &mut self.seen[position as usize];
                seen.is_unread &= !seen.outlives_writes;
            }
        }
    }

    /// Follows a call's mask, and gives the unread copies of whose result it leaves nothing.
    pub fn apply_mask(&mut self, function: &MachineFunction, mask: RegMask) -> SmallVec<[Seen; 2]> {
        let mut dead = SmallVec::new();
        self.visit_watched(|seen, held| {
            let RegCopy { dest, source, .. } = seen.copy;
            let loses_result = function.mask_clobbers(mask, dest);
            seen.is_parted |= loses_result || function.mask_clobbers(mask, source);
            if loses_result && seen.is_unread {
                seen.is_unread = false;
                let is_lost = held.iter().all(|&unit| mask_clobbers_unit(function, mask, unit));
                if is_lost && (held.is_empty() || !seen.outlives_writes) {
                    dead.push(Seen { debug_reads: std::mem::take(&mut seen.debug_reads), ..*seen });
                }
            }
        });
        dead
    }

    /// Follows a write of the exec mask. Fewer lanes find two registers equal still, but more lanes do not.
    pub fn change_lanes(&mut self, function: &MachineFunction, only_narrows: bool) {
        self.visit_watched(|seen, held| {
            if seen.copy.is_per_lane(function) && !held.is_empty() {
                seen.is_parted |= !only_narrows;
                seen.outlives_writes = true;
            }
        });
    }

    /// Shows each watched copy, with the units that still hold its result.
    fn visit_watched(&mut self, mut visit: impl FnMut(&mut Seen, &[RegUnit])) {
        self.watched.retain(|&position| {
            let seen = &mut self.seen[position as usize];
            let units = self.facts.reg_units(seen.copy.dest);
            let held: SmallVec<[RegUnit; 8]> =
                units.filter(|&unit| self.units[unit].holds == Some(position)).collect();
            visit(seen, &held);
            !held.is_empty() && (seen.is_unread || !seen.is_parted)
        });
    }
}
