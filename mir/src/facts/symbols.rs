//! The names that MIR gives to target flags, target indices and intrinsics.

use super::{Blob, Names, TargetFacts};

#[derive(Clone, Copy)]
struct NamedValues {
    names: Names,
    values: &'static [u32],
}

impl NamedValues {
    fn new(blob: Blob, names: &str, values: &str) -> Self {
        Self { names: blob.names(names), values: blob.table(values) }
    }

    fn iter(self) -> impl Iterator<Item = (u32, &'static str)> + Clone {
        self.values.iter().copied().zip(self.names.iter())
    }
}

/// What decides the opcode and the operands of an intrinsic in generic MIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntrinsicKind {
    pub accesses_memory: bool,
    pub is_convergent: bool,
    /// Bit N is set if parameter N is `immarg`.
    pub immediates: u64,
}

pub(super) struct Tables {
    direct_flags: NamedValues,
    bitmask_flags: NamedValues,
    mem_flags: NamedValues,
    target_indices: NamedValues,
    direct_flag_mask: &'static [u32],
    intrinsics: Names,
    intrinsic_kinds: &'static [u64],
}

impl Tables {
    pub(super) fn new(blob: Blob) -> Self {
        Self {
            direct_flags: NamedValues::new(blob, "direct-flag-names", "direct-flag"),
            bitmask_flags: NamedValues::new(blob, "bitmask-flag-names", "bitmask-flag"),
            mem_flags: NamedValues::new(blob, "memory-flag-names", "memory-flag"),
            target_indices: NamedValues::new(blob, "target-index-names", "target-index"),
            direct_flag_mask: blob.table("direct-flag-mask"),
            intrinsics: blob.names("intrinsic-names"),
            intrinsic_kinds: blob.table("intrinsic-kinds"),
        }
    }
}

impl TargetFacts {
    /// The target flags of which an operand has at most one. In LLVM this is
    /// `getSerializableDirectMachineOperandTargetFlags`.
    #[doc(alias = "getSerializableDirectMachineOperandTargetFlags")]
    pub fn direct_flags(&self) -> impl Iterator<Item = (u32, &'static str)> + Clone + use<> {
        self.symbols.direct_flags.iter()
    }

    /// The target flags that can be combined on an operand. In LLVM this is
    /// `getSerializableBitmaskMachineOperandTargetFlags`.
    #[doc(alias = "getSerializableBitmaskMachineOperandTargetFlags")]
    pub fn bitmask_flags(&self) -> impl Iterator<Item = (u32, &'static str)> + Clone + use<> {
        self.symbols.bitmask_flags.iter()
    }

    /// The bits of an operand's flags that hold the direct flag. In LLVM this is
    /// `decomposeMachineOperandsTargetFlags`.
    #[doc(alias = "decomposeMachineOperandsTargetFlags")]
    pub fn direct_flag_mask(&self) -> u32 {
        self.symbols.direct_flag_mask.first().copied().unwrap_or(0)
    }

    /// The target's flags for memory operands, each with its bit in LLVM's `MachineMemOperand::Flags`. In
    /// LLVM this is `getSerializableMachineMemOperandTargetFlags`.
    #[doc(alias = "getSerializableMachineMemOperandTargetFlags")]
    pub fn mem_flags(&self) -> impl Iterator<Item = (u32, &'static str)> + Clone + use<> {
        self.symbols.mem_flags.iter()
    }

    /// The names that a `target-index` operand may have. In LLVM this is `getSerializableTargetIndices`.
    #[doc(alias = "getSerializableTargetIndices")]
    pub fn target_indices(&self) -> impl Iterator<Item = (u32, &'static str)> + Clone + use<> {
        self.symbols.target_indices.iter()
    }

    /// The intrinsic, shared or of this target, with a name such as `llvm.trap`.
    pub fn find_intrinsic(&self, name: &str) -> Option<u32> {
        self.symbols.intrinsics.find(name).map(|index| index as u32)
    }

    /// The intrinsic whose name, with any suffixes that name its types, is `name`.
    pub fn find_overloaded_intrinsic(&self, name: &str) -> Option<u32> {
        let mut prefixes = std::iter::successors(Some(name), |name| Some(name.rsplit_once('.')?.0)).take(32);
        prefixes.find_map(|prefix| self.find_intrinsic(prefix))
    }

    /// What an intrinsic's attributes say, unless the facts file lacks that.
    pub fn intrinsic_kind(&self, intrinsic: u32) -> Option<IntrinsicKind> {
        let bits = *self.symbols.intrinsic_kinds.get(intrinsic as usize)?;
        Some(IntrinsicKind {
            accesses_memory: bits & 1 != 0,
            is_convergent: bits & 2 != 0,
            immediates: bits >> 2,
        })
    }

    /// An intrinsic's name, without `@`.
    pub fn intrinsic_name(&self, intrinsic: u32) -> &'static str {
        self.symbols.intrinsics.get(intrinsic as usize)
    }
}
