//! Lanai's registers and the convention of its `inreg` arguments, for running generic MIR.

use crate::semantics::{Abi, BooleanContents, Convention, Link};

registers!(lanai: R0, R6, R7, R18, R19, RV, R9, SP, RCA);

pub(crate) fn abi() -> Abi {
    let convention = Convention {
        word_bits: 32,
        integers: &[R6, R7, R18, R19],
        integer_results: &[RV, R9],
        floats_overflow_to_integers: true,
        ..Convention::default()
    };
    // No class is architectural, so that a second name such as `$rv` is a tuple of the one register `$r8`.
    let plain = Abi::plain(&[], SP, Link::Register(RCA), convention);
    Abi { zero_registers: &[R0], booleans: [BooleanContents::ZeroOrOne, BooleanContents::Undefined], ..plain }
}
