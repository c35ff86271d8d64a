//! AArch64's subtargets, data layout and `machineFunctionInfo`.

use std::sync::Arc;

use rllc_mir::facts::TargetFacts;
use rllc_mir::subtarget::{Processor, Subtarget, Triple};
use rllc_mir::text::yaml::{Fields, Node, Writer};
use rllc_mir::{Diagnostic, FunctionInfo, MachineFunction, Target, TargetSyntax};

use super::{AArch64, FACTS};

opcodes!(aarch64: ADJCALLSTACKDOWN, ADJCALLSTACKUP);

impl TargetSyntax for AArch64 {
    /// Whether there is a frame pointer, and so what is reserved, depends on the largest call frame.
    fn after_reading(&self, function: &mut MachineFunction) {
        if function.frame.info.max_call_frame_size.is_none() {
            let markers =
                function.instrs().filter(|instr| matches!(instr.opcode(), ADJCALLSTACKDOWN | ADJCALLSTACKUP));
            let largest = markers.filter_map(|marker| u32::try_from(marker.imm(0)?).ok()).max();
            function.frame.info.max_call_frame_size = Some(largest.unwrap_or(0));
        }
    }
}

impl Target for AArch64 {
    fn facts(&self) -> &'static TargetFacts {
        &FACTS
    }

    fn processor(&self, triple: &Triple, cpu: &str, tune_cpu: &str, features: &str) -> Processor {
        let default_cpu = if triple.arch_name() == "arm64e" { "apple-a12" } else { "generic" };
        Processor::new(&FACTS, [cpu, default_cpu], tune_cpu, features)
    }

    fn data_layout(&self, triple: &Triple) -> String {
        let order = if triple.is_big_endian() { "E" } else { "e" };
        let pointer = if triple.pointer_bits() == 32 { "-p:32:32" } else { "" };
        let small = if triple.is_darwin() || triple.is_windows() { "" } else { "-i8:8:32-i16:16:32" };
        format!("{order}{pointer}-p270:32:32-p271:32:32-p272:64:64{small}-i64:64-i128:128-n32:64-S128-Fn32")
    }

    fn stack_alignment(&self, _: &MachineFunction) -> u64 {
        16
    }

    fn pointer_bits(&self, subtarget: &Subtarget, address_space: u32) -> u32 {
        crate::x86::explicit_pointer_bits(address_space).unwrap_or(subtarget.triple().pointer_bits())
    }

    fn read_function_info(
        &self,
        function: &MachineFunction,
        fields: Option<&mut Fields<'_, '_>>,
    ) -> Result<Option<Arc<dyn FunctionInfo>>, Diagnostic> {
        let mut info =
            Info { has_red_zone: function.has_attribute("noredzone").then_some(false), ..Info::default() };
        if let Some(fields) = fields {
            info.has_red_zone = fields.get("hasRedZone").map(Node::bool).transpose()?.or(info.has_red_zone);
            let vectors = fields.get("stackSizeZPR").map(Node::int).transpose()?;
            let predicates = fields.get("stackSizePPR").map(Node::int).transpose()?;
            info.scalable_stack =
                vectors.or(predicates).map(|_| (vectors.unwrap_or(0), predicates.unwrap_or(0)));
            info.has_stack_frame = fields.bool("hasStackFrame", false)?;
            info.has_streaming_mode_changes = fields.bool("hasStreamingModeChanges", false)?;
        }
        Ok(Some(Arc::new(info)))
    }
}

#[derive(Default)]
pub(super) struct Info {
    has_red_zone: Option<bool>,
    /// The scalable bytes of vectors and of predicates, once the frame is laid out.
    pub scalable_stack: Option<(u64, u64)>,
    has_stack_frame: bool,
    has_streaming_mode_changes: bool,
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
