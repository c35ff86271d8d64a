//! Bits that may be undefined or poison, and how each operation passes that on.

use rllc_targets::semantics::{NanRule, Op, evaluate, mask};

/// Up to 128 bits. A bit that is set in `undefined` is poison if it is also set in `value`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Bits {
    pub value: u128,
    pub undefined: u128,
}

#[allow(missing_docs)]
impl Bits {
    #[inline]
    pub fn defined(value: u128) -> Self {
        Self { value, undefined: 0 }
    }

    pub fn undefined(width: u32) -> Self {
        Self { value: 0, undefined: mask(width) }
    }

    pub fn poison(width: u32) -> Self {
        Self { value: mask(width), undefined: mask(width) }
    }

    /// The value, if every bit is defined.
    #[inline]
    pub fn known(self) -> Option<u128> {
        (self.undefined == 0).then_some(self.value)
    }

    pub fn has_poison(self) -> bool {
        self.value & self.undefined != 0
    }

    /// The bits of a mask, with the others 0.
    #[inline]
    pub fn masked(self, mask: u128) -> Self {
        Self { value: self.value & mask, undefined: self.undefined & mask }
    }

    #[inline]
    pub fn field(self, offset: u32, width: u32) -> Self {
        Self { value: self.value >> offset, undefined: self.undefined >> offset }.masked(mask(width))
    }

    /// These bits, with those of a mask taken from `other`.
    #[inline]
    pub fn blended(self, mask: u128, other: Self) -> Self {
        Self {
            value: self.value & !mask | other.value & mask,
            undefined: self.undefined & !mask | other.undefined & mask,
        }
    }

    #[inline]
    pub fn with_field(self, offset: u32, width: u32, field: Self) -> Self {
        self.blended(
            mask(width) << offset,
            Self { value: field.value << offset, undefined: field.undefined << offset },
        )
    }

    /// These bits, with the undefined ones all set or all clear, if there is a choice.
    #[inline]
    pub fn filled(self, junk: Option<bool>) -> Self {
        match junk {
            Some(true) => Self::defined(self.greatest()),
            Some(false) => Self::defined(self.least()),
            None => self,
        }
    }

    /// The value with every undefined bit 0.
    fn least(self) -> u128 {
        self.value & !self.undefined
    }

    fn greatest(self) -> u128 {
        self.value | self.undefined
    }
}

/// An operation on operands of `width` bits. A result bit is undefined unless it is the same for every value
/// of the operands' undefined bits; where that is hard to tell, it is undefined too.
pub(super) fn apply(
    op: Op,
    width: u32,
    result_width: u32,
    operands: [Bits; 3],
    spreads_poison: bool,
    nans: NanRule,
) -> Bits {
    let [a, b, c] = operands;
    let partly = |value: u128, undefined: u128| {
        Bits { value: value & !undefined, undefined }.masked(mask(result_width))
    };
    match (op, a.known()) {
        (Op::Select, Some(0)) => return c,
        (Op::Select, Some(_)) | (Op::PoisonIf, Some(0)) => return b,
        // The legalizer keeps `nuw` and its kin when it widens an operation with undefined bits, so a promise is
        // broken only by bits that are known.
        (Op::PoisonIf, None) if !a.has_poison() => return b,
        (Op::PoisonIf, _) => return Bits::poison(width),
        (Op::Select, None) if spreads_poison && (a.has_poison() || b.has_poison() || c.has_poison()) => {
            return Bits::poison(width);
        }
        (Op::Select, None) => return partly(b.value, b.undefined | c.undefined | (b.value ^ c.value)),
        (Op::Freeze, _) => return Bits::defined(a.least()),
        _ => {}
    }
    let on = |x: u128, y: u128| evaluate(op, width, result_width, [x, y, c.value], nans);
    let either = a.undefined | b.undefined;
    if either | c.undefined == 0 {
        return Bits::defined(on(a.value, b.value));
    }
    if spreads_poison && operands.iter().any(|operand| operand.has_poison()) {
        // The legalizer turns a select into `and` and `or` without freezing its arms.
        let absorbing = Bits::defined(if op == Op::And { 0 } else { mask(width) });
        let is_absorbed = matches!(op, Op::And | Op::Or) && (a == absorbing || b == absorbing);
        return if is_absorbed { absorbing } else { Bits::poison(result_width) };
    }
    // A monotonic operation is known where its extremes agree.
    let between = |low: u128, high: u128, more: u128| partly(low, (low ^ high) | more);
    let if_same = |low: u128, high: u128| partly(low, if low == high { 0 } else { u128::MAX });
    match op {
        Op::And | Op::Or => between(on(a.least(), b.least()), on(a.greatest(), b.greatest()), 0),
        Op::Xor => partly(a.value ^ b.value, either),
        Op::Add => between(on(a.least(), b.least()), on(a.greatest(), b.greatest()), either),
        Op::Sub => between(on(a.least(), b.greatest()), on(a.greatest(), b.least()), either),
        Op::Mul => {
            let first_affected =
                |x: Bits, y: Bits| x.undefined.trailing_zeros() + y.greatest().trailing_zeros();
            let above = u128::MAX.unbounded_shl(first_affected(a, b).min(first_affected(b, a)));
            let length = 256 - a.greatest().leading_zeros() - b.greatest().leading_zeros();
            partly(on(a.least(), b.least()), above & !u128::MAX.unbounded_shl(length))
        }
        Op::Shl | Op::LShr | Op::AShr if b.undefined == 0 => {
            partly(on(a.value, b.value), on(a.undefined, b.value))
        }
        Op::ZExt | Op::SExt | Op::ReverseBits => partly(on(a.value, 0), on(a.undefined, 0)),
        Op::Eq | Op::Ne if (a.value ^ b.value) & !either != 0 => Bits::defined((op == Op::Ne).into()),
        Op::Ult | Op::Ule => if_same(on(a.least(), b.greatest()), on(a.greatest(), b.least())),
        Op::Slt | Op::Sle | Op::AddOverflows | Op::SubOverflows => {
            let range = |x: Bits| {
                let sign = x.undefined & 1 << (width - 1);
                (x.least() | sign, x.greatest() & !sign)
            };
            let ((a_low, a_high), (b_low, b_high)) = (range(a), range(b));
            if matches!(op, Op::Slt | Op::Sle) {
                return if_same(on(a_low, b_high), on(a_high, b_low));
            }
            let corners = [(a_low, b_low), (a_low, b_high), (a_high, b_low), (a_high, b_high)];
            partly(0, corners.iter().any(|&(x, y)| on(x, y) != 0).into())
        }
        Op::Clz | Op::Ctz => if_same(on(a.least(), 0), on(a.greatest(), 0)),
        Op::UMulH if a.greatest() == 0 || b.greatest() == 0 => Bits::defined(0),
        _ => Bits::undefined(result_width),
    }
}
