//! What a target says of its registers beyond the tables.

use crate::{MachineFunction, PhysReg, RegMask, RegMaskId};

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

/// A set of physical registers.
#[derive(Clone, Debug, Default)]
pub struct PhysRegSet {
    words: Vec<u64>,
}

impl PhysRegSet {
    /// Whether `reg` is in the set.
    #[inline]
    pub fn contains(&self, reg: PhysReg) -> bool {
        self.words.get(reg.index() / 64).is_some_and(|word| word >> (reg.index() % 64) & 1 != 0)
    }

    /// Adds `reg`, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, reg: PhysReg) -> bool {
        if self.words.len() <= reg.index() / 64 {
            self.words.resize(reg.index() / 64 + 1, 0);
        }
        let new = !self.contains(reg);
        self.words[reg.index() / 64] |= 1 << (reg.index() % 64);
        new
    }

    /// Takes `reg` out.
    #[inline]
    pub fn remove(&mut self, reg: PhysReg) {
        if let Some(word) = self.words.get_mut(reg.index() / 64) {
            *word &= !(1 << (reg.index() % 64));
        }
    }

    /// Takes every register out.
    pub fn clear(&mut self) {
        self.words.fill(0);
    }

    /// The registers, in rising order.
    pub fn iter(&self) -> impl Iterator<Item = PhysReg> + '_ {
        self.words.iter().enumerate().flat_map(|(index, &word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests
                .take_while(|&rest| rest != 0)
                .map(move |rest| PhysReg((index as u32 * 64 + rest.trailing_zeros()) as u16))
        })
    }
}

impl Extend<PhysReg> for PhysRegSet {
    fn extend<I: IntoIterator<Item = PhysReg>>(&mut self, regs: I) {
        for reg in regs {
            self.insert(reg);
        }
    }
}

impl FromIterator<PhysReg> for PhysRegSet {
    fn from_iter<I: IntoIterator<Item = PhysReg>>(regs: I) -> Self {
        let mut set = Self::default();
        set.extend(regs);
        set
    }
}
