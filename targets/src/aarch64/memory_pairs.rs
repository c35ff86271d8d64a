//! Which two AArch64 accesses can later become one `ldp` or `stp`.

use std::ops::RangeInclusive;

use rllc_mir::{Instr, InstrFlags, MachineFunction, MemFlags, Opcode};

opcodes!(aarch64:
    LDRSui, LDRDui, LDRQui, LDRWui, LDRXui, LDRSWui, LDURSi, LDURDi, LDURQi, LDURWi, LDURXi, LDURSWi, LDR_ZXI,
    STRSui, STRDui, STRQui, STRWui, STRXui, STURSi, STURDi, STURQi, STURWi, STURXi, STR_ZXI,
);
features!(aarch64: SLOW_PAIRED_128);

/// The offsets that a pair can have, in units of one of its halves.
pub const PAIR_OFFSETS: RangeInclusive<i64> = -64..=63;

/// The first of the target's flags on a memory operand, `aarch64-suppress-pair`.
const SUPPRESS_PAIR: MemFlags = MemFlags::from_bits_retain(1 << 6);

/// The scaled opcode that stands for all those that pair with this one.
#[inline]
pub fn family(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        LDRSui | LDURSi => LDRSui,
        LDRDui | LDURDi => LDRDui,
        LDRQui | LDURQi => LDRQui,
        LDRWui | LDURWi | LDRSWui | LDURSWi => LDRWui,
        LDRXui | LDURXi => LDRXui,
        STRSui | STURSi => STRSui,
        STRDui | STURDi => STRDui,
        STRQui | STURQi => STRQui,
        STRWui | STURWi => STRWui,
        STRXui | STURXi => STRXui,
        LDR_ZXI | STR_ZXI => opcode,
        _ => return None,
    })
}

/// Whether the function has Windows unwind codes, which describe its prologue instruction by instruction.
#[doc(alias = "needsWinCFI")]
pub fn needs_win_cfi(function: &MachineFunction) -> bool {
    function.subtarget().triple().is_windows()
        && (function.has_attribute("uwtable") || !function.has_attribute("nounwind"))
}

/// Whether an access is marked `aarch64-suppress-pair`, or is a save or restore with its own SEH unwind code.
pub fn must_stay_single(instr: Instr<'_>) -> bool {
    instr.mem_operands().iter().any(|mmo| mmo.flags.contains(SUPPRESS_PAIR))
        || instr.flags().intersects(InstrFlags::FRAME_SETUP | InstrFlags::FRAME_DESTROY)
            && needs_win_cfi(instr.function())
}

/// Whether pairs of this opcode are possible and fast on the subtarget.
pub fn suits_subtarget(instr: Instr<'_>) -> bool {
    let subtarget = instr.subtarget();
    match family(instr.opcode()) {
        Some(LDRQui | STRQui) => !subtarget.has(SLOW_PAIRED_128),
        Some(LDR_ZXI | STR_ZXI) => {
            // A vector of exactly 128 bits can be saved as a NEON register.
            let range = instr.function().attribute("vscale_range");
            !subtarget.triple().is_big_endian() && matches!(range, Some("1" | "1,1" | "1, 1"))
        }
        _ => true,
    }
}

fn is_candidate(instr: Instr<'_>) -> bool {
    suits_subtarget(instr)
        && !must_stay_single(instr)
        && !instr.has_ordered_memory_ref()
        && !instr.reg(1).is_some_and(|base| instr.modifies_reg(base))
}

/// A whole number of elements, as a pair encodes its offset.
pub fn elements(bytes: i64, width: i64) -> Option<i64> {
    (bytes.checked_rem(width)? == 0).then(|| bytes / width)
}

pub(super) fn would_pair(first: Instr<'_>, second: Instr<'_>) -> bool {
    are_neighbours(first, second).unwrap_or(false)
}

fn are_neighbours(first: Instr<'_>, second: Instr<'_>) -> Option<bool> {
    if family(first.opcode())? != family(second.opcode())? || !is_candidate(first) || !is_candidate(second) {
        return None;
    }
    // LLC-QUIRK: the scaled and the unscaled form of one word load are not clustered, though they can be paired.
    if matches!(
        (first.opcode(), second.opcode()),
        (LDRWui, LDURWi) | (LDURWi, LDRWui) | (LDRSWui, LDURSWi) | (LDURSWi, LDRSWui)
    ) {
        return None;
    }
    let (low, high) = (first.base_offset_width().ok()?, second.base_offset_width().ok()?);
    let width = i64::try_from(low.width?.bytes).ok()?;
    let (low, high) = (elements(low.offset, width)?, elements(high.offset, width)?);
    if !PAIR_OFFSETS.contains(&low) {
        return None;
    }
    match (first.operand(1)?.frame_index(), second.operand(1)?.frame_index()) {
        // Fixed objects have their places already, so two of them can be neighbours.
        (Some(a), Some(b)) if a.is_fixed() && b.is_fixed() => {
            let place = |slot| elements(first.function().frame.object(slot)?.offset, width).map(i128::from);
            Some(place(a)? + i128::from(low) + 1 == place(b)? + i128::from(high))
        }
        // LLC-QUIRK: llc clusters two accesses to one frame index whether or not their offsets are adjacent.
        (Some(a), Some(b)) => Some(a == b),
        _ => Some(first.reg(1)? == second.reg(1)? && low + 1 == high),
    }
}
