//! The two ways to store a set of live physical registers: by register unit, and by register.

use std::collections::BTreeSet;

use rllc_mir::facts::TargetFacts;
use rllc_mir::{LiveIn, MachineFunction, PhysReg, RegMask, RegUnit};

/// What [`PhysLiveness`](super::PhysLiveness) needs of a set. The set knows nothing of instructions
/// or blocks.
pub trait PhysRegStorage {
    fn new(facts: &'static TargetFacts) -> Self;

    fn clear(&mut self);

    /// Adds a register with its sub-registers.
    fn insert(&mut self, reg: PhysReg);

    /// Adds at least the lanes that a live-in names.
    fn insert_lanes(&mut self, live_in: LiveIn);

    /// Removes everything that overlaps a register.
    fn remove(&mut self, reg: PhysReg);

    /// Removes what a register mask does not preserve.
    fn remove_clobbered(&mut self, function: &MachineFunction, mask: RegMask);
}

/// The units of a live-in's register that hold one of its lanes.
pub fn live_in_units(facts: &'static TargetFacts, live_in: LiveIn) -> impl Iterator<Item = RegUnit> {
    let units = facts.reg_units_with_lanes(live_in.reg);
    units.filter(move |&(_, lanes)| (lanes & live_in.lanes).any()).map(|(unit, _)| unit)
}

/// Whether a call with this mask may change a unit. A unit survives if some preserved register contains it.
pub fn mask_clobbers_unit(function: &MachineFunction, mask: RegMask, unit: RegUnit) -> bool {
    function.facts().unit_regs(unit).iter().all(|&reg| function.mask_clobbers(mask, reg))
}

/// A bit for each register unit.
pub struct RegUnitSet {
    facts: &'static TargetFacts,
    words: Vec<u64>,
}

impl RegUnitSet {
    #[inline]
    pub fn contains(&self, unit: RegUnit) -> bool {
        self.words[unit.index() / 64] >> (unit.index() % 64) & 1 != 0
    }

    /// Whether any part of a register is in the set.
    #[inline]
    pub fn overlaps(&self, reg: PhysReg) -> bool {
        self.facts.reg_units(reg).any(|unit| self.contains(unit))
    }

    #[inline]
    pub(crate) fn insert_unit(&mut self, unit: RegUnit) {
        self.words[unit.index() / 64] |= 1 << (unit.index() % 64);
    }
}

impl PhysRegStorage for RegUnitSet {
    fn new(facts: &'static TargetFacts) -> Self {
        Self { facts, words: vec![0; facts.unit_count().div_ceil(64)] }
    }

    fn clear(&mut self) {
        self.words.fill(0);
    }

    #[inline]
    fn insert(&mut self, reg: PhysReg) {
        for unit in self.facts.reg_units(reg) {
            self.insert_unit(unit);
        }
    }

    fn insert_lanes(&mut self, live_in: LiveIn) {
        for unit in live_in_units(self.facts, live_in) {
            self.insert_unit(unit);
        }
    }

    #[inline]
    fn remove(&mut self, reg: PhysReg) {
        for unit in self.facts.reg_units(reg) {
            self.words[unit.index() / 64] &= !(1 << (unit.index() % 64));
        }
    }

    fn remove_clobbered(&mut self, function: &MachineFunction, mask: RegMask) {
        for (position, word) in self.words.iter_mut().enumerate() {
            let mut unvisited = *word;
            while unvisited != 0 {
                let bit = unvisited.trailing_zeros() as usize;
                unvisited &= unvisited - 1;
                if mask_clobbers_unit(function, mask, RegUnit((position * 64 + bit) as u16)) {
                    *word &= !(1 << bit);
                }
            }
        }
    }
}

/// The registers that are live as a whole, each with all of its sub-registers.
pub struct RegSet {
    facts: &'static TargetFacts,
    regs: BTreeSet<PhysReg>,
}

impl RegSet {
    pub fn contains(&self, reg: PhysReg) -> bool {
        self.regs.contains(&reg)
    }

    /// The registers, by rising number.
    pub fn iter(&self) -> impl Iterator<Item = PhysReg> {
        self.regs.iter().copied()
    }
}

impl PhysRegStorage for RegSet {
    fn new(facts: &'static TargetFacts) -> Self {
        Self { facts, regs: BTreeSet::new() }
    }

    fn clear(&mut self) {
        self.regs.clear();
    }

    fn insert(&mut self, reg: PhysReg) {
        self.regs.insert(reg);
        self.regs.extend(self.facts.sub_regs(reg));
    }

    fn insert_lanes(&mut self, live_in: LiveIn) {
        self.insert(live_in.reg);
    }

    fn remove(&mut self, reg: PhysReg) {
        self.regs.retain(|&live| !self.facts.regs_overlap(live, reg));
    }

    fn remove_clobbered(&mut self, function: &MachineFunction, mask: RegMask) {
        self.regs.retain(|&live| !function.mask_clobbers(mask, live));
    }
}
