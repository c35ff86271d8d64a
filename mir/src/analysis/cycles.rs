//! The nest of cycles, or of natural loops, in a graph.

use smallvec::SmallVec;

use super::order::DepthFirst;
use super::{ControlFlow, DominatorTree};
use crate::{BlockId, IdMap, MachineFunction};

/// One cycle of a [`Cycles`]. An inner cycle has a lower id than those around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CycleId(u32);

impl CycleId {
    /// The position in [`Cycles::iter`].
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// Nested sets of blocks that can all reach each other. Unreachable blocks are in none.
#[derive(Clone, Debug)]
#[doc(alias("MachineCycleInfo", "MachineLoopInfo"))]
pub struct Cycles {
    cycles: Vec<Cycle>,
    innermost: IdMap<BlockId, Option<CycleId>>,
    /// Laid out so that the blocks of every cycle are adjacent.
    blocks: Vec<BlockId>,
}

#[derive(Clone, Debug)]
struct Cycle {
    /// The header, then the other blocks that have a predecessor outside.
    entries: SmallVec<[BlockId; 2]>,
    parent: Option<CycleId>,
    outermost: CycleId,
    depth: u32,
    first_block: u32,
    block_count: u32,
}

impl Cycles {
    /// Every cycle, irreducible ones too, with the headers and nesting that LLVM gives them.
    #[doc(hidden)]
    pub fn new(graph: &impl ControlFlow) -> Self {
        // The search order picks the header of an irreducible cycle; LLVM takes the last successor first.
        let search =
            DepthFirst::new(graph.block_count(), graph.entry(), |b| graph.successors(b).iter().rev());
        Self::find(graph, &search.pre_order, |header, block| {
            search.is_reached(block).then(|| search.is_ancestor(header, block))
        })
    }

    /// Only the cycles whose header dominates their blocks.
    #[doc(hidden)]
    pub fn natural_loops(graph: &impl ControlFlow, dominators: &DominatorTree) -> Self {
        Self::find(graph, dominators.pre_order(), |header, block| {
            dominators.is_reachable(block).then(|| dominators.dominates(header, block))
        })
    }

    /// Walks back from each header's latches, inner headers first. `is_under(header, block)` says whether
    /// the block could belong to the header's cycle, and nothing for an unreachable block.
    fn find(
        graph: &impl ControlFlow,
        outer_first: &[BlockId],
        is_under: impl Fn(BlockId, BlockId) -> Option<bool>,
    ) -> Self {
        let mut cycles: Vec<Cycle> = Vec::new();
        let mut innermost = IdMap::filled(graph.block_count(), None);
        let mut enclosing: Vec<CycleId> = Vec::new();
        let mut pending: Vec<BlockId> = Vec::new();
        for &header in outer_first.iter().rev() {
            // Queues the predecessors inside, and says whether there is one outside.
            let expand = |block: BlockId, pending: &mut Vec<BlockId>| {
                let mut is_entry = false;
                for &predecessor in graph.predecessors(block) {
                    match is_under(header, predecessor) {
                        Some(true) => pending.push(predecessor),
                        Some(false) => is_entry = true,
                        None => {}
                    }
                }
                is_entry
            };
            expand(header, &mut pending);
            if pending.is_empty() {
                continue;
            }
            let id = CycleId(cycles.len() as u32);
            let entries = SmallVec::from_elem(header, 1);
            let mut cycle =
                Cycle { entries, parent: None, outermost: id, depth: 0, first_block: 0, block_count: 1 };
            innermost[header] = Some(id);
            enclosing.push(id);
            while let Some(block) = pending.pop() {
                match innermost[block].map(|known| outermost(&mut enclosing, known)) {
                    None => {
                        innermost[block] = Some(id);
                        cycle.block_count += 1;
                        if expand(block, &mut pending) {
                            cycle.entries.push(block);
                        }
                    }
                    Some(inner) if inner != id => {
                        enclosing[inner.index()] = id;
                        let inner = &mut cycles[inner.index()];
                        inner.parent = Some(id);
                        cycle.block_count += inner.block_count;
                        cycle
                            .entries
                            .extend(inner.entries.iter().copied().filter(|&b| expand(b, &mut pending)));
                    }
                    Some(_) => {}
                }
            }
            cycles.push(cycle);
        }
        for (cycle, id) in cycles.iter_mut().zip(0..) {
            cycle.outermost = outermost(&mut enclosing, CycleId(id));
        }
        let mut nest = Self { cycles, innermost, blocks: Vec::new() };
        nest.lay_out(outer_first);
        nest
    }

    /// A header comes before the rest of its cycle in `outer_first`, so it can claim room for all of it.
    fn lay_out(&mut self, outer_first: &[BlockId]) {
        let mut next_free = vec![0; self.cycles.len()];
        for &block in outer_first {
            let Some(id) = self.innermost[block] else { continue };
            if self.header(id) == block {
                let Cycle { parent, block_count, .. } = self.cycles[id.index()];
                let first_block = parent.map_or(self.blocks.len() as u32, |parent| next_free[parent.index()]);
                match parent {
                    Some(parent) => next_free[parent.index()] += block_count,
                    None => self.blocks.resize((first_block + block_count) as usize, block),
                }
                self.cycles[id.index()].depth = parent.map_or(0, |parent| self.depth(parent)) + 1;
                self.cycles[id.index()].first_block = first_block;
                next_free[id.index()] = first_block;
            }
            self.blocks[next_free[id.index()] as usize] = block;
            next_free[id.index()] += 1;
        }
    }

    /// Every cycle, inner ones before those around them.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = CycleId> + ExactSizeIterator + use<> {
        (0..self.cycles.len() as u32).map(CycleId)
    }

    /// The innermost cycle that holds a block.
    #[inline]
    pub fn cycle_of(&self, block: BlockId) -> Option<CycleId> {
        self.innermost[block]
    }

    /// The cycles that hold a block, from the innermost.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = CycleId> {
        std::iter::successors(self.cycle_of(block), |&cycle| self.parent(cycle))
    }

    /// The cycles that hold `from` and not `to`, from the innermost.
    #[doc(hidden)]
    pub fn left_between(&self, from: BlockId, to: BlockId) -> impl Iterator<Item = CycleId> {
        self.around(from).take_while(move |&cycle| !self.contains(cycle, to))
    }

    /// The outermost cycle that holds a block.
    #[inline]
    #[doc(hidden)]
    pub fn outermost_of(&self, block: BlockId) -> Option<CycleId> {
        self.cycle_of(block).map(|cycle| self.cycles[cycle.index()].outermost)
    }

    /// How many cycles hold a block.
    #[inline]
    pub fn block_depth(&self, block: BlockId) -> u32 {
        self.cycle_of(block).map_or(0, |cycle| self.depth(cycle))
    }

    /// Whether a block is the header of a cycle.
    #[inline]
    pub fn is_header(&self, block: BlockId) -> bool {
        self.cycle_of(block).is_some_and(|cycle| self.header(cycle) == block)
    }

    /// 1 for an outermost cycle.
    #[inline]
    pub fn depth(&self, cycle: CycleId) -> u32 {
        self.cycles[cycle.index()].depth
    }

    /// The cycle directly around this one.
    #[inline]
    pub fn parent(&self, cycle: CycleId) -> Option<CycleId> {
        self.cycles[cycle.index()].parent
    }

    /// The first entry.
    #[inline]
    pub fn header(&self, cycle: CycleId) -> BlockId {
        self.entries(cycle)[0]
    }

    /// The blocks at which control can enter, the header first.
    #[inline]
    pub fn entries(&self, cycle: CycleId) -> &[BlockId] {
        &self.cycles[cycle.index()].entries
    }

    /// Whether the header is the only entry.
    #[inline]
    pub fn is_reducible(&self, cycle: CycleId) -> bool {
        self.entries(cycle).len() == 1
    }

    /// The cycle's blocks, those of inner cycles included, the header first.
    pub fn blocks(&self, cycle: CycleId) -> &[BlockId] {
        let cycle = &self.cycles[cycle.index()];
        &self.blocks[cycle.first_block as usize..][..cycle.block_count as usize]
    }

    /// Whether `inner` is `outer` or lies within it.
    #[inline]
    pub fn encloses(&self, outer: CycleId, inner: CycleId) -> bool {
        let (outer, inner) = (&self.cycles[outer.index()], &self.cycles[inner.index()]);
        inner.first_block.wrapping_sub(outer.first_block) < outer.block_count
    }

    /// Whether a block is in the cycle, or in one within it.
    #[inline]
    pub fn contains(&self, cycle: CycleId, block: BlockId) -> bool {
        self.cycle_of(block).is_some_and(|inner| self.encloses(cycle, inner))
    }

    /// The only block outside a reducible cycle that leads into it.
    pub fn predecessor(&self, function: &MachineFunction, cycle: CycleId) -> Option<BlockId> {
        let mut outside =
            function.block(self.header(cycle)).predecessors().iter().filter(|&&b| !self.contains(cycle, b));
        let first = outside.next()?;
        (self.is_reducible(cycle) && outside.all(|other| other == first)).then_some(*first)
    }
}

/// Follows `enclosing` to its end, halving the path on the way.
fn outermost(enclosing: &mut [CycleId], mut cycle: CycleId) -> CycleId {
    while enclosing[cycle.index()] != cycle {
        enclosing[cycle.index()] = enclosing[enclosing[cycle.index()].index()];
        cycle = enclosing[cycle.index()];
    }
    cycle
}
