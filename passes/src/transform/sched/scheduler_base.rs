//! What the generic strategies share: both SchedBoundaries, the work that remains, and the CandPolicy that
//! follows from them.

use rllc_mir::sched_model::SchedModel;

use super::boundary::{ISSUE_SLOTS, ResourceCounts, SchedBoundary};
use super::candidate::SchedCandidate;
use super::graph::{NodeId, Side, Sides};
use super::hazard_recognizer::HazardRecognizer;
use super::strategy::{Dag, Pick};

/// What one side's next pick should achieve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CandPolicy {
    /// Whether to prefer nodes on the critical path.
    pub reduce_latency: bool,
    /// A resource to use less of.
    pub reduce_resource: Option<usize>,
    /// A resource to use more of.
    pub demand_resource: Option<usize>,
}

pub struct GenericSchedulerBase {
    pub zones: Sides<SchedBoundary>,
    /// Each side's best candidate from the last pick, cached until a node is released there.
    best: Sides<Option<SchedCandidate>>,
    remaining: ResourceCounts,
    pub critical_path: u32,
    /// The side that a one-directional schedule does not use, so that its queues need no upkeep.
    idle_side: Option<Side>,
}

impl GenericSchedulerBase {
    pub fn new(
        model: &SchedModel,
        idle_side: Option<Side>,
        hazards: impl Fn(Side) -> Option<Box<dyn HazardRecognizer>>,
    ) -> Self {
        let zone = |side: Side| {
            SchedBoundary::new(model, side, (idle_side != Some(side)).then(|| hazards(side)).flatten())
        };
        let zones = Sides { top: zone(Side::Top), bottom: zone(Side::Bottom) };
        Self {
            zones,
            best: Sides::default(),
            remaining: ResourceCounts::default(),
            critical_path: 0,
            idle_side,
        }
    }

    pub fn start(&mut self, dag: &Dag<'_>) {
        self.zones.top.reset(dag.model);
        self.zones.bottom.reset(dag.model);
        self.best = Sides::default();
        self.remaining.reset(dag.model);
        for node in dag.graph.nodes() {
            for (resource, amount) in ResourceCounts::of(dag, node) {
                self.remaining.0[resource] += amount;
            }
        }
    }

    #[inline]
    pub fn release(&mut self, dag: &Dag<'_>, node: NodeId, side: Side) {
        if self.idle_side != Some(side) {
            self.zones[side].release(dag, node);
            self.best[side] = None;
        }
    }

    pub fn register_roots(&mut self, dag: &Dag<'_>) {
        let depths = self.zones.bottom.available.iter().map(|&node| dag.graph[node].depth);
        self.critical_path = depths.fold(dag.graph[dag.graph.exit()].depth, u32::max);
    }

    /// The issue slots that the unscheduled nodes need.
    pub fn remaining_issue(&self) -> i64 {
        self.remaining.0[ISSUE_SLOTS]
    }

    /// The policy for a side's next pick. `is_bidirectional` counts the work outside that side too. With
    /// `is_post_ra`, latency is always reduced unless that work limits the schedule.
    #[doc(alias = "setPolicy")]
    pub fn policy(&self, dag: &Dag<'_>, side: Side, is_bidirectional: bool, is_post_ra: bool) -> CandPolicy {
        let zone = &self.zones[side];
        let (mut outside, mut outside_work) = (ISSUE_SLOTS, 0);
        if is_bidirectional && dag.model.has_timings() {
            for (resource, (done, left)) in
                self.zones[side.opposite()].done.0.iter().zip(&self.remaining.0).enumerate()
            {
                if done + left > outside_work {
                    (outside, outside_work) = (resource, done + left);
                }
            }
        }
        let latency = if is_bidirectional || !is_post_ra { zone.remaining_latency(dag) } else { 0 };
        let is_bound_outside =
            outside_work > (i64::from(latency) + 1) * i64::from(dag.model.latency_factor());
        let is_late = zone.cycle > 0 && zone.cycle + latency > self.critical_path;
        let resource_if = |resource: usize, is_bound: bool| {
            (is_bound && zone.critical_resource != outside && resource != ISSUE_SLOTS).then_some(resource)
        };
        CandPolicy {
            reduce_latency: !is_bound_outside && (is_post_ra || is_late),
            reduce_resource: resource_if(zone.critical_resource, zone.is_resource_limited),
            demand_resource: resource_if(outside, is_bound_outside),
        }
    }

    /// A side's cached candidate, if it can still be used.
    pub fn kept(&self, dag: &Dag<'_>, side: Side, policy: CandPolicy) -> Option<SchedCandidate> {
        // LLC-QUIRK: the cached candidate is reused only under the default policy, even if the policy is
        // unchanged.
        self.best[side].filter(|best| policy == CandPolicy::default() && !dag.graph[best.node].is_scheduled)
    }

    pub fn keep(&mut self, candidate: SchedCandidate) {
        self.best[candidate.side] = Some(candidate);
    }

    /// Removes a picked node from the ready queues, and issues it at its boundary.
    pub fn bump_node(&mut self, dag: &mut Dag<'_>, pick: Pick) {
        for side in [Side::Top, Side::Bottom] {
            if dag.graph[pick.node].deps_left[side] == 0 {
                self.zones[side].remove(pick.node);
            }
        }
        self.zones[pick.side].bump_node(dag, pick.node, &mut self.remaining);
    }
}
