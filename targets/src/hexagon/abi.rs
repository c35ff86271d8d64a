//! Hexagon's registers and calling convention, for running generic MIR.

use crate::semantics::{Abi, BooleanContents, Convention, Link};

registers!(hexagon: R0, R1, R2, R3, R4, R5, R29, R31);
classes!(hexagon: INTREGS);

pub(crate) fn abi() -> Abi {
    let convention = Convention {
        word_bits: 32,
        integers: &[R0, R1, R2, R3, R4, R5],
        integer_results: &[R0, R1],
        floats_overflow_to_integers: true,
        aligns_pairs: true,
        ..Convention::default()
    };
    let plain = Abi::plain(&[INTREGS], R29, Link::Register(R31), convention);
    Abi { booleans: [BooleanContents::Undefined; 2], ..plain }
}
