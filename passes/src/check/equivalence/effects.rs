//! What an instruction does besides computing its results, as far as the proof tells instructions apart.

use rllc_mir::facts::{OpcodeFlags, generic};
use rllc_mir::{AtomicOrdering, Instr, InstrAnnotations, InstrFlags, MemOperand, PhysReg};

use super::block_ends::jump_destination;
use crate::analysis::alias::StackRegion;

/// Debug info and profiling probes do not count, and a plain jump is only layout.
pub(super) fn is_ignored(instr: Instr<'_>) -> bool {
    instr.is_debug_or_probe()
        || instr.opcode() == generic::JUMP_TABLE_DEBUG_INFO
        || jump_destination(instr).is_some() && !is_annotated(instr)
}

/// Whether a symbol or a section entry refers to the instruction's address.
fn is_annotated(instr: Instr<'_>) -> bool {
    instr.annotations().is_some_and(|&(mut annotations)| {
        annotations.debug_instr_number = None;
        annotations != InstrAnnotations::default()
    })
}

/// The reserved registers that an instruction leaves a value in. Their liveness is not tracked, so the
/// value may matter to anyone. Only an implicit definition that is `dead`, of status flags say, does not.
pub(super) fn reserved_results(instr: Instr<'_>) -> impl Iterator<Item = PhysReg> {
    let kept = instr.defs().filter(|def| !(def.is_implicit() && def.is_dead()));
    kept.filter_map(|def| def.reg.phys()).filter(move |&reg| is_state(instr, reg))
}

/// Whether a register is reserved, and can change.
pub(super) fn is_state(instr: Instr<'_>, reg: PhysReg) -> bool {
    instr.function().is_reserved(reg) && !instr.facts().reg_is_constant(reg)
}

/// Whether it matters that the instruction runs, and not only what its results are.
pub(super) fn is_pinned(instr: Instr<'_>) -> bool {
    let names_code = |operand: &rllc_mir::Operand| operand.block().is_some() || operand.reg_mask().is_some();
    !instr.is_phi()
        && (instr.may_store()
            || is_observable(instr)
            || instr.is_inline_asm()
            || instr.may_raise_fp_exception()
            || instr.is_convergent()
            || keeps_its_place(instr)
            || is_annotated(instr)
            || StackRegion::changed_by(instr).is_some()
            || instr.function().target().exec_change(instr).is_some()
            || instr.operands().iter().any(names_code)
            || instr.defs().next().is_none()
            || reserved_results(instr).next().is_some())
}

/// Whether something outside the function can tell when the instruction runs.
pub(super) fn is_observable(instr: Instr<'_>) -> bool {
    instr.is_call() || instr.has_side_effects() || instr.has_ordered_memory_ref()
}

/// Whether the instruction is a label, ends a block or is part of a bundle.
pub(super) fn keeps_its_place(instr: Instr<'_>) -> bool {
    instr.is_position() || instr.is_terminator() || instr.flags().intersects(InstrFlags::BUNDLED)
}

/// Whether two runs on the same inputs may give different results, so that one may not become two.
pub(super) fn is_unrepeatable(instr: Instr<'_>) -> bool {
    let is_atomic = |access: &MemOperand| access.ordering != AtomicOrdering::NotAtomic;
    matches!(instr.opcode(), generic::G_FREEZE | generic::IMPLICIT_DEF | generic::G_IMPLICIT_DEF)
        || instr.has(OpcodeFlags::NOT_DUPLICABLE)
        || instr.mem_operands().iter().any(is_atomic)
}
