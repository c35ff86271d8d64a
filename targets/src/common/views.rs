//! The tables of a target's facts that only this crate reads.

use rllc_mir::facts::TargetFacts;

use super::commuting::Swaps;
use super::memory::MemAccessTable;
use crate::{amdgpu, riscv, x86};

pub(crate) struct Views {
    pub accesses: MemAccessTable,
    pub swaps: Swaps,
    pub folds: x86::folding::Folds,
    pub unfolded_loads: x86::unfolding::UnfoldedLoads,
    pub divergence: amdgpu::uniformity::Sources,
    pub immediates: riscv::immediates::Ranges,
    pub reserved: amdgpu::registers::ReservedSets,
}

impl Views {
    /// Finding a section searches the blob's directory, so the facts keep the result.
    #[inline]
    pub fn of(facts: &'static TargetFacts) -> &'static Self {
        facts.views(|blob| Self {
            accesses: MemAccessTable::new(blob),
            swaps: Swaps::new(blob),
            folds: x86::folding::Folds::new(blob),
            unfolded_loads: x86::unfolding::UnfoldedLoads::new(blob),
            divergence: amdgpu::uniformity::Sources::new(blob),
            immediates: riscv::immediates::Ranges::new(blob),
            reserved: Default::default(),
        })
    }
}
