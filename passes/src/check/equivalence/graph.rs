//! The graph of segments that both functions share.
//!
//! A block that decides or merges is a segment. So is each edge between two such blocks, with the
//! blocks that lie on it, of which there may be none on one side and some on the other. A block that an
//! exception or an `asm goto` may leave is cut at each such exit, so that every edge starts at a segment's end.

use std::cell::OnceCell;

use rllc_mir::analysis::{ControlFlow, Cycles, DominatorTree, MidBlockEdges};
use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{Block, BlockId, Comparison, IdMap, Instr, InstrId, MachineFunction, Operand, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::block_ends::{decisions, exits, passes_on, tests_opposite};
use super::likeness::same_operation;
use super::{Both, Finding, Proof, Side};

/// The analyses take any graph whose nodes are numbered like blocks.
pub(super) type SegmentId = BlockId;

#[derive(Default)]
pub(super) struct Segment {
    /// The instructions of each side, in the order in which they run.
    pub code: Both<Vec<InstrId>>,
    /// For an edge, the block from which each side enters its destination.
    pub last_block: Both<Option<BlockId>>,
    pub predecessors: SmallVec<[SegmentId; 2]>,
    pub successors: SmallVec<[SegmentId; 2]>,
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
    /// The edges to EH pads, which have no code.
    pub unwinding_edges: Vec<SegmentId>,
    pub mid_block_edges: Both<MidBlockEdges>,
    /// The segment that each block starts, unless it lies on an edge.
    segment_of: Both<IdMap<BlockId, Option<SegmentId>>>,
    cycles: OnceCell<Cycles>,
}

impl Graph {
    pub fn match_functions<'f>(
        comparison: &'f Comparison<'f>,
        functions: Both<&'f MachineFunction>,
    ) -> Proof<Self> {
        let mid_block_edges = functions.map(MidBlockEdges::new);
        // The first segment is the edge into the entry block, which may head a loop.
        let mut matcher = Matcher {
            comparison,
            functions,
            mid_block_edges: mid_block_edges.as_ref(),
            segments: vec![Segment::default()],
            segment_of: Both::default(),
            sources: FxHashMap::default(),
            inverted: FxHashSet::default(),
            unwinding_edges: Vec::new(),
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
        matcher.check_unreached_blocks()?;
        let Matcher { segments, inverted, unwinding_edges, segment_of, .. } = matcher;
        let segments = Segments(segments);
        let dominators = DominatorTree::new(&segments);
        Ok(Self {
            segments,
            dominators,
            inverted,
            unwinding_edges,
            mid_block_edges,
            segment_of,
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

struct Matcher<'f, 'e> {
    comparison: &'f Comparison<'f>,
    functions: Both<&'f MachineFunction>,
    mid_block_edges: Both<&'e MidBlockEdges>,
    segments: Vec<Segment>,
    segment_of: Both<IdMap<BlockId, Option<SegmentId>>>,
    /// For the blocks at which an edge starts on the two sides, the segments that have such an edge.
    sources: FxHashMap<Both<BlockId>, FxHashSet<SegmentId>>,
    inverted: FxHashSet<InstrId>,
    unwinding_edges: Vec<SegmentId>,
    unvisited: Vec<(SegmentId, Both<Block<'f>>)>,
}

impl<'f> Matcher<'f, '_> {
    fn add_segment(&mut self, segment: Segment) -> SegmentId {
        self.segments.push(segment);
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
                if !self.comparison.same_block_attributes(blocks.before, blocks.after) {
                    return Err(differs(blocks, "a block has other attributes"));
                }
                let segment = self.add_segment(Segment::default());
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

    /// Gives the blocks' code to `segment` and to a further one after each exit. Returns the last of them, and
    /// the blocks that the exits lead to.
    fn cut_at_exits(
        &mut self,
        mut segment: SegmentId,
        blocks: Both<Block<'f>>,
    ) -> Proof<(SegmentId, Both<FxHashSet<BlockId>>)> {
        let edges = self.mid_block_edges;
        let exits = edges.zip(blocks).map(|(edges, block)| edges.exits(block.id()));
        if !exits.map(<[_]>::len).agree() {
            return Err(differs(blocks, "control can leave a block at other places"));
        }
        let code = |(start, end): (Option<Instr<'_>>, Option<Instr<'_>>)| {
            let rest = std::iter::successors(start, |instr| instr.next());
            rest.take_while(|&instr| Some(instr) != end).map(Instr::id).collect()
        };
        let (mut start, mut reached) = (blocks.map(Block::first), Both::<FxHashSet<BlockId>>::default());
        for (&before, &after) in exits.before.iter().zip(exits.after) {
            let exit = self.functions.zip(Both::new(before, after)).map(|(function, id)| function.instr(id));
            let destinations = edges.zip(exit).map(|(edges, exit)| Vec::from_iter(edges.destinations(exit)));
            if !exit.map(Instr::leaves_before_it_completes).agree()
                || !destinations.as_ref().map(Vec::len).agree()
            {
                return Err(differs(blocks, "control can leave a block at other places"));
            }
            let end = exit
                .map(|exit| if exit.leaves_before_it_completes() { Some(exit) } else { exit.next_bundle() });
            self.segments[segment.index()].code = start.zip(end).map(code);
            for (before, after) in destinations.before.into_iter().zip(destinations.after) {
                reached.before.insert(before.id());
                reached.after.insert(after.id());
                self.follow_edge(segment, blocks, Both::new(before, after))?;
            }
            let next = self.add_segment(Segment::default());
            self.link(segment, next);
            (segment, start) = (next, end);
        }
        self.segments[segment.index()].code = start.map(|start| code((start, None)));
        Ok((segment, reached))
    }

    fn follow_exits(&mut self, segment: SegmentId, blocks: Both<Block<'f>>) -> Proof {
        let (segment, reached_midway) = self.cut_at_exits(segment, blocks)?;
        let (Some(mut before), Some(after)) = (exits(blocks.before), exits(blocks.after)) else {
            return Err(differs(blocks, "a block's terminators do not fit its successors"));
        };
        let mut branches =
            decisions(blocks.before).zip(decisions(blocks.after)).map(|(b, a)| Both::new(b, a));
        if let (Some(branches), None, 2) = (branches.next(), branches.next(), before.len())
            && !same_operation(self.comparison, branches)
            && tests_opposite(branches)
        {
            self.inverted.insert(branches.before.id());
            before.swap(0, 1);
        }
        if before.len() != after.len() || !blocks.map(|block| block.successors().len()).agree() {
            return Err(differs(blocks, "a block has other exits"));
        }
        // What no terminator names and no exit reaches, an indirect branch does. Those keep their order.
        let all = Both::new(before, after).zip(blocks).zip(reached_midway).map(|((named, block), midway)| {
            let is_indirect = decisions(block).any(|branch| branch.has(OpcodeFlags::INDIRECT_BRANCH));
            let is_unnamed = |to: &BlockId| !named.contains(to) && (is_indirect || !midway.contains(to));
            let unnamed = block.successors().iter().copied().filter(is_unnamed);
            named.iter().copied().chain(unnamed).collect::<Vec<_>>()
        });
        let mut followed = FxHashSet::default();
        for first in all.before.iter().zip(&all.after).map(|(&b, &a)| Both::new(b, a)) {
            if followed.insert(first) {
                self.follow_edge(
                    segment,
                    blocks,
                    self.functions.zip(first).map(|(function, id)| function.block(id)),
                )?;
            }
        }
        if !all.as_ref().map(Vec::len).agree() || followed.len() != FxHashSet::from_iter(all.before).len() {
            return Err(differs(blocks, "a block has other exits"));
        }
        Ok(())
    }

    fn follow_edge(&mut self, from: SegmentId, sources: Both<Block<'f>>, first: Both<Block<'f>>) -> Proof {
        self.sources.entry(first.map(Block::id)).or_default().insert(from);
        // The chain ends: a block that it came back to would have two predecessors.
        let chains = sources.zip(first).map(|(mut last, mut block)| {
            let mut code = Vec::new();
            while let Some(next) = passes_on(block) {
                code.extend(block.instrs().map(Instr::id));
                (last, block) = (block, next);
            }
            (code, last.id(), block)
        });
        let ends = chains.as_ref().map(|&(.., end)| end);
        let edge = self.add_segment(Segment {
            last_block: chains.as_ref().map(|&(_, last, _)| Some(last)),
            code: chains.map(|(code, ..)| code),
            ..Segment::default()
        });
        if first.before.attributes().landing_pad {
            self.unwinding_edges.push(edge);
        }
        self.link(from, edge);
        self.arrive(edge, ends)
    }

    /// The entries of a table that is in use must all be edges of one segment.
    fn compare_jump_tables(&self) -> Proof {
        let tables = self.functions.map(|function| &function.header.jump_tables.tables);
        let code = self.segments.iter().flat_map(|segment| &segment.code.before);
        let operands = code.flat_map(|&id| self.functions.before.instr(id).operands());
        let symbols =
            operands.filter_map(Operand::symbol).filter(|symbol| symbol.kind == SymbolKind::JumpTable);
        for index in FxHashSet::from_iter(symbols.map(|symbol| symbol.id as usize)) {
            let table = tables.map(|tables| tables.get(index).map_or(&[][..], Vec::as_slice));
            let entries = table.before.iter().zip(table.after);
            let sources: Option<Vec<_>> =
                entries.map(|(&b, &a)| self.sources.get(&Both::new(b, a))).collect();
            let share_a_source = sources.is_some_and(|sources| {
                let fewest = sources.iter().min_by_key(|set| set.len());
                fewest
                    .is_none_or(|set| set.iter().any(|from| sources.iter().all(|other| other.contains(from))))
            });
            if !table.map(<[_]>::len).agree() || !share_a_source {
                let finding = Finding::new("a jump table leads elsewhere");
                return Err(finding
                    .at(Side::After, self.functions.after.span(), "in this function")
                    .undecided());
            }
        }
        Ok(())
    }

    /// Code that no edge leads to does not matter, unless something has its address.
    fn check_unreached_blocks(&self) -> Proof {
        for side in [Side::Before, Side::After] {
            for block in self.functions.on(side).blocks() {
                let has_address =
                    block.attributes().machine_address_taken || block.attributes().ir_address_taken.is_some();
                if has_address && self.segment_of.on(side)[block.id()].is_none() {
                    let finding = Finding::new("no edge leads to a block whose address is taken");
                    return Err(finding.at(side, block.span(), "this block").undecided());
                }
            }
        }
        Ok(())
    }
}
