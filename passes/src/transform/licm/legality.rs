//! Whether an instruction would do the same, and no harm, in a loop's preheader, given invariant operands.

use rllc_mir::analysis::CycleId;
use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{ExecChange, FrameIndex, Instr, MachineFunction, MemOperand, MemPointer, StackObjectKind};

use super::reason::Stay;
use super::{Destination, Licm};
use crate::utils::budget::OutOfSteps;

/// Looking through this many live-ins counts as one step of the budget.
const LIVE_INS_PER_STEP: usize = 16;

impl Licm<'_, '_> {
    /// Whether the instruction could leave any loop, as far as its effects say.
    pub(super) fn check_effects(&self, instr: Instr<'_>) -> Result<(), Stay> {
        let is_invariant_store = || {
            self.settings.hoists_stores
                && instr.may_store()
                && instr.function().target().is_invariant_store(instr)
        };
        if instr.heads_bundle() {
            Err(Stay::Bundle)
        } else if !instr.is_movable() && !is_invariant_store() || instr.is_lifetime_marker() {
            Err(Stay::Effect)
        } else {
            Ok(())
        }
    }

    /// Whether the instruction may run once before a loop, in place of each time that the loop reaches it.
    /// This follows llc, and [`Self::check_arrival`] adds what llc overlooks.
    #[doc(alias = "IsLICMCandidate")]
    pub(super) fn check_candidate(&mut self, instr: Instr<'_>, cycle: CycleId) -> Result<(), Stay> {
        self.check_effects(instr)?;
        if instr.may_load() {
            if !instr.is_invariant_load() {
                if !self.settings.hoists_loads {
                    return Err(Stay::LoadsDisabled);
                } else if let Some(barrier) = self.contents[cycle.index()].load_barrier {
                    return Err(Stay::LoadBarrier(barrier));
                }
            }
            if !instr.mem_operands().iter().any(is_always_mapped) && !self.runs_before_exit(instr, cycle)? {
                return Err(Stay::MayTrap);
            }
        }
        if instr.is_convergent() { Err(Stay::Convergent) } else { Ok(()) }
    }

    pub(super) fn runs_before_exit(&mut self, instr: Instr<'_>, cycle: CycleId) -> Result<bool, OutOfSteps> {
        let answer = match self.dominates_exits {
            Some(known) => known,
            None => self.loops.dominates_exits(instr.function(), cycle, instr.block_id(), &self.budget)?,
        };
        self.dominates_exits = Some(answer);
        Ok(answer)
    }

    /// Whether the instruction can do no harm before the preheader's terminators, and sees there the state
    /// that its operands do not show.
    pub(super) fn check_arrival(&mut self, instr: Instr<'_>, to: Destination) -> Result<(), Stay> {
        let (function, contents) = (instr.function(), self.contents[to.cycle.index()]);
        if let Some(opaque) = contents.opaque {
            return Err(Stay::Opaque(opaque));
        }
        if let Some(change) = contents.adds_lanes.filter(|_| instr.runs_under_exec_mask()) {
            return Err(Stay::MoreLanes(change));
        }
        if let Some(call) = contents.call.filter(|_| self.reads_changing_fp_mode(instr)) {
            return Err(Stay::FpModeMayChange(call));
        }
        if instr.writes_stack_pointer() || instr.operands().iter().any(|operand| operand.reg_mask().is_some())
        {
            return Err(Stay::Effect);
        }
        let header = function.block(self.loops.nest.header(to.cycle));
        for def in instr.defs() {
            let Some(reg) = def.reg.phys() else { continue };
            self.budget.spend(header.live_ins().len() / LIVE_INS_PER_STEP)?;
            if header.has_live_in_overlapping(reg)
                || self.unlisted_lives.is_overwritten_by(def, header, &self.budget)?
            {
                return Err(Stay::ClobbersLiveIn(reg));
            }
        }
        for terminator in function.block(to.preheader).terminators().flat_map(Instr::bundle) {
            self.budget.spend(1)?;
            if !may_precede(instr, terminator) {
                return Err(Stay::Terminator(terminator.id()));
            }
        }
        if needs_its_guards(instr) {
            if let Some(barrier) = contents.load_barrier.filter(|_| instr.may_trap()) {
                return Err(Stay::TrapAfterEffect(barrier));
            } else if !self.loops.is_sure_to_run(function, to.cycle, instr.block_id(), &self.budget)? {
                return Err(Stay::MayTrap);
            }
        } else if reads_through_pointer(instr)
            // The answer that is kept for the block may be that of an inner loop.
            && !self.loops.dominates_exits(function, to.cycle, instr.block_id(), &self.budget)?
        {
            return Err(Stay::MayTrap);
        }
        Ok(())
    }

    /// In a `strictfp` function, a call may change the rounding mode without an operand to say so.
    pub(super) fn reads_changing_fp_mode(&self, instr: Instr<'_>) -> bool {
        self.is_strictfp && instr.has(OpcodeFlags::MAY_RAISE_FP_EXCEPTION)
    }
}

fn is_always_mapped(access: &MemOperand) -> bool {
    matches!(access.pointer, MemPointer::Got | MemPointer::ConstantPool)
}

/// Such a load may be `dereferenceable` only because of a test that the loop has made.
fn reads_through_pointer(instr: Instr<'_>) -> bool {
    instr.may_load()
        && instr.uses().any(|used| used.reg.is_virtual())
        && !instr.mem_operands().iter().any(is_always_mapped)
}

/// Whether the instruction may trap where it did not run before. A jump table counts as dereferenceable,
/// but only the range check keeps the index inside it.
fn needs_its_guards(instr: Instr<'_>) -> bool {
    let reads_jump_table = instr.mem_operands().iter().any(|access| access.pointer == MemPointer::JumpTable);
    let is_reload = instr.stack_slot_load().is_some_and(|load| is_spill_slot(instr.function(), load.slot));
    reads_jump_table || instr.may_trap() && !instr.may_store() && !is_reload
}

pub(super) fn is_spill_slot(function: &MachineFunction, slot: FrameIndex) -> bool {
    function.frame.object(slot).is_some_and(|object| object.kind == StackObjectKind::SpillSlot)
}

/// Whether an instruction from after a terminator can come before it.
fn may_precede(instr: Instr<'_>, terminator: Instr<'_>) -> bool {
    let target = instr.function().target();
    let is_independent = instr.reg_operands().all(|(index, operand)| {
        if operand.is_def() {
            !terminator.reads_reg(operand.reg) && (operand.is_dead() || !terminator.modifies_reg(operand.reg))
        } else {
            !terminator.modifies_reg(operand.reg) || target.is_ignorable_use(instr, index)
        }
    });
    let adds_lanes = matches!(target.exec_change(terminator), Some(change) if change != ExecChange::Narrows);
    let writes_memory = terminator.acts_as_store() && instr.may_load() && !instr.is_invariant_load();
    let changes_lanes = adds_lanes && instr.runs_under_exec_mask();
    is_independent && !terminator.is_opaque() && !writes_memory && !changes_lanes
}
