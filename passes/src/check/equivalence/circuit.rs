//! A normal form for bit vectors, in which simple rewrites leave no trace.
//!
//! A word is a list of bits, so shifts, masks, extensions and concatenations vanish. Logic is a graph of shared
//! gates, sums are sorted lists of terms, and any other operation is an *atom* whose bits are known only to be a
//! function of its operands. Words that are equal here are equal, but not the other way round.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::rc::Rc;

use rllc_targets::semantics::{Op, mask};
use rustc_hash::FxHashMap;

/// A node, times two, plus one if it is inverted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Bit(u32);

impl Bit {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);

    pub fn inverted(self) -> Self {
        Self(self.0 ^ 1)
    }

    fn is_inverted(self) -> bool {
        self.0 & 1 != 0
    }

    fn upright(self) -> Self {
        Self(self.0 & !1)
    }
}

/// The lowest bit comes first.
pub(super) type Word = Vec<Bit>;

/// Words with their factors, and a constant, all modulo 2 to the width. A word is as wide as its factor lets it matter.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Sum {
    terms: BTreeMap<Word, u128>,
    constant: u128,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Atom<Leaf> {
    Leaf(Leaf),
    Sum(Rc<Sum>, usize),
    IsZero(Rc<Sum>, usize),
    Apply(Op, Vec<Word>, usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Constant,
    /// A bit that equals no other.
    Fresh,
    Of {
        atom: u32,
        position: u32,
    },
    And(Bit, Bit),
    Xor(Bit, Bit),
}

pub(super) struct Circuit<Leaf> {
    nodes: Vec<Node>,
    node_ids: FxHashMap<Node, Bit>,
    atoms: Vec<Atom<Leaf>>,
    atom_ids: FxHashMap<Atom<Leaf>, u32>,
}

pub(super) fn constant(value: u128, width: usize) -> Word {
    (0..width).map(|position| Bit(value.checked_shr(position as u32).unwrap_or(0) as u32 & 1)).collect()
}

pub(super) fn as_constant(word: &[Bit]) -> Option<u128> {
    word.iter().rev().try_fold(0u128, |value, bit| (bit.0 <= 1).then_some(value << 1 | u128::from(bit.0)))
}

pub(super) fn invert(word: &[Bit]) -> Word {
    word.iter().map(|bit| bit.inverted()).collect()
}

impl<Leaf: Clone + Eq + Hash> Circuit<Leaf> {
    pub fn new() -> Self {
        Self {
            nodes: vec![Node::Constant],
            node_ids: FxHashMap::default(),
            atoms: Vec::new(),
            atom_ids: FxHashMap::default(),
        }
    }

    fn node(&mut self, node: Node) -> Bit {
        *self.node_ids.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Bit(2 * (self.nodes.len() as u32 - 1))
        })
    }

    pub fn fresh(&mut self, width: usize) -> Word {
        let first = self.nodes.len() as u32;
        self.nodes.resize(self.nodes.len() + width, Node::Fresh);
        (first..first + width as u32).map(|node| Bit(2 * node)).collect()
    }

    fn bits_of(&mut self, atom: Atom<Leaf>, low: u32, width: usize) -> Word {
        let atom = *self.atom_ids.entry(atom).or_insert_with_key(|atom| {
            self.atoms.push(atom.clone());
            self.atoms.len() as u32 - 1
        });
        (low..low + width as u32).map(|position| self.node(Node::Of { atom, position })).collect()
    }

    pub fn leaf(&mut self, leaf: Leaf, low: u32, width: usize) -> Word {
        self.bits_of(Atom::Leaf(leaf), low, width)
    }

    fn and(&mut self, a: Bit, b: Bit) -> Bit {
        match (a.min(b), a.max(b)) {
            (Bit::ZERO, _) => Bit::ZERO,
            (Bit::ONE, other) => other,
            _ if a == b => a,
            _ if a == b.inverted() => Bit::ZERO,
            (first, second) => self.node(Node::And(first, second)),
        }
    }

    fn or(&mut self, a: Bit, b: Bit) -> Bit {
        self.and(a.inverted(), b.inverted()).inverted()
    }

    fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        let plain = match (a.min(b).upright(), a.max(b).upright()) {
            (Bit::ZERO, other) => other,
            (first, second) if first == second => Bit::ZERO,
            (first, second) => self.node(Node::Xor(first, second)),
        };
        if a.is_inverted() == b.is_inverted() { plain } else { plain.inverted() }
    }

    fn select(&mut self, condition: Bit, a: Bit, b: Bit) -> Bit {
        if a == b {
            return a;
        }
        let (first, second) = (self.and(condition, a), self.and(condition.inverted(), b));
        self.or(first, second)
    }

    /// An operation with a result of `width` bits. Those that [`keeps_low_bits`] may have operands cut to that.
    pub fn apply(&mut self, op: Op, operands: &[Word], width: usize) -> Word {
        let (a, b) = (&operands[0], operands.get(1).unwrap_or(&operands[0]));
        let pairs = || a.iter().copied().zip(b.iter().copied());
        let shifted = |bit_at: &dyn Fn(usize) -> Option<Bit>, fill| {
            (0..width).map(|position| bit_at(position).unwrap_or(fill)).collect()
        };
        let sign = a.last().copied().unwrap_or(Bit::ZERO);
        let count = as_constant(b).map(|count| count.min(1 << 16) as usize);
        match (op, count) {
            (Op::And, _) => pairs().map(|(x, y)| self.and(x, y)).collect(),
            (Op::Or, _) => pairs().map(|(x, y)| self.or(x, y)).collect(),
            (Op::Xor, _) => pairs().map(|(x, y)| self.xor(x, y)).collect(),
            (Op::Select, _) => b.iter().zip(&operands[2]).map(|(&x, &y)| self.select(a[0], x, y)).collect(),
            (Op::ZExt, _) => shifted(&|position| a.get(position).copied(), Bit::ZERO),
            (Op::SExt, _) => shifted(&|position| a.get(position).copied(), sign),
            (Op::Shl, Some(count)) => {
                shifted(&|position| a.get(position.checked_sub(count)?).copied(), Bit::ZERO)
            }
            (Op::LShr, Some(count)) => shifted(&|position| a.get(position + count).copied(), Bit::ZERO),
            (Op::AShr, Some(count)) => shifted(&|position| a.get(position + count).copied(), sign),
            (Op::Add, _) => self.combine(&[(a, 1), (b, 1)], width),
            (Op::Sub, _) => self.combine(&[(a, 1), (b, u128::MAX)], width),
            (Op::Mul, _) => match (as_constant(a), as_constant(b)) {
                (Some(factor), _) => self.combine(&[(b, factor)], width),
                (_, Some(factor)) => self.combine(&[(a, factor)], width),
                _ => self.bits_of(Atom::Apply(op, vec![a.min(b).clone(), a.max(b).clone()], width), 0, width),
            },
            (Op::Eq, _) => vec![self.equal(a, b)],
            (Op::Ne, _) => vec![self.equal(a, b).inverted()],
            (Op::Ule, _) => invert(&self.apply(Op::Ult, &[b.clone(), a.clone()], 1)),
            (Op::Sle, _) => invert(&self.apply(Op::Slt, &[b.clone(), a.clone()], 1)),
            (Op::Ult | Op::SubOverflows | Op::AddOverflows, Some(0)) => vec![Bit::ZERO],
            (Op::Slt, Some(0)) => vec![sign],
            (Op::Ult, Some(1)) => vec![self.equal(a, &constant(0, a.len()))],
            (Op::Ult, _) if as_constant(a) == Some(0) => vec![self.equal(a, b).inverted()],
            (Op::Freeze, _) => self.fresh(width),
            _ => self.bits_of(Atom::Apply(op, operands.to_vec(), width), 0, width),
        }
    }

    fn equal(&mut self, a: &Word, b: &Word) -> Bit {
        // Positions at which both have a constant, or the same bit, are settled.
        let is_settled = |(x, y): (&Bit, &Bit)| x == y;
        if a.iter().zip(b).any(|(x, y)| *x == y.inverted()) {
            return Bit::ZERO;
        }
        let width = a.len() - a.iter().zip(b).rev().take_while(|&pair| is_settled(pair)).count();
        let open: Vec<usize> = (0..width).filter(|&position| a[position] != b[position]).collect();
        match open[..] {
            [] => return Bit::ONE,
            [only] => return self.xor(a[only], b[only]).inverted(),
            _ => {}
        }
        let (a, b) = (&a[..width].to_vec(), &b[..width].to_vec());
        let [first, second] =
            [self.sum_of(&[(a, 1), (b, u128::MAX)], width), self.sum_of(&[(b, 1), (a, u128::MAX)], width)];

        self.bits_of(Atom::IsZero(Rc::new(first.min(second)), width), 0, 1)[0]
    }

    fn combine(&mut self, parts: &[(&Word, u128)], width: usize) -> Word {
        let sum = self.sum_of(parts, width);
        if let Some(bits) = without_carries(&sum, width) {
            return bits;
        }
        // The low zeros of a multiple of a power of two stay in sight.
        let zeros = sum
            .terms
            .values()
            .chain([&sum.constant])
            .map(|factor| factor.trailing_zeros())
            .min()
            .unwrap_or(0);
        let terms = sum.terms.into_iter().map(|(word, factor)| (word, factor >> zeros)).collect();
        let rest = width - zeros as usize;
        let mut word = constant(0, zeros as usize);
        word.extend(self.bits_of(
            Atom::Sum(Rc::new(Sum { terms, constant: sum.constant >> zeros }), rest),
            0,
            rest,
        ));
        word
    }

    fn sum_of(&self, parts: &[(&Word, u128)], width: usize) -> Sum {
        let mut sum = Sum::default();
        let mut pending: Vec<(Word, u128)> =
            parts.iter().map(|&(word, factor)| (word.clone(), factor)).collect();
        while let Some((mut word, factor)) = pending.pop() {
            let factor = factor & mask(width as u32);
            word.truncate(width.saturating_sub(factor.trailing_zeros() as usize));
            for (position, bit) in word.iter_mut().enumerate().filter(|(_, bit)| **bit == Bit::ONE) {
                sum.constant = sum.constant.wrapping_add(factor << position);
                *bit = Bit::ZERO;
            }
            let Some(low) = word.iter().position(|&bit| bit != Bit::ZERO) else { continue };
            let (full, factor) = (word.len() - low, factor << low);
            let mut word = word.split_off(low);
            let matters = width - (factor & mask(width as u32)).trailing_zeros() as usize;
            if let Some(inner) = self.as_sum(&word).filter(|_| full == matters) {
                sum.constant = sum.constant.wrapping_add(inner.constant.wrapping_mul(factor));
                pending.extend(
                    inner.terms.iter().map(|(word, scale)| (word.clone(), scale.wrapping_mul(factor))),
                );
            } else if word[0].is_inverted() && full == matters && !word.contains(&Bit::ZERO) {
                sum.constant = sum.constant.wrapping_sub(factor);
                pending.push((invert(&word), factor.wrapping_neg()));
            } else {
                word.truncate(word.iter().rposition(|&bit| bit != Bit::ZERO).map_or(0, |top| top + 1));
                let total = sum.terms.entry(word).or_default();
                *total = total.wrapping_add(factor) & mask(width as u32);
            }
        }
        sum.terms.retain(|_, factor| *factor != 0);
        sum.constant &= mask(width as u32);
        sum
    }

    /// The sum of which a word is the lowest bits.
    fn as_sum(&self, word: &[Bit]) -> Option<&Sum> {
        let Node::Of { atom, .. } = self.nodes[word[0].0 as usize / 2] else { return None };
        let is_next = |(bit, position): (&Bit, u32)| {
            !bit.is_inverted() && self.nodes[bit.0 as usize / 2] == Node::Of { atom, position }
        };
        match &self.atoms[atom as usize] {
            Atom::Sum(sum, _) if word.iter().zip(0..).all(is_next) => Some(sum),
            _ => None,
        }
    }
}

/// The bits of a sum whose parts are only shifted, and have no position in common.
fn without_carries(sum: &Sum, width: usize) -> Option<Word> {
    let mut bits = constant(sum.constant, width);
    for (word, factor) in &sum.terms {
        let shift = factor.is_power_of_two().then_some(factor.trailing_zeros() as usize)?;
        for (place, &bit) in bits[shift..].iter_mut().zip(word).filter(|(_, bit)| **bit != Bit::ZERO) {
            if std::mem::replace(place, bit) != Bit::ZERO {
                return None;
            }
        }
    }
    Some(bits)
}

/// Whether the low bits of the result follow from as many low bits of the operands.
pub(super) fn keeps_low_bits(op: Op) -> bool {
    matches!(op, Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rllc_targets::semantics::{NanRule, evaluate};

    use super::*;

    const WIDTH: usize = 4;
    const OPS: [Op; 15] = [
        Op::Add,
        Op::Sub,
        Op::Mul,
        Op::And,
        Op::Or,
        Op::Xor,
        Op::Shl,
        Op::LShr,
        Op::AShr,
        Op::Eq,
        Op::Ne,
        Op::Ult,
        Op::Ule,
        Op::Slt,
        Op::Sle,
    ];

    proptest! {
        /// Each word has a table of its values for all inputs, and equal bits must have equal tables.
        #[test]
        fn equal_bits_have_equal_values(steps in prop::collection::vec((0..OPS.len(), any::<usize>(), any::<usize>(), 1..=WIDTH), 200)) {
            let mut circuit = Circuit::new();
            let inputs = || 0..1u128 << (2 * WIDTH);
            let mut words: Vec<(Word, Vec<u128>)> = vec![
                (circuit.leaf(0, 0, WIDTH), inputs().map(|both| both & 15).collect()),
                (circuit.leaf(1, 0, WIDTH), inputs().map(|both| both >> WIDTH).collect()),
            ];
            words.extend([0, 1, 2, 3, 8, 15].map(|value| (constant(value, WIDTH), inputs().map(|_| value).collect())));
            for (op, a, b, kept) in steps {
                // Early words are chosen more often, so that rewrites apply.
                let pick = |choice: usize| &words[choice / 2 % if choice.is_multiple_of(2) { words.len() } else { words.len().min(12) }];
                let (op, a, b) = (OPS[op], pick(a), pick(b));
                let width = if op.shape() == rllc_targets::semantics::Shape::Test { 1 } else if keeps_low_bits(op) { kept } else { WIDTH };
                let cut = if keeps_low_bits(op) { width } else { WIDTH };
                let mut word = circuit.apply(op, &[a.0[..cut].to_vec(), b.0[..cut].to_vec()], width);
                word.resize(WIDTH, Bit::ZERO);
                let value = |(&x, &y)| evaluate(op, WIDTH as u32, WIDTH as u32, [x, y, 0], NanRule::Canonical) & mask(width as u32);
                let values = a.1.iter().zip(&b.1).map(value).collect();
                words.push((word, values));
            }
            let mut tables = FxHashMap::default();
            for (word, values) in &words {
                for (position, &bit) in word.iter().enumerate() {
                    let table: Vec<bool> = values.iter().map(|value| (value >> position & 1 != 0) != bit.is_inverted()).collect();
                    prop_assert_eq!(tables.entry(bit.upright()).or_insert_with(|| table.clone()).clone(), table);
                }
            }
        }
    }
}
