//! The strategy before allocation, which balances register pressure, latency and resources.

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::sched_model::SchedModel;

use super::candidate::{Bias, Candidate, Contest, Verdict};
use super::frontier::{Aim, Frontier};
use super::graph::{EdgeKind, NodeId, Side};
use super::hazards::Scoreboard;
use super::loops::LoopBound;
use super::plan::Plan;
use super::strategy::{Dag, Pick, Reason, Strategy, forced_pick};
use crate::analysis::pressure::Delta;

pub struct Balanced {
    pub frontier: Frontier,
    pub only_side: Option<Side>,
    /// Whether a side that falls behind the critical path should catch up.
    pub minds_latency: bool,
    pub bias: Option<Bias>,
    loop_bound: LoopBound,
    /// The region is a loop whose iterations the processor cannot overlap enough.
    is_latency_bound: bool,
}

impl Balanced {
    pub fn new(model: &SchedModel, plan: &Plan) -> Self {
        let idle_side = (plan.only_side == Some(Side::Bottom)).then_some(Side::Top);
        Self {
            frontier: Frontier::new(model, idle_side, |side| Scoreboard::of(model, side)),
            only_side: plan.only_side,
            minds_latency: true,
            bias: None,
            loop_bound: LoopBound::default(),
            is_latency_bound: false,
        }
    }

    /// Applies the heuristics, from the strongest.
    #[inline]
    pub fn compare(
        &self,
        dag: &Dag<'_>,
        challenger: &Candidate,
        holder: &Candidate,
        aim: Aim,
    ) -> Option<Verdict> {
        let contest = Contest { dag, frontier: &self.frontier, challenger, holder };
        let by_region_max = || contest.by_pressure(Reason::RegMax, |delta| delta.region_max);
        if !contest.is_on_one_side() {
            return contest.by_registers().or_else(|| contest.by_cluster()).or_else(by_region_max);
        }
        let side = holder.side;
        let by_latency_if = |applies: bool| if applies { contest.by_latency() } else { None };
        let verdict = contest
            .by_registers()
            .or_else(|| by_latency_if(self.is_latency_bound && self.frontier.zones[side].issued == 0))
            .or_else(|| contest.by_stall(side))
            .or_else(|| contest.by_cluster())
            .or_else(|| contest.by_weak_edges())
            .or_else(by_region_max)
            .or_else(|| contest.by_resources())
            .or_else(|| by_latency_if(self.minds_latency && aim.shorten_path && !self.is_latency_bound));
        self.bias.map_or(verdict, |bias| bias(contest, verdict)).or_else(|| contest.by_order(side))
    }

    /// The best of the nodes that can issue on a side.
    #[inline]
    pub fn best_available(
        &self,
        dag: &mut Dag<'_>,
        side: Side,
        aim: Aim,
        mut pressure: impl FnMut(&mut Dag<'_>, NodeId) -> Delta,
    ) -> Candidate {
        let mut candidate = |dag: &mut Dag<'_>, node: NodeId| {
            let delta = pressure(dag, node);
            Candidate::new(dag, node, side, aim, delta)
        };
        let available = &self.frontier.zones[side].available;
        let mut best = candidate(dag, available[0]);
        for &node in &available[1..] {
            let challenger = candidate(dag, node);
            best = best.defend(challenger, self.compare(dag, &challenger, &best, aim));
        }
        best
    }

    fn best_of(&self, dag: &mut Dag<'_>, side: Side, aim: Aim) -> Candidate {
        self.best_available(dag, side, aim, |dag, node| match &mut dag.pressure {
            Some(pressure) if side == Side::Top => pressure.predict_at_top(node),
            Some(pressure) => pressure.estimate_at_bottom(node),
            None => Delta::default(),
        })
    }
}

impl Strategy for Balanced {
    fn start(&mut self, dag: &mut Dag<'_>) {
        self.frontier.start(dag);
    }

    fn release(&mut self, dag: &mut Dag<'_>, node: NodeId, side: Side) {
        self.frontier.release(dag, node, side);
    }

    fn roots_released(&mut self, dag: &mut Dag<'_>) {
        self.frontier.roots_released(dag);
        self.is_latency_bound = self.loop_bound.overflows_buffer(dag, &self.frontier);
    }

    fn pick(&mut self, dag: &mut Dag<'_>) -> Pick {
        if let Some(pick) = forced_pick(self.only_side, |side| self.frontier.zones[side].only_choice(dag)) {
            return pick;
        }
        if let Some(side) = self.only_side {
            return self.best_of(dag, side, Aim::default()).pick();
        }
        let [bottom, top] = [Side::Bottom, Side::Top].map(|side| {
            let aim = self.frontier.aim(dag, side, true, false);
            let best = self.frontier.kept(dag, side, aim).unwrap_or_else(|| self.best_of(dag, side, aim));
            self.frontier.keep(best);
            best
        });
        bottom.defend(top, self.compare(dag, &top, &bottom, Aim::default())).pick()
    }

    fn placed(&mut self, dag: &mut Dag<'_>, pick: Pick) {
        self.frontier.issue(dag, pick);
        gather_physical_copies(dag, pick);
    }
}

/// Brings the scheduled copies and constants whose only partner is the pick next to it.
fn gather_physical_copies(dag: &mut Dag<'_>, Pick { node, side, .. }: Pick) {
    let graph = &*dag.graph;
    let edges = graph.edges(node, side).iter();
    let partners = edges.filter(|edge| edge.kind == EdgeKind::Data && edge.reg.is_physical());
    let is_lone_copy = |&partner: &NodeId| {
        let instr = graph[partner].instr.map(|id| dag.function.instr(id));
        partner != graph.exit()
            && graph.edges(partner, side.opposite()).len() == 1
            && instr.is_some_and(|it| it.is_copy() || it.opcode_flags().contains(OpcodeFlags::MOVE_IMM))
    };
    dag.order.gather(partners.map(|edge| edge.node()).filter(is_lone_copy), node, side);
}
