//! Register pressure in a region that is being scheduled from both ends.
//!
//! Only the registers that the region mentions count, each with its class's weight in each of its
//! class's pressure sets.

mod diff;
mod effects;
mod gauge;
pub(crate) mod limits;
mod predict;
mod weights;

pub use diff::{Change, Delta, Diff};
pub use effects::PhysRegIntervals;
pub use gauge::Trial;
pub use limits::allocatable_count;
use rllc_mir::{Instr, LaneMask, MachineFunction};
pub use weights::Weight;

use crate::analysis::liveness::{Access, Grain, Intervals, LiveCursor};
use effects::{Effect, Effects};
use gauge::Gauge;

/// The pressure of one region after another in one function.
#[derive(Default)]
pub struct Pressure {
    effects: Effects,
    limits: Vec<i32>,
    /// The original order, measured from the bottom up.
    original: Gauge,
    top: Gauge,
    bottom: Gauge,
    /// The pressure of the registers that are live throughout, which no order can lower.
    live_through: Vec<i32>,
    /// For each set that the original order takes over its limit, its peak in the schedule so far.
    critical: Vec<Option<i32>>,
    diffs: Vec<Diff>,
    is_placed: Vec<bool>,
    starts_in_region: Vec<bool>,
    effects_of_node: Vec<Effect>,
    trial: Trial,
}

impl Pressure {
    pub fn new(function: &MachineFunction, known: PhysRegIntervals) -> Self {
        Self { effects: Effects::new(function, known), limits: limits::of(function), ..Self::default() }
    }

    /// Starts on a region. The last of its nodes is the boundary, after which `live` stands.
    pub fn reset<'f>(
        &mut self,
        function: &MachineFunction,
        nodes: impl ExactSizeIterator<Item = Option<Instr<'f>>>,
        live: &LiveCursor,
    ) {
        let (boundary, sets) = (nodes.len() - 1, self.limits.len());
        self.effects.reset(function, nodes, live);
        let registers = self.effects.weights.len();
        refill(&mut self.diffs, boundary + 1, Diff::default());
        refill(&mut self.is_placed, boundary + 1, false);
        refill(&mut self.starts_in_region, registers, false);
        refill(&mut self.live_through, sets, 0);

        self.original.reset(registers, sets);
        (0..=boundary).rev().for_each(|node| self.measure(node, node == boundary));
        self.top.start(&self.original.live, &self.effects.weights, sets);
        self.bottom.start(&self.original.at_edge, &self.effects.weights, sets);
        self.critical.clear();
        self.critical.extend(
            self.original.peak.iter().zip(&self.limits).map(|(peak, limit)| (peak > limit).then_some(0)),
        );

        let Self { effects, diffs, .. } = self;
        for register in (0..registers).filter(|&it| self.original.at_edge[it].any() && effects.is_virtual(it))
        {
            let weight = effects.weights[register];
            if !self.starts_in_region[register] {
                gauge::add(&mut self.live_through, weight, 1);
            }
            let no_longer_last = |node: usize| diffs[node].add(weight.sets, -weight.units);
            match effects.intervals.grain() {
                Grain::Whole => effects.intervals.readers_of_live_out(register).for_each(no_longer_last),
                Grain::Lanes => pure_readers(&effects.intervals, register).for_each(no_longer_last),
            }
        }
        self.is_placed[boundary] = true;
        self.raise_bottom(boundary);
    }

    /// Takes the gauge of the original order up over a node, and records the node's diff.
    fn measure(&mut self, node: usize, is_boundary: bool) {
        let Self { effects, effects_of_node, .. } = self;
        let accesses = effects.intervals.accesses(node);
        effects_of_node.clear();
        effects_of_node.extend(
            accesses.iter().map(|it| if is_boundary { effects.actual(it) } else { effects.stated(it) }),
        );
        step_up(&mut self.original, effects, accesses, effects_of_node, |_, _| {});
        for (access, effect) in
            accesses.iter().zip(&*effects_of_node).filter(|(_, effect)| effect.written.any())
        {
            let weight = effects.weights[access.register];
            self.diffs[node].add(weight.sets, -weight.units);
            self.starts_in_region[access.register] |=
                !(self.original.live[access.register] & effect.written).any();
        }
        for weight in accesses.iter().filter(|it| it.read.any()).map(|it| effects.weights[it.register]) {
            self.diffs[node].add(weight.sets, weight.units);
        }
    }

    /// Takes note that an instruction had to move, in any region of the function.
    pub fn note_move(&mut self, instr: Instr<'_>) {
        self.effects.learn_from(instr);
    }

    /// Adds a node to the top of the schedule.
    pub fn place_at_top(&mut self, node: usize) {
        self.is_placed[node] = true;
        self.effects.intervals.place_at_top(node);
        let Self { effects, effects_of_node, top, .. } = self;
        let accesses = effects.intervals.accesses(node);
        effects_of_node.clear();
        effects_of_node.extend(accesses.iter().map(|access| effects.actual(access)));
        let pairs = accesses.iter().zip(&*effects_of_node);
        for (access, effect) in pairs.clone().filter(|(access, _)| access.read.any()) {
            let (register, weight) = (access.register, effects.weights[access.register]);
            let was_live = top.live[register];
            if (effect.read & !was_live).any() {
                top.discover(register, effect.read & !was_live, weight);
                top.live[register] |= effect.read;
                if !was_live.any() {
                    top.raise(weight);
                }
            }
            let ending =
                if effects.is_known(access) { effects.intervals.last_read(access) } else { LaneMask::NONE };
            top.live[register] &= !ending;
            if was_live.any() && !(was_live & !ending).any() {
                top.lower(weight);
            }
        }
        for (access, effect) in pairs.filter(|(_, effect)| effect.written.any()) {
            if !top.live[access.register].any() {
                top.raise(effects.weights[access.register]);
            }
            top.live[access.register] |= effect.written;
        }
        flash_discarded(top, effects, accesses, effects_of_node);
        note_peaks(&mut self.critical, &self.diffs[node], &self.top);
    }

    /// Adds a node to the bottom of the schedule.
    pub fn place_at_bottom(&mut self, node: usize) {
        self.is_placed[node] = true;
        self.effects.intervals.place_at_bottom(node);
        self.raise_bottom(node);
        note_peaks(&mut self.critical, &self.diffs[node], &self.bottom);
    }

    /// Takes the bottom gauge up over a node. A register that becomes live there no longer adds
    /// pressure at its other readers; one that dies does so again.
    fn raise_bottom(&mut self, node: usize) {
        let Self { effects, effects_of_node, diffs, is_placed, .. } = self;
        let (intervals, accesses) = (&effects.intervals, effects.intervals.accesses(node));
        effects_of_node.clear();
        effects_of_node.extend(accesses.iter().map(|access| effects.actual(access)));
        step_up(&mut self.bottom, effects, accesses, effects_of_node, |access, turn| {
            let weight = effects.weights[access.register];
            let units = if turn == Turn::Died { weight.units } else { -weight.units };
            let update = |reader: usize| {
                if !is_placed[reader] {
                    diffs[reader].add(weight.sets, units);
                }
            };
            match (intervals.grain(), turn) {
                _ if !effects.is_virtual(access.register) => {}
                (Grain::Whole, Turn::Died) => {}
                (Grain::Whole, _) => intervals.fellow_readers(access).for_each(update),
                (Grain::Lanes, _) => pure_readers(intervals, access.register).for_each(update),
            }
        });
    }

    pub fn intervals(&self) -> &Intervals {
        &self.effects.intervals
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
    pub fn diff(&self, node: usize) -> &Diff {
        &self.diffs[node]
    }
}

/// What happens to a register from below an instruction to above it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    Died,
    Born,
}

/// Moves a gauge from below a node to above it.
#[inline]
fn step_up(
    gauge: &mut Gauge,
    effects: &Effects,
    accesses: &[Access],
    effects_of_node: &[Effect],
    mut on_turn: impl FnMut(&Access, Turn),
) {
    flash_discarded(gauge, effects, accesses, effects_of_node);
    let pairs = accesses.iter().zip(effects_of_node);
    for (access, effect) in pairs.clone().filter(|(_, effect)| effect.written.any()) {
        let (register, weight) = (access.register, effects.weights[access.register]);
        let unexpected = effect.written & !gauge.live[register];
        if unexpected.any() {
            gauge.discover(register, unexpected, weight);
            gauge::add(&mut gauge.current, weight, 1);
        }
        gauge.live[register] &= !effect.written;
        if !gauge.live[register].any() {
            gauge.lower(weight);
            on_turn(access, Turn::Died);
        }
    }
    for (access, effect) in pairs.filter(|(_, effect)| effect.read.any()) {
        let (register, weight) = (access.register, effects.weights[access.register]);
        if !gauge.live[register].any() {
            on_turn(access, Turn::Born);
            let outliving = effects.intervals.live_through(access);
            if outliving.any() && effects.is_known(access) {
                gauge.discover(register, outliving, weight);
            }
            gauge.raise(weight);
        }
        gauge.live[register] |= effect.read;
    }
}

/// Counts a node's unread results, which are all live together for a moment.
#[inline]
fn flash_discarded(gauge: &mut Gauge, effects: &Effects, accesses: &[Access], effects_of_node: &[Effect]) {
    let discarded = accesses.iter().zip(effects_of_node).filter(|(_, effect)| effect.is_discarded);
    for step in [Gauge::raise, Gauge::lower] {
        for (access, _) in discarded.clone() {
            if !gauge.live[access.register].any() {
                step(gauge, effects.weights[access.register]);
            }
        }
    }
}

fn note_peaks(critical: &mut [Option<i32>], diff: &Diff, gauge: &Gauge) {
    for set in diff.changes().map(|change| usize::from(change.set)) {
        critical[set] = critical[set].map(|peak| peak.max(gauge.peak[set]));
    }
}

/// The nodes that read a register without writing it.
fn pure_readers(intervals: &Intervals, register: usize) -> impl Iterator<Item = usize> {
    intervals.accesses_of(register).filter(|it| it.read.any() && !it.written.any()).map(|access| access.node)
}

fn refill<T: Clone>(buffer: &mut Vec<T>, len: usize, value: T) {
    buffer.clear();
    buffer.resize(len, value);
}
