//! The part of the memory queries that all targets share: reading an instruction by the shape
//! that the facts give its opcode. A target's `memory.rs` adds only what no table can say.

mod access;
mod shape;
mod view;

pub(crate) use access::{describe, immediate};
pub(crate) use shape::{Shape, Shapes, Slot, Traits};
pub(crate) use view::{
    llvm_view, same_base_pointer, same_bases, stack_slot_access, view_with_stated_width, views_are_apart,
};
