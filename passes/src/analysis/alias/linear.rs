//! An address as a base, a constant and a sum of scaled variables.

use std::sync::Arc;

use smallvec::SmallVec;

use super::objects::MAX_STEPS_TO_OBJECT;
use super::values::{Arithmetic, Gep, Index, Kind, NoWrap, Value, Values};

/// How many operations an index is followed through.
const MAX_OPERATIONS: u32 = 6;
/// A chain of offsets starts afresh where it has gathered this many variables.
const MAX_TERMS: usize = 16;

/// The signed number that the low `bits` of a number are.
pub(super) fn wrap(number: i128, bits: u32) -> i128 {
    let unused = 128 - bits.clamp(1, 64);
    number << unused >> unused
}

/// An integer of `bits` bits that is cut or sign-extended to `signed_to` bits, then zero-extended
/// to the width of an offset.
#[derive(Clone, Copy, Debug)]
pub(super) struct Variable {
    pub value: Value,
    pub bits: u32,
    pub signed_to: u32,
    pub non_negative: bool,
}

impl Variable {
    /// Whether the two are widened alike. Both extensions agree on what is not negative.
    pub fn widens_like(self, other: Self) -> bool {
        self.bits == other.bits
            && (self.signed_to == other.signed_to || self.non_negative || other.non_negative)
    }

    /// The bits in which two widened values may differ, beside the sign.
    pub fn span(self, width: u32) -> u32 {
        if self.signed_to < width { self.signed_to } else { self.bits }
    }

    /// What the widening makes of a number.
    pub fn widen(self, number: i128, width: u32) -> i128 {
        let number = wrap(number, self.bits.min(self.signed_to));
        if self.signed_to < width { number.rem_euclid(1 << self.signed_to) } else { number }
    }
}

/// `scale * variable + constant`, modulo the width of an offset.
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub variable: Variable,
    pub scale: i128,
    pub constant: i128,
    /// Whether `scale * variable` stays within the width.
    pub no_wrap: NoWrap,
    /// Whether the formula also holds over the integers.
    pub exact: bool,
}

impl Term {
    fn times(self, factor: i128, no_wrap: NoWrap, width: u32) -> Self {
        let (scale, constant) = (self.scale.wrapping_mul(factor), self.constant.wrapping_mul(factor));
        let fits = |number: i128| wrap(number, width) == number;
        // Without overflow in `(x + c) * f`, there may still be some in `x * f`.
        let signed = self.no_wrap.signed && (factor == 1 || no_wrap.signed && self.constant == 0);
        let unsigned = self.no_wrap.unsigned && (factor == 1 || no_wrap.unsigned);
        Self {
            variable: self.variable,
            scale: wrap(scale, width),
            constant: wrap(constant, width),
            no_wrap: NoWrap { signed: signed && fits(factor) && fits(scale), unsigned },
            exact: self.exact && fits(scale) && fits(constant),
        }
    }

    fn plus(self, added: i128, no_wrap: NoWrap, width: u32) -> Self {
        let constant = wrap(self.constant + added, width);
        let no_wrap = NoWrap {
            signed: self.no_wrap.signed && no_wrap.signed,
            unsigned: self.no_wrap.unsigned && no_wrap.unsigned,
        };
        Self { constant, no_wrap, exact: self.exact && constant == self.constant + added, ..self }
    }
}

/// `base + offset + the sum of the terms`, whose own constants are 0.
#[derive(Clone, Debug)]
pub(super) struct Address {
    pub base: Value,
    pub offset: i128,
    pub terms: SmallVec<[Term; 2]>,
    pub in_bounds: bool,
    /// Whether no part is negative or wraps, so that the address is at least `base + offset`.
    pub only_grows: bool,
    /// Whether the sum holds over the integers, and not only modulo the width.
    pub exact: bool,
    /// The bits of an offset.
    pub width: u32,
    /// How many casts and offsets lie between the base and the pointer.
    pub steps: usize,
}

impl Address {
    fn at(base: Value, width: u32) -> Self {
        Self {
            base,
            offset: 0,
            terms: SmallVec::new(),
            in_bounds: true,
            only_grows: true,
            exact: true,
            width,
            steps: 0,
        }
    }

    fn wrapped(&mut self, number: i128) -> i128 {
        self.exact &= wrap(number, self.width) == number;
        wrap(number, self.width)
    }

    /// Adds a term, to an earlier one if `is_same` holds of their variables.
    fn add(&mut self, mut term: Term, is_same: impl Fn(Value) -> bool) {
        let matches = |known: &Term| {
            known.variable.value == term.variable.value
                && known.variable.widens_like(term.variable)
                && is_same(term.variable.value)
        };
        if let Some(at) = self.terms.iter().position(matches) {
            let earlier = self.terms.remove(at);
            term.scale = self.wrapped(term.scale + earlier.scale);
            term.no_wrap = NoWrap { signed: false, unsigned: false };
        }
        self.only_grows &= term.scale >= 0;
        if term.scale != 0 {
            self.terms.push(Term { constant: 0, ..term });
        }
    }

    /// Leaves the distance from `other`, if the bases are equal.
    pub fn subtract(&mut self, other: &Self, is_same: impl Fn(Value) -> bool) {
        // The distance only grows if each part of `other` is taken from a part that is at least as large.
        self.only_grows &= other.offset >= 0 && self.offset >= other.offset;
        self.exact &= other.exact;
        self.offset = self.wrapped(self.offset - other.offset);
        for term in &other.terms {
            self.only_grows &= term.scale >= 0;
            self.add(Term { scale: -term.scale, ..*term }, &is_same);
        }
    }
}

impl Values<'_> {
    /// A pointer as a sum, through as many steps as llc takes. None if the width of its offsets is unknown.
    pub fn decompose(&mut self, pointer: Value) -> Option<Arc<Address>> {
        if let Some(known) = &self.entry(pointer).address {
            return Some(Arc::clone(known));
        }
        let mut address = Address::at(pointer, self.index_width(pointer)?);
        for _ in 0..MAX_STEPS_TO_OBJECT {
            let Some(base) = self.summand(address.base, address.width) else { break };
            let step = std::mem::replace(&mut address.base, base);
            self.add_offsets(&mut address, step);
        }
        Some(Arc::clone(self.entry(pointer).address.insert(Arc::new(address))))
    }

    /// A pointer as a sum, through any number of steps. Each is taken only once.
    pub fn decompose_whole(&mut self, pointer: Value) -> Option<Arc<Address>> {
        let width = self.index_width(pointer)?;
        let (mut current, mut passed) = (pointer, Vec::new());
        while self.entry(current).whole_address.is_none() {
            // Unreachable code may define a pointer by itself, and this entry ends the walk there.
            self.entry(current).whole_address = Some(Arc::new(Address::at(current, width)));
            let Some(base) = self.summand(current, width) else { break };
            passed.push((current, base));
            current = base;
        }
        for (step, base) in passed.into_iter().rev() {
            let known =
                self.entry(base).whole_address.as_deref().filter(|known| known.terms.len() < MAX_TERMS);
            let mut address = known.cloned().unwrap_or_else(|| Address::at(base, width));
            self.add_offsets(&mut address, step);
            self.entry(step).whole_address = Some(Arc::new(address));
        }
        self.entry(pointer).whole_address.clone()
    }

    /// The pointer to which this one adds known offsets of a width, or nothing at all.
    fn summand(&mut self, pointer: Value, width: u32) -> Option<Value> {
        match *self.kind(pointer) {
            Kind::Same(from) => (self.index_width(from) == Some(width)).then_some(from),
            Kind::Gep(Gep { base, offset: Some(_), .. }) => Some(base),
            _ => None,
        }
    }

    fn add_offsets(&mut self, address: &mut Address, step: Value) {
        address.steps += 1;
        let Kind::Gep(ref gep @ Gep { offset: Some(offset), .. }) = *self.shared_kind(step) else { return };
        let width = address.width;
        address.in_bounds &= gep.in_bounds;
        address.only_grows &= gep.no_wrap.unsigned;
        address.exact &= gep.no_wrap.signed || offset == 0 && gep.indices.is_empty();
        address.offset = address.wrapped(address.offset.wrapping_add(offset));
        for &Index { value, bits, stride } in &gep.indices {
            let non_negative = gep.no_wrap.signed && gep.no_wrap.unsigned;
            let term = self.linear(Variable { value, bits, signed_to: width, non_negative }, width, 0);
            let term = term.times(stride.into(), gep.no_wrap, width);
            address.only_grows &= term.no_wrap.unsigned;
            address.exact &= term.exact;
            address.offset = address.wrapped(address.offset + term.constant);
            address.add(term, |_| true);
        }
    }

    /// Takes constant summands and factors out of a variable, where its widening allows.
    pub fn linear(&mut self, variable: Variable, width: u32, depth: u32) -> Term {
        let no_wrap = NoWrap { signed: true, unsigned: true };
        let plain = Term { variable, scale: 1, constant: 0, no_wrap, exact: true };
        if depth == MAX_OPERATIONS {
            return plain;
        }
        match *self.kind(variable.value) {
            Kind::Integer(number) => Term { scale: 0, constant: variable.widen(number, width), ..plain },
            Kind::Extend { from, from_bits: bits, signed, non_negative } => {
                let still_cut = bits >= variable.signed_to;
                let signed_to = if signed || still_cut { variable.signed_to } else { bits };
                let non_negative = if signed || still_cut { variable.non_negative } else { non_negative };
                self.linear(Variable { value: from, bits, signed_to, non_negative }, width, depth + 1)
            }
            Kind::Arithmetic { operation, operands: [left, right], mut no_wrap } => {
                let commutes_with_widening = (variable.signed_to >= width || no_wrap.unsigned)
                    && (variable.bits >= variable.signed_to || no_wrap.signed);
                let Some(number) = self.integer(right).filter(|_| commutes_with_widening) else {
                    return plain;
                };
                let number = variable.widen(number, width);
                let is_sum = operation == Arithmetic::Add || operation == Arithmetic::Or && no_wrap.unsigned;
                if variable.bits > variable.signed_to {
                    no_wrap = NoWrap { signed: false, unsigned: false };
                }
                let non_negative = variable.non_negative && operation == Arithmetic::Shl && no_wrap.signed;
                let mut inner =
                    || self.linear(Variable { value: left, non_negative, ..variable }, width, depth + 1);
                let term = match operation {
                    _ if is_sum => inner().plus(number, no_wrap, width),
                    Arithmetic::Sub => inner().plus(-number, NoWrap { unsigned: false, ..no_wrap }, width),
                    Arithmetic::Mul => inner().times(number, no_wrap, width),
                    Arithmetic::Shl if (0..variable.bits.into()).contains(&number) => {
                        inner().times(1 << number, no_wrap, width)
                    }
                    _ => return plain,
                };
                // An operation that commutes with a real widening has not wrapped.
                Term { exact: term.exact && (no_wrap.signed || variable.bits < width), ..term }
            }
            _ => plain,
        }
    }
}
