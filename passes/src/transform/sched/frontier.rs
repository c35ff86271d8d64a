//! Both sides of a schedule, and what each should aim for given the work that remains.

use rllc_mir::sched_model::SchedModel;

use super::candidate::Candidate;
use super::graph::{NodeId, Side, Sides};
use super::hazards::Hazards;
use super::strategy::{Dag, Pick};
use super::zone::{ISSUE_SLOTS, Work, Zone};

/// What one side's next pick should achieve.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aim {
    pub shorten_path: bool,
    /// A resource to use less of.
    pub spare: Option<usize>,
    /// A resource to use more of.
    pub demand: Option<usize>,
}

pub struct Frontier {
    pub zones: Sides<Zone>,
    /// Each side's last best candidate, until a node is released there.
    best: Sides<Option<Candidate>>,
    remaining: Work,
    pub critical_path: u32,
    /// A side that is never picked from and never asked about.
    idle_side: Option<Side>,
}

impl Frontier {
    pub fn new(
        model: &SchedModel,
        idle_side: Option<Side>,
        hazards: impl Fn(Side) -> Option<Box<dyn Hazards>>,
    ) -> Self {
        let zone =
            |side: Side| Zone::new(model, side, (idle_side != Some(side)).then(|| hazards(side)).flatten());
        let zones = Sides { top: zone(Side::Top), bottom: zone(Side::Bottom) };
        Self { zones, best: Sides::default(), remaining: Work::default(), critical_path: 0, idle_side }
    }

    pub fn start(&mut self, dag: &Dag<'_>) {
        self.zones.top.reset(dag.model);
        self.zones.bottom.reset(dag.model);
        self.best = Sides::default();
        self.remaining.reset(dag.model);
        for node in dag.graph.nodes() {
            Work::of(dag, node).for_each(|(resource, amount)| self.remaining.0[resource] += amount);
        }
    }

    #[inline]
    pub fn release(&mut self, dag: &Dag<'_>, node: NodeId, side: Side) {
        if self.idle_side != Some(side) {
            self.zones[side].release(dag, node);
            self.best[side] = None;
        }
    }

    pub fn roots_released(&mut self, dag: &Dag<'_>) {
        let depths = self.zones.bottom.available.iter().map(|&node| dag.graph[node].depth);
        self.critical_path = depths.fold(dag.graph[dag.graph.exit()].depth, u32::max);
    }

    /// The issue slots that the unscheduled nodes need.
    pub fn remaining_issue(&self) -> i64 {
        self.remaining.0[ISSUE_SLOTS]
    }

    /// What a side should aim for. `sees_other` counts the work outside it; `hurries` always
    /// shortens the path unless that work is the bound.
    pub fn aim(&self, dag: &Dag<'_>, side: Side, sees_other: bool, hurries: bool) -> Aim {
        let zone = &self.zones[side];
        let (mut outside, mut outside_work) = (ISSUE_SLOTS, 0);
        if sees_other && dag.model.has_timings() {
            for (resource, (done, left)) in
                self.zones[side.opposite()].done.0.iter().zip(&self.remaining.0).enumerate()
            {
                if done + left > outside_work {
                    (outside, outside_work) = (resource, done + left);
                }
            }
        }
        let latency = if sees_other || !hurries { zone.remaining_latency(dag) } else { 0 };
        let is_bound_outside =
            outside_work > (i64::from(latency) + 1) * i64::from(dag.model.latency_factor());
        let is_late = zone.cycle > 0 && zone.cycle + latency > self.critical_path;
        let aim_at = |resource: usize, is_bound: bool| {
            (is_bound && zone.busiest != outside && resource != ISSUE_SLOTS).then_some(resource)
        };
        Aim {
            shorten_path: !is_bound_outside && (hurries || is_late),
            spare: aim_at(zone.busiest, zone.is_resource_bound),
            demand: aim_at(outside, is_bound_outside),
        }
    }

    /// A side's best candidate from an earlier pick. llc keeps it only while the side has no aim.
    pub fn kept(&self, dag: &Dag<'_>, side: Side, aim: Aim) -> Option<Candidate> {
        self.best[side].filter(|best| aim == Aim::default() && !dag.graph[best.node].is_scheduled)
    }

    pub fn keep(&mut self, candidate: Candidate) {
        self.best[candidate.side] = Some(candidate);
    }

    /// Takes a picked node from the queues, and issues it.
    pub fn issue(&mut self, dag: &mut Dag<'_>, pick: Pick) {
        for side in [Side::Top, Side::Bottom] {
            if dag.graph[pick.node].blockers[side] == 0 {
                self.zones[side].remove(pick.node);
            }
        }
        self.zones[pick.side].issue(dag, pick.node, &mut self.remaining);
    }
}
