//! The greatest set of claims in which each follows, in one of its ways, from others of the set.
//!
//! A claim is assumed until all its ways have failed. A failure rests on no assumption, so it is final, and nothing
//! has to be undone: those who relied on the claim go on to their next ways. Each way is looked at once.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Claim, Way};
use crate::check::equivalence::Proof;

type NodeId = u32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Its current way has not been looked at, and nobody waits for that.
    Idle,
    Queued,
    Assumed,
    Failed,
}

struct Node {
    claim: Claim,
    state: State,
    way: u32,
    last_reliance: Option<u32>,
}

/// That a way of one claim rests on another claim.
#[derive(Clone, Copy)]
struct Reliance {
    of: NodeId,
    way: u32,
    previous: Option<u32>,
}

#[derive(Default)]
pub(super) struct Solver {
    ids: FxHashMap<Claim, NodeId>,
    nodes: Vec<Node>,
    reliances: Vec<Reliance>,
    /// Breadth first, so that a wrong guess fails before much is built on it.
    queue: VecDeque<NodeId>,
}

impl Solver {
    pub fn solve(
        &mut self,
        claim: Claim,
        way: impl Fn(Claim, usize, &mut Vec<Claim>) -> Proof<Way>,
    ) -> Proof<bool> {
        let goal = self.ask(claim);
        let mut premises = Vec::new();
        while let Some(id) = self.queue.pop_front() {
            if id != goal && !self.is_needed(id) {
                self.nodes[id as usize].state = State::Idle;
                continue;
            }
            let Node { claim, way: number, .. } = self.nodes[id as usize];
            self.nodes[id as usize].state = State::Assumed;
            premises.clear();
            match way(claim, number as usize, &mut premises)? {
                Way::Open => self.rely(id, &premises),
                Way::Closed(_) => self.give_up_way(id),
                Way::NoMore => self.fail(id),
            }
        }
        Ok(self.nodes[goal as usize].state == State::Assumed)
    }

    /// The claims that hold.
    pub fn proven(&self) -> impl Iterator<Item = Claim> {
        self.nodes.iter().filter(|node| node.state == State::Assumed).map(|node| node.claim)
    }

    fn ask(&mut self, claim: Claim) -> NodeId {
        let id = *self.ids.entry(claim).or_insert_with(|| {
            self.nodes.push(Node { claim, state: State::Idle, way: 0, last_reliance: None });
            self.nodes.len() as NodeId - 1
        });
        if self.nodes[id as usize].state == State::Idle {
            self.nodes[id as usize].state = State::Queued;
            self.queue.push_back(id);
        }
        id
    }

    fn rely(&mut self, id: NodeId, premises: &[Claim]) {
        let way = self.nodes[id as usize].way;
        for &premise in premises {
            let premise = self.ask(premise) as usize;
            if self.nodes[premise].state == State::Failed {
                return self.give_up_way(id);
            }
            let previous = self.nodes[premise].last_reliance.replace(self.reliances.len() as u32);
            self.reliances.push(Reliance { of: id, way, previous });
        }
    }

    /// Those whose current way rests on a claim.
    fn dependents(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let link = |position: Option<u32>| position.map(|position| self.reliances[position as usize]);
        let all = std::iter::successors(link(self.nodes[id as usize].last_reliance), move |reliance| {
            link(reliance.previous)
        });
        all.filter(|reliance| self.nodes[reliance.of as usize].way == reliance.way)
            .map(|reliance| reliance.of)
    }

    fn is_needed(&self, id: NodeId) -> bool {
        self.dependents(id).next().is_some()
    }

    fn give_up_way(&mut self, id: NodeId) {
        let node = &mut self.nodes[id as usize];
        (node.way, node.state) = (node.way + 1, State::Queued);
        self.queue.push_front(id);
    }

    fn fail(&mut self, id: NodeId) {
        self.nodes[id as usize].state = State::Failed;
        let mut dependents: Vec<NodeId> = self.dependents(id).collect();
        dependents.sort_unstable();
        dependents.dedup();
        for dependent in dependents.into_iter().filter(|&dependent| dependent != id) {
            self.give_up_way(dependent);
        }
    }
}
