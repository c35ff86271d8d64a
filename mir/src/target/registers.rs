//! What a target says of its registers beyond the tables.

use crate::{MachineFunction, PhysReg, PhysRegSet, Reg, RegClassId, RegMask, RegMaskId, RegOperand};

/// The hooks for registers.
pub trait TargetRegisterInfo {
    /// The registers that are never allocated in a function. [`MachineFunction::reserved`] keeps the answer.
    #[doc(hidden)]
    fn reserved_registers(&self, function: &MachineFunction) -> PhysRegSet;

    /// The mask of the registers that the function's calling convention has it preserve.
    #[doc(hidden)]
    fn callee_saved_mask(&self, function: &MachineFunction) -> RegMaskId;

    /// A pressure set's limit, before reserved registers are taken off.
    #[doc(hidden)]
    fn pressure_set_limit(&self, function: &MachineFunction, set: usize) -> u32 {
        function.facts().raw_pressure_limit(set)
    }
}

impl MachineFunction {
    /// Whether an allocator may use a register here.
    #[inline]
    pub fn is_allocatable(&self, reg: PhysReg) -> bool {
        self.facts().reg_in_allocatable_class(reg) && !self.is_reserved(reg)
    }

    /// Whether the function must preserve all of a register for its caller.
    pub fn is_callee_saved(&self, reg: PhysReg) -> bool {
        match &self.header.callee_saved {
            Some(saved) => saved.iter().any(|&whole| whole == reg || self.facts().is_sub_reg(whole, reg)),
            None => !self.mask_clobbers(RegMask::Named(self.target().callee_saved_mask(self)), reg),
        }
    }

    /// The class of a virtual register, or the smallest class that has a physical one.
    #[doc(hidden)]
    #[inline]
    pub fn reg_class(&self, reg: Reg) -> Option<RegClassId> {
        match reg.virt() {
            Some(reg) => self.class_of(reg),
            None => self.facts().minimal_class(reg.phys()?),
        }
    }

    /// The size of the register, or of the part of it, that an operand names.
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
