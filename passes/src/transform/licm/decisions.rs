//! The record of what the pass did: counts, traces and remarks.

use rllc_mir::{Block, BlockId, Instr, MachineFunction};

use super::loops::NoPreheader;
use super::reason::{Gain, Stay};
use crate::{PassContext, Remark, RemarkKind};

pub(super) struct Decisions<'a, 'c> {
    context: &'a mut PassContext<'c>,
    counts: Counts,
}

#[derive(Default)]
struct Counts {
    hoisted: usize,
    under_low_pressure: usize,
    of_high_latency: usize,
    stores: usize,
    merged: usize,
    unfolded: usize,
    preheaders: usize,
    too_cold: usize,
}

impl<'a, 'c> Decisions<'a, 'c> {
    pub fn new(context: &'a mut PassContext<'c>) -> Self {
        Self { context, counts: Counts::default() }
    }

    fn report(&mut self, make: impl Fn() -> Remark) {
        tracing::debug!(target: "machinelicm", "{}", make().message);
        self.context.remark(RemarkKind::Passed, make);
    }

    /// `instr` is in the preheader by now.
    pub fn hoisted(&mut self, instr: Instr<'_>, from: BlockId, gain: Gain) {
        self.counts.hoisted += 1;
        self.counts.under_low_pressure += usize::from(gain == Gain::LowPressure);
        self.counts.of_high_latency += usize::from(gain == Gain::HighLatency);
        self.counts.stores += usize::from(instr.may_store());
        let message =
            || format!("hoisted {} from bb.{} to {:?}: {gain}", instr.name(), from.0, instr.block());
        self.report(|| Remark::new("Hoisted", instr.span(), message()));
    }

    pub fn merged(&mut self, instr: Instr<'_>, equal: Instr<'_>) {
        self.counts.merged += 1;
        let message =
            || format!("{} is replaced by an equal instruction in {:?}", instr.name(), equal.block());
        self.report(|| {
            Remark::new("Merged", instr.span(), message()).with_related(equal.span(), "the equal instruction")
        });
    }

    pub fn unfolded(&mut self, instr: Instr<'_>, load: Instr<'_>, rest: Instr<'_>) {
        self.counts.unfolded += 1;
        let message = || format!("unfolded {} into {} and {}", instr.name(), load.name(), rest.name());
        self.report(|| Remark::new("Unfolded", instr.span(), message()));
    }

    pub fn made_preheader(&mut self, header: Block<'_>, preheader: BlockId) {
        self.counts.preheaders += 1;
        let message = || format!("gave the loop at {header:?} a preheader, bb.{}", preheader.0);
        self.report(|| Remark::new("MadePreheader", header.span(), message()));
    }

    pub fn no_preheader(&mut self, header: Block<'_>, cause: NoPreheader) {
        let message = || format!("the loop at {header:?} has no preheader: {cause}");
        self.context.remark(RemarkKind::Missed, || Remark::new("NoPreheader", header.span(), message()));
    }

    pub fn skipped(&mut self, block: Block<'_>, reason: Stay) {
        let message = || format!("hoisting stops at {block:?}: {reason}");
        self.context.remark(RemarkKind::Missed, || Remark::new(reason.into(), block.span(), message()));
    }

    /// Only an instruction that computes a value gets a remark.
    #[inline]
    pub fn stays(&mut self, instr: Instr<'_>, reason: Stay) {
        self.counts.too_cold += usize::from(reason == Stay::HotterPreheader);
        if self.context.wants(RemarkKind::Missed)
            && instr.explicit_def_count() > 0
            && !instr.is_phi()
            && !instr.is_terminator()
        {
            self.context.remark(RemarkKind::Missed, || reason.remark(instr));
        }
    }

    pub fn finish(self, function: &MachineFunction, is_out_of_steps: bool) {
        let Self { context, counts } = self;
        context.count("instructions hoisted", counts.hoisted);
        context.count("of those hoisted under low register pressure", counts.under_low_pressure);
        context.count("of those hoisted for their latency", counts.of_high_latency);
        context.count("invariant stores hoisted", counts.stores);
        context.count("instructions replaced by one in a preheader", counts.merged);
        context.count("loads unfolded", counts.unfolded);
        context.count("preheaders made", counts.preheaders);
        context.count("instructions kept out of a hotter block", counts.too_cold);
        if is_out_of_steps {
            context.report_cap(function, "hoisting has used up its steps, and stops where it is");
        }
    }
}
