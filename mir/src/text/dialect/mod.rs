//! How other releases of LLVM spell MIR. The IR always holds what LLVM 22, the reference, would write.
//!
//! [`CHANGES`] lists every difference, and a new release adds rows to it. A name that the table lists is
//! read without a warning.

pub mod asm_words;
pub mod floats;
pub(crate) mod keys;

use Change::*;

/// The major version of a release of LLVM.
pub type Release = u32;

/// The oldest release whose MIR the table describes.
pub const OLDEST: Release = 19;
/// The release that the built-in facts and the passes follow.
pub const REFERENCE: Release = 22;
/// Trunk and its forks.
const NEXT: Release = 23;

/// One difference between a release and the one before. A key is named with the key that it stands under,
/// which is empty at the top of a header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Key(&'static str, &'static str),
    /// The parent key, the old name and the new name.
    RenamedKey(&'static str, &'static str, &'static str),
    /// A key of `frameInfo` that held one block, and now holds a list of points.
    PointList(&'static str),
    InstrFlag(&'static str),
    BlockAttribute(&'static str),
    /// A generic opcode that is no terminator. It is opaque unless the facts describe it.
    GenericOpcode(&'static str),
    /// The old name and the new name.
    RenamedOpcode(&'static str, &'static str),
    /// The old name and the new name.
    RenamedPass(&'static str, &'static str),
    CfiDirective(&'static str),
    /// A kind of metadata in a memory operand.
    AccessMetadata(&'static str),
    /// How a comment after an operand starts.
    OperandComment(&'static str),
    /// A spelling that needs code, which is named beside the row.
    Syntax(&'static str),
}

const INFO: &str = "machineFunctionInfo";

/// Each change, with the first release that has it.
pub const CHANGES: &[(Release, Change)] = &[
    (20, Key("", "noPhis")),
    (20, Key("", "isSSA")),
    (20, Key("", "noVRegs")),
    (20, Key("", "hasFakeUses")),
    (20, Key("", "calledGlobals")),
    (20, Key("registers", "flags")),
    (20, Key(INFO, "hasInitWholeWave")),
    (20, Key(INFO, "maxMemoryClusterDWords")),
    (20, Key(INFO, "spillPhysVGPRs")),
    (21, RenamedKey("", "hasEHCatchret", "hasEHContTarget")),
    (21, Key(INFO, "dynamicVGPRBlockSize")),
    (21, Key(INFO, "scratchReservedForDynamicVGPRs")),
    (21, Key(INFO, "stackSizeSVE")),
    (22, RenamedKey(INFO, "stackSizeSVE", "stackSizeZPR")),
    (22, PointList("savePoint")),
    (22, PointList("restorePoint")),
    (22, Key("callSites", "calleeTypeIds")),
    (22, Key(INFO, "stackSizePPR")),
    (22, Key(INFO, "hasStackFrame")),
    (22, Key(INFO, "hasStreamingModeChanges")),
    (22, Key(INFO, "stackAlignBaseReg")),
    (22, Key(INFO, "numWaveDispatchSGPRs")),
    (22, Key(INFO, "numWaveDispatchVGPRs")),
    (22, Key(INFO, "numKernargPreloadSGPRs")),
    (22, Key(INFO, "isWholeWaveFunction")),
    (NEXT, Key("", "prefetch-targets")),
    (NEXT, Key("frameInfo", "framePointerPolicy")),
    (NEXT, Key("registers", "split-from")),
    (NEXT, Key("registers", "assigned-phys")),
    (NEXT, InstrFlag("lr-split")),
    (NEXT, InstrFlag("nonnull")),
    (NEXT, InstrFlag("bb-prolog")),
    (NEXT, BlockAttribute("cleanup-funclet-entry")),
    (NEXT, BlockAttribute("ehcont-target")),
    (NEXT, BlockAttribute("max-bytes-for-alignment")),
    (NEXT, GenericOpcode("G_CTLS")),
    (NEXT, GenericOpcode("G_CLMUL")),
    (NEXT, GenericOpcode("G_CLMULH")),
    (NEXT, GenericOpcode("G_CLMULR")),
    (NEXT, GenericOpcode("G_FPEXTLOAD")),
    (NEXT, GenericOpcode("G_FPTRUNCSTORE")),
    (NEXT, GenericOpcode("G_MEMSET_INLINE")),
    (NEXT, GenericOpcode("G_STRICT_FCMP")),
    (NEXT, GenericOpcode("G_STRICT_FCMPS")),
    (NEXT, RenamedOpcode("G_CTLZ_ZERO_UNDEF", "G_CTLZ_ZERO_POISON")),
    (NEXT, RenamedOpcode("G_CTTZ_ZERO_UNDEF", "G_CTTZ_ZERO_POISON")),
    (NEXT, RenamedPass("irtranslator", "ir-translator")),
    (NEXT, RenamedPass("prologepilog", "prolog-epilog")),
    (NEXT, RenamedPass("regbankselect", "reg-bank-select")),
    (NEXT, CfiDirective("llvm_register_pair")),
    (NEXT, CfiDirective("llvm_vector_registers")),
    (NEXT, CfiDirective("llvm_vector_offset")),
    (NEXT, CfiDirective("llvm_vector_register_mask")),
    (NEXT, CfiDirective("llvm_set_ra_state")),
    (NEXT, AccessMetadata("!mem.cache_hint")),
    (NEXT, OperandComment("vl ")),
    (NEXT, OperandComment("frm=")),
    (NEXT, Syntax("typed scalars, such as i32 and f32")), // ScalarKind
    (NEXT, Syntax("float literals, such as f0x3C00 and +inf")), // floats
    (NEXT, Syntax("inline assembly's flags and groups in words")), // asm_words
    (NEXT, Syntax("SUBREG_TO_REG without its number")),   // read::respelled
    (NEXT, Syntax("quoted names of blocks")),             // read::blocks
    (NEXT, Syntax("elementwise-atomic accesses")),        // MemFlags::ELEMENTWISE_ATOMIC
    (NEXT, Syntax("AMDGPU's wait masks in words")),       // TargetSyntax::read_immediate
    (NEXT, Syntax("AMDGPU triples that hold the CPU")),   // Triple::implied_cpu
];

/// The names that `pick` finds in the table's rows.
pub(crate) fn listed(
    pick: impl Fn(Change) -> Option<&'static str> + Clone,
) -> impl Iterator<Item = &'static str> + Clone {
    CHANGES.iter().filter_map(move |&(_, change)| pick(change))
}

/// The reference's name for a pass that a later release has renamed, or else `name`.
pub fn reference_pass_name(name: &str) -> &str {
    for &(_, change) in CHANGES {
        if let RenamedPass(old, new) = change
            && new == name
        {
            return old;
        }
    }
    name
}
