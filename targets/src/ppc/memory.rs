//! PowerPC's memory queries.

use rllc_mir::{BaseOffsetWidth, Cluster, Instr, MemAccess, MemoryHooks, NoAnswer, StackSlotAccess};

use super::PowerPc;
use crate::common::memory::{self, AccessFlags, MemAccessDesc, OperandIdx};

opcodes!(ppc: STD, STFD, STXSD, DFSTOREf64, STW, STW8);
registers!(ppc: ZERO, ZERO8);

/// Until frame indices are eliminated, an X-form spill has the operands of a D-form: an offset and a frame
/// index.
fn as_written(instr: Instr<'_>, mut desc: MemAccessDesc) -> MemAccessDesc {
    if desc.index != OperandIdx::NONE && desc.bases[0].get().and_then(|base| instr.imm(base)).is_some() {
        (desc.offset, desc.offset_factor) = (desc.bases[0], 1);
        (desc.bases[0], desc.index) = (desc.index, OperandIdx::NONE);
        if instr.desc().num_operands() == 3 {
            desc.in_llvm_view = 0;
        }
    }
    desc
}

/// The functions of an atomic memory operation that also read the element above the addressed one: a bounded
/// or equal increment, and a store to twins.
const USES_NEXT_ELEMENT: [i64; 2] = [24, 25];
/// The bounded decrement.
const USES_PREVIOUS_ELEMENT: i64 = 28;

/// Widens the access of `lwat`, `stwat` and their doubleword forms by their function code.
fn with_atomic_function(instr: Instr<'_>, mut desc: MemAccessDesc) -> Result<MemAccessDesc, NoAnswer> {
    let Some(position) = desc.selector.get() else { return Ok(desc) };
    let function = memory::immediate(instr, position)?;
    if function == USES_PREVIOUS_ELEMENT {
        desc.fixed_offset = -desc.width.cast_signed();
    } else if !USES_NEXT_ELEMENT.contains(&function) {
        return Ok(desc);
    }
    desc.width *= 2;
    desc.flags |= AccessFlags::PART.bits();
    Ok(desc)
}

impl MemoryHooks for PowerPc {
    fn mem_access(&self, instr: Instr<'_>) -> Result<MemAccess, NoAnswer> {
        let desc = with_atomic_function(instr, as_written(instr, *MemAccessDesc::of(instr)?))?;
        memory::describe(instr, &desc, &[ZERO, ZERO8])
    }

    fn base_offset_width(&self, instr: Instr<'_>) -> Option<BaseOffsetWidth> {
        memory::base_offset_with_mmo_width(instr, &as_written(instr, *MemAccessDesc::find(instr)?))
    }

    fn trivially_disjoint(&self, a: Instr<'_>, b: Instr<'_>) -> bool {
        memory::offsets_do_not_overlap(a, b, |instr| self.base_offset_width(instr))
    }

    /// Two adjacent stores of words or doublewords fuse.
    fn should_cluster(&self, first: Instr<'_>, second: Instr<'_>, cluster: Cluster) -> bool {
        let fuses = match first.opcode() {
            STD | STFD | STXSD | DFSTOREf64 => second.opcode() == first.opcode(),
            STW | STW8 => matches!(second.opcode(), STW | STW8),
            _ => false,
        };
        if !fuses || cluster.accesses > 2 || first.has_ordered_memory_ref() || second.has_ordered_memory_ref()
        {
            return false;
        }
        let (Some(x), Some(y)) = (self.base_offset_width(first), self.base_offset_width(second)) else {
            return false;
        };
        memory::same_bases(first, &x.bases, second, &y.bases)
            && x.width == y.width
            && x.width.and_then(|width| x.offset.checked_add_unsigned(width.bytes)) == Some(y.offset)
    }

    fn stack_slot_access(&self, instr: Instr<'_>) -> Option<StackSlotAccess> {
        memory::stack_slot_access(instr, MemAccessDesc::find(instr)?)
    }
}
