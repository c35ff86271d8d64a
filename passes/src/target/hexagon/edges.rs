//! The latencies of register dependences, which are 0 between instructions that should share a packet.
//!
//! An instruction has at most one such zero-latency partner, since a packet cannot hold a chain of three.
//! The nearest candidate wins, and the partner that it displaces looks for another.

use rllc_mir::facts::generic;
use rllc_mir::{Instr, Reg};
use rllc_targets::hexagon::in_cycles;

use super::pairs::{can_store_new_value, forwards_hvx_result, has_v60, is_pseudo};
use crate::transform::sched::{Dag, DepKind, EdgeOperands, NodeId, SDep, Side};

/// The longest chain of displaced partners that one new pair may cause.
const LONGEST_CASCADE: usize = 32;

pub(super) fn adjust(dag: &mut Dag<'_>, operands: EdgeOperands, edge: &mut SDep) {
    let (pred, succ) = (edge.node(), operands.succ);
    let (Some(first), Some(second)) = (dag.instr(pred), dag.instr(succ)) else { return };
    if Pairing::default().claim(dag, pred, succ) {
        edge.latency = 0;
    } else if edge.kind == DepKind::Artificial {
        edge.latency = 1;
    } else if second.is_copy() || second.opcode() == generic::REG_SEQUENCE {
        edge.latency = in_cycles(first, latency_through_copy(dag, first, succ, second).unwrap_or(0));
    }
}

fn stated_latency(dag: &Dag<'_>, def: (Instr<'_>, usize), user: (Instr<'_>, usize)) -> Option<u32> {
    dag.function.target().itinerary_latency(dag.model, def, user)
}

fn uses_of(instr: Instr<'_>, reg: Reg) -> impl DoubleEndedIterator<Item = usize> {
    instr
        .reg_operands()
        .filter(move |(_, operand)| operand.is_use() && operand.reg == reg)
        .map(|(index, _)| index)
}

/// A copy is expected to vanish, so its source is timed against its readers, if they all agree.
fn latency_through_copy(dag: &Dag<'_>, source: Instr<'_>, node: NodeId, copy: Instr<'_>) -> Option<u32> {
    let result = copy.reg(0)?;
    let readers = dag.graph.succs(node).iter().filter_map(|edge| dag.instr(edge.node()));
    let latencies =
        readers.filter_map(|it| Some(stated_latency(dag, (source, 0), (it, uses_of(it, result).next()?))));
    let mut latencies = latencies.skip_while(Option::is_none);
    let first = latencies.next()?;
    latencies.all(|other| other == first).then_some(first)?
}

/// The node on one side that shares a packet with this one.
fn partner(dag: &Dag<'_>, node: NodeId, side: Side) -> Option<NodeId> {
    let instant =
        dag.graph.edges(node, side).iter().filter(|edge| edge.kind == DepKind::Data && edge.latency == 0);
    instant.map(SDep::node).find(|&other| dag.instr(other).is_some_and(|instr| !is_pseudo(instr)))
}

/// Gives each data edge between two nodes the latency that `choose` returns for its register.
fn retime(dag: &mut Dag<'_>, pred: NodeId, succ: NodeId, choose: impl Fn(&Dag<'_>, Reg) -> Option<u32>) {
    for position in 0..dag.graph.preds(succ).len() {
        let edge = dag.graph.preds(succ)[position];
        if edge.node() == pred
            && edge.kind == DepKind::Data
            && let Some(latency) = choose(dag, edge.reg)
        {
            dag.graph.set_latency(succ, edge.with_latency(latency));
        }
    }
}

fn set_zero_latency(dag: &mut Dag<'_>, pred: NodeId, succ: NodeId) {
    retime(dag, pred, succ, |_, _| Some(0));
}

fn restore_latency(dag: &mut Dag<'_>, pred: NodeId, succ: NodeId) {
    retime(dag, pred, succ, |dag, reg| {
        let (first, second) = (dag.instr(pred)?, dag.instr(succ)?);
        if !has_v60(first) {
            return Some(1);
        }
        let is_part = |inner: Reg| {
            reg.phys().zip(inner.phys()).is_some_and(|(reg, it)| first.facts().is_sub_reg(reg, it))
        };
        let (def, _) =
            first.reg_operands().rfind(|(_, it)| it.is_def() && (it.reg == reg || is_part(it.reg)))?;
        let used = uses_of(second, reg).next_back()?;
        Some(in_cycles(first, stated_latency(dag, (first, def), (second, used)).unwrap_or(0)))
    });
}

/// The nodes that have displaced others in one cascade, and so are not asked again.
#[derive(Default)]
struct Pairing {
    preds: Vec<NodeId>,
    succs: Vec<NodeId>,
}

impl Pairing {
    /// Whether two nodes should be partners. If so, their present partners get their latencies back.
    fn claim(&mut self, dag: &mut Dag<'_>, pred: NodeId, succ: NodeId) -> bool {
        let (Some(first), Some(second)) = (dag.instr(pred), dag.instr(succ)) else { return false };
        if succ == dag.graph.exit()
            || !can_store_new_value(first, second) && !forwards_hvx_result(first, second)
            || partner(dag, succ, Side::Bottom).is_some()
        {
            return false;
        }
        let (old_pred, old_succ) = (partner(dag, succ, Side::Top), partner(dag, pred, Side::Bottom));
        if old_pred.is_some_and(|old| old > pred) || old_succ.is_some_and(|old| old < succ) {
            return false;
        }
        if old_succ == Some(succ) && old_pred.is_none_or(|old| old == pred) {
            return true;
        }
        if let Some(old) = old_pred {
            restore_latency(dag, old, succ);
        }
        if let Some(old) = old_succ {
            restore_latency(dag, pred, old);
        }
        match (old_pred, old_succ) {
            (Some(old_pred), Some(old_succ)) => set_zero_latency(dag, old_pred, old_succ),
            _ if self.preds.len() + self.succs.len() >= LONGEST_CASCADE => {}
            (None, Some(displaced)) => {
                self.preds.push(pred);
                self.find_partner(dag, displaced, Side::Top);
            }
            (Some(displaced), None) => {
                self.succs.push(succ);
                self.find_partner(dag, displaced, Side::Bottom);
            }
            (None, None) => {}
        }
        true
    }

    fn find_partner(&mut self, dag: &mut Dag<'_>, node: NodeId, side: Side) {
        for position in 0..dag.graph.edges(node, side).len() {
            let other = dag.graph.edges(node, side)[position].node();
            let (pred, succ, asked) = match side {
                Side::Top => (other, node, &self.preds),
                Side::Bottom => (node, other, &self.succs),
            };
            if !asked.contains(&other) && self.claim(dag, pred, succ) {
                set_zero_latency(dag, pred, succ);
            }
        }
    }
}
