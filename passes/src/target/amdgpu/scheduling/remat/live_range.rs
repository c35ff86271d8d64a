//! Where a register with one definition and one user is live. Moving the definition down to the user
//! crosses exactly that.

use rllc_mir::analysis::MidBlockEdges;
use rllc_mir::{BlockId, Instr};
use rustc_hash::FxHashSet;

use crate::transform::sched::Region;
use crate::utils::budget::Budget;

pub(super) struct LiveRange<'f> {
    pub def: Instr<'f>,
    pub user: Instr<'f>,
    /// The blocks that it is live into. The definition's is never one of them.
    live_in: FxHashSet<BlockId>,
    /// Whether the user can run again without the definition.
    outlives_user: bool,
}

impl<'f> LiveRange<'f> {
    /// There is none if some path reaches the user without the definition, or if the budget runs out.
    pub fn of(def: Instr<'f>, user: Instr<'f>, edges: &MidBlockEdges, budget: &Budget) -> Option<Self> {
        let mut range = Self { def, user, live_in: FxHashSet::default(), outlives_user: false };
        if def.block_id() == user.block_id() {
            return def.comes_before(user).then_some(range);
        }
        let function = def.function();
        let entry = function.blocks().next()?.id();
        let mut pending = vec![user.block_id()];
        range.live_in.insert(user.block_id());
        while let Some(block) = pending.pop().map(|id| function.block(id)) {
            budget.spend(1 + block.predecessors().len()).ok()?;
            if block.id() == entry || block.predecessors().is_empty() {
                return None;
            }
            for &from in block.predecessors() {
                range.outlives_user |= from == user.block_id();
                if from == def.block_id() {
                    if block.is_mid_block_edge_target() && edges.exit_before(def).is_some() {
                        return None;
                    }
                } else if range.live_in.insert(from) {
                    pending.push(from);
                }
            }
        }
        Some(range)
    }

    /// Every block that has a part of the range.
    pub fn blocks(&self) -> impl Iterator<Item = BlockId> {
        self.live_in.iter().copied().chain([self.def.block_id()])
    }

    pub fn is_live_after(&self, instr: Instr<'_>) -> bool {
        let block = instr.block_id();
        let has_started =
            self.live_in.contains(&block) || block == self.def.block_id() && !instr.comes_before(self.def);
        has_started && (block != self.user.block_id() || self.outlives_user || instr.comes_before(self.user))
    }

    pub fn is_live_into(&self, region: Region) -> bool {
        match region.above {
            Some(above) => self.is_live_after(self.def.function().instr(above)),
            None => self.live_in.contains(&region.block),
        }
    }
}
