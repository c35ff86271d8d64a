//! An address as a base, a constant and a sum of scaled variables.

use smallvec::SmallVec;

use super::objects::MAX_STEPS_TO_OBJECT;
use super::values::{Arithmetic, Index, Kind, NoWrap, Value, Values};

/// How many operations an index is followed through.
const MAX_OPERATIONS: u32 = 6;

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

    /// What the widening makes of a number.
    pub fn widen(self, number: i128, width: u32) -> i128 {
        let number = wrap(number, self.bits.min(self.signed_to));
        if self.signed_to < width { number.rem_euclid(1 << self.signed_to) } else { number }
    }
}

/// `scale * variable + constant`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub variable: Variable,
    pub scale: i128,
    pub constant: i128,
    pub no_wrap: NoWrap,
}

impl Term {
    fn times(self, factor: i128, no_wrap: NoWrap, width: u32) -> Self {
        // Without overflow in `(x + c) * f`, there may still be some in `x * f`.
        let signed = self.no_wrap.signed && (factor == 1 || no_wrap.signed && self.constant == 0);
        let unsigned = self.no_wrap.unsigned && (factor == 1 || no_wrap.unsigned);
        let times = |number: i128| wrap(number.wrapping_mul(factor), width);
        Self {
            scale: times(self.scale),
            constant: times(self.constant),
            no_wrap: NoWrap { signed, unsigned },
            ..self
        }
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
    /// The bits of an offset.
    pub width: u32,
}

impl Address {
    /// Adds a term, to an earlier one if `is_same` holds of their variables.
    fn add(&mut self, mut term: Term, is_same: impl Fn(Value) -> bool) {
        let matches = |known: &Term| {
            known.variable.value == term.variable.value
                && known.variable.widens_like(term.variable)
                && is_same(term.variable.value)
        };
        if let Some(at) = self.terms.iter().position(matches) {
            term.scale = wrap(term.scale + self.terms.remove(at).scale, self.width);
            term.no_wrap = NoWrap { signed: false, unsigned: false };
        }
        self.only_grows &= term.scale >= 0;
        self.terms.extend((term.scale != 0).then_some(Term { constant: 0, ..term }));
    }

    /// Leaves the distance from `other`, if the bases are equal.
    pub fn subtract(&mut self, other: &Self, is_same: impl Fn(Value) -> bool) {
        self.only_grows &= other.offset >= 0 && self.offset >= other.offset;
        self.offset = wrap(self.offset - other.offset, self.width);
        for term in &other.terms {
            self.add(Term { scale: -term.scale, ..*term }, &is_same);
        }
    }
}

impl Values<'_> {
    pub fn decompose(&mut self, pointer: Value) -> Address {
        let width = self.module.index_bits(self.address_space(pointer)).clamp(1, 64);
        let terms = SmallVec::new();
        let mut address =
            Address { base: pointer, offset: 0, terms, in_bounds: true, only_grows: true, width };
        for _ in 0..MAX_STEPS_TO_OBJECT {
            address.base = match &*self.kind(address.base) {
                &Kind::Same(from) if self.module.index_bits(self.address_space(from)) == width => from,
                Kind::Gep(gep) if gep.offset.is_some() => {
                    address.in_bounds &= gep.in_bounds;
                    address.only_grows &= gep.no_wrap.unsigned;
                    address.offset = wrap(address.offset.wrapping_add(gep.offset.unwrap_or(0)), width);
                    for &Index { value, bits, stride } in &gep.indices {
                        let non_negative = gep.no_wrap.signed && gep.no_wrap.unsigned;
                        let term =
                            self.linear(Variable { value, bits, signed_to: width, non_negative }, width, 0);
                        let term = term.times(stride.into(), gep.no_wrap, width);
                        address.only_grows &= term.no_wrap.unsigned;
                        address.offset = wrap(address.offset + term.constant, width);
                        address.add(term, |_| true);
                    }
                    gep.base
                }
                _ => break,
            };
        }
        address
    }

    /// Takes constant summands and factors out of a variable, where its widening allows.
    pub fn linear(&mut self, variable: Variable, width: u32, depth: u32) -> Term {
        let plain =
            Term { variable, scale: 1, constant: 0, no_wrap: NoWrap { signed: true, unsigned: true } };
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
                let plus = |term: Term, added: i128, unsigned: bool| Term {
                    constant: wrap(term.constant + added, width),
                    no_wrap: NoWrap {
                        signed: term.no_wrap.signed && no_wrap.signed,
                        unsigned: term.no_wrap.unsigned && unsigned,
                    },
                    ..term
                };
                match operation {
                    _ if is_sum => plus(inner(), number, no_wrap.unsigned),
                    Arithmetic::Sub => plus(inner(), -number, false),
                    Arithmetic::Mul => inner().times(number, no_wrap, width),
                    Arithmetic::Shl if (0..variable.bits.into()).contains(&number) => {
                        let term = inner();
                        let signed = term.no_wrap.signed && no_wrap.signed;
                        let shifted = term.times(1 << number, no_wrap, width);
                        Term { no_wrap: NoWrap { signed, ..shifted.no_wrap }, ..shifted }
                    }
                    _ => plain,
                }
            }
            _ => plain,
        }
    }
}
