//! Merges two stores of `$wzr` to adjacent bytes into one of twice the width.

use rllc_mir::{Instr, InstrId, NewInstr, Place};
use rllc_targets::aarch64::memory_pairs::elements;
use rllc_targets::{features, registers};

use super::Optimizer;
use super::opcodes::{is_unscaled, wider_store};
use super::pairs::check_candidate;
use crate::transform::load_store::{
    Access, Change, Direction, Reason, first_success, merged_mem_operands, same_base_below,
};

registers!(aarch64: WZR, XZR);
features!(aarch64: STRICT_ALIGN);

const WIDENED: Change = Change {
    name: "Widened",
    outcome: "is merged with another store of zero",
    other: "this is the other store",
    statistic: "zero stores widened",
};

pub(super) fn applies_to(instr: Instr<'_>) -> bool {
    wider_store(instr.opcode()).is_some() && instr.reg(0) == Some(WZR.into())
}

pub(super) fn widen(optimizer: &mut Optimizer<'_, '_>, id: InstrId) {
    match decide(optimizer, optimizer.function.instr(id)) {
        Ok((other, place, wide)) => {
            let new = optimizer.function.insert(place, wide);
            optimizer.function.erase(id);
            optimizer.function.erase(other);
            WIDENED.report(optimizer.context, optimizer.function, [id, other], Some(new));
        }
        Err(reason) => optimizer.report_miss(id, "is not widened", reason),
    }
}

/// The other store, and the wide store with its place.
fn decide(optimizer: &Optimizer<'_, '_>, instr: Instr<'_>) -> Result<(InstrId, Place, NewInstr), Reason> {
    let function = instr.function();
    // The wide store may be misaligned where the narrow ones were not.
    let opcode = wider_store(instr.opcode()).filter(|_| !instr.subtarget().has(STRICT_ALIGN));
    let opcode = opcode.ok_or(Reason::Subtarget)?;
    check_candidate(optimizer, instr)?;
    let first = Access::of(instr).ok_or(Reason::NotBasePlusOffset)?;
    let others = same_base_below(instr, first.base, optimizer.scan_limit).filter(|&other| applies_to(other));
    first_success(others.filter_map(Access::of).filter(|second| second.is_next_to(first)).map(|second| {
        let other = function.instr(second.id);
        check_candidate(optimizer, other)?;
        let unit = if is_unscaled(opcode) { 1 } else { 2 * first.width };
        let offset = elements(first.offset.min(second.offset), unit).ok_or(Reason::Offset(second.id))?;
        let stays = match optimizer.hazards.direction(function, first, second)? {
            Direction::Up => instr,
            Direction::Down => other,
        };
        let wide = NewInstr::new(opcode)
            .origin(instr)
            .flags(instr.flags() | other.flags())
            .reg(if first.width == 4 { XZR } else { WZR })
            .operands(stays.operand(first.base_position).copied())
            .operand(offset)
            .mem_operands(&merged_mem_operands(function, &[first, second]));
        Ok((second.id, Place::Before(stays.id()), wide))
    }))
}
