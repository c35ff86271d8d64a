//! AMDGPU's commuted forms, and which of its address spaces overlap.

use rllc_mir::facts::OperandName;
use rllc_mir::{Form, MachineFunction, Operand, PointerOrigin, RewriteHooks};

use super::Amdgpu;
use super::inline_constants::is_inline_constant;
use super::limits::generation;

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

/// The `operand_type` of an operand that takes only registers.
const REGISTER_ONLY: u8 = 2;

const FLAT: u32 = 0;
const REGION: u32 = 2;
const LOCAL: u32 = 3;
const CONSTANT: u32 = 4;
const PRIVATE: u32 = 5;
const CONSTANT_32_BIT: u32 = 6;
const LAST_ADDRESS_SPACE: u32 = 9;

/// Whether the operand at `from` may stand at `to`.
fn fits(form: &Form<'_>, from: usize, to: usize) -> Option<bool> {
    let (function, facts) = (form.function, form.function.facts());
    let takes_constants = facts.operands(form.opcode).get(to)?.operand_type() != REGISTER_ONLY;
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

fn mirrored(form: Form<'_>) -> Option<Form<'_>> {
    let name = form.name();
    let mut pairs = MIRRORED.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
    let Some((from, to)) = pairs.find(|(from, _)| name.contains(from)) else { return Some(form) };
    let subtarget = form.function.subtarget();
    let exists = match to {
        "V_LSHL_" | "V_LSHR_" | "V_ASHR_" => generation(subtarget) < 8,
        _ => !(name.starts_with("S_") && name.contains("_F")) || subtarget.has(SALU_FLOAT),
    };
    form.renamed(&name.replacen(from, to, 1)).filter(|_| exists)
}

/// Whether a generic pointer was made before the kernel ran, when no group or private memory exists.
fn comes_from_host(function: &MachineFunction, origin: PointerOrigin) -> bool {
    match origin {
        PointerOrigin::Parameter => {
            function.ir().is_some_and(|ir| ir.calling_convention() == "amdgpu_kernel")
        }
        _ => origin == PointerOrigin::LoadedFrom(CONSTANT),
    }
}

impl RewriteHooks for Amdgpu {
    fn commute<'f>(&self, form: Form<'f>) -> Option<Form<'f>> {
        let (facts, opcode) = (form.function.facts(), form.opcode);
        let positions =
            |a: OperandName, b| facts.named_operand(opcode, a).zip(facts.named_operand(opcode, b));
        let (first, second) = positions(src0, src1)?;
        if !(fits(&form, first, second)? && fits(&form, second, first)?) {
            return None;
        }
        let selectors = facts.named_operand(opcode, src0_sel).map(|first| (first, first + 1));
        let companions = [positions(src0_modifiers, src1_modifiers), selectors];
        mirrored(
            companions
                .into_iter()
                .flatten()
                .try_fold(form.swapped(first, second)?, |form, (a, b)| form.swapped(a, b))?,
        )
    }

    fn cse_look_ahead(&self) -> usize {
        500
    }

    fn address_spaces_exclude(
        &self,
        function: &MachineFunction,
        mut pointers: [(u32, PointerOrigin); 2],
    ) -> bool {
        pointers.sort_by_key(|&(space, _)| space);
        let is_separate = |space| matches!(space, REGION | LOCAL | PRIVATE);
        match pointers {
            [_, (space, _)] if space > LAST_ADDRESS_SPACE => false,
            [(FLAT, origin), (LOCAL | PRIVATE, _)] => comes_from_host(function, origin),
            // Nothing writes constant memory, so no two accesses to it conflict.
            [(a, _), (b, _)] if a == b => matches!(a, CONSTANT | CONSTANT_32_BIT),
            [(a, _), (b, _)] => is_separate(a) || is_separate(b),
        }
    }
}
