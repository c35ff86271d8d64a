//! AMDGPU's `TSFlags`. An opcode's give its encoding, as in LLVM's `SIInstrFlags`, and a register class's
//! give its register files, as in `SIRCFlags`.

use rllc_mir::{Instr, RegClassId};

use super::FACTS;

pub const SALU: u64 = 1;
pub const VALU: u64 = 1 << 1;
pub const SOP2_OR_SOPC: u64 = 3 << 3;
pub const SOPK: u64 = 1 << 5;
pub const VOP1_2_OR_C: u64 = 7 << 7;
pub const VOP3: u64 = 1 << 10;
pub const VOP3P: u64 = 1 << 12;
pub const VINTRP: u64 = 1 << 13;
pub const SDWA: u64 = 1 << 14;
pub const DPP: u64 = 1 << 15;
pub const TRANS: u64 = 1 << 16;
/// MUBUF and MTBUF.
pub const BUFFER: u64 = 3 << 17;
pub const SMRD: u64 = 1 << 19;
/// MIMG, VIMAGE and VSAMPLE.
pub const IMAGE: u64 = 7 << 20;
/// EXP.
pub const EXPORT: u64 = 1 << 23;
pub const FLAT: u64 = 1 << 24;
pub const DS: u64 = 1 << 25;
pub const SPILL: u64 = 1 << 26;
/// An image instruction that loads one channel of four texels.
pub const GATHER4: u64 = 1 << 37;
/// A FLAT encoding whose address is a global one. In LLVM this is `FlatGlobal`.
#[doc(alias = "FlatGlobal")]
pub const GLOBAL: u64 = 1 << 51;
/// A FLAT encoding whose address is a private one. In LLVM this is `FlatScratch`.
#[doc(alias = "FlatScratch")]
pub const SCRATCH: u64 = 1 << 56;
pub const ATOMIC_NO_RET: u64 = 1 << 57;

/// How many registers a class's tuples are aligned to.
const ALIGNMENT_UNITS: u8 = 3;
/// The class has VGPRs. In LLVM this is `HasVGPR`.
#[doc(alias = "HasVGPR")]
pub const VECTOR_FILE: u8 = 1 << 2;
/// The class has AGPRs. In LLVM this is `HasAGPR`.
#[doc(alias = "HasAGPR")]
pub const ACCUMULATOR_FILE: u8 = 1 << 3;
/// The class has SGPRs. In LLVM this is `HasSGPR`.
#[doc(alias = "HasSGPR")]
pub const SCALAR_FILE: u8 = 1 << 4;
pub const REGISTER_FILES: u8 = VECTOR_FILE | ACCUMULATOR_FILE | SCALAR_FILE;

/// Whether an instruction's `TSFlags` have any bit of `kinds`.
#[inline]
pub fn is(instr: Instr<'_>, kinds: u64) -> bool {
    instr.desc().ts_flags() & kinds != 0
}

/// The register files that a class draws on.
#[inline]
pub fn files_of(class: RegClassId) -> u8 {
    FACTS.class_ts_flags(class) & REGISTER_FILES
}

/// Whether a class has only SGPRs. In LLVM this is `SIRegisterInfo::isSGPRClass`.
#[doc(alias = "isSGPRClass")]
#[inline]
pub fn is_scalar_class(class: RegClassId) -> bool {
    files_of(class) == SCALAR_FILE
}

/// Whether a class's tuples all start at an even register.
pub(super) fn is_aligned_class(class: RegClassId) -> bool {
    FACTS.class_ts_flags(class) & ALIGNMENT_UNITS >= 2
}
