//! The immediates that say how an operand of AArch64's arithmetic is shifted or extended.

use rllc_mir::{Extension, Instr};

/// The bits of a shift's code that hold its amount. The rest hold its kind, which is 0 for a left shift.
pub(super) const SHIFT_AMOUNT: i64 = 63;

/// The constant of `ADDXri` and its like, which may be shifted left by 12.
pub(super) fn shifted_constant(instr: Instr<'_>) -> Option<i64> {
    let shift = instr.imm(3).filter(|shift| matches!(shift, 0 | 12))?;
    instr.imm(2)?.checked_mul(1 << shift)
}

/// How `ADDXrx` and its like widen their second register, and then shift it left.
#[derive(Clone, Copy)]
pub(super) struct Extend {
    kind: i64,
    pub shift: i64,
}

impl Extend {
    const UXTW: i64 = 2;
    const UXTX: i64 = 3;
    const SXTW: i64 = 6;

    pub fn of(instr: Instr<'_>) -> Option<Self> {
        instr.imm(3).map(|code| Self { kind: code >> 3, shift: code & 7 })
    }

    /// The extension, if it is `uxtw` or `sxtw`, which an addressing mode can do too.
    pub fn of_word(self) -> Option<Extension> {
        match self.kind {
            Self::UXTW => Some(Extension::Unsigned32),
            Self::SXTW => Some(Extension::Signed32),
            _ => None,
        }
    }

    /// Whether it is `uxtw` or `uxtx`.
    pub fn is_wide_and_unsigned(self) -> bool {
        matches!(self.kind, Self::UXTW | Self::UXTX)
    }
}
