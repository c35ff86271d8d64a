//! SDWA: instructions that read and write a byte or a half of each register.

use rllc_mir::{Instr, InstrFault};

use super::Checked;
use crate::amdgpu::kinds::{VECTOR_FILE, files_of};
use crate::amdgpu::operands::{named, named_imm};

opcodes!(amdgpu: V_CVT_F32_FP8_sdwa, V_CVT_F32_BF8_sdwa, V_CVT_PK_F32_FP8_sdwa, V_CVT_PK_F32_BF8_sdwa);
features!(amdgpu: SDWA, SDWA_SCALAR, SDWA_OMOD, SDWA_OUT_MODS_VOPC);
operand_names!(amdgpu: VDST, SRC0, SRC1, SRC2, SRC0_MODIFIERS, CLAMP, OMOD, DST_SEL, DST_UNUSED, SRC0_SEL);

/// The last SDWA selector. Those before it are `BYTE_0` to `BYTE_3`, `WORD_0` and `WORD_1`.
const SEL_DWORD: i64 = 6;
/// The value of `dst_unused` that keeps the rest of the result's register.
const UNUSED_PRESERVE: i64 = 2;
/// Negation, absolute value and sign extension.
const VALUE_MODIFIERS: i64 = 0b1_0011;

pub(super) fn check(instr: Instr<'_>) -> Checked {
    if !instr.subtarget().has(SDWA) {
        return InstrFault::whole("this CPU has no SDWA instructions");
    }
    check_selectors(instr)?;
    check_sources(instr)?;
    check_modifiers(instr)?;
    check_dst_unused(instr)
}

fn check_selectors(instr: Instr<'_>) -> Checked {
    let position = |name| named(instr, name).map(|(position, _)| position);
    // The facts have no name for `src1_sel`, which follows `src0_sel`.
    let second = position(SRC1).and(position(SRC0_SEL)).map(|first| first + 1);
    for index in [position(DST_SEL), position(SRC0_SEL), second].into_iter().flatten() {
        if !matches!(instr.imm(index), Some(0..=SEL_DWORD)) {
            return InstrFault::at(
                index,
                "a selector is 0 to 3 for a byte, 4 or 5 for a half, or 6 for the whole",
            );
        }
    }
    Ok(())
}

fn check_sources(instr: Instr<'_>) -> Checked {
    let is_vector = |reg| {
        instr.function().reg_class(reg).is_some_and(|class| files_of(instr.facts(), class) & VECTOR_FILE != 0)
    };
    for (index, source) in [SRC0, SRC1, SRC2].into_iter().filter_map(|name| named(instr, name)) {
        let Some(reg) = source.reg() else {
            return InstrFault::at(index, "an SDWA instruction reads only registers");
        };
        if !instr.subtarget().has(SDWA_SCALAR) && !is_vector(reg) {
            return InstrFault::at(index, "on this CPU an SDWA instruction reads only vector registers");
        }
    }
    Ok(())
}

fn check_modifiers(instr: Instr<'_>) -> Checked {
    if let Some((index, scale)) = named_imm(instr, OMOD)
        && scale != 0
        && !instr.subtarget().has(SDWA_OMOD)
    {
        return InstrFault::at(index, "on this CPU an SDWA instruction cannot scale its result");
    }
    // Only VOPC has no `vdst`.
    if let Some((index, clamp)) = named_imm(instr, CLAMP)
        && clamp != 0
        && named(instr, VDST).is_none()
        && !instr.subtarget().has(SDWA_OUT_MODS_VOPC)
    {
        return InstrFault::at(index, "on this CPU an SDWA comparison cannot clamp");
    }
    if matches!(
        instr.opcode(),
        V_CVT_F32_FP8_sdwa | V_CVT_F32_BF8_sdwa | V_CVT_PK_F32_FP8_sdwa | V_CVT_PK_F32_BF8_sdwa
    ) && let Some((index, modifiers)) = named_imm(instr, SRC0_MODIFIERS)
        && modifiers & VALUE_MODIFIERS != 0
    {
        return InstrFault::at(index, "a source of 8-bit floats takes no modifiers");
    }
    Ok(())
}

/// With `UNUSED_PRESERVE`, the rest of the result comes from an implicit operand that is tied to `vdst`.
fn check_dst_unused(instr: Instr<'_>) -> Checked {
    let Some((index, UNUSED_PRESERVE)) = named_imm(instr, DST_UNUSED) else { return Ok(()) };
    let Some(result) = named(instr, VDST).and_then(|(_, result)| result.as_reg()) else { return Ok(()) };
    match result.tied_to().and_then(|rest| Some((rest, instr.operand(rest)?.as_reg()?))) {
        Some((at, rest)) if rest.is_implicit() && rest.reg.is_physical() && rest.reg != result.reg => {
            InstrFault::at(
                at,
                "the rest of the result is kept from this register, so it must be the result's",
            )
        }
        Some((_, rest)) if rest.is_implicit() => Ok(()),
        _ => InstrFault::at(
            index,
            "to keep the rest of its result, the instruction needs `implicit REGISTER(tied-def 0)`",
        ),
    }
}
