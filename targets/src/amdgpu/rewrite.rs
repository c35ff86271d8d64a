//! AMDGPU's commuted forms.

use rllc_mir::facts::{OperandDesc, OperandName};
use rllc_mir::{Form, MachineFunction, Operand, PointerOrigin, RewriteHooks};

use super::inline_constants::is_inline_constant;
use super::kinds::CROSS_LANE;
use super::limits::generation;
use super::{Amdgpu, address_spaces};
use crate::pairs::with_partner_part;

operand_names!(amdgpu: src0, src1, src0_modifiers, src1_modifiers, src0_sel);
features!(amdgpu: SALU_FLOAT);

/// Parts of names whose opcodes do the same with their inputs exchanged.
const MIRRORED: [(&str, &str); 9] = [
    ("_LT_", "_GT_"),
    ("_LE_", "_GE_"),
    ("_NLT_", "_NGT_"),
    ("_NLE_", "_NGE_"),
    ("V_SUB_", "V_SUBREV_"),
    ("V_SUBB_", "V_SUBBREV_"),
    ("V_LSHL_", "V_LSHLREV_"),
    ("V_LSHR_", "V_LSHRREV_"),
    ("V_ASHR_", "V_ASHRREV_"),
];

/// Whether the operand at `from` may stand at `to`.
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
        // A vector instruction's literal stays in its first source.
        other if from < to && form.name().starts_with("V_") => {
            takes_constants && other.imm().is_some_and(is_inline_constant)
        }
        _ => takes_constants,
    })
}

/// The opcode for inputs that have been exchanged, if the subtarget has it.
fn mirrored(form: Form<'_>) -> Option<Form<'_>> {
    let Some(name) = with_partner_part(&MIRRORED, form.name()) else { return Some(form) };
    let subtarget = form.function.subtarget();
    let exists = if ["V_LSHL_", "V_LSHR_", "V_ASHR_"].iter().any(|unreversed| name.starts_with(unreversed)) {
        generation(subtarget) < 8
    } else {
        !(name.starts_with("S_") && name.contains("_F")) || subtarget.has(SALU_FLOAT)
    };
    form.renamed(&name).filter(|_| exists)
}

impl RewriteHooks for Amdgpu {
    fn commute<'f>(&self, form: Form<'f>) -> Option<Form<'f>> {
        let (facts, opcode) = (form.function.facts(), form.opcode);
        let positions =
            |a: OperandName, b| facts.named_operand(opcode, a).zip(facts.named_operand(opcode, b));
        // Only the first source comes from another lane, so the two are not alike.
        if form.desc().ts_flags() & CROSS_LANE != 0 {
            return None;
        }
        let (first, second) = positions(src0, src1)?;
        if !(fits(&form, first, second)? && fits(&form, second, first)?) {
            return None;
        }
        let mut form = form.swapped(first, second)?;
        // The facts have no name for the second selector, which follows the first.
        let selectors = facts.named_operand(opcode, src0_sel).map(|first| (first, first + 1));
        for (a, b) in positions(src0_modifiers, src1_modifiers).into_iter().chain(selectors) {
            form = form.swapped(a, b)?;
        }
        mirrored(form)
    }

    /// Nearly every instruction reads the execution mask.
    fn cse_look_ahead(&self) -> usize {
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
