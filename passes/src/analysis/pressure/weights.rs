//! What a register counts for in each pressure set. Every measure of pressure takes its weights from here.

use rllc_mir::facts::TargetFacts;
use rllc_mir::{MachineFunction, RegClassId};

use crate::analysis::liveness::VirtRegOrUnit;

/// The pressure that a register adds while any lane of it is live.
#[derive(Clone, Copy, Debug, Default)]
#[doc(alias = "PSetIterator", alias = "RegClassWeight")]
pub struct Weight {
    /// How much it adds to each of the sets.
    pub units: i32,
    /// The pressure sets that it counts in, sorted.
    pub sets: &'static [u16],
}

impl Weight {
    #[inline]
    pub fn of_class(facts: &'static TargetFacts, class: RegClassId) -> Self {
        Self { units: facts.class_weight(class) as i32, sets: facts.class_pressure_sets(class) }
    }

    /// A generic virtual register has no class yet, and so counts in no set.
    #[inline]
    pub fn of(function: &MachineFunction, reg_or_unit: VirtRegOrUnit) -> Self {
        let facts = function.facts();
        match reg_or_unit {
            VirtRegOrUnit::Unit(unit) => {
                Self { units: facts.unit_weight(unit) as i32, sets: facts.unit_pressure_sets(unit) }
            }
            VirtRegOrUnit::Virtual(reg) => match function.class_of(reg) {
                Some(class) => Self::of_class(facts, class),
                None => Self::default(),
            },
        }
    }
}
