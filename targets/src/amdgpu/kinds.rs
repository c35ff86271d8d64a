//! AMDGPU's `TSFlags`. An opcode's give its encoding, as in LLVM's `SIInstrFlags`, and a register class's
//! give its register files, as in `SIRCFlags`.

use rllc_mir::facts::TargetFacts;
use rllc_mir::{Instr, RegClassId};

use super::BLOB;
use crate::common::constants::{class_field, field_value, opcode_field};

const fn field(name: &str) -> u64 {
    opcode_field(BLOB, name)
}

pub const SALU: u64 = field("SALU");
pub const VALU: u64 = field("VALU");
pub const SOP2_OR_SOPC: u64 = field("SOP2") | field("SOPC");
pub const SOPK: u64 = field("SOPK");
pub const VOP1_2_OR_C: u64 = field("VOP1") | field("VOP2") | field("VOPC");
pub const VOP1_OR_2: u64 = field("VOP1") | field("VOP2");
pub const VOP3: u64 = field("VOP3");
pub const VOP3P: u64 = field("VOP3P");
pub const VINTRP: u64 = field("VINTRP");
pub const SDWA: u64 = field("SDWA");
pub const DPP: u64 = field("DPP");
pub const TRANS: u64 = field("TRANS");
pub const BUFFER: u64 = field("MUBUF") | field("MTBUF");
pub const SMRD: u64 = field("SMRD");
pub const IMAGE: u64 = field("MIMG") | field("VIMAGE") | field("VSAMPLE");
pub const EXPORT: u64 = field("EXP");
pub const FLAT: u64 = field("FLAT");
pub const DS: u64 = field("DS");
pub const SPILL: u64 = field("Spill");
/// An image instruction that loads one channel of four texels.
pub const GATHER4: u64 = field("Gather4");
/// A FLAT encoding whose address is a global one.
pub const GLOBAL: u64 = field("FlatGlobal");
/// A FLAT encoding whose address is a private one.
pub const SCRATCH: u64 = field("FlatScratch");
pub const ATOMIC_NO_RET: u64 = field("IsAtomicNoRet");
pub const FP_ATOMIC: u64 = field("FPAtomic");
/// Every access to vector memory.
pub const VMEM: u64 = BUFFER | IMAGE | FLAT;
/// The instructions of the matrix unit: an MFMA, or a move to or from an AGPR.
pub const MAI: u64 = field("IsMAI");
pub const DOT: u64 = field("IsDOT");
pub const WMMA: u64 = field("IsWMMA");
/// The sparse form of WMMA.
pub const SWMMAC: u64 = field("IsSWMMAC");

/// How many registers a class's tuples are aligned to.
const ALIGNMENT_UNITS: u8 = class_field(BLOB, "RegTupleAlignUnits");
pub const VECTOR_FILE: u8 = class_field(BLOB, "HasVGPR");
pub const ACCUMULATOR_FILE: u8 = class_field(BLOB, "HasAGPR");
pub const SCALAR_FILE: u8 = class_field(BLOB, "HasSGPR");
pub const REGISTER_FILES: u8 = VECTOR_FILE | ACCUMULATOR_FILE | SCALAR_FILE;

/// Whether an instruction's `TSFlags` have any bit of `kinds`.
#[inline]
pub fn is(instr: Instr<'_>, kinds: u64) -> bool {
    instr.desc().ts_flags() & kinds != 0
}

/// The register files that a class draws on.
#[inline]
pub fn files_of(facts: &TargetFacts, class: RegClassId) -> u8 {
    facts.class_ts_flags(class) & REGISTER_FILES
}

/// Whether a class has only SGPRs. In LLVM this is `SIRegisterInfo::isSGPRClass`.
#[doc(alias = "isSGPRClass")]
#[inline]
pub fn is_scalar_class(facts: &TargetFacts, class: RegClassId) -> bool {
    files_of(facts, class) == SCALAR_FILE
}

/// Whether a class's tuples all start at an even register.
pub(super) fn is_aligned_class(facts: &TargetFacts, class: RegClassId) -> bool {
    field_value(facts.class_ts_flags(class).into(), ALIGNMENT_UNITS.into()) >= 2
}
