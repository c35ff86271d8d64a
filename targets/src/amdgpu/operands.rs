//! Reading an instruction's operands by their names.

use rllc_mir::facts::OperandName;
use rllc_mir::{Instr, Operand};

/// The position and the value of an operand, if the opcode declares it and the instruction has it.
#[inline]
pub(super) fn named<'f>(instr: Instr<'f>, name: OperandName) -> Option<(usize, &'f Operand)> {
    let position = instr.facts().named_operand(instr.opcode(), name)?;
    Some((position, instr.operand(position)?))
}

/// The same, for an integer.
#[inline]
pub(super) fn named_imm(instr: Instr<'_>, name: OperandName) -> Option<(usize, i64)> {
    let (position, operand) = named(instr, name)?;
    Some((position, operand.imm()?))
}

/// Whether an operand is there, and is an integer other than 0.
pub(super) fn is_set(instr: Instr<'_>, name: OperandName) -> bool {
    named_imm(instr, name).is_some_and(|(_, value)| value != 0)
}
