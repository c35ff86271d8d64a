//! The values of `--args` and `--set`.

use rllc_passes::run::Argument;

/// The most bytes of `zeros:N`.
const MAX_ZEROS: usize = 1 << 28;

pub(super) fn argument(written: &str) -> Result<Argument, String> {
    match written.trim_start().split_once(':') {
        Some(("text", text)) => Ok(Argument::Bytes(text.bytes().chain([0]).collect())),
        Some(("zeros", count)) => match count.trim().parse() {
            Ok(count @ ..=MAX_ZEROS) => Ok(Argument::Bytes(vec![0; count])),
            _ => Err(format!("`zeros:` needs a count of at most {MAX_ZEROS}")),
        },
        Some(("hex", digits)) => {
            let digit = |byte: &u8| char::from(*byte).to_digit(16);
            let byte = |pair: &[u8]| Some((digit(pair.first()?)? * 16 + digit(pair.get(1)?)?) as u8);
            let bytes: Option<Vec<u8>> = digits.trim().as_bytes().chunks(2).map(byte).collect();
            bytes
                .map(Argument::Bytes)
                .ok_or_else(|| "`hex:` needs two hexadecimal digits for each byte".to_owned())
        }
        _ => number(written.trim()).ok_or_else(|| {
            "expected an integer of at most 128 bits, a float, hex:, text: or zeros:".to_owned()
        }),
    }
}

fn number(text: &str) -> Option<Argument> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let magnitude = match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
        Some(digits) => u128::from_str_radix(digits, 16).ok()?,
        None if digits.bytes().all(|byte| byte.is_ascii_digit()) => digits.parse().ok()?,
        None => return text.parse().ok().map(Argument::Float),
    };
    let number =
        if text.starts_with('-') { 0i128.checked_sub_unsigned(magnitude)? } else { magnitude.cast_signed() };
    Some(Argument::Integer(number))
}

pub(super) fn assignment(written: &str) -> Result<(String, Argument), String> {
    match written.split_once('=') {
        Some((register, value)) if !register.trim().is_empty() => {
            Ok((register.trim().to_owned(), argument(value)?))
        }
        _ => Err("expected a register and a value, as in '$x0=5'; the quotes keep the `$` from the shell"
            .to_owned()),
    }
}
