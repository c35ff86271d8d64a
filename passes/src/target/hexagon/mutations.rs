//! Hexagon's DAG mutations.

use rllc_mir::{PhysReg, Reg};
use rllc_targets::hexagon::is_hvx;
use rustc_hash::FxHashMap;

use crate::transform::sched::{Cause, Dag, DepKind, NodeId, SDep};

rllc_targets::registers!(hexagon: USR_OVF);

/// The overflow bit is sticky, so its writers may come in any order.
pub(super) fn remove_usr_overflow_deps(dag: &mut Dag<'_>) {
    let is_overflow = |edge: &&SDep| edge.kind == DepKind::Output && edge.reg == USR_OVF;
    for node in dag.graph.nodes() {
        let edges: Vec<SDep> = dag.graph.preds(node).iter().filter(is_overflow).copied().collect();
        for edge in edges {
            dag.graph.remove_edge(node, edge);
        }
    }
}

/// Two ordered HVX loads, or two HVX stores, cannot share a packet.
pub(super) fn separate_hvx_accesses(dag: &mut Dag<'_>) {
    for node in 0..=dag.graph.exit() {
        let Some(second) = dag.instr(node).filter(|&instr| is_hvx(instr)) else { continue };
        for position in 0..dag.graph.preds(node).len() {
            let edge = dag.graph.preds(node)[position];
            let is_order = !matches!(edge.kind, DepKind::Data | DepKind::Anti | DepKind::Output);
            let are_alike = dag.instr(edge.node()).is_some_and(|first| {
                is_hvx(first)
                    && (first.may_store() && second.may_store() || first.may_load() && second.may_load())
            });
            if is_order && are_alike && edge.latency == 0 {
                dag.graph.set_latency(node, edge.with_latency(1));
            }
        }
    }
}

/// Keeps the last reader of a copy of a physical register above that register's next write, so that
/// the copy needs no register of its own.
pub(super) fn read_copies_before_reuse(dag: &mut Dag<'_>) {
    let facts = dag.function.facts();
    let mut sources: FxHashMap<Reg, PhysReg> = FxHashMap::default();
    let mut last_readers: FxHashMap<PhysReg, NodeId> = FxHashMap::default();
    for node in dag.graph.nodes() {
        let instr = dag.instr_of(node);
        if let Some((copy, source)) =
            instr.reg(0).zip(instr.reg(1).and_then(Reg::phys)).filter(|_| instr.is_copy())
        {
            sources.insert(copy, source);
            last_readers.remove(&source);
            continue;
        }
        for (_, operand) in instr.reg_operands() {
            if let Some(&source) = sources.get(&operand.reg).filter(|_| operand.is_use() && !instr.is_copy())
            {
                last_readers.insert(source, node);
            } else if let Some(written) = operand.reg.phys().filter(|_| operand.is_def()) {
                for reader in facts.aliases(written).filter_map(|alias| last_readers.remove(&alias)) {
                    dag.graph.add_edge(node, SDep::new(reader, DepKind::Barrier, Cause::Target));
                }
            }
        }
    }
}
