//! Where a value is used, summed up so that testing a destination takes constant time.

use rllc_mir::analysis::DominatorTree;
use rllc_mir::{BlockId, InstrId, MachineFunction, VReg};
use rustc_hash::FxHashMap;

/// A use, with the block at whose end or in which it needs the value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Site {
    /// The block's position in the dominator tree's pre-order.
    pub position: u32,
    pub block: BlockId,
    pub user: InstrId,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Uses {
    /// The first and last reachable uses in pre-order: what dominates both dominates all.
    pub extremes: Option<(Site, Site)>,
    /// The first that is not a PHI.
    pub first_direct: Option<Site>,
    /// The edge, if every use is a PHI's input along the same one.
    pub phi_edge: Option<(BlockId, BlockId)>,
}

impl Uses {
    pub fn are_dominated_by(&self, block: BlockId, dominators: &DominatorTree) -> bool {
        self.extremes.is_none_or(|(first, last)| {
            dominators.dominates(block, first.block) && dominators.dominates(block, last.block)
        })
    }
}

/// Keeps the summaries of values with many uses, which may sink many steps.
#[derive(Default)]
pub(super) struct UseCache(FxHashMap<VReg, Uses>);

impl UseCache {
    const WORTH_KEEPING: usize = 16;

    /// The uses of a value that is defined in `home`, or else an instruction of that block that uses it.
    pub fn outside(
        &mut self,
        function: &MachineFunction,
        dominators: &DominatorTree,
        reg: VReg,
        home: BlockId,
    ) -> Result<Uses, InstrId> {
        if let Some(known) = self.0.get(&reg) {
            return known
                .first_direct
                .filter(|site| site.block == home)
                .map_or(Ok(*known), |site| Err(site.user));
        }
        let (mut uses, mut count) = (Uses::default(), 0);
        for used in function.uses_of(reg) {
            let (user, user_block) = (used.instr.id(), used.instr.block_id());
            let incoming = used.incoming_block();
            if incoming.is_none() && user_block == home {
                return Err(user);
            }
            let edge = incoming.map(|from| (from, user_block));
            uses.phi_edge = edge.filter(|_| count == 0 || uses.phi_edge == edge);
            count += 1;
            let block = incoming.unwrap_or(user_block);
            let Some(position) = dominators.position(block) else { continue };
            let site = Site { position, block, user };
            uses.extremes =
                Some(uses.extremes.map_or((site, site), |(first, last)| (first.min(site), last.max(site))));
            if incoming.is_none() {
                uses.first_direct = Some(uses.first_direct.map_or(site, |first| first.min(site)));
            }
        }
        if count >= Self::WORTH_KEEPING {
            self.0.insert(reg, uses);
        }
        Ok(uses)
    }

    pub fn forget(&mut self, reg: VReg) {
        self.0.remove(&reg);
    }

    pub fn clear(&mut self) {
        // Emptying in place would cost the table's whole capacity each time.
        *self = Self::default();
    }
}
