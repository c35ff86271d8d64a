//! Loop-closed form: a value that leaves a loop does so through a PHI at the exit.
//!
//! Instruction selection relies on it to keep, for each lane, the value of that lane's last iteration.

use rllc_mir::analysis::{Cycles, DominatorTree};
use rllc_mir::facts::generic;
use rllc_mir::{BlockId, InstrId, MachineFunction, OperandRef, RegFlags, RegOperand, VReg};

use crate::phis::new_phi;

/// A use that several exits lead to is left as it is; structured loops have one exit.
pub(super) fn route_through_exit_phis(function: &mut MachineFunction) {
    let dominators = DominatorTree::new(function);
    let loops = Cycles::natural_loops(function, &dominators);
    for cycle in loops.iter() {
        let is_inside = |block: &BlockId| loops.contains(cycle, *block);
        let mut exits: Vec<BlockId> = loops
            .blocks(cycle)
            .iter()
            .flat_map(|&block| function.block(block).successors())
            .copied()
            .filter(|exit| !is_inside(exit))
            .collect();
        exits.sort_unstable();
        exits.dedup();
        exits.retain(|&exit| function.block(exit).predecessors().iter().all(is_inside));
        for exit in exits {
            let blocks = std::iter::successors(dominators.parent(exit), |&block| dominators.parent(block))
                .take_while(is_inside);
            let instrs = blocks
                .flat_map(|block| function.block(block).instrs())
                .filter(|instr| instr.opcode() != generic::G_CONSTANT);
            let values: Vec<VReg> =
                instrs.flat_map(|instr| instr.defs()).filter_map(|def| def.reg.virt()).collect();
            for value in values {
                let users = uses_beyond(function, value, exit, &dominators);
                if !users.is_empty() {
                    let sources = function.block(exit).predecessors().to_vec();
                    let inputs =
                        sources.into_iter().map(|from| (RegOperand::new(value, RegFlags::empty()), from));
                    let left = new_phi(function, exit, value, inputs);
                    users.into_iter().for_each(|(user, index)| function.set_reg(user, index, left));
                }
            }
        }
    }
}

/// The operands that read a value after it has left by `exit`; none, if only debug info does.
fn uses_beyond(
    function: &MachineFunction,
    value: VReg,
    exit: BlockId,
    dominators: &DominatorTree,
) -> Vec<(InstrId, usize)> {
    let is_beyond = |user: &OperandRef<'_>| {
        let block = user.incoming_block().unwrap_or(user.instr.block_id());
        dominators.is_reachable(block) && dominators.dominates(exit, block)
    };
    if !function.uses_of(value).any(|user| is_beyond(&user)) {
        return Vec::new();
    }
    function.all_uses_of(value).filter(is_beyond).map(|user| (user.instr.id(), user.index)).collect()
}
