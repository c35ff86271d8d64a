//! GenericScheduler, the strategy before register allocation. It balances register pressure, latency and
//! resources.

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::sched_model::SchedModel;

use super::candidate::{Bias, Comparison, SchedCandidate, Verdict};
use super::cyclic_path::CyclicCriticalPath;
use super::graph::{DepKind, NodeId, Side};
use super::hazard_recognizer::ScoreboardHazardRecognizer;
use super::plan::Plan;
use super::scheduler_base::{CandPolicy, GenericSchedulerBase};
use super::strategy::{CandReason, Dag, MachineSchedStrategy, Pick, forced_pick};
use crate::analysis::pressure::RegPressureDelta;

pub struct GenericScheduler {
    pub base: GenericSchedulerBase,
    pub only_side: Option<Side>,
    /// Whether latency is compared once a boundary has fallen behind the critical path.
    pub uses_latency_heuristic: bool,
    pub bias: Option<Bias>,
    cyclic_path: CyclicCriticalPath,
    /// Whether the region is a loop whose iterations are too long for the micro-op buffer to overlap them.
    is_acyclic_latency_limited: bool,
}

impl GenericScheduler {
    pub fn new(model: &SchedModel, plan: &Plan) -> Self {
        let idle_side = (plan.only_side == Some(Side::Bottom)).then_some(Side::Top);
        Self {
            base: GenericSchedulerBase::new(model, idle_side, |side| {
                ScoreboardHazardRecognizer::of(model, side)
            }),
            only_side: plan.only_side,
            uses_latency_heuristic: true,
            bias: None,
            cyclic_path: CyclicCriticalPath::default(),
            is_acyclic_latency_limited: false,
        }
    }

    /// Applies the heuristics in order of priority, until one tells the candidates apart.
    #[inline]
    #[doc(alias = "tryCandidate")]
    pub fn compare(
        &self,
        dag: &Dag<'_>,
        challenger: &SchedCandidate,
        holder: &SchedCandidate,
        policy: CandPolicy,
    ) -> Option<Verdict> {
        let comparison = Comparison { dag, base: &self.base, challenger, holder };
        let try_region_max = || comparison.try_pressure(CandReason::RegMax, |delta| delta.region_max);
        if !comparison.is_on_one_side() {
            return comparison.try_registers().or_else(|| comparison.try_cluster()).or_else(try_region_max);
        }
        let side = holder.side;
        let try_latency_if = |applies: bool| if applies { comparison.try_latency() } else { None };
        let verdict = comparison
            .try_registers()
            .or_else(|| try_latency_if(self.is_acyclic_latency_limited && self.base.zones[side].issued == 0))
            .or_else(|| comparison.try_stall(side))
            .or_else(|| comparison.try_cluster())
            .or_else(|| comparison.try_weak_edges())
            .or_else(try_region_max)
            .or_else(|| comparison.try_resources())
            .or_else(|| {
                try_latency_if(
                    self.uses_latency_heuristic && policy.reduce_latency && !self.is_acyclic_latency_limited,
                )
            });
        self.bias
            .map_or(verdict, |bias| bias(comparison, verdict))
            .or_else(|| comparison.try_node_order(side))
    }

    /// The best of the nodes that can issue on a side.
    #[inline]
    #[doc(alias = "pickNodeFromQueue")]
    pub fn best_available(
        &self,
        dag: &mut Dag<'_>,
        side: Side,
        policy: CandPolicy,
        mut pressure: impl FnMut(&mut Dag<'_>, NodeId) -> RegPressureDelta,
    ) -> SchedCandidate {
        let mut candidate = |dag: &mut Dag<'_>, node: NodeId| {
            let delta = pressure(dag, node);
            SchedCandidate::new(dag, node, side, policy, delta)
        };
        let available = &self.base.zones[side].available;
        let mut best = candidate(dag, available[0]);
        for &node in &available[1..] {
            let challenger = candidate(dag, node);
            best = best.winner(challenger, self.compare(dag, &challenger, &best, policy));
        }
        best
    }

    fn best_of(&self, dag: &mut Dag<'_>, side: Side, policy: CandPolicy) -> SchedCandidate {
        self.best_available(dag, side, policy, |dag, node| match &mut dag.pressure {
            Some(pressure) if side == Side::Top => pressure.predict_at_top(node),
            Some(pressure) => pressure.estimate_at_bottom(node),
            None => RegPressureDelta::default(),
        })
    }
}

impl MachineSchedStrategy for GenericScheduler {
    fn initialize(&mut self, dag: &mut Dag<'_>) {
        self.base.start(dag);
    }

    fn takes_only_choice(&self) -> bool {
        true
    }

    fn release_node(&mut self, dag: &mut Dag<'_>, node: NodeId, side: Side) {
        self.base.release(dag, node, side);
    }

    fn register_roots(&mut self, dag: &mut Dag<'_>) {
        self.base.register_roots(dag);
        self.is_acyclic_latency_limited = self.cyclic_path.overflows_buffer(dag, &self.base);
    }

    fn pick_node(&mut self, dag: &mut Dag<'_>) -> Pick {
        if let Some(pick) = forced_pick(self.only_side, |side| self.base.zones[side].pick_only_choice(dag)) {
            return pick;
        }
        if let Some(side) = self.only_side {
            return self.best_of(dag, side, CandPolicy::default()).pick();
        }
        let [bottom, top] = [Side::Bottom, Side::Top].map(|side| {
            let policy = self.base.policy(dag, side, true, false);
            let best = self.base.kept(dag, side, policy).unwrap_or_else(|| self.best_of(dag, side, policy));
            self.base.keep(best);
            best
        });
        bottom.winner(top, self.compare(dag, &top, &bottom, CandPolicy::default())).pick()
    }

    fn sched_node(&mut self, dag: &mut Dag<'_>, pick: Pick) {
        self.base.bump_node(dag, pick);
        reschedule_phys_reg_copies(dag, pick);
    }
}

/// Moves the scheduled copies and immediate moves whose only dependence is on the pick next to it, to keep
/// the live ranges of their physical registers short.
fn reschedule_phys_reg_copies(dag: &mut Dag<'_>, Pick { node, side, .. }: Pick) {
    let graph = &*dag.graph;
    let edges = graph.edges(node, side).iter();
    let partners = edges.filter(|edge| edge.kind == DepKind::Data && edge.reg.is_physical());
    let is_lone_copy = |&partner: &NodeId| {
        let instr = graph[partner].instr.map(|id| dag.function.instr(id));
        partner != graph.exit()
            && graph.edges(partner, side.opposite()).len() == 1
            && instr.is_some_and(|it| it.is_copy() || it.opcode_flags().contains(OpcodeFlags::MOVE_IMM))
    };
    dag.order.gather(partners.map(|edge| edge.node()).filter(is_lone_copy), node, side);
}
