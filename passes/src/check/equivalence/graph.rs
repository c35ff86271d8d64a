//! The product of the two control-flow graphs: a graph of *segments*, each with a straight stretch of code of
//! either function, such that the two functions always run through the same segments.
//!
//! From a pair of places, both functions go on to their next decisions. Those must be alike, and each of their
//! outcomes leads to a further pair. Paths come together again where both functions have a join. So code that
//! one function shares and the other repeats lies in several segments.

use std::cell::OnceCell;

use rllc_mir::analysis::{ControlFlow, Cycles, DominatorTree};
use rllc_mir::{BlockId, Comparison, InstrId};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::flow::{Flow, Kind, RunId};
use super::outcomes::Outcomes;
use super::{Both, Finding, Proof, Side, Verdict};
use crate::utils::budget::Budget;

/// Each instruction that is laid out costs memory too.
const STEPS_PER_VISIT: usize = 4;

/// The analyses take any graph whose nodes are numbered like blocks.
pub(super) type SegmentId = BlockId;

/// Where paths come together. Any choice is sound, but a proof needs the same code on each side of a join.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Joins {
    /// At every join, and each join of one function must be one of the other.
    OneToOne,
    /// Where both functions have as many effects and other instructions left before their next decision.
    ByWork,
    /// Where they have as many effects left.
    ByEffects,
}

/// An instruction on a path.
#[derive(Clone, Copy, Debug)]
pub(super) struct Visit {
    pub instr: InstrId,
    /// For a PHI, the block that control comes from.
    pub from: Option<BlockId>,
}

#[derive(Default)]
pub(super) struct Segment {
    /// The instructions of each side, in the order in which they run.
    pub code: Both<Vec<Visit>>,
    /// How many of them, at the end, are the decision.
    pub deciding: usize,
    /// Whether the later function's branch tests the opposite condition.
    pub is_inverted: bool,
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
    pub joins: Joins,
    pub segments: Segments,
    pub dominators: DominatorTree,
    /// The edges to EH pads, which have no code.
    pub unwinding_edges: Vec<SegmentId>,
    /// The blocks that the two functions enter together.
    pub paired_blocks: FxHashSet<Both<BlockId>>,
    pub has_crossed_entries: bool,
    cycles: OnceCell<Cycles>,
}

impl Graph {
    pub fn new<'f>(
        comparison: &'f Comparison<'f>,
        flows: Both<&'f Flow<'f>>,
        joins: Joins,
        budget: &'f Budget,
    ) -> Proof<Self> {
        let mut builder = Builder {
            flows,
            joins,
            budget,
            outcomes: Outcomes::new(comparison, flows),
            segments: vec![Segment::default()],
            meetings: FxHashMap::default(),
            met: Both::default(),
            paired_blocks: FxHashSet::default(),
            unwinding_edges: Vec::new(),
            unwalked: Vec::new(),
        };
        // The first segment is the edge into the entry block, which may head a loop.
        match (flows.before.code.function.entry(), flows.after.code.function.entry()) {
            (Some(before), Some(after)) => {
                let entries = Both::new(before, after).map(|block| block.id().index());
                builder.pair_blocks(entries);
                builder.walk(BlockId(0), entries, false)?;
            }
            (None, None) => {}
            _ => return Err(Finding::new("only one of the functions has a body").undecided()),
        }
        while let Some((segment, runs, is_meeting)) = builder.unwalked.pop() {
            builder.walk(segment, runs, is_meeting)?;
        }
        builder.outcomes.finish(&builder.paired_blocks)?;
        let has_crossed_entries = builder.outcomes.has_crossed_entries;
        let Builder { segments, unwinding_edges, paired_blocks, .. } = builder;
        let segments = Segments(segments);
        let dominators = DominatorTree::new(&segments);
        Ok(Self {
            joins,
            segments,
            dominators,
            unwinding_edges,
            paired_blocks,
            has_crossed_entries,
            cycles: OnceCell::new(),
        })
    }

    pub fn segment(&self, id: SegmentId) -> &Segment {
        &self.segments.0[id.index()]
    }

    pub fn cycles(&self) -> &Cycles {
        self.cycles.get_or_init(|| Cycles::new(&self.segments))
    }

    /// Whether the two segments run equally often, each time one after the other.
    pub fn run_together(&self, a: SegmentId, b: SegmentId) -> bool {
        let post_dominators = DominatorTree::post_dominators(&self.segments);
        let encloses = |a, b| self.dominators.dominates(a, b) && post_dominators.dominates(b, a);
        (encloses(a, b) || encloses(b, a)) && self.cycles().cycle_of(a) == self.cycles().cycle_of(b)
    }

    /// Whether the two graphs have the same code in the same segments.
    pub fn is_like(&self, other: &Self) -> bool {
        let shape = |segment: &Segment| (segment.code.as_ref().map(Vec::len), segment.successors.clone());
        self.segments.0.iter().map(shape).eq(other.segments.0.iter().map(shape))
    }
}

pub(super) fn differs(flows: Both<&Flow<'_>>, runs: Both<RunId>, how: &str) -> Verdict {
    let spans = flows.zip(runs).map(|(flow, run)| flow.code.function.block(flow.runs[run].block).span());
    let finding = Finding::new(format!("the control flow differs: {how}"));
    finding
        .at(Side::Before, spans.before, "at this block")
        .at(Side::After, spans.after, "and at this one")
        .undecided()
}

struct Builder<'f> {
    flows: Both<&'f Flow<'f>>,
    joins: Joins,
    budget: &'f Budget,
    outcomes: Outcomes<'f>,
    segments: Vec<Segment>,
    /// The segments that start where paths may come together.
    meetings: FxHashMap<Both<RunId>, SegmentId>,
    met: Both<FxHashSet<RunId>>,
    paired_blocks: FxHashSet<Both<BlockId>>,
    unwinding_edges: Vec<SegmentId>,
    /// Segments that still lack their code, where that starts, and whether that is a meeting.
    unwalked: Vec<(SegmentId, Both<RunId>, bool)>,
}

impl Builder<'_> {
    fn add_segment_after(&mut self, from: SegmentId) -> SegmentId {
        self.segments.push(Segment::default());
        let new = BlockId(self.segments.len() as u32 - 1);
        self.link(from, new);
        new
    }

    fn link(&mut self, from: SegmentId, to: SegmentId) {
        self.segments[from.index()].successors.push(to);
        self.segments[to.index()].predecessors.push(from);
    }

    /// Gives a segment its code, up to a meeting or through a decision. Each side passes at least one run between
    /// two meetings, so neither can loop while the other stands still.
    fn walk(&mut self, segment: SegmentId, mut at: Both<RunId>, starts_at_meeting: bool) -> Proof {
        let (mut is_at_meeting, mut has_passed_join) = (starts_at_meeting, false);
        loop {
            let runs = self.flows.zip(at).map(|(flow, run)| &flow.runs[run]);
            let is_straight = runs.map(|run| run.kind == Kind::Straight);
            let is_join = runs.map(|run| run.is_join && !is_at_meeting);
            has_passed_join |= is_join.any();
            let advances = match (is_straight.before, is_straight.after) {
                (false, false) if has_passed_join => return self.meet(segment, at),
                (false, false) => return self.decide(segment, at),
                _ if is_join.all() => match self.further_side(at)? {
                    Some(side) => Both::new(side == Side::Before, side == Side::After),
                    None => return self.meet(segment, at),
                },
                (true, true) => is_join.map(|is_join| !is_join),
                _ if self.joins == Joins::OneToOne && has_passed_join => {
                    return Err(differs(self.flows, at, self.why_unmatched(at)));
                }
                _ => is_straight,
            };
            for side in [Side::Before, Side::After] {
                if *advances.on(side) {
                    let (run, next) = (*at.on(side), runs.on(side).next[0]);
                    self.emit(segment, side, run)?;
                    self.enter(segment, side, run, next)?;
                    *at.on_mut(side) = next;
                }
            }
            is_at_meeting = false;
        }
    }

    fn why_unmatched(&self, at: Both<RunId>) -> &'static str {
        let is_marked = self
            .flows
            .zip(at)
            .map(|(flow, run)| flow.started_block(run).is_some_and(|block| !block.is_anonymous()));
        if is_marked.agree() {
            "a block has other exits, or an edge leads elsewhere"
        } else {
            "a block has other attributes"
        }
    }

    /// Of two joins, the one that is further from its decision. There is none if paths should come together here.
    fn further_side(&self, at: Both<RunId>) -> Proof<Option<Side>> {
        let distances = self.flows.zip(at).map(|(flow, run)| flow.distances[run]);
        let (before, after) = match (distances.before, distances.after) {
            (Some(before), Some(after)) => (before, after),
            (None, None) => return Ok(None),
            _ => return Err(differs(self.flows, at, "only one of the functions loops for ever")),
        };
        let order = match self.joins {
            Joins::OneToOne => return Ok(None),
            Joins::ByWork => before.cmp(&after),
            Joins::ByEffects => before.effects.cmp(&after.effects),
        };
        Ok(order.is_ne().then_some(if order.is_gt() { Side::Before } else { Side::After }))
    }

    fn emit(&mut self, segment: SegmentId, side: Side, run: RunId) -> Proof {
        let instrs = self.flows.on(side).instrs(run);
        self.budget.spend(1 + STEPS_PER_VISIT * instrs.len())?;
        self.segments[segment.index()]
            .code
            .on_mut(side)
            .extend(instrs.iter().map(|&instr| Visit { instr, from: None }));
        Ok(())
    }

    /// Runs the PHIs of a block on the way into it.
    fn enter(&mut self, segment: SegmentId, side: Side, from: RunId, to: RunId) -> Proof {
        let flow = self.flows.on(side);
        let Some(block) = flow.started_block(to) else { return Ok(()) };
        for phi in block.instrs().filter(|instr| !instr.is_debug()).take_while(|instr| instr.is_phi()) {
            self.budget.spend(STEPS_PER_VISIT)?;
            let visit = Visit { instr: phi.id(), from: Some(flow.runs[from].block) };
            self.segments[segment.index()].code.on_mut(side).push(visit);
        }
        Ok(())
    }

    fn pair_blocks(&mut self, at: Both<RunId>) {
        let blocks = self.flows.zip(at).map(|(flow, run)| flow.started_block(run));
        if let (Some(before), Some(after)) = (blocks.before, blocks.after) {
            self.paired_blocks.insert(Both::new(before.id(), after.id()));
        }
    }

    fn meet(&mut self, edge: SegmentId, at: Both<RunId>) -> Proof {
        if let Some(&known) = self.meetings.get(&at) {
            self.link(edge, known);
            return Ok(());
        }
        let is_new = self.met.before.insert(at.before) & self.met.after.insert(at.after);
        if !is_new && self.joins == Joins::OneToOne {
            return Err(differs(self.flows, at, "an edge leads elsewhere"));
        }
        let segment = self.add_segment_after(edge);
        self.meetings.insert(at, segment);
        self.pair_blocks(at);
        self.unwalked.push((segment, at, true));
        Ok(())
    }

    fn decide(&mut self, segment: SegmentId, at: Both<RunId>) -> Proof {
        let (outcomes, is_inverted) = self.outcomes.of(at)?;
        self.emit(segment, Side::Before, at.before)?;
        self.emit(segment, Side::After, at.after)?;
        self.segments[segment.index()].deciding = self.flows.before.instrs(at.before).len();
        self.segments[segment.index()].is_inverted = is_inverted;
        self.budget.spend(STEPS_PER_VISIT * outcomes.len())?;
        for to in outcomes {
            let mut edge = self.add_segment_after(segment);
            let is_pad = |(flow, run): (&Flow<'_>, RunId)| {
                flow.started_block(run).is_some_and(|block| block.attributes().landing_pad)
            };
            if self.flows.zip(to).map(is_pad).any() {
                self.unwinding_edges.push(edge);
                edge = self.add_segment_after(edge);
            }
            self.enter(edge, Side::Before, at.before, to.before)?;
            self.enter(edge, Side::After, at.after, to.after)?;
            self.pair_blocks(to);
            self.unwalked.push((edge, to, false));
        }
        Ok(())
    }
}
