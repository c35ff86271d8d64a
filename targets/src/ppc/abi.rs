//! PowerPC's registers and ELF calling conventions, as the interpreter needs them.

use rllc_mir::subtarget::Subtarget;

use crate::semantics::{Abi, Convention, Link, NanRule};

registers!(ppc: R1, R3, R4, R5, R6, R7, R8, R9, R10, X1, X3, X4, X5, X6, X7, X8, X9, X10, LR, LR8, ZERO, ZERO8);
registers!(ppc: F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12, F13);
classes!(ppc: G8RC, VSRC, CRRC);

pub(crate) fn abi(subtarget: &Subtarget) -> Abi {
    let triple = subtarget.triple();
    let shared =
        Convention { float_result: Some(F1), holds_floats_as_doubles: true, ..Convention::default() };
    let plain = if triple.is_64_bit() {
        let convention = Convention {
            word_bits: 64,
            integers: &[X3, X4, X5, X6, X7, X8, X9, X10],
            floats: &[F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12, F13],
            integer_results: &[X3, X4],
            // The linkage area, then a slot for each argument register.
            first_stack_offset: if triple.is_big_endian() { 48 + 64 } else { 32 + 64 },
            floats_shadow_integers: true,
            ..shared
        };
        Abi { red_zone: 288, ..Abi::plain(&[G8RC, VSRC, CRRC], X1, Link::Register(LR8), convention) }
    } else {
        let convention = Convention {
            word_bits: 32,
            integers: &[R3, R4, R5, R6, R7, R8, R9, R10],
            floats: &[F1, F2, F3, F4, F5, F6, F7, F8],
            integer_results: &[R3, R4],
            first_stack_offset: 8,
            aligns_pairs: true,
            ..shared
        };
        Abi::plain(&[G8RC, VSRC, CRRC], R1, Link::Register(LR), convention)
    };
    Abi { zero_registers: &[ZERO, ZERO8], nans: NanRule::PowerPc, ..plain }
}
