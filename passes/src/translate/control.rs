//! Blocks, branches and PHIs.

use rllc_mir::facts::generic::*;
use rllc_mir::llvm_ir::{IrInstruction, integer_operand, node_number, node_operands};
use rllc_mir::{
    BlockId, Diagnostic, IdMap, InstrFlags, IrBlockId, LowLevelType, NewInstr, Operand, Place, Probability,
    VReg,
};
use rustc_hash::FxHashSet;

use super::constants::integer;
use super::{Done, Instructions, Regs, Translator, invalid, not_covered};

/// A `switch` tests up to so many cases one by one, and halves a longer list first.
const LINEAR_CASES: usize = 3;

/// Where a branch goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Ir(IrBlockId),
    /// A block within the translation of the current one.
    Inner(BlockId),
}

/// A target, and how often it is taken.
type Arm = (Target, u64);

#[derive(Clone, Copy)]
struct Case {
    value: i128,
    arm: Arm,
}

impl<'m> Translator<'m> {
    pub(super) fn label(&self, token: &str) -> Done<IrBlockId> {
        let fail = |cause| Err(Diagnostic::error(self.span_of(token), format!("`{token}` {cause}")).into());
        match self.ir.operand_block(token) {
            Some(block) => Ok(block),
            None => fail("is not a block of this function"),
        }
    }

    /// Makes the machine blocks in the order of the IR, and gives those that can be reached in reverse post-order.
    pub(super) fn declare_blocks(
        &mut self,
        instructions: &Instructions<'m>,
    ) -> Done<Vec<(IrBlockId, BlockId)>> {
        let (mut is_reached, mut post_order) = (IdMap::<IrBlockId, bool>::default(), Vec::new());
        let mut path = vec![(IrBlockId(0), 0)];
        is_reached[IrBlockId(0)] = true;
        while let Some((block, visited)) = path.pop() {
            let Some((_, terminator)) = instructions[block.index()].last() else { continue };
            // From the last, so that the order is that of the text where it can be.
            let Some(label) = terminator.blocks.iter().nth_back(visited) else {
                post_order.push(block);
                continue;
            };
            let successor = self.label(label)?;
            if successor == IrBlockId(0) {
                return Err(
                    Diagnostic::error(self.span_of(label), "nothing may branch to the entry block").into()
                );
            }
            path.push((block, visited + 1));
            if !std::mem::replace(&mut is_reached[successor], true) {
                path.push((successor, 0));
            }
        }
        for (id, list) in (0..).map(IrBlockId).zip(instructions) {
            let is_taken = self.module.is_address_taken(self.ir.id(), id);
            if !is_reached[id] && !is_taken {
                continue;
            }
            let span = list.first().map_or(self.builder.span, |(_, first)| self.span_of(first.opcode));
            let block = if id == IrBlockId(0) {
                self.builder.block()
            } else {
                self.builder.function.new_block_written_at(span)
            };
            let name = self.builder.function.intern(&self.block_names[id]);
            let attributes = self.builder.function.block_attributes_mut(block);
            (attributes.ir_block, attributes.ir_address_taken) = (Some(name), is_taken.then_some(name));
            self.blocks[id] = Some(block);
        }
        Ok(post_order.into_iter().rev().filter_map(|block| Some((block, self.blocks[block]?))).collect())
    }

    /// A new block of the current one's translation, after a given one.
    pub(super) fn inner_block(&mut self, after: BlockId) -> BlockId {
        let function = &mut self.builder.function;
        let (block, name) = (function.new_block(Some(after)), function.block(after).attributes().ir_block);
        function.block_attributes_mut(block).ir_block = name;
        block
    }

    /// Adds the edge from the block that is being filled, and gives the block that it leads to.
    pub(super) fn add_edge(&mut self, target: Target, probability: Probability) -> BlockId {
        let from = self.builder.block();
        let to = match target {
            Target::Inner(block) => block,
            Target::Ir(block) => {
                self.edges.entry((self.current, block)).or_default().push(from);
                self.blocks[block].expect("a block that a reachable one branches to is declared")
            }
        };
        self.builder.function.add_successor(from, to, probability);
        to
    }

    pub(super) fn jump(&mut self, target: Target) {
        let block = self.add_edge(target, Probability::ONE);
        self.builder.add(NewInstr::new(G_BR).operand(block));
    }

    pub(super) fn branch_on(&mut self, condition: VReg, [(taken, weight), (other, other_weight)]: [Arm; 2]) {
        if taken == other {
            return self.jump(taken);
        }
        let total = weight.saturating_add(other_weight);
        let chance = if total == 0 { Probability::ratio(1, 2) } else { Probability::ratio(weight, total) };
        let taken = self.add_edge(taken, chance);
        let other = self.add_edge(other, Probability(Probability::ONE.0 - chance.0));
        self.builder.add(NewInstr::new(G_BRCOND).reg(condition).operand(taken));
        self.builder.add(NewInstr::new(G_BR).operand(other));
    }

    /// The targets of a terminator, each with the weight that `!prof` gives it, or 1.
    fn arms(&self, terminator: &IrInstruction<'m>) -> Done<Vec<Arm>> {
        let profile =
            terminator.attachment("!prof").and_then(|node| self.module.metadata(node_number(node)?));
        let mut weights: Vec<u64> =
            profile.into_iter().flat_map(node_operands).filter_map(integer_operand).collect();
        if weights.len() != terminator.blocks.len() {
            weights = vec![1; terminator.blocks.len()];
        }
        let arm =
            |(label, weight): (&&str, u64)| Ok((Target::Ir(self.label(label)?), weight.min(u32::MAX.into())));
        terminator.blocks.iter().zip(weights).map(arm).collect()
    }

    pub(super) fn branch(&mut self, instruction: &IrInstruction<'m>) -> Done {
        match self.arms(instruction)?[..] {
            [taken, other] => {
                let [condition] = self.singles(instruction)?;
                if self.builder.ty(condition) != LowLevelType::scalar(1) {
                    return invalid("the condition of a branch is an `i1`");
                }
                self.branch_on(condition, [taken, other]);
            }
            ref arms => self.jump(arms[0].0),
        }
        Ok(())
    }

    /// A binary search, with no jump table.
    pub(super) fn switch(&mut self, instruction: &IrInstruction<'m>) -> Done {
        let ([condition], arms) = (self.singles(instruction)?, self.arms(instruction)?);
        let (ty, (default, default_weight)) = (self.builder.ty(condition), arms[0]);
        if ty.bits() > 128 {
            return not_covered("a `switch` on more than 128 bits");
        }
        let mut cases = Vec::new();
        for (&operand, &arm) in instruction.operands.iter().zip(&arms).skip(1) {
            match integer(operand).filter(|_| operand.ty == instruction.operands[0].ty) {
                Some(value) => cases.push(Case { value, arm }),
                None => return invalid("a case is a number of the condition's type"),
            }
        }
        cases.sort_by_key(|case| case.value);
        if cases.windows(2).any(|pair| pair[0].value == pair[1].value) {
            return invalid("two cases have one value");
        }
        let weight_of = |cases: &[Case]| cases.iter().map(|case| case.arm.1).sum::<u64>();
        let mut pending = vec![(self.builder.block(), &cases[..], default_weight)];
        while let Some((block, cases, missed)) = pending.pop() {
            self.builder.place = Place::End(block);
            let Some((first, rest)) = cases.split_first() else {
                self.jump(default);
                continue;
            };
            let (predicate, bound, arms) = if cases.len() > LINEAR_CASES {
                let (low, high) = cases.split_at(cases.len() / 2);
                let [high_block, low_block] = [self.inner_block(block), self.inner_block(block)];
                pending.extend([(high_block, high, missed / 2), (low_block, low, missed / 2)]);
                let arm = |block, cases| (Target::Inner(block), weight_of(cases) + missed / 2);
                ("slt", high[0].value, [arm(low_block, low), arm(high_block, high)])
            } else if rest.is_empty() {
                ("eq", first.value, [first.arm, (default, missed)])
            } else {
                let next = self.inner_block(block);
                pending.push((next, rest, missed));
                ("eq", first.value, [first.arm, (Target::Inner(next), weight_of(rest) + missed)])
            };
            let bound = self.builder.constant(ty, bound);
            let holds = self.builder.compare(G_ICMP, predicate, [condition, bound], InstrFlags::empty());
            self.branch_on(holds, arms);
        }
        Ok(())
    }

    pub(super) fn indirect_branch(&mut self, instruction: &IrInstruction<'m>) -> Done {
        let [address] = self.singles(instruction)?;
        self.builder.add(NewInstr::new(G_BRINDIRECT).reg(address));
        let mut seen = FxHashSet::default();
        for label in &instruction.blocks {
            let block = self.label(label)?;
            if seen.insert(block) {
                self.add_edge(Target::Ir(block), Probability::UNKNOWN);
            }
        }
        self.builder.function.normalize_probabilities(self.builder.block());
        Ok(())
    }

    pub(super) fn phi(&mut self, instruction: &IrInstruction<'m>) -> Done<Regs> {
        let regs: Regs = self
            .leaves(instruction.ty)?
            .iter()
            .map(|leaf| self.builder.new_reg(leaf.ty.in_register()))
            .collect();
        let phis = regs.iter().map(|&reg| self.builder.add(NewInstr::new(G_PHI).def(reg))).collect();
        self.phis.push((instruction.clone(), self.current, phis));
        Ok(regs)
    }

    pub(super) fn complete_phis(&mut self) -> Done {
        for (instruction, block, phis) in std::mem::take(&mut self.phis) {
            self.point_at(&instruction);
            // A block is listed once for each of its edges.
            let mut seen = FxHashSet::default();
            for (&operand, label) in instruction.operands.iter().zip(&instruction.blocks) {
                let from = self.label(label)?;
                let Some(sources) = self.edges.get(&(from, block)).filter(|_| seen.insert(from)).cloned()
                else {
                    continue;
                };
                for (&phi, value) in phis.iter().zip(self.value(operand)?) {
                    for &source in &sources {
                        self.builder.function.push_operand(phi, Operand::use_of(value));
                        self.builder.function.push_operand(phi, source);
                    }
                }
            }
        }
        Ok(())
    }
}
