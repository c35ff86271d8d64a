//! Which registers an operand can take after allocation.

use rllc_mir::inline_asm::{GroupKind, groups};
use rllc_mir::{Instr, MachineFunction, PhysReg, RegClassId, RegOperand};

use super::reason::StayReason;

/// The class that the opcode, or the constraint of inline assembly, demands at a position. In LLVM this is
/// `getRegClassConstraint`.
pub(super) fn demanded_class(instr: Instr<'_>, index: usize) -> Option<RegClassId> {
    if !instr.is_inline_asm() {
        return instr.operand_class(index);
    }
    let function = instr.function();
    let (_, group) = groups(instr.operands()).find(|&(at, group)| index <= at + group.operand_count())?;
    match group.kind()? {
        GroupKind::Mem => function.target().pointer_class(function),
        // The constraint holds the number that its own release has for the class.
        _ if !function.is_of_reference_release() && function.facts().other_llvm().is_none() => None,
        _ => function.facts().class_with_number(group.class_number()?),
    }
}

/// Fails unless the operand at a position is known to take `reg`.
pub(super) fn check_class(instr: Instr<'_>, index: usize, reg: PhysReg) -> Result<(), StayReason> {
    match demanded_class(instr, index) {
        Some(class) if instr.facts().class_contains(class, reg) => Ok(()),
        _ => Err(StayReason::RegisterClass(reg)),
    }
}

/// Fails if something other than a class holds an explicit operand to its register.
pub(super) fn check_free(instr: Instr<'_>, operand: RegOperand) -> Result<(), StayReason> {
    if operand.tied_to().is_some() {
        return Err(StayReason::Tied);
    }
    if !instr.may_rename(operand) || instr.heads_bundle() {
        return Err(StayReason::NotRenamable);
    }
    // An implicit use can stand for the same register, as the tuple that `V_MOVRELS` indexes does.
    if instr.uses().any(|other| other.is_implicit() && instr.function().regs_overlap(other.reg, operand.reg))
    {
        return Err(StayReason::ImplicitOverlap);
    }
    Ok(())
}

/// Whether some class has both registers, so that the target can copy one to the other.
pub(super) fn share_class(function: &MachineFunction, a: PhysReg, b: PhysReg) -> bool {
    let facts = function.facts();
    let has_both = |class| facts.class_contains(class, a) && facts.class_contains(class, b);
    facts.minimal_class(a).is_some_and(has_both) || facts.classes().any(has_both)
}
