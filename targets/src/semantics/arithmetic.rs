//! The value of each operation.

use super::{NanRule, Op, float};

/// The low `width` bits, for a width from 1 to 128.
#[inline]
pub fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

/// The low `width` bits as a signed number.
#[inline]
pub fn signed(value: u128, width: u32) -> i128 {
    value.cast_signed() << (128 - width) >> (128 - width)
}

/// The result of an operation on operands of `width` bits, above which they are 0. `Op::PoisonIf` gives its value.
pub fn evaluate(op: Op, width: u32, result_width: u32, [a, b, c]: [u128; 3], nans: NanRule) -> u128 {
    let (x, y) = (signed(a, width), signed(b, width));
    let fits = |exact: Option<i128>| exact.is_some_and(|exact| signed(exact.cast_unsigned(), width) == exact);
    let result = match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UMulH => high_product(a, b, width),
        Op::SMulH => {
            let correction = (if x < 0 { b } else { 0 }).wrapping_add(if y < 0 { a } else { 0 });
            high_product(a, b, width).wrapping_sub(correction)
        }
        Op::UDiv | Op::SDiv if b == 0 => u128::MAX,
        Op::URem | Op::SRem if b == 0 => a,
        Op::UDiv => a / b,
        Op::URem => a % b,
        Op::SDiv => x.wrapping_div(y).cast_unsigned(),
        Op::SRem => x.wrapping_rem(y).cast_unsigned(),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl | Op::LShr if b >= width.into() => 0,
        Op::Shl => a << b,
        Op::LShr => a >> b,
        Op::AShr => (x >> b.min(127)).cast_unsigned(),
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::Ult => (a < b).into(),
        Op::Ule => (a <= b).into(),
        Op::Slt => (x < y).into(),
        Op::Sle => (x <= y).into(),
        Op::AddOverflows => (!fits(x.checked_add(y))).into(),
        Op::SubOverflows => (!fits(x.checked_sub(y))).into(),
        Op::Popcount => a.count_ones().into(),
        Op::Clz => (a.leading_zeros() - (128 - width)).into(),
        Op::Ctz => a.trailing_zeros().min(width).into(),
        Op::ReverseBits => a.reverse_bits() >> (128 - width),
        Op::ZExt | Op::Freeze => a,
        Op::SExt => x.cast_unsigned(),
        Op::Select if a == 0 => c,
        Op::Select | Op::PoisonIf => b,
        _ => float::evaluate(op, width, result_width, [a, b, c], nans),
    };
    result & mask(result_width)
}

/// The unsigned product, shifted down by `width`.
fn high_product(a: u128, b: u128, width: u32) -> u128 {
    let (low, high) = a.carrying_mul(b, 0);
    if width == 128 { high } else { high << (128 - width) | low >> width }
}
