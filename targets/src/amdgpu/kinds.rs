//! The bits of an opcode's flags that say what kind of instruction it is, and those of a class's
//! that say which register files it draws on.

use rllc_mir::{Instr, RegClassId};

use super::FACTS;

pub const SALU: u64 = 1;
pub const VALU: u64 = 1 << 1;
/// SOP2 and SOPC.
pub const SOP2_OR_SOPC: u64 = 3 << 3;
/// SOPK.
pub const SOPK: u64 = 1 << 5;
/// VOP1, VOP2 and VOPC.
pub const VOP1_2_OR_C: u64 = 7 << 7;
/// VOP3.
pub const VOP3: u64 = 1 << 10;
/// VOP3P.
pub const VOP3P: u64 = 1 << 12;
pub const VINTRP: u64 = 1 << 13;
/// SDWA.
pub const SDWA: u64 = 1 << 14;
/// DPP.
pub const DPP: u64 = 1 << 15;
pub const TRANS: u64 = 1 << 16;
pub const BUFFER: u64 = 3 << 17;
pub const SMRD: u64 = 1 << 19;
pub const IMAGE: u64 = 7 << 20;
pub const EXPORT: u64 = 1 << 23;
pub const FLAT: u64 = 1 << 24;
pub const DS: u64 = 1 << 25;
pub const SPILL: u64 = 1 << 26;
/// Of images: one channel of four texels is loaded.
pub const GATHER4: u64 = 1 << 37;
/// Of flat accesses: the address is a global one.
pub const GLOBAL: u64 = 1 << 51;
/// Of flat accesses: the address is a private one.
pub const SCRATCH: u64 = 1 << 56;
pub const ATOMIC_NO_RET: u64 = 1 << 57;

/// How many registers a class's tuples are aligned to.
const ALIGNMENT_UNITS: u8 = 3;
pub const VECTOR_FILE: u8 = 1 << 2;
pub const ACCUMULATOR_FILE: u8 = 1 << 3;
pub const SCALAR_FILE: u8 = 1 << 4;
pub const REGISTER_FILES: u8 = VECTOR_FILE | ACCUMULATOR_FILE | SCALAR_FILE;

/// Whether an instruction is of any of `kinds`.
#[inline]
pub fn is(instr: Instr<'_>, kinds: u64) -> bool {
    instr.desc().ts_flags() & kinds != 0
}

/// The register files that a class draws on.
#[inline]
pub fn files_of(class: RegClassId) -> u8 {
    FACTS.class_ts_flags(class) & REGISTER_FILES
}

/// Whether a class has only scalar registers.
#[inline]
pub fn is_scalar_class(class: RegClassId) -> bool {
    files_of(class) == SCALAR_FILE
}

/// Whether a class's tuples all start at an even register.
pub(super) fn is_aligned_class(class: RegClassId) -> bool {
    FACTS.class_ts_flags(class) & ALIGNMENT_UNITS >= 2
}
