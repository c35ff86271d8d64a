//! AMDGPU's memory queries.

use std::sync::LazyLock;

use rllc_mir::{
    AccessRelation, BaseOffsetWidth, Cluster, Footprint, Instr, MemAccess, MemSize, MemoryHooks, NoAnswer,
    Overlap, PhysReg, StackSlotAccess,
};

use super::addressing::{is_private, is_scaled, is_sum, is_swizzled, same_generic_mode, same_scalar_offset};
use super::function_info::{DEFAULT_CLUSTER_DWORDS, Info};
use super::{Amdgpu, BLOB, address_spaces, kinds};
use crate::common::memory::{self, Shape, Shapes, Slot, Traits};

registers!(amdgpu: SGPR_NULL);
features!(amdgpu: GFX8_INSTS);

static SHAPES: LazyLock<Shapes> = LazyLock::new(|| Shapes::new(BLOB));

const DWORD_BYTES: u8 = 4;
/// Four components of 32 bits.
const WIDEST_FORMAT_BYTES: u16 = 16;

/// The kinds of access that LLVM tells apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Path {
    DataShare,
    Buffer,
    Scalar,
    Flat,
    Global,
    Scratch,
    Image,
    Other,
}

fn path(instr: Instr<'_>) -> Path {
    let by_flags = [
        (kinds::DS, Path::DataShare),
        (kinds::BUFFER, Path::Buffer),
        (kinds::SMRD, Path::Scalar),
        (kinds::GLOBAL, Path::Global),
        (kinds::SCRATCH, Path::Scratch),
        (kinds::FLAT, Path::Flat),
        (kinds::IMAGE, Path::Image),
    ];
    by_flags.into_iter().find(|&(kind, _)| kinds::is(instr, kind)).map_or(Path::Other, |(_, path)| path)
}

/// Before gfx8, a scalar load's immediate counts dwords.
fn for_generation(instr: Instr<'_>, mut shape: Shape) -> Shape {
    if path(instr) == Path::Scalar && !instr.subtarget().has(GFX8_INSTS) {
        shape.offset_factor = DWORD_BYTES.into();
    }
    shape
}

/// LLVM answers for a pair whose slots follow each other, even when they are 64 elements apart.
fn pair_view(instr: Instr<'_>, shape: &Shape) -> Option<BaseOffsetWidth> {
    let slot = |position: Slot| u8::try_from(instr.imm(position.get()?)?).ok();
    let follows = slot(shape.offset)?.checked_add(1) == Some(slot(shape.second_offset)?);
    memory::llvm_view(instr, &Shape { in_llvm_view: shape.width.try_into().ok()?, ..*shape })
        .filter(|_| follows)
}

fn has_trait(instr: Instr<'_>, traits: Traits) -> bool {
    SHAPES.find(instr).is_some_and(|shape| shape.is(traits))
}

/// Whether equal bases add the same to both addresses, so that only the offsets tell them apart.
fn scale_alike(a: Instr<'_>, b: Instr<'_>) -> bool {
    let scale = |instr| SHAPES.find(instr).filter(|_| is_scaled(instr)).map(|shape| shape.width);
    scale(a) == scale(b) && (!is_swizzled(a) && !is_swizzled(b) || same_scalar_offset(a, b))
}

impl Amdgpu {
    fn offsets_are_apart(&self, a: Instr<'_>, b: Instr<'_>) -> bool {
        // The view has the register's width, so LLVM takes the memory operand's here. That too may be
        // the size of the data, and less than is touched.
        let stated_view = |instr: Instr<'_>| {
            let [stated] = instr.mem_operands() else { return None };
            let mut view = self.base_offset_width(instr)?;
            let shape = SHAPES.find(instr)?;
            let least = match (shape.is(Traits::DERIVED), path(instr)) {
                (false, _) => shape.width,
                // A formatted access does start at the sum of its operands.
                (true, Path::Buffer) => WIDEST_FORMAT_BYTES,
                (true, _) => return None,
            };
            view.width =
                stated.size().map(|size| MemSize { bytes: size.bytes.max(least.into()), scalable: false });
            Some(view)
        };
        let is_pair = |instr| SHAPES.find(instr).is_some_and(|shape| shape.second_offset != Slot::NONE);
        memory::views_are_apart(a, b, stated_view)
            && self.combine_bases_alike(a, b)
            && scale_alike(a, b)
            && (!is_pair(a) && !is_pair(b)
                || AccessRelation::between(a, b, |_, _| true).overlap != Overlap::Certain)
    }
}

impl MemoryHooks for Amdgpu {
    fn mem_access(&self, instr: Instr<'_>) -> Result<MemAccess, NoAnswer> {
        let shape = for_generation(instr, *SHAPES.of(instr)?);
        let mut access = memory::describe(instr, &shape, &[PhysReg::NONE, SGPR_NULL])?;
        if shape.selector.get().map_or(Ok(0), |gds| memory::immediate(instr, gds))? != 0 {
            access.address_space = Some(address_spaces::REGION);
        }
        if let Footprint::Halves { second_offset } = access.footprint
            && second_offset - access.offset == i64::from(shape.width / 2)
        {
            access.footprint = Footprint::Whole;
        }
        if !is_sum(instr) {
            access.footprint = Footprint::Derived;
        }
        Ok(access)
    }

    fn base_offset_width(&self, instr: Instr<'_>) -> Option<BaseOffsetWidth> {
        let shape = for_generation(instr, *SHAPES.find(instr)?);
        if shape.second_offset != Slot::NONE {
            return pair_view(instr, &shape);
        }
        let mut view = memory::llvm_view(instr, &shape)?;
        // LLVM leaves a stack object out of a buffer's bases.
        if path(instr) == Path::Buffer {
            view.bases =
                view.bases.iter().copied().filter(|&position| instr.reg(position).is_some()).collect();
        }
        Some(view)
    }

    fn trivially_disjoint(&self, a: Instr<'_>, b: Instr<'_>) -> bool {
        use Path::{Buffer, DataShare, Flat, Global, Image, Other, Scalar, Scratch};
        let is_plain = |instr: Instr<'_>| !instr.is_bundle() && !has_trait(instr, Traits::TOUCHES_MORE);
        if !is_plain(a) || !is_plain(b) {
            return false;
        }
        // LLVM's table is not symmetric, and the order of dependences follows it.
        match (path(a), path(b)) {
            (Global, Scratch) | (Scratch, Global) => true,
            (Flat | Global | Scratch, Flat | Global | Scratch)
            | (DataShare, DataShare)
            | (Buffer, Buffer)
            | (Scalar, Scalar) => self.offsets_are_apart(a, b),
            // Generic accesses and inline assembly may reach any memory.
            (DataShare | Buffer | Scalar, Other) => has_trait(b, Traits::NO_ACCESS),
            (DataShare, other) => other != Flat,
            (Buffer, Scratch) => !is_private(a),
            (Scalar, Scratch) => !has_trait(a, Traits::DERIVED),
            (Buffer | Scalar, other) => matches!(other, DataShare | Image),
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
        // A stack object is no base in LLVM's view, so an access without a mode may be compared with any.
        let [one, other] = [a, b].map(|instr| SHAPES.find(instr).map_or(0, |shape| shape.buffer_mode));
        (one == 0 || other == 0 || one == other) && same_generic_mode(a, b)
    }

    fn stack_slot_access(&self, instr: Instr<'_>) -> Option<StackSlotAccess> {
        memory::stack_slot_access(instr, SHAPES.find(instr)?)
    }
}
