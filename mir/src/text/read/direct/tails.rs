//! The runs of implicit operands that a function's lines end in. Few are distinct, so each is read only once.

use crate::Operand;

/// The search is linear, so later runs are read each time.
const MOST_TAILS: usize = 32;

#[derive(Default)]
pub struct Tails<'a>(Vec<(&'a str, Box<[Operand]>)>);

impl<'a> Tails<'a> {
    /// The operands of the rest of a line, if an earlier line ended in the same text.
    #[inline]
    pub(super) fn get(&self, text: &str) -> Option<&[Operand]> {
        self.0.iter().find(|(known, _)| *known == text).map(|(_, operands)| &operands[..])
    }

    /// Remembers what the rest of a line stands for, if that is only implicit physical registers.
    pub(super) fn add(&mut self, text: &'a str, operands: &[Operand]) {
        let is_fixed = |operand: &Operand| operand.is_implicit() && operand.vreg().is_none();
        if self.0.len() < MOST_TAILS && operands.iter().all(is_fixed) {
            self.0.push((text, operands.into()));
        }
    }
}
