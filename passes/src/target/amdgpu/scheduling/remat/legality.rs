//! Which instructions can be rematerialised, and whether one computes the same in front of its user.

use std::sync::Arc;

use rllc_mir::analysis::{CycleId, Cycles};
use rllc_mir::facts::{OpcodeFlags, generic};
use rllc_mir::{BlockId, Instr, InstrId, MachineFunction, VReg};
use rllc_targets::amdgpu::kinds::{SMRD, is};
use rustc_hash::{FxHashMap, FxHashSet};

use super::live_range::LiveRange;
use crate::analysis::constant_regs::ConstantRegs;
use crate::utils::budget::{Budget, OutOfSteps};

/// Why an instruction that would save registers stays where it is.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum Obstacle {
    #[error("an input is not live at its user, so it would take the place of the result")]
    InputIsDead,
    #[error("an input is written again before its user runs")]
    InputChanges,
    #[error("the execution mask changes in between, and lanes that are off at its user matter")]
    MaskChanges,
    #[error("it reads a scalar of a cycle that lanes may leave in different iterations")]
    LeavesDivergentCycle,
    #[error("an unknown instruction is in between")]
    Opaque,
    #[error("the search has met its cap")]
    Cap,
}

impl From<OutOfSteps> for Obstacle {
    fn from(_: OutOfSteps) -> Self {
        Self::Cap
    }
}

pub(super) fn virtual_inputs(instr: Instr<'_>) -> impl Iterator<Item = VReg> {
    instr.uses().filter(|used| used.reads()).filter_map(|used| used.reg.virt())
}

/// The one result of an instruction that depends on nothing but its virtual inputs.
#[doc(alias = "isReMaterializable")]
pub(super) fn rematerializable_result(instr: Instr<'_>, constants: &ConstantRegs) -> Option<VReg> {
    if instr.opcode() != generic::IMPLICIT_DEF
        && !instr.opcode_flags().contains(OpcodeFlags::REMATERIALIZABLE)
    {
        return None;
    }
    let result = instr.operand(0)?.as_reg().filter(|it| it.is_def())?.reg.virt()?;
    let is_plain = instr.function().target().can_rematerialize(instr) == Some(true);
    let reads_constants = is_plain && is(instr, SMRD);
    let is_pure = instr.is_movable()
        && !instr.heads_bundle()
        && (!instr.may_load() || reads_constants || instr.is_invariant_load())
        && instr.defs().count() == 1
        && instr.function().defs_of(result).nth(1).is_none()
        && instr.reg_operands().all(|(index, operand)| {
            operand.reg.phys().is_none_or(|reg| constants.is_harmless_use(instr, index, reg))
        });
    (is_pure && (is_plain || instr.uses().all(|used| used.reg.virt().is_none()))).then_some(result)
}

/// The instructions of a function that a move must mind, apart from the definitions of its inputs.
pub(super) struct Obstacles {
    opaque: FxHashMap<BlockId, Vec<InstrId>>,
    mask_changes: FxHashMap<BlockId, Vec<InstrId>>,
    cycles: Arc<Cycles>,
    /// Those in which the execution mask changes.
    divergent_cycles: FxHashSet<CycleId>,
}

impl Obstacles {
    pub fn of(function: &MachineFunction, cycles: Arc<Cycles>) -> Self {
        let (opaque, mask_changes, divergent_cycles) = Default::default();
        let mut found = Self { opaque, mask_changes, cycles, divergent_cycles };
        for instr in function.instrs() {
            if instr.is_opaque() {
                found.opaque.entry(instr.block_id()).or_default().push(instr.id());
            } else if function.target().exec_change(instr).is_some() {
                found.mask_changes.entry(instr.block_id()).or_default().push(instr.id());
                for cycle in found.cycles.around(instr.block_id()) {
                    if !found.divergent_cycles.insert(cycle) {
                        break;
                    }
                }
            }
        }
        found
    }

    /// Checks that the definition of a range gives its user the same value if it runs just before that.
    pub fn check(&self, range: &LiveRange<'_>, budget: &Budget) -> Result<(), Obstacle> {
        let (def, function) = (range.def, range.def.function());
        let target = function.target();
        for writer in virtual_inputs(def).flat_map(|input| function.defs_of(input)) {
            budget.spend(1)?;
            if range.is_live_after(writer.instr) {
                return Err(Obstacle::InputChanges);
            }
        }
        if crosses(range, &self.opaque, budget)? {
            return Err(Obstacle::Opaque);
        }
        if !def.runs_under_exec_mask() || def.opcode() == generic::IMPLICIT_DEF {
            return Ok(());
        }
        // Otherwise each lane computes from its own inputs, and the user reads only the lanes that are on.
        let mixes_lanes = target.writes_lane_mask(def)
            || target.reads_inactive_lanes(def)
            || target.reads_inactive_lanes(range.user);
        if mixes_lanes && crosses(range, &self.mask_changes, budget)? {
            return Err(Obstacle::MaskChanges);
        }
        // A lane that leaves early keeps its vector registers, but later iterations overwrite the scalar ones.
        for cycle in self.cycles.left_between(def.block_id(), range.user.block_id()) {
            let scalars = virtual_inputs(def).filter(|&input| target.needs_uniform_value(def, input));
            for writer in scalars.flat_map(|input| function.defs_of(input)) {
                budget.spend(1)?;
                if self.divergent_cycles.contains(&cycle)
                    && self.cycles.contains(cycle, writer.instr.block_id())
                {
                    return Err(Obstacle::LeavesDivergentCycle);
                }
            }
        }
        Ok(())
    }
}

fn crosses(
    range: &LiveRange<'_>,
    instrs: &FxHashMap<BlockId, Vec<InstrId>>,
    budget: &Budget,
) -> Result<bool, OutOfSteps> {
    for &id in range.blocks().filter_map(|block| instrs.get(&block)).flatten() {
        budget.spend(1)?;
        if range.is_live_after(range.def.function().instr(id)) {
            return Ok(true);
        }
    }
    Ok(false)
}
