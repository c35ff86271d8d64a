//! Replaces a load of bytes that were just stored by a move or a bit-field extraction of the stored register.

use rllc_mir::{Instr, InstrFlags, InstrId, NewInstr, PhysReg, Place, RegFlags, RegOperand};
use rllc_targets::aarch64::memory_pairs::needs_win_cfi;
use rllc_targets::{classes, opcodes, registers, sub_regs};

use super::Optimizer;
use super::opcodes::*;
use crate::analysis::liveness::clear_kills_until;
use crate::transform::load_store::{
    Access, Change, Direction, Reason, above, between, check_unwritten, within, writes,
};

opcodes!(aarch64: ORRWrs, ORRXrs, ANDWri, ANDXri, UBFMWri, UBFMXri);
registers!(aarch64: WZR, XZR);
classes!(aarch64: GPR64);
sub_regs!(aarch64: SUB_32);

const FORWARDED: Change = Change {
    name: "Forwarded",
    outcome: "takes its value from a store",
    other: "this is the store",
    statistic: "loads forwarded from stores",
};

/// The bit of a logical immediate that makes its pattern 64 bits long.
const PATTERN_OF_64_BITS: i64 = 1 << 12;

pub(super) fn applies_to(instr: Instr<'_>) -> bool {
    matches!(instr.opcode(), LDRBBui | LDRHHui | LDRWui | LDRXui | LDURBBi | LDURHHi | LDURWi | LDURXi)
}

pub(super) fn forward_store(optimizer: &mut Optimizer<'_, '_>, id: InstrId) {
    let Some((load, store)) = covering_store(optimizer.function.instr(id), optimizer.scan_limit) else {
        return;
    };
    let replacement = match check(optimizer, load, store).and_then(|()| replacement(optimizer, load, store)) {
        Ok(replacement) => replacement,
        Err(reason) => return optimizer.report_miss(id, "does not take its value from a store", reason),
    };
    let function = &mut *optimizer.function;
    clear_kills_until(function, store.id, id, store.data);
    let new = replacement.map(|new| function.insert(Place::Before(id), new));
    function.erase(id);
    FORWARDED.report(optimizer.context, function, [id, store.id], new);
}

/// The nearest store with the same base and kind of offset that writes all that the load reads.
fn covering_store(instr: Instr<'_>, limit: u64) -> Option<(Access, Access)> {
    let base = instr.reg(1)?;
    let is_like = |store: &Instr<'_>| {
        matches!(store.opcode(), STRBBui | STRHHui | STRWui | STRXui | STURBBi | STURHHi | STURWi | STURXi)
            && store.reg(1) == Some(base)
            && is_unscaled(store.opcode()) == is_unscaled(instr.opcode())
    };
    let reach =
        within(limit.max(1), above(instr)).take_while(|&other| !other.is_call() && !writes(other, base));
    let mut stores = reach.filter(is_like).filter_map(Access::of).peekable();
    stores.peek()?;
    let load = Access::of(instr)?;
    let covers = |store: &Access| {
        store.offset <= load.offset && load.offset + load.width <= store.offset + store.width
    };
    Some((load, stores.find(covers)?))
}

fn check(optimizer: &Optimizer<'_, '_>, load: Access, store: Access) -> Result<(), Reason> {
    let (earlier, later) = (optimizer.function.instr(store.id), optimizer.function.instr(load.id));
    optimizer.hazards.check_mergeable(later)?;
    if earlier.heads_bundle() || earlier.is_opaque() {
        return Err(Reason::Pinned(store.id));
    }
    if later.flags().contains(InstrFlags::FRAME_DESTROY) && needs_win_cfi(optimizer.function) {
        return Err(Reason::WindowsUnwindInfo);
    }
    check_unwritten(between(earlier, later), store.data)?;
    optimizer.hazards.check_crossing(load, between(earlier, later), Direction::Up)
}

/// What computes the loaded value from the stored register, or nothing if the register holds it already.
fn replacement(
    optimizer: &Optimizer<'_, '_>,
    load: Access,
    store: Access,
) -> Result<Option<NewInstr>, Reason> {
    let (instr, facts) = (optimizer.function.instr(load.id), optimizer.function.facts());
    let source = optimizer.function.instr(store.id).operand(0).and_then(|operand| operand.as_reg());
    let (source, result) = source.zip(load.data.phys()).ok_or(Reason::NotBasePlusOffset)?;
    let new = |opcode, result: PhysReg| NewInstr::new(opcode).origin(instr).flags(instr.flags()).def(result);
    let is_wide = store.width == 8;
    if load.width == store.width && load.width >= 4 {
        // Loading a W register also clears the upper half, so that move is needed even onto itself.
        let (opcode, zero) = if is_wide { (ORRXrs, XZR) } else { (ORRWrs, WZR) };
        let is_needed = !is_wide || source.reg != result;
        return Ok(is_needed.then(|| new(opcode, result).reg(zero).operand(source).operand(0)));
    }
    if instr.subtarget().triple().is_big_endian() {
        return Err(Reason::BigEndian);
    }
    let lowest_bit = 8 * (load.offset - store.offset);
    let highest_bit = lowest_bit + 8 * load.width - 1;
    // As the result of an AND, register 31 is the stack pointer.
    if lowest_bit == 0 && result == WZR {
        return Err(Reason::DiscardedResult);
    }
    let wide_result = || {
        facts
            .super_regs(result)
            .find(|&whole| facts.class_contains(GPR64, whole))
            .ok_or(Reason::DiscardedResult)
    };
    let extract = |new: NewInstr, source| new.operand(source).operand(lowest_bit).operand(highest_bit);
    let low_half = source.reg.phys().and_then(|whole| facts.sub_reg(whole, SUB_32));
    Ok(Some(match (lowest_bit, is_wide, low_half) {
        (0, false, _) => new(ANDWri, result).operand(source).operand(highest_bit),
        (0, true, _) => new(ANDXri, wide_result()?).operand(source).operand(PATTERN_OF_64_BITS | highest_bit),
        (_, false, _) => extract(new(UBFMWri, result), source),
        // This is a plain shift of the low half.
        (_, true, Some(half)) if highest_bit == 31 => {
            extract(new(UBFMWri, result), RegOperand::new(half, source.flags & RegFlags::UNDEF))
        }
        (_, true, _) => extract(new(UBFMXri, wide_result()?), source),
    }))
}
