//! Which nodes of a graph each node reaches, as a matrix of bits. Regions are capped, so it stays small.

use super::graph::{NodeId, SDep};

#[derive(Default)]
pub(super) struct Reachability {
    bits: Vec<u64>,
    /// The length of a row; 0 while the matrix is unknown.
    words: usize,
}

impl Reachability {
    pub fn forget(&mut self) {
        self.words = 0;
    }

    pub fn is_known(&self) -> bool {
        self.words != 0
    }

    /// Fills the matrix. `sorted` lists every node after its predecessors.
    pub fn compute(&mut self, sorted: &[u32], succs: &[Vec<SDep>]) {
        self.words = sorted.len().div_ceil(64);
        self.bits.clear();
        self.bits.resize(sorted.len() * self.words, 0);
        for node in sorted.iter().rev().map(|&node| node as usize) {
            // The nearest successors come last, and tend to cover the others.
            for edge in succs[node].iter().rev() {
                self.absorb(node, edge.node());
            }
        }
    }

    #[inline]
    pub fn contains(&self, from: NodeId, to: NodeId) -> bool {
        self.bits[from * self.words + to / 64] >> (to % 64) & 1 != 0
    }

    /// Updates the matrix for a new edge.
    pub fn join(&mut self, pred: NodeId, succ: NodeId) {
        if self.is_known() && !self.contains(pred, succ) {
            for node in 0..self.bits.len() / self.words {
                if node == pred || self.contains(node, pred) {
                    self.absorb(node, succ);
                }
            }
        }
    }

    #[inline]
    fn absorb(&mut self, node: NodeId, succ: NodeId) {
        if !self.contains(node, succ) {
            for word in 0..self.words {
                self.bits[node * self.words + word] |= self.bits[succ * self.words + word];
            }
            self.bits[node * self.words + succ / 64] |= 1 << (succ % 64);
        }
    }
}
