//! Which physical registers hold one value throughout a function, as LLVM's `isConstantPhysReg` says.

use std::cell::{OnceCell, RefCell};

use rllc_mir::{Instr, MachineFunction, PhysReg, PhysRegSet};
use rustc_hash::FxHashMap;

/// The answers for one function, which stay true while no pass gives a reserved register its first definition.
#[derive(Default)]
pub(crate) struct ConstantRegs {
    answers: RefCell<FxHashMap<PhysReg, bool>>,
    written: OnceCell<PhysRegSet>,
}

impl ConstantRegs {
    /// Whether the hardware fixes the register, or no part of it is written or could be allocated.
    pub fn contains(&self, function: &MachineFunction, reg: PhysReg) -> bool {
        let facts = function.facts();
        let written = || function.instrs().flat_map(Instr::defs).filter_map(|def| def.reg.phys()).collect();
        let never_changes = || {
            !facts.aliases(reg).any(|alias| function.is_allocatable(alias))
                && !facts.aliases(reg).any(|alias| self.written.get_or_init(written).contains(alias))
        };
        facts.reg_is_constant(reg)
            || !function.is_allocatable(reg)
                && *self.answers.borrow_mut().entry(reg).or_insert_with(never_changes)
    }

    /// Whether reading `reg`, the operand at `index`, gives the instruction the same result anywhere.
    pub fn is_harmless_use(&self, instr: Instr<'_>, index: usize, reg: PhysReg) -> bool {
        instr.function().target().is_ignorable_use(instr, index) || self.contains(instr.function(), reg)
    }
}
