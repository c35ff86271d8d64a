//! Virtual registers, and the chains of their definitions and uses.

use super::{Instr, LowLevelType, MachineFunction, NIL, Operand, Reg, RegFlags, RegOperand};
use crate::{InstrId, LaneMask, Name, RegBankId, RegClassId, VReg};

/// Which registers may be given to a virtual register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RegConstraint {
    /// Any: a generic register, `_`.
    #[default]
    None,
    /// Those of a bank.
    Bank(RegBankId),
    /// Those of a class.
    Class(RegClassId),
    /// Those of a class or bank with this name, which the facts lack.
    #[doc(hidden)]
    Unknown(Name),
}

/// What is known of a virtual register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct VRegInfo {
    /// Its class or bank.
    pub constraint: RegConstraint,
    /// Its type, if it is generic.
    pub ty: Option<LowLevelType>,
    /// The name that it prints with in place of its number.
    pub name: Option<Name>,
    /// The register that allocation should prefer.
    pub hint: Option<Reg>,
    /// The target's flags, a bit for each of `Target::vreg_flags`.
    #[doc(hidden)]
    pub flags: u8,
}

#[derive(Clone, Debug)]
pub(super) struct VRegData {
    info: VRegInfo,
    /// The first operand slot of the uses, then of the definitions.
    heads: [u32; 2],
}

/// One operand's place in a chain. The first's `prev` is the last.
#[derive(Clone, Copy, Debug)]
pub(super) struct UseLink {
    prev: u32,
    next: u32,
    instr: InstrId,
}

impl UseLink {
    pub fn of(instr: InstrId) -> Self {
        Self { prev: NIL, next: NIL, instr }
    }
}

/// The register whose chains an operand is in, and which of its heads leads there.
#[inline]
pub(super) fn chain_of(operand: &Operand) -> Option<(usize, usize)> {
    let operand = operand.as_reg()?;
    Some((operand.reg.virt()?.index(), usize::from(operand.is_def())))
}

/// A register operand, with the instruction that has it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OperandRef<'f> {
    /// The instruction.
    pub instr: Instr<'f>,
    /// The operand's position.
    pub index: usize,
    /// The operand.
    pub operand: RegOperand,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mentions {
    Defs,
    AllUses,
    RealUses,
}

/// The operands of one chain. Passes mostly stop after one or two, so a step must be inlined whole.
#[derive(Clone)]
struct Chain<'f> {
    function: &'f MachineFunction,
    slot: u32,
    skips_debug: bool,
}

impl<'f> Iterator for Chain<'f> {
    type Item = OperandRef<'f>;

    #[inline(always)]
    fn next(&mut self) -> Option<OperandRef<'f>> {
        loop {
            let (function, slot) = (self.function, self.slot as usize);
            let link = function.links.get(slot)?;
            self.slot = link.next;
            if let Operand::Reg(operand) = function.operands[slot]
                && !(self.skips_debug && operand.is_debug())
            {
                let instr = function.instr(link.instr);
                return Some(OperandRef { instr, index: slot - instr.data.first_operand as usize, operand });
            }
        }
    }
}

impl MachineFunction {
    /// One more than the highest [`VReg`].
    #[inline]
    pub fn vreg_count(&self) -> usize {
        self.vregs.len()
    }

    /// Every virtual register, used or not.
    pub fn vregs(&self) -> impl Iterator<Item = VReg> + use<> {
        (0..self.vregs.len() as u32).map(VReg)
    }

    /// What is known of a register.
    #[inline]
    pub fn vreg(&self, reg: VReg) -> &VRegInfo {
        &self.vregs[reg.index()].info
    }

    /// What is known of a register, to change.
    #[inline]
    pub fn vreg_mut(&mut self, reg: VReg) -> &mut VRegInfo {
        self.code_changed();
        self.unmark_vreg(reg);
        &mut self.vregs[reg.index()].info
    }

    /// A register's class, unless it is generic.
    #[inline]
    pub fn class_of(&self, reg: VReg) -> Option<RegClassId> {
        if let RegConstraint::Class(class) = self.vreg(reg).constraint { Some(class) } else { None }
    }

    /// All the lanes of a register.
    #[inline]
    pub fn lanes_of(&self, reg: VReg) -> LaneMask {
        self.class_of(reg).map_or(LaneMask::ALL, |class| self.facts().class_lane_mask(class))
    }

    /// Makes a register.
    #[inline]
    #[doc(alias = "createVirtualRegister")]
    pub fn new_vreg(&mut self, constraint: RegConstraint, ty: Option<LowLevelType>) -> VReg {
        self.code_changed();
        self.vregs
            .push(VRegData { info: VRegInfo { constraint, ty, ..VRegInfo::default() }, heads: [NIL; 2] });
        VReg(self.vregs.len() as u32 - 1)
    }

    /// Makes a register with the class, type and flags of another.
    pub fn new_vreg_like(&mut self, model: VReg) -> VReg {
        let VRegInfo { constraint, ty, flags, .. } = *self.vreg(model);
        let reg = self.new_vreg(constraint, ty);
        self.vreg_mut(reg).flags = flags;
        reg
    }

    /// Narrows a register's class to lie within `class`. If the two share no class, nothing changes.
    #[doc(alias = "constrainRegClass")]
    pub fn constrain_class(&mut self, reg: VReg, class: RegClassId) -> Option<RegClassId> {
        let narrowed = self.facts().common_subclass(self.class_of(reg)?, class)?;
        if self.class_of(reg) != Some(narrowed) {
            self.vreg_mut(reg).constraint = RegConstraint::Class(narrowed);
        }
        Some(narrowed)
    }

    /// Whether two registers are the same, or are physical and share a unit.
    #[inline]
    pub fn regs_overlap(&self, a: Reg, b: Reg) -> bool {
        match (a.phys(), b.phys()) {
            (Some(a), Some(b)) => self.facts().regs_overlap(a, b),
            _ => a == b && !a.is_none(),
        }
    }

    #[inline]
    fn chain(&self, reg: VReg, which: Mentions) -> Chain<'_> {
        let slot = self.vregs[reg.index()].heads[usize::from(which == Mentions::Defs)];
        Chain { function: self, slot, skips_debug: which == Mentions::RealUses }
    }

    /// The operands that define a register, in the order in which they were made.
    #[inline]
    pub fn defs_of(&self, reg: VReg) -> impl Iterator<Item = OperandRef<'_>> + Clone {
        self.chain(reg, Mentions::Defs)
    }

    /// The operands that use a register, debug uses too, in the order in which they were made.
    #[inline]
    pub fn all_uses_of(&self, reg: VReg) -> impl Iterator<Item = OperandRef<'_>> + Clone {
        self.chain(reg, Mentions::AllUses)
    }

    /// The operands that use a register, other than for debug info.
    #[inline]
    #[doc(alias = "use_nodbg_operands")]
    pub fn uses_of(&self, reg: VReg) -> impl Iterator<Item = OperandRef<'_>> + Clone {
        self.chain(reg, Mentions::RealUses)
    }

    /// Whether anything defines a register.
    #[inline]
    pub fn is_defined(&self, reg: VReg) -> bool {
        self.vregs[reg.index()].heads[1] != NIL
    }

    /// The instruction that defines a register, if exactly one does.
    #[inline]
    #[doc(alias("getVRegDef", "getUniqueVRegDef"))]
    pub fn def_of(&self, reg: VReg) -> Option<Instr<'_>> {
        let first = self.links.get(self.vregs[reg.index()].heads[1] as usize)?;
        let mut next = first.next;
        while let Some(other) = self.links.get(next as usize) {
            if other.instr != first.instr {
                return None;
            }
            next = other.next;
        }
        Some(self.instr(first.instr))
    }

    /// The only use of a register, debug info aside.
    #[inline]
    pub fn only_use_of(&self, reg: VReg) -> Option<OperandRef<'_>> {
        let mut uses = self.uses_of(reg);
        uses.next().filter(|_| uses.next().is_none())
    }

    /// Each tied use, with its instruction and the position of its definition. Nothing may have been erased.
    pub(crate) fn tied_uses(&self) -> impl Iterator<Item = (Instr<'_>, usize, Reg)> {
        // Ties are rare, so this asks one question of each operand, which is quick to predict.
        let tie_of = |operand: &Operand| operand.as_reg().map_or(0, |operand| operand.tied);
        let slots = self.operands.iter().zip(&self.links).filter(move |(operand, _)| tie_of(operand) != 0);
        slots.filter_map(|(operand, link)| {
            let used = operand.as_reg().filter(|operand| operand.is_use())?;
            Some((self.instr(link.instr), used.tied_to()?, used.reg))
        })
    }

    /// Removes `killed` from every use of a register.
    pub fn clear_kill_flags(&mut self, reg: VReg) {
        let mut slot = self.vregs[reg.index()].heads[0] as usize;
        while let Some(Operand::Reg(operand)) = self.operands.get_mut(slot) {
            if operand.is_kill() {
                operand.flags.remove(RegFlags::KILL);
                self.unmark_instr(self.links[slot].instr);
            }
            slot = self.links[slot].next as usize;
        }
    }

    pub(super) fn link_slot(&mut self, slot: usize) {
        if let Some((reg, chain)) = chain_of(&self.operands[slot]) {
            self.link_to_chain(slot, reg, chain);
        }
    }

    #[inline(always)]
    pub(super) fn link_to_chain(&mut self, slot: usize, reg: usize, chain: usize) {
        let head = &mut self.vregs[reg].heads[chain];
        let last = if *head == NIL {
            *head = slot as u32;
            slot as u32
        } else {
            let last = std::mem::replace(&mut self.links[*head as usize].prev, slot as u32);
            self.links[last as usize].next = slot as u32;
            last
        };
        (self.links[slot].prev, self.links[slot].next) = (last, NIL);
    }

    pub(super) fn unlink_slot(&mut self, slot: usize) {
        let Some((reg, chain)) = chain_of(&self.operands[slot]) else { return };
        let UseLink { prev, next, .. } = self.links[slot];
        let head = &mut self.vregs[reg].heads[chain];
        if *head == slot as u32 {
            *head = next;
        } else {
            self.links[prev as usize].next = next;
        }
        if let Some(follower) = self.links.get_mut(if next == NIL { *head } else { next } as usize) {
            follower.prev = prev;
        }
    }
}
