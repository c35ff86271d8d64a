//! Finds inputs that give a value of the [`tape`](super::tape) another value, and keep the path to it.
//!
//! This is local search by propagation: a wanted value is passed down through one operand of each operation until
//! it reaches an input, and the tape is evaluated again. No rule inverts an operation. Likely operands are tried.

use fastrand::Rng;
use rllc_mir::Instr;
use rllc_targets::semantics::{NanRule, Op, Shape, evaluate, mask};
use smallvec::{SmallVec, smallvec};

use super::code::{Kind, MicroOp};
use super::tape::{NodeId, Source};
use super::{Bits, Machine};

const ATTEMPTS: usize = 6;
/// How often an attempt passes a value down: for the goal, and for the decisions which that has broken.
const ROUNDS: usize = 4;
const MAX_PASSES: usize = 300;
/// How many entries of a constant table are searched on each side of the one that was read.
const TABLE_REACH: u64 = 300;

/// A value that a node should have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal {
    pub node: NodeId,
    pub value: u128,
    /// How many of the first decisions should keep their outcomes.
    pub kept_decisions: usize,
}

/// The tape's values, with some inputs changed.
struct Trial {
    values: Vec<Bits>,
    /// Each changed input's node and number.
    inputs: Vec<(NodeId, usize)>,
}

impl<'f> Machine<'f> {
    /// New values for some numbered inputs. `fit` gives the nearest value that an input may have.
    pub(crate) fn steer(
        &mut self,
        goal: Goal,
        chance: &mut Rng,
        fit: &dyn Fn(usize, u128) -> u128,
    ) -> Option<Vec<(usize, u128)>> {
        let mut off_the_path = None;
        for _ in 0..ATTEMPTS {
            let (mut trial, mut next) = (self.trial(goal), (goal.node, goal.value));
            for _ in 0..ROUNDS {
                self.pass_down(&mut trial, next, chance, fit);
                self.evaluate(&mut trial);
                next = (goal.node, goal.value);
                if trial.values[goal.node].value != goal.value {
                    continue;
                }
                let changes = trial.inputs.iter().map(|&(node, number)| (number, trial.values[node].value));
                let changes = Some(changes.collect());
                let Some(broken) = self.broken_decision(&trial, goal) else { return changes };
                (off_the_path, next) = (changes, (broken, self.tape.value(broken)));
            }
        }
        off_the_path
    }

    /// What a node would be if one input had a value, and whether the decisions so far would stay.
    pub(crate) fn predict(&mut self, node: NodeId, input: NodeId, value: u128) -> (u128, bool) {
        let goal = Goal { node, value, kept_decisions: self.tape.decisions.len() };
        let mut trial = self.trial(goal);
        trial.values[input] = Bits::defined(value);
        trial.inputs.push((input, 0));
        self.evaluate(&mut trial);
        (trial.values[node].value, self.broken_decision(&trial, goal).is_none())
    }

    /// A goal that brings an operand of one of some instructions to an edge, or to the other operand.
    pub(crate) fn edge_goal(&self, chance: &mut Rng, is_wanted: &dyn Fn(Instr<'f>) -> bool) -> Option<Goal> {
        let mut operations = Vec::new();
        for (id, node) in self.tape.nodes.iter().enumerate() {
            if let Source::Apply(op, operands, site) = node.source
                && self.code.sources.get(site).copied().flatten().is_some_and(is_wanted)
            {
                operations.push((id, op, operands));
            }
        }
        // Comparisons have the edges that random values miss.
        let is_test = |(_, op, _): &(NodeId, MicroOp, [NodeId; 3])| {
            op.kind != Kind::Move && op.op.shape() == Shape::Test
        };
        if chance.bool() && operations.iter().any(is_test) {
            operations.retain(is_test);
        }
        let (id, op, operands) = chance.choice(operations)?;
        let position = self.varying_operand(operands, chance)?;
        let (node, other) = (operands[position], self.tape.value(operands[usize::from(position == 0)]));
        let width = if op.op == Op::Select && position == 0 { 1 } else { u32::from(op.width) };
        let (top, random) = (1u128 << chance.u32(..width.max(1)), chance.u128(..));
        let sign = mask(width) ^ (mask(width) >> 1);
        let edges = [other, other, other, other, other, other.wrapping_neg(), 0, sign, top, random];
        let edge = chance.choice(edges)?.wrapping_add_signed([0, 0, 1, -1][chance.usize(..4)]);
        let value = Bits::defined(self.tape.value(node)).with_field(0, width, Bits::defined(edge)).value;
        Some(Goal { node, value, kept_decisions: self.decisions_before(id) })
    }

    /// A goal that makes an access of one of some instructions meet another, one of them a store, or makes it null.
    pub(crate) fn address_goal(
        &self,
        chance: &mut Rng,
        is_wanted: &dyn Fn(Instr<'f>) -> bool,
    ) -> Option<Goal> {
        let accesses = &self.tape.accesses;
        let is_shared = |position: &usize| self.is_shared(accesses[*position].address);
        let is_own = |position: &usize| self.code.sources[accesses[*position].site].is_some_and(is_wanted);
        let position = chance.choice(Vec::from_iter((0..accesses.len()).filter(is_own).filter(is_shared)))?;
        let (own, reach) = (accesses[position], 1 << chance.u32(1..7));
        if let Some(node) = own.node.filter(|_| chance.u8(..4) == 0) {
            return Some(Goal { node, value: 0, kept_decisions: self.decisions_before(node) });
        }
        let near = position.saturating_sub(reach)..accesses.len().min(position + reach);
        let mut others = Vec::from_iter(near.filter(is_shared).map(|position| accesses[position]));
        others.retain(|other| other.address != own.address && (own.is_store || other.is_store));
        let mut pair = [own, chance.choice(others)?];
        if pair[0].node.is_none() || pair[1].node.is_some() && chance.bool() {
            pair.reverse();
        }
        // They may also overlap in part.
        let value = pair[1].address.wrapping_add_signed([0, 0, 0, 0, 4, -4, 8, -8][chance.usize(..8)]).into();
        Some(Goal { node: pair[0].node?, value, kept_decisions: self.decisions_before(pair[0].node?) })
    }

    /// A goal that keeps the promise which the run has broken last, and so has made poison.
    pub(crate) fn poison_goal(&self) -> Option<Goal> {
        let node = self.tape.nodes.iter().rev().find_map(|node| match node.source {
            Source::Apply(op, [broken, ..], _) if op.op == Op::PoisonIf => {
                (self.tape.nodes[broken].bits.field(0, 1) == Bits::defined(1)).then_some(broken)
            }
            _ => None,
        })?;
        Some(Goal { node, value: self.tape.value(node) ^ 1, kept_decisions: self.decisions_before(node) })
    }

    /// How many decisions were made before a node, as far as their own nodes tell.
    fn decisions_before(&self, node: NodeId) -> usize {
        let decisions = &self.tape.decisions;
        decisions.iter().position(|decision| decision.node >= Some(node)).unwrap_or(decisions.len())
    }

    fn trial(&self, goal: Goal) -> Trial {
        let kept = self.tape.decisions[..goal.kept_decisions].iter().filter_map(|decision| decision.node);
        let last = kept.fold(goal.node, NodeId::max);
        Trial { values: self.tape.nodes[..=last].iter().map(|node| node.bits).collect(), inputs: Vec::new() }
    }

    fn broken_decision(&self, trial: &Trial, goal: Goal) -> Option<NodeId> {
        self.tape.decisions[..goal.kept_decisions].iter().find_map(|decision| {
            let value = trial.values[decision.node?].value as u64;
            decision.node.filter(|_| decision.outcome != if decision.is_indirect { value } else { value & 1 })
        })
    }

    fn evaluate(&mut self, trial: &mut Trial) {
        let first = trial.inputs.iter().map(|input| input.0).min().unwrap_or(trial.values.len());
        self.tape.work += trial.values.len() as u64 / 64;
        let mut has_changed = vec![false; trial.values.len()];
        for &(node, _) in &trial.inputs {
            has_changed[node] = true;
        }
        for id in first..trial.values.len() {
            let bits = match self.tape.nodes[id].source {
                Source::Apply(op, operands, _) if operands.iter().any(|&operand| has_changed[operand]) => {
                    op.compute(op.used(operands.map(|operand| trial.values[operand])), self.nans)
                }
                Source::Lookup(address, bytes) if has_changed[address] => {
                    self.table_entry(trial.values[address].value as u64, bytes).unwrap_or_default()
                }
                _ => continue,
            };
            self.tape.work += u64::from(id % 8 == 0);
            has_changed[id] = bits != trial.values[id];
            trial.values[id] = bits;
        }
    }

    fn table_entry(&mut self, address: u64, bytes: u8) -> Option<Bits> {
        self.image.object_near(address)?;
        let mut entry = Bits::default();
        for offset in 0..bytes {
            let byte = self.peek(address + u64::from(offset))?;
            entry = entry.with_field(self.bit_of_byte(offset, bytes).into(), 8, byte);
        }
        Some(entry)
    }

    fn varying_operand(&self, operands: [NodeId; 3], chance: &mut Rng) -> Option<usize> {
        let varying: SmallVec<[usize; 3]> = (0..3).filter(|&at| self.tape.varies(operands[at])).collect();
        chance.choice(varying)
    }

    fn pass_down(
        &mut self,
        trial: &mut Trial,
        first: (NodeId, u128),
        chance: &mut Rng,
        fit: &dyn Fn(usize, u128) -> u128,
    ) {
        let mut pending = vec![first];
        for _ in 0..MAX_PASSES {
            self.tape.work += 1;
            let Some((id, wanted)) = pending.pop() else { return };
            let present = trial.values[id].value;
            match self.tape.nodes[id].source {
                _ if present == wanted => {}
                Source::Constant => {}
                Source::Input(number) => {
                    trial.values[id] = Bits::defined(fit(number, wanted));
                    trial.inputs.push((id, number));
                }
                Source::Lookup(address, bytes) => {
                    let from = trial.values[address].value as u64;
                    let found = self.search_table(from, bytes, [present, wanted], chance);
                    pending.extend(found.map(|found| (address, found.into())));
                }
                Source::Apply(op, [base, part, _], _) if op.kind == Kind::Insert => {
                    let (offset, width, wanted) = (op.extra.into(), op.width.into(), Bits::defined(wanted));
                    let kept = trial.values[base].field(offset, width);
                    pending.push((base, wanted.with_field(offset, width, kept).value));
                    pending.push((
                        part,
                        trial.values[part].with_field(0, width, wanted.field(offset, width)).value,
                    ));
                }
                Source::Apply(op, operands, _) => {
                    let values = operands.map(|operand| trial.values[operand]);
                    let mut found = None;
                    for _ in 0..3 {
                        let Some(position) = self.varying_operand(operands, chance) else { break };
                        if let Some(value) = operand_for(op, values, position, wanted, self.nans, chance) {
                            found = Some((operands[position], value));
                            break;
                        }
                    }
                    pending.extend(found);
                }
            }
        }
    }

    /// The address of an entry near `from` that is closer to the wanted value than the present one.
    fn search_table(
        &mut self,
        from: u64,
        bytes: u8,
        [present, wanted]: [u128; 2],
        chance: &mut Rng,
    ) -> Option<u64> {
        let mut entries = Vec::new();
        for direction in [1, -1] {
            for distance in 1..=TABLE_REACH {
                let address = from.wrapping_add_signed(direction * (distance * u64::from(bytes)) as i64);
                let Some(entry) = self.table_entry(address, bytes) else { break };
                entries.push((address.into(), entry.value));
            }
        }
        self.tape.work += entries.len() as u64 / 2;
        closest(entries, present, wanted & mask(8 * u32::from(bytes)), chance).map(|address| address as u64)
    }
}

/// One of the choices whose results are nearest to the wanted one. The bits that have to change count most.
fn closest(
    choices: impl IntoIterator<Item = (u128, u128)>,
    present: u128,
    wanted: u128,
    chance: &mut Rng,
) -> Option<u128> {
    let distance = |result: u128| {
        let wrong = result ^ wanted;
        ((wrong & (present ^ wanted)).count_ones(), wrong.count_ones())
    };
    let changing = choices.into_iter().filter(|&(_, result)| result != present);
    changing.min_by_key(|&(_, result)| (distance(result), chance.u8(..))).map(|(choice, _)| choice)
}

/// A value for the operand at a position that brings the result to the wanted one, or nearer.
fn operand_for(
    op: MicroOp,
    values: [Bits; 3],
    position: usize,
    wanted: u128,
    nans: NanRule,
    chance: &mut Rng,
) -> Option<u128> {
    let (width, whole) = (u32::from(op.width), values[position]);
    match op.kind {
        Kind::Move => return Some(whole.with_field(0, width, Bits::defined(wanted)).value),
        // A sign is best changed by going to a number near 0, since that is how a comparison turns.
        Kind::Field if width == 1 && chance.u8(..4) != 0 => {
            let is_set = wanted & 1 == 1;
            return Some(if is_set { mask(u32::from(op.extra) + 1) } else { chance.u128(..2) });
        }
        Kind::Field => return Some(whole.with_field(op.extra.into(), width, Bits::defined(wanted)).value),
        _ => {}
    }
    let wanted = wanted & mask(op.extra.into());
    let used = op.used(values);
    let own_width = if position == 0 && matches!(op.op.shape(), Shape::Guarded(_)) { 1 } else { width };
    let likely =
        likely_operands(op, used[position].value, used[usize::from(position == 0)].value, wanted, chance);
    let results = likely.into_iter().map(|operand| {
        let mut tried = used;
        tried[position] = Bits::defined(operand & mask(own_width));
        (operand, op.compute(tried, nans).value)
    });
    let operand = closest(results, op.compute(used, nans).value, wanted, chance)?;
    Some(whole.with_field(0, own_width, Bits::defined(operand)).value)
}

fn likely_operands(
    op: MicroOp,
    own: u128,
    other: u128,
    wanted: u128,
    chance: &mut Rng,
) -> SmallVec<[u128; 8]> {
    let (width, result_width) = (u32::from(op.width), u32::from(op.extra));
    let (sign, amount) = (mask(width) ^ (mask(width) >> 1), other.min(127) as u32);
    let apply = |op, from, to, a, b| evaluate(op, from, to, [a, b, 0], NanRule::Canonical);
    let uniform = |op| apply(op, width, width, wanted, other);
    let reverse = |op| apply(op, result_width, width, wanted, 0);
    let (near, small) = (chance.u128(2..20), chance.u128(..u128::from(width)));
    match op.op {
        Op::Add | Op::Sub => smallvec![uniform(Op::Sub), uniform(Op::Add), other.wrapping_sub(wanted)],
        Op::And => smallvec![own & !other | wanted, wanted, own ^ other, own ^ other & other.wrapping_neg()],
        Op::Or => smallvec![wanted, wanted & !other, own & other | wanted & !other],
        Op::Xor => smallvec![wanted ^ other],
        Op::Mul => smallvec![uniform(Op::UDiv), uniform(Op::SDiv), 0, 1],
        Op::UDiv | Op::SDiv => smallvec![uniform(Op::Mul), 1, other, near],
        Op::Shl => {
            smallvec![wanted >> amount, uniform(Op::AShr), wanted.trailing_zeros().into(), small, 0, 1]
        }
        Op::LShr | Op::AShr => {
            smallvec![wanted << amount | own & !(u128::MAX << amount), wanted << amount, small, 0]
        }
        Op::Select => smallvec![wanted, 0, 1],
        Op::FAdd | Op::FSub => smallvec![uniform(Op::FSub), uniform(Op::FAdd), other, 0],
        Op::FMul | Op::FDiv => smallvec![uniform(Op::FDiv), uniform(Op::FMul), other, 0],
        Op::FConvert => smallvec![reverse(Op::FConvert)],
        Op::ToSigned | Op::ToUnsigned => smallvec![reverse(Op::FromSigned), reverse(Op::FromUnsigned)],
        Op::FromSigned | Op::FromUnsigned => smallvec![reverse(Op::ToSigned), reverse(Op::ToUnsigned)],
        Op::FEq | Op::FLt | Op::FLe | Op::Unordered => {
            smallvec![other, other.wrapping_add(1), other.wrapping_sub(1), other ^ sign, 0, u128::MAX]
        }
        Op::AddOverflows | Op::SubOverflows => smallvec![0, sign, !sign],
        _ if op.op.shape() == Shape::Test => {
            let around = [0, 1, u128::MAX, near, near.wrapping_neg()].map(|step| other.wrapping_add(step));
            around.into_iter().chain([0, 1, other ^ 1 << small]).collect()
        }
        _ => smallvec![wanted, 0, 1, u128::MAX, 1 << small, own ^ 1 << small, chance.u128(..)],
    }
}
