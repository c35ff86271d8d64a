//! One function's control flow, as straight runs of code and the decisions between them. Layout leaves no trace in it.

use std::ops::Range;

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{Block, BlockId, Instr, InstrId, Operand};
use smallvec::{SmallVec, smallvec};

use super::code::Code;
use super::effects::{is_ignored, jump_destination};
use super::{Finding, Proof};

pub(super) type RunId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Code that always goes on to the one run that follows.
    Straight,
    /// A branch or a return, with the rest of its bundle.
    Terminator,
    /// A call or an `asm goto` that may leave its block.
    Exit,
    /// The moment before an instruction that may trap to an EH pad.
    Trap,
    /// A choice among successors that no instruction names.
    Unnamed,
    /// The end of a block that has nowhere to go.
    DeadEnd,
}

pub(super) struct Run {
    pub block: BlockId,
    pub kind: Kind,
    /// Positions in [`Flow::instrs`].
    code: Range<usize>,
    /// The blocks that it names, in order, and then where it falls through to.
    pub next: SmallVec<[RunId; 2]>,
    /// The other successors, such as those of an indirect branch.
    pub unnamed: Vec<BlockId>,
    /// Whether control can get here in several ways.
    pub is_join: bool,
}

/// What lies between the start of a run and the next decision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Distance {
    pub effects: u32,
    /// The instructions that do more than move bits.
    pub work: u32,
}

pub(super) struct Flow<'a> {
    pub code: &'a Code<'a>,
    /// The run with a block's number starts that block.
    pub runs: Vec<Run>,
    instrs: Vec<InstrId>,
    /// There is none in a loop that never decides anything.
    pub distances: Vec<Option<Distance>>,
}

impl<'a> Flow<'a> {
    pub fn new(code: &'a Code<'a>) -> Proof<Self> {
        let function = code.function;
        let runs = (0..function.block_count() as u32).map(|number| Run::new(BlockId(number), 0)).collect();
        let mut flow = Self { code, runs, instrs: Vec::new(), distances: Vec::new() };
        for block in function.blocks() {
            if flow.cut(block).is_none() {
                let finding = Finding::new(
                    "the control flow is not understood: a block's terminators do not fit its successors",
                );
                return Err(finding.at(code.side, block.span(), "at this block").undecided());
            }
        }
        flow.find_joins();
        flow.measure();
        Ok(flow)
    }

    pub fn instrs(&self, run: RunId) -> &[InstrId] {
        &self.instrs[self.runs[run].code.clone()]
    }

    /// The block that a run starts, if it starts one.
    pub fn started_block(&self, run: RunId) -> Option<Block<'a>> {
        (run < self.code.function.block_count()).then(|| self.code.function.block(self.runs[run].block))
    }

    /// Adds an empty run after another.
    fn append(&mut self, last: RunId, kind: Kind) -> RunId {
        let new = self.runs.len();
        self.runs[last].next.push(new);
        self.runs.push(Run { kind, ..Run::new(self.runs[last].block, self.instrs.len()) });
        new
    }

    fn extend(&mut self, run: RunId, bundle: Instr<'_>) {
        self.instrs
            .extend(bundle.bundle().filter(|&instr| !is_ignored(instr) && !instr.is_phi()).map(Instr::id));
        self.runs[run].code.end = self.instrs.len();
    }

    fn cut(&mut self, block: Block<'a>) -> Option<()> {
        let (function, edges) = (self.code.function, &self.code.mid_block_edges);
        // A PHI runs on the edge into its block, so it must stand at the top.
        if block.instrs().skip_while(|instr| instr.is_phi() || instr.is_debug()).any(Instr::is_phi) {
            return None;
        }
        let mut open = Some(block.id().index());
        self.runs[block.id().index()].code = self.instrs.len()..self.instrs.len();
        let (first_new, mut last_branch, mut jump) = (self.runs.len(), None, None);
        for bundle in block.bundles().filter(|instr| !instr.is_debug()) {
            let Some(run) = open else {
                // PowerPC's tail call has its arguments on a pseudo after the branch.
                self.extend(last_branch.filter(|_| bundle.is_return() && !names_block(bundle))?, bundle);
                continue;
            };
            if let Some(destination) = jump_destination(bundle) {
                jump = Some(destination);
                break;
            }
            if edges.is_exit(bundle) {
                let is_trap = bundle.leaves_before_it_completes();
                let exit = self.append(run, if is_trap { Kind::Trap } else { Kind::Exit });
                self.runs[exit].next.extend(edges.destinations(bundle).map(|to| to.id().index()));
                if !is_trap {
                    self.extend(exit, bundle);
                }
                let rest = self.append(exit, Kind::Straight);
                if is_trap {
                    self.extend(rest, bundle);
                }
                open = Some(rest);
            } else if decides(bundle) {
                let branch = self.append(run, Kind::Terminator);
                self.extend(branch, bundle);
                // A return from a funclet also names the funclet that it returns into.
                let is_edge = |to: &BlockId| !bundle.is_return() || block.successors().contains(to);
                let named = bundle.bundle().filter(|member| member.is_terminator()).flat_map(Instr::operands);
                self.runs[branch]
                    .next
                    .extend(named.filter_map(Operand::block).filter(is_edge).map(BlockId::index));
                // Lanai's conditional branch is listed as a barrier.
                let stops = bundle.is_barrier() && function.target().conditional_branch(bundle).is_none();
                open = (!stops).then(|| self.append(branch, Kind::Straight));
                last_branch = Some(branch);
            } else {
                self.extend(run, bundle);
            }
        }

        let falls_into =
            |next: &Block<'_>| !next.attributes().landing_pad && block.successors().contains(&next.id());
        let last = jump.or(block.next().filter(falls_into).map(Block::id)).filter(|_| open.is_some());
        let named = self.runs[first_new..]
            .iter()
            .flat_map(|run| &run.next)
            .filter(|&&to| to < function.block_count());
        let named: SmallVec<[BlockId; 4]> = named.map(|&to| BlockId(to as u32)).chain(last).collect();
        if !named.iter().all(|to| block.successors().contains(to)) {
            return None;
        }
        // An indirect branch may go to any successor, even to one that something else names.
        let is_indirect = block.terminators().any(|instr| instr.has(OpcodeFlags::INDIRECT_BRANCH));
        let others = block.successors().iter().copied().filter(|to| !named.contains(to) || is_indirect);
        let unnamed: Vec<BlockId> = others.collect();
        if !unnamed.is_empty() {
            let chooser = match last_branch {
                Some(branch) => branch,
                None => {
                    let choice = self.append(open?, Kind::Unnamed);
                    open = Some(self.append(choice, Kind::Straight));
                    choice
                }
            };
            self.runs[chooser].unnamed = unnamed;
        }
        match (open, last) {
            (Some(run), Some(to)) => self.runs[run].next.push(to.index()),
            (Some(run), None) => _ = self.append(run, Kind::DeadEnd),
            (None, _) => {}
        }
        Some(())
    }

    fn find_joins(&mut self) {
        let Some(entry) = self.code.function.entry() else { return };
        let mut is_reached = vec![false; self.runs.len()];
        let mut pending = vec![entry.id().index()];
        while let Some(run) = pending.pop() {
            if std::mem::replace(&mut is_reached[run], true) {
                self.runs[run].is_join = true;
                continue;
            }
            self.runs[run].is_join = self.started_block(run).is_some_and(|block| !block.is_anonymous());
            pending.extend(&self.runs[run].next);
            pending.extend(self.runs[run].unnamed.iter().map(|block| block.index()));
        }
    }

    fn measure(&mut self) {
        self.distances = vec![None; self.runs.len()];
        let mut is_seen = vec![false; self.runs.len()];
        for start in 0..self.runs.len() {
            let (mut path, mut at) = (Vec::new(), start);
            while !std::mem::replace(&mut is_seen[at], true) {
                match (self.runs[at].kind, self.runs[at].next.first()) {
                    (Kind::Straight, Some(&next)) => path.push(std::mem::replace(&mut at, next)),
                    _ => self.distances[at] = Some(Distance::default()),
                }
            }
            let Some(mut distance) = self.distances[at] else { continue };
            for run in path.into_iter().rev() {
                for meaning in self.instrs(run).iter().map(|&instr| self.code.meaning(instr)) {
                    distance.effects += u32::from(meaning.is_pinned);
                    distance.work += u32::from(!meaning.is_move);
                }
                self.distances[run] = Some(distance);
            }
        }
    }
}

impl Run {
    fn new(block: BlockId, start: usize) -> Self {
        Self {
            block,
            kind: Kind::Straight,
            code: start..start,
            next: smallvec![],
            unnamed: Vec::new(),
            is_join: false,
        }
    }
}

/// Some terminators only write a register, and stand last so that no spill comes after them.
fn decides(bundle: Instr<'_>) -> bool {
    bundle.is_terminator()
        && (bundle.is_branch() || bundle.is_return() || bundle.is_barrier() || names_block(bundle))
}

fn names_block(instr: Instr<'_>) -> bool {
    instr.operands().iter().any(|operand| operand.block().is_some())
}
