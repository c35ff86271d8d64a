//! The lifetime markers and writes of the stack pointer that a load would have to pass.

use rllc_mir::{Instr, InstrId};

use crate::analysis::alias::{AliasAnalysis, StackRegion};

/// The instructions on a load's way that start or end the life of stack memory.
#[derive(Default)]
pub(super) struct StackChanges {
    regions: Vec<(StackRegion, InstrId)>,
}

impl StackChanges {
    /// No load passes more regions than this.
    const MAX_REGIONS: usize = 64;

    pub fn clear(&mut self) {
        self.regions.clear();
    }

    #[inline]
    pub fn add(&mut self, instr: Instr<'_>) {
        if let Some(region) = StackRegion::changed_by(instr)
            && self.regions.len() <= Self::MAX_REGIONS
            && self.regions.iter().all(|&(known, _)| known != region)
        {
            self.regions.push((region, instr.id()));
        }
    }

    /// An instruction that the load may not pass.
    pub fn obstacle_to(&self, load: Instr<'_>, aliases: &AliasAnalysis) -> Option<InstrId> {
        if !load.may_load() {
            return None;
        }
        let found = self.regions.iter().find(|&&(region, _)| aliases.may_access(load, region));
        found.or(self.regions.get(Self::MAX_REGIONS)).map(|&(_, id)| id)
    }
}
