//! Schedules a function for occupancy, which its worst region decides.
//!
//! Every region is scheduled for the occupancy that the function starts with. Those that then spill
//! or hold the occupancy down are tried again without clusters, for one more wave. If the occupancy
//! has still fallen, the regions that were held to the old one get the room that the new one leaves.
//! A schedule that costs waves or adds spills is dropped.

use std::sync::Arc;

use rllc_mir::{Instr, MachineFunction};
use rllc_targets::amdgpu::function_info::Info;
use rllc_targets::amdgpu::limits::{occupancy_range, waves_per_unit};
use rllc_targets::classes;

use super::strategy::{Occupancy, PerFile};
use super::usage::{Capacity, Usage};
use crate::analysis::pressure::allocatable_count;
use crate::transform::sched::{EdgeKind, Graph, NodeId, Region, Scheduler};
use crate::{PassContext, Remark, RemarkKind};

classes!(amdgpu: SGPR_32, VGPR_32);

/// The registers kept clear below each limit, since the pressure that a strategy sees is rough.
const MARGIN: u32 = 3;
const UNCLUSTERED_MARGIN: u32 = 10;
/// A function that waits for memory anyway may fall to this many waves for a better schedule.
const MEMORY_BOUND_WAVES: u32 = 4;
/// The percentage of idle cycles that is forgiven a schedule without clusters.
const IDLE_ALLOWANCE: u64 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    First,
    Unclustered,
    Relaxed,
}

struct RegionState {
    region: Region,
    usage: Usage,
    met_limit: bool,
    spills: bool,
}

struct Stages<'a, 'c> {
    scheduler: &'a mut Scheduler,
    function: &'a mut MachineFunction,
    context: &'a mut PassContext<'c>,
    strategy: Occupancy,
    capacity: Capacity,
    allocatable: PerFile<u32>,
    /// The waves that every region so far allows.
    waves: u32,
    /// The waves to schedule for, which the function's info records.
    aim: u32,
    /// The most waves that work-group sizes and local memory allow.
    ceiling: u32,
    fewest_waves: u32,
    waits_for_memory: bool,
}

pub(super) fn schedule(
    scheduler: &mut Scheduler,
    function: &mut MachineFunction,
    context: &mut PassContext<'_>,
) {
    let Some(mut info) = function.info::<Info>().cloned() else { return };
    let wanted = waves_per_unit(function);
    let count = |class| allocatable_count(function, class) as u32;
    let mut stages = Stages {
        strategy: Occupancy::new(function, &scheduler.model, &scheduler.plan),
        capacity: Capacity::of(function),
        allocatable: PerFile { scalar: count(SGPR_32), vector: count(VGPR_32) },
        waves: info.occupancy,
        aim: info.occupancy,
        ceiling: *occupancy_range(function).end(),
        fewest_waves: *wanted.start(),
        waits_for_memory: info.memory_bound || info.wave_limiter,
        scheduler,
        function,
        context,
    };
    let mut regions = Vec::new();
    for region in Scheduler::regions(stages.function).into_iter().filter(|region| region.size > 1) {
        let mut state =
            RegionState { region, usage: stages.usage(region, false), met_limit: false, spills: false };
        stages.attempt(&mut state, Stage::First);
        regions.push(state);
    }
    if regions.iter().any(|state| state.met_limit) {
        stages.retry_unclustered(&mut regions, *wanted.end());
    }
    if stages.waves < info.occupancy {
        regions
            .iter_mut()
            .filter(|state| state.met_limit)
            .for_each(|state| stages.attempt(state, Stage::Relaxed));
    }
    if stages.aim != info.occupancy {
        info.occupancy = stages.aim;
        function.set_info(Arc::new(info));
    }
}

impl Stages<'_, '_> {
    fn retry_unclustered(&mut self, regions: &mut [RegionState], most_waves: u32) {
        let mutations = std::mem::take(&mut self.scheduler.plan.mutations);
        let start = self.waves;
        let mut goal = (start < most_waves).then_some(start + 1);
        for state in regions {
            let may_still_gain = goal.is_some() || self.waves > start;
            if state.spills || may_still_gain && self.capacity.waves(&state.usage) == start {
                if let Some(waves) = goal.take() {
                    (self.waves, self.aim) = (waves, waves.min(self.ceiling));
                }
                self.attempt(state, Stage::Unclustered);
            }
        }
        self.scheduler.plan.mutations = mutations;
    }

    /// The usage of a region as the function has it, or as just scheduled.
    fn usage(&mut self, region: Region, as_scheduled: bool) -> Usage {
        let function = &*self.function;
        let instrs: Vec<Instr<'_>> = match as_scheduled {
            true => self.scheduler.order().instrs().map(|id| function.instr(id)).collect(),
            false => region.instrs(function).collect(),
        };
        let upwards = instrs.into_iter().rev().filter(|instr| !instr.is_debug_or_probe());
        let boundary = region.boundary.map(|id| function.instr(id));
        let live = self.scheduler.live_after(function, region);
        live.map(|live| Usage::of(function, live, boundary, upwards)).unwrap_or_default()
    }

    fn set_limits(&mut self, spills: bool, stage: Stage) {
        let (hardware, waves) = (&self.capacity.hardware, self.aim.max(1));
        // A file larger than an instruction can name would leave a region that spills without a limit.
        let share = hardware.addressable_vgprs / waves;
        let tight = (share - share % hardware.vgpr_granule).max(hardware.vgpr_granule);
        let vector = if spills { tight } else { hardware.max_vgprs(waves) };
        let margin = if stage == Stage::Unclustered { UNCLUSTERED_MARGIN } else { MARGIN };
        let limits = |scalar: u32, vector: u32| PerFile {
            scalar: scalar.min(self.allocatable.scalar).saturating_sub(margin) as i32,
            vector: vector.min(self.allocatable.vector).saturating_sub(margin) as i32,
        };
        self.strategy.excess = limits(u32::MAX, u32::MAX);
        self.strategy.critical = limits(hardware.max_sgprs(waves, true), vector);
    }

    /// Schedules a region, and keeps the result unless it does harm.
    fn attempt(&mut self, state: &mut RegionState, stage: Stage) {
        self.set_limits(state.spills, stage);
        self.strategy.met_limit = false;
        self.scheduler.schedule(self.function, state.region, &mut self.strategy);
        state.met_limit |= self.strategy.met_limit;
        let usage = self.usage(state.region, true);
        let critical = self.strategy.critical;
        let is_within_limits = usage.sgprs() as i32 <= critical.scalar
            && self.capacity.vector_registers(&usage) as i32 <= critical.vector;
        match if is_within_limits { None } else { self.objection(state, &usage, stage) } {
            None => {
                state.usage = usage;
                self.scheduler.commit(self.function, state.region, self.context);
            }
            Some(why) => {
                let first = state.region.instrs(self.function).find(|instr| !instr.is_debug_or_probe());
                let span = first.map(Instr::span).unwrap_or_default();
                let message =
                    || format!("a new order of the region that starts here is dropped because {why}");
                self.context.remark(RemarkKind::Missed, || Remark::new("ScheduleDropped", span, message()));
            }
        }
    }

    /// Lowers the function's occupancy to what a region over the limits allows, and says why its new
    /// order should be dropped, if it should.
    fn objection(&mut self, state: &mut RegionState, usage: &Usage, stage: Stage) -> Option<&'static str> {
        let (aim, uncapped_before) = (self.aim, self.capacity.waves(&state.usage));
        let [before, after] =
            [uncapped_before, self.capacity.waves(usage)].map(|waves| waves.min(aim).min(self.ceiling));
        let floor = if self.waits_for_memory { aim.min(MEMORY_BOUND_WAVES) } else { aim };
        let allowed = if after < self.waves && after >= floor { after } else { after.max(before) };
        if allowed < self.waves {
            (self.waves, self.aim) = (allowed, aim.min(allowed));
        }
        state.spills |= self.capacity.overflows(usage);
        state.met_limit |= state.spills;

        let spills_more =
            after <= self.fewest_waves && state.spills && !self.capacity.prefers(usage, &state.usage);
        match stage {
            Stage::First | Stage::Relaxed if *usage == state.usage => None,
            _ if after < self.waves => Some("fewer waves would fit"),
            Stage::Unclustered if state.spills && after > uncapped_before => None,
            _ if spills_more => Some("it would spill no less"),
            Stage::Unclustered
                if !state.spills && !self.is_worth_its_stalls(uncapped_before.min(aim), after) =>
            {
                Some("its stalls outweigh the waves that it gains")
            }
            _ => None,
        }
    }

    fn is_worth_its_stalls(&self, waves_before: u32, waves_after: u32) -> bool {
        let graph = self.scheduler.graph();
        let (old, new) =
            (idle_percentage(graph, graph.nodes()), idle_percentage(graph, self.scheduler.order().nodes()));
        let gain = u64::from(waves_after) * 100 / u64::from(waves_before.max(1));
        gain * (old + IDLE_ALLOWANCE) / new >= 100
    }
}

/// The share of cycles in which one wave that runs the nodes in this order waits for an operand; at least 1.
fn idle_percentage(graph: &Graph, order: impl Iterator<Item = NodeId>) -> u64 {
    let mut issued_at = vec![0; graph.exit()];
    let mut cycle: u64 = 0;
    for node in order {
        let operands = graph.preds(node).iter().filter(|edge| edge.kind == EdgeKind::Data);
        let ready = operands.map(|edge| issued_at[edge.node()] + u64::from(graph[edge.node()].latency));
        issued_at[node] = ready.fold(cycle, u64::max);
        cycle = issued_at[node] + 1;
    }
    ((cycle - graph.exit() as u64) * 100 / cycle.max(1)).max(1)
}
