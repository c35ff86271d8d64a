//! What `-debug-only=machine-scheduler` and `-debug-only=postmisched` show.

use rllc_mir::{MachineFunction, Reg};
use strum::EnumMessage;
use tracing::Level;

use super::graph::{Cause, NodeId, SDep};
use super::plan::Phase;
use super::strategy::{Dag, Pick};

#[inline]
pub(super) fn is_on(phase: Phase) -> bool {
    match phase {
        Phase::BeforeAllocation => tracing::enabled!(target: "machine-scheduler", Level::DEBUG),
        Phase::AfterAllocation => tracing::enabled!(target: "postmisched", Level::DEBUG),
    }
}

fn say(phase: Phase, line: std::fmt::Arguments<'_>) {
    match phase {
        Phase::BeforeAllocation => tracing::debug!(target: "machine-scheduler", "{line}"),
        Phase::AfterAllocation => tracing::debug!(target: "postmisched", "{line}"),
    }
}

pub(super) fn start_function(phase: Phase, function: &MachineFunction, is_enabled: bool) {
    let (name, cpu) = (function.name(), function.subtarget().tune_cpu());
    if is_enabled {
        say(phase, format_args!("scheduling `{name}` for the CPU `{cpu}`"));
    } else {
        let flag = if phase == Phase::BeforeAllocation { "-enable-misched" } else { "-enable-post-misched" };
        say(phase, format_args!("`{name}` is left as it is: the pass is off; {flag} turns it on"));
    }
}

/// A region that has just been scheduled: its DAG, the picks, and the order that they give.
#[cold]
pub(super) fn region(phase: Phase, dag: &Dag<'_>, picks: &[Pick]) {
    let Dag { function, region, graph, order, .. } = dag;
    let end = dag.instr(graph.exit()).map_or("the end of the block", |boundary| boundary.name());
    say(phase, format_args!("region in bb.{}: {} instructions, up to {end}", region.block.0, region.size));
    for (node, instr) in dag.instrs() {
        let unit = &graph[node];
        say(phase, format_args!("  SU({node}): {instr}"));
        let (latency, depth, height) = (unit.latency, unit.depth, unit.height);
        say(phase, format_args!("    latency {latency}, depth {depth}, height {height}"));
        for edge in graph.succs(node) {
            let successor = node_name(dag, edge.node());
            let (kind, cause) = (<&str>::from(edge.kind), edge_cause(function, edge));
            say(phase, format_args!("    before {successor}: {kind} ({cause}), latency {}", edge.latency));
        }
    }
    for &Pick { node, side, reason } in picks {
        let (side, why) = (<&str>::from(side), reason.get_message().unwrap_or_default());
        say(phase, format_args!("  pick SU({node}) at the {side} ({reason:?}): {why}"));
    }
    say(phase, format_args!("  {} order:", if order.nodes().is_sorted() { "unchanged" } else { "new" }));
    for node in order.nodes() {
        say(phase, format_args!("    SU({node}): {}", dag.instr_of(node)));
    }
}

fn node_name(dag: &Dag<'_>, node: NodeId) -> String {
    if node == dag.graph.exit() { "ExitSU".to_owned() } else { format!("SU({node})") }
}

fn edge_cause(function: &MachineFunction, edge: &SDep) -> String {
    if edge.cause == Cause::Register && edge.reg != Reg::NONE {
        function.reg_text(edge.reg)
    } else {
        <&str>::from(edge.cause).to_owned()
    }
}
