//! The limits on literals and on the constant bus.

use rllc_mir::facts::OperandDesc;
use rllc_mir::{Instr, InstrFault, Opcode, Operand, Reg};
use smallvec::SmallVec;

use super::Checked;
use crate::amdgpu::inline_constants::{is_inline_constant, is_packed_inline_constant};
use crate::amdgpu::kinds::{self, DPP, VOP1_2_OR_C, VOP3, is_scalar_class};
use crate::amdgpu::limits::generation;
use crate::amdgpu::operands::named;

opcodes!(amdgpu: V_LSHLREV_B64_e64, V_LSHRREV_B64_e64, V_ASHRREV_I64_e64, V_LSHL_B64_e64, V_LSHR_B64_e64, V_ASHR_I64_e64);
opcodes!(amdgpu: V_WRITELANE_B32);
registers!(amdgpu: VCC, VCC_LO, VCC_HI, M0, FLAT_SCR, SGPR_NULL, SGPR_NULL64);
classes!(amdgpu: SReg_32, SReg_64);
features!(amdgpu: VOP3_LITERAL);
operand_names!(amdgpu: SRC0, SRC1, SRC2, SRC3, IMM);

/// These may use the constant bus only once, on every generation.
const WIDE_SHIFTS: [Opcode; 6] =
    [V_LSHLREV_B64_e64, V_LSHRREV_B64_e64, V_ASHRREV_I64_e64, V_LSHL_B64_e64, V_LSHR_B64_e64, V_ASHR_I64_e64];

pub(super) fn check_salu(instr: Instr<'_>) -> Checked {
    if count_literals(instr) > 1 {
        return InstrFault::whole("a scalar instruction has room for one literal, and this has two");
    }
    Ok(())
}

/// SGPRs and literals reach a VALU instruction over the constant bus.
pub(super) fn check_valu(instr: Instr<'_>) -> Checked {
    // Its lane select does not count against the constant bus.
    if instr.opcode() == V_WRITELANE_B32 {
        return Ok(());
    }
    let literals = count_literals(instr);
    if literals > 1 {
        return InstrFault::whole("a vector instruction has room for one literal, and this has more");
    }
    if literals == 1 && kinds::is(instr, DPP) {
        return InstrFault::whole("a DPP instruction takes only inline constants");
    }
    if literals == 1 && kinds::is(instr, VOP3) && !instr.subtarget().has(VOP3_LITERAL) {
        return InstrFault::whole("before gfx10, the 64-bit encoding takes only inline constants");
    }
    let used = count_sgprs(instr) + literals;
    let limit =
        if generation(instr.subtarget()) < 10 || WIDE_SHIFTS.contains(&instr.opcode()) { 1 } else { 2 };
    if used > limit {
        return InstrFault::whole(format!(
            "{used} scalar registers and literals need the constant bus, which carries {limit} here"
        ));
    }
    Ok(())
}

fn sources(instr: Instr<'_>) -> impl Iterator<Item = &Operand> {
    let declared = instr.facts().operands(instr.opcode()).iter().zip(instr.operands());
    let is_source = |desc: &OperandDesc| {
        matches!(desc.name(), Some(SRC0 | SRC1 | SRC2 | SRC3))
            && desc.operand_type() != OperandDesc::IMMEDIATE
    };
    declared.filter(move |(desc, _)| is_source(desc)).map(|(_, operand)| operand)
}

fn count_distinct<T: Copy>(items: impl Iterator<Item = T>, are_same: impl Fn(T, T) -> bool) -> usize {
    let mut distinct = SmallVec::<[T; 4]>::new();
    for item in items {
        if !distinct.iter().any(|&known| are_same(known, item)) {
            distinct.push(item);
        }
    }
    distinct.len()
}

/// How many distinct constants need a literal after the instruction.
fn count_literals(instr: Instr<'_>) -> usize {
    let is_literal = |operand: &&Operand| match operand {
        Operand::Imm(value, _) => !is_inline_constant(*value) && !is_packed_inline_constant(*value),
        other => other.symbol().is_some(),
    };
    // The constant of `V_MADAK_F32` and its like is a literal whatever its value.
    let constant =
        kinds::is(instr, VOP1_2_OR_C).then(|| named(instr, IMM)).flatten().map(|(_, operand)| operand);
    count_distinct(sources(instr).filter(is_literal).chain(constant), |a, b| a == b)
}

fn count_sgprs(instr: Instr<'_>) -> usize {
    let (function, facts) = (instr.function(), instr.facts());
    let is_scalar = |reg: &Reg| match reg.phys() {
        Some(SGPR_NULL | SGPR_NULL64) => false,
        Some(reg) => facts.class_contains(SReg_32, reg) || facts.class_contains(SReg_64, reg),
        None => function.reg_class(*reg).is_some_and(|class| is_scalar_class(function.facts(), class)),
    };
    let implicit = instr.uses().find(|used| {
        used.is_implicit() && matches!(used.reg.phys(), Some(VCC | VCC_LO | VCC_HI | M0 | FLAT_SCR))
    });
    let scalars =
        sources(instr).filter_map(Operand::reg).filter(is_scalar).chain(implicit.map(|used| used.reg));
    count_distinct(scalars, |a, b| function.regs_overlap(a, b))
}
