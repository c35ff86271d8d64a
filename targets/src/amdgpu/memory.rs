//! AMDGPU's memory queries.

use rllc_mir::{
    AccessRelation, BaseOffsetWidth, Cluster, Footprint, Instr, MemAccess, MemSize, MemoryHooks, NoAnswer,
    Overlap, PhysReg, StackSlotAccess,
};

use super::addressing::{has_scale_offset, is_private, is_sum, is_swizzled, same_generic_mode, same_soffset};
use super::function_info::{DEFAULT_CLUSTER_DWORDS, Info};
use super::{Amdgpu, address_spaces, kinds};
use crate::common::memory::{self, AccessFlags, MemAccessDesc, OperandIdx};

registers!(amdgpu: SGPR_NULL);
features!(amdgpu: GFX8_INSTS);

const DWORD_BYTES: u8 = 4;
/// Four components of 32 bits.
const WIDEST_FORMAT_BYTES: u16 = 16;

/// The encodings that `areMemAccessesTriviallyDisjoint` tells apart. `Buffer` is MUBUF and MTBUF.
#[derive(Clone, Copy, PartialEq, Eq)]
enum AccessKind {
    Ds,
    Buffer,
    Smrd,
    Flat,
    Global,
    Scratch,
    Image,
    Other,
}

fn access_kind(instr: Instr<'_>) -> AccessKind {
    let by_flags = [
        (kinds::DS, AccessKind::Ds),
        (kinds::BUFFER, AccessKind::Buffer),
        (kinds::SMRD, AccessKind::Smrd),
        (kinds::GLOBAL, AccessKind::Global),
        (kinds::SCRATCH, AccessKind::Scratch),
        (kinds::FLAT, AccessKind::Flat),
        (kinds::IMAGE, AccessKind::Image),
    ];
    by_flags
        .into_iter()
        .find(|&(kind, _)| kinds::is(instr, kind))
        .map_or(AccessKind::Other, |(_, access_kind)| access_kind)
}

/// Before gfx8, an SMRD offset counts dwords.
fn for_generation(instr: Instr<'_>, mut desc: MemAccessDesc) -> MemAccessDesc {
    if access_kind(instr) == AccessKind::Smrd && !instr.subtarget().has(GFX8_INSTS) {
        desc.offset_factor = DWORD_BYTES.into();
    }
    desc
}

// LLC-QUIRK: LLVM answers for a `DS_READ2` or `DS_WRITE2` whose two offsets are consecutive, even in the
// `ST64` forms, where the halves are 64 elements apart.
fn ds_pair_base_offset(instr: Instr<'_>, desc: &MemAccessDesc) -> Option<BaseOffsetWidth> {
    let slot = |position: OperandIdx| u8::try_from(instr.imm(position.get()?)?).ok();
    let follows = slot(desc.offset)?.checked_add(1) == Some(slot(desc.second_offset)?);
    memory::base_offset_width(instr, &MemAccessDesc { in_llvm_view: desc.width.try_into().ok()?, ..*desc })
        .filter(|_| follows)
}

fn has_access_flag(instr: Instr<'_>, flags: AccessFlags) -> bool {
    MemAccessDesc::find(instr).is_some_and(|desc| desc.is(flags))
}

/// Whether equal bases add the same to both addresses, so that only the offsets tell them apart.
fn scale_alike(a: Instr<'_>, b: Instr<'_>) -> bool {
    let scale = |instr| MemAccessDesc::find(instr).filter(|_| has_scale_offset(instr)).map(|desc| desc.width);
    scale(a) == scale(b) && (!is_swizzled(a) && !is_swizzled(b) || same_soffset(a, b))
}

impl Amdgpu {
    fn offsets_are_apart(&self, a: Instr<'_>, b: Instr<'_>) -> bool {
        // `base_offset_width` gives the data register's width, so LLVM takes the `MachineMemOperand`'s here.
        // That too may be less than the bytes that are touched, so it is raised to the opcode's width.
        let with_mmo_width = |instr: Instr<'_>| {
            let [mmo] = instr.mem_operands() else { return None };
            let mut view = self.base_offset_width(instr)?;
            let desc = MemAccessDesc::find(instr)?;
            let least = match (desc.is(AccessFlags::DERIVED), access_kind(instr)) {
                (false, _) => desc.width,
                // A format conversion hides the width, but the access still starts at the sum of its
                // operands.
                (true, AccessKind::Buffer) => WIDEST_FORMAT_BYTES,
                (true, _) => return None,
            };
            view.width =
                mmo.size().map(|size| MemSize { bytes: size.bytes.max(least.into()), scalable: false });
            Some(view)
        };
        let is_pair =
            |instr| MemAccessDesc::find(instr).is_some_and(|desc| desc.second_offset != OperandIdx::NONE);
        memory::offsets_do_not_overlap(a, b, with_mmo_width)
            && self.combine_bases_alike(a, b)
            && scale_alike(a, b)
            && (!is_pair(a) && !is_pair(b)
                || AccessRelation::between(a, b, |_, _| true).overlap != Overlap::Certain)
    }
}

impl MemoryHooks for Amdgpu {
    fn mem_access(&self, instr: Instr<'_>) -> Result<MemAccess, NoAnswer> {
        let desc = for_generation(instr, *MemAccessDesc::of(instr)?);
        let mut access = memory::describe(instr, &desc, &[PhysReg::NONE, SGPR_NULL])?;
        if desc.selector.get().map_or(Ok(0), |gds| memory::immediate(instr, gds))? != 0 {
            access.address_space = Some(address_spaces::REGION);
        }
        if let Footprint::Halves { second_offset } = access.footprint
            && second_offset - access.offset == i64::from(desc.width / 2)
        {
            access.footprint = Footprint::Whole;
        }
        if !is_sum(instr) {
            access.footprint = Footprint::Derived;
        }
        Ok(access)
    }

    fn base_offset_width(&self, instr: Instr<'_>) -> Option<BaseOffsetWidth> {
        let desc = for_generation(instr, *MemAccessDesc::find(instr)?);
        if desc.second_offset != OperandIdx::NONE {
            return ds_pair_base_offset(instr, &desc);
        }
        let mut view = memory::base_offset_width(instr, &desc)?;
        // LLC-QUIRK: LLVM leaves a frame index out of the bases of a MUBUF or MTBUF access.
        if access_kind(instr) == AccessKind::Buffer {
            view.bases =
                view.bases.iter().copied().filter(|&position| instr.reg(position).is_some()).collect();
        }
        Some(view)
    }

    fn trivially_disjoint(&self, a: Instr<'_>, b: Instr<'_>) -> bool {
        use AccessKind::{Buffer, Ds, Flat, Global, Image, Other, Scratch, Smrd};
        let is_plain =
            |instr: Instr<'_>| !instr.is_bundle() && !has_access_flag(instr, AccessFlags::TOUCHES_MORE);
        if !is_plain(a) || !is_plain(b) {
            return false;
        }
        // LLC-QUIRK: LLVM's answer depends on the order of the two accesses, and so do the scheduler's
        // dependences.
        match (access_kind(a), access_kind(b)) {
            (Global, Scratch) | (Scratch, Global) => true,
            (Flat | Global | Scratch, Flat | Global | Scratch)
            | (Ds, Ds)
            | (Buffer, Buffer)
            | (Smrd, Smrd) => self.offsets_are_apart(a, b),
            // Generic accesses and inline assembly may reach any memory.
            (Ds | Buffer | Smrd, Other) => has_access_flag(b, AccessFlags::NO_ACCESS),
            (Ds, other) => other != Flat,
            (Buffer, Scratch) => !is_private(a),
            (Smrd, Scratch) => !has_access_flag(a, AccessFlags::DERIVED),
            (Buffer | Smrd, other) => matches!(other, Ds | Image),
            _ => false,
        }
    }

    fn should_cluster(&self, first: Instr<'_>, second: Instr<'_>, cluster: Cluster) -> bool {
        let (Some(x), Some(y)) = (self.base_offset_width(first), self.base_offset_width(second)) else {
            return false;
        };
        let limit = match (x.bases.first(), y.bases.first()) {
            (Some(&a), Some(&b)) if memory::same_base_pointer(first, a, second, b, cluster) => first
                .function()
                .info::<Info>()
                .map_or(DEFAULT_CLUSTER_DWORDS, |info| info.max_memory_cluster_dwords),
            (None, None) => DEFAULT_CLUSTER_DWORDS,
            _ => return false,
        };
        // Each access fills whole registers, and too many at once would cost occupancy.
        let accesses = u64::from(cluster.accesses);
        cluster
            .bytes
            .checked_div(accesses)
            .is_some_and(|bytes| bytes.div_ceil(DWORD_BYTES.into()).saturating_mul(accesses) <= limit.into())
    }

    fn combine_bases_alike(&self, a: Instr<'_>, b: Instr<'_>) -> bool {
        // LLVM does not count a frame index as a base, so an access without `vaddr` may be compared with any
        // other.
        let [one, other] = [a, b].map(|instr| MemAccessDesc::find(instr).map_or(0, |desc| desc.buffer_mode));
        (one == 0 || other == 0 || one == other) && same_generic_mode(a, b)
    }

    fn stack_slot_access(&self, instr: Instr<'_>) -> Option<StackSlotAccess> {
        memory::stack_slot_access(instr, MemAccessDesc::find(instr)?)
    }
}
