//! Fills the groups of a pipeline with instructions, and adds the edges that keep the groups in order.
//!
//! From the top of the region, each instruction joins the first group that has room for it and that its
//! dependences allow. If they contradict every such group, it joins the one that they contradict least.

use super::mask::{Classes, SchedGroupMask};
use super::order;
use super::rules::Rule;
use crate::transform::sched::{Dag, NodeId};

/// The steps that the pipelines of one region may take. The instructions that are left then join no group.
const MAX_STEPS: usize = 1 << 26;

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
        // LLC-QUIRK: where pipelines contradict each other, the order of llc's hash table decides.
        self.by_id.sort_by_key(|pipeline| std::cmp::Reverse(pipeline.0.wrapping_mul(37) % 64));
        let mut solver = Solver { dag, steps: 0 };
        for (_, groups) in &mut self.by_id {
            if !self.is_top_down {
                groups.reverse();
            }
            for (node, classes) in classes.iter().enumerate() {
                if solver.steps < MAX_STEPS {
                    solver.assign(groups, node, classes);
                }
            }
        }
        if solver.steps >= MAX_STEPS {
            tracing::debug!(target: "machine-scheduler", "  the pipelines are cut short after {MAX_STEPS} steps");
        }
        for (_, groups) in &self.by_id {
            for group in groups {
                solver.follow(&group.members, group.barrier);
            }
        }
        for (_, groups) in &self.by_id {
            for (at, group) in groups.iter().enumerate().filter(|(_, group)| !group.members.is_empty()) {
                for later in &groups[at + 1..] {
                    solver.follow(&group.members, later.barrier);
                }
            }
        }
    }
}

struct Solver<'a, 'd> {
    dag: &'a mut Dag<'d>,
    steps: usize,
}

/// A member of some group of the pipeline, as the node that is being placed sees it.
struct Member {
    node: NodeId,
    group: usize,
    /// Whether it must come before that node, by a dependence or by way of an earlier group.
    precedes: bool,
}

impl Solver<'_, '_> {
    fn reaches(&mut self, from: NodeId, to: NodeId) -> bool {
        self.steps += 1;
        self.dag.graph.reaches(from, to)
    }

    /// Adds an edge unless a path implies it.
    fn link(&mut self, first: NodeId, second: NodeId) {
        if !self.reaches(first, second) && !self.reaches(second, first) {
            // Each row of the reachability matrix is looked at.
            self.steps += self.dag.graph.exit();
            order(self.dag, first, second);
        }
    }

    fn follow(&mut self, members: &[NodeId], barrier: Option<NodeId>) {
        let Some(barrier) = barrier.filter(|_| self.steps < 2 * MAX_STEPS) else { return };
        for &member in members {
            self.link(member, barrier);
        }
    }

    fn assign(&mut self, groups: &mut [SchedGroup], node: NodeId, classes: &Classes) {
        let mut members: Option<Vec<Member>> = None;
        let mut best: Option<(usize, usize)> = None;
        let mut passed = 0;
        self.steps += groups.len();
        for at in 0..groups.len() {
            let group = &groups[at];
            let is_open = group.members.len() < group.size
                && group.barrier.is_none_or(|barrier| node < barrier)
                && classes.are_in(group.mask);
            if !is_open || !group.rules.iter().all(|rule| rule.allows(self.dag, groups, at, node)) {
                continue;
            }
            let members = members.get_or_insert_with(|| self.members(groups, node));
            let first_new = std::mem::replace(&mut passed, members.partition_point(|it| it.group < at));
            self.put_before(members, first_new..passed, node);
            let misses = self.misses(members, at, node);
            if best.is_none_or(|(fewest, _)| misses < fewest) {
                best = Some((misses, at));
            }
            if misses == 0 {
                break;
            }
        }
        if let Some((_, at)) = best {
            self.join(groups, at, node);
        }
    }

    fn members(&mut self, groups: &[SchedGroup], node: NodeId) -> Vec<Member> {
        let mut members = Vec::new();
        for (group, SchedGroup { members: nodes, .. }) in groups.iter().enumerate() {
            for &member in nodes {
                members.push(Member { node: member, group, precedes: self.reaches(member, node) });
            }
        }
        members
    }

    /// Supposes that some members come before `node` if they can, and so all that precedes them. Returns
    /// those of them that need an edge of their own for that, from the last.
    fn put_before(
        &mut self,
        members: &mut [Member],
        range: std::ops::Range<usize>,
        node: NodeId,
    ) -> Vec<NodeId> {
        let mut needed = Vec::new();
        for at in range.rev() {
            let earlier = members[at].node;
            if !members[at].precedes && !self.reaches(node, earlier) {
                needed.push(earlier);
                for other in members.iter_mut().filter(|other| !other.precedes) {
                    other.precedes = other.node == earlier || self.reaches(other.node, earlier);
                }
            }
        }
        needed
    }

    /// How many members would be on the wrong side of `node` if it joined a group.
    fn misses(&mut self, members: &[Member], group: usize, node: NodeId) -> usize {
        self.steps += members.len();
        let is_missed = |it: &&Member| match it.group.cmp(&group) {
            std::cmp::Ordering::Less => self.dag.graph.reaches(node, it.node),
            std::cmp::Ordering::Equal => false,
            std::cmp::Ordering::Greater => it.precedes,
        };
        members.iter().filter(is_missed).count()
    }

    fn join(&mut self, groups: &mut [SchedGroup], at: usize, node: NodeId) {
        let mut members = self.members(groups, node);
        let count = members.partition_point(|it| it.group < at);
        // An edge that others imply changes no schedule, but a rule may look at it.
        let earlier = match groups.iter().all(|group| group.rules.is_empty()) {
            true => self.put_before(&mut members, 0..count, node),
            false => members[..count].iter().rev().map(|it| it.node).collect(),
        };
        for &member in earlier.iter().rev() {
            self.link(member, node);
        }
        for member in members.iter().filter(|it| it.group > at) {
            self.link(node, member.node);
        }
        groups[at].members.push(node);
    }
}
