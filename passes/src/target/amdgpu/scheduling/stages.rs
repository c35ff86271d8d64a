//! The GCNSchedStages, which schedule a function for occupancy: the number of waves that fit on an
//! execution unit. The region with the highest register pressure decides it.
//!
//! 1. `OccInitialSchedule` schedules every region for the function's initial occupancy.
//! 2. `UnclusteredHighRPReschedule` tries for one more wave, without clusters, in the regions that spill
//!    or limit the occupancy.
//! 3. `ClusteredLowOccupancyReschedule` runs if the occupancy has still fallen. It reschedules the regions
//!    with high pressure, under the larger register limits of the new occupancy.
//! 4. `PreRARematerialize` moves instructions between regions; see [`super::remat`].
//!
//! A schedule that lowers the occupancy or adds spills is reverted.

use std::sync::Arc;

use rllc_mir::{Instr, LaneMask, MachineFunction, VReg};
use rllc_targets::amdgpu::function_info::Info;
use rllc_targets::amdgpu::limits::{occupancy_range, waves_per_unit};
use rllc_targets::classes;

use super::igroup;
use super::pressure::{GCNRegPressure, RegisterCapacity};
use super::strategy::{GCNMaxOccupancySchedStrategy, PerFile};
use crate::analysis::pressure::allocatable_count;
use crate::transform::sched::{DepKind, NodeId, Region, ScheduleDAG, ScheduleDAGMI};
use crate::{PassContext, Remark, RemarkKind};

classes!(amdgpu: SGPR_32, VGPR_32);

/// The registers kept clear below each limit, since the pressure that a strategy sees is rough.
const MARGIN: u32 = 3;
const UNCLUSTERED_MARGIN: u32 = 10;
/// A memory-bound function may fall to this occupancy for the sake of a better schedule.
const MEMORY_BOUND_WAVES: u32 = 4;
/// The percentage of stall cycles that an unclustered schedule may add without penalty.
const IDLE_ALLOWANCE: u64 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum GCNSchedStage {
    OccInitialSchedule,
    UnclusteredHighRPReschedule,
    ClusteredLowOccupancyReschedule,
    /// Without an occupancy to reach, it aims to spill less.
    PreRARematerialize {
        goal: Option<u32>,
    },
}

pub(super) struct RegionState {
    pub region: Region,
    pub pressure: GCNRegPressure,
    /// A register that no longer lives into the region, and is still counted.
    pub stale_live_in: Option<(VReg, LaneMask)>,
    has_high_pressure: bool,
    spills: bool,
}

#[doc(alias = "GCNScheduleDAGMILive")]
pub(super) struct GCNStageRunner<'a, 'c> {
    pub scheduler: &'a mut ScheduleDAGMI,
    pub function: &'a mut MachineFunction,
    pub context: &'a mut PassContext<'c>,
    strategy: GCNMaxOccupancySchedStrategy,
    pub capacity: RegisterCapacity,
    allocatable: PerFile<u32>,
    /// The occupancy that every region so far allows.
    pub waves: u32,
    /// The occupancy to schedule for, which `machineFunctionInfo` records.
    pub target_occupancy: u32,
    /// The highest occupancy that work-group sizes and LDS allow.
    pub max_occupancy: u32,
    min_waves_per_eu: u32,
    is_memory_bound: bool,
}

pub(super) fn schedule(
    scheduler: &mut ScheduleDAGMI,
    function: &mut MachineFunction,
    context: &mut PassContext<'_>,
) {
    let Some(mut info) = function.info::<Info>().cloned() else { return };
    let wanted = waves_per_unit(function);
    let count = |class| allocatable_count(function, class) as u32;
    let mut stages = GCNStageRunner {
        strategy: GCNMaxOccupancySchedStrategy::new(function, &scheduler.model, &scheduler.plan),
        capacity: RegisterCapacity::of(function),
        allocatable: PerFile { scalar: count(SGPR_32), vector: count(VGPR_32) },
        waves: info.occupancy,
        target_occupancy: info.occupancy,
        max_occupancy: *occupancy_range(function).end(),
        min_waves_per_eu: *wanted.start(),
        is_memory_bound: info.memory_bound || info.wave_limiter,
        scheduler,
        function,
        context,
    };
    let mut regions = Vec::new();
    for region in ScheduleDAGMI::regions(stages.function) {
        let mut state = RegionState {
            region,
            pressure: GCNRegPressure::default(),
            stale_live_in: None,
            has_high_pressure: false,
            spills: false,
        };
        state.pressure = stages.pressure(&state, false);
        if region.size > 1 {
            stages.schedule_region(&mut state, GCNSchedStage::OccInitialSchedule);
        }
        regions.push(state);
    }
    if regions.iter().any(|state| state.has_high_pressure) {
        stages.retry_unclustered(&mut regions, *wanted.end());
    }
    if stages.waves < info.occupancy {
        for state in regions.iter_mut().filter(|state| state.has_high_pressure) {
            stages.schedule_region(state, GCNSchedStage::ClusteredLowOccupancyReschedule);
        }
    }
    stages.rematerialize(&mut regions, *wanted.end());
    if stages.target_occupancy != info.occupancy {
        info.occupancy = stages.target_occupancy;
        function.set_info(Arc::new(info));
    }
}

impl GCNStageRunner<'_, '_> {
    fn retry_unclustered(&mut self, regions: &mut [RegionState], most_waves: u32) {
        let mutations = std::mem::replace(&mut self.scheduler.plan.mutations, vec![igroup::MUTATION]);
        let start = self.waves;
        let mut goal = (start < most_waves).then_some(start + 1);
        for state in regions.iter_mut().filter(|state| state.region.size > 1) {
            let may_still_gain = goal.is_some() || self.waves > start;
            if state.spills || may_still_gain && self.capacity.waves(&state.pressure) == start {
                if let Some(waves) = goal.take() {
                    (self.waves, self.target_occupancy) = (waves, waves.min(self.max_occupancy));
                }
                self.schedule_region(state, GCNSchedStage::UnclusteredHighRPReschedule);
            }
        }
        self.scheduler.plan.mutations = mutations;
    }

    /// The peak pressure of a region, in the function's order or as just scheduled.
    pub fn pressure(&mut self, state: &RegionState, as_scheduled: bool) -> GCNRegPressure {
        let (function, region) = (&*self.function, state.region);
        let instrs: Vec<Instr<'_>> = match as_scheduled {
            true => self.scheduler.order().instrs().map(|id| function.instr(id)).collect(),
            false => region.instrs(function).collect(),
        };
        let upwards = instrs.into_iter().rev().filter(|instr| !instr.is_debug_or_probe());
        let boundary = region.boundary.map(|id| function.instr(id));
        let live = self.scheduler.live_after(function, region).expect("the stages run before allocation");
        GCNRegPressure::of(function, live, boundary, upwards, state.stale_live_in)
    }

    fn set_limits(&mut self, spills: bool, stage: GCNSchedStage) {
        let (hardware, waves) = (&self.capacity.hardware, self.target_occupancy.max(1));
        // Where the register file is larger than the addressable VGPRs, a region that spills is limited by
        // the addressable ones. Otherwise it would have no limit.
        let share = hardware.addressable_vgprs / waves;
        let tight = (share - share % hardware.vgpr_granule).max(hardware.vgpr_granule);
        let vector = if spills { tight } else { hardware.max_vgprs(waves) };
        let margin =
            if stage == GCNSchedStage::UnclusteredHighRPReschedule { UNCLUSTERED_MARGIN } else { MARGIN };
        let limits = |scalar: u32, vector: u32| PerFile {
            scalar: scalar.min(self.allocatable.scalar).saturating_sub(margin) as i32,
            vector: vector.min(self.allocatable.vector).saturating_sub(margin) as i32,
        };
        self.strategy.excess = limits(u32::MAX, u32::MAX);
        self.strategy.critical = limits(hardware.max_sgprs(waves, true), vector);
    }

    /// Schedules a region, and keeps the result unless it does harm.
    pub fn schedule_region(&mut self, state: &mut RegionState, stage: GCNSchedStage) {
        tracing::debug!(target: "machine-scheduler", "stage {stage:?}, aiming at occupancy {}", self.target_occupancy);
        self.set_limits(state.spills, stage);
        self.strategy.has_high_pressure = false;
        let set_aside = igroup::has_pipeline(self.function, state.region)
            .then(|| std::mem::replace(&mut self.scheduler.plan.mutations, vec![igroup::MUTATION]));
        self.scheduler.schedule(self.function, state.region, &mut self.strategy);
        if let Some(mutations) = set_aside {
            self.scheduler.plan.mutations = mutations;
        }
        state.has_high_pressure |= self.strategy.has_high_pressure;
        let pressure = self.pressure(state, true);
        let critical = self.strategy.critical;
        let is_within_limits = pressure.sgprs() as i32 <= critical.scalar
            && self.capacity.vector_registers(&pressure) as i32 <= critical.vector;
        match if is_within_limits { None } else { self.reason_to_revert(state, &pressure, stage) } {
            None => {
                state.pressure = pressure;
                self.scheduler.commit(self.function, state.region, self.context);
            }
            Some(why) => {
                tracing::debug!(target: "machine-scheduler", "  this order is dropped because {why}");
                let first = state.region.instrs(self.function).find(|instr| !instr.is_debug_or_probe());
                let span = first.expect("a region has an instruction").span();
                let message =
                    || format!("a new order of the region that starts here is dropped because {why}");
                self.context.remark(RemarkKind::Missed, || Remark::new("ScheduleDropped", span, message()));
            }
        }
    }

    /// For a region over the register limits, lowers the function's occupancy to what the region allows.
    /// Returns why its new order should be reverted, if it should.
    #[doc(alias = "shouldRevertScheduling")]
    fn reason_to_revert(
        &mut self,
        state: &mut RegionState,
        pressure: &GCNRegPressure,
        stage: GCNSchedStage,
    ) -> Option<&'static str> {
        let (target_occupancy, uncapped_before) =
            (self.target_occupancy, self.capacity.waves(&state.pressure));
        let [before, after] = [uncapped_before, self.capacity.waves(pressure)]
            .map(|waves| waves.min(target_occupancy).min(self.max_occupancy));
        let floor =
            if self.is_memory_bound { target_occupancy.min(MEMORY_BOUND_WAVES) } else { target_occupancy };
        let allowed = if after < self.waves && after >= floor { after } else { after.max(before) };
        if allowed < self.waves {
            (self.waves, self.target_occupancy) = (allowed, target_occupancy.min(allowed));
        }
        state.spills |= self.capacity.overflows(pressure);
        state.has_high_pressure |= state.spills;

        let spills_more = after <= self.min_waves_per_eu
            && state.spills
            && !self.capacity.prefers(pressure, &state.pressure);
        match stage {
            GCNSchedStage::OccInitialSchedule | GCNSchedStage::ClusteredLowOccupancyReschedule
                if *pressure == state.pressure =>
            {
                None
            }
            _ if after < self.waves => Some("fewer waves would fit"),
            GCNSchedStage::PreRARematerialize { goal: Some(goal) } if after < goal => {
                Some("it would not gain the wave that instructions were rematerialised for")
            }
            GCNSchedStage::UnclusteredHighRPReschedule if state.spills && after > uncapped_before => None,
            _ if spills_more => Some("it would spill no less"),
            GCNSchedStage::UnclusteredHighRPReschedule
                if !state.spills
                    && !self.is_worth_its_stalls(uncapped_before.min(target_occupancy), after) =>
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
fn idle_percentage(graph: &ScheduleDAG, order: impl Iterator<Item = NodeId>) -> u64 {
    let mut issued_at = vec![0; graph.exit()];
    let mut cycle: u64 = 0;
    for node in order {
        let operands = graph.preds(node).iter().filter(|edge| edge.kind == DepKind::Data);
        let ready = operands.map(|edge| issued_at[edge.node()] + u64::from(graph[edge.node()].latency));
        issued_at[node] = ready.fold(cycle, u64::max);
        cycle = issued_at[node] + 1;
    }
    ((cycle - graph.exit() as u64) * 100 / cycle.max(1)).max(1)
}
