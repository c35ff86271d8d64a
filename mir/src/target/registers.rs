//! What a target says of its registers beyond the tables.

use crate::{MachineFunction, PhysReg, PhysRegSet, Reg, RegClassId, RegMask, RegMaskId, RegOperand};

/// A target's register hooks, as in LLVM's class of this name. The parts that TableGen generates are in the
/// target's facts.
pub trait TargetRegisterInfo {
    /// The registers that are never allocated in a function. [`MachineFunction::reserved`] keeps the answer.
    /// In LLVM this is `getReservedRegs`.
    #[doc(alias = "getReservedRegs")]
    #[doc(hidden)]
    fn reserved_registers(&self, function: &MachineFunction) -> PhysRegSet;

    /// The regmask of the callee-saved registers of the function's calling convention. In LLVM this is
    /// `getCalleeSavedRegs`.
    #[doc(alias = "getCalleeSavedRegs")]
    #[doc(hidden)]
    fn callee_saved_mask(&self, function: &MachineFunction) -> RegMaskId;

    /// The class of the registers that can be the base of any address, such as a memory operand of inline
    /// assembly. In LLVM this is `getPointerRegClass`.
    #[doc(alias = "getPointerRegClass")]
    #[doc(hidden)]
    fn pointer_class(&self, _function: &MachineFunction) -> Option<RegClassId> {
        None
    }

    /// A pressure set's limit, before reserved registers are taken off. In LLVM this is
    /// `getRegPressureSetLimit`.
    #[doc(alias = "getRegPressureSetLimit")]
    #[doc(hidden)]
    fn pressure_set_limit(&self, function: &MachineFunction, set: usize) -> u32 {
        function.facts().raw_pressure_limit(set)
    }
}

impl MachineFunction {
    /// Whether an allocator may use a register here. In LLVM this is `MachineRegisterInfo::isAllocatable`.
    #[doc(alias = "isAllocatable")]
    #[inline]
    pub fn is_allocatable(&self, reg: PhysReg) -> bool {
        self.facts().reg_in_allocatable_class(reg) && !self.is_reserved(reg)
    }

    /// Whether the function must preserve all of a register for its caller. In LLVM this is
    /// `TargetRegisterInfo::isCalleeSavedPhysReg`.
    #[doc(alias = "isCalleeSavedPhysReg")]
    pub fn is_callee_saved(&self, reg: PhysReg) -> bool {
        match &self.header.callee_saved {
            Some(saved) => saved.iter().any(|&whole| whole == reg || self.facts().is_sub_reg(whole, reg)),
            None => !self.mask_clobbers(RegMask::Named(self.target().callee_saved_mask(self)), reg),
        }
    }

    /// The class of a virtual register, or the smallest class that has a physical one. In LLVM this is
    /// `getRegClass` and `getMinimalPhysRegClass`.
    #[doc(alias("getRegClass", "getMinimalPhysRegClass"))]
    #[doc(hidden)]
    #[inline]
    pub fn reg_class(&self, reg: Reg) -> Option<RegClassId> {
        match reg.virt() {
            Some(reg) => self.class_of(reg),
            None => self.facts().minimal_class(reg.phys()?),
        }
    }

    /// The size of the register or subregister that an operand names.
    #[doc(hidden)]
    #[inline]
    pub fn operand_bits(&self, operand: RegOperand) -> Option<u32> {
        if operand.sub_reg.is_part() {
            return self.facts().sub_reg_size(operand.sub_reg);
        }
        Some(self.subtarget().class_size_bits(self.reg_class(operand.reg)?))
    }

    /// The calling convention as the IR writes it; `ccc` without IR.
    #[doc(hidden)]
    pub fn calling_convention(&self) -> &str {
        self.ir().map_or("ccc", |ir| ir.calling_convention())
    }

    /// The value of an attribute of the IR function.
    #[doc(hidden)]
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.ir()?.attribute(name)
    }
}
