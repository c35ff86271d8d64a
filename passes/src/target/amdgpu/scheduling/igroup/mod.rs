//! IGroupLP, the DAG mutation for the directives with which a kernel's author steers the scheduler.
//!
//! - `SCHED_BARRIER mask` lets only the kinds of instruction in its mask cross it.
//! - `SCHED_GROUP_BARRIER mask, size, id` makes a group of so many instructions from above it. The groups of
//!   one id form a pipeline, and are scheduled in its order.
//! - `IGLP_OPT n` asks for a ready-made pipeline.
//!
//! Every edge is added only if it closes no cycle, so a directive never overrides a dependence.

mod closure;
mod mask;
mod pipeline;
mod rules;
mod strategies;

use rllc_mir::{Instr, MachineFunction};
use rllc_targets::opcodes;

use self::mask::{Classes, SchedGroupMask};
use self::pipeline::{Pipelines, SchedGroup};
use crate::transform::sched::{Cause, Dag, DagMutation, DepKind, NodeId, Region, SDep};

opcodes!(amdgpu: SCHED_BARRIER, SCHED_GROUP_BARRIER, IGLP_OPT);

/// Above this product of a region's nodes and `SCHED_BARRIER`s, nothing crosses any of them.
const MAX_BARRIER_PAIRS: usize = 1 << 18;

pub(super) const MUTATION: DagMutation = DagMutation::Custom(apply);

fn is_directive(instr: Instr<'_>) -> bool {
    matches!(instr.opcode(), SCHED_BARRIER | SCHED_GROUP_BARRIER | IGLP_OPT)
}

/// Whether a region asks for a pipeline, which no other mutation may disturb.
#[doc(alias = "hasIGLPInstrs")]
pub(super) fn has_pipeline(function: &MachineFunction, region: Region) -> bool {
    region.instrs(function).any(|instr| matches!(instr.opcode(), SCHED_GROUP_BARRIER | IGLP_OPT))
}

/// Puts one node before another, unless the reverse holds already.
fn order(dag: &mut Dag<'_>, first: NodeId, second: NodeId) {
    dag.graph.add_edge(second, SDep::new(first, DepKind::Artificial, Cause::Target));
}

fn apply(dag: &mut Dag<'_>) {
    let directives: Vec<_> = dag.instrs().rev().filter(|&(_, instr)| is_directive(instr)).collect();
    if directives.is_empty() {
        return;
    }
    let classes: Vec<Classes> = dag.instrs().map(|(_, instr)| Classes::of(instr)).collect();
    let barriers = directives.iter().filter(|(_, instr)| instr.opcode() == SCHED_BARRIER).count();
    let has_too_many = barriers * classes.len() > MAX_BARRIER_PAIRS;
    if has_too_many {
        dag.graph
            .met_caps
            .insert("BarrierCap", "there are so many `SCHED_BARRIER`s that nothing may cross one");
        cut_at_barriers(dag);
    }
    let mut pipelines = Pipelines::default();
    for (at, &(node, instr)) in directives.iter().enumerate() {
        match instr.opcode() {
            SCHED_BARRIER if !has_too_many => hold_back(dag, &classes, node),
            SCHED_GROUP_BARRIER => {
                let [size, id] = [1, 2].map(|index| instr.imm(index).unwrap_or(0) as u32);
                let group = SchedGroup::new(SchedGroupMask::of(instr), size as usize);
                pipelines.push(id, SchedGroup { barrier: Some(node), ..group });
            }
            // `IGLP_OPT` counts only if no other directive is below it.
            IGLP_OPT if at == 0 => strategies::add_groups(dag, instr.imm(0), &mut pipelines),
            _ => {}
        }
    }
    pipelines.solve(dag, &classes);
}

fn hold_back(dag: &mut Dag<'_>, classes: &[Classes], barrier: NodeId) {
    let held = SchedGroupMask::of(dag.instr_of(barrier)).held_back();
    for node in dag.graph.nodes().filter(|&node| classes[node].are_in(held)) {
        order(dag, node.min(barrier), node.max(barrier));
    }
}

/// Ties each node to the nearest `SCHED_BARRIER` on either side.
fn cut_at_barriers(dag: &mut Dag<'_>) {
    let mut above = None;
    for node in dag.graph.nodes() {
        if dag.instr_of(node).opcode() == SCHED_BARRIER {
            for earlier in above.unwrap_or(0)..node {
                order(dag, earlier, node);
            }
            above = Some(node);
        } else if let Some(barrier) = above {
            order(dag, barrier, node);
        }
    }
}
