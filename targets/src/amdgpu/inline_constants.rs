//! Inline constants: the operand values that need no literal after the instruction.

use std::ops::RangeInclusive;

const INTEGERS: RangeInclusive<i64> = -16..=64;

/// The inline values of one floating-point format: 0.5, 1, 2 and 4 of either sign, and 1/2π.
struct Format {
    bits: u32,
    magnitudes: [i64; 4],
    inverse_two_pi: i64,
}

const HALF: Format =
    Format { bits: 16, magnitudes: [0x3800, 0x3c00, 0x4000, 0x4400], inverse_two_pi: 0x3118 };
const BF16: Format =
    Format { bits: 16, magnitudes: [0x3f00, 0x3f80, 0x4000, 0x4080], inverse_two_pi: 0x3e22 };
const SINGLE: Format = Format {
    bits: 32,
    magnitudes: [0x3f00 << 16, 0x3f80 << 16, 0x4000 << 16, 0x4080 << 16],
    inverse_two_pi: 0x3e22_f983,
};
const DOUBLE: Format = Format {
    bits: 64,
    magnitudes: [0x3fe0 << 48, 0x3ff0 << 48, 0x4000 << 48, 0x4010 << 48],
    inverse_two_pi: 0x3fc4_5f30_6dc9_c882,
};

/// Whether a value fits in so many bits, with or without a sign.
fn fits(value: i64, bits: u32) -> bool {
    matches!(value >> (bits - 1), -1..=1)
}

impl Format {
    fn holds(&self, value: i64) -> bool {
        let magnitude = value & (i64::MAX >> (64 - self.bits));
        value == self.inverse_two_pi || fits(value, self.bits) && self.magnitudes.contains(&magnitude)
    }
}

/// Whether a value is an inline constant for a 16-bit, a 32-bit or a 64-bit operand.
pub(super) fn is_inline_constant(value: i64) -> bool {
    INTEGERS.contains(&value) || [HALF, SINGLE, DOUBLE].iter().any(|format| format.holds(value))
}

/// Whether a value is an inline constant for a 32-bit operand.
pub fn is_inline_word(value: i64) -> bool {
    let word = i64::from(value as i32);
    INTEGERS.contains(&word) || SINGLE.holds(word)
}

/// Whether a value is an inline constant for a 64-bit operand.
pub fn is_inline_double_word(value: i64) -> bool {
    INTEGERS.contains(&value) || DOUBLE.holds(value)
}

/// Whether a value may be an inline constant for an operand of under 64 bits, including a bf16 or a packed
/// 16-bit one.
pub fn is_packed_inline_constant(value: i64) -> bool {
    let (word, low, high) = (value as i32, value as i16, (value >> 16) as i16);
    let low_is_inline = is_inline_constant(low.into()) || BF16.holds(low.into());
    fits(value, 32) && (is_inline_constant(word.into()) || low_is_inline && [0, -1, low].contains(&high))
}
