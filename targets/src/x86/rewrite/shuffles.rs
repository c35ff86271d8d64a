//! Commuting the blends and shuffles, whose immediate or opcode says which input each element comes from.

use rllc_mir::{Form, Opcode};

use crate::pairs::partner;

opcodes!(x86:
    BLENDPDrri, BLENDPSrri, VBLENDPDrri, VBLENDPSrri, VBLENDPDYrri, VBLENDPSYrri, VPBLENDDrri, VPBLENDDYrri,
    PBLENDWrri, VPBLENDWrri, VPBLENDWYrri, MOVSDrr, MOVSSrr, VMOVSDrr, VMOVSSrr, SHUFPDrri, MOVHLPSrr, UNPCKHPDrr,
    VMOVHLPSrr, VUNPCKHPDrr, VMOVHLPSZrr, VUNPCKHPDZ128rr, PFSUBrr, PFSUBRrr, VPERM2F128rri, VPERM2I128rri,
);
features!(x86: SSE2, SSE41 = "sse4.1");

/// Opcodes that do what the other does with its inputs exchanged.
const MIRRORED: [(Opcode, Opcode); 4] =
    [(MOVHLPSrr, UNPCKHPDrr), (VMOVHLPSrr, VUNPCKHPDrr), (VMOVHLPSZrr, VUNPCKHPDZ128rr), (PFSUBrr, PFSUBRrr)];
/// A move of the low element, and the blend that can do the same.
const LOW_MOVES: [(Opcode, Opcode); 4] =
    [(MOVSDrr, BLENDPDrri), (MOVSSrr, BLENDPSrri), (VMOVSDrr, VBLENDPDrri), (VMOVSSrr, VBLENDPSrri)];

/// The position of the immediate.
const SELECTOR: usize = 3;
/// A blend's selector for the low element of the second input, and the rest of the first.
const BLEND_LOW: i64 = 1;
/// The selector of `SHUFPD` for the low element of the first input, and the high one of the second.
const SHUFFLE_IN_PLACE: i64 = 2;
/// The bits of the selector of `VPERM2F128` that choose the input of each half.
const INPUT_OF_EACH_HALF: i64 = 0x22;

/// The selector with which a blend takes all of its second input.
fn whole_selector(blend: Opcode) -> Option<i64> {
    match blend {
        BLENDPDrri | VBLENDPDrri => Some(0b11),
        BLENDPSrri | VBLENDPSrri | VBLENDPDYrri | VPBLENDDrri => Some(0b1111),
        VBLENDPSYrri | VPBLENDDYrri | PBLENDWrri | VPBLENDWrri | VPBLENDWYrri => Some(0xff),
        _ => None,
    }
}

/// Whether [`commute`] decides for an opcode.
pub(super) fn is_shuffle(opcode: Opcode) -> bool {
    matches!(opcode, SHUFPDrri | VPERM2F128rri | VPERM2I128rri)
        || whole_selector(opcode).is_some()
        || partner(&MIRRORED, opcode).or(partner(&LOW_MOVES, opcode)).is_some()
}

pub(super) fn commute(form: Form<'_>) -> Option<Form<'_>> {
    let (opcode, subtarget) = (form.opcode, form.function.subtarget());
    let swapped = form.swapped_regs(1, 2)?;
    match opcode {
        MOVSDrr | MOVSSrr | VMOVSDrr | VMOVSSrr if subtarget.has(SSE41) => {
            let blend = partner(&LOW_MOVES, opcode)?;
            Some(with_selector(swapped, blend, whole_selector(blend)? ^ BLEND_LOW))
        }
        MOVSDrr => Some(with_selector(swapped, SHUFPDrri, SHUFFLE_IN_PLACE)),
        SHUFPDrri if swapped.imm(SELECTOR)? == SHUFFLE_IN_PLACE => Some(without_selector(swapped, MOVSDrr)),
        VPERM2F128rri | VPERM2I128rri => {
            swapped.map_imm(SELECTOR, |halves| Some(signed_byte(halves ^ INPUT_OF_EACH_HALF)))
        }
        MOVHLPSrr if !subtarget.has(SSE2) => None,
        _ => match partner(&MIRRORED, opcode) {
            Some(opcode) => Some(Form { opcode, ..swapped }),
            None => invert_blend(swapped),
        },
    }
}

fn invert_blend(form: Form<'_>) -> Option<Form<'_>> {
    let opposite = !form.imm(SELECTOR)? & whole_selector(form.opcode)?;
    match partner(&LOW_MOVES, form.opcode) {
        Some(shorter) if opposite == BLEND_LOW && form.function.optimizes_for_size() => {
            Some(without_selector(form, shorter))
        }
        _ => form.map_imm(SELECTOR, |_| Some(signed_byte(opposite))),
    }
}

/// Selectors are written as signed bytes, and only equal operands make equal instructions.
fn signed_byte(selector: i64) -> i64 {
    (selector as i8).into()
}

/// The form has both its inputs.
fn with_selector(mut form: Form<'_>, opcode: Opcode, selector: i64) -> Form<'_> {
    form.operands.insert(SELECTOR, selector.into());
    Form { opcode, ..form }
}

/// The form has a selector.
fn without_selector(mut form: Form<'_>, opcode: Opcode) -> Form<'_> {
    form.operands.remove(SELECTOR);
    Form { opcode, ..form }
}
