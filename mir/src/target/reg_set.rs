//! A dense set of physical registers.

use crate::PhysReg;
use crate::facts::{has_bit, set_bits};

/// A set of physical registers.
#[derive(Clone, Debug, Default)]
pub struct PhysRegSet {
    words: Vec<u64>,
}

impl PhysRegSet {
    /// Whether `reg` is in the set.
    #[inline]
    pub fn contains(&self, reg: PhysReg) -> bool {
        has_bit(&self.words, reg.index())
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
        set_bits(self.words.iter().copied()).map(|bit| PhysReg(bit as u16))
    }
}

impl Extend<PhysReg> for PhysRegSet {
    fn extend<I: IntoIterator<Item = PhysReg>>(&mut self, regs: I) {
        for reg in regs {
            match self.words.get_mut(reg.index() / 64) {
                Some(word) => *word |= 1 << (reg.index() % 64),
                None => _ = self.insert(reg),
            }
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
