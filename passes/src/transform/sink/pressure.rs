//! A rough peak of register pressure in a block, counting only the registers that it mentions.

use rllc_mir::{Block, BlockId, Instr, MachineFunction, Reg, RegClassId, RegUnit, VReg};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::utils::budget::Budget;

/// The peaks of the blocks that were asked about. As in llc, an answer stands until the next block is
/// visited, whatever sinks meanwhile.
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
    /// Once the function has been measured this many times over, old answers stand, to keep time linear.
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
            self.limits = crate::analysis::pressure::limits::of(function);
        }
        let extra = count * function.facts().class_weight(class);
        // Where more registers are reserved than the target allows, llc's limit wraps round: there is none.
        let is_full = |&set: &u16| {
            u32::try_from(self.limits[usize::from(set)])
                .is_ok_and(|limit| peak.by_set[usize::from(set)] + extra >= limit)
        };
        function.facts().class_pressure_sets(class).iter().copied().find(is_full)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Value {
    Virtual(VReg),
    Unit(RegUnit),
}

impl Value {
    fn add_all(function: &MachineFunction, reg: Reg, values: &mut Vec<Self>) {
        values.extend(reg.virt().map(Self::Virtual));
        if let Some(reg) = reg.phys().filter(|&reg| function.is_allocatable(reg)) {
            values.extend(function.facts().reg_units(reg).map(Self::Unit));
        }
    }

    /// The sets that it counts in, each with its weight.
    fn weights(self, function: &MachineFunction) -> impl Iterator<Item = (usize, u32)> {
        let facts = function.facts();
        let (sets, weight) = match self {
            Self::Unit(unit) => (facts.unit_pressure_sets(unit), facts.unit_weight(unit)),
            Self::Virtual(reg) => function
                .class_of(reg)
                .map_or((&[][..], 0), |class| (facts.class_pressure_sets(class), facts.class_weight(class))),
        };
        sets.iter().map(move |&set| (usize::from(set), weight))
    }
}

/// The peak of each pressure set, found from the bottom up. A value that nothing below reads is live out.
pub(super) fn measure(block: Block<'_>) -> Vec<u32> {
    let function = block.function();
    let mut peak = vec![0; function.facts().pressure_set_count()];
    let mut current = peak.clone();
    let raise = |value: Value, current: &mut [u32], peak: &mut [u32]| {
        for (set, weight) in value.weights(function) {
            current[set] += weight;
            peak[set] = peak[set].max(current[set]);
        }
    };
    let lower =
        |value: Value, current: &mut [u32]| value.weights(function).for_each(|(set, n)| current[set] -= n);
    let (mut live, mut live_out) = (FxHashSet::default(), FxHashSet::default());
    let (mut read, mut written, mut dead) = (Vec::new(), Vec::new(), Vec::new());
    for instr in block.bundles().rev().filter(|instr| !instr.is_debug_or_probe()) {
        for (_, operand) in instr.bundle().flat_map(Instr::reg_operands) {
            if operand.reads() {
                Value::add_all(function, operand.reg, &mut read);
            }
            if operand.is_def() {
                Value::add_all(
                    function,
                    operand.reg,
                    if operand.is_dead() { &mut dead } else { &mut written },
                );
            }
        }
        for values in [&mut written, &mut dead] {
            values.sort_unstable();
            values.dedup();
        }
        dead.retain(|value| !live.contains(value) && written.binary_search(value).is_err());
        dead.iter().for_each(|&value| raise(value, &mut current, &mut peak));
        dead.drain(..).for_each(|value| lower(value, &mut current));
        for value in written.drain(..) {
            if live.remove(&value) {
                lower(value, &mut current);
            } else if live_out.insert(value) {
                value.weights(function).for_each(|(set, weight)| peak[set] += weight);
            }
        }
        read.drain(..)
            .filter(|&value| live.insert(value))
            .for_each(|value| raise(value, &mut current, &mut peak));
    }
    peak
}
