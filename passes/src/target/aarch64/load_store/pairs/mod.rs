//! Finds two loads or stores of adjacent bytes that can become one `ldp` or `stp`.

mod build;

use rllc_mir::{Instr, InstrId, Opcode};
use rllc_targets::aarch64::memory_pairs::{self, PAIR_OFFSETS, elements, must_stay_single, suits_subtarget};
use rllc_targets::{features, registers};

use super::Optimizer;
use super::opcodes::*;
use super::renaming::Renaming;
use crate::transform::load_store::{
    Access, Direction, Reason, between, check_unread, check_unwritten, first_success, same_base_below,
};

features!(aarch64: DISABLE_LDP, DISABLE_STP, LDP_ALIGNED_ONLY, STP_ALIGNED_ONLY);
registers!(aarch64: SP);

/// Two accesses, and how they come together.
struct Pair {
    first: Access,
    second: Access,
    opcode: Opcode,
    /// The offset of the lower half, in units of a half.
    offset: i64,
    is_pre_indexed: bool,
    direction: Direction,
    renaming: Option<Renaming>,
}

pub(super) fn applies_to(instr: Instr<'_>) -> bool {
    pair_family(instr.opcode()).is_some()
}

pub(super) fn pair(optimizer: &mut Optimizer<'_, '_>, id: InstrId) {
    let outcome = find_pair(optimizer, optimizer.function.instr(id)).and_then(|pair| {
        // LLC-QUIRK: llc counts the new register as taken even if the alignment then forbids the pair.
        if let Some(renaming) = pair.renaming {
            optimizer.live.add(renaming.new);
        }
        check_alignment(optimizer.function.instr(id)).map(|()| pair)
    });
    match outcome {
        Ok(pair) => build::replace(optimizer, pair),
        Err(reason) => optimizer.report_miss(id, "is not paired", reason),
    }
}

/// Whether an access may be merged with any other.
pub(super) fn check_candidate(optimizer: &Optimizer<'_, '_>, instr: Instr<'_>) -> Result<(), Reason> {
    optimizer.hazards.check_mergeable(instr)?;
    if must_stay_single(instr) { Err(Reason::Suppressed(instr.id())) } else { Ok(()) }
}

fn check_alignment(instr: Instr<'_>) -> Result<(), Reason> {
    let is_aligned = || {
        let mmo = instr.mem_operands().first()?;
        Some(mmo.align() / 2 >= mmo.size()?.bytes)
    };
    let needs_alignment =
        instr.subtarget().has(if instr.may_store() { STP_ALIGNED_ONLY } else { LDP_ALIGNED_ONLY });
    if needs_alignment && is_aligned() != Some(true) { Err(Reason::Underaligned) } else { Ok(()) }
}

fn find_pair(optimizer: &Optimizer<'_, '_>, instr: Instr<'_>) -> Result<Pair, Reason> {
    let first = Access::of(instr).ok_or(Reason::NotBasePlusOffset)?;
    let is_pre_indexed = without_pre_index(instr.opcode()).is_some();
    check_candidate(optimizer, instr)?;
    if !is_pre_indexed && instr.modifies_reg(first.base) {
        return Err(Reason::OverwritesBase);
    }
    if !suits_subtarget(instr) || instr.subtarget().has(if first.loads { DISABLE_LDP } else { DISABLE_STP }) {
        return Err(Reason::Subtarget);
    }
    let others = same_base_below(instr, first.base, optimizer.scan_limit);
    first_success(others.filter_map(|other| {
        let (opcode, second) = (pair_opcode(instr.opcode(), other.opcode())?, Access::of(other)?);
        // After a pre-indexed access, the base points at its bytes.
        let is_adjacent =
            if is_pre_indexed { second.offset == first.width } else { second.is_next_to(first) };
        is_adjacent.then(|| {
            check_candidate(optimizer, other)?;
            let lowest = if is_pre_indexed { first.offset } else { first.offset.min(second.offset) };
            let offset = elements(lowest, first.width).filter(|offset| PAIR_OFFSETS.contains(offset));
            let offset = offset.ok_or(Reason::Offset(second.id))?;
            let (direction, renaming) = bring_together(optimizer, first, second)?;
            if is_pre_indexed {
                check_write_back(instr, second, direction)?;
            }
            Ok(Pair { first, second, opcode, offset, is_pre_indexed, direction, renaming })
        })
    }))
}

/// The pair that two opcodes make, if they make one. Only the first may be pre-indexed.
fn pair_opcode(first: Opcode, second: Opcode) -> Option<Opcode> {
    let family = pair_family(first).filter(|&family| memory_pairs::family(second) == Some(family))?;
    let is_pre_indexed = without_pre_index(first).is_some();
    let pair = match (sign_extends(first), sign_extends(second)) {
        (true, true) => LDPSWi,
        (false, false) => pair_of(family)?,
        // One half is then extended afterwards, which llc does only if both have the same kind of offset.
        _ if !is_pre_indexed && is_unscaled(first) == is_unscaled(second) => LDPWi,
        _ => return None,
    };
    if is_pre_indexed { indexed_forms(pair).map(|[pre_indexed, _]| pre_indexed) } else { Some(pair) }
}

/// Whether the write-back of `first` can happen together with the second access.
fn check_write_back(first: Instr<'_>, second: Access, direction: Direction) -> Result<(), Reason> {
    let function = first.function();
    let mut over = between(first, function.instr(second.id));
    if function.regs_overlap(second.data, second.base) {
        return Err(Reason::BaseIsData);
    }
    check_unread(over.clone(), second.base)?;
    let delays_allocation = second.base == SP && direction == Direction::Down;
    match over.find(|other| delays_allocation && other.may_load_or_store()) {
        Some(other) => Err(Reason::BelowStackPointer(other.id())),
        None => Ok(()),
    }
}

/// Which access moves, and which register must be renamed for that.
fn bring_together(
    optimizer: &Optimizer<'_, '_>,
    first: Access,
    second: Access,
) -> Result<(Direction, Option<Renaming>), Reason> {
    let (function, hazards) = (&*optimizer.function, &optimizer.hazards);
    let over = between(function.instr(first.id), function.instr(second.id));
    let is_overwritten = || check_unwritten(over.clone(), first.data).is_err();
    let obstacle = if first.loads && function.regs_overlap(first.data, second.data) {
        if !is_overwritten() {
            hazards.check_crossing(second, over, Direction::Up)?;
            return Ok((Direction::Up, Some(Renaming::find(optimizer, first, second, Direction::Up)?)));
        }
        Reason::SameRegister(second.id)
    } else {
        match hazards.direction(function, first, second) {
            Ok(direction) => return Ok((direction, None)),
            Err(reason) => reason,
        }
    };
    // With its value in another register, the first access can pass what overwrites that value.
    let only_register_is_in_the_way = is_overwritten()
        && !(first.loads && check_unread(over.clone(), first.data).is_err())
        && hazards.check_crossing(first, over.clone(), Direction::Down).is_ok();
    if !only_register_is_in_the_way {
        return Err(obstacle);
    }
    Ok((Direction::Down, Some(Renaming::find(optimizer, first, second, Direction::Down)?)))
}
