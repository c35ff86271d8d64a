//! Fills the groups of a pipeline with instructions, and adds the edges that keep the groups in order.
//!
//! From the top of the region, each instruction joins the first group that has room for it and that its
//! dependences allow. If they contradict every such group, it joins the one that they contradict least.

use fixedbitset::FixedBitSet;

use super::closure::Closure;
use super::mask::{Classes, SchedGroupMask};
use super::order;
use super::rules::Rule;
use crate::transform::sched::{Dag, NodeId};

/// The steps that the pipelines of one region may take. The instructions that are left then join no group.
const MAX_STEPS: usize = 1 << 24;
/// The edges that they may add.
const MAX_EDGES: usize = 1 << 16;

pub(super) struct SchedGroup {
    pub mask: SchedGroupMask,
    pub size: usize,
    /// The `SCHED_GROUP_BARRIER`, which follows the members and takes them only from above itself.
    pub barrier: Option<NodeId>,
    pub rules: Vec<Rule>,
    pub members: Vec<NodeId>,
}

impl SchedGroup {
    pub fn new(mask: SchedGroupMask, size: usize) -> Self {
        Self { mask, size, barrier: None, rules: Vec::new(), members: Vec::new() }
    }

    pub fn with(mut self, rule: Rule) -> Self {
        self.rules.push(rule);
        self
    }
}

/// The groups of each sync id, in the order in which they were made.
#[derive(Default)]
pub(super) struct Pipelines {
    by_id: Vec<(u32, Vec<SchedGroup>)>,
    /// Whether the first group to be made is the first to run. Barriers are met from the bottom up.
    pub is_top_down: bool,
}

impl Pipelines {
    pub fn push(&mut self, id: u32, group: SchedGroup) {
        match self.by_id.iter_mut().find(|pipeline| pipeline.0 == id) {
            Some(pipeline) => pipeline.1.push(group),
            None => self.by_id.push((id, vec![group])),
        }
    }

    #[doc(alias = "PipelineSolver", alias = "solveGreedy")]
    pub fn solve(mut self, dag: &mut Dag<'_>, classes: &[Classes]) {
        if self.by_id.is_empty() {
            return;
        }
        // LLC-QUIRK: where pipelines contradict each other, the order of llc's hash table decides.
        self.by_id.sort_by_key(|pipeline| std::cmp::Reverse(pipeline.0.wrapping_mul(37) % 64));
        let mut settled = Closure::of(dag.graph);
        let mut trial = settled.clone();
        for (_, groups) in &mut self.by_id {
            if !self.is_top_down {
                groups.reverse();
            }
            for (node, classes) in classes.iter().enumerate() {
                if trial.steps < MAX_STEPS
                    && let Some(at) = best_group(dag, &mut trial, groups, node, classes)
                {
                    join(&mut trial, groups, at, node);
                }
            }
        }
        self.settle(&mut settled);
        // An edge that others imply changes no schedule.
        let mut needed =
            settled.added.iter().filter(|&&(first, second)| !settled.has_node_between(first, second));
        for &(first, second) in needed.by_ref().take(MAX_EDGES) {
            order(dag, first, second);
        }
        if needed.next().is_some() || trial.steps.max(settled.steps) >= MAX_STEPS {
            dag.graph
                .met_caps
                .insert("PipelineCap", "the pipeline is too large, and only a part of it is kept");
        }
    }

    /// Orders the filled groups. Where they contradict the dependences, the earlier group has its way.
    #[doc(alias = "makePipeline")]
    fn settle(&self, closure: &mut Closure) {
        let mut follow = |group: &SchedGroup, node: NodeId| {
            for &member in &group.members {
                closure.link(member, node);
            }
            closure.steps < MAX_STEPS
        };
        for group in self.by_id.iter().flat_map(|(_, groups)| groups) {
            if let Some(barrier) = group.barrier {
                follow(group, barrier);
            }
        }
        for (_, groups) in &self.by_id {
            for (at, group) in groups.iter().enumerate().filter(|(_, group)| !group.members.is_empty()) {
                for &node in
                    groups[at + 1..].iter().flat_map(|later| later.barrier.iter().chain(&later.members))
                {
                    if !follow(group, node) {
                        return;
                    }
                }
            }
        }
    }
}

/// The position of the open group in which the fewest members of other groups would be on the wrong side of
/// `node`.
fn best_group(
    dag: &Dag<'_>,
    closure: &mut Closure,
    groups: &[SchedGroup],
    node: NodeId,
    classes: &Classes,
) -> Option<usize> {
    // What must precede the node: its ancestors, the members of earlier groups, and theirs.
    let mut above = closure.ancestors(node).clone();
    let mut later_members = FixedBitSet::with_capacity(above.len());
    later_members.extend(groups.iter().flat_map(|group| &group.members).copied());
    let (mut best, mut missed_above) = (None, 0);
    for (at, group) in groups.iter().enumerate() {
        closure.steps += 1 + group.members.len();
        for &member in &group.members {
            later_members.remove(member);
        }
        let is_open = group.members.len() < group.size
            && group.barrier.is_none_or(|barrier| node < barrier)
            && classes.are_in(group.mask);
        if is_open && group.rules.iter().all(|rule| rule.allows(dag, closure, groups, at, node)) {
            let missed = missed_above + above.intersection_count(&later_members);
            if missed == 0 {
                return Some(at);
            }
            best = best.filter(|&(fewest, _)| fewest <= missed).or(Some((missed, at)));
        }
        for &member in &group.members {
            if closure.reaches(node, member) {
                missed_above += 1;
            } else {
                above.union_with(closure.ancestors(member));
            }
        }
    }
    best.map(|(_, at)| at)
}

fn join(closure: &mut Closure, groups: &mut [SchedGroup], at: usize, node: NodeId) {
    for &member in groups[..at].iter().flat_map(|group| &group.members) {
        closure.link(member, node);
    }
    for &member in groups[at + 1..].iter().flat_map(|group| &group.members) {
        closure.link(node, member);
    }
    groups[at].members.push(node);
}
