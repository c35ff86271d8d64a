//! The graph of terms, and the simplifications that keep it small.

use rllc_mir::{BlockId, FrameIndex, SymbolOperand};
use rustc_hash::FxHashMap;

use super::{NanRule, Op, RegisterRef, evaluate, mask};

/// The widest operation, constant and load. A wider value is a register, a concatenation or undefined.
pub const MAX_SCALAR_BITS: u32 = 128;

/// A term of one [`Terms`]. Its operands have lower numbers, and equal terms have equal numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TermId(u32);

impl TermId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A bit vector. A vector's lane 0 is its lowest bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Constant(u128),
    /// Undefined bits: those of this `undef` register, if there is one.
    Undefined(Option<RegisterRef>),
    /// A register's low bits. Any beyond its width are undefined.
    Read(RegisterRef),
    /// The address of a symbol, with its offset. The target flags have been applied, and are 0.
    Symbol(SymbolOperand),
    /// The address of a block.
    Block(BlockId),
    /// The address of a stack object.
    StackObject(FrameIndex),
    /// The address from which the offsets of fixed stack objects count.
    IncomingArguments,
    ThreadPointer,
    /// The address of a constant cell, in the GOT or the TOC, that holds this address.
    GotEntry(TermId),
    /// The bytes at an address, in the target's byte order.
    Load(TermId),
    Extract {
        from: TermId,
        offset: u32,
    },
    Concat {
        high: TermId,
        low: TermId,
    },
    /// An operation. Its first operand fills the places of those that it lacks.
    Apply(Op, [TermId; 3]),
}

/// The terms of a [`Meaning`](super::Meaning), each with a width in bits.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    list: Vec<(Term, u32)>,
    ids: FxHashMap<(Term, u32), TermId>,
    /// Whether the instruction is generic, so that an operation on a poison bit gives a result that is all
    /// poison. `Extract`, `Concat` and the arms of `Select` only move bits.
    pub spreads_poison: bool,
}

impl Terms {
    pub fn clear(&mut self) {
        self.list.clear();
        self.ids.clear();
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    pub fn get(&self, id: TermId) -> Term {
        self.list[id.index()].0
    }

    pub fn width(&self, id: TermId) -> u32 {
        self.list[id.index()].1
    }

    pub fn as_constant(&self, id: TermId) -> Option<u128> {
        if let Term::Constant(value) = self.get(id) { Some(value) } else { None }
    }

    /// Adds a term as it is.
    pub fn add(&mut self, term: Term, width: u32) -> TermId {
        *self.ids.entry((term, width)).or_insert_with(|| {
            self.list.push((term, width));
            TermId(self.list.len() as u32 - 1)
        })
    }

    /// A constant, cut or sign-extended to a width.
    pub fn constant(&mut self, value: i128, width: u32) -> TermId {
        if width <= MAX_SCALAR_BITS {
            return self.add(Term::Constant(value.cast_unsigned() & mask(width)), width);
        }
        let (high, low) =
            (self.constant(value >> 127, width - MAX_SCALAR_BITS), self.constant(value, MAX_SCALAR_BITS));
        self.concat(high, low)
    }

    pub fn undefined(&mut self, width: u32) -> TermId {
        self.add(Term::Undefined(None), width)
    }

    /// `width` bits from `offset` up, which must lie within the term.
    pub fn extract(&mut self, from: TermId, offset: u32, width: u32) -> TermId {
        debug_assert!(width > 0 && offset + width <= self.width(from));
        if width == self.width(from) {
            return from;
        }
        match self.get(from) {
            Term::Constant(value) => return self.constant((value >> offset).cast_signed(), width),
            Term::Undefined(None) => return self.undefined(width),
            Term::Extract { from, offset: inner } => return self.extract(from, inner + offset, width),
            Term::Concat { high, low } => {
                let seam = self.width(low);
                if offset >= seam {
                    return self.extract(high, offset - seam, width);
                }
                let low = self.extract(low, offset, width.min(seam - offset));
                if offset + width <= seam {
                    return low;
                }
                let high = self.extract(high, 0, offset + width - seam);
                return self.concat(high, low);
            }
            Term::Apply(op @ (Op::ZExt | Op::SExt), [inner, ..]) => {
                if offset + width <= self.width(inner) {
                    return self.extract(inner, offset, width);
                }
                if offset == 0 {
                    return self.apply(op, &[inner], width);
                }
            }
            Term::Apply(Op::Select, [condition, a, b]) if self.is_choice_of_constants(from) => {
                let (a, b) = (self.extract(a, offset, width), self.extract(b, offset, width));
                return self.apply(Op::Select, &[condition, a, b], width);
            }
            _ => {}
        }
        self.add(Term::Extract { from, offset }, width)
    }

    fn is_choice_of_constants(&self, id: TermId) -> bool {
        match self.get(id) {
            Term::Apply(Op::Select, [_, a, b]) => {
                self.is_choice_of_constants(a) && self.is_choice_of_constants(b)
            }
            term => matches!(term, Term::Constant(_)),
        }
    }

    pub fn concat(&mut self, high: TermId, low: TermId) -> TermId {
        let (seam, width) = (self.width(low), self.width(high) + self.width(low));
        match (self.get(high), self.get(low)) {
            (Term::Constant(high), Term::Constant(low)) if width <= MAX_SCALAR_BITS => {
                self.add(Term::Constant(high << seam | low), width)
            }
            (Term::Extract { from: upper, offset: above }, Term::Extract { from, offset })
                if upper == from && above == offset + seam =>
            {
                self.extract(from, offset, width)
            }
            _ => self.add(Term::Concat { high, low }, width),
        }
    }

    /// The concatenation of at least one part, with the first lowest.
    pub fn join(&mut self, parts: &[TermId]) -> TermId {
        if let [only] = *parts {
            return only;
        }
        let (low, high) = parts.split_at(parts.len().div_ceil(2));
        let (low, high) = (self.join(low), self.join(high));
        self.concat(high, low)
    }

    /// Cuts a term to a width, or widens it with `Op::ZExt`, `Op::SExt` or undefined bits.
    pub fn resize(&mut self, id: TermId, width: u32, extension: Option<Op>) -> TermId {
        if width <= self.width(id) {
            return self.extract(id, 0, width);
        }
        match extension {
            Some(op) => self.apply(op, &[id], width),
            None => {
                let padding = self.undefined(width - self.width(id));
                self.concat(padding, id)
            }
        }
    }

    /// An operation whose operands fit its shape, and for whose widths [`Op::supports`] holds.
    pub fn apply(&mut self, op: Op, operands: &[TermId], width: u32) -> TermId {
        let filled = [0, 1, 2].map(|position| *operands.get(position).unwrap_or(&operands[0]));
        if let Some(simpler) = self.simplify(op, filled, width) {
            return simpler;
        }
        if width.max(self.width(filled[1])) > MAX_SCALAR_BITS {
            return self.apply_wide(op, filled, width);
        }
        self.add(Term::Apply(op, filled), width)
    }

    fn simplify(&mut self, op: Op, [a, b, c]: [TermId; 3], width: u32) -> Option<TermId> {
        let (x, y) = (self.as_constant(a), self.as_constant(b));
        match (op, x) {
            (Op::Select, Some(condition)) => return Some(if condition == 1 { b } else { c }),
            (Op::PoisonIf, Some(0)) => return Some(b),
            (Op::Select | Op::PoisonIf, _) => return None,
            _ => {}
        }
        // A floating-point result is left alone, since its NaN depends on the target.
        if let (Some(x), Some(y)) = (x, y)
            && !op.is_float()
            && width <= MAX_SCALAR_BITS
        {
            let value = evaluate(op, self.width(a), width, [x, y, 0], NanRule::Canonical);
            return Some(self.add(Term::Constant(value), width));
        }
        let ones = Some(mask(width.min(MAX_SCALAR_BITS)));
        match op {
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr if y == Some(0) => Some(a),
            Op::Add | Op::Or | Op::Xor if x == Some(0) => Some(b),
            Op::Mul if y == Some(1) => Some(a),
            Op::And if y == ones => Some(a),
            Op::And if x == ones => Some(b),
            Op::And | Op::Or if a == b => Some(a),
            // The others would lose poison. They also give idioms such as `xor undef, undef` their value.
            _ if self.spreads_poison => None,
            Op::And | Op::Mul if x == Some(0) || y == Some(0) => Some(self.constant(0, width)),
            Op::Sub | Op::Xor | Op::Ne | Op::Ult | Op::Slt | Op::SubOverflows if a == b => {
                Some(self.constant(0, width))
            }
            Op::Eq | Op::Ule | Op::Sle if a == b => Some(self.constant(1, width)),
            _ => None,
        }
    }
}
