//! The order that a region's edges imply, in which further edges can be tried without changing the DAG.

use fixedbitset::FixedBitSet;

use crate::transform::sched::{NodeId, ScheduleDAG};

#[derive(Clone)]
pub(super) struct Closure {
    ancestors: Vec<FixedBitSet>,
    descendants: Vec<FixedBitSet>,
    /// The edges that were added, each of which was neither implied nor contradicted at its time.
    pub added: Vec<(NodeId, NodeId)>,
    /// The sets that have been worked on, as a measure of time.
    pub steps: usize,
}

impl Closure {
    pub fn of(graph: &mut ScheduleDAG) -> Self {
        let empty = vec![FixedBitSet::with_capacity(graph.exit()); graph.exit()];
        let mut closure = Self { ancestors: empty.clone(), descendants: empty, added: Vec::new(), steps: 0 };
        for first in graph.nodes() {
            for second in graph.nodes().filter(|&second| graph.reaches(first, second)) {
                closure.descendants[first].insert(second);
                closure.ancestors[second].insert(first);
            }
        }
        closure
    }

    pub fn reaches(&self, from: NodeId, to: NodeId) -> bool {
        self.descendants[from].contains(to)
    }

    pub fn ancestors(&self, node: NodeId) -> &FixedBitSet {
        &self.ancestors[node]
    }

    /// Whether a path of more than one edge joins the two.
    pub fn has_node_between(&self, first: NodeId, second: NodeId) -> bool {
        !self.descendants[first].is_disjoint(&self.ancestors[second])
    }

    /// Puts one node before another, unless they have an order already.
    pub fn link(&mut self, first: NodeId, second: NodeId) {
        self.steps += 1;
        if self.reaches(first, second) || self.reaches(second, first) {
            return;
        }
        self.added.push((first, second));
        let (mut above, mut below) = (self.ancestors[first].clone(), self.descendants[second].clone());
        above.insert(first);
        below.insert(second);
        let gain_descendants: Vec<NodeId> = above.difference(&self.ancestors[second]).collect();
        let gain_ancestors: Vec<NodeId> = below.difference(&self.descendants[first]).collect();
        self.steps += 4 + gain_descendants.len() + gain_ancestors.len();
        for node in gain_descendants {
            self.descendants[node].union_with(&below);
        }
        for node in gain_ancestors {
            self.ancestors[node].union_with(&above);
        }
    }
}
