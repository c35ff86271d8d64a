//! Recognising a branch on whether a pointer is null.

use rllc_mir::{Block, BlockId, Branch, Instr, InstrId, NullCheckHooks, PhysReg, Properties, Reg};

use super::reason::StayReason;

/// A null check that can go if an access takes its place.
#[derive(Clone, Copy)]
pub(super) struct Guard {
    pub block: BlockId,
    pub pointer: PhysReg,
    /// The instruction that sets the flags for the branch, unless the branch tests the pointer itself.
    pub test: Option<InstrId>,
    pub if_null: BlockId,
    pub if_not_null: BlockId,
}

impl Guard {
    pub fn of(block: Block<'_>, hooks: &dyn NullCheckHooks) -> Result<Self, StayReason> {
        let function = block.function();
        let pointer = function.target().zero_tested_register(block).and_then(Reg::phys);
        let (Some(pointer), Ok(Branch::Conditional { condition, taken, otherwise })) =
            (pointer, block.analyze_branch())
        else {
            return Err(StayReason::NotANullCheck);
        };
        let mut terminators = block.terminators().filter(|instr| !instr.is_debug());
        let (Some(branch), None, None, Some(next)) =
            (terminators.next(), terminators.next(), otherwise, block.next())
        else {
            return Err(StayReason::NoFallThrough);
        };
        let (if_null, if_not_null) =
            if hooks.is_taken_if_zero(&condition) { (taken, next.id()) } else { (next.id(), taken) };
        let user = function.block(if_not_null);
        let has_other_ways_in = user.predecessors() != [block.id()]
            || user.prev().is_none()
            || user.is_mid_block_edge_target()
            || [if_null, block.id()].contains(&if_not_null);
        if has_other_ways_in {
            return Err(StayReason::Join(if_not_null));
        }
        if branch.heads_bundle() {
            return Err(StayReason::NotANullCheck);
        }
        let flags = branch.uses().filter(|used| used.is_implicit()).find_map(|used| used.reg.phys());
        let test = match flags.filter(|_| !branch.reads_reg(pointer)) {
            Some(flags) => Some(test_for(branch, flags, pointer)?),
            None => None,
        };
        Ok(Self { block: block.id(), pointer, test, if_null, if_not_null })
    }
}

/// The instruction that sets `flags` for `branch` and for nothing else, from the value that `pointer` still has.
fn test_for(branch: Instr<'_>, flags: PhysReg, pointer: PhysReg) -> Result<InstrId, StayReason> {
    let function = branch.function();
    if !function.has(Properties::TRACKS_REG_LIVENESS) {
        return Err(StayReason::NoLiveIns);
    }
    if branch.block().successors().iter().any(|&to| function.block(to).has_live_in_overlapping(flags)) {
        return Err(StayReason::FlagsLiveOut);
    }
    for above in std::iter::successors(branch.prev(), |instr| instr.prev()).filter(|instr| !instr.is_debug())
    {
        if above.modifies_reg(flags) {
            let is_bundled = above.is_inside_bundle() || above.heads_bundle();
            return if is_bundled { Err(StayReason::NotANullCheck) } else { Ok(above.id()) };
        }
        if above.reads_reg(flags) || above.is_opaque() {
            return Err(StayReason::FlagsRead(above.id()));
        }
        if above.modifies_reg(pointer) {
            return Err(StayReason::PointerChanged(above.id()));
        }
    }
    Err(StayReason::NotANullCheck)
}
