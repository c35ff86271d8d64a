//! Hexagon's memory queries.

use rllc_mir::{
    AccessRelation, BaseOffsetWidth, Instr, MemAccess, MemSize, MemoryHooks, NoAnswer, Overlap,
    StackSlotAccess,
};

use super::Hexagon;
use crate::common::memory::{self, AccessFlags, MemAccessDesc};

classes!(hexagon: HvxVR);

/// The width of an HVX access, whose vectors have 64 or 128 bytes.
fn vector_width(instr: Instr<'_>, desc: &MemAccessDesc) -> Option<MemSize> {
    let bytes = u64::from(desc.vectors) * u64::from(instr.subtarget().class_spill_bytes(HvxVR).0);
    (bytes != 0).then_some(MemSize { bytes, scalable: false })
}

/// `getMemOperandsWithOffsetWidth` for a base that is a register. LLVM does not answer for a frame index.
fn register_view(instr: Instr<'_>) -> Option<BaseOffsetWidth> {
    let desc = MemAccessDesc::find(instr)?;
    let mut view = memory::base_offset_width(instr, desc)?;
    view.width = vector_width(instr, desc).or(view.width);
    instr.reg(*view.bases.first()?).map(|_| view)
}

/// Whether an access may touch bytes outside its base, offset and width. A gather does, and so does an HVX
/// access that rounds its address down, unless its `MachineMemOperand` says that it is aligned.
fn exceeds_view(instr: Instr<'_>) -> bool {
    let Some(desc) = MemAccessDesc::find(instr) else { return false };
    let is_aligned = || match (instr.mem_operands(), vector_width(instr, desc)) {
        ([mmo], Some(width)) => mmo.align() >= width.bytes,
        _ => false,
    };
    desc.is(AccessFlags::TOUCHES_MORE) || desc.is(AccessFlags::ALIGNED_DOWN) && !is_aligned()
}

impl MemoryHooks for Hexagon {
    fn mem_access(&self, instr: Instr<'_>) -> Result<MemAccess, NoAnswer> {
        let desc = MemAccessDesc::of(instr)?;
        let mut access = memory::describe(instr, desc, &[])?;
        if let Some(width) = vector_width(instr, desc) {
            (access.width, access.width_is_stated) = (Some(width), false);
        }
        Ok(access)
    }

    fn base_offset_width(&self, instr: Instr<'_>) -> Option<BaseOffsetWidth> {
        let view = register_view(instr)?;
        let base = instr.operand(*view.bases.first()?)?.as_reg()?;
        (!base.sub_reg.is_part()).then_some(view)
    }

    fn trivially_disjoint(&self, a: Instr<'_>, b: Instr<'_>) -> bool {
        // LLC-QUIRK: LLVM calls any two loads disjoint here, since they need no order wherever they point.
        if !a.may_store() && !b.may_store() {
            return true;
        }
        memory::offsets_do_not_overlap(a, b, register_view)
            && (!exceeds_view(a) && !exceeds_view(b)
                || AccessRelation::between(a, b, |_, _| true).overlap == Overlap::Disjoint)
    }

    fn stack_slot_access(&self, instr: Instr<'_>) -> Option<StackSlotAccess> {
        memory::stack_slot_access(instr, MemAccessDesc::find(instr)?)
    }
}
