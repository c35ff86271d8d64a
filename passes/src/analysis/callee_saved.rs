//! What a finished frame says of the registers that belong to the caller.

use rllc_mir::{MachineFunction, PhysReg};

/// The registers that have a stack slot, each with whether the epilogue restores it.
pub(crate) fn saves(function: &MachineFunction) -> impl Iterator<Item = (PhysReg, bool)> {
    let objects = function.frame.objects.iter().chain(&function.frame.fixed_objects);
    objects.filter_map(|object| object.callee_saved)
}

/// The registers that a return hands back to the caller without naming them.
pub(crate) fn restored_regs(function: &MachineFunction) -> impl Iterator<Item = PhysReg> {
    saves(function).filter(|&(_, is_restored)| is_restored).map(|(reg, _)| reg)
}

/// The callee-saved registers that a function does not save, which LLVM calls pristine. They hold the
/// caller's values throughout, so they count as live into every block.
pub(crate) struct UnsavedRegs {
    /// None until the frame is finished.
    saved: Option<Vec<PhysReg>>,
}

impl UnsavedRegs {
    pub fn of(function: &MachineFunction) -> Self {
        let saved = || saves(function).map(|(reg, _)| reg).collect();
        Self { saved: function.frame.info.callee_saved_info_valid.then(saved) }
    }

    /// Whether `reg`, or a part of it, is one of them.
    pub fn overlaps(&self, function: &MachineFunction, reg: PhysReg) -> bool {
        let (Some(saved), facts) = (&self.saved, function.facts()) else { return false };
        let is_saved = |part| saved.iter().any(|&whole| whole == part || facts.is_sub_reg(whole, part));
        facts.sub_regs(reg).chain([reg]).any(|part| function.is_callee_saved(part) && !is_saved(part))
    }
}
