//! What AArch64 derives from a function that has just been read.

use rllc_mir::{MachineFunction, TargetSyntax, VerifyHooks};

use super::AArch64;

impl TargetSyntax for AArch64 {
    /// Whether there is a frame pointer, and so what is reserved, depends on the largest call frame.
    fn after_reading(&self, function: &mut MachineFunction) {
        if function.frame.info.max_call_frame_size.is_none() {
            let opcodes = self.call_frame_opcodes(function.subtarget());
            let markers = function.instrs().filter(|instr| opcodes.contains(&instr.opcode()));
            let largest = markers.filter_map(|marker| u32::try_from(marker.imm(0)?).ok()).max();
            function.frame.info.max_call_frame_size = Some(largest.unwrap_or(0));
        }
    }
}
