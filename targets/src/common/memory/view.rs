//! `getMemOperandsWithOffsetWidth`, and the parts of the other hooks that are built on it.

use rllc_mir::{BaseOffsetWidth, Cluster, Instr, MemSize, Operand, Positions, StackSlotAccess};

use super::{AccessFlags, MemAccessDesc};

/// What `getMemOperandsWithOffsetWidth` reads off the operands, if LLVM answers for the opcode. The width is
/// missing where LLVM takes the `MachineMemOperand`'s.
pub(crate) fn base_offset_width(instr: Instr<'_>, desc: &MemAccessDesc) -> Option<BaseOffsetWidth> {
    let bytes = u64::try_from(desc.in_llvm_view).ok()?;
    let mut offset = match desc.offset.get() {
        Some(position) => instr.imm(position)?.checked_mul(desc.offset_factor.into())?,
        None => 0,
    };
    let mut bases = Positions::default();
    for position in desc.bases() {
        match instr.operand(position)? {
            Operand::Reg(operand) if !operand.is_implicit() => bases.push(position),
            Operand::FrameIndex(..) => bases.push(position),
            &Operand::Imm(value, _) if desc.addend.get() == Some(position) => {
                offset = offset.checked_add(value)?
            }
            _ => return None,
        }
    }
    if desc.update_offset.get().is_some_and(|position| instr.imm(position).is_none()) {
        return None;
    }
    let width = (bytes != 0).then_some(MemSize { bytes, scalable: desc.is(AccessFlags::SCALABLE_WIDTH) });
    let mut view = BaseOffsetWidth::new(bases, offset, width);
    view.scalable = desc.is(AccessFlags::SCALABLE_OFFSET);
    Some(view)
}

/// [`base_offset_width`] for the targets where LLVM needs exactly one `MachineMemOperand`, and takes its
/// size.
pub(crate) fn base_offset_with_mmo_width(instr: Instr<'_>, desc: &MemAccessDesc) -> Option<BaseOffsetWidth> {
    let [mmo] = instr.mem_operands() else { return None };
    let mut view = base_offset_width(instr, desc)?;
    view.width = mmo.size();
    Some(view)
}

/// Whether two lists of operands are pairwise identical.
pub(crate) fn same_bases(a: Instr<'_>, a_bases: &[usize], b: Instr<'_>, b_bases: &[usize]) -> bool {
    let identical = |(&x, &y)| a.operand(x).zip(b.operand(y)).is_some_and(|(x, y)| x.is_identical(y));
    a_bases.len() == b_bases.len() && a_bases.iter().zip(b_bases).all(identical)
}

/// Whether the access at the lower offset ends before the other starts.
fn are_apart(x: &BaseOffsetWidth, y: &BaseOffsetWidth) -> bool {
    let (low, high) = if x.offset <= y.offset { (x, y) } else { (y, x) };
    x.scalable == y.scalable
        && low.width.is_some_and(|width| {
            width.scalable == low.scalable && width.bytes <= high.offset.abs_diff(low.offset)
        })
}

/// The usual rule of `areMemAccessesTriviallyDisjoint`: the bases are identical, and the byte ranges do not
/// overlap.
pub(crate) fn offsets_do_not_overlap(
    a: Instr<'_>,
    b: Instr<'_>,
    view: impl Fn(Instr<'_>) -> Option<BaseOffsetWidth>,
) -> bool {
    let Some(x) = view(a) else { return false };
    view(b).is_some_and(|y| same_bases(a, &x.bases, b, &y.bases) && are_apart(&x, &y))
}

/// Whether two accesses have the same first base, or memory operands with the same underlying object. In LLVM
/// this is `memOpsHaveSameBasePtr`.
#[doc(alias = "memOpsHaveSameBasePtr")]
pub(crate) fn same_base_pointer(
    a: Instr<'_>,
    a_base: usize,
    b: Instr<'_>,
    b_base: usize,
    cluster: Cluster,
) -> bool {
    if same_bases(a, &[a_base], b, &[b_base]) {
        return true;
    }
    let ([x], [y]) = (a.mem_operands(), b.mem_operands()) else { return false };
    x.address_space == y.address_space && cluster.one_object
}

/// A spill or a reload: an opcode that LLVM counts as one, at the very start of a stack object.
pub(crate) fn stack_slot_access(instr: Instr<'_>, desc: &MemAccessDesc) -> Option<StackSlotAccess> {
    let register = desc.spills.get().filter(|&position| instr.whole_reg(position).is_some())?;
    let access = instr.mem_access().ok()?;
    let is_start =
        access.offset == 0 && access.index.is_none() && access.symbol.is_none() && access.segment.is_none();
    let slot = access.bases.iter().find_map(|&position| instr.operand(position)?.frame_index())?;
    is_start.then(|| StackSlotAccess::new(slot, register, access.width))
}
