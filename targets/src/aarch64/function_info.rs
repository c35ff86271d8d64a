//! AArch64's `machineFunctionInfo`.

use rllc_mir::text::yaml::{Fields, Node, Writer};
use rllc_mir::{Diagnostic, FunctionInfo, MachineFunction};

#[derive(Default)]
pub(super) struct Info {
    has_red_zone: Option<bool>,
    /// The sizes of the SVE stack areas for ZPRs and for PPRs, once the frame is laid out.
    pub scalable_stack: Option<(u64, u64)>,
    has_stack_frame: bool,
    has_streaming_mode_changes: bool,
}

impl Info {
    pub fn read(function: &MachineFunction, fields: Option<&mut Fields<'_, '_>>) -> Result<Self, Diagnostic> {
        let mut info =
            Self { has_red_zone: function.has_attribute("noredzone").then_some(false), ..Self::default() };
        if let Some(fields) = fields {
            info.has_red_zone = fields.get("hasRedZone").map(Node::bool).transpose()?.or(info.has_red_zone);
            let vectors = fields.get("stackSizeZPR").map(Node::int).transpose()?;
            let predicates = fields.get("stackSizePPR").map(Node::int).transpose()?;
            info.scalable_stack =
                vectors.or(predicates).map(|_| (vectors.unwrap_or(0), predicates.unwrap_or(0)));
            info.has_stack_frame = fields.bool("hasStackFrame", false)?;
            info.has_streaming_mode_changes = fields.bool("hasStreamingModeChanges", false)?;
        }
        Ok(info)
    }
}

impl FunctionInfo for Info {
    fn write(&self, _: &MachineFunction, out: &mut Writer<'_>) {
        if let Some(has_red_zone) = self.has_red_zone {
            out.field("hasRedZone", has_red_zone);
        }
        if let Some((vectors, predicates)) = self.scalable_stack {
            out.field("stackSizeZPR", vectors);
            out.field("stackSizePPR", predicates);
        }
        if self.has_stack_frame {
            out.field("hasStackFrame", true);
        }
        if self.has_streaming_mode_changes {
            out.field("hasStreamingModeChanges", true);
        }
    }
}
