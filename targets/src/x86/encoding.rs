//! What an opcode's flags say of its encoding.

use rllc_mir::facts::OpcodeDesc;

/// Zero for the encodings before VEX.
const ENCODING: u64 = 3 << 29;

pub(super) fn is_vex_or_later(desc: &OpcodeDesc) -> bool {
    desc.ts_flags() & ENCODING != 0
}
