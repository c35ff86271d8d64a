//! PowerPC's commuted forms, and the registers that calls give back unchanged.

use rllc_mir::{Form, MachineFunction, PhysReg, RewriteHooks};

use super::PowerPc;

opcodes!(ppc: RLWIMI, RLWIMI_rec);
registers!(ppc: X1, X2);

/// An insert without a rotation is the insert of the other input under the opposite mask.
fn commute_insert(form: Form<'_>) -> Option<Form<'_>> {
    let (first, last) = (form.imm(4)? & 31, form.imm(5)? & 31);
    let takes_every_bit = (last + 1) & 31 == first;
    if form.imm(3)? != 0 || takes_every_bit {
        return None;
    }
    form.swapped_regs(1, 2)?.map_imm(4, |_| Some((last + 1) & 31))?.map_imm(5, |_| Some((first + 31) & 31))
}

impl RewriteHooks for PowerPc {
    fn commute<'f>(&self, form: Form<'f>) -> Option<Form<'f>> {
        match form.opcode {
            RLWIMI | RLWIMI_rec => commute_insert(form),
            // In these multiply-adds the addend comes first, tied to the result.
            _ if ["MADDA", "MSUBA"].iter().any(|kind| form.name().contains(kind)) => form.swapped_regs(2, 3),
            _ => form.swapped_first_inputs(),
        }
    }

    fn is_caller_preserved(&self, function: &MachineFunction, reg: PhysReg) -> bool {
        let frame = &function.frame;
        match reg {
            X2 => function.is_reserved(X2),
            X1 => !frame.has_variable_sized_objects() && !frame.info.has_opaque_sp_adjustment,
            _ => false,
        }
    }
}
