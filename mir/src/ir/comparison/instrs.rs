//! Comparing what two instructions state beside their opcode and operands.

use super::Comparison;
use crate::ir::instr::InstrData;
use crate::{
    CalledGlobal, Instr, InstrAnnotations, InstrFlags, LowLevelType, MemFlags, MemMetadata, MemOperand,
    MemPointer, Name, RegConstraint, VRegInfo,
};

impl Comparison<'_> {
    /// Whether the later instruction has the flags, memory operands and annotations of the earlier. It
    /// may have dropped a promise, such as `nsw`, an alignment or `!tbaa`.
    pub fn keeps_statements(&self, before: Instr<'_>, after: Instr<'_>) -> bool {
        let (stated, restated) = (before.mem_operands(), after.mem_operands());
        self.keeps_flags_and_annotations(before, after)
            && stated.len() == restated.len()
            && stated.iter().zip(restated).all(|(before, after)| self.keeps_access(before, after))
    }

    /// [`keeps_statements`](Self::keeps_statements), with the memory operands left to the caller.
    pub fn keeps_flags_and_annotations(&self, before: Instr<'_>, after: Instr<'_>) -> bool {
        let InstrData {
            // The caller compares the operation and the place.
            opcode: _,
            opcode_flags: _,
            first_operand: _,
            operand_count: _,
            operand_capacity: _,
            order: _,
            block: _,
            prev: _,
            next: _,
            // Debug info.
            debug_location: _,
            span: _,
            // These are read through the instruction below.
            first_mem: _,
            annotations: _,
            mem_count: _,
            flags,
        } = *before.data;
        let annotations = |instr: Instr<'_>| instr.annotations().copied().unwrap_or_default();
        flags.contains(after.flags())
            && InstrFlags::PROMISES.contains(flags - after.flags())
            && self.same_annotations(annotations(before), annotations(after))
    }

    fn same_annotations(&self, before: InstrAnnotations, after: InstrAnnotations) -> bool {
        let InstrAnnotations {
            // Debug info.
            debug_instr_number: _,
            pre_instr_symbol,
            post_instr_symbol,
            heap_alloc_marker,
            pc_sections,
            mmra,
            cfi_type,
            deactivation_symbol,
            carried_flags,
            opaque,
        } = before;
        opaque.or(after.opaque).is_none()
            && self.same_name(carried_flags, after.carried_flags)
            && self.same_name(pre_instr_symbol, after.pre_instr_symbol)
            && self.same_name(post_instr_symbol, after.post_instr_symbol)
            && self.same_name(cfi_type, after.cfi_type)
            && self.same_name(deactivation_symbol, after.deactivation_symbol)
            && self.same_metadata(heap_alloc_marker, after.heap_alloc_marker)
            && self.same_metadata(pc_sections, after.pc_sections)
            && self.same_metadata(mmra, after.mmra)
    }

    /// Whether the later memory operand states what the earlier does, or promises less.
    pub fn keeps_access(&self, before: &MemOperand, after: &MemOperand) -> bool {
        let MemOperand {
            flags,
            ty,
            pointer,
            offset,
            base_align_log2,
            address_space,
            ordering,
            failure_ordering,
            sync_scope,
            metadata: MemMetadata { tbaa, alias_scope, noalias, noalias_addrspace, range, carried },
        } = *before;
        let keeps_address = if after.pointer == MemPointer::Unknown {
            after.align() <= before.align()
                && (after.offset == 0 || after.base_align_log2 <= base_align_log2 && after.offset == offset)
        } else {
            self.same_pointer(pointer, after.pointer)
                && offset == after.offset
                && after.base_align_log2 <= base_align_log2
        };
        let keeps_node = |before, after: Option<Name>| after.is_none() || self.same_metadata(before, after);
        flags.contains(after.flags)
            && (MemFlags::DEREFERENCEABLE | MemFlags::INVARIANT).contains(flags - after.flags)
            && (ty.map(LowLevelType::twin), address_space)
                == (after.ty.map(LowLevelType::twin), after.address_space)
            && keeps_address
            && (ordering, failure_ordering) == (after.ordering, after.failure_ordering)
            && self.same_name(sync_scope, after.sync_scope)
            && keeps_node(tbaa, after.metadata.tbaa)
            && keeps_node(alias_scope, after.metadata.alias_scope)
            && keeps_node(noalias, after.metadata.noalias)
            && keeps_node(noalias_addrspace, after.metadata.noalias_addrspace)
            && keeps_node(range, after.metadata.range)
            && (after.metadata.carried.is_none() || self.same_name(carried, after.metadata.carried))
    }

    fn same_pointer(&self, before: MemPointer, after: MemPointer) -> bool {
        use MemPointer::*;
        match (before, after) {
            (Local(before), Local(after))
            | (Global(before), Global(after))
            | (Constant(before), Constant(after))
            | (CallEntry(before), CallEntry(after))
            | (Custom(before), Custom(after)) => self.same_name(Some(before), Some(after)),
            (FrameIndex(before), FrameIndex(after)) if before.is_fixed() && after.is_fixed() => {
                self.before.frame.object(before).map(|object| self.before.object_key(object))
                    == self.after.frame.object(after).map(|object| self.after.object_key(object))
            }
            (Unknown | Stack | Got | JumpTable | ConstantPool | FrameIndex(_), _) => before == after,
            (Local(_) | Global(_) | Constant(_) | CallEntry(_) | Custom(_), _) => false,
        }
    }

    /// Whether two entries of `calledGlobals` say the same of their calls.
    pub fn same_called_global(&self, before: &CalledGlobal, after: &CalledGlobal) -> bool {
        let CalledGlobal { call: _, callee, flags } = *before;
        self.same_name(Some(callee), Some(after.callee)) && flags == after.flags
    }
}

impl VRegInfo {
    /// Whether two registers have one type and the same target flags. Their classes or banks are returned
    /// for the caller to judge.
    #[doc(hidden)]
    pub fn constraints_if_alike(&self, other: &Self) -> Option<(RegConstraint, RegConstraint)> {
        let VRegInfo {
            // Neither changes what the register holds.
            name: _,
            hint: _,
            constraint,
            ty,
            flags,
        } = *self;
        let same_type = ty.zip(other.ty).is_none_or(|(own, other)| own.twin() == other.twin());
        (same_type && flags == other.flags).then_some((constraint, other.constraint))
    }
}
