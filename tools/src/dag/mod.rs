//! `rmir dag`.

use std::fmt::Write;
use std::path::PathBuf;

use rllc_mir::{Diagnostic, MachineFunction, Source};
use rllc_passes::Options;
use rllc_passes::sched::{Cause, Edge, NodeId, Phase, Region, Scheduler, scheduler_for};
use serde::Serialize;

use crate::Streams;
use crate::failure::{Failure, Outcome};
use crate::input::Input;
use crate::target_args::TargetArgs;

/// Print the scheduler's dependence graph of each region, as DOT or JSON
///
/// Each edge has its kind, its latency and its cause, and the critical path is marked. A function
/// without virtual registers gets the graphs of postmisched, any other those of machine-scheduler.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The MIR file, or - for standard input
    file: PathBuf,
    /// Print a JSON object a line, one for each region
    #[arg(long)]
    json: bool,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Only the block with this number
    #[arg(long, value_name = "N")]
    block: Option<u32>,
    /// Let !tbaa and alias scopes tell accesses apart, as -passes= does
    #[arg(long)]
    alias_metadata: bool,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(Serialize)]
struct RegionGraph {
    function: String,
    block: u32,
    /// The region's position in its block.
    region: usize,
    nodes: Vec<NodeRow>,
    edges: Vec<EdgeRow>,
    critical_path: Vec<NodeId>,
    critical_latency: u32,
}

#[derive(Serialize)]
struct NodeRow {
    id: NodeId,
    /// Whether it stands for all that follows the region.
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

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let input = Input::open(&args.file, &args.target, streams)?;
    let by_function = input.map_functions(|function| graphs(function, &args, input.source()))?;
    if let Some(name) = args.function.as_ref().filter(|_| by_function.iter().all(Option::is_none)) {
        return Err(Failure::Message(format!("{} has no function `{name}`", input.source().name())));
    }
    let graphs: Vec<RegionGraph> = by_function.into_iter().flatten().flatten().collect();
    if let Some(block) = args.block.filter(|_| graphs.is_empty()) {
        return Err(Failure::Message(format!("there is no block {block} with anything to schedule")));
    }
    if args.json {
        for graph in &graphs {
            writeln!(streams.stdout, "{}", serde_json::to_string(graph).map_err(Failure::message)?)?;
        }
    } else {
        streams.stdout.write_all(dot(&graphs).map_err(Failure::message)?.as_bytes())?;
    }
    Ok(0)
}

/// The graphs of a function in the order of the text, if it is wanted.
fn graphs(
    mut function: MachineFunction,
    args: &Args,
    source: &Source,
) -> Result<Option<Vec<RegionGraph>>, Vec<Diagnostic>> {
    if args.function.as_ref().is_some_and(|name| name != function.name()) {
        return Ok(None);
    }
    rllc_passes::verify(&function)?;
    let mut options = Options::default();
    options.alias_metadata = args.alias_metadata;
    let is_allocated = function.vregs().all(|reg| function.defs_of(reg).next().is_none());
    let phase = if is_allocated { Phase::AfterAllocation } else { Phase::BeforeAllocation };
    let mut scheduler = scheduler_for(&mut function, phase, &options)
        .map_err(|cap| vec![Diagnostic::error(function.span(), cap.to_string())])?;
    let mut regions = Scheduler::regions(&function);
    regions.retain(|region| args.block.is_none_or(|block| block == region.block.0));
    let mut graphs = Vec::new();
    for of_block in regions.chunk_by(|a, b| a.block == b.block) {
        let first = graphs.len();
        for (&region, position) in of_block.iter().zip((0..of_block.len()).rev()) {
            scheduler.build(&function, region);
            graphs.push(describe(&scheduler, &function, region, position, source));
        }
        graphs[first..].reverse();
    }
    Ok(Some(graphs))
}

fn describe(
    scheduler: &Scheduler,
    function: &MachineFunction,
    region: Region,
    position: usize,
    source: &Source,
) -> RegionGraph {
    let graph = scheduler.graph();
    let instr = |node: NodeId| graph[node].instr.map(|id| function.instr(id));
    let critical_path = graph.critical_path();
    let mut critical_pred = vec![None; graph.exit() + 1];
    critical_path.windows(2).for_each(|step| critical_pred[step[1]] = Some(step[0]));
    let node_row = |id: NodeId| NodeRow {
        id,
        exit: id == graph.exit(),
        instruction: instr(id).map(|instr| instr.to_string()),
        line: instr(id).map(|instr| source.line_column(instr.span().start).0),
        latency: graph[id].latency,
        depth: graph[id].depth,
        height: graph[id].height,
    };
    let edge_row = |to: NodeId, edge: &Edge| {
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
    RegionGraph {
        function: function.name().to_owned(),
        block: region.block.0,
        region: position,
        nodes: ids.clone().map(node_row).collect(),
        edges: ids.flat_map(|to| graph.preds(to).iter().map(move |edge| edge_row(to, edge))).collect(),
        critical_latency: critical_path.last().map_or(0, |&node| graph[node].depth),
        critical_path,
    }
}

fn dot(graphs: &[RegionGraph]) -> Result<String, std::fmt::Error> {
    let mut out = String::from("digraph dag {\n  node [shape=box, fontname=monospace];\n");
    for (number, graph) in graphs.iter().enumerate() {
        let RegionGraph { function, block, region, critical_latency, .. } = graph;
        let title =
            format!("{function} bb.{block} region {region}: critical path of {critical_latency} cycles");
        writeln!(out, "  subgraph cluster_{number} {{\n    label={};", quoted(&title))?;
        for NodeRow { id, exit, instruction, latency, depth, height, .. } in &graph.nodes {
            let text = instruction.as_deref().unwrap_or("end of block");
            let label = format!("{id}: {text}\nlatency {latency}, depth {depth}, height {height}");
            let style = if *exit { ", style=rounded" } else { "" };
            writeln!(out, "    r{number}n{id} [label={}{style}];", quoted(&label))?;
        }
        for EdgeRow { from, to, kind, latency, cause, detail, critical } in &graph.edges {
            let label = quoted(&format!("{kind} {latency}: {}", detail.as_deref().unwrap_or(cause)));
            let style = match *kind {
                "data" => "solid",
                "weak" | "cluster" => "dotted",
                _ => "dashed",
            };
            let mark = if *critical { ", color=red, penwidth=2" } else { "" };
            writeln!(out, "    r{number}n{from} -> r{number}n{to} [label={label}, style={style}{mark}];")?;
        }
        out += "  }\n";
    }
    Ok(out + "}\n")
}

/// A DOT string that shows exactly this text.
fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n")
    )
}
