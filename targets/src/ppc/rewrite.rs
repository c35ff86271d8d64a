//! PowerPC's commuted forms, and the registers that calls give back unchanged.

use rllc_mir::{Form, MachineFunction, PhysReg, RewriteHooks};

use super::PowerPc;
use crate::common::commuting::Swaps;

opcodes!(ppc: RLWIMI, RLWIMI_rec);
registers!(ppc: R1, R2, X1, X2);

/// An `RLWIMI` that does not rotate equals one with its sources exchanged and its mask inverted.
fn commute_rlwimi(form: Form<'_>) -> Option<Form<'_>> {
    const ROTATION: usize = 3;
    const MASK_FIRST: usize = 4;
    const MASK_LAST: usize = 5;
    let wrapped = |bit: i64| bit.rem_euclid(32);
    let (first, last) = (wrapped(form.imm(MASK_FIRST)?), wrapped(form.imm(MASK_LAST)?));
    let takes_every_bit = wrapped(last + 1) == first;
    if form.imm(ROTATION)? != 0 || takes_every_bit {
        return None;
    }
    form.swapped_regs(1, 2)?
        .map_imm(MASK_FIRST, |_| Some(wrapped(last + 1)))?
        .map_imm(MASK_LAST, |_| Some(wrapped(first - 1)))
}

impl RewriteHooks for PowerPc {
    fn commute<'f>(&self, form: Form<'f>) -> Option<Form<'f>> {
        match form.opcode {
            // In 64-bit mode CR0 also sees the high word, which a mask that wraps around overwrites.
            RLWIMI_rec if form.function.subtarget().triple().is_64_bit() && form.has_live_implicit_def() => {
                None
            }
            RLWIMI | RLWIMI_rec => commute_rlwimi(form),
            _ => Swaps::of(&form).commute(form),
        }
    }

    fn folds_spill_chains(&self) -> bool {
        true
    }

    fn is_caller_preserved(&self, function: &MachineFunction, reg: PhysReg) -> bool {
        let frame = &function.frame;
        let triple = function.subtarget().triple();
        match reg {
            // The 32-bit ELF ABI has no TOC.
            R1 | R2 if triple.is_64_bit() || !triple.is_aix() => false,
            R2 | X2 => function.is_reserved(reg),
            R1 | X1 => !frame.has_variable_sized_objects() && !frame.info.has_opaque_sp_adjustment,
            _ => false,
        }
    }
}
