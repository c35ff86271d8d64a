//! Printing one `MachineMemOperand`.

use std::fmt::Write;

use super::Printer;
use crate::text::grammar::memory::{ELEMENTWISE_ATOMIC, MEMORY_FLAGS, MEMORY_METADATA};
use crate::{AtomicOrdering, MemFlags, MemMetadata, MemOperand, MemPointer, ScalarKind};

impl Printer<'_> {
    pub(super) fn mem_operand(&mut self, access: &MemOperand) {
        self.put("(");
        self.access_kind(access);
        match access.ty {
            Some(ty) if ty.is_scalar() && ty.kind() == ScalarKind::Any => {
                self.put("(s");
                self.number(ty.bits());
                self.put(")");
            }
            Some(ty) => _ = write!(self.out, "({ty})"),
            None => self.put("unknown-size"),
        }
        if access.pointer != MemPointer::Unknown || access.offset != 0 {
            self.put(if !access.is_store() {
                " from "
            } else if access.is_load() {
                " on "
            } else {
                " into "
            });
            self.pointer(access.pointer);
            self.offset(access.offset);
        }
        if access.size().is_none_or(|size| size.bytes != 0 && size.bytes != access.align()) {
            self.put(", align ");
            self.number(access.align());
        }
        let is_empty_by_default = access.base_align_log2 > 63;
        if access.align() != access.base_align() || is_empty_by_default {
            self.put(", basealign ");
            self.number(access.base_align());
        }
        let MemMetadata { tbaa, alias_scope, noalias, noalias_addrspace, range, carried } = access.metadata;
        for (key, node) in MEMORY_METADATA.iter().zip([tbaa, alias_scope, noalias, noalias_addrspace, range])
        {
            if let Some(node) = node {
                self.put(", ");
                self.put(key);
                self.put(" ");
                self.name(node);
            }
        }
        if let Some(carried) = carried {
            self.name(carried);
        }
        if access.address_space != 0 {
            self.put(", addrspace ");
            self.number(access.address_space);
        }
        self.put(")");
    }

    fn access_kind(&mut self, access: &MemOperand) {
        let function = self.function;
        for (word, _) in MEMORY_FLAGS.iter().filter(|(_, flag)| access.flags.contains(*flag)) {
            self.put(word);
            self.put(" ");
        }
        if access.flags.intersects(MemFlags::TARGET) {
            let mut flags: Vec<_> = function
                .facts()
                .mem_flags()
                .filter(|&(bit, _)| u32::from(access.flags.bits()) & bit != 0)
                .collect();
            flags.sort_unstable();
            for (_, name) in flags {
                _ = write!(self.out, "\"{name}\" ");
            }
        }
        let is_elementwise = access.flags.contains(MemFlags::ELEMENTWISE_ATOMIC);
        let leads =
            is_elementwise && function.carried().is_some_and(|carried| carried.leads_with_elementwise);
        if leads {
            _ = write!(self.out, "{ELEMENTWISE_ATOMIC} ");
        }
        if access.is_load() {
            self.put("load ");
        }
        if access.is_store() {
            self.put("store ");
        }
        if is_elementwise && !leads {
            _ = write!(self.out, "{ELEMENTWISE_ATOMIC} ");
        }
        if let Some(scope) = access.sync_scope {
            let _ = write!(self.out, "syncscope(\"{}\") ", function.text(scope));
        }
        for ordering in [access.ordering, access.failure_ordering] {
            if ordering != AtomicOrdering::NotAtomic {
                self.put(ordering.into());
                self.put(" ");
            }
        }
    }

    fn pointer(&mut self, pointer: MemPointer) {
        let (open, name, close) = match pointer {
            MemPointer::FrameIndex(index) => return self.frame_index(index),
            MemPointer::Unknown => return self.put("unknown-address"),
            MemPointer::Stack => return self.put("stack"),
            MemPointer::Got => return self.put("got"),
            MemPointer::JumpTable => return self.put("jump-table"),
            MemPointer::ConstantPool => return self.put("constant-pool"),
            MemPointer::Local(name) => ("%ir.", name, ""),
            MemPointer::Global(name) => ("@", name, ""),
            MemPointer::Constant(name) => ("`", name, "`"),
            MemPointer::CallEntry(name) => ("call-entry ", name, ""),
            MemPointer::Custom(name) => ("custom \"", name, "\""),
        };
        self.put(open);
        self.name(name);
        self.put(close);
    }
}
