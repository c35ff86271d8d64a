//! AMDGPU's commuted forms.

use rllc_mir::facts::{OperandDesc, OperandName};
use rllc_mir::{Form, MachineFunction, Operand, PointerOrigin, RewriteHooks};

use super::inline_constants::is_inline_constant;
use super::kinds::{VALU, VOP3P};
use super::limits::generation;
use super::{Amdgpu, address_spaces};
use crate::common::commuting::Swaps;

operand_names!(amdgpu: src0_modifiers, src1_modifiers, op_sel, op_sel_hi, neg_lo, neg_hi);

const FIRST_GENERATION: u32 = 6;
/// The bit of `src0_modifiers` that selects the half of the destination. In VOP3P the same bit is the
/// source's `op_sel_hi`.
const DST_OP_SEL: i64 = 1 << 3;

/// Whether the operand at `from` is legal at `to`, as LLVM's `isOperandLegal` asks.
fn fits(form: &Form<'_>, from: usize, to: usize) -> Option<bool> {
    let (function, facts) = (form.function, form.function.facts());
    let takes_constants = facts.operands(form.opcode).get(to)?.operand_type() != OperandDesc::REGISTER;
    Some(match *form.operands.get(from)? {
        Operand::Reg(operand) => {
            let wanted = function.subtarget().operand_class(form.opcode, to)?;
            match (operand.reg.virt(), operand.reg.phys()) {
                (Some(reg), _) if operand.sub_reg.is_part() => {
                    facts.matching_super_class(function.class_of(reg)?, wanted, operand.sub_reg).is_some()
                }
                (Some(reg), _) => facts.common_subclass(function.class_of(reg)?, wanted).is_some(),
                (None, reg) => facts.class_contains(wanted, reg?),
            }
        }
        // A VALU instruction's literal stays in `src0`.
        other if from < to && form.desc().ts_flags() & VALU != 0 => {
            takes_constants && other.imm().is_some_and(is_inline_constant)
        }
        _ => takes_constants,
    })
}

fn position(form: &Form<'_>, name: OperandName) -> Option<usize> {
    form.function.facts().named_operand(form.opcode, name)
}

/// Whether `op_sel`, `op_sel_hi`, `neg_lo` and `neg_hi` have equal bits for `src0` and `src1`. Instruction
/// selection leaves them 0 and uses the source modifiers, so no rule is needed to exchange those bits.
fn selects_alike(form: &Form<'_>) -> bool {
    let mut values =
        [op_sel, op_sel_hi, neg_lo, neg_hi].into_iter().filter_map(|name| form.imm(position(form, name)?));
    values.all(|bits| bits & 1 == bits >> 1 & 1)
}

/// Moves `DST_OP_SEL` back to `src0_modifiers` after the two modifier operands were exchanged.
fn keep_destination_half(form: Form<'_>) -> Option<Form<'_>> {
    let (Some(first), Some(second)) = (position(&form, src0_modifiers), position(&form, src1_modifiers))
    else {
        return Some(form);
    };
    if form.desc().ts_flags() & VOP3P != 0 {
        return Some(form);
    }
    let moved = (form.imm(first)? ^ form.imm(second)?) & DST_OP_SEL;
    form.map_imm(first, |bits| Some(bits ^ moved))?.map_imm(second, |bits| Some(bits ^ moved))
}

impl RewriteHooks for Amdgpu {
    fn commute<'f>(&self, form: Form<'f>) -> Option<Form<'f>> {
        let swap = Swaps::of(&form).find(&form)?;
        let [first, second] = swap.inputs();
        let has_opcode =
            swap.subtargets >> (generation(form.function.subtarget()) - FIRST_GENERATION) & 1 != 0;
        if !(has_opcode && fits(&form, first, second)? && fits(&form, second, first)? && selects_alike(&form))
        {
            return None;
        }
        keep_destination_half(Swaps::of(&form).apply(swap, form)?)
    }

    /// Nearly every instruction reads `$exec`, which seldom changes.
    fn phys_reg_look_ahead(&self) -> usize {
        500
    }

    fn address_spaces_exclude(
        &self,
        function: &MachineFunction,
        pointers: [(u32, PointerOrigin); 2],
    ) -> bool {
        address_spaces::exclude(function, pointers)
    }
}
