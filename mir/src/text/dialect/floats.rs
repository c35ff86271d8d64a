//! The float literals of releases after the reference: a type's own bits, any decimal, infinities and NaNs.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, Round};

use crate::text::spelling;

/// Rounding a decimal takes time quadratic in its digits, and no type needs this many.
const MAX_LITERAL_BYTES: usize = 12_000;

/// The bits of a literal such as `f0x3C00`, `0.1`, `-inf` or `+snan(0x1)` in a type of the IR.
pub fn bits(ty: &str, literal: &str) -> Option<u128> {
    match ty {
        "half" => bits_in::<Half>(literal),
        "bfloat" => bits_in::<BFloat>(literal),
        "float" => bits_in::<Single>(literal),
        "double" => bits_in::<Double>(literal),
        "x86_fp80" => bits_in::<X87DoubleExtended>(literal),
        "fp128" => bits_in::<Quad>(literal),
        "ppc_fp128" => bits_in::<DoubleDouble>(literal),
        _ => None,
    }
}

fn hexadecimal(digits: &str) -> Option<u128> {
    u128::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

fn bits_in<F: Float>(literal: &str) -> Option<u128> {
    if let Some(digits) = literal.strip_prefix("f0x") {
        return hexadecimal(digits)
            .filter(|bits| bits.checked_shr(F::BITS as u32).is_none_or(|rest| rest == 0));
    }
    let magnitude = literal.strip_prefix(['+', '-']).unwrap_or(literal);
    let is_signed = magnitude.len() < literal.len();
    let payload =
        |kind: &str| hexadecimal(magnitude.strip_prefix(kind)?.strip_prefix("(0x")?.strip_suffix(')')?);
    let value = if magnitude.starts_with(|first: char| first.is_ascii_digit()) {
        let is_float = magnitude.contains('.') && magnitude.len() <= MAX_LITERAL_BYTES;
        F::from_str_r(Some(magnitude).filter(|_| is_float)?, Round::NearestTiesToEven).ok()?.value
    } else if !is_signed {
        return None;
    } else if magnitude == "inf" {
        F::INFINITY
    } else if magnitude == "qnan" {
        F::qnan(None)
    } else if let Some(payload) = payload("nan") {
        F::qnan(Some(payload))
    } else {
        F::snan(Some(payload("snan")?))
    };
    Some(if literal.starts_with('-') { -value } else { value }.to_bits())
}

/// The type and the value as the reference prints them.
pub(crate) fn reference_spelling(ty: &str, literal: &str) -> Option<String> {
    let bits = bits(ty, literal)?;
    let (low, high) = (bits as u64, (bits >> 64) as u64);
    let value = match ty {
        "half" => format!("0xH{low:04X}"),
        "bfloat" => format!("0xR{low:04X}"),
        "float" => format!("0x{:X}", widened(low as u32)),
        "double" => format!("0x{low:X}"),
        "x86_fp80" => format!("0xK{bits:020X}"),
        "fp128" => format!("0xL{low:016X}{high:016X}"),
        _ => format!("0xM{low:016X}{high:016X}"),
    };
    spelling::float_constant(ty, &value)
}

/// The bits of the `double` by which the reference writes a `float`. A signalling NaN stays one.
fn widened(single: u32) -> u64 {
    let value = f32::from_bits(single);
    if value.is_nan() {
        u64::from(single >> 31) << 63 | 0x7ff << 52 | u64::from(single & 0x7f_ffff) << 29
    } else {
        f64::from(value).to_bits()
    }
}

#[cfg(test)]
#[rstest::rstest]
#[case("float", "f0x40490FDB", Some("float 0x400921FB60000000"))]
#[case("half", "f0x0001", Some("half 0xH0001"))]
#[case("half", "f0x10000", None)]
#[case("float", "0.1", Some("float 0x3FB99999A0000000"))]
#[case("half", "0.1", Some("half 0xH2E66"))]
#[case("bfloat", "-1.5", Some("bfloat 0xRBFC0"))]
#[case("double", "f0x4000000000000000", Some("double 2.000000e+00"))]
#[case("double", "-inf", Some("double 0xFFF0000000000000"))]
#[case("double", "inf", None)]
#[case("float", "+qnan", Some("float 0x7FF8000000000000"))]
#[case("float", "-nan(0x1)", Some("float 0xFFF8000020000000"))]
#[case("float", "+snan(0x1)", Some("float 0x7FF0000020000000"))]
#[case("x86_fp80", "1.0", Some("x86_fp80 0xK3FFF8000000000000000"))]
#[case("fp128", "1.0", Some("fp128 0xL00000000000000003FFF000000000000"))]
#[case("ppc_fp128", "1.0", Some("ppc_fp128 0xM3FF00000000000000000000000000000"))]
#[case("float", "1", None)]
fn a_newer_literal_has_a_twin(#[case] ty: &str, #[case] literal: &str, #[case] twin: Option<&str>) {
    assert_eq!(reference_spelling(ty, literal).as_deref(), twin);
}
