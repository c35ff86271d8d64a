use proptest::prelude::*;
use rstest::rstest;

use super::*;
use crate::{BlockId, Probability};

#[derive(Debug)]
struct Graph {
    successors: Vec<Vec<BlockId>>,
    predecessors: Vec<Vec<BlockId>>,
}

impl Graph {
    fn new(count: u32, edges: impl IntoIterator<Item = (u32, u32)>) -> Self {
        let empty = vec![Vec::new(); count as usize];
        let mut graph = Self { successors: empty.clone(), predecessors: empty };
        for (from, to) in edges {
            graph.successors[from as usize].push(BlockId(to));
            graph.predecessors[to as usize].push(BlockId(from));
        }
        graph
    }

    fn reaches(&self, from: BlockId, to: BlockId, allowed: impl Fn(BlockId) -> bool) -> bool {
        let (mut seen, mut pending) = (Vec::new(), vec![from]);
        while let Some(block) = pending.pop() {
            if allowed(block) && !seen.contains(&block) {
                seen.push(block);
                pending.extend(self.successors(block));
            }
        }
        seen.contains(&to)
    }

    fn even_frequencies(&self) -> BlockFrequencies {
        let loops = Cycles::natural_loops(self, &DominatorTree::new(self));
        BlockFrequencies::new(
            self,
            &loops,
            |b, _| Probability::ratio(1, self.successors(b).len() as u64),
            |_| None,
        )
    }
}

impl ControlFlow for Graph {
    fn block_count(&self) -> usize {
        self.successors.len()
    }
    fn entry(&self) -> Option<BlockId> {
        self.blocks().next()
    }
    fn blocks(&self) -> impl Iterator<Item = BlockId> {
        (0..self.block_count() as u32).map(BlockId)
    }
    fn successors(&self, block: BlockId) -> &[BlockId] {
        &self.successors[block.index()]
    }
    fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block.index()]
    }
}

fn graphs() -> impl Strategy<Value = Graph> {
    (1..11u32).prop_flat_map(|count| {
        prop::collection::vec((0..count, 0..count), 0..24).prop_map(move |edges| Graph::new(count, edges))
    })
}

proptest! {
    #[test]
    fn a_dominator_cuts_every_path(graph in graphs()) {
        let tree = DominatorTree::new(&graph);
        for above in graph.blocks() {
            for below in graph.blocks() {
                prop_assert_eq!(tree.dominates(above, below), !graph.reaches(BlockId(0), below, |b| b != above));
                prop_assert_eq!(tree.children(above).contains(&below), tree.parent(below) == Some(above));
                let mut upward = std::iter::successors(Some(above), |&block| tree.parent(block));
                let are_reachable = tree.is_reachable(above) && tree.is_reachable(below);
                let common = upward.find(|&block| are_reachable && tree.dominates(block, below));
                prop_assert_eq!(tree.common_dominator(above, below), common);
            }
        }
    }

    #[test]
    fn a_post_dominator_cuts_every_path_out(graph in graphs()) {
        let tree = DominatorTree::post_dominators(&graph);
        prop_assert_eq!(tree.pre_order().len(), graph.block_count());
        let leaves = |from, without: Option<BlockId>| {
            graph.blocks().any(|b| graph.successors(b).is_empty() && graph.reaches(from, b, |b| Some(b) != without))
        };
        if graph.blocks().all(|block| leaves(block, None)) {
            for above in graph.blocks() {
                for below in graph.blocks() {
                    prop_assert_eq!(tree.dominates(above, below), !leaves(below, Some(above)));
                }
            }
        }
    }

    #[test]
    fn cycles_are_connected_and_cover_every_closed_path(graph in graphs()) {
        let cycles = Cycles::new(&graph);
        for block in graph.blocks() {
            let returns = graph.successors(block).iter().any(|&next| graph.reaches(next, block, |_| true));
            let is_live = graph.reaches(BlockId(0), block, |_| true);
            prop_assert_eq!(cycles.cycle_of(block).is_some(), returns && is_live);
            prop_assert_eq!(graph.even_frequencies().of(block) != 0, is_live);
            let holding: Vec<_> = cycles.iter().filter(|&cycle| cycles.blocks(cycle).contains(&block)).collect();
            prop_assert_eq!(holding.len() as u32, cycles.block_depth(block));
            prop_assert_eq!(&cycles.around(block).collect::<Vec<_>>(), &holding);
            prop_assert_eq!(cycles.outermost_of(block), holding.last().copied());
            for cycle in holding {
                prop_assert!(graph.reaches(block, cycles.header(cycle), |b| cycles.contains(cycle, b)));
            }
        }
    }
}

#[test]
fn an_irreducible_cycle_is_no_natural_loop() {
    let graph = Graph::new(4, [(0, 1), (0, 2), (1, 2), (2, 1), (2, 3)]);
    let cycles = Cycles::new(&graph);
    assert_eq!(cycles.entries(cycles.cycle_of(BlockId(1)).unwrap()), [BlockId(2), BlockId(1)]);
    assert_eq!(Cycles::natural_loops(&graph, &DominatorTree::new(&graph)).iter().len(), 0);
}

#[test]
fn the_furthest_block_of_an_endless_loop_is_its_exit() {
    let tree = DominatorTree::post_dominators(&Graph::new(3, [(0, 1), (1, 2), (2, 1)]));
    assert_eq!(tree.pre_order(), [2, 1, 0].map(BlockId));
}

#[rstest]
#[case::diamond(&[(0, 1), (0, 2), (1, 3), (2, 3)], [1.0, 0.5, 0.5, 1.0])]
#[case::nested_loops(&[(0, 1), (1, 1), (1, 2), (2, 0), (2, 3)], [2.0, 4.0, 2.0, 1.0])]
#[case::endless_loop(&[(0, 1), (0, 3), (1, 2), (2, 1)], [1.0, 2048.0, 2048.0, 0.5])]
#[case::irreducible(&[(0, 1), (0, 2), (1, 2), (2, 1), (2, 3)], [1.0, 4.0 / 3.0, 8.0 / 3.0, 1.0])]
fn frequencies(#[case] edges: &[(u32, u32)], #[case] expected: [f64; 4]) {
    let frequencies = Graph::new(4, edges.iter().copied()).even_frequencies();
    let unit = frequencies.of(BlockId(0)) as f64 / expected[0];
    for (block, expected) in (0..).map(BlockId).zip(expected) {
        let found = frequencies.of(block) as f64 / unit;
        assert!((found - expected).abs() < 1e-6, "{block:?} has {found}, not {expected}");
    }
}

#[test]
fn a_profile_weighs_the_headers_of_an_irreducible_cycle() {
    let graph = Graph::new(4, [(0, 1), (0, 2), (1, 2), (2, 1), (2, 3)]);
    let loops = Cycles::natural_loops(&graph, &DominatorTree::new(&graph));
    let weight = |block: BlockId| Some(if block.0 == 1 { 30 } else { 10 });
    let frequencies = BlockFrequencies::new(&graph, &loops, |_, _| Probability::ratio(1, 2), weight);
    assert_eq!((frequencies.of(BlockId(1)) as f64 / frequencies.of(BlockId(2)) as f64).round(), 3.0);
}

#[test]
fn deep_nests_need_no_stack() {
    let count = 100_000;
    let forward = (1..count).map(|block| (block - 1, block));
    let graph = Graph::new(count, forward.chain((1..count / 2).map(|depth| (count - 1 - depth, depth))));
    let innermost = BlockId(count / 2);
    assert_eq!(Cycles::new(&graph).block_depth(innermost), count / 2 - 1);
    assert!(DominatorTree::post_dominators(&graph).dominates(innermost, BlockId(0)));
    assert!(graph.even_frequencies().of(innermost) > 1 << 53);
}

#[test]
fn long_arms_have_their_fork_as_common_dominator() {
    let (fork, arm) = (300, 500);
    let chain =
        (1..=fork + 2 * arm).map(|block| (if block == fork + arm + 1 { fork } else { block - 1 }, block));
    let tree = DominatorTree::new(&Graph::new(fork + 2 * arm + 1, chain));
    for block in 0..=fork + arm {
        assert_eq!(
            tree.common_dominator(BlockId(block), BlockId(fork + 2 * arm)),
            Some(BlockId(block.min(fork)))
        );
    }
}

/// The innermost of the nested loops has an edge to every header.
#[rstest]
#[case(100, false)]
#[case(2000, true)]
fn frequencies_drop_exits_only_past_their_cap(#[case] depth: u32, #[case] is_rough: bool) {
    let forward = (0..=depth).map(|block| (block, block + 1));
    let graph = Graph::new(depth + 2, forward.chain((1..=depth).map(|header| (depth, header))));
    let frequencies = graph.even_frequencies();
    assert_eq!(frequencies.is_rough(), is_rough);
    assert!(graph.blocks().all(|block| frequencies.of(block) > 0));
}
