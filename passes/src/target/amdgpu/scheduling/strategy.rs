//! The balanced strategy, with register limits that come from the occupancy aimed for.

use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Instr, MachineFunction};

use crate::analysis::pressure::{Change, Delta};
use crate::transform::sched::{
    Aim, Balanced, Candidate, Contest, Dag, MOST_AVAILABLE, NodeId, Pick, Plan, Side, Strategy, Verdict,
    forced_pick,
};

/// One instruction is taken to add no more VGPRs than this, so they are watched from this far below the limit.
const VGPR_HEADROOM: i32 = 16;

/// A number for each of the two register files.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PerFile<T> {
    pub scalar: T,
    pub vector: T,
}

pub(super) struct Occupancy {
    balanced: Balanced,
    sets: PerFile<u16>,
    /// From here on, registers spill.
    pub excess: PerFile<i32>,
    /// From here on, fewer waves fit.
    pub critical: PerFile<i32>,
    /// Whether some candidate has reached a limit since this was cleared.
    pub met_limit: bool,
}

impl Occupancy {
    pub fn new(function: &MachineFunction, model: &SchedModel, plan: &Plan) -> Self {
        let facts = function.facts();
        let set =
            |name: &str| (0..facts.pressure_set_count()).position(|set| facts.pressure_set_name(set) == name);
        let [scalar, vector] = ["SReg_32", "VGPR_32"].map(|name| set(name).unwrap_or(0) as u16);
        let (excess, critical) = Default::default();
        Self {
            balanced: Balanced::new(model, plan),
            sets: PerFile { scalar, vector },
            excess,
            critical,
            met_limit: false,
        }
    }

    /// How far beyond the limits a node would take the pressure. Only one file is named at a
    /// time, since a comparison of sets would always spare the smaller, scalar one.
    fn overshoot(&self, dag: &mut Dag<'_>, node: NodeId, side: Side) -> Delta {
        let needs_operands = side == Side::Top || dag.instr(node).is_some_and(defeats_diffs);
        let Some(pressure) = &mut dag.pressure else { return Delta::default() };
        let sets = [self.sets.scalar, self.sets.vector];
        let now = sets.map(
            |set| if side == Side::Top { pressure.at_top() } else { pressure.at_bottom() }[usize::from(set)],
        );
        let change = if needs_operands {
            let trial =
                if side == Side::Top { pressure.try_at_top(node) } else { pressure.try_at_bottom(node) };
            sets.map(|set| trial.change(set.into()))
        } else {
            sets.map(|set| pressure.diff(node).changes().find(|it| it.set == set).map_or(0, |it| it.units))
        };
        let beyond = |limits: PerFile<i32>| {
            let scalar = Change { set: sets[0], units: now[0] + change[0] - limits.scalar };
            (scalar, Change { set: sets[1], units: now[1] + change[1] - limits.vector })
        };
        let (excess, critical) = (beyond(self.excess), beyond(self.critical));
        let excess = match now[1] + VGPR_HEADROOM >= self.excess.vector {
            true => Some(excess.1),
            false => (now[0] >= self.excess.scalar).then_some(excess.0),
        };
        let critical = if critical.0.units > critical.1.units { critical.0 } else { critical.1 };
        let is_reached = |change: &Change| change.units >= 0;
        Delta {
            excess: excess.filter(is_reached),
            critical: Some(critical).filter(is_reached),
            region_max: None,
        }
    }

    /// Whether the nodes that would stall compete too.
    fn weighs_pending(&self, dag: &Dag<'_>, side: Side) -> bool {
        let zone = &self.balanced.frontier.zones[side];
        !zone.pending.is_empty()
            && zone.available.len() + zone.pending.len() <= MOST_AVAILABLE
            && dag.model.has_timings()
            && dag.model.micro_op_buffer() > 0
    }

    /// Only registers and resources are worth a stall.
    fn compare_pending(&self, dag: &Dag<'_>, challenger: &Candidate, holder: &Candidate) -> Option<Verdict> {
        let contest = Contest { dag, frontier: &self.balanced.frontier, challenger, holder };
        contest.by_registers().or_else(|| contest.by_resources().filter(|_| contest.is_on_one_side()))
    }

    /// The best node of a side, and whether it must be waited for.
    fn best_of(&mut self, dag: &mut Dag<'_>, side: Side, aim: Aim) -> (Candidate, bool) {
        let mut met_limit = false;
        let mut overshoot = |dag: &mut Dag<'_>, node: NodeId| {
            let delta = self.overshoot(dag, node, side);
            met_limit |= delta != Delta::default();
            delta
        };
        let available = self.balanced.best_available(dag, side, aim, &mut overshoot);
        let mut best = available;
        if self.weighs_pending(dag, side) {
            for &node in &self.balanced.frontier.zones[side].pending {
                let delta = overshoot(dag, node);
                let challenger = Candidate::new(dag, node, side, aim, delta);
                best = best.defend(challenger, self.compare_pending(dag, &challenger, &best));
            }
        }
        self.met_limit |= met_limit;
        (best, best.node != available.node)
    }

    fn best_of_both(&mut self, dag: &mut Dag<'_>) -> (Candidate, bool) {
        let [(bottom, bottom_waits), (top, top_waits)] = [Side::Bottom, Side::Top].map(|side| {
            let aim = self.balanced.frontier.aim(dag, side, true, false);
            let kept = self.balanced.frontier.kept(dag, side, aim);
            let best = kept.map_or_else(|| self.best_of(dag, side, aim), |kept| (kept, false));
            self.balanced.frontier.keep(best.0);
            best
        });
        match (bottom_waits, top_waits) {
            (true, _) => (top, top_waits),
            (false, true) => {
                (bottom, self.compare_pending(dag, &top, &bottom).is_some_and(|it| it.challenger_wins))
            }
            (false, false) => {
                (bottom.defend(top, self.balanced.compare(dag, &top, &bottom, Aim::default())), false)
            }
        }
    }
}

/// A diff knows nothing of lanes, or of other readers of a physical register.
fn defeats_diffs(instr: Instr<'_>) -> bool {
    let mut explicit = instr.reg_operands().filter(|(_, operand)| !operand.is_implicit());
    explicit.any(|(_, operand)| operand.reg.is_physical() || operand.is_def() && operand.sub_reg.is_part())
}

impl Strategy for Occupancy {
    fn start(&mut self, dag: &mut Dag<'_>) {
        self.balanced.start(dag);
    }

    fn release(&mut self, dag: &mut Dag<'_>, node: NodeId, side: Side) {
        self.balanced.release(dag, node, side);
    }

    fn roots_released(&mut self, dag: &mut Dag<'_>) {
        self.balanced.roots_released(dag);
    }

    fn pick(&mut self, dag: &mut Dag<'_>) -> Pick {
        let forced = forced_pick(self.balanced.only_side, |side| {
            self.balanced.frontier.zones[side].only_choice(dag).filter(|_| !self.weighs_pending(dag, side))
        });
        if let Some(pick) = forced {
            return pick;
        }
        let (best, waits) = match self.balanced.only_side {
            Some(side) => self.best_of(dag, side, Aim::default()),
            None => self.best_of_both(dag),
        };
        if waits {
            self.balanced.frontier.zones[best.side].wait_for(dag, best.node);
        }
        best.pick()
    }

    fn placed(&mut self, dag: &mut Dag<'_>, pick: Pick) {
        self.balanced.placed(dag, pick);
    }
}
