//! Hexagon's memory queries.

use std::sync::LazyLock;

use rllc_mir::{BaseOffsetWidth, Instr, MemAccess, MemSize, MemoryHooks, NoAnswer, StackSlotAccess};

use super::{BLOB, Hexagon};
use crate::memory::{self, Shape, Shapes};

classes!(hexagon: HvxVR);

static SHAPES: LazyLock<Shapes> = LazyLock::new(|| Shapes::new(BLOB));

/// The width of an HVX access, whose vectors have 64 or 128 bytes.
fn vector_width(instr: Instr<'_>, shape: &Shape) -> Option<MemSize> {
    let bytes = u64::from(shape.vectors) * u64::from(instr.subtarget().class_spill_bytes(HvxVR).0);
    (bytes != 0).then_some(MemSize { bytes, scalable: false })
}

/// LLVM takes no stack object for a base.
fn register_view(instr: Instr<'_>) -> Option<BaseOffsetWidth> {
    let shape = SHAPES.find(instr)?;
    let mut view = memory::llvm_view(instr, shape)?;
    view.width = vector_width(instr, shape).or(view.width);
    instr.reg(*view.bases.first()?).map(|_| view)
}

impl MemoryHooks for Hexagon {
    fn mem_access(&self, instr: Instr<'_>) -> Result<MemAccess, NoAnswer> {
        let shape = SHAPES.of(instr)?;
        let mut access = memory::describe(instr, shape, &[])?;
        if let Some(width) = vector_width(instr, shape) {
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
        // Two loads need no order wherever they point, and LLVM says so here.
        !a.may_store() && !b.may_store() || memory::views_are_apart(a, b, register_view)
    }

    fn stack_slot_access(&self, instr: Instr<'_>) -> Option<StackSlotAccess> {
        memory::stack_slot_access(instr, SHAPES.find(instr)?)
    }
}
