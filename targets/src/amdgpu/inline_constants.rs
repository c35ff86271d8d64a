//! The constants that an encoding holds inline.

/// Whether a value needs no literal word after the instruction, at one of the widths.
pub fn is_inline_constant(value: i64) -> bool {
    // 0.5, 1, 2 and 4 of either sign, and 1/2π.
    let is_listed = |sign: u32, fraction: u32, half: i64, inverse_two_pi: i64| {
        let magnitude = value & ((1u64 << sign) - 1) as i64;
        let fits = sign == 63 || matches!(value >> sign, -1..=1);
        value == inverse_two_pi || fits && (0..4).any(|doublings| magnitude == half + (doublings << fraction))
    };
    (-16..=64).contains(&value)
        || is_listed(15, 10, 0x3800, 0x3118)
        || is_listed(31, 23, 0x3f00_0000, 0x3e22_f983)
        || is_listed(63, 52, 0x3fe0_0000_0000_0000, 0x3fc4_5f30_6dc9_c882)
}

/// Whether a value may be inline in an operand of fewer than 64 bits, of brain floats or of packed halves.
pub fn is_packed_inline_constant(value: i64) -> bool {
    let is_half = |half: i16| {
        is_inline_constant(half.into()) || is_inline_constant(i64::from(half) << 16) || half == 0x3e22
    };
    let (low, high) = (value as i16, (value >> 16) as i16);
    let fits_word = matches!(value >> 31, -1..=1);
    fits_word && is_inline_constant((value as i32).into())
        || fits_word && is_half(low) && (high == 0 || high == -1 || high == low)
}
