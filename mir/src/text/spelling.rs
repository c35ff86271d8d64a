//! llc's spelling of names and constants, which people may write in other ways.

use std::borrow::Cow;
use std::fmt::Write;

/// The bytes of a text, with `\\` and `\XX` resolved.
pub fn unescaped_bytes(text: &str) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
    while let Some((&first, tail)) = rest.split_first() {
        let (byte, tail) = match (first, tail) {
            (b'\\', [b'\\', after @ ..]) => (first, after),
            (b'\\', [high, low, after @ ..]) => match digit(*high).zip(digit(*low)) {
                Some((high, low)) => ((high * 16 + low) as u8, after),
                None => (first, tail),
            },
            _ => (first, tail),
        };
        bytes.push(byte);
        rest = tail;
    }
    bytes
}

fn inside_quotes(written: &str) -> Option<&str> {
    written.strip_prefix('"')?.strip_suffix('"')
}

/// The text that a name stands for, with its quotes and escapes undone.
#[inline]
pub fn unquoted(written: &str) -> Cow<'_, str> {
    match inside_quotes(written) {
        Some(text) if text.contains('\\') => {
            String::from_utf8_lossy(&unescaped_bytes(text)).into_owned().into()
        }
        text => text.unwrap_or(written).into(),
    }
}

fn is_plain(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_'))
}

/// A name as it stands after a sigil: in quotes and escaped, unless it is plain.
pub fn quoted_if_needed(name: &[u8]) -> String {
    let mut text = String::with_capacity(name.len() + 2);
    let quote = if is_plain(name) { "" } else { "\"" };
    text.push_str(quote);
    for &byte in name {
        let _ = match byte {
            b'\\' => write!(text, "\\\\"),
            b' '..0x7f if byte != b'"' => write!(text, "{}", char::from(byte)),
            _ => write!(text, "\\{byte:02X}"),
        };
    }
    text + quote
}

/// Whether a name is the slot number of an unnamed value or block.
#[inline]
pub fn is_slot(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}

/// A name as written after a sigil, respelled as llc prints it.
#[inline]
pub fn name(written: &str) -> Cow<'_, str> {
    if is_slot(written) || is_plain(written.as_bytes()) {
        written.into()
    } else {
        quoted_if_needed(&inside_quotes(written).map_or_else(|| written.into(), unescaped_bytes)).into()
    }
}

/// An integer constant of the IR, such as `i8 255`, as llc prints it: `i8 -1`.
pub fn integer_constant(bits: u32, value: &str) -> Option<String> {
    let digits = value.strip_prefix('-').unwrap_or(value);
    let number = match value {
        "true" | "false" if bits == 1 => i128::from(value == "true"),
        _ if bits == 0 || digits.is_empty() || !is_slot(digits) => return None,
        _ => match value.parse::<i128>().or_else(|_| value.parse::<u128>().map(|wide| wide as i128)) {
            Ok(number) if bits <= 128 => number << (128 - bits) >> (128 - bits),
            _ => return Some(format!("i{bits} {value}")),
        },
    };
    Some(if bits == 1 { format!("i1 {}", number != 0) } else { format!("i{bits} {number}") })
}

/// A floating-point constant of the IR as llc prints it, unless the type cannot hold the value exactly.
pub fn float_constant(ty: &str, value: &str) -> Option<String> {
    let number = match value.strip_prefix("0x") {
        Some(rest) if rest.starts_with(['H', 'R', 'K', 'L', 'M']) => {
            let width = if rest.starts_with(['H', 'R']) { 4 } else { 0 };
            return Some(format!("{ty} 0x{}{:0>width$}", &rest[..1], rest[1..].to_ascii_uppercase()));
        }
        Some(digits) => f64::from_bits(u64::from_str_radix(digits, 16).ok()?),
        None => value.parse().ok().filter(|_| value.contains('.'))?,
    };
    let single = number as f32;
    let fits_single = f64::from(single) == number || number.is_nan();
    match ty {
        "half" => Some(format!("half 0xH{:04X}", half_bits(number)?)),
        "bfloat" if fits_single && single.to_bits() & 0xffff == 0 => {
            Some(format!("bfloat 0xR{:04X}", single.to_bits() >> 16))
        }
        "float" if fits_single => Some(format!("float {}", shortest_exact(number))),
        "double" => Some(format!("double {}", shortest_exact(number))),
        _ => None,
    }
}

/// Six significant digits in `%e` form if they read back exactly, else the bits.
fn shortest_exact(number: f64) -> String {
    let decimal = format!("{:.5e}", cut_short(number));
    match decimal.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((digits, exponent)) if decimal.parse() == Ok(number) => format!("{digits}0e{exponent:+03}"),
        _ => format!("0x{:X}", number.to_bits()),
    }
}

// LLC-QUIRK: before llc rounds a constant to six digits, it truncates the exact decimal digits to about 20
// bits. If that leaves no seventh digit, a value just below a round one, such as 0.000001, prints in
// hexadecimal.
fn cut_short(number: f64) -> f64 {
    let exact = format!("{:.1100}", number.abs());
    let Some((whole, fraction)) = exact.split_once('.').filter(|_| number != 0.0) else { return number };
    let fraction = fraction.trim_end_matches('0');
    // The digits as an integer are the number times 8ⁿ times 1.25ⁿ. `log2` would load libm at every start.
    let places = fraction.len() as i32;
    let bits = (binary_exponent(number * 1.25f64.powi(places)) + 3 * places + 1).max(0) as usize;
    let (digits, dropped) = (format!("{whole}{fraction}"), bits.saturating_sub(20) * 59 / 196);
    let kept = &digits[..digits.len().saturating_sub(dropped)];
    format!("{kept}e{}", dropped as i64 - fraction.len() as i64)
        .parse()
        .map_or(number, |cut: f64| cut.copysign(number))
}

fn binary_exponent(number: f64) -> i32 {
    (number.abs().to_bits() >> 52) as i32 - 1023
}

fn half_bits(number: f64) -> Option<u16> {
    let sign = u16::from(number.is_sign_negative()) << 15;
    if !number.is_finite() {
        return Some(sign | 0x7c00 | (number.to_bits() >> 42) as u16 & 0x3ff);
    }
    let exponent = binary_exponent(number).max(-14);
    let significand = number.abs() * 2f64.powi(10 - exponent);
    (exponent <= 15 && significand.fract() == 0.0)
        .then(|| sign | ((((exponent + 14) as u16) << 10) + significand as u16))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("\"plain\"", "plain")]
    #[case("a$b", "\"a$b\"")]
    #[case("12", "12")]
    #[case("\"12\"", "\"12\"")]
    #[case("\"é\\5C\\0a\"", "\"\\C3\\A9\\\\\\0A\"")]
    fn names(#[case] written: &str, #[case] printed: &str) {
        assert_eq!(name(written), printed);
    }

    #[rstest]
    #[case(8, "255", Some("i8 -1"))]
    #[case(1, "1", Some("i1 true"))]
    #[case(64, "18446744073709551615", Some("i64 -1"))]
    #[case(32, "true", None)]
    fn integers(#[case] bits: u32, #[case] value: &str, #[case] printed: Option<&str>) {
        assert_eq!(integer_constant(bits, value).as_deref(), printed);
    }

    #[rstest]
    #[case("float", "2.0", Some("float 2.000000e+00"))]
    #[case("double", "0x3FE0000000000000", Some("double 5.000000e-01"))]
    #[case("double", "0.1234567", Some("double 0x3FBF9ADBB8F8DA72"))]
    #[case("double", "0.000001", Some("double 0x3EB0C6F7A0B5ED8D"))]
    #[case("double", "0.3", Some("double 3.000000e-01"))]
    #[case("float", "0.1", None)]
    #[case("half", "4.0", Some("half 0xH4400"))]
    #[case("half", "-0.0", Some("half 0xH8000"))]
    fn floats(#[case] ty: &str, #[case] value: &str, #[case] printed: Option<&str>) {
        assert_eq!(float_constant(ty, value).as_deref(), printed);
    }
}
