//! The graph of segments that both functions share.
//!
//! A block that decides or merges is a segment. So is each edge between two such blocks, with the
//! blocks that lie on it, of which there may be none on one side and some on the other.

use std::cell::OnceCell;

use rllc_mir::analysis::{ControlFlow, Cycles, DominatorTree};
use rllc_mir::{Block, BlockId, IdMap, Instr, InstrId, MachineFunction, Operand};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::block_ends::{decisions, exits, passes_on, tests_opposite};
use super::likeness::same_operation;
use super::{Both, Finding, Proof, Side};

/// The analyses take any graph whose nodes are numbered like blocks.
pub(super) type SegmentId = BlockId;

#[derive(Default)]
pub(super) struct Segment {
    /// The blocks of each side, in the order in which they run.
    pub blocks: Both<SmallVec<[BlockId; 1]>>,
    pub predecessors: SmallVec<[SegmentId; 2]>,
    pub successors: SmallVec<[SegmentId; 2]>,
    /// Whether control may leave from a call or from assembly, before the segment's end.
    pub leaves_midway: bool,
}

pub(super) struct Segments(Vec<Segment>);

impl ControlFlow for Segments {
    fn block_count(&self) -> usize {
        self.0.len()
    }

    fn entry(&self) -> Option<SegmentId> {
        self.blocks().next()
    }

    fn blocks(&self) -> impl Iterator<Item = SegmentId> {
        (0..self.0.len() as u32).map(BlockId)
    }

    fn successors(&self, segment: SegmentId) -> &[SegmentId] {
        &self.0[segment.index()].successors
    }

    fn predecessors(&self, segment: SegmentId) -> &[SegmentId] {
        &self.0[segment.index()].predecessors
    }
}

pub(super) struct Graph {
    pub segments: Segments,
    pub dominators: DominatorTree,
    /// The earlier function's branches whose partner tests the opposite condition.
    pub inverted: FxHashSet<InstrId>,
    /// The segment of each block that is one.
    segment_of: Both<IdMap<BlockId, Option<SegmentId>>>,
    cycles: OnceCell<Cycles>,
}

impl Graph {
    pub fn match_functions(functions: Both<&MachineFunction>) -> Proof<Self> {
        // The first segment is the edge into the entry block, which may head a loop.
        let mut matcher = Matcher {
            functions,
            segments: vec![Segment::default()],
            segment_of: Both::default(),
            first_blocks: FxHashSet::default(),
            inverted: FxHashSet::default(),
            unvisited: Vec::new(),
        };
        match (functions.before.entry(), functions.after.entry()) {
            (Some(before), Some(after)) => matcher.arrive(BlockId(0), Both::new(before, after))?,
            (None, None) => {}
            _ => return Err(Finding::new("only one of the functions has a body").undecided()),
        }
        while let Some((segment, blocks)) = matcher.unvisited.pop() {
            matcher.follow_exits(segment, blocks)?;
        }
        matcher.compare_jump_tables()?;
        let segments = Segments(matcher.segments);
        let dominators = DominatorTree::new(&segments);
        Ok(Self {
            segments,
            dominators,
            inverted: matcher.inverted,
            segment_of: matcher.segment_of,
            cycles: OnceCell::new(),
        })
    }

    pub fn segment(&self, id: SegmentId) -> &Segment {
        &self.segments.0[id.index()]
    }

    pub fn cycles(&self) -> &Cycles {
        self.cycles.get_or_init(|| Cycles::new(&self.segments))
    }

    /// Whether two instructions name the same blocks, apart from the edges that they branch along.
    pub fn name_same_blocks(&self, instrs: Both<Instr<'_>>) -> bool {
        let named = self.segment_of.as_ref().zip(instrs).map(|(segment_of, instr)| {
            let is_edge =
                move |block: &BlockId| instr.is_terminator() && instr.block().successors().contains(block);
            instr
                .operands()
                .iter()
                .filter_map(Operand::block)
                .filter(move |block| !is_edge(block))
                .map(|block| segment_of[block])
        });
        named.before.clone().all(|segment| segment.is_some()) && named.before.eq(named.after)
    }

    /// Whether the two segments run equally often, each time one after the other.
    pub fn run_together(&self, a: SegmentId, b: SegmentId) -> bool {
        let post_dominators = DominatorTree::post_dominators(&self.segments);
        let encloses = |a, b| self.dominators.dominates(a, b) && post_dominators.dominates(b, a);
        (encloses(a, b) || encloses(b, a)) && self.cycles().cycle_of(a) == self.cycles().cycle_of(b)
    }
}

fn differs(blocks: Both<Block<'_>>, how: &str) -> super::Verdict {
    let finding = Finding::new(format!("the control flow differs by more than split edges: {how}"));
    finding
        .at(Side::Before, blocks.before.span(), "at this block")
        .at(Side::After, blocks.after.span(), "and at this one")
        .undecided()
}

struct Matcher<'f> {
    functions: Both<&'f MachineFunction>,
    segments: Vec<Segment>,
    segment_of: Both<IdMap<BlockId, Option<SegmentId>>>,
    /// The blocks at which each edge starts on the two sides.
    first_blocks: FxHashSet<Both<BlockId>>,
    inverted: FxHashSet<InstrId>,
    unvisited: Vec<(SegmentId, Both<Block<'f>>)>,
}

impl<'f> Matcher<'f> {
    fn add_segment(&mut self, blocks: Both<SmallVec<[BlockId; 1]>>) -> SegmentId {
        self.segments.push(Segment { blocks, ..Segment::default() });
        BlockId(self.segments.len() as u32 - 1)
    }

    fn link(&mut self, from: SegmentId, to: SegmentId) {
        self.segments[from.index()].successors.push(to);
        self.segments[to.index()].predecessors.push(from);
    }

    /// Ends an edge at two blocks, which must be each other's counterparts.
    fn arrive(&mut self, edge: SegmentId, blocks: Both<Block<'f>>) -> Proof {
        let ids = blocks.map(Block::id);
        let segment = match (self.segment_of.before[ids.before], self.segment_of.after[ids.after]) {
            (None, None) => {
                let segment = self.add_segment(ids.map(|id| smallvec![id]));
                self.segment_of.before[ids.before] = Some(segment);
                self.segment_of.after[ids.after] = Some(segment);
                self.unvisited.push((segment, blocks));
                segment
            }
            (Some(segment), other) if other == Some(segment) => segment,
            _ => return Err(differs(blocks, "an edge leads elsewhere")),
        };
        self.link(edge, segment);
        Ok(())
    }

    fn follow_exits(&mut self, segment: SegmentId, blocks: Both<Block<'f>>) -> Proof {
        let (Some(mut before), Some(after)) = (exits(blocks.before), exits(blocks.after)) else {
            return Err(differs(blocks, "a block's terminators do not fit its successors"));
        };
        let mut branches =
            decisions(blocks.before).zip(decisions(blocks.after)).map(|(b, a)| Both::new(b, a));
        if let (Some(branches), None, 2) = (branches.next(), branches.next(), before.len())
            && !same_operation(branches)
            && tests_opposite(branches)
        {
            self.inverted.insert(branches.before.id());
            before.swap(0, 1);
        }
        if before.len() != after.len() || !blocks.map(|block| block.successors().len()).agree() {
            return Err(differs(blocks, "a block has other exits"));
        }
        // What no terminator names, a jump table or an exception reaches. Those keep their order.
        let all = Both::new(before, after).zip(blocks).map(|(named, block)| {
            let unnamed = block.successors().iter().copied().filter(|successor| !named.contains(successor));
            named.iter().copied().chain(unnamed).collect::<Vec<_>>()
        });
        let mut followed = FxHashSet::default();
        for first in all.before.into_iter().zip(all.after).map(|(b, a)| Both::new(b, a)) {
            if followed.insert(first) {
                self.follow_edge(
                    segment,
                    self.functions.zip(first).map(|(function, id)| function.block(id)),
                )?;
            }
        }
        if followed.len() != blocks.before.successors().iter().collect::<FxHashSet<_>>().len() {
            return Err(differs(blocks, "a block has other exits"));
        }
        Ok(())
    }

    fn follow_edge(&mut self, from: SegmentId, first: Both<Block<'f>>) -> Proof {
        self.first_blocks.insert(first.map(Block::id));
        self.segments[from.index()].leaves_midway |= first.before.is_entered_sideways();
        // The chain ends: a block that it came back to would have two predecessors.
        let chains = first.map(|mut block| {
            let mut passed = SmallVec::new();
            while let Some(next) = passes_on(block) {
                passed.push(block.id());
                block = next;
            }
            (passed, block)
        });
        let ends = chains.as_ref().map(|&(_, end)| end);
        let edge = self.add_segment(chains.map(|(passed, _)| passed));
        self.link(from, edge);
        self.arrive(edge, ends)
    }

    fn compare_jump_tables(&self) -> Proof {
        let tables = self.functions.map(|function| &function.header.jump_tables.tables);
        let reached: FxHashSet<BlockId> = self.first_blocks.iter().map(|first| first.before).collect();
        let leads_alike =
            |(&before, &after): (&BlockId, &BlockId)| self.first_blocks.contains(&Both::new(before, after));
        // A table of unreachable code does not matter.
        let is_alike = |(before, after): (&Vec<BlockId>, &Vec<BlockId>)| {
            before.len() == after.len()
                && (before.iter().zip(after).all(leads_alike)
                    || before.first().is_some_and(|first| !reached.contains(first)))
        };
        if tables.map(Vec::len).agree() && tables.before.iter().zip(tables.after).all(is_alike) {
            return Ok(());
        }
        Err(Finding::new("a jump table leads elsewhere")
            .at(Side::After, self.functions.after.span(), "in this function")
            .undecided())
    }
}
