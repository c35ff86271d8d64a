//! SchedCandidate, and the heuristics that compare two candidates.

use rllc_mir::facts::OpcodeFlags;

use super::graph::{NodeId, Side};
use super::scheduler_base::{CandPolicy, GenericSchedulerBase};
use super::strategy::{CandReason, Dag, Pick};
use crate::analysis::pressure::{PressureChange, RegPressureDelta};

#[derive(Clone, Copy, Debug)]
pub struct SchedCandidate {
    pub node: NodeId,
    pub side: Side,
    /// The strongest heuristic by which it has beaten another.
    pub reason: CandReason,
    pub pressure: RegPressureDelta,
    /// Positive if the node should be picked early for the sake of a physical register, and negative if
    /// late.
    phys_reg_bias: i8,
    /// Its cycles on the resource that the CandPolicy wants less of.
    critical_cycles: u32,
    /// Its cycles on the resource that the CandPolicy wants more of.
    demanded_cycles: u32,
}

impl SchedCandidate {
    #[inline]
    pub fn new(
        dag: &Dag<'_>,
        node: NodeId,
        side: Side,
        policy: CandPolicy,
        pressure: RegPressureDelta,
    ) -> Self {
        let cycles_on = |resource: usize| {
            let uses = dag.graph[node].resources.iter().filter(|used| usize::from(used.resource) == resource);
            uses.map(|used| u32::from(used.release_at)).sum()
        };
        Self {
            node,
            side,
            reason: CandReason::NodeOrder,
            pressure,
            phys_reg_bias: phys_reg_bias(dag, node, side),
            critical_cycles: policy.reduce_resource.map_or(0, cycles_on),
            demanded_cycles: policy.demand_resource.map_or(0, cycles_on),
        }
    }

    pub fn pick(self) -> Pick {
        Pick { node: self.node, side: self.side, reason: self.reason }
    }

    /// The better of this candidate and a challenger. Without a verdict, this one wins.
    #[inline]
    pub fn winner(self, challenger: Self, verdict: Option<Verdict>) -> Self {
        match verdict {
            Some(Verdict { challenger_wins: true, reason }) => Self { reason, ..challenger },
            Some(Verdict { reason, .. }) => Self { reason: self.reason.min(reason), ..self },
            None => self,
        }
    }
}

/// Prefers to put a copy or an immediate move next to the instruction that defines or uses its physical
/// register.
#[inline]
#[doc(alias = "biasPhysReg")]
fn phys_reg_bias(dag: &Dag<'_>, node: NodeId, side: Side) -> i8 {
    let instr = dag.instr_of(node);
    let is_physical = |index: usize| instr.reg(index).is_some_and(|reg| reg.is_physical());
    let (near, far) = if side == Side::Top { (1, 0) } else { (0, 1) };
    if instr.is_copy() && is_physical(near) {
        1
    } else if instr.is_copy() && is_physical(far) {
        // If no unscheduled node depends on it, it belongs at the opposite end of the region, so it is put
        // off.
        if dag.graph[node].deps_left[side.opposite()] == 0 { -1 } else { 1 }
    } else if instr.opcode_flags().contains(OpcodeFlags::MOVE_IMM)
        && (0..instr.explicit_def_count()).all(is_physical)
    {
        if side == Side::Top { -1 } else { 1 }
    } else {
        0
    }
}

/// The outcome of a heuristic that could tell two candidates apart.
#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    pub challenger_wins: bool,
    pub reason: CandReason,
}

/// The candidate with the lower value wins.
#[inline]
#[doc(alias = "tryLess")]
pub fn lower<T: Ord>(challenger: T, holder: T, reason: CandReason) -> Option<Verdict> {
    (challenger != holder).then_some(Verdict { challenger_wins: challenger < holder, reason })
}

/// A comparison of a challenger with the best candidate so far.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    pub dag: &'a Dag<'a>,
    pub base: &'a GenericSchedulerBase,
    pub challenger: &'a SchedCandidate,
    pub holder: &'a SchedCandidate,
}

impl Comparison<'_> {
    #[inline]
    fn lower<T: Ord>(self, reason: CandReason, value: impl Fn(&SchedCandidate) -> T) -> Option<Verdict> {
        lower(value(self.challenger), value(self.holder), reason)
    }

    #[inline]
    fn higher<T: Ord>(self, reason: CandReason, value: impl Fn(&SchedCandidate) -> T) -> Option<Verdict> {
        lower(value(self.holder), value(self.challenger), reason)
    }

    /// Most heuristics apply only to candidates from the same SchedBoundary.
    #[inline]
    pub fn is_on_one_side(self) -> bool {
        self.challenger.side == self.holder.side
    }

    /// The heuristics of the highest priority: physical register bias, then excess and critical pressure.
    #[inline]
    pub fn try_registers(self) -> Option<Verdict> {
        self.higher(CandReason::PhysReg, |it| it.phys_reg_bias)
            .or_else(|| self.try_pressure(CandReason::RegExcess, |delta| delta.excess))
            .or_else(|| self.try_pressure(CandReason::RegCritical, |delta| delta.critical))
    }

    /// A decrease in pressure beats an increase. Within one pressure set, the smaller change wins. Between
    /// sets, an increase is better in the less constrained one, and a decrease in the more constrained one.
    #[inline]
    pub fn try_pressure(
        self,
        reason: CandReason,
        part: impl Fn(&RegPressureDelta) -> Option<PressureChange>,
    ) -> Option<Verdict> {
        let (challenger, holder) = (part(&self.challenger.pressure), part(&self.holder.pressure));
        if challenger == holder {
            return None;
        }
        let units = |change: Option<PressureChange>| change.map_or(0, |change| change.units);
        let set = |change: Option<PressureChange>| change.map_or(u16::MAX, |change| change.set);
        lower(units(challenger) >= 0, units(holder) >= 0, reason).or_else(|| match units(challenger) < 0 {
            _ if !self.is_on_one_side() => None,
            _ if set(challenger) == set(holder) => lower(units(challenger), units(holder), reason),
            true => lower(set(challenger), set(holder), reason),
            false => lower(set(holder), set(challenger), reason),
        })
    }

    /// Prefers the candidate that stalls for fewer cycles at `side`.
    #[inline]
    pub fn try_stall(self, side: Side) -> Option<Verdict> {
        self.lower(CandReason::Stall, |it| self.base.zones[side].stall(self.dag, it.node))
    }

    #[inline]
    pub fn try_cluster(self) -> Option<Verdict> {
        self.higher(CandReason::Cluster, |it| {
            let cluster = self.base.zones[it.side].cluster;
            cluster.is_some() && cluster == self.dag.graph[it.node].cluster
        })
    }

    #[inline]
    pub fn try_weak_edges(self) -> Option<Verdict> {
        self.lower(CandReason::Weak, |it| self.dag.graph[it.node].weak_deps_left[it.side])
    }

    #[inline]
    pub fn try_resources(self) -> Option<Verdict> {
        self.lower(CandReason::ResourceReduce, |it| it.critical_cycles)
            .or_else(|| self.higher(CandReason::ResourceDemand, |it| it.demanded_cycles))
    }

    /// Prefers the candidate that waits least for the scheduled nodes, then the one with the longest path
    /// through the unscheduled ones.
    #[inline]
    pub fn try_latency(self) -> Option<Verdict> {
        let side = self.holder.side;
        let elapsed = self.base.zones[side].scheduled_latency();
        self.lower(CandReason::ShortestWait, |it| self.dag.graph[it.node].distance_to(side).max(elapsed))
            .or_else(|| {
                self.higher(CandReason::CriticalPath, |it| {
                    self.dag.graph[it.node].distance_to(side.opposite())
                })
            })
    }

    /// Prefers the candidate that is nearer to `side` in the original order.
    #[inline]
    pub fn try_node_order(self, side: Side) -> Option<Verdict> {
        let reason = CandReason::NodeOrder;
        if side == Side::Top { self.lower(reason, |it| it.node) } else { self.higher(reason, |it| it.node) }
    }
}

/// A target's own heuristic for two candidates of one side. It is given the verdict of all the others
/// except the original order.
pub type Bias = fn(Comparison<'_>, Option<Verdict>) -> Option<Verdict>;
