//! The smallest pieces of registers that can be written on their own, and what calls and unwinding do to them.

use std::cell::RefCell;

use rllc_mir::{MachineFunction, PhysReg, PhysRegSet, Reg, RegMask, RegUnit, SubRegIdx, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Both;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Cell {
    Unit(RegUnit),
    /// The bits of a register that no unit stands for, such as those of `$ymm6` above `$xmm6`.
    Upper(PhysReg),
    Lane(VReg, u32),
}

pub(super) type Cells = SmallVec<[Cell; 4]>;

/// What both functions do with physical registers.
pub(super) struct Registers<'a> {
    function: &'a MachineFunction,
    /// Those that either function defines.
    pub written: Vec<PhysReg>,
    /// The reserved registers that either function writes or copies. The others, such as `$rip` or a
    /// thread pointer, hold one value throughout, whatever a call's mask says.
    varying: PhysRegSet,
    cells: RefCell<FxHashMap<PhysReg, Cells>>,
}

impl<'a> Registers<'a> {
    pub fn new(functions: Both<&'a MachineFunction>) -> Self {
        let (function, facts) = (functions.before, functions.before.facts());
        let (mut written, mut varying) = (Vec::new(), Vec::new());
        for instr in functions.before.instrs().chain(functions.after.instrs()) {
            written.extend(instr.defs().filter_map(|def| def.reg.phys()));
            if instr.is_copy() {
                varying.extend(instr.reg(1).and_then(Reg::phys));
            }
        }
        written.sort_unstable();
        written.dedup();
        written.retain(|&reg| !facts.reg_is_constant(reg));
        varying.extend(&written);
        varying.sort_unstable();
        varying.dedup();
        varying.retain(|&reg| function.is_reserved(reg) && !facts.reg_is_constant(reg));
        let varying = varying.into_iter().flat_map(|reg| facts.aliases(reg)).collect();
        Self { function, written, varying, cells: RefCell::default() }
    }

    pub fn cells_of(&self, reg: PhysReg) -> Cells {
        let facts = self.function.facts();
        let has_upper_bits = |&whole: &PhysReg| {
            facts.sub_regs(whole).any(|part| facts.reg_units(part).len() == facts.reg_units(whole).len())
        };
        let list = || {
            let uppers = facts.sub_regs(reg).chain([reg]).filter(has_upper_bits).map(Cell::Upper);
            facts.reg_units(reg).map(Cell::Unit).chain(uppers).collect()
        };
        self.cells.borrow_mut().entry(reg).or_insert_with(list).clone()
    }

    /// Whether a call with this mask, an operand of `caller`, may change a cell.
    pub fn is_clobbered(&self, cell: Cell, caller: &MachineFunction, mask: RegMask) -> bool {
        let is_fixed = |reg| self.function.is_reserved(reg) && !self.varying.contains(reg);
        !self.smallest_holder(cell).is_some_and(is_fixed)
            && self.holders(cell).all(|reg| caller.mask_clobbers(mask, reg))
    }

    /// Whether an EH pad surely finds in a cell what it held at the exit.
    pub fn survives_unwinding(&self, cell: Cell) -> bool {
        self.holders(cell).any(|reg| self.function.is_callee_saved(reg))
            || self.smallest_holder(cell).is_none_or(|reg| self.function.survives_unwinding(reg))
    }

    /// The registers that hold all of a cell.
    fn holders(&self, cell: Cell) -> impl Iterator<Item = PhysReg> {
        let (upper, unit) = match cell {
            Cell::Upper(reg) => (Some(reg), &[][..]),
            Cell::Unit(unit) => (None, self.function.facts().unit_regs(unit)),
            Cell::Lane(..) => (None, &[][..]),
        };
        upper.into_iter().chain(unit.iter().copied())
    }

    /// A tuple is reserved if any member is, so only the smallest real register says whether a cell is.
    fn smallest_holder(&self, cell: Cell) -> Option<PhysReg> {
        let facts = self.function.facts();
        let real = self.holders(cell).filter(|&reg| !facts.reg_is_artificial(reg));
        real.min_by_key(|&reg| facts.reg_units(reg).len())
    }
}

/// The cells of a virtual register, or of a part of it. A register without parts has one.
pub(super) fn lanes_of(function: &MachineFunction, reg: VReg, sub_reg: SubRegIdx) -> Cells {
    let facts = function.facts();
    let lanes = match function.class_of(reg) {
        _ if sub_reg.is_part() => facts.sub_reg_lane_mask(sub_reg).0,
        Some(class) => facts.class_lane_mask(class).0.max(1),
        None => 1,
    };
    (0..u64::BITS).filter(|lane| lanes >> lane & 1 != 0).map(|lane| Cell::Lane(reg, lane)).collect()
}

/// Whether the lanes of a part also stand for bits outside it, as those of `sub_xmm` do in a `vr256`.
/// Writing such a part keeps those bits, and so reads the register.
pub(super) fn shares_lanes(function: &MachineFunction, reg: VReg, part: SubRegIdx) -> bool {
    let facts = function.facts();
    let Some(class) = function.class_of(reg) else { return true };
    let lanes = facts.sub_reg_lane_mask(part);
    let is_wider = |other: SubRegIdx| {
        facts.sub_reg_lane_mask(other) == lanes
            && facts.sub_reg_size(other) > facts.sub_reg_size(part)
            && facts.subclass_with_sub_reg(class, other).is_some()
    };
    !facts.class_is_covered_by_sub_regs(class)
        && (!(facts.class_lane_mask(class) & !lanes).any()
            || (1..facts.sub_reg_index_count()).any(|index| is_wider(SubRegIdx(index as u16))))
}
