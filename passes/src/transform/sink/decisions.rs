//! The record of what the pass did: counts, traces and remarks.

use std::collections::BTreeSet;

use rllc_mir::{Block, BlockId, Instr, InstrId, MachineFunction};
use rustc_hash::FxHashMap;

use super::reason::Stay;
use crate::utils::budget::ROUGH_FREQUENCIES;
use crate::{PassContext, Remark, RemarkKind};

/// The short cuts that keep extreme functions fast. They may change the output, but never its meaning.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cap {
    Steps,
    Stores,
    CopyChain,
    Pressure,
    Frequencies,
}

impl Cap {
    fn consequence(self) -> &'static str {
        match self {
            Self::Steps => "sinking has used up its steps, and stops where it is",
            Self::Stores => "a load is compared with only the most telling of many stores",
            Self::CopyChain => "a long chain of copies is removed at once",
            Self::Pressure => "register pressure is no longer measured after each move",
            Self::Frequencies => ROUGH_FREQUENCIES,
        }
    }
}

pub(super) struct Decisions<'a, 'c> {
    context: &'a mut PassContext<'c>,
    sunk: usize,
    coalesced: usize,
    folded: usize,
    split: usize,
    repeated: usize,
    caps: BTreeSet<Cap>,
    /// If missed remarks are wanted, the latest reason of each instruction, or none once it has moved.
    reasons: Option<FxHashMap<InstrId, Option<Stay>>>,
}

impl<'a, 'c> Decisions<'a, 'c> {
    pub fn new(context: &'a mut PassContext<'c>) -> Self {
        let reasons = context.wants(RemarkKind::Missed).then(FxHashMap::default);
        Self {
            context,
            sunk: 0,
            coalesced: 0,
            folded: 0,
            split: 0,
            repeated: 0,
            caps: BTreeSet::new(),
            reasons,
        }
    }

    /// A number that rises with every change.
    pub fn changes(&self) -> usize {
        self.sunk + self.coalesced + self.folded + self.split
    }

    fn report(&mut self, make: impl Fn() -> Remark) {
        tracing::debug!(target: "machine-sink", "{}", make().message);
        self.context.remark(RemarkKind::Passed, make);
    }

    pub fn sunk(&mut self, instr: Instr<'_>, to: BlockId) {
        self.sunk += 1;
        if let Some(reasons) = &mut self.reasons {
            reasons.insert(instr.id(), None);
        }
        let message = || format!("sank {} from {:?} to bb.{}", instr.name(), instr.block(), to.0);
        self.report(|| Remark::new("Sunk", instr.span(), message()));
    }

    pub fn coalesced(&mut self, copy: Instr<'_>) {
        self.coalesced += 1;
        self.report(|| {
            Remark::new("Coalesced", copy.span(), "removed a COPY that was the only use of its source")
        });
    }

    pub fn folded(&mut self, instr: Instr<'_>, users: impl Iterator<Item = InstrId> + Clone) {
        self.folded += 1;
        self.report(|| {
            let remark =
                Remark::new("Folded", instr.span(), format!("folded {} into its users", instr.name()));
            users.clone().fold(remark, |remark, user| {
                remark.with_related(instr.function().instr(user).span(), "folded into this")
            })
        });
    }

    pub fn split(&mut self, from: Block<'_>, middle: BlockId, to: BlockId) {
        self.split += 1;
        let message =
            || format!("split the edge from {from:?} to bb.{} with a new block, bb.{}", to.0, middle.0);
        self.report(|| Remark::new("SplitEdge", from.span(), message()));
    }

    pub fn repeated(&mut self, instr: Instr<'_>, to: BlockId) {
        self.repeated += 1;
        let message = || format!("repeated {} in bb.{}, inside the cycle that uses it", instr.name(), to.0);
        self.report(|| Remark::new("SunkIntoCycle", instr.span(), message()));
    }

    pub fn reached(&mut self, cap: Cap) {
        self.caps.insert(cap);
    }

    #[inline]
    pub fn stays(&mut self, id: InstrId, reason: Stay) {
        if let Some(reasons) = &mut self.reasons
            && let Some(latest) = reasons.entry(id).or_insert(Some(reason))
        {
            *latest = reason;
        }
    }

    /// Gives one reason to the instructions of a block whose results are needed only elsewhere.
    pub fn all_stay(&mut self, block: Block<'_>, reason: Stay) {
        if self.reasons.is_none() {
            return;
        }
        let is_needed_here =
            |reg| block.function().uses_of(reg).any(|used| used.instr.block_id() == block.id());
        for instr in
            block.bundles().filter(|instr| !instr.defs().filter_map(|def| def.reg.virt()).any(is_needed_here))
        {
            self.stays(instr.id(), reason);
        }
    }

    /// Reports the counts, and why each instruction that computes a value and never moved stayed.
    pub fn finish(self, function: &MachineFunction) {
        self.context.count("instructions sunk", self.sunk);
        self.context.count("copies coalesced", self.coalesced);
        self.context.count("instructions folded", self.folded);
        self.context.count("critical edges split", self.split);
        self.context.count("instructions repeated in cycles", self.repeated);
        for cap in self.caps.iter() {
            self.context.report_cap(function, cap.consequence());
        }
        let Some(reasons) = self.reasons else { return };
        let computes = |instr: &Instr<'_>| {
            !instr.is_phi() && !instr.is_terminator() && instr.defs().any(|def| def.reg.is_virtual())
        };
        for instr in function.instrs().filter(computes) {
            if let Some(Some(reason)) = reasons.get(&instr.id()) {
                self.context.remark(RemarkKind::Missed, || reason.remark(instr));
            }
        }
    }
}
