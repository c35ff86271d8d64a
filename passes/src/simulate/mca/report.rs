//! The result of a simulation.

use rllc_mir::Instr;
use rllc_mir::sched_model::Timing;

use super::bottleneck::Bottlenecks;
use super::statistics::Statistics;

/// The cycles in which one run of an instruction reached each step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Times {
    /// Its position among all the instructions that ran.
    pub sequence: u64,
    pub dispatched: u64,
    /// When its operands had arrived.
    pub ready: u64,
    /// When its first micro-op issued.
    pub issued: u64,
    pub executed: u64,
    pub retired: u64,
}

/// One unit of a resource that is not a group.
#[derive(Clone, Copy, Debug)]
pub struct Unit {
    pub resource: &'static str,
    /// The resource's position among those that are not groups.
    pub resource_number: usize,
    /// Which of the resource's units this is, if it has several.
    pub instance: Option<u32>,
}

/// An instruction that was simulated.
#[derive(Clone, Debug)]
pub struct InstrInfo<'f> {
    pub instr: Instr<'f>,
    /// The model has nothing on it, so it was given one micro-op, no unit and a default latency.
    pub lacks_data: bool,
    /// It was charged the latency of a call.
    pub is_call: bool,
    pub timing: Option<Timing>,
    pub micro_ops: u32,
    /// With the cycles that any operand needs to reach its unit.
    pub latency: u32,
    /// The cycles between independent runs of this instruction alone.
    pub reciprocal_throughput: f64,
    /// For each unit, the cycles for which all runs of this instruction used it.
    pub unit_cycles: Vec<u64>,
}

/// The result of a simulation.
#[derive(Clone, Debug)]
pub struct Simulation<'f> {
    pub iterations: u32,
    /// How many instructions retired.
    pub retired: u64,
    pub cycles: u64,
    pub micro_ops: u64,
    pub width: u32,
    /// The cycles that an iteration needs even if nothing depends on anything.
    pub reciprocal_throughput: f64,
    /// Those of the instructions that take part: not PHIs, bundle headers or what emits no code.
    pub instrs: Vec<InstrInfo<'f>>,
    /// None for a model that has only itineraries.
    pub units: Vec<Unit>,
    /// In the order in which the instructions were settled, which is program order.
    pub timeline: Vec<Times>,
    /// Whether dispatch ever waited for the back end. It is taken to have on an in-order processor.
    pub has_stalled: bool,
    pub bottlenecks: Option<Bottlenecks>,
    pub statistics: Option<Statistics>,
}
