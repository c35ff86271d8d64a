//! PostGenericScheduler, the strategy after register allocation. It weighs only stalls, clusters, resources
//! and latency.

use rllc_mir::sched_model::SchedModel;

use super::candidate::{Bias, Comparison, SchedCandidate, Verdict};
use super::graph::{NodeId, Side};
use super::hazard_recognizer::{HazardRecognizer, ScoreboardHazardRecognizer};
use super::plan::Plan;
use super::scheduler_base::{CandPolicy, GenericSchedulerBase};
use super::strategy::{Dag, MachineSchedStrategy, Pick, forced_pick};
use crate::analysis::pressure::RegPressureDelta;

pub struct PostGenericScheduler {
    base: GenericSchedulerBase,
    only_side: Option<Side>,
    pub bias: Option<Bias>,
}

impl PostGenericScheduler {
    pub fn new(model: &SchedModel, plan: &Plan) -> Self {
        Self::with_hazard_recognizer(model, plan, |side| ScoreboardHazardRecognizer::of(model, side))
    }

    pub fn with_hazard_recognizer(
        model: &SchedModel,
        plan: &Plan,
        hazards: impl Fn(Side) -> Option<Box<dyn HazardRecognizer>>,
    ) -> Self {
        let base = GenericSchedulerBase::new(model, plan.only_side.map(Side::opposite), hazards);
        Self { base, only_side: plan.only_side, bias: None }
    }

    /// Applies the heuristics in order of priority, until one tells the candidates apart.
    fn compare(
        &self,
        dag: &Dag<'_>,
        challenger: &SchedCandidate,
        holder: &SchedCandidate,
        policy: CandPolicy,
    ) -> Option<Verdict> {
        let comparison = Comparison { dag, base: &self.base, challenger, holder };
        // LLC-QUIRK: stalls and the original order are judged from the top, even for the bottom boundary.
        let verdict = comparison
            .try_stall(Side::Top)
            .or_else(|| comparison.try_cluster())
            .or_else(|| comparison.try_resources())
            .or_else(|| if policy.reduce_latency { comparison.try_latency() } else { None });
        self.bias
            .map_or(verdict, |bias| bias(comparison, verdict))
            .or_else(|| comparison.try_node_order(Side::Top))
    }

    fn best_of(&self, dag: &Dag<'_>, side: Side, policy: CandPolicy) -> SchedCandidate {
        let available = &self.base.zones[side].available;
        let candidate =
            |&node: &NodeId| SchedCandidate::new(dag, node, side, policy, RegPressureDelta::default());
        let challengers = available[1..].iter().map(candidate);
        challengers
            .fold(candidate(&available[0]), |best, it| best.winner(it, self.compare(dag, &it, &best, policy)))
    }
}

impl MachineSchedStrategy for PostGenericScheduler {
    fn initialize(&mut self, dag: &mut Dag<'_>) {
        self.base.start(dag);
    }

    fn release_node(&mut self, dag: &mut Dag<'_>, node: NodeId, side: Side) {
        self.base.release(dag, node, side);
    }

    fn pick_node(&mut self, dag: &mut Dag<'_>) -> Pick {
        if let Some(pick) = forced_pick(self.only_side, |side| self.base.zones[side].pick_only_choice(dag)) {
            return pick;
        }
        if let Some(side) = self.only_side {
            return self.best_of(dag, side, self.base.policy(dag, side, false, true)).pick();
        }
        // LLC-QUIRK: when scheduling from both sides, a side's CandPolicy decides only whether its cached
        // candidate is reused. The comparison itself gets the default policy.
        let [bottom, top] = [Side::Bottom, Side::Top].map(|side| {
            let kept = self.base.kept(dag, side, self.base.policy(dag, side, true, true));
            let best = kept.unwrap_or_else(|| self.best_of(dag, side, CandPolicy::default()));
            self.base.keep(best);
            best
        });
        bottom.winner(top, self.compare(dag, &top, &bottom, CandPolicy::default())).pick()
    }

    fn sched_node(&mut self, dag: &mut Dag<'_>, pick: Pick) {
        self.base.bump_node(dag, pick);
    }
}
