//! Lanai's reserved and callee-saved registers.

use rllc_mir::{MachineFunction, PhysRegSet, RegMaskId, TargetRegisterInfo};

use super::Lanai;
use crate::common::frame;
use crate::common::reserved::Reserved;

registers!(lanai: R0, R1, R2, R4, R5, R10, R11, R14, R15);
masks!(lanai: CSR);

impl TargetRegisterInfo for Lanai {
    fn reserved_registers(&self, function: &MachineFunction) -> PhysRegSet {
        let mut reserved = Reserved::new(function.facts());
        reserved.add_with_super_regs([R0, R1, R2, R4, R5, R10, R11, R15]);
        if function.frame.has_variable_sized_objects() && frame::is_realigned(function) {
            reserved.add_with_super_regs([R14]);
        }
        reserved.set
    }

    fn callee_saved_mask(&self, _: &MachineFunction) -> RegMaskId {
        CSR
    }
}
