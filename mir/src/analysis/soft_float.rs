//! Positive floating point with 64 significant bits.
//!
//! Passes compare frequencies that differ only by rounding, so `f64` would break ties unlike llc.

use std::ops::{Div, Mul};

/// `digits × 2^exponent`, with the top bit of `digits` set. Results round half up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SoftFloat {
    exponent: i64,
    digits: u64,
}

impl SoftFloat {
    pub(super) const fn power_of_two(exponent: i64) -> Self {
        Self { exponent: exponent - 63, digits: 1 << 63 }
    }

    /// The share of the whole that a mass stands for: `(mass + 1) / 2^64`, so never zero.
    pub(super) fn from_mass(mass: u64) -> Self {
        Self::rounded(u128::from(mass) + 1, -64)
    }

    fn rounded(digits: u128, exponent: i64) -> Self {
        let shift = digits.leading_zeros();
        let (wide, exponent) = (digits << shift, exponent + 64 - i64::from(shift));
        match ((wide >> 64) as u64).checked_add((wide >> 63) as u64 & 1) {
            Some(digits) => Self { exponent, digits },
            None => Self::power_of_two(exponent + 64),
        }
    }

    /// Rounds down, and saturates.
    pub(super) fn to_integer(self) -> u64 {
        match self.exponent {
            1.. => u64::MAX,
            ..=-64 => 0,
            exponent => self.digits >> -exponent,
        }
    }
}

impl Mul for SoftFloat {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::rounded(u128::from(self.digits) * u128::from(other.digits), self.exponent + other.exponent)
    }
}

impl Div for SoftFloat {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let (dividend, divisor) = (u128::from(self.digits) << 64, u128::from(other.digits));
        // One more bit, so that there is always one to round by.
        let quotient = (dividend / divisor) * 2 + (dividend % divisor) * 2 / divisor;
        Self::rounded(quotient, self.exponent - other.exponent - 65)
    }
}
