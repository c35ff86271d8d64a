//! Which parts of a function still stand in the input as the printer would write them.
//!
//! The reader marks them, every method that edits one takes its mark away, and the printer copies what is still
//! marked. An instruction's text also shows the classes of its registers, so a change to a register takes all marks.

use super::{Instr, MachineFunction};
use crate::{InstrId, Span, VReg};

#[derive(Clone, Debug, Default)]
pub(super) struct AsWritten {
    /// The registers below this number print with the number and the class that the header gives them, and have no
    /// type. A marked instruction has no others.
    vregs: usize,
    /// The first rows of `registers:`, from the first `{` to the last `}`, and how many they are.
    rows: Option<(Span, usize)>,
    pub instrs: Vec<bool>,
}

impl MachineFunction {
    /// Marks the first `count` registers, and the rows that list the first of those.
    pub(crate) fn mark_vregs_as_written(&mut self, count: usize, rows: Option<(Span, usize)>) {
        debug_assert!(
            rows.is_none_or(|(_, listed)| listed <= count),
            "a change to a listed one would go unseen"
        );
        (self.as_written.vregs, self.as_written.rows) = (count, rows);
    }

    /// Marks the instruction that was made last.
    #[inline]
    pub(crate) fn mark_instr_as_written(&mut self, id: InstrId) {
        let marks = &mut self.as_written.instrs;
        while marks.len() < id.index() {
            marks.push(false);
        }
        marks.push(true);
    }

    /// The register that the input writes with a number, if it is marked.
    #[inline]
    pub(crate) fn vreg_as_written(&self, number: u64) -> Option<VReg> {
        (number < self.as_written.vregs as u64).then_some(VReg(number as u32))
    }

    /// The marked rows of `registers:`, and how many they are.
    pub(crate) fn rows_as_written(&self) -> Option<(Span, usize)> {
        self.as_written.rows
    }

    #[inline]
    pub(super) fn unmark_instr(&mut self, id: InstrId) {
        if let Some(mark) = self.as_written.instrs.get_mut(id.index()) {
            *mark = false;
        }
    }

    #[inline]
    pub(super) fn unmark_vreg(&mut self, reg: VReg) {
        if reg.index() < self.as_written.vregs {
            self.as_written = AsWritten::default();
        }
    }
}

impl Instr<'_> {
    /// Whether it is marked, so that its span holds its text.
    #[inline]
    #[doc(hidden)]
    pub fn is_as_written(self) -> bool {
        self.function.as_written.instrs.get(self.id.index()) == Some(&true)
    }
}
