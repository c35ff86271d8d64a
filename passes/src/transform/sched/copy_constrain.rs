//! The CopyConstrain DAG mutation. It prefers orders in which the live intervals of the two registers of a
//! copy do not overlap, so that the copy can be coalesced.
//!
//! One of the two must be local, which means live only inside the region. If the other is redefined during
//! or after the local's live interval, its own interval can have a hole there. Weak edges put its earlier
//! uses above the local's first definition, and the local's last uses above the redefinition.

use rllc_mir::{Instr, VReg};

use super::graph::{Cause, DepKind, NodeId, SDep};
use super::strategy::Dag;

pub(super) fn apply(dag: &mut Dag<'_>) {
    for node in dag.graph.nodes() {
        let Some((source, result)) = dag.instr(node).and_then(copied) else { continue };
        let local_and_other = |local: VReg, other: VReg| Some((local, writers_if_local(dag, local)?, other));
        if let Some((local, writers, other)) =
            local_and_other(source, result).or_else(|| local_and_other(result, source))
        {
            open_hole(dag, local, writers, other);
        }
    }
}

/// The source and the result of a copy between virtual registers, unless one is `undef` or `dead`.
fn copied(instr: Instr<'_>) -> Option<(VReg, VReg)> {
    let source = instr.is_copy().then(|| instr.operand(1))??.as_reg().filter(|source| source.reads())?;
    let result = instr.operand(0)?.as_reg().filter(|result| !result.is_dead())?;
    Some((source.reg.virt()?, result.reg.virt()?))
}

fn node_of(dag: &Dag<'_>, mut instr: Instr<'_>) -> Option<NodeId> {
    if instr.is_inside_bundle() {
        instr = instr.prev_bundle()?;
    }
    let (mut low, mut high) = (0, if instr.block_id() == dag.region.block { dag.graph.exit() } else { 0 });
    while low < high {
        let middle = low.midpoint(high);
        match dag.instr(middle)? {
            found if found == instr => return Some(middle),
            found if found.comes_before(instr) => low = middle + 1,
            _ => high = middle,
        }
    }
    None
}

/// The first and the last node that write a register, if it is live nowhere outside the region.
fn writers_if_local(dag: &Dag<'_>, reg: VReg) -> Option<(NodeId, NodeId)> {
    let (mut first, mut last, mut first_read) = (NodeId::MAX, 0, NodeId::MAX);
    let uses = dag.function.uses_of(reg).filter(|it| it.operand.reads());
    for mention in dag.function.defs_of(reg).chain(uses) {
        let node = node_of(dag, mention.instr)?;
        if mention.operand.is_def() {
            (first, last) = (first.min(node), last.max(node));
        }
        if mention.operand.reads() {
            first_read = first_read.min(node);
        }
    }
    (first < first_read).then_some((first, last))
}

fn open_hole(dag: &mut Dag<'_>, local: VReg, (first_write, last_write): (NodeId, NodeId), other: VReg) {
    let writes_other = |(_, instr): &(NodeId, Instr<'_>)| instr.defs().any(|def| def.reg == other);
    let mut below = (first_write..dag.graph.exit()).filter_map(|node| Some((node, dag.instr(node)?)));
    let Some((rewrite, instr)) = below.find(writes_other) else { return };
    if rewrite == first_write
        || instr.reg_operands().any(|(_, operand)| operand.reg == other && operand.reads())
    {
        return;
    }
    let graph = &mut *dag.graph;
    let local_reads =
        graph.succs(last_write).iter().filter(|edge| edge.kind == DepKind::Data && edge.reg == local);
    let earlier_reads =
        graph.preds(rewrite).iter().filter(|edge| edge.kind == DepKind::Anti && edge.reg == other);
    let orders = local_reads
        .map(|edge| (edge.node(), rewrite))
        .chain(earlier_reads.map(|edge| (edge.node(), first_write)));
    let orders: Vec<(NodeId, NodeId)> = orders.filter(|(above, below)| above != below).collect();
    if !orders.iter().any(|&(above, below)| graph.reaches(below, above)) {
        for (above, below) in orders {
            graph.add_edge(below, SDep::new(above, DepKind::Weak, Cause::CopyConstraint));
        }
    }
}
