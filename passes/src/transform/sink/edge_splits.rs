//! Deciding to split an edge, so that the next round can sink onto it.

use std::collections::hash_map::Entry;

use rllc_mir::facts::generic;
use rllc_mir::{Block, BlockId, Instr, MachineFunction, Reg};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Sinker;
use super::reason::Refusal;
use crate::utils::budget::OutOfSteps;
use crate::utils::edges::split_edges;

/// Splitting an edge scans the other edges of its two blocks. This many cost about as much as a step.
const EDGES_PER_STEP: usize = 512;
/// How many copies a value is followed through. The cap also ends a cycle of copies in unreachable code.
const MAX_COPIES: usize = 64;

type Edge = (BlockId, BlockId);

/// What one round has asked for.
#[derive(Default)]
pub(super) struct EdgeSplits {
    considered: FxHashSet<Edge>,
    /// For a value and a block, the first block from which a cheap copy of it wanted to get there.
    first_sources: FxHashMap<(Reg, BlockId), Source>,
    /// For an edge, a predecessor that brings control to its end without passing through it.
    other_ways_in: FxHashMap<Edge, Option<BlockId>>,
    requested: Vec<Edge>,
    is_requested: FxHashSet<Edge>,
}

#[derive(Clone, Copy)]
struct Source {
    block: BlockId,
    is_predecessor: bool,
}

impl Sinker<'_, '_> {
    /// Asks for a block on the edge from the instruction's block to `to`.
    pub(super) fn request_split(
        &mut self,
        instr: Instr<'_>,
        to: Block<'_>,
        feeds_phi: bool,
    ) -> Result<(), Refusal> {
        let is_predecessor = self.exits.probability(instr.block(), to.id()).is_some();
        let source = Source { block: instr.block_id(), is_predecessor };
        let worth = self.weigh_split(instr, source, to.id());
        self.check_split(source, to, feeds_phi)?;
        let partner = worth?;
        if let Some(partner) =
            partner.filter(|other| !self.edge_splits.is_requested.contains(&(other.block, to.id())))
        {
            self.check_split(partner, to, feeds_phi).map_err(|_| Refusal::Cheap)?;
        }
        let EdgeSplits { requested, is_requested, .. } = &mut self.edge_splits;
        let edges = [Some(source), partner].into_iter().flatten().map(|source| (source.block, to.id()));
        requested.extend(edges.filter(|&edge| is_requested.insert(edge)));
        Ok(())
    }

    /// Whether a new block pays, and the source of another edge if it does only together with that one.
    fn weigh_split(
        &mut self,
        instr: Instr<'_>,
        source: Source,
        to: BlockId,
    ) -> Result<Option<Source>, Refusal> {
        let (function, target) = (instr.function(), instr.function().target());
        let is_cheap = instr.is_copy() || target.is_as_cheap_as_a_move(instr);
        // Two cheap instructions are worth as much as a costly one.
        if !self.edge_splits.considered.insert((source.block, to)) || !is_cheap {
            return Ok(None);
        }
        // Copies of one value on several edges into a block can later merge.
        for def in instr.defs().filter(|def| !def.reg.is_none()) {
            match self.edge_splits.first_sources.entry((origin_of(function, def.reg), to)) {
                Entry::Occupied(first) => return Ok(Some(*first.get())),
                Entry::Vacant(slot) => slot.insert(source),
            };
        }
        let is_rare =
            self.exits.probability(instr.block(), to).is_some_and(|edge| edge <= self.settings.rare_edge);
        let frees_an_input = instr.uses().filter_map(|used| used.reg.virt()).any(|input| {
            function
                .only_use_of(input)
                .and(function.def_of(input))
                .is_some_and(|def| def.block_id() == source.block)
        });
        if is_rare || frees_an_input || target.is_costly_to_speculate(instr) {
            Ok(None)
        } else {
            Err(Refusal::Cheap)
        }
    }

    /// Whether a block on the edge would come before all uses, without running in every iteration of a cycle.
    fn check_split(&mut self, source: Source, to: Block<'_>, feeds_phi: bool) -> Result<(), Refusal> {
        if !self.settings.splits_edges {
            return Err(Refusal::Disabled);
        } else if !source.is_predecessor {
            return Err(Refusal::NoSuchEdge);
        }
        let cycles = self.cfg.cycles(to.function());
        let shared = cycles.cycle_of(to.id()).filter(|&cycle| cycles.cycle_of(source.block) == Some(cycle));
        if shared.is_some_and(|cycle| cycles.header(cycle) == to.id() || !cycles.is_reducible(cycle)) {
            return Err(Refusal::ClosesCycle);
        } else if feeds_phi {
            return Ok(());
        }
        let bypasses =
            |&other: &BlockId| other != source.block && !self.cfg.dominators.dominates(to.id(), other);
        let other = self.edge_splits.other_ways_in.entry((source.block, to.id()));
        other
            .or_insert_with(|| to.predecessors().iter().copied().find(bypasses))
            .map_or(Ok(()), |other| Err(Refusal::OtherWayIn(other)))
    }

    /// Ends a round, and says whether the graph changed.
    pub(super) fn split_requested_edges(
        &mut self,
        function: &mut MachineFunction,
    ) -> Result<bool, OutOfSteps> {
        let requested = std::mem::take(&mut self.edge_splits).requested;
        if requested.is_empty() {
            return Ok(false);
        }
        let scanned = |&(from, to): &Edge| {
            function.block(from).successors().len() + function.block(to).predecessors().len()
        };
        self.budget.spend(requested.iter().map(scanned).sum::<usize>() / EDGES_PER_STEP)?;
        // The frequencies must be computed before the first split changes the graph.
        if self.settings.uses_frequencies {
            self.cfg.frequencies(function);
        }
        let mut splits = Vec::new();
        for (&(from, to), middle) in requested.iter().zip(split_edges(function, &requested)) {
            if let Ok(middle) = middle {
                self.decisions.split(function.block(from), middle, to);
                self.pressures.changed(from);
                splits.push((from, middle));
            }
        }
        if !splits.is_empty() {
            self.cfg.after_splits(function, &splits);
            self.exits.forget();
            self.start_epoch();
        }
        Ok(!splits.is_empty())
    }
}

/// The register that a chain of copies starts from.
fn origin_of(function: &MachineFunction, reg: Reg) -> Reg {
    let source = |reg: &Reg| {
        let def = function.def_of(reg.virt()?)?;
        match def.opcode() {
            generic::COPY => def.reg(1),
            generic::SUBREG_TO_REG => def.reg(2),
            _ => None,
        }
    };
    std::iter::successors(Some(reg), source).take(MAX_COPIES).last().unwrap_or(reg)
}
