//! A cap on work that could grow faster than the function does.

use std::cell::Cell;

use rllc_mir::MachineFunction;

/// The steps that are left, or none once more were asked for.
pub(crate) struct Budget(Cell<Option<usize>>);

#[derive(Clone, Copy, Debug)]
pub(crate) struct OutOfSteps;

impl Budget {
    /// `base` steps, and `each` more for every block and instruction. Debug instructions do not count,
    /// or they would change the code.
    pub fn new(function: &MachineFunction, base: usize, each: usize) -> Self {
        let size = function.block_count() + function.instrs().filter(|instr| !instr.is_debug()).count();
        Self(Cell::new(Some(base.saturating_add(each.saturating_mul(size)))))
    }

    /// Once this has failed, it always does.
    #[inline]
    pub fn spend(&self, steps: usize) -> Result<(), OutOfSteps> {
        self.0.set(self.0.get().and_then(|left| left.checked_sub(steps)));
        if self.has_run_out() { Err(OutOfSteps) } else { Ok(()) }
    }

    #[inline]
    pub fn has_run_out(&self) -> bool {
        self.0.get().is_none()
    }
}

/// The consequence of [`BlockFrequencies::is_rough`](rllc_mir::analysis::BlockFrequencies::is_rough).
pub(crate) const ROUGH_FREQUENCIES: &str =
    "so many edges leave nested loops that frequencies ignore the rarer ones";
