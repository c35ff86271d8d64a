//! How many registers a function has for allocation.

use rllc_mir::{MachineFunction, RegClassId};
use rustc_hash::FxHashMap;

use super::Weight;

/// How many registers of a class allocation may use.
pub fn allocatable_count(function: &MachineFunction, class: RegClassId) -> usize {
    function.subtarget().allocation_candidates(class).filter(|&reg| !function.is_reserved(reg)).count()
}

/// The limit of each pressure set: the target's, less the reserved registers of the set's largest class.
///
/// LLC-QUIRK: that can be negative. llc's unsigned limit then wraps round, so the set is never full.
pub(crate) fn of(function: &MachineFunction) -> Vec<i32> {
    let facts = function.facts();
    let reserved_units = |class: RegClassId| match allocatable_count(function, class) {
        0 => 0,
        usable => {
            Weight::of_class(facts, class).units
                * facts.class_members(class).len().saturating_sub(usable) as i32
        }
    };
    // Many sets have the same largest class.
    let mut known = FxHashMap::default();
    let limit = |(set, class): (usize, Option<_>)| {
        let reserved = class.map_or(0, |class| *known.entry(class).or_insert_with(|| reserved_units(class)));
        function.target().pressure_set_limit(function, set) as i32 - reserved
    };
    facts.largest_classes_of_pressure_sets().iter().copied().enumerate().map(limit).collect()
}
