//! Reading and updating the registers that are live into a block, by units and lanes.

use rllc_mir::{Block, BlockId, Instr, InstrId, LaneMask, LiveIn, MachineFunction, PhysReg};

use super::reason::StayReason;
use crate::analysis::callee_saved::UnsavedRegs;

/// Whether any part of `reg` is live on entry.
fn needs(block: Block<'_>, reg: PhysReg) -> bool {
    let facts = block.function().facts();
    block.live_ins().iter().filter(|live| facts.regs_overlap(live.reg, reg)).any(|live| {
        let mut live_units =
            facts.reg_units_with_lanes(live.reg).filter(|&(_, lanes)| (lanes & live.lanes).any());
        live_units.any(|(live_unit, _)| facts.reg_units(reg).any(|unit| unit == live_unit))
    })
}

/// The successor into which every result of a copy is live, if there is no other that needs one.
pub(super) fn only_successor_needing(copy: Instr<'_>, unsaved: &UnsavedRegs) -> Result<BlockId, StayReason> {
    let mut only = None;
    for reg in copy.defs().filter_map(|def| def.reg.phys()) {
        if copy.block().successors().len() > 1 && unsaved.overlaps(copy.function(), reg) {
            return Err(StayReason::Unsaved(reg));
        }
        let successors = copy.block().successors().iter().copied();
        let mut needing = successors.filter(|&id| needs(copy.function().block(id), reg)).peekable();
        let first = *only.get_or_insert(*needing.peek().ok_or(StayReason::NotLiveOut(reg))?);
        if let Some(second) = needing.find(|&id| id != first) {
            return Err(StayReason::NeededTwice(first, second));
        }
    }
    only.ok_or(StayReason::FixedRegister)
}

/// Makes the inputs of a copy that has just sunk live into its block, in place of its results.
pub(super) fn update(function: &mut MachineFunction, copy: InstrId) {
    let (copy, facts) = (function.instr(copy), function.facts());
    let block = copy.block_id();
    let mut live_ins = copy.block().live_ins().to_vec();
    for result in copy.defs().filter_map(|def| def.reg.phys()) {
        live_ins.retain_mut(|live| {
            if let Some(part) = facts.sub_reg_index(live.reg, result) {
                live.lanes &= !facts.sub_reg_lane_mask(part);
            }
            live.lanes.any() && live.reg != result && facts.sub_reg_index(result, live.reg).is_none()
        });
    }
    live_ins.extend(
        copy.uses().filter_map(|used| used.reg.phys()).map(|reg| LiveIn { reg, lanes: LaneMask::ALL }),
    );
    *function.live_ins_mut(block) = live_ins;
    function.sort_live_ins(block);
}
