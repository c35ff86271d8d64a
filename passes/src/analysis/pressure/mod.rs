//! RegPressureTracker: register pressure in a region that is being scheduled from both ends.
//!
//! Only the registers that the region mentions count, each with its class's weight in each of its
//! class's pressure sets.

mod diff;
pub(crate) mod limits;
mod predict;
mod region_pressure;
mod regs;
mod weights;

pub use diff::{PressureChange, PressureDiff, RegPressureDelta};
pub use limits::allocatable_count;
pub use region_pressure::TrialPressure;
pub use regs::PhysRegIntervals;
use rllc_mir::{Instr, LaneMask, MachineFunction};
pub use weights::Weight;

use crate::analysis::liveness::{Access, Grain, LiveCursor, LiveIntervals};
use region_pressure::RegionPressure;
use regs::{LaneEffect, RegionRegisters};

/// The pressure of one region after another in one function.
#[derive(Default)]
pub struct RegPressureTracker {
    regs: RegionRegisters,
    limits: Vec<i32>,
    /// The pressure of the original order, measured from the bottom up.
    original: RegionPressure,
    top: RegionPressure,
    bottom: RegionPressure,
    /// The pressure of the registers that are live throughout, which no order can lower.
    live_through: Vec<i32>,
    /// For each set that the original order takes over its limit, its peak in the schedule so far.
    critical: Vec<Option<i32>>,
    diffs: Vec<PressureDiff>,
    is_placed: Vec<bool>,
    starts_in_region: Vec<bool>,
    effects_of_node: Vec<LaneEffect>,
    trial: TrialPressure,
}

impl RegPressureTracker {
    pub fn new(function: &MachineFunction, known: PhysRegIntervals) -> Self {
        Self { regs: RegionRegisters::new(function, known), limits: limits::of(function), ..Self::default() }
    }

    /// Starts on a region. The last of its nodes is the boundary, after which `live` stands.
    pub fn reset<'f>(
        &mut self,
        function: &MachineFunction,
        nodes: impl ExactSizeIterator<Item = Option<Instr<'f>>>,
        live: &LiveCursor,
    ) {
        let (boundary, sets) = (nodes.len() - 1, self.limits.len());
        self.regs.reset(function, nodes, live);
        let registers = self.regs.weights.len();
        refill(&mut self.diffs, boundary + 1, PressureDiff::default());
        refill(&mut self.is_placed, boundary + 1, false);
        refill(&mut self.starts_in_region, registers, false);
        refill(&mut self.live_through, sets, 0);

        self.original.reset(registers, sets);
        for node in (0..=boundary).rev() {
            self.measure(node, node == boundary);
        }
        self.top.start(&self.original.live, &self.regs.weights, sets);
        self.bottom.start(&self.original.at_edge, &self.regs.weights, sets);
        self.critical.clear();
        for (peak, limit) in self.original.peak.iter().zip(&self.limits) {
            self.critical.push((0..*peak).contains(limit).then_some(0));
        }

        let Self { regs, diffs, .. } = self;
        for register in (0..registers).filter(|&it| self.original.at_edge[it].any() && regs.is_virtual(it)) {
            let weight = regs.weights[register];
            if !self.starts_in_region[register] {
                region_pressure::add(&mut self.live_through, weight, 1);
            }
            // No reader of a live-out value is its last.
            let mut update = |node: usize| diffs[node].add(weight.sets, -weight.units);
            match regs.intervals.grain() {
                Grain::Whole => {
                    for node in regs.intervals.readers_of_live_out(register) {
                        update(node);
                    }
                }
                Grain::Lanes => {
                    for node in pure_readers(&regs.intervals, register) {
                        update(node);
                    }
                }
            }
        }
        self.is_placed[boundary] = true;
        self.recede_bottom(boundary);
    }

    /// Moves the pressure of the original order up over a node, and records the node's PressureDiff.
    fn measure(&mut self, node: usize, is_boundary: bool) {
        let Self { regs, effects_of_node, .. } = self;
        let accesses = regs.intervals.accesses(node);
        effects_of_node.clear();
        effects_of_node
            .extend(accesses.iter().map(|it| if is_boundary { regs.actual(it) } else { regs.stated(it) }));
        recede(&mut self.original, regs, accesses, effects_of_node, |_, _| {});
        for (access, effect) in
            accesses.iter().zip(&*effects_of_node).filter(|(_, effect)| effect.written.any())
        {
            let weight = regs.weights[access.register];
            self.diffs[node].add(weight.sets, -weight.units);
            self.starts_in_region[access.register] |=
                !(self.original.live[access.register] & effect.written).any();
        }
        for weight in accesses.iter().filter(|it| it.read.any()).map(|it| regs.weights[it.register]) {
            self.diffs[node].add(weight.sets, weight.units);
        }
    }

    /// Records that an instruction has moved, in any region of the function, for
    /// [`PhysRegIntervals::OnlyOnceMoved`].
    pub fn note_move(&mut self, instr: Instr<'_>) {
        self.regs.learn_from(instr);
    }

    /// Adds a node to the top of the schedule.
    pub fn place_at_top(&mut self, node: usize) {
        self.is_placed[node] = true;
        self.regs.intervals.place_at_top(node);
        let Self { regs, effects_of_node, top, .. } = self;
        let accesses = regs.intervals.accesses(node);
        effects_of_node.clear();
        effects_of_node.extend(accesses.iter().map(|access| regs.actual(access)));
        let pairs = accesses.iter().zip(&*effects_of_node);
        for (access, effect) in pairs.clone().filter(|(access, _)| access.read.any()) {
            let (register, weight) = (access.register, regs.weights[access.register]);
            let was_live = top.live[register];
            if (effect.read & !was_live).any() {
                top.discover(register, effect.read & !was_live, weight);
                top.live[register] |= effect.read;
                if !was_live.any() {
                    top.increase(weight);
                }
            }
            let ending =
                if regs.is_known(access) { regs.intervals.last_read(access) } else { LaneMask::NONE };
            top.live[register] &= !ending;
            if was_live.any() && !(was_live & !ending).any() {
                top.decrease(weight);
            }
        }
        for (access, effect) in pairs.filter(|(_, effect)| effect.written.any()) {
            if !top.live[access.register].any() {
                top.increase(regs.weights[access.register]);
            }
            top.live[access.register] |= effect.written;
        }
        bump_dead_defs(top, regs, accesses, effects_of_node);
        note_peaks(&mut self.critical, &self.diffs[node], &self.top);
    }

    /// Adds a node to the bottom of the schedule.
    pub fn place_at_bottom(&mut self, node: usize) {
        self.is_placed[node] = true;
        self.regs.intervals.place_at_bottom(node);
        self.recede_bottom(node);
        note_peaks(&mut self.critical, &self.diffs[node], &self.bottom);
    }

    /// Moves the bottom pressure up over a node, and updates the PressureDiffs. A register that becomes
    /// live here no longer adds pressure at its other uses, and one that becomes dead does so again.
    fn recede_bottom(&mut self, node: usize) {
        let Self { regs, effects_of_node, diffs, is_placed, .. } = self;
        let (intervals, accesses) = (&regs.intervals, regs.intervals.accesses(node));
        effects_of_node.clear();
        effects_of_node.extend(accesses.iter().map(|access| regs.actual(access)));
        recede(&mut self.bottom, regs, accesses, effects_of_node, |access, change| {
            let weight = regs.weights[access.register];
            let units = if change == LivenessChange::BecameDead { weight.units } else { -weight.units };
            let mut update = |reader: usize| {
                if !is_placed[reader] {
                    diffs[reader].add(weight.sets, units);
                }
            };
            match (intervals.grain(), change) {
                _ if !regs.is_virtual(access.register) => {}
                (Grain::Whole, LivenessChange::BecameDead) => {}
                (Grain::Whole, _) => {
                    for reader in intervals.readers_of_same_value(access) {
                        update(reader);
                    }
                }
                (Grain::Lanes, _) => {
                    for reader in pure_readers(intervals, access.register) {
                        update(reader);
                    }
                }
            }
        });
    }

    pub fn intervals(&self) -> &LiveIntervals {
        &self.regs.intervals
    }

    /// Whether a register of the [intervals](Self::intervals) is live after the region.
    pub fn is_live_out(&self, register: usize) -> bool {
        self.original.at_edge[register].any()
    }

    /// How many units each set has for allocation.
    pub fn limits(&self) -> &[i32] {
        &self.limits
    }

    /// The peak of each set in the original order.
    pub fn original_peaks(&self) -> &[i32] {
        &self.original.peak
    }

    /// The pressure of each set below the top of the schedule.
    pub fn at_top(&self) -> &[i32] {
        &self.top.current
    }

    /// The pressure of each set above the bottom of the schedule.
    pub fn at_bottom(&self) -> &[i32] {
        &self.bottom.current
    }

    /// How the pressure would change if a node went to the bottom now.
    pub fn diff(&self, node: usize) -> &PressureDiff {
        &self.diffs[node]
    }
}

/// What happens to a register from below an instruction to above it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LivenessChange {
    BecameDead,
    BecameLive,
}

/// Moves the pressure from below a node to above it.
#[inline]
fn recede(
    pressure: &mut RegionPressure,
    regs: &RegionRegisters,
    accesses: &[Access],
    effects_of_node: &[LaneEffect],
    mut on_change: impl FnMut(&Access, LivenessChange),
) {
    bump_dead_defs(pressure, regs, accesses, effects_of_node);
    let pairs = accesses.iter().zip(effects_of_node);
    for (access, effect) in pairs.clone().filter(|(_, effect)| effect.written.any()) {
        let (register, weight) = (access.register, regs.weights[access.register]);
        let unexpected = effect.written & !pressure.live[register];
        if unexpected.any() {
            pressure.discover(register, unexpected, weight);
            region_pressure::add(&mut pressure.current, weight, 1);
        }
        pressure.live[register] &= !effect.written;
        if !pressure.live[register].any() {
            pressure.decrease(weight);
            on_change(access, LivenessChange::BecameDead);
        }
    }
    for (access, effect) in pairs.filter(|(_, effect)| effect.read.any()) {
        let (register, weight) = (access.register, regs.weights[access.register]);
        if !pressure.live[register].any() {
            on_change(access, LivenessChange::BecameLive);
            let outliving = regs.intervals.live_through(access);
            if outliving.any() && regs.is_known(access) {
                pressure.discover(register, outliving, weight);
            }
            pressure.increase(weight);
        }
        pressure.live[register] |= effect.read;
    }
}

/// Raises the peaks by a node's dead definitions, which are all live together for a moment.
#[inline]
fn bump_dead_defs(
    pressure: &mut RegionPressure,
    regs: &RegionRegisters,
    accesses: &[Access],
    effects_of_node: &[LaneEffect],
) {
    if !effects_of_node.iter().any(|effect| effect.is_dead_def) {
        return;
    }
    let dead_defs = accesses.iter().zip(effects_of_node).filter(|(_, effect)| effect.is_dead_def);
    for step in [RegionPressure::increase, RegionPressure::decrease] {
        for (access, _) in dead_defs.clone() {
            if !pressure.live[access.register].any() {
                step(pressure, regs.weights[access.register]);
            }
        }
    }
}

fn note_peaks(critical: &mut [Option<i32>], diff: &PressureDiff, pressure: &RegionPressure) {
    for set in diff.changes().map(|change| usize::from(change.set)) {
        critical[set] = critical[set].map(|peak| peak.max(pressure.peak[set]));
    }
}

/// The nodes that read a register without writing it.
fn pure_readers(intervals: &LiveIntervals, register: usize) -> impl Iterator<Item = usize> {
    intervals.accesses_of(register).filter(|it| it.read.any() && !it.written.any()).map(|access| access.node)
}

fn refill<T: Clone>(buffer: &mut Vec<T>, len: usize, value: T) {
    buffer.clear();
    buffer.resize(len, value);
}
