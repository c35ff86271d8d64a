//! The strategy after allocation, when only stalls, resources and latency are left to mind.

use rllc_mir::sched_model::SchedModel;

use super::candidate::{Bias, Candidate, Contest, Verdict};
use super::frontier::{Aim, Frontier};
use super::graph::{NodeId, Side};
use super::hazards::{Hazards, Scoreboard};
use super::plan::Plan;
use super::strategy::{Dag, Pick, Strategy, forced_pick};
use crate::analysis::pressure::Delta;

pub struct LatencyFirst {
    frontier: Frontier,
    only_side: Option<Side>,
    pub bias: Option<Bias>,
}

impl LatencyFirst {
    pub fn new(model: &SchedModel, plan: &Plan) -> Self {
        Self::with_hazards(model, plan, |side| Scoreboard::of(model, side))
    }

    pub fn with_hazards(
        model: &SchedModel,
        plan: &Plan,
        hazards: impl Fn(Side) -> Option<Box<dyn Hazards>>,
    ) -> Self {
        let frontier = Frontier::new(model, plan.only_side.map(Side::opposite), hazards);
        Self { frontier, only_side: plan.only_side, bias: None }
    }

    /// Applies the heuristics, from the strongest. As in llc, stalls and the original order are
    /// judged from the top even for the bottom side.
    fn compare(
        &self,
        dag: &Dag<'_>,
        challenger: &Candidate,
        holder: &Candidate,
        aim: Aim,
    ) -> Option<Verdict> {
        let contest = Contest { dag, frontier: &self.frontier, challenger, holder };
        let verdict = contest
            .by_stall(Side::Top)
            .or_else(|| contest.by_cluster())
            .or_else(|| contest.by_resources())
            .or_else(|| if aim.shorten_path { contest.by_latency() } else { None });
        self.bias.map_or(verdict, |bias| bias(contest, verdict)).or_else(|| contest.by_order(Side::Top))
    }

    fn best_of(&self, dag: &Dag<'_>, side: Side, aim: Aim) -> Candidate {
        let available = &self.frontier.zones[side].available;
        let candidate = |&node: &NodeId| Candidate::new(dag, node, side, aim, Delta::default());
        let challengers = available[1..].iter().map(candidate);
        challengers
            .fold(candidate(&available[0]), |best, it| best.defend(it, self.compare(dag, &it, &best, aim)))
    }
}

impl Strategy for LatencyFirst {
    fn start(&mut self, dag: &mut Dag<'_>) {
        self.frontier.start(dag);
    }

    fn release(&mut self, dag: &mut Dag<'_>, node: NodeId, side: Side) {
        self.frontier.release(dag, node, side);
    }

    fn pick(&mut self, dag: &mut Dag<'_>) -> Pick {
        if let Some(pick) = forced_pick(self.only_side, |side| self.frontier.zones[side].only_choice(dag)) {
            return pick;
        }
        if let Some(side) = self.only_side {
            return self.best_of(dag, side, self.frontier.aim(dag, side, false, true)).pick();
        }
        // From both sides, llc uses each side's aim only to decide whether to choose afresh.
        let [bottom, top] = [Side::Bottom, Side::Top].map(|side| {
            let kept = self.frontier.kept(dag, side, self.frontier.aim(dag, side, true, true));
            let best = kept.unwrap_or_else(|| self.best_of(dag, side, Aim::default()));
            self.frontier.keep(best);
            best
        });
        bottom.defend(top, self.compare(dag, &top, &bottom, Aim::default())).pick()
    }

    fn placed(&mut self, dag: &mut Dag<'_>, pick: Pick) {
        self.frontier.issue(dag, pick);
    }
}
