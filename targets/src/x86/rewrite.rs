//! X86's commuted forms. The tables have all but the moves of a low element, which become a blend or a
//! shuffle as the subtarget allows, and so gain or lose an operand.

use rllc_mir::{Form, Opcode, RewriteHooks};

use super::X86;
use crate::common::commuting::Swaps;
use crate::common::pairs::partner;

opcodes!(x86:
    BLENDPDrri, BLENDPSrri, VBLENDPDrri, VBLENDPSrri, MOVSDrr, MOVSSrr, VMOVSDrr, VMOVSSrr, SHUFPDrri, MOVHLPSrr,
);
features!(x86: SSE2, SSE41 = "sse4.1");

/// A move of the low element, and the blend that can do the same.
const LOW_MOVES: [(Opcode, Opcode); 4] =
    [(MOVSDrr, BLENDPDrri), (MOVSSrr, BLENDPSrri), (VMOVSDrr, VBLENDPDrri), (VMOVSSrr, VBLENDPSrri)];

/// The position of the immediate.
const SELECTOR: usize = 3;
/// A blend's selector for the low element of the second input, and the rest of the first.
const BLEND_LOW: i64 = 1;
/// The selector of `SHUFPD` for the low element of the first input, and the high one of the second.
const SHUFFLE_IN_PLACE: i64 = 2;

impl RewriteHooks for X86 {
    fn commute<'f>(&self, form: Form<'f>) -> Option<Form<'f>> {
        let (opcode, subtarget) = (form.opcode, form.function.subtarget());
        match opcode {
            MOVSDrr | MOVSSrr | VMOVSDrr | VMOVSSrr if subtarget.has(SSE41) => {
                let blend = with_selector(form, partner(&LOW_MOVES, opcode)?, BLEND_LOW)?;
                Swaps::of(&blend).commute(blend)
            }
            MOVSDrr => with_selector(form.swapped_regs(1, 2)?, SHUFPDrri, SHUFFLE_IN_PLACE),
            SHUFPDrri if form.imm(SELECTOR)? == SHUFFLE_IN_PLACE => {
                Some(without_selector(form.swapped_regs(1, 2)?, MOVSDrr))
            }
            MOVHLPSrr if !subtarget.has(SSE2) => None,
            BLENDPDrri | BLENDPSrri | VBLENDPDrri | VBLENDPSrri if form.function.optimizes_for_size() => {
                let blend = Swaps::of(&form).commute(form)?;
                if blend.imm(SELECTOR)? == BLEND_LOW {
                    Some(without_selector(blend, partner(&LOW_MOVES, opcode)?))
                } else {
                    Some(blend)
                }
            }
            _ => Swaps::of(&form).commute(form),
        }
    }
}

fn with_selector(mut form: Form<'_>, opcode: Opcode, selector: i64) -> Option<Form<'_>> {
    if form.operands.len() < SELECTOR {
        return None;
    }
    form.operands.insert(SELECTOR, selector.into());
    Some(Form { opcode, ..form })
}

/// The form has a selector.
fn without_selector(mut form: Form<'_>, opcode: Opcode) -> Form<'_> {
    form.operands.remove(SELECTOR);
    Form { opcode, ..form }
}
