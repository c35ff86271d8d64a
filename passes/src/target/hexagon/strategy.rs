//! ConvergingVLIWScheduler: picks the node with the best score for the open packet at either boundary.

use rllc_mir::BlockId;

use super::boundary::VLIWSchedBoundary;
use super::pairs::{is_pseudo, may_load_current};
use crate::analysis::pressure::PressureChange;
use crate::transform::sched::{
    CandReason, Dag, DepKind, MachineSchedStrategy, NodeId, Pick, Plan, Side, Sides, forced_pick,
    growing_sides,
};

// What each circumstance adds to a node's score.
const PER_CYCLE_OF_CRITICAL_PATH: i32 = 10;
const PER_NODE_FREED: i32 = 10;
const FITS_PACKET: i32 = 125;
const FITTING_VECTOR_LOAD: i32 = 50;
const PARTNER_IN_PACKET: i32 = 75;
const LATENCY_FROM_PACKET: i32 = -200;
const PER_UNIT_OVER_LIMIT: i32 = -200;
const PER_UNIT_OVER_PEAK: i32 = -50;

pub(super) struct ConvergingVLIWScheduler {
    zones: Sides<VLIWSchedBoundary>,
    only_side: Option<Side>,
    /// For each pressure set, whether the region fills more than three quarters of it.
    is_tight: Vec<bool>,
    /// The last region's block, and how many instructions it has besides debug ones.
    block_size: Option<(BlockId, u32)>,
}

#[derive(Clone, Copy)]
struct Scored {
    pick: Pick,
    score: i32,
}

impl ConvergingVLIWScheduler {
    pub fn new(plan: &Plan) -> Self {
        let zones =
            Sides { top: VLIWSchedBoundary::new(Side::Top), bottom: VLIWSchedBoundary::new(Side::Bottom) };
        Self { zones, only_side: plan.only_side, is_tight: Vec::new(), block_size: None }
    }

    #[doc(alias = "SchedulingCost")]
    fn score(&self, dag: &mut Dag<'_>, node: NodeId, side: Side) -> i32 {
        let zone = &self.zones[side];
        let (mut score, strains_registers) = self.pressure_score(dag, node, side);
        score += 1;
        if zone.is_critical(dag, node) {
            let freed = dag
                .graph
                .edges(node, side.opposite())
                .iter()
                .filter(|it| waits_only_for(dag, it.node(), node, side));
            score += zone.path_ahead(dag, node) as i32 * PER_CYCLE_OF_CRITICAL_PATH
                + freed.count() as i32 * PER_NODE_FREED;
        }
        if zone.fits(dag, node) {
            score += if strains_registers { 0 } else { FITS_PACKET };
            score += if dag.instr(node).is_some_and(may_load_current) { FITTING_VECTOR_LOAD } else { 0 };
        }
        let keeps_preferences = dag.graph[node].weak_deps_left[side] == 0;
        for edge in dag.graph.edges(node, side).iter().filter(|edge| zone.members.contains(&edge.node())) {
            if edge.latency > 0 {
                score += LATENCY_FROM_PACKET;
            } else if keeps_preferences
                && edge.kind == DepKind::Data
                && !dag.instr(edge.node()).is_some_and(is_pseudo)
            {
                score += PARTNER_IN_PACKET;
            }
        }
        score
    }

    /// The score for a node's effect on register pressure, and whether that effect is bad enough
    /// that filling the packet is no reason to pick it.
    fn pressure_score(&self, dag: &mut Dag<'_>, node: NodeId, side: Side) -> (i32, bool) {
        let Some(pressure) = &mut dag.pressure else { return (0, false) };
        let delta =
            if side == Side::Top { pressure.predict_at_top(node) } else { pressure.predict_at_bottom(node) };
        let units = |change: Option<PressureChange>| change.map_or(0, |change| change.units);
        let changes = [delta.excess, delta.critical, delta.region_max].map(units);
        let upwards =
            units(pressure.diff(node).changes().find(|change| self.is_tight[usize::from(change.set)]));
        let grows = if side == Side::Top { upwards < 0 } else { upwards > 0 };
        (
            (changes[0] + changes[1]) * PER_UNIT_OVER_LIMIT + changes[2] * PER_UNIT_OVER_PEAK,
            grows && changes != [0; 3],
        )
    }

    /// The reason for which `challenger` replaces `holder`, if it does.
    ///
    /// LLC-QUIRK: the outcome depends on the order of the queue, since a node with a lower score can win by
    /// its weak edges.
    fn beats(&self, dag: &Dag<'_>, challenger: Scored, holder: Scored) -> Option<CandReason> {
        let (side, [new, old]) = (holder.pick.side, [challenger.pick.node, holder.pick.node]);
        let by_order =
            (if side == Side::Top { new < old } else { new > old }).then_some(CandReason::NodeOrder);
        let [new_weak, old_weak] = [new, old].map(|node| dag.graph[node].weak_deps_left[side]);
        let [new_fan, old_fan] = [new, old].map(|node| dag.graph.edges(node, side.opposite()).len());
        if challenger.score < 0 && holder.score < 0 {
            by_order
        } else if challenger.score > holder.score {
            Some(CandReason::PacketScore)
        } else if new_weak != old_weak {
            (new_weak < old_weak).then_some(CandReason::Weak)
        } else if challenger.score < holder.score {
            None
        } else if new_fan != old_fan && self.zones[side].is_critical(dag, new) {
            (new_fan > old_fan).then_some(CandReason::CriticalPath)
        } else {
            by_order
        }
    }

    fn best_at(&self, dag: &mut Dag<'_>, side: Side) -> Option<Scored> {
        let mut best: Option<Scored> = None;
        for &node in &self.zones[side].available {
            let score = self.score(dag, node, side);
            let scored = |reason| Scored { pick: Pick { node, side, reason }, score };
            let first = scored(CandReason::PacketScore);
            best = best.map_or(Some(first), |holder| self.beats(dag, first, holder).map(scored).or(best));
        }
        best
    }
}

/// Whether `node` is the only unscheduled node that `other` waits for at a side.
fn waits_only_for(dag: &Dag<'_>, other: NodeId, node: NodeId, side: Side) -> bool {
    dag.graph[other].deps_left[side] > 0
        && dag
            .graph
            .edges(other, side)
            .iter()
            .all(|edge| edge.node() == node || dag.graph[edge.node()].is_scheduled)
}

impl MachineSchedStrategy for ConvergingVLIWScheduler {
    fn initialize(&mut self, dag: &mut Dag<'_>) {
        let block = dag.function.block(dag.region.block);
        let count = || (block.id(), block.instrs().filter(|instr| !instr.is_debug_or_probe()).count() as u32);
        let (_, size) = *self
            .block_size
            .insert(self.block_size.filter(|known| known.0 == block.id()).unwrap_or_else(count));
        self.zones.top.start(dag, size);
        self.zones.bottom.start(dag, size);
        self.is_tight.clear();
        if let Some(pressure) = &dag.pressure {
            let sets = pressure.original_peaks().iter().zip(pressure.limits());
            self.is_tight.extend(sets.map(|(peak, limit)| 4 * peak > 3 * limit));
        }
    }

    fn release_node(&mut self, dag: &mut Dag<'_>, node: NodeId, side: Side) {
        self.zones[side].release(dag, node);
    }

    fn pick_node(&mut self, dag: &mut Dag<'_>) -> Pick {
        if let Some(pick) = forced_pick(self.only_side, |side| self.zones[side].pick_only_choice(dag)) {
            return pick;
        }
        let candidates = growing_sides(self.only_side).filter_map(|side| self.best_at(dag, side));
        let best = candidates.reduce(|bottom, top| if top.score > bottom.score { top } else { bottom });
        best.expect("an unscheduled region has a root at each end").pick
    }

    fn sched_node(&mut self, dag: &mut Dag<'_>, pick: Pick) {
        for side in
            [Side::Top, Side::Bottom].into_iter().filter(|&side| dag.graph[pick.node].deps_left[side] == 0)
        {
            self.zones[side].remove(pick.node);
        }
        self.zones[pick.side].bump_node(dag, pick.node);
    }
}
