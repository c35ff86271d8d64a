//! In SSA form, even a use whose result nothing needs must come after its definition.

use rllc_mir::analysis::DominatorTree;
use rllc_mir::{BlockId, Instr, MachineFunction, RegOperand};

use super::{Both, Finding, Proof, Side};

pub(super) fn check_definitions(functions: Both<&MachineFunction>) -> Proof {
    if !functions.before.is_ssa() || !functions.after.is_ssa() {
        return Ok(());
    }
    let Some(early) = early_use(functions.after).filter(|_| early_use(functions.before).is_none()) else {
        return Ok(());
    };
    let finding =
        Finding::new(format!("{} uses a register that is not defined on every path to it", early.name()));
    Err(finding.at(Side::After, early.span(), "this use").refuted_if(true))
}

fn early_use(function: &MachineFunction) -> Option<Instr<'_>> {
    let dominators = DominatorTree::new(function);
    // The use is in `block`, at `user` or else at its end. `IMPLICIT_DEF` gives no value that could be missed.
    let is_late = |used: RegOperand, block: BlockId, user: Option<Instr<'_>>| {
        let Some(def) = used.reg.virt().and_then(|reg| function.def_of(reg)) else { return false };
        if !used.reads() || def.is_meta() || !dominators.is_reachable(block) {
            return false;
        }
        if def.block_id() == block {
            user.is_some_and(|user| !def.comes_before(user))
        } else {
            !dominators.dominates(def.block_id(), block)
        }
    };
    function.instrs().filter(|instr| !instr.is_debug()).find(|&instr| match instr.is_phi() {
        true => instr.phi_inputs().any(|(_, used, from)| is_late(used, from, None)),
        false => instr.uses().any(|used| is_late(used, instr.block_id(), Some(instr))),
    })
}
