//! The parts of one register that correspond to those of another, for operands that name less than a copy moves.

use rllc_mir::facts::TargetFacts;
use rllc_mir::{InstrId, MachineFunction, PhysReg, Reg, SubRegIdx};

use crate::utils::debug_values::point_at;

/// The register that is to `other` what `part` is to `whole`.
pub(super) fn matching_part(
    facts: &TargetFacts,
    whole: PhysReg,
    part: PhysReg,
    other: PhysReg,
) -> Option<PhysReg> {
    if part == whole {
        return Some(other);
    }
    facts.sub_reg(other, facts.sub_reg_index(whole, part)?).filter(|&found| !facts.reg_is_artificial(found))
}

/// Points a debug operand that names some of `old` at the same part of `new`, or else at no register.
pub(super) fn follow_value(
    function: &mut MachineFunction,
    debug_instr: InstrId,
    index: usize,
    old: PhysReg,
    new: Option<PhysReg>,
) {
    let moved = match (function.instr(debug_instr).reg(index).and_then(Reg::phys), new) {
        (Some(part), Some(new)) => matching_part(function.facts(), old, part, new),
        _ => None,
    };
    point_at(function, debug_instr, index, moved.map_or(Reg::NONE, Reg::from), SubRegIdx::NONE);
}
