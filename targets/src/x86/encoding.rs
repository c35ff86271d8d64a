//! What an opcode's `TSFlags` say of its encoding.

use rllc_mir::facts::OpcodeDesc;

/// The `EncodingMask` field, which is 0 for the legacy encodings and otherwise says VEX, XOP or EVEX.
const ENCODING: u64 = 3 << 29;

pub(super) fn is_vex_or_later(desc: &OpcodeDesc) -> bool {
    desc.ts_flags() & ENCODING != 0
}
