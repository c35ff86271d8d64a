//! Whether two functions, which may come from different files, state the same apart from their code.
//!
//! The checker's proofs rest on this, so it fails closed. Each structure is taken apart by a pattern without
//! `..`: a new field stops the build until someone has compared it, or has said why it may be ignored.
//! Each function has its own table of names, so names are compared by their text.

mod embedded_ir;
mod header;
mod instrs;
mod ir_tokens;
mod metadata;

pub use embedded_ir::ModuleComparison;
pub use header::ObjectKey;
use metadata::NodePairs;

use super::{Block, BlockAttributes, MachineFunction};
use crate::Name;

/// Two functions, the later of which may promise less than the earlier, but never more.
pub struct Comparison<'a> {
    modules: &'a ModuleComparison<'a>,
    before: &'a MachineFunction,
    after: &'a MachineFunction,
    nodes: NodePairs<'a>,
}

impl<'a> Comparison<'a> {
    /// `modules` must be the comparison of the two functions' modules.
    pub fn new(
        modules: &'a ModuleComparison<'a>,
        before: &'a MachineFunction,
        after: &'a MachineFunction,
    ) -> Self {
        let nodes = NodePairs::of_functions(before, after);
        Self { modules, before, after, nodes }
    }

    /// Whether the two are one function, down to the numbers of their registers.
    pub fn is_identical(&self) -> bool {
        self.modules.is_same_text()
            && self.before.subtarget().is_same_as(self.after.subtarget())
            && self.before.instrs().count() == self.after.instrs().count()
            && self.before.to_string() == self.after.to_string()
    }

    /// Whether two texts, such as two symbols, are the same.
    fn same_name(&self, before: Option<Name>, after: Option<Name>) -> bool {
        before.map(|name| self.before.text(name)) == after.map(|name| self.after.text(name))
    }

    /// Whether two references to metadata, such as `!7` and `!12`, lead to equal nodes.
    pub fn same_metadata(&self, before: Option<Name>, after: Option<Name>) -> bool {
        match (before, after) {
            (Some(before), Some(after)) => {
                self.nodes.are_equal(self.before.text(before), self.after.text(after))
            }
            _ => before.is_none() && after.is_none(),
        }
    }

    /// Whether two blocks can be entered in the same ways, and are placed in the same section.
    pub fn same_block_attributes(&self, before: Block<'_>, after: Block<'_>) -> bool {
        let BlockAttributes {
            // Only a name.
            ir_block: _,
            // Only speed depends on it.
            align_log2: _,
            machine_address_taken,
            ir_address_taken,
            landing_pad,
            inline_asm_br_target,
            eh_funclet_entry,
            eh_scope_entry,
            section,
            id,
            call_frame_size,
            carried,
        } = *before.attributes();
        let other = after.attributes();
        machine_address_taken == other.machine_address_taken
            && self.same_name(ir_address_taken, other.ir_address_taken)
            && landing_pad == other.landing_pad
            && inline_asm_br_target == other.inline_asm_br_target
            && eh_funclet_entry == other.eh_funclet_entry
            && eh_scope_entry == other.eh_scope_entry
            && self.same_name(section, other.section)
            && id == other.id
            && call_frame_size == other.call_frame_size
            && self.same_name(carried, other.carried)
    }
}

impl Block<'_> {
    /// Whether only its edges refer to the block, so that it may come or go.
    #[doc(hidden)]
    pub fn is_anonymous(self) -> bool {
        let &BlockAttributes { ir_block, align_log2, call_frame_size, .. } = self.attributes();
        *self.attributes() == BlockAttributes { ir_block, align_log2, call_frame_size, ..Default::default() }
    }
}
