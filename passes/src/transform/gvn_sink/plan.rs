//! Choosing what to sink at a join, from which predecessors, and whether it pays.

use std::cmp::Reverse;

use rllc_mir::{Block, BlockId, Instr, InstrId, VReg};
use rustc_hash::{FxHashMap, FxHashSet};

use super::numbering::{Number, Tail};
use crate::analysis::alias::AliasAnalysis;

/// What a plan saves and costs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Balance {
    /// Instructions that emit code, and go.
    saved: usize,
    /// PHIs that come, less those that go.
    extra_phis: usize,
    adds_jump: bool,
}

impl Balance {
    /// In half instructions. One PHI is often coalesced away, but each further one is less likely to be.
    fn gain(self) -> i64 {
        2 * (self.saved as i64 - i64::from(self.adds_jump)) - (self.extra_phis as i64).saturating_pow(2)
    }
}

impl std::fmt::Display for Balance {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let jump = if self.adds_jump { " and a block" } else { "" };
        write!(out, "it would save {} instruction(s), and add {} PHI(s){jump}", self.saved, self.extra_phis)
    }
}

#[derive(Debug)]
pub(super) struct Plan {
    pub join: BlockId,
    pub sources: Vec<BlockId>,
    /// The instructions that become one, in the order of `sources`. The last to run comes first.
    pub rows: Vec<Vec<InstrId>>,
    /// Whether they go into a new block between the sources and the join.
    pub needs_block: bool,
    pub balance: Balance,
}

impl Plan {
    pub fn pays(&self) -> bool {
        self.balance.gain() > 0
    }
}

/// The registers that the instructions of a row have at a position, if they are virtual.
pub(super) fn column<'f>(row: impl IntoIterator<Item = Instr<'f>>, index: usize) -> Option<Vec<VReg>> {
    row.into_iter().map(|instr| instr.operand(index)?.vreg()).collect()
}

/// What a PHI takes from each of `sources`, if each is a whole virtual register.
pub(super) fn phi_column(phi: Instr<'_>, sources: &[BlockId]) -> Option<Vec<VReg>> {
    let inputs: FxHashMap<BlockId, usize> = phi.phi_inputs().map(|(index, _, from)| (from, index)).collect();
    sources.iter().map(|from| phi.whole_reg(*inputs.get(from)?)?.virt()).collect()
}

/// A tail that has an instruction of some number, and how far from its end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Vote {
    tail: usize,
    distance: usize,
}

/// Takes the instruction that most tails agree on, and drops the tails that lack it.
fn take_most_common(tails: &mut Vec<Tail<'_>>, step: usize) -> Option<()> {
    let mut polls: FxHashMap<Number, Vec<Vote>> = FxHashMap::default();
    for (tail, candidates) in tails.iter().map(Tail::candidates).enumerate() {
        for (distance, number) in candidates {
            let votes = polls.entry(number).or_default();
            if votes.last().is_none_or(|last| last.tail != tail) {
                votes.push(Vote { tail, distance });
            }
        }
    }
    // Ties go to the instruction nearest the ends, and never by the order of the table.
    let rank = |votes: &Vec<Vote>| {
        let distance: usize = votes.iter().map(|vote| vote.distance).sum();
        (votes.len(), Reverse((distance, votes[0])))
    };
    let winner = polls.into_values().filter(|votes| votes.len() > 1).max_by_key(rank)?;
    let mut votes = winner.into_iter().peekable();
    for (position, mut tail) in std::mem::take(tails).into_iter().enumerate() {
        if let Some(vote) = votes.next_if(|vote| vote.tail == position) {
            tail.take(vote.distance, step);
            tails.push(tail);
        }
    }
    Some(())
}

/// The plan that sinks the first `steps` rows of these tails.
fn evaluate(join: Block<'_>, tails: &[Tail<'_>], steps: usize) -> Plan {
    let target = join.function().target();
    let sources: Vec<BlockId> = tails.iter().map(|tail| tail.block.id()).collect();
    let rows: Vec<Vec<Instr>> =
        (0..steps).map(|step| tails.iter().filter_map(|tail| tail.taken_in(step)).collect()).collect();
    let (mut inputs, mut results) = (FxHashSet::default(), FxHashSet::default());
    for row in &rows {
        for (index, operand) in row[0].reg_operands() {
            let differing =
                column(row.iter().copied(), index).filter(|regs| regs.iter().any(|&reg| reg != regs[0]));
            if operand.is_def() { &mut results } else { &mut inputs }.extend(differing);
        }
    }
    let mut gone = 0;
    for existing in join.phis().filter_map(|phi| phi_column(phi, &sources)) {
        gone += usize::from(results.contains(&existing));
        inputs.remove(&existing);
    }
    // The top of such a block changes which lanes run.
    let is_special = join
        .instrs()
        .any(|instr| target.is_block_prologue(instr) || instr.is_convergent() && instr.has_side_effects());
    let needs_block = is_special || sources.len() < join.predecessors().len();
    let balance = Balance {
        saved: rows.iter().filter(|row| !row[0].is_transient()).count() * (sources.len() - 1),
        extra_phis: inputs.difference(&results).count().saturating_sub(gone),
        adds_jump: needs_block,
    };
    let rows = rows.iter().map(|row| row.iter().map(|instr| instr.id()).collect()).collect();
    Plan { join: join.id(), sources, rows, needs_block, balance }
}

/// The best of the plans that arise from taking the most common instruction again and again.
pub(super) fn best<'f>(join: Block<'f>, sources: Vec<Block<'f>>, alias: &AliasAnalysis) -> Option<Plan> {
    if sources.len() < 2 {
        return None;
    }
    let mut tails: Vec<Tail> = sources.into_iter().map(|source| Tail::new(source, join, alias)).collect();
    let plans =
        (0..).map_while(|step| take_most_common(&mut tails, step).map(|()| evaluate(join, &tails, step + 1)));
    plans.filter(|plan| plan.balance.saved > 0).min_by_key(|plan| Reverse(plan.balance.gain()))
}
