//! Helpers for the targets' `getReservedRegs`.

use rllc_mir::facts::{Feature, TargetFacts};
use rllc_mir::subtarget::Subtarget;
use rllc_mir::{PhysReg, PhysRegSet};

pub(crate) struct Reserved {
    facts: &'static TargetFacts,
    pub set: PhysRegSet,
}

impl Reserved {
    pub fn new(facts: &'static TargetFacts) -> Self {
        Self { facts, set: PhysRegSet::default() }
    }

    /// Reserves each register and its super-registers. In LLVM this is `markSuperRegs`.
    #[doc(alias = "markSuperRegs")]
    pub fn add_with_super_regs(&mut self, regs: impl IntoIterator<Item = PhysReg>) {
        for reg in regs {
            self.set.insert(reg);
            self.set.extend(self.facts.super_regs(reg));
        }
    }

    /// Reserves each register and its subregisters.
    pub fn add_with_sub_regs(&mut self, regs: impl IntoIterator<Item = PhysReg>) {
        for reg in regs {
            self.set.insert(reg);
            self.set.extend(self.facts.sub_regs(reg));
        }
    }

    /// Reserves each register and all that share a register unit with it.
    pub fn add_with_aliases(&mut self, regs: impl IntoIterator<Item = PhysReg>) {
        for unit in regs.into_iter().flat_map(|reg| self.facts.reg_units(reg)) {
            self.set.extend(self.facts.unit_regs(unit).iter().copied());
        }
    }
}

/// The registers from `first` to `last` in LLVM 22's numbering, which sorts them by name and number. A
/// facts file keeps those ids, though it may lack some of the registers.
pub(crate) fn through(first: PhysReg, last: PhysReg) -> impl Iterator<Item = PhysReg> {
    (first.0..=last.0).map(PhysReg)
}

/// The number N of each feature `reserve-xN` that is on. Those features sort from `first` to `last`.
pub(crate) fn reserved_by_user(
    subtarget: &Subtarget,
    first: Feature,
    last: Feature,
) -> impl Iterator<Item = u16> {
    let on = (first.0..=last.0).filter(|&feature| subtarget.has(Feature(feature)));
    on.filter_map(|feature| {
        subtarget.facts().feature_name(Feature(feature)).strip_prefix("reserve-x")?.parse().ok()
    })
}
