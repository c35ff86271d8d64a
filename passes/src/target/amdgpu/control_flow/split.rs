//! Cutting a block in two.

use rllc_mir::analysis::MidBlockEdges;

use rllc_mir::{
    Block, BlockId, Instr, InstrId, LaneMask, LiveIn, MachineFunction, PhysReg, Place, Probability,
};

use crate::analysis::liveness::LivePhysRegs;
use crate::utils::phis::rename_incoming_block;

/// Moves what follows an instruction to a new block, if anything does.
pub(super) fn split_after(function: &mut MachineFunction, id: InstrId) -> Option<BlockId> {
    let (top, first) = (function.instr(id).block_id(), function.instr(id).next()?);
    let rest: Vec<InstrId> =
        std::iter::successors(Some(first), |instr| instr.next_bundle()).map(Instr::id).collect();
    let bottom = function.new_block(Some(top));
    function.block_attributes_mut(bottom).ir_block = function.block(top).attributes().ir_block;
    for moved in rest {
        function.move_to(moved, Place::End(bottom));
    }
    for next in function.block(top).successors().to_vec() {
        let probability = function.remove_successor(top, next).unwrap_or(Probability::UNKNOWN);
        function.add_successor(bottom, next, probability);
        rename_incoming_block(function, next, |from| (from == top).then_some(bottom));
    }
    function.add_successor(top, bottom, Probability::ONE);
    *function.live_ins_mut(bottom) = live_on_entry(function.block(bottom));
    Some(bottom)
}

/// The live-in list that a block needs: the widest live registers that are not reserved.
fn live_on_entry(block: Block<'_>) -> Vec<LiveIn> {
    let (function, facts) = (block.function(), block.function().facts());
    // Finding the exits scans the function, so it is done only for the rare block that has some.
    let has_exits = block.successors().iter().any(|&next| function.block(next).is_mid_block_edge_target());
    let edges = if has_exits { MidBlockEdges::new(function) } else { MidBlockEdges::default() };
    let mut liveness = LivePhysRegs::new(facts);
    liveness.add_live_outs(block);
    for instr in block.bundles().rev() {
        liveness.step_backward(&edges, instr);
    }
    let is_listed = |reg: PhysReg| liveness.live().contains(reg) && !function.is_reserved(reg);
    let widest =
        liveness.live().iter().filter(|&reg| is_listed(reg) && !facts.super_regs(reg).any(is_listed));
    widest.map(|reg| LiveIn { reg, lanes: LaneMask::ALL }).collect()
}
