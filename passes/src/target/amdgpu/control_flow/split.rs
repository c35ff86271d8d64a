//! Cutting a block in two.

use std::collections::BTreeSet;

use rllc_mir::{
    Block, BlockId, Instr, InstrId, LaneMask, LiveIn, MachineFunction, PhysReg, Place, Probability,
};

use crate::utils::phis::rename_incoming_block;

/// Moves what follows an instruction to a new block, if anything does.
pub(super) fn split_after(function: &mut MachineFunction, id: InstrId) -> Option<BlockId> {
    let (top, first) = (function.instr(id).block_id(), function.instr(id).next()?);
    let rest: Vec<InstrId> =
        std::iter::successors(Some(first), |instr| instr.next_bundle()).map(Instr::id).collect();
    let bottom = function.new_block(Some(top));
    function.block_attributes_mut(bottom).ir_block = function.block(top).attributes().ir_block;
    rest.into_iter().for_each(|moved| function.move_to(moved, Place::End(bottom)));
    for next in function.block(top).successors().to_vec() {
        let probability = function.remove_successor(top, next).unwrap_or(Probability::UNKNOWN);
        function.add_successor(bottom, next, probability);
        rename_incoming_block(function, next, |from| (from == top).then_some(bottom));
    }
    function.add_successor(top, bottom, Probability::ONE);
    *function.live_ins_mut(bottom) = live_on_entry(function.block(bottom));
    Some(bottom)
}

/// The physical registers that a block or its successors read before writing, each as the widest live one.
fn live_on_entry(block: Block<'_>) -> Vec<LiveIn> {
    let (function, facts) = (block.function(), block.function().facts());
    let with_parts = |reg: PhysReg| facts.sub_regs(reg).chain([reg]);
    let after = block.successors().iter().flat_map(|&next| function.block(next).live_ins());
    let mut live: BTreeSet<PhysReg> = after.flat_map(|live_in| with_parts(live_in.reg)).collect();
    for instr in block.instrs().rev().filter(|instr| !instr.is_debug()) {
        live.retain(|&reg| !instr.modifies_reg(reg));
        live.extend(
            instr.uses().filter(|used| used.reads()).filter_map(|used| used.reg.phys()).flat_map(with_parts),
        );
    }
    live.retain(|&reg| !function.is_reserved(reg));
    let widest =
        live.iter().copied().filter(|&reg| !facts.super_regs(reg).any(|outer| live.contains(&outer)));
    widest.map(|reg| LiveIn { reg, lanes: LaneMask::ALL }).collect()
}
