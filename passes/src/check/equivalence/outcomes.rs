//! Where the two functions go when they decide alike.

use std::collections::BTreeSet;

use rllc_mir::{Block, BlockId, Comparison, Form, Instr, MachineFunction, Operand, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::{Flow, Kind, RunId};
use super::graph::differs;
use super::likeness::plain;
use super::{Both, Finding, Proof, Side};

pub(super) struct Outcomes<'f> {
    comparison: &'f Comparison<'f>,
    flows: Both<&'f Flow<'f>>,
    /// The jump tables that the later function mentions, by the earlier function's first entry.
    tables: FxHashMap<BlockId, Vec<usize>>,
    /// Those that no indirect branch has been found for.
    unfollowed: BTreeSet<usize>,
    /// Whether an entry of a jump table has led to successors at different positions.
    pub has_crossed_entries: bool,
}

/// The later function's branch as it would be with the opposite condition.
pub(super) fn inverse(branch: Instr<'_>) -> Option<Form<'_>> {
    let target = branch.function().target();
    let (condition, destination) = target.conditional_branch(branch)?;
    let opposite = target.reverse_condition(&condition)?;
    let mut form = Form::of(branch);
    form.opcode = opposite.opcode;
    let others = form.operands.iter_mut().filter(|operand| operand.block() != Some(destination));
    for (operand, &reversed) in others.zip(&opposite.operands) {
        if operand.reg().is_none() {
            *operand = reversed;
        }
    }
    Some(form)
}

fn tests_opposite(branches: Both<Instr<'_>>) -> bool {
    inverse(branches.after).is_some_and(|form| {
        let expected = branches
            .before
            .explicit_operands()
            .iter()
            .map(|operand| plain(branches.before.function(), operand));
        let found = form.operands.iter().take(expected.len()).map(|operand| plain(form.function, operand));
        form.opcode == branches.before.opcode() && expected.eq(found)
    })
}

fn table(function: &MachineFunction, index: usize) -> &[BlockId] {
    function.header.jump_tables.tables.get(index).map_or(&[], Vec::as_slice)
}

impl<'f> Outcomes<'f> {
    pub fn new(comparison: &'f Comparison<'f>, flows: Both<&'f Flow<'f>>) -> Self {
        let symbols =
            flows.after.code.function.instrs().flat_map(Instr::operands).filter_map(Operand::symbol);
        let unfollowed: BTreeSet<usize> = symbols
            .filter(|symbol| symbol.kind == SymbolKind::JumpTable)
            .map(|symbol| symbol.id as usize)
            .collect();
        let mut tables = FxHashMap::<BlockId, Vec<usize>>::default();
        for &index in &unfollowed {
            if let Some(&first) = table(flows.before.code.function, index).first() {
                tables.entry(first).or_default().push(index);
            }
        }
        Self { comparison, flows, tables, unfollowed, has_crossed_entries: false }
    }

    /// The pairs of places that two decisions lead to, and whether the later tests the opposite condition.
    pub fn of(&mut self, at: Both<RunId>) -> Proof<(Vec<Both<RunId>>, bool)> {
        let runs = self.flows.zip(at).map(|(flow, run)| &flow.runs[run]);
        let instrs = self.flows.zip(at).map(|(flow, run)| flow.instrs(run));
        if !runs.map(|run| (run.kind, run.next.len(), run.unnamed.is_empty())).agree()
            || !instrs.map(<[_]>::len).agree()
        {
            let is_midway = |kind| matches!(kind, Kind::Exit | Kind::Trap);
            let how = match is_midway(runs.before.kind) || is_midway(runs.after.kind) {
                true => "control can leave a block at other places",
                false => "a block has other exits",
            };
            return Err(differs(self.flows, at, how));
        }
        let mut later = runs.after.next.clone();
        let is_inverted = match (instrs.before, instrs.after) {
            (&[before], &[after]) if runs.before.kind == Kind::Terminator && later.len() == 2 => {
                tests_opposite(
                    self.flows.zip(Both::new(before, after)).map(|(flow, id)| flow.code.function.instr(id)),
                )
            }
            _ => false,
        };
        if is_inverted {
            later.swap(0, 1);
        }
        let mut outcomes: Vec<_> =
            runs.before.next.iter().zip(later).map(|(&before, after)| Both::new(before, after)).collect();
        if !runs.before.unnamed.is_empty() {
            let blocks = self.unnamed_outcomes(at)?;
            outcomes.extend(blocks.into_iter().map(|pair| pair.map(BlockId::index)));
        }
        for &to in &outcomes {
            let blocks = self
                .flows
                .zip(to)
                .map(|(flow, run)| flow.started_block(run).filter(|block| block.is_mid_block_edge_target()));
            let is_alike = match (blocks.before, blocks.after) {
                (Some(before), Some(after)) => self.comparison.same_block_attributes(before, after),
                (before, after) => before.or(after).is_none_or(|block| !block.attributes().landing_pad),
            };
            if !is_alike {
                return Err(differs(self.flows, to, "a block has other attributes"));
            }
        }
        Ok((outcomes, is_inverted))
    }

    /// Equal addresses lead to the same entry of a jump table, or to the same block of the IR.
    fn unnamed_outcomes(&mut self, at: Both<RunId>) -> Proof<Vec<Both<BlockId>>> {
        let functions = self.flows.map(|flow| flow.code.function);
        let successors = self.flows.zip(at).map(|(flow, run)| &flow.runs[run].unnamed[..]);
        let is_successor = successors.map(|blocks| blocks.iter().copied().collect::<FxHashSet<_>>());
        let mut pairs = Vec::new();
        for &index in successors.before.iter().filter_map(|block| self.tables.get(block)).flatten() {
            let entries = functions.map(|function| table(function, index));
            if entries.before.iter().all(|block| is_successor.before.contains(block)) {
                if !entries.map(<[_]>::len).agree()
                    || !entries.after.iter().all(|block| is_successor.after.contains(block))
                {
                    return Err(differs(self.flows, at, "a jump table leads elsewhere"));
                }
                self.unfollowed.remove(&index);
                pairs.extend(
                    entries
                        .before
                        .iter()
                        .zip(entries.after)
                        .map(|(&before, &after)| Both::new(before, after)),
                );
            }
        }
        let in_order: FxHashSet<_> = successors
            .before
            .iter()
            .zip(successors.after)
            .map(|(&before, &after)| Both::new(before, after))
            .collect();
        self.has_crossed_entries |= !pairs.iter().all(|pair| in_order.contains(pair));
        let label = |function: &'f MachineFunction, block| {
            Some(function.text(function.block(block).attributes().ir_address_taken?))
        };
        let by_label: FxHashMap<_, _> = successors
            .after
            .iter()
            .filter_map(|&block| Some((label(functions.after, block)?, block)))
            .collect();
        for &before in successors.before {
            match label(functions.before, before).map(|name| by_label.get(name)) {
                Some(Some(&after)) => pairs.push(Both::new(before, after)),
                Some(None) => return Err(differs(self.flows, at, "a block has other exits")),
                None => {}
            }
        }

        // What is left keeps its order.
        let paired: Both<FxHashSet<_>> = Both::new(
            pairs.iter().map(|pair| pair.before).collect(),
            pairs.iter().map(|pair| pair.after).collect(),
        );
        let rest = successors.zip(paired).map(|(blocks, paired)| {
            blocks.iter().copied().filter(|block| !paired.contains(block)).collect::<Vec<_>>()
        });
        if !rest.as_ref().map(Vec::len).agree() {
            return Err(differs(self.flows, at, "a block has other exits"));
        }
        pairs.extend(rest.before.into_iter().zip(rest.after).map(|(before, after)| Both::new(before, after)));
        let mut seen = FxHashSet::default();
        pairs.retain(|&pair| seen.insert(pair));
        Ok(pairs)
    }

    /// Checks what refers to blocks from outside the code.
    pub fn finish(&self, paired_blocks: &FxHashSet<Both<BlockId>>) -> Proof {
        let functions = self.flows.map(|flow| flow.code.function);
        if !self.unfollowed.is_empty() {
            let finding = Finding::new("a jump table leads elsewhere");
            return Err(finding.at(Side::After, functions.after.span(), "in this function").undecided());
        }
        let mut matched = Both::<FxHashSet<BlockId>>::default();
        for &pair in paired_blocks {
            let blocks = functions.zip(pair).map(|(function, id)| function.block(id));
            if self.comparison.same_block_attributes(blocks.before, blocks.after) {
                matched.before.insert(pair.before);
                matched.after.insert(pair.after);
            }
        }
        for side in [Side::Before, Side::After] {
            let has_address = |block: Block<'_>| {
                block.attributes().machine_address_taken || block.attributes().ir_address_taken.is_some()
            };
            for block in functions
                .on(side)
                .blocks()
                .filter(|block| !block.is_anonymous() && !matched.on(side).contains(&block.id()))
            {
                // Code that no edge leads to does not matter, unless something has its address.
                let message = match (self.flows.on(side).runs[block.id().index()].is_join, has_address(block))
                {
                    (true, _) => "the control flow differs: a block has other attributes",
                    (false, true) => "no edge leads to a block whose address is taken",
                    (false, false) => continue,
                };
                return Err(Finding::new(message).at(side, block.span(), "this block").undecided());
            }
        }
        Ok(())
    }
}
