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

    /// The same for hundreds of registers that are each part of many tuples. It visits every register once.
    pub fn add_many_with_aliases(&mut self, regs: impl IntoIterator<Item = PhysReg>) {
        let facts = self.facts;
        let mut is_reserved = vec![false; facts.unit_count()];
        for unit in regs.into_iter().flat_map(|reg| facts.reg_units(reg)) {
            is_reserved[unit.index()] = true;
        }
        let all = (0..facts.reg_count()).map(|id| PhysReg(id as u16));
        self.set.extend(all.filter(|&reg| facts.reg_units(reg).any(|unit| is_reserved[unit.index()])));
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

#[cfg(test)]
mod tests {
    use rllc_mir::Target;

    use super::*;

    registers!(amdgpu: EXEC, VGPR100, VGPR1023);

    #[test]
    fn both_ways_find_the_same_aliases() {
        let facts = crate::amdgpu::Amdgpu.built_in_facts();
        let (mut few, mut many) = (Reserved::new(facts), Reserved::new(facts));
        few.add_with_aliases(through(VGPR100, VGPR1023).chain([EXEC]));
        many.add_many_with_aliases(through(VGPR100, VGPR1023).chain([EXEC]));
        assert!(few.set.contains(EXEC) && few.set.iter().eq(many.set.iter()));
    }
}
