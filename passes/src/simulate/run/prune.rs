//! Finds the micro-operations whose results nothing reads. Most of them compute flags.

use super::Machine;
use super::code::{Kind, MicroOp};
use super::slots::SlotKind;

/// If liveness has not settled after so many sweeps, every flag counts as live at every label.
const MAX_SWEEPS: usize = 16;

const ALL_FLAGS: u64 = u64::MAX;

/// Whether each micro-operation of a function is needed.
pub(super) fn needed(ops: &[MicroOp], label_count: u32, machine: &Machine<'_>) -> Vec<bool> {
    let mut live_at_labels = vec![0; label_count as usize];
    let mut is_needed = vec![true; ops.len()];
    for _ in 0..MAX_SWEEPS {
        if !sweep(ops, machine, &mut live_at_labels, &mut is_needed) {
            return is_needed;
        }
    }
    live_at_labels.fill(ALL_FLAGS);
    sweep(ops, machine, &mut live_at_labels, &mut is_needed);
    is_needed
}

/// Goes through the function backwards, and tells whether a flag has become live at some label.
fn sweep(ops: &[MicroOp], machine: &Machine<'_>, live_at_labels: &mut [u64], is_needed: &mut [bool]) -> bool {
    let (mut flags, mut temporaries, mut has_grown) = (0, rustc_hash::FxHashSet::default(), false);
    for (op, is_needed) in ops.iter().zip(is_needed).rev() {
        match op.kind {
            Kind::Label => {
                let live = &mut live_at_labels[op.to as usize];
                has_grown |= flags & !*live != 0;
                *live |= flags;
                flags = *live;
            }
            Kind::Jump => flags = live_at_labels[op.to as usize],
            Kind::JumpIf | Kind::JumpUnless => flags |= live_at_labels[op.to as usize],
            Kind::Stop => flags = 0,
            Kind::Call if op.extra == 0 => {}
            Kind::Call
            | Kind::TailCall
            | Kind::Return
            | Kind::JumpIndirect
            | Kind::Unknown
            | Kind::Report => {
                flags = ALL_FLAGS;
            }
            _ => {}
        }
        if op.has_result() {
            let is_read = match machine.slots.kind(op.to) {
                SlotKind::Temporary => temporaries.remove(&op.to),
                SlotKind::Flag(flag) => {
                    let is_live = flags >> flag & 1 != 0;
                    flags &= !(1 << flag);
                    is_live
                }
                _ => true,
            };
            *is_needed = is_read || !op.is_pure();
        }
        for slot in op.operands().into_iter().filter(|_| *is_needed) {
            match machine.slots.kind(slot) {
                SlotKind::Temporary => _ = temporaries.insert(slot),
                SlotKind::Flag(flag) => flags |= 1 << flag,
                _ => {}
            }
        }
    }
    has_grown
}
