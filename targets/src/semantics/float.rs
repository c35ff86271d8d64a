//! Floating-point operations, with each target's choice of NaN.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::{Op, mask, signed};

/// Which NaN an operation gives. Any that comes from an operand is made quiet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NanRule {
    /// Always the positive quiet NaN without a payload, as on RISC-V.
    #[default]
    Canonical,
    /// The first signalling operand, else the first quiet one. The addend of an FMA counts as first.
    Arm,
    /// The first NaN among the operands. An invalid operation gives a negative one.
    X86,
    /// The first NaN among the operands. The addend of an FMA counts as second.
    PowerPc,
}

fn fraction_bits(width: u32) -> u32 {
    match width {
        16 => 10,
        32 => 23,
        64 => 52,
        _ => 112,
    }
}

fn infinity(width: u32) -> u128 {
    mask(width - 1) & !mask(fraction_bits(width))
}

fn quiet_bit(width: u32) -> u128 {
    1 << (fraction_bits(width) - 1)
}

fn is_nan(bits: u128, width: u32) -> bool {
    bits & mask(width - 1) > infinity(width)
}

/// Every format widens exactly to this one.
fn widened(bits: u128, width: u32) -> Quad {
    match width {
        16 => Half::from_bits(bits).convert(&mut false).value,
        32 => Single::from_bits(bits).convert(&mut false).value,
        64 => Double::from_bits(bits).convert(&mut false).value,
        _ => Quad::from_bits(bits),
    }
}

fn narrowed(number: Quad, width: u32) -> u128 {
    match width {
        16 => FloatConvert::<Half>::convert(number, &mut false).value.to_bits(),
        32 => FloatConvert::<Single>::convert(number, &mut false).value.to_bits(),
        64 => FloatConvert::<Double>::convert(number, &mut false).value.to_bits(),
        _ => number.to_bits(),
    }
}

pub(super) fn evaluate(op: Op, width: u32, result_width: u32, operands: [u128; 3], nans: NanRule) -> u128 {
    let [a, b, _] = operands;
    match op {
        Op::FEq => (compare(a, b, width) == Some(Ordering::Equal)).into(),
        Op::FLt => (compare(a, b, width) == Some(Ordering::Less)).into(),
        Op::FLe => compare(a, b, width).is_some_and(Ordering::is_le).into(),
        Op::Unordered => compare(a, b, width).is_none().into(),
        Op::ToSigned | Op::ToUnsigned => to_integer(widened(a, width), op == Op::ToSigned, result_width),
        Op::FromUnsigned => from_integer(a, result_width),
        Op::FromSigned => {
            let number = signed(a, width);
            from_integer(number.unsigned_abs(), result_width) | u128::from(number < 0) << (result_width - 1)
        }
        _ => {
            let result = arithmetic(op, width, result_width, operands);
            if is_nan(result, result_width) {
                chosen_nan(op, width, result_width, operands, nans)
            } else {
                result
            }
        }
    }
}

fn compare(a: u128, b: u128, width: u32) -> Option<Ordering> {
    let rank = |bits: u128| {
        let magnitude = (bits & mask(width - 1)).cast_signed();
        if bits >> (width - 1) == 1 { -magnitude } else { magnitude }
    };
    (!is_nan(a, width) && !is_nan(b, width)).then(|| rank(a).cmp(&rank(b)))
}

fn to_integer(number: Quad, is_signed: bool, width: u32) -> u128 {
    let magnitude = number.abs().to_u128(128).value;
    match (is_signed, number.is_negative()) {
        _ if number.is_nan() => 0,
        (true, true) => magnitude.min(1 << (width - 1)).wrapping_neg(),
        (true, false) => magnitude.min(mask(width) >> 1),
        (false, true) => 0,
        (false, false) => magnitude.min(mask(width)),
    }
}

fn from_integer(number: u128, width: u32) -> u128 {
    match width {
        16 => Half::from_u128(number).value.to_bits(),
        32 => (number as f32).to_bits().into(),
        64 => (number as f64).to_bits().into(),
        _ => Quad::from_u128(number).value.to_bits(),
    }
}

fn arithmetic(op: Op, width: u32, result_width: u32, operands: [u128; 3]) -> u128 {
    macro_rules! native {
        ($float:ty) => {{
            let [a, b, _] = operands.map(|bits| <$float>::from_bits(bits as _));
            let result = match op {
                Op::FAdd => a + b,
                Op::FSub => a - b,
                Op::FMul => a * b,
                Op::FDiv => a / b,
                _ => a.sqrt(),
            };
            result.to_bits().into()
        }};
    }
    let rounded = |mode| narrowed(widened(operands[0], width).round_to_integral(mode).value, width);
    match (op, width) {
        (Op::FConvert, _) => narrowed(widened(operands[0], width), result_width),
        (Op::FRoundEven, _) => rounded(Round::NearestTiesToEven),
        (Op::FRoundAway, _) => rounded(Round::NearestTiesToAway),
        (Op::FTrunc, _) => rounded(Round::TowardZero),
        (Op::FFloor, _) => rounded(Round::TowardNegative),
        (Op::FCeil, _) => rounded(Round::TowardPositive),
        // The host's `fmod`, `fma` and `floor` would load libm at every start. The remainder is exact.
        (Op::FRem, _) => {
            narrowed(widened(operands[0], width).c_fmod(widened(operands[1], width)).value, width)
        }
        (Op::Fma, 16) => fused::<Half>(operands),
        (Op::Fma, 32) => fused::<Single>(operands),
        (Op::Fma, 64) => fused::<Double>(operands),
        (Op::Fma, _) => fused::<Quad>(operands),
        // A double has more than twice the precision, so rounding twice does no harm.
        (_, 16) => {
            let doubles = operands.map(|bits| narrowed(widened(bits, 16), 64));
            narrowed(widened(arithmetic(op, 64, 64, doubles), 64), 16)
        }
        (_, 32) => native!(f32),
        (_, 64) => native!(f64),
        _ => {
            let [a, b, _] = operands.map(Quad::from_bits);
            let result = match op {
                Op::FAdd => a + b,
                Op::FSub => a - b,
                Op::FMul => a * b,
                _ => a / b,
            };
            result.value.to_bits()
        }
    }
}

fn fused<F: Float>([a, b, c]: [u128; 3]) -> u128 {
    F::from_bits(a).mul_add(F::from_bits(b), F::from_bits(c)).value.to_bits()
}

fn chosen_nan(op: Op, width: u32, result_width: u32, [a, b, c]: [u128; 3], rule: NanRule) -> u128 {
    let canonical = infinity(result_width) | quiet_bit(result_width);
    let ordered = match (op, rule) {
        (_, NanRule::Canonical) => return canonical,
        (Op::Fma, NanRule::Arm) => [c, a, b],
        (Op::Fma, NanRule::PowerPc) => [a, c, b],
        _ => [a, b, c],
    };
    let mut nans = ordered.into_iter().take(op.shape().arity()).filter(|&bits| is_nan(bits, width));
    let signalling = nans.clone().find(|bits| rule == NanRule::Arm && bits & quiet_bit(width) == 0);
    let magnitudes = [a, b].map(|bits| bits & mask(width - 1));
    let is_invalid_product =
        op == Op::Fma && magnitudes.contains(&0) && magnitudes.contains(&infinity(width));
    let quiet = nans.next().filter(|_| !(rule == NanRule::Arm && is_invalid_product));
    let Some(nan) = signalling.or(quiet) else {
        return canonical | u128::from(rule == NanRule::X86) << (result_width - 1);
    };
    let payload = nan << (128 - fraction_bits(width)) >> (128 - fraction_bits(result_width));
    (nan >> (width - 1)) << (result_width - 1) | canonical | payload
}
