//! The part of the memory queries that all targets share: reading an instruction by the `MemAccessDesc` that
//! the facts give its opcode. A target's `memory.rs` adds only what no table can say.

mod access;
mod shape;
mod view;

pub(crate) use access::{describe, immediate};
pub(crate) use shape::{AccessFlags, MemAccessDesc, MemAccessTable, OperandIdx};
pub(crate) use view::{
    base_offset_width, base_offset_with_mmo_width, offsets_do_not_overlap, same_base_pointer, same_bases,
    stack_slot_access,
};
