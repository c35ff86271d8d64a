//! Hexagon's reserved and callee-saved registers.

use rllc_mir::{MachineFunction, PhysRegSet, RegClassId, RegMaskId, TargetRegisterInfo};

use super::Hexagon;
use super::function_info::Info;
use crate::common::reserved::{Reserved, through};

classes!(hexagon: INTREGS);
registers!(hexagon: R19, R29, R30, R31, VTMP, GELR, GSR, GOSP, G3, SA0, LC0, SA1, LC1, P3_0, USR, USR_OVF, C8);
registers!(hexagon: PC, UGP, GP, CS0, CS1, UPCYCLELO, UPCYCLEHI, FRAMELIMIT, FRAMEKEY, PKTCOUNTLO, PKTCOUNTHI);
registers!(hexagon: UTIMERLO, UTIMERHI, WR0, WR15);
features!(hexagon: RESERVED_R19);
masks!(hexagon: HEXAGONCSR);

impl TargetRegisterInfo for Hexagon {
    fn reserved_registers(&self, function: &MachineFunction) -> PhysRegSet {
        let mut reserved = Reserved::new(function.facts());
        reserved.add_with_super_regs([
            R29, R30, R31, VTMP, GELR, GSR, GOSP, G3, SA0, LC0, SA1, LC1, P3_0, USR, USR_OVF, C8,
        ]);
        reserved.add_with_super_regs([PC, UGP, GP, CS0, CS1, UPCYCLELO, UPCYCLEHI, FRAMELIMIT, FRAMEKEY]);
        reserved.add_with_super_regs(through(WR0, WR15).chain([PKTCOUNTLO, PKTCOUNTHI, UTIMERLO, UTIMERHI]));
        if function.subtarget().has(RESERVED_R19) {
            reserved.add_with_super_regs([R19]);
        }
        if let Some(base) = function.info::<Info>().and_then(|info| info.aligned_stack_base) {
            reserved.add_with_super_regs([base]);
        }
        reserved.set
    }

    fn pointer_class(&self, _: &MachineFunction) -> Option<RegClassId> {
        Some(INTREGS)
    }

    fn callee_saved_mask(&self, _: &MachineFunction) -> RegMaskId {
        HEXAGONCSR
    }
}
