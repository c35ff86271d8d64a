//! What an opcode's `TSFlags` say of its encoding.

use rllc_mir::facts::OpcodeDesc;

use super::BLOB;
use crate::common::constants::opcode_field;

/// The `EncodingMask` field, which is 0 for the legacy encodings and otherwise says VEX, XOP or EVEX.
const ENCODING: u64 = opcode_field(BLOB, "Encoding");

pub(super) fn is_vex_or_later(desc: &OpcodeDesc) -> bool {
    desc.ts_flags() & ENCODING != 0
}
