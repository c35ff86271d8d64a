//! SchedBoundary: one side of a schedule, with its current cycle, the resources that it has used, and its
//! ready queues.

use rllc_mir::sched_model::SchedModel;

use super::graph::{NodeId, Side};
use super::hazard_recognizer::HazardRecognizer;
use super::reservations::ReservedResources;
use super::strategy::{Dag, dequeue};

/// No more nodes than this are compared for one pick.
pub const READY_LIST_LIMIT: usize = 256;

/// No model has a resource 0, so that index counts issued micro-ops.
pub(super) const ISSUE_SLOTS: usize = 0;

/// The cycles for which each resource is used, scaled by the model's factors so that resources compare.
#[derive(Default)]
pub(super) struct ResourceCounts(pub Vec<i64>);

impl ResourceCounts {
    pub fn reset(&mut self, model: &SchedModel) {
        self.0.clear();
        self.0.resize(model.resources().len().max(1), 0);
    }

    /// What a node adds to the counts: first its micro-ops, then each resource.
    #[inline]
    pub fn of(dag: &Dag<'_>, node: NodeId) -> impl Iterator<Item = (usize, i64)> {
        let (node, model) = (&dag.graph[node], dag.model);
        let resources = node.resources.iter().map(move |used| {
            let (resource, cycles) =
                (usize::from(used.resource), used.release_at.saturating_sub(used.acquire_at));
            (resource, i64::from(model.resource_factor(resource)) * i64::from(cycles))
        });
        std::iter::once((ISSUE_SLOTS, i64::from(node.micro_ops) * i64::from(model.micro_op_factor())))
            .chain(resources)
    }
}

pub struct SchedBoundary {
    side: Side,
    /// The nodes that can issue now.
    pub available: Vec<NodeId>,
    /// The nodes whose dependences are met, but which wait for a latency or a hazard.
    pub pending: Vec<NodeId>,
    must_recheck_pending: bool,
    pub cycle: u32,
    /// The micro-ops issued in this cycle.
    pub issued: u32,
    earliest_ready: u32,
    /// The longest path from this side to a scheduled node.
    expected_latency: u32,
    /// What is left of the longest path from a scheduled node to the other side.
    dependent_latency: u32,
    pub(super) done: ResourceCounts,
    /// The resource with the most work.
    pub(super) critical_resource: usize,
    pub(super) is_resource_limited: bool,
    reservations: ReservedResources,
    hazards: Option<Box<dyn HazardRecognizer>>,
    /// The cluster of the newest node.
    pub cluster: Option<u32>,
}

impl SchedBoundary {
    pub fn new(model: &SchedModel, side: Side, hazards: Option<Box<dyn HazardRecognizer>>) -> Self {
        Self {
            side,
            available: Vec::new(),
            pending: Vec::new(),
            must_recheck_pending: false,
            cycle: 0,
            issued: 0,
            earliest_ready: u32::MAX,
            expected_latency: 0,
            dependent_latency: 0,
            done: ResourceCounts::default(),
            critical_resource: ISSUE_SLOTS,
            is_resource_limited: false,
            reservations: ReservedResources::new(model, side),
            hazards,
            cluster: None,
        }
    }

    pub fn reset(&mut self, model: &SchedModel) {
        self.available.clear();
        self.pending.clear();
        self.done.reset(model);
        self.reservations.reset();
        if let Some(hazards) = &mut self.hazards {
            hazards.reset();
        }
        (self.cycle, self.issued, self.expected_latency, self.dependent_latency) = (0, 0, 0, 0);
        (self.must_recheck_pending, self.is_resource_limited) = (false, false);
        (self.earliest_ready, self.critical_resource, self.cluster) = (u32::MAX, ISSUE_SLOTS, None);
    }

    /// The cycles that the scheduled nodes take.
    #[inline]
    pub fn scheduled_latency(&self) -> u32 {
        self.expected_latency.max(self.cycle)
    }

    /// The longest path that has yet to be scheduled.
    pub fn remaining_latency(&self, dag: &Dag<'_>) -> u32 {
        let paths = self
            .available
            .iter()
            .chain(&self.pending)
            .map(|&node| dag.graph[node].distance_to(self.side.opposite()));
        paths.fold(self.dependent_latency, u32::max)
    }

    /// For how many cycles a node would stall an unbuffered resource.
    #[inline]
    pub fn stall(&self, dag: &Dag<'_>, node: NodeId) -> u32 {
        let node = &dag.graph[node];
        if node.is_unbuffered { node.ready_cycle[self.side].saturating_sub(self.cycle) } else { 0 }
    }

    /// Whether the issue width, a reserved resource or the hazard recognizer keeps a node out of this
    /// cycle.
    #[inline]
    #[doc(alias = "checkHazard")]
    fn has_hazard(&self, dag: &Dag<'_>, id: NodeId) -> bool {
        let (node, model) = (&dag.graph[id], dag.model);
        self.issued > 0 && (self.issued + node.micro_ops > model.issue_width() || node.opens_group[self.side])
            || node.has_reserved_resource
                && self.reservations.all_free_at(model, node.resources, self.cycle) > self.cycle
            || self.hazards.as_ref().is_some_and(|it| it.has_hazard(model, dag.instr_of(id)))
    }

    #[inline]
    fn can_issue(&mut self, dag: &Dag<'_>, node: NodeId) -> bool {
        let ready = dag.graph[node].ready_cycle[self.side];
        self.earliest_ready = self.earliest_ready.min(ready);
        self.available.len() < READY_LIST_LIMIT
            && (ready <= self.cycle || dag.model.micro_op_buffer() != 0)
            && !self.has_hazard(dag, node)
    }

    /// Queues a node whose dependences are met.
    #[inline]
    pub fn release(&mut self, dag: &Dag<'_>, node: NodeId) {
        let queue = if self.can_issue(dag, node) { &mut self.available } else { &mut self.pending };
        queue.push(node);
    }

    /// Forgets a node that has been picked, on either side.
    #[inline]
    pub fn remove(&mut self, node: NodeId) {
        dequeue([&mut self.available, &mut self.pending], node);
    }

    fn release_pending(&mut self, dag: &Dag<'_>) {
        if self.available.is_empty() {
            self.earliest_ready = u32::MAX;
        }
        let mut at = 0;
        while let Some(&node) = self.pending.get(at) {
            if self.can_issue(dag, node) {
                self.available.push(self.pending.swap_remove(at));
            } else if self.available.len() >= READY_LIST_LIMIT {
                break;
            } else {
                at += 1;
            }
        }
        self.must_recheck_pending = false;
    }

    /// Updates the queues, advances the cycle until some node can issue, and returns that node if it is the
    /// only one.
    pub fn pick_only_choice(&mut self, dag: &Dag<'_>) -> Option<NodeId> {
        if self.must_recheck_pending {
            self.release_pending(dag);
        }
        let mut at = 0;
        while let Some(&node) = self.available.get(at) {
            if self.has_hazard(dag, node) {
                self.pending.push(self.available.swap_remove(at));
            } else {
                at += 1;
            }
        }
        while self.available.is_empty() && !self.pending.is_empty() {
            self.bump_cycle(dag, self.cycle + 1);
            self.release_pending(dag);
        }
        self.available.first().copied().filter(|_| self.available.len() == 1)
    }

    /// Advances the cycle until a pending node can issue.
    pub fn wait_for(&mut self, dag: &Dag<'_>, node: NodeId) {
        let ready = dag.graph[node].ready_cycle[self.side];
        if ready > self.cycle {
            self.bump_cycle(dag, ready);
        }
        while self.has_hazard(dag, node) {
            self.bump_cycle(dag, self.cycle + 1);
        }
        self.release_pending(dag);
    }

    fn bump_cycle(&mut self, dag: &Dag<'_>, mut cycle: u32) {
        // An in-order processor idles until something is ready.
        if dag.model.micro_op_buffer() == 0 && self.earliest_ready != u32::MAX {
            cycle = cycle.max(self.earliest_ready);
        }
        let elapsed = cycle.saturating_sub(self.cycle);
        self.issued = self.issued.saturating_sub(dag.model.issue_width().saturating_mul(elapsed));
        self.dependent_latency = self.dependent_latency.saturating_sub(elapsed);
        if let Some(hazards) = &mut self.hazards {
            for _ in 0..elapsed {
                hazards.advance_cycle(dag.function);
            }
        }
        self.cycle += elapsed;
        self.must_recheck_pending = true;
        self.check_resource_limit(dag.model);
    }

    /// The boundary is resource-limited if its critical resource needs at least a cycle more than the
    /// latencies do.
    fn check_resource_limit(&mut self, model: &SchedModel) {
        let per_cycle = i64::from(model.latency_factor());
        self.is_resource_limited =
            self.done.0[self.critical_resource] >= (i64::from(self.scheduled_latency()) + 1) * per_cycle;
    }

    /// Issues a node, and takes its work from `remaining`.
    pub(super) fn bump_node(&mut self, dag: &mut Dag<'_>, id: NodeId, remaining: &mut ResourceCounts) {
        let ready = &mut dag.graph[id].ready_cycle[self.side];
        *ready = self.cycle.max(*ready);
        let (node, model) = (&dag.graph[id], dag.model);
        self.cluster = node.cluster;
        // LLC-QUIRK: the hazard recognizer sees the node issue before the cycles for which it stalls.
        if let Some(hazards) = &mut self.hazards {
            hazards.emit_instruction(model, dag.instr_of(id));
            self.must_recheck_pending = true;
        }

        for (resource, amount) in ResourceCounts::of(dag, id) {
            self.done.0[resource] += amount;
            remaining.0[resource] -= amount;
            // Micro-op issue becomes the critical resource only once it leads by a whole cycle.
            let lead = if resource == ISSUE_SLOTS { model.latency_factor().into() } else { 1 };
            if self.done.0[resource] >= self.done.0[self.critical_resource] + lead {
                self.critical_resource = resource;
            }
        }
        let stalls = model.micro_op_buffer() == 1 || model.is_out_of_order() && node.is_unbuffered;
        let operands_ready = if stalls { node.ready_cycle[self.side] } else { self.cycle };
        let cycle = operands_ready.max(self.reservations.all_free_at(model, node.resources, self.cycle));
        if node.has_reserved_resource {
            self.reservations.reserve(model, node.resources, self.cycle, cycle);
        }
        self.expected_latency = self.expected_latency.max(node.distance_to(self.side));
        self.dependent_latency = self.dependent_latency.max(node.distance_to(self.side.opposite()));
        if cycle > self.cycle {
            self.bump_cycle(dag, cycle);
        } else {
            self.check_resource_limit(model);
        }
        self.issued += node.micro_ops;
        if node.opens_group[self.side.opposite()] {
            self.bump_cycle(dag, self.cycle + 1);
        }
        while self.issued >= model.issue_width().max(1) {
            self.bump_cycle(dag, self.cycle + 1);
        }
    }
}
