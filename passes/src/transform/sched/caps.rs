//! Remarks that say where a cap on the work has affected a schedule.

use rllc_mir::MachineFunction;

use super::boundary::READY_LIST_LIMIT;
use super::graph::{Cause, ScheduleDAG, Side};
use super::memory_edges::MAX_PENDING_ACCESSES;
use super::region::{LARGEST_REGION, PIECE, Region};
use super::strategy::Pick;
use crate::{PassContext, Remark, RemarkKind};

/// Remarks on each cap that the region has met, now that it is scheduled by these picks.
pub(super) fn report(
    function: &MachineFunction,
    region: Region,
    graph: &ScheduleDAG,
    picks: &[Pick],
    context: &mut PassContext<'_>,
) {
    let first = function.instr(graph[0].instr.expect("a region has an instruction"));
    let mut say = |name, message: String| {
        context.remark(RemarkKind::Analysis, || Remark::new(name, first.span(), message));
    };
    if region.is_piece {
        let cause = format!("it is cut from a run of more than {LARGEST_REGION}");
        say("RegionCap", format!("the region that starts here has at most {PIECE} instructions: {cause}"));
    }
    if graph.nodes().flat_map(|node| graph.succs(node)).any(|edge| edge.cause == Cause::AccessLimit) {
        let cause = format!("{MAX_PENDING_ACCESSES} waited to be compared");
        say(
            "AccessCap",
            format!("accesses of the region that starts here are kept behind a barrier: {cause}"),
        );
    }
    for (&name, effect) in &graph.met_caps {
        say(name, format!("in the region that starts here, {effect}"));
    }
    if most_candidates(graph, picks) > READY_LIST_LIMIT {
        let effect = format!("compared only {READY_LIST_LIMIT} of the instructions that were free");
        say("CandidateCap", format!("a pick in the region that starts here {effect}"));
    }
}

/// The largest number of nodes that were ready at any pick.
fn most_candidates(graph: &ScheduleDAG, picks: &[Pick]) -> usize {
    let mut turns = vec![0; graph.exit()];
    for (turn, pick) in picks.iter().enumerate() {
        turns[pick.node] = turn;
    }
    let most_at = |side: Side| {
        // A node is ready from the pick after its last dependence on this side was scheduled, until it is
        // picked itself.
        let mut changes = vec![0isize; picks.len() + 1];
        for node in graph.nodes() {
            let deps_left =
                graph.edges(node, side).iter().filter(|it| !it.is_weak() && it.node() != graph.exit());
            let freed = deps_left.map(|edge| turns[edge.node()] + 1).max().unwrap_or(0);
            if freed <= turns[node] {
                changes[freed] += 1;
                changes[turns[node] + 1] -= 1;
            }
        }
        let counts = changes.iter().scan(0, |count, change| {
            *count += change;
            Some(count.unsigned_abs())
        });
        counts.zip(picks).filter(|(_, pick)| pick.side == side).map(|(count, _)| count).max().unwrap_or(0)
    };
    most_at(Side::Top).max(most_at(Side::Bottom))
}
