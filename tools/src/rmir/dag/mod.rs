//! The scheduler's `ScheduleDAG`s: a node is an SUnit, and an edge an SDep.
//! These types are also the format of `rmir dag --json`.

mod command;
mod dot;
mod implied;

pub(super) use command::{Args, run};
pub(crate) use dot::to_dot;
use implied::Thinner;
use rllc_mir::{Diagnostic, MachineFunction};
use rllc_passes::Options;
use rllc_passes::sched::{Cause, NodeId, Phase, Region, SDep, ScheduleDAGMI, scheduler_for};
use serde::Serialize;

use crate::input::as_written::block_number;

#[derive(Serialize)]
pub(crate) struct RegionGraph {
    function: String,
    block: u32,
    /// The region's position in its block.
    region: usize,
    nodes: Vec<NodeRow>,
    edges: Vec<EdgeRow>,
    /// How many edges are left out because they follow from the others.
    implied_edges: usize,
    critical_path: Vec<NodeId>,
    critical_latency: u32,
}

#[derive(Serialize)]
struct NodeRow {
    id: NodeId,
    /// Whether this SUnit is `ExitSU`, which stands for all that follows the region.
    exit: bool,
    instruction: Option<String>,
    line: Option<usize>,
    latency: u32,
    depth: u32,
    height: u32,
}

#[derive(Serialize)]
struct EdgeRow {
    from: NodeId,
    to: NodeId,
    kind: &'static str,
    latency: u32,
    cause: &'static str,
    /// The register, or why two accesses may overlap.
    detail: Option<String>,
    critical: bool,
}

/// The graph of each region of a function, or of the block with this number, in the order of the text.
pub(crate) fn graphs(
    mut function: MachineFunction,
    only_block: Option<u32>,
    all_edges: bool,
    options: &Options,
) -> Result<Vec<RegionGraph>, Vec<Diagnostic>> {
    if let Some((span, cause)) = function.obscurity() {
        return Err(vec![Diagnostic::error(
            span,
            format!("`{}` has no dependence graph: {cause}", function.name()),
        )]);
    }
    rllc_passes::verify(&function)?;
    let is_allocated = function.vregs().all(|reg| function.defs_of(reg).next().is_none());
    let phase = if is_allocated { Phase::AfterAllocation } else { Phase::BeforeAllocation };
    let mut scheduler = scheduler_for(&mut function, phase, options)
        .map_err(|cap| vec![Diagnostic::error(function.span(), cap.to_string())])?;
    let mut regions = ScheduleDAGMI::regions(&function);
    regions.retain(|region| only_block.is_none_or(|only| only == block_number(function.block(region.block))));
    let mut graphs = Vec::new();
    // The scheduler takes the regions of a block from the last to the first.
    for of_block in regions.chunk_by(|a, b| a.block == b.block) {
        let first = graphs.len();
        for (&region, position) in of_block.iter().zip((0..of_block.len()).rev()) {
            scheduler.build(&function, region);
            graphs.push(describe(&scheduler, &function, region, position, all_edges));
        }
        graphs[first..].reverse();
    }
    Ok(graphs)
}

fn describe(
    scheduler: &ScheduleDAGMI,
    function: &MachineFunction,
    region: Region,
    position: usize,
    all_edges: bool,
) -> RegionGraph {
    let graph = scheduler.graph();
    let instr = |node: NodeId| graph[node].instr.map(|id| function.instr(id));
    let critical_path = graph.critical_path();
    let mut critical_pred = vec![None; graph.exit() + 1];
    for step in critical_path.windows(2) {
        critical_pred[step[1]] = Some(step[0]);
    }
    let node_row = |id: NodeId| NodeRow {
        id,
        exit: id == graph.exit(),
        instruction: instr(id).map(|instr| instr.to_string()),
        line: instr(id).map(|instr| function.module().source().line_column(instr.span().start).0),
        latency: graph[id].latency,
        depth: graph[id].depth,
        height: graph[id].height,
    };
    let edge_row = |to: NodeId, edge: &SDep| {
        let from = edge.node();
        let overlap = || Some(scheduler.alias().compare(instr(from)?, instr(to)?, true).err()?.to_string());
        let detail = match edge.cause {
            Cause::Register => Some(function.reg_text(edge.reg)),
            Cause::MayAlias => overlap(),
            _ => None,
        };
        let critical = critical_pred[to] == Some(from) && graph[from].depth + edge.latency == graph[to].depth;
        EdgeRow {
            from,
            to,
            kind: edge.kind.into(),
            latency: edge.latency,
            cause: edge.cause.into(),
            detail,
            critical,
        }
    };
    let ids = 0..=graph.exit();
    let (mut thinner, mut edges, mut implied_edges) = (Thinner::new(graph.exit() + 1), Vec::new(), 0);
    for to in ids.clone() {
        let shown = match all_edges {
            true => graph.preds(to).iter().collect(),
            false => thinner.needed(to, critical_pred[to], |node| graph.preds(node)),
        };
        implied_edges += graph.preds(to).len() - shown.len();
        edges.extend(shown.into_iter().map(|edge| edge_row(to, edge)));
    }
    RegionGraph {
        function: function.name().to_owned(),
        block: block_number(function.block(region.block)),
        region: position,
        nodes: ids.map(node_row).collect(),
        edges,
        implied_edges,
        critical_latency: critical_path.last().map_or(0, |&node| graph[node].depth),
        critical_path,
    }
}
