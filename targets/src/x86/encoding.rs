//! What an opcode's flags say of its encoding.

use rllc_mir::facts::OpcodeDesc;

/// Zero for the encodings before VEX.
const ENCODING: u64 = 3 << 29;
const HAS_MASK: u64 = 1 << 41;
/// The elements that the mask leaves out become zero.
const ZEROES: u64 = 1 << 42;

pub(super) fn is_vex_or_later(desc: &OpcodeDesc) -> bool {
    desc.ts_flags() & ENCODING != 0
}

/// How many mask operands there are: 0 or 1.
pub(super) fn mask_operands(desc: &OpcodeDesc) -> usize {
    (desc.ts_flags() & HAS_MASK != 0).into()
}

/// Whether the elements that a mask leaves out come from the first input.
pub(super) fn merges_first_input(desc: &OpcodeDesc) -> bool {
    desc.ts_flags() & (HAS_MASK | ZEROES) == HAS_MASK
}
