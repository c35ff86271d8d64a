//! Edges that hold the lanes of one wave between them, and so must all lead to the same block.

use std::collections::BTreeSet;
use std::ops::Range;

use rllc_mir::BlockId;

use crate::utils::budget::{Budget, OutOfSteps};

#[derive(Default)]
pub(super) struct Bundle {
    /// Each is a block, and an index into its edges.
    pub edges: Vec<(BlockId, usize)>,
    /// The steps that its lanes wait for, in rising order. A back edge waits for its cycle's `Latch`, and a return
    /// for the end of the order. A dead end waits for nothing, since no lane is meant to get past it.
    pub stops: Vec<usize>,
    /// Whether it is just the two edges of a divergent branch, which can then split it without a flow block.
    pub is_one_branch: bool,
}

impl Bundle {
    pub fn is_mixed(&self) -> bool {
        self.stops.len() > 1
    }

    pub fn merge(bundles: Vec<Self>, budget: &Budget) -> Result<Self, OutOfSteps> {
        let is_one_branch = matches!(&bundles[..], [only] if only.is_one_branch);
        let mut all = Self { is_one_branch, ..Self::default() };
        for mut bundle in bundles {
            budget.spend(bundle.stops.len())?;
            // Moving the shorter list keeps a deep nest of ifs with one join from taking quadratic time.
            if bundle.edges.len() > all.edges.len() {
                std::mem::swap(&mut bundle.edges, &mut all.edges);
            }
            all.edges.extend(bundle.edges);
            all.stops.extend(bundle.stops);
        }
        all.stops.sort();
        all.stops.dedup();
        Ok(all)
    }
}

/// Whether they would merge into a mixed bundle.
pub(super) fn are_mixed(bundles: &[Bundle]) -> bool {
    let mut stops = bundles.iter().flat_map(|bundle| &bundle.stops);
    stops.next().is_some_and(|first| stops.any(|other| other != first))
}

/// The bundles that lead nowhere yet, in the order in which they were put here.
#[derive(Default)]
pub(super) struct OpenBundles {
    /// One that has been taken is left empty.
    bundles: Vec<Bundle>,
    /// The first stop and the index of each.
    waiting: BTreeSet<(usize, usize)>,
}

impl OpenBundles {
    /// The index that the next bundle gets.
    pub fn count(&self) -> usize {
        self.bundles.len()
    }

    pub fn put(&mut self, bundle: Bundle) {
        if let Some(&first) = bundle.stops.first() {
            self.waiting.insert((first, self.bundles.len()));
        }
        self.bundles.push(bundle);
    }

    /// Takes those whose first stop is among `stops`.
    pub fn take_waiting(&mut self, stops: Range<usize>) -> Vec<Bundle> {
        let found = self.waiting.extract_if((stops.start, 0)..(stops.end, 0), |_| true);
        found.map(|(_, index)| std::mem::take(&mut self.bundles[index])).collect()
    }

    /// Takes all from an index on.
    pub fn take_from(&mut self, first_bundle: usize) -> Vec<Bundle> {
        let mut taken = self.bundles.split_off(first_bundle);
        for (index, bundle) in (first_bundle..).zip(&taken) {
            if let Some(&first) = bundle.stops.first() {
                self.waiting.remove(&(first, index));
            }
        }
        taken.retain(|bundle| !bundle.edges.is_empty());
        taken
    }
}
