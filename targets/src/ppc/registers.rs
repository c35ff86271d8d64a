//! PowerPC's reserved and callee-saved registers.

use rllc_mir::{MachineFunction, PhysRegSet, Properties, RegClassId, RegMaskId, TargetRegisterInfo};

use super::PowerPc;
use crate::common::frame;
use crate::common::reserved::{Reserved, through};

classes!(ppc: G8RC_NOX0, GPRC_NOR0);
registers!(ppc: ZERO, FP, BP, CTR, CTR8, LR, LR8, RM, VRSAVE, R1, R2, R13, R29, R30, R31, V0, V20, V31);
features!(ppc: ALTIVEC, SPE, PAIRED_VECTOR_MEMOPS, PCREL = "pcrelative-memops");
masks!(ppc: CSR_PPC64_R2, CSR_PPC64_R2_ALTIVEC, CSR_SVR464_VSRP, CSR_SVR464_R2_VSRP);
masks!(ppc: CSR_64_ALLREGS, CSR_PPC64, CSR_PPC64_ALTIVEC, CSR_AIX32, CSR_SVR432, CSR_SVR432_ALTIVEC, CSR_SVR432_SPE);
masks!(ppc: CSR_SVR432_SPE_NO_S30_31);

impl TargetRegisterInfo for PowerPc {
    fn reserved_registers(&self, function: &MachineFunction) -> PhysRegSet {
        let mut reserved = Reserved::new(function.facts());
        let (subtarget, triple) = (function.subtarget(), function.subtarget().triple());
        reserved.add_with_super_regs([ZERO, FP, BP, CTR, CTR8, LR, LR8, RM, VRSAVE, R1]);
        // Position-independent code on 32-bit ELF keeps its base in R30, so the base pointer moves to R29.
        let has_pic_base = subtarget.options().is_pic && !triple.is_64_bit() && !triple.is_aix();
        let conditional = [
            // LLC-QUIRK: MIR does not record whether a function uses the TOC, so llc assumes that none does.
            (R2, !triple.is_64_bit() || function.instrs().any(|instr| instr.is_inline_asm())),
            (R13, triple.is_64_bit() || !triple.is_aix()),
            (R31, needs_frame_pointer(function)),
            (R30, has_pic_base || frame::is_realigned(function)),
            (R29, has_pic_base && frame::is_realigned(function)),
        ];
        for (reg, is_reserved) in conditional {
            if is_reserved {
                reserved.add_with_super_regs([reg]);
            }
        }
        if !subtarget.has(ALTIVEC) {
            reserved.add_with_super_regs(through(V0, V31));
        } else if triple.is_aix() {
            // AIX's default ABI keeps these vector registers for itself.
            reserved.add_with_aliases(through(V20, V31));
        }
        reserved.set
    }

    fn pointer_class(&self, function: &MachineFunction) -> Option<RegClassId> {
        Some(if function.subtarget().triple().is_64_bit() { G8RC_NOX0 } else { GPRC_NOR0 })
    }

    fn callee_saved_mask(&self, function: &MachineFunction) -> RegMaskId {
        let (subtarget, triple) = (function.subtarget(), function.subtarget().triple());
        let saves_vectors = subtarget.has(ALTIVEC) && !triple.is_aix();
        let saves_pairs = subtarget.has(PAIRED_VECTOR_MEMOPS);
        // A function that may allocate the TOC pointer must restore it, unless its calls are PC-relative.
        let saves_r2 = !function.is_reserved(R2) && (!subtarget.has(PCREL) || triple.is_big_endian());
        match (triple.is_64_bit(), saves_vectors) {
            (true, _) if function.calling_convention() == "anyregcc" => CSR_64_ALLREGS,
            (true, true) if saves_pairs && saves_r2 => CSR_SVR464_R2_VSRP,
            (true, true) if saves_pairs => CSR_SVR464_VSRP,
            (true, true) if saves_r2 => CSR_PPC64_R2_ALTIVEC,
            (true, false) if saves_r2 => CSR_PPC64_R2,
            (true, true) => CSR_PPC64_ALTIVEC,
            (true, false) => CSR_PPC64,
            (false, true) => CSR_SVR432_ALTIVEC,
            (false, false) if triple.is_aix() => CSR_AIX32,
            (false, false) if subtarget.has(SPE) && subtarget.options().is_pic => CSR_SVR432_SPE_NO_S30_31,
            (false, false) if subtarget.has(SPE) => CSR_SVR432_SPE,
            (false, false) => CSR_SVR432,
        }
    }
}

fn needs_frame_pointer(function: &MachineFunction) -> bool {
    !function.has_attribute("naked")
        && (frame::attribute_demands_pointer(function)
            || frame::has_stack_map_or_patch_point(function)
            || function.frame.has_variable_sized_objects()
            || function.has(Properties::EXPOSES_RETURNS_TWICE))
}
