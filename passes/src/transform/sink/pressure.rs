//! A rough peak of register pressure in a block, counting only the registers that it mentions.

use rllc_mir::{Block, BlockId, Instr, MachineFunction, Reg, RegClassId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::liveness::{VirtRegOrUnit, allocatable_units};
use crate::analysis::pressure::{Weight, limits};
use crate::utils::budget::Budget;

/// The cached peaks of the blocks that were asked about.
///
/// LLC-QUIRK: an answer stands until the next block is visited, whatever sinks meanwhile.
#[derive(Default)]
pub(super) struct Pressures {
    peaks: FxHashMap<BlockId, Peak>,
    /// By pressure set; empty until the first question.
    limits: Vec<i32>,
    visit: u32,
    /// Made at the first question. A step is one instruction measured.
    budget: Option<Budget>,
    has_given_stale_answer: bool,
}

struct Peak {
    by_set: Vec<u32>,
    last_asked_in: u32,
    is_stale: bool,
}

impl Pressures {
    /// Once this many times the size of the function has been measured, stale answers stand, to keep the
    /// time linear.
    const MEASURE_LIMIT: usize = 256;

    pub fn start_block(&mut self) {
        self.visit += 1;
    }

    pub fn has_given_stale_answer(&self) -> bool {
        self.has_given_stale_answer
    }

    pub fn changed(&mut self, block: BlockId) {
        if let Some(peak) = self.peaks.get_mut(&block) {
            peak.is_stale = true;
        }
    }

    /// A pressure set that would reach its limit in `block` with `count` more registers of a class.
    pub fn full_set(&mut self, block: Block<'_>, class: RegClassId, count: u32) -> Option<u16> {
        let (function, visit) = (block.function(), self.visit);
        let unmeasured = || Peak { by_set: Vec::new(), last_asked_in: visit, is_stale: true };
        let peak = self.peaks.entry(block.id()).or_insert_with(unmeasured);
        let budget = self.budget.get_or_insert_with(|| Budget::new(function, 0, Self::MEASURE_LIMIT));
        if peak.by_set.is_empty() || peak.is_stale && peak.last_asked_in != visit {
            let size = || block.instrs().filter(|instr| !instr.is_debug()).count();
            if peak.by_set.is_empty() || !budget.has_run_out() && budget.spend(size()).is_ok() {
                (peak.by_set, peak.is_stale) = (measure(block), false);
            } else {
                self.has_given_stale_answer = true;
            }
        }
        peak.last_asked_in = visit;
        if self.limits.is_empty() {
            self.limits = limits::of(function);
        }
        let weight = Weight::of_class(function.facts(), class);
        let extra = count * weight.units as u32;
        let is_full = |&set: &u16| {
            u32::try_from(self.limits[usize::from(set)])
                .is_ok_and(|limit| peak.by_set[usize::from(set)] + extra >= limit)
        };
        weight.sets.iter().copied().find(is_full)
    }
}

/// Appends a virtual register, or the units of an allocatable physical one.
fn push_tracked(function: &MachineFunction, reg: Reg, values: &mut Vec<VirtRegOrUnit>) {
    if let Some(reg) = reg.virt() {
        values.push(VirtRegOrUnit::Virtual(reg));
    } else if let Some(reg) = reg.phys() {
        values.extend(allocatable_units(function, reg).map(VirtRegOrUnit::Unit));
    }
}

/// The pressure sets that a register counts in, each with its weight.
fn weights(function: &MachineFunction, value: VirtRegOrUnit) -> impl Iterator<Item = (usize, u32)> {
    let Weight { units, sets } = Weight::of(function, value);
    sets.iter().map(move |&set| (usize::from(set), units as u32))
}

/// The peak of each pressure set, found from the bottom up. A value that nothing below reads is live out.
pub(super) fn measure(block: Block<'_>) -> Vec<u32> {
    let function = block.function();
    let mut peak = vec![0; function.facts().pressure_set_count()];
    let mut current = peak.clone();
    let raise = |value: VirtRegOrUnit, current: &mut [u32], peak: &mut [u32]| {
        for (set, weight) in weights(function, value) {
            current[set] += weight;
            peak[set] = peak[set].max(current[set]);
        }
    };
    let lower = |value: VirtRegOrUnit, current: &mut [u32]| {
        for (set, weight) in weights(function, value) {
            current[set] -= weight;
        }
    };
    let (mut live, mut live_out) = (FxHashSet::default(), FxHashSet::default());
    let (mut read, mut written, mut dead) = (Vec::new(), Vec::new(), Vec::new());
    for instr in block.bundles().rev().filter(|instr| !instr.is_debug_or_probe()) {
        for (_, operand) in instr.bundle().flat_map(Instr::reg_operands) {
            if operand.reads() {
                push_tracked(function, operand.reg, &mut read);
            }
            if operand.is_def() {
                push_tracked(function, operand.reg, if operand.is_dead() { &mut dead } else { &mut written });
            }
        }
        for values in [&mut written, &mut dead] {
            values.sort_unstable();
            values.dedup();
        }
        dead.retain(|value| !live.contains(value) && written.binary_search(value).is_err());
        for &value in &dead {
            raise(value, &mut current, &mut peak);
        }
        for value in dead.drain(..) {
            lower(value, &mut current);
        }
        for value in written.drain(..) {
            if live.remove(&value) {
                lower(value, &mut current);
            } else if live_out.insert(value) {
                for (set, weight) in weights(function, value) {
                    peak[set] += weight;
                }
            }
        }
        for value in read.drain(..) {
            if live.insert(value) {
                raise(value, &mut current, &mut peak);
            }
        }
    }
    peak
}
