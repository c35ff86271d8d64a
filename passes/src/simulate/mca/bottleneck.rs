//! Bottleneck analysis: the cycles of back pressure that each cause accounts for, and the critical sequence
//! of dependences.

use std::collections::BTreeMap;

use rllc_mir::Reg;

use super::resource_manager::{ResourceTable, bits};

/// A wait that happens in no more than one iteration in this many is left out of the critical sequence.
const RARE: u64 = 10;
/// A cycle of waiting in which back pressure rose counts this much more than one that was hidden.
const PRESSURE_WEIGHT: u64 = 2;

/// What one instruction waits for in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Register(Reg),
    Memory,
    /// A unit, by its position in [`Simulation::units`](super::Simulation::units).
    Unit(u16),
}

/// One step of the critical sequence. Instructions are positions in the simulation's `instrs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub cause: Cause,
    /// How many times the wait happened.
    pub count: u64,
}

impl Link {
    /// Whether it reaches from one iteration into the next.
    pub fn is_loop_carried(&self) -> bool {
        self.from >= self.to
    }
}

/// Counts of the cycles in which back pressure rose, by cause. A cycle may have several causes.
#[derive(Clone, Debug, Default)]
pub struct Bottlenecks {
    pub pressure_cycles: u64,
    pub resource_cycles: u64,
    /// The resources that were waited for, each with its cycles.
    pub resources: Vec<(&'static str, u64)>,
    pub data_cycles: u64,
    pub register_cycles: u64,
    pub memory_cycles: u64,
    pub critical_sequence: Vec<Link>,
}

/// What delayed one dynamic instance of an instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct WaitRecord {
    /// The instruction whose result came last, why it mattered, and the cycles that it took.
    last_arrival: Option<(u32, Cause, u32)>,
    data_cycles: u32,
    pub blockers: u64,
    pub resource_cycles: u32,
}

impl WaitRecord {
    #[inline]
    pub fn waits_for(&mut self, op: usize, cause: Cause, cycles: u64) {
        self.last_arrival = Some((op as u32, cause, cycles as u32));
    }
}

/// What held the processor back in a cycle.
#[derive(Clone, Copy, Default)]
pub(super) struct Stalls {
    /// Micro-ops that entered the queues, and that left them.
    pub dispatched: u32,
    pub issued: u32,
    pub queue_is_full: bool,
    pub resources: u64,
    pub stages_are_busy: bool,
    pub registers: bool,
    pub memory: bool,
}

impl Stalls {
    /// Notes that an instruction could have issued for some cycles but for its operands.
    pub fn blame_data(&mut self, blame: &mut WaitRecord, cycles: u32) {
        blame.data_cycles = blame.data_cycles.saturating_add(cycles);
        match blame.last_arrival {
            Some((_, Cause::Memory, _)) => self.memory = true,
            _ => self.registers = true,
        }
    }
}

pub(super) struct BottleneckAnalysis {
    totals: Bottlenecks,
    cycles_by_kind: Vec<u64>,
    /// For each unit, the instruction that took it last, for how long, and when that one finishes.
    last_users: Vec<Option<(usize, u32, u64)>>,
    /// The cost and the count of each wait, by the waiting instruction, the awaited one and the cause.
    waits: BTreeMap<(usize, usize, Cause), (u64, u64)>,
}

impl BottleneckAnalysis {
    pub fn new(table: &ResourceTable) -> Self {
        Self {
            totals: Bottlenecks::default(),
            cycles_by_kind: vec![0; table.kinds.len()],
            last_users: vec![None; table.unit_count],
            waits: BTreeMap::new(),
        }
    }

    pub fn use_unit(&mut self, op: usize, unit: usize, cycles: u32, done_at: u64) {
        self.last_users[unit] = Some((op, cycles, done_at));
    }

    pub fn stall(&mut self, table: &ResourceTable, stalls: &Stalls, cycles: u64) {
        let (resources, data) =
            (stalls.resources != 0 || stalls.stages_are_busy, stalls.registers || stalls.memory);
        let totals = &mut self.totals;
        for (total, applies) in [
            (&mut totals.pressure_cycles, resources || data),
            (&mut totals.resource_cycles, resources),
            (&mut totals.data_cycles, data),
            (&mut totals.register_cycles, stalls.registers),
            (&mut totals.memory_cycles, stalls.memory),
        ] {
            *total += u64::from(applies) * cycles;
        }
        for kind in plain_kinds(table, stalls.resources) {
            self.cycles_by_kind[kind] += cycles;
        }
    }

    /// Records the waits of an instruction that is about to issue.
    pub fn blame(&mut self, table: &ResourceTable, op: usize, blame: &WaitRecord, now: u64) {
        let mut add = |from: usize, cause: Cause, cost: u64| {
            let (total_cost, count) = self.waits.entry((op, from, cause)).or_default();
            *total_cost += cost;
            *count += 1;
        };
        if let Some((from, cause, cycles @ 1..)) = blame.last_arrival {
            add(from as usize, cause, u64::from(cycles) + PRESSURE_WEIGHT * u64::from(blame.data_cycles));
        }
        for kind in plain_kinds(table, blame.blockers) {
            let kind = &table.kinds[kind];
            for unit in kind.unit_range() {
                if let Some((from, cycles, done_at)) = self.last_users[unit]
                    && done_at > now
                {
                    let cost = u64::from(cycles) + PRESSURE_WEIGHT * u64::from(blame.resource_cycles);
                    add(from, Cause::Unit(kind.first_unit as u16), cost);
                }
            }
        }
    }

    pub fn finish(self, table: &ResourceTable, op_count: usize, iterations: u32) -> Bottlenecks {
        let named = table.kinds.iter().zip(&self.cycles_by_kind).map(|(kind, &cycles)| (kind.name, cycles));
        Bottlenecks {
            resources: named.filter(|&(_, cycles)| cycles > 0).collect(),
            critical_sequence: self.critical_sequence(op_count, iterations),
            ..self.totals
        }
    }

    /// The costliest chain through one iteration, which may start in the one before and end in the one after.
    fn critical_sequence(&self, op_count: usize, iterations: u32) -> Vec<Link> {
        // For each instruction in this iteration and in the next, the best chain's cost and its last link.
        let mut best: Vec<(u64, Option<Link>)> = vec![(0, None); 2 * op_count];
        let common = self.waits.iter().filter(|(_, (_, count))| count * RARE > iterations.into());
        let links =
            common.map(|(&(to, from, cause), &(cost, count))| (Link { from, to, cause, count }, cost));
        let this_iteration = links.clone().map(|(link, cost)| (link, cost, link.to, !link.is_loop_carried()));
        let carried = links.filter(|(link, _)| link.is_loop_carried());
        for (link, cost, end, extends) in
            this_iteration.chain(carried.map(|(it, cost)| (it, cost, op_count + it.to, true)))
        {
            let total = cost + if extends { best[link.from].0 } else { 0 };
            if total > best[end].0 {
                best[end] = (total, Some(link));
            }
        }
        let last = (0..best.len()).rev().max_by_key(|&end| best[end].0);
        let earlier = |&end: &usize| {
            best[end].1.filter(|link| end >= op_count || !link.is_loop_carried()).map(|link| link.from)
        };
        let mut chain: Vec<Link> =
            std::iter::successors(last, earlier).filter_map(|end| best[end].1).collect();
        chain.reverse();
        chain
    }
}

fn plain_kinds(table: &ResourceTable, kinds: u64) -> impl Iterator<Item = usize> {
    bits(bits(kinds).fold(0, |all, kind| all | table.plain_members(kind)))
}
