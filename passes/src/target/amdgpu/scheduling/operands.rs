//! Reading the operands of an instruction, for the hazards and the mutations.

use rllc_mir::facts::OperandName;
use rllc_mir::{Instr, Operand, Reg};

pub(super) fn position(instr: Instr<'_>, name: OperandName) -> Option<usize> {
    instr.facts().named_operand(instr.opcode(), name)
}

pub(super) fn named(instr: Instr<'_>, name: OperandName) -> Option<&Operand> {
    instr.operand(position(instr, name)?)
}

pub(super) fn named_reg(instr: Instr<'_>, name: OperandName) -> Option<Reg> {
    named(instr, name)?.reg()
}

pub(super) fn named_imm(instr: Instr<'_>, name: OperandName) -> Option<i64> {
    named(instr, name)?.imm()
}

/// The registers that an instruction names as its sources, with their positions.
pub(super) fn explicit_uses(instr: Instr<'_>) -> impl Iterator<Item = (usize, Reg)> + Clone {
    let uses = instr.reg_operands().filter(|(_, operand)| operand.is_use() && !operand.is_implicit());
    uses.map(|(index, operand)| (index, operand.reg))
}

pub(super) fn explicit_defs(instr: Instr<'_>) -> impl Iterator<Item = Reg> + Clone {
    instr.defs().filter(|def| !def.is_implicit()).map(|def| def.reg)
}

/// Whether a named operand is a register that overlaps `reg`.
pub(super) fn overlaps(instr: Instr<'_>, name: OperandName, reg: Reg) -> bool {
    named_reg(instr, name).is_some_and(|other| instr.function().regs_overlap(other, reg))
}

fn has_prefix(instr: Instr<'_>, reg: Reg, prefix: &str) -> bool {
    reg.phys().is_some_and(|reg| instr.facts().reg_name(reg).starts_with(prefix))
}

pub(super) fn is_vgpr(instr: Instr<'_>, reg: Reg) -> bool {
    has_prefix(instr, reg, "vgpr")
}

pub(super) fn is_agpr(instr: Instr<'_>, reg: Reg) -> bool {
    has_prefix(instr, reg, "agpr")
}

pub(super) fn is_vector_register(instr: Instr<'_>, reg: Reg) -> bool {
    is_vgpr(instr, reg) || is_agpr(instr, reg)
}

/// The size of a register of either kind.
pub(super) fn bits_of(instr: Instr<'_>, reg: Reg) -> u32 {
    instr.function().reg_class(reg).map_or(0, |class| instr.subtarget().class_size_bits(class))
}
