//! What an instruction does besides computing its results, as far as the proof tells instructions apart.

use rllc_mir::facts::{OpcodeFlags, generic};
use rllc_mir::{
    AtomicOrdering, BlockId, Instr, InstrAnnotations, InstrFlags, MachineFunction, MemOperand, PhysReg, Reg,
};

use crate::analysis::alias::StackRegion;

/// Where an unconditional branch leads, unless it is more than layout.
pub(super) fn jump_destination(instr: Instr<'_>) -> Option<BlockId> {
    let is_plain = !is_annotated(instr) && !instr.flags().intersects(InstrFlags::BUNDLED);
    instr.function().target().jump_destination(instr).filter(|_| is_plain)
}

/// Debug info, profiling probes, scheduling directives and a `KILL` that only keeps registers alive do not count, and a
/// plain jump is only layout.
pub(super) fn is_ignored(instr: Instr<'_>) -> bool {
    instr.is_debug_or_probe()
        || instr.opcode() == generic::KILL
            && instr.defs().next().is_none()
            && !instr.flags().intersects(InstrFlags::BUNDLED)
        || instr.opcode() == generic::JUMP_TABLE_DEBUG_INFO
        || jump_destination(instr).is_some()
        || instr.function().target().is_scheduling_directive(instr)
            && instr.reg_operands().next().is_none()
            && !is_annotated(instr)
            && !instr.flags().intersects(InstrFlags::BUNDLED)
}

/// Whether a symbol or a section entry refers to the instruction's address.
pub(super) fn is_annotated(instr: Instr<'_>) -> bool {
    instr.annotations().is_some_and(|&(mut annotations)| {
        annotations.debug_instr_number = None;
        annotations != InstrAnnotations::default()
    })
}

/// The reserved registers that an instruction leaves a value in. Their liveness is not tracked, so the
/// value may matter to anyone. Only an implicit definition that is `dead`, of status flags say, does not.
pub(super) fn reserved_results(instr: Instr<'_>) -> impl Iterator<Item = PhysReg> {
    let kept = instr.defs().filter(|def| !(def.is_implicit() && def.is_dead()));
    kept.filter_map(|def| def.reg.phys()).filter(move |&reg| is_state(instr.function(), reg))
}

/// Whether a register is reserved, and can change.
pub(super) fn is_state(function: &MachineFunction, reg: PhysReg) -> bool {
    function.is_reserved(reg) && !function.facts().reg_is_constant(reg)
}

/// Whether it matters that the instruction runs, and not only what its results are. An access to a private slot
/// is no effect.
pub(super) fn is_pinned(
    instr: Instr<'_>,
    is_move: bool,
    has_private_slot: bool,
    shows_fp_exceptions: bool,
) -> bool {
    if is_move {
        let is_state = |reg: Reg| reg.phys().is_some_and(|reg| is_state(instr.function(), reg));
        let sets_state = instr.defs().next().is_some_and(|def| is_state(def.reg));
        // A bundle of copies is only a way to make them all at once.
        let is_in_packet = instr.flags().intersects(InstrFlags::BUNDLED) && !instr.is_copy();
        return sets_state || is_in_packet || is_annotated(instr);
    }
    let names_code = |operand: &rllc_mir::Operand| operand.block().is_some() || operand.reg_mask().is_some();
    let touches_memory = instr.may_store() || instr.has_ordered_memory_ref() || instr.defs().next().is_none();
    touches_memory && !has_private_slot
        || instr
            .reg_operands()
            .any(|(position, _)| instr.function().target().writes_back_unmarked(instr, position))
        || instr.is_call()
        || instr.has_side_effects()
        || instr.is_inline_asm()
        || instr.may_raise_fp_exception() && shows_fp_exceptions
        || instr.is_convergent()
        || keeps_its_place(instr)
        || instr.flags().intersects(InstrFlags::BUNDLED)
        || is_annotated(instr)
        || StackRegion::changed_by(instr).is_some()
        || instr.function().target().exec_change(instr).is_some()
        || instr.operands().iter().any(names_code)
        || reserved_results(instr).next().is_some()
}

/// Whether something outside the function can tell when the instruction runs.
pub(super) fn is_observable(instr: Instr<'_>) -> bool {
    instr.is_call() || instr.has_side_effects() || instr.has_ordered_memory_ref()
}

/// Whether the instruction is a label or ends a block.
pub(super) fn keeps_its_place(instr: Instr<'_>) -> bool {
    instr.is_position() || instr.is_terminator()
}

/// Whether two runs on the same inputs may give different results, so that one may not become two.
pub(super) fn is_unrepeatable(instr: Instr<'_>) -> bool {
    let is_atomic = |access: &MemOperand| access.ordering != AtomicOrdering::NotAtomic;
    instr.opcode() == generic::G_FREEZE
        || instr.has(OpcodeFlags::NOT_DUPLICABLE)
        || instr.mem_operands().iter().any(is_atomic)
}
