//! GCNMaxOccupancySchedStrategy: the GenericScheduler with register limits that follow from the target
//! occupancy.

use rllc_mir::sched_model::SchedModel;
use rllc_mir::{Instr, MachineFunction};

use crate::analysis::pressure::{PressureChange, RegPressureDelta};
use crate::transform::sched::{
    CandPolicy, Comparison, Dag, GenericScheduler, MachineSchedStrategy, NodeId, Pick, Plan,
    READY_LIST_LIMIT, SchedCandidate, Side, Verdict, forced_pick,
};

/// One instruction is taken to add no more VGPRs than this, so they are watched from this far below
/// the limit.
const VGPR_HEADROOM: i32 = 16;

/// A number for SGPRs and one for VGPRs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PerFile<T> {
    pub scalar: T,
    pub vector: T,
}

pub(super) struct GCNMaxOccupancySchedStrategy {
    generic: GenericScheduler,
    sets: PerFile<u16>,
    /// The pressure at which registers spill.
    pub excess: PerFile<i32>,
    /// The pressure at which the occupancy falls.
    pub critical: PerFile<i32>,
    /// Whether some candidate has reached a limit since this was cleared.
    pub has_high_pressure: bool,
}

impl GCNMaxOccupancySchedStrategy {
    pub fn new(function: &MachineFunction, model: &SchedModel, plan: &Plan) -> Self {
        let facts = function.facts();
        let set =
            |name: &str| (0..facts.pressure_set_count()).position(|set| facts.pressure_set_name(set) == name);
        let [scalar, vector] = ["SReg_32", "VGPR_32"]
            .map(|name| set(name).expect("AMDGPU's facts have this pressure set") as u16);
        let (excess, critical) = Default::default();
        Self {
            generic: GenericScheduler::new(model, plan),
            sets: PerFile { scalar, vector },
            excess,
            critical,
            has_high_pressure: false,
        }
    }

    /// How far beyond the limits a node would take the pressure. The result names SGPRs or VGPRs but never
    /// both, since the generic comparison would always favour the smaller set, the SGPRs.
    fn pressure_over_limits(&self, dag: &mut Dag<'_>, node: NodeId, side: Side) -> RegPressureDelta {
        let needs_operands = side == Side::Top || dag.instr(node).is_some_and(needs_exact_pressure);
        let Some(pressure) = &mut dag.pressure else { return RegPressureDelta::default() };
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
            let scalar = PressureChange { set: sets[0], units: now[0] + change[0] - limits.scalar };
            (scalar, PressureChange { set: sets[1], units: now[1] + change[1] - limits.vector })
        };
        let (excess, critical) = (beyond(self.excess), beyond(self.critical));
        let excess = match now[1] + VGPR_HEADROOM >= self.excess.vector {
            true => Some(excess.1),
            false => (now[0] >= self.excess.scalar).then_some(excess.0),
        };
        let critical = if critical.0.units > critical.1.units { critical.0 } else { critical.1 };
        let is_reached = |change: &PressureChange| change.units >= 0;
        RegPressureDelta {
            excess: excess.filter(is_reached),
            critical: Some(critical).filter(is_reached),
            region_max: None,
        }
    }

    /// Whether the pending nodes, which would stall, are candidates too.
    fn weighs_pending(&self, dag: &Dag<'_>, side: Side) -> bool {
        let zone = &self.generic.base.zones[side];
        !zone.pending.is_empty()
            && zone.available.len() + zone.pending.len() <= READY_LIST_LIMIT
            && dag.model.has_timings()
            && dag.model.micro_op_buffer() > 0
    }

    /// Only registers and resources are worth a stall.
    fn compare_pending(
        &self,
        dag: &Dag<'_>,
        challenger: &SchedCandidate,
        holder: &SchedCandidate,
    ) -> Option<Verdict> {
        let comparison = Comparison { dag, base: &self.generic.base, challenger, holder };
        comparison
            .try_registers()
            .or_else(|| comparison.try_resources().filter(|_| comparison.is_on_one_side()))
    }

    /// The best node of a side, and whether it must be waited for.
    fn best_of(&mut self, dag: &mut Dag<'_>, side: Side, policy: CandPolicy) -> (SchedCandidate, bool) {
        let mut has_high_pressure = false;
        let mut pressure_over_limits = |dag: &mut Dag<'_>, node: NodeId| {
            let delta = self.pressure_over_limits(dag, node, side);
            has_high_pressure |= delta != RegPressureDelta::default();
            delta
        };
        let available = self.generic.best_available(dag, side, policy, &mut pressure_over_limits);
        let mut best = available;
        if self.weighs_pending(dag, side) {
            for &node in &self.generic.base.zones[side].pending {
                let delta = pressure_over_limits(dag, node);
                let challenger = SchedCandidate::new(dag, node, side, policy, delta);
                best = best.winner(challenger, self.compare_pending(dag, &challenger, &best));
            }
        }
        self.has_high_pressure |= has_high_pressure;
        (best, best.node != available.node)
    }

    fn best_of_both(&mut self, dag: &mut Dag<'_>) -> (SchedCandidate, bool) {
        let [(bottom, bottom_waits), (top, top_waits)] = [Side::Bottom, Side::Top].map(|side| {
            let policy = self.generic.base.policy(dag, side, true, false);
            let kept = self.generic.base.kept(dag, side, policy);
            let best = kept.map_or_else(|| self.best_of(dag, side, policy), |kept| (kept, false));
            self.generic.base.keep(best.0);
            best
        });
        match (bottom_waits, top_waits) {
            (true, _) => (top, top_waits),
            (false, true) => {
                (bottom, self.compare_pending(dag, &top, &bottom).is_some_and(|it| it.challenger_wins))
            }
            (false, false) => {
                (bottom.winner(top, self.generic.compare(dag, &top, &bottom, CandPolicy::default())), false)
            }
        }
    }
}

/// Whether the instruction's PressureDiff may be wrong. It knows nothing of lanes, or of other readers of a
/// physical register.
fn needs_exact_pressure(instr: Instr<'_>) -> bool {
    let mut explicit = instr.reg_operands().filter(|(_, operand)| !operand.is_implicit());
    explicit.any(|(_, operand)| operand.reg.is_physical() || operand.is_def() && operand.sub_reg.is_part())
}

impl MachineSchedStrategy for GCNMaxOccupancySchedStrategy {
    fn initialize(&mut self, dag: &mut Dag<'_>) {
        self.generic.initialize(dag);
    }

    fn release_node(&mut self, dag: &mut Dag<'_>, node: NodeId, side: Side) {
        self.generic.release_node(dag, node, side);
    }

    fn register_roots(&mut self, dag: &mut Dag<'_>) {
        self.generic.register_roots(dag);
    }

    fn pick_node(&mut self, dag: &mut Dag<'_>) -> Pick {
        let forced = forced_pick(self.generic.only_side, |side| {
            self.generic.base.zones[side].pick_only_choice(dag).filter(|_| !self.weighs_pending(dag, side))
        });
        if let Some(pick) = forced {
            return pick;
        }
        let (best, waits) = match self.generic.only_side {
            Some(side) => self.best_of(dag, side, CandPolicy::default()),
            None => self.best_of_both(dag),
        };
        if waits {
            self.generic.base.zones[best.side].wait_for(dag, best.node);
        }
        best.pick()
    }

    fn sched_node(&mut self, dag: &mut Dag<'_>, pick: Pick) {
        self.generic.sched_node(dag, pick);
    }
}
