//! The masks of `SCHED_BARRIER` and `SCHED_GROUP_BARRIER`, which name kinds of instruction.

use rllc_mir::Instr;
use rllc_targets::amdgpu::kinds::{self, is};

use super::super::matrix::multiplies_matrices;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct SchedGroupMask: u16 {
        const ALU = 1 << 0;
        const VALU = 1 << 1;
        const SALU = 1 << 2;
        /// WMMA too.
        const MFMA = 1 << 3;
        const VMEM = 1 << 4;
        const VMEM_READ = 1 << 5;
        const VMEM_WRITE = 1 << 6;
        const DS = 1 << 7;
        const DS_READ = 1 << 8;
        const DS_WRITE = 1 << 9;
        const TRANS = 1 << 10;
    }
}

impl SchedGroupMask {
    /// The mask that is the first operand of a barrier.
    pub fn of(barrier: Instr<'_>) -> Self {
        Self::from_bits_truncate(barrier.imm(0).unwrap_or(0) as u16)
    }

    /// The kinds that must stay on their side of a `SCHED_BARRIER`, whose mask says which may cross.
    #[doc(alias = "invertSchedBarrierMask")]
    pub fn held_back(self) -> Self {
        let families = [
            (Self::ALU, Self::VALU | Self::SALU | Self::MFMA | Self::TRANS),
            (Self::VMEM, Self::VMEM_READ | Self::VMEM_WRITE),
            (Self::DS, Self::DS_READ | Self::DS_WRITE),
        ];
        let mut held = self.complement();
        for (family, members) in families {
            if self.contains(family) {
                held -= members;
            } else if self.intersects(members) {
                held -= family;
            }
        }
        held
    }
}

/// The masks that take an instruction, or every member of a bundle.
#[derive(Clone, Default)]
pub(super) struct Classes(smallvec::SmallVec<[Class; 1]>);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Class {
    kinds: SchedGroupMask,
    /// LLC-QUIRK: an access that is also an ALU instruction, such as a load into LDS, belongs to no mask that
    /// names its ALU kind, even if the mask names its kind of access too.
    excluded_by: SchedGroupMask,
}

impl Class {
    fn of(instr: Instr<'_>) -> Self {
        use SchedGroupMask as Mask;
        let (mut alu, mut kinds) = (Mask::empty(), Mask::empty());
        if instr.is_meta() {
            return Self { kinds, excluded_by: alu };
        }
        kinds.set(Mask::MFMA, multiplies_matrices(instr));
        kinds.set(Mask::TRANS, is(instr, kinds::TRANS));
        alu.set(Mask::VALU, is(instr, kinds::VALU) && kinds.is_empty());
        alu.set(Mask::SALU, is(instr, kinds::SALU));
        alu.set(Mask::ALU, !(alu | kinds).is_empty());
        for (unit, any, read, write) in [
            (kinds::VMEM, Mask::VMEM, Mask::VMEM_READ, Mask::VMEM_WRITE),
            (kinds::DS, Mask::DS, Mask::DS_READ, Mask::DS_WRITE),
        ] {
            if is(instr, unit) {
                kinds |= any;
                kinds.set(read, instr.may_load());
                kinds.set(write, instr.may_store());
            }
        }
        match instr.may_load_or_store() {
            true => Self { kinds, excluded_by: alu },
            false => Self { kinds: kinds | alu, excluded_by: Mask::empty() },
        }
    }
}

impl Classes {
    pub fn of(instr: Instr<'_>) -> Self {
        let members = instr.bundle().filter(|member| !member.is_bundle() && !member.is_debug());
        let mut classes: smallvec::SmallVec<_> = members.map(Class::of).collect();
        classes.dedup();
        Self(classes)
    }

    #[doc(alias = "canAddSU")]
    pub fn are_in(&self, mask: SchedGroupMask) -> bool {
        self.0.iter().all(|class| mask.intersects(class.kinds) && !mask.intersects(class.excluded_by))
    }
}
