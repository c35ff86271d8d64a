//! LCSSA form: a value that leaves a loop does so through a PHI in the exit block.
//!
//! Instruction selection relies on it to keep, for each lane, the value of that lane's last iteration.

use std::collections::BTreeSet;

use rllc_mir::analysis::{CycleId, Cycles, DominatorTree};
use rllc_mir::facts::generic;
use rllc_mir::{BlockId, Instr, InstrId, MachineFunction, OperandRef, RegFlags, RegOperand, VReg};

use crate::utils::budget::{Budget, OutOfSteps};
use crate::utils::phis::{end_of_phis, new_phi};

/// A use that several exits lead to is left as it is; structured loops have one exit.
pub(super) fn route_through_exit_phis(
    function: &mut MachineFunction,
    budget: &Budget,
) -> Result<(), OutOfSteps> {
    let dominators = function.dominators().clone();
    let loops = Cycles::natural_loops(function, &dominators);
    for cycle in loops.iter() {
        budget.spend(loops.blocks(cycle).len())?;
        for exit in own_exits(function, &loops, cycle) {
            let mut values: Vec<VReg> = Vec::new();
            let above = std::iter::successors(dominators.parent(exit), |&block| dominators.parent(block));
            for block in above.take_while(|&block| loops.contains(cycle, block)) {
                budget.spend(1)?;
                let instrs =
                    function.block(block).instrs().filter(|instr| instr.opcode() != generic::G_CONSTANT);
                values.extend(instrs.flat_map(Instr::defs).filter_map(|def| def.reg.virt()));
            }
            let (place, sources) =
                (end_of_phis(function.block(exit)), function.block(exit).predecessors().to_vec());
            for value in values {
                budget.spend(1 + function.uses_of(value).count())?;
                let users = uses_beyond(function, value, exit, &dominators);
                if !users.is_empty() {
                    let inputs =
                        sources.iter().map(|&from| (RegOperand::new(value, RegFlags::empty()), from));
                    let left = new_phi(function, place, value, inputs);
                    for (user, index) in users {
                        function.set_reg(user, index, left);
                    }
                }
            }
        }
    }
    Ok(())
}

/// The blocks outside a loop that only the loop leads to.
fn own_exits(function: &MachineFunction, loops: &Cycles, cycle: CycleId) -> BTreeSet<BlockId> {
    let is_inside = |block: &BlockId| loops.contains(cycle, *block);
    let successors = loops.blocks(cycle).iter().flat_map(|&block| function.block(block).successors());
    let mut exits: BTreeSet<BlockId> = successors.copied().filter(|exit| !is_inside(exit)).collect();
    exits.retain(|&exit| function.block(exit).predecessors().iter().all(is_inside));
    exits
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
