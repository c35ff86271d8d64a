//! Notices that a pipeline has come back to a state that it was in, so that whole periods need not run.
//!
//! A state has all that the future depends on, with times counted from the present cycle and instructions from the
//! next to be dispatched. Two equal states therefore lead to equal runs, and leaving out what lies between is exact.

use super::recorder::{Recorder, Totals};

/// A moment of a run, between two cycles.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub cycle: u64,
    pub dispatched: u64,
}

pub(super) struct SteadyState {
    /// How many instructions lie between two looks at the state. It is whole iterations.
    stride: u64,
    next_look: u64,
    looks: u64,
    kept: Option<(Vec<u64>, Moment, Totals)>,
}

impl SteadyState {
    /// A look costs about as much as running a tenth of the `window` of instructions that it covers.
    pub fn new(iteration_length: u64, window: u64) -> Self {
        let stride = window.next_multiple_of(iteration_length.max(1));
        Self { stride, next_look: stride, looks: 0, kept: None }
    }

    #[inline]
    pub fn is_due(&self, dispatched: u64) -> bool {
        dispatched >= self.next_look
    }

    /// Gives how many of the `remaining` instructions need not run. The recorder gets what they would have added.
    pub fn look(&mut self, state: Vec<u64>, now: Moment, remaining: u64, recorder: &mut Recorder) -> u64 {
        (self.next_look, self.looks) = (self.next_look + self.stride, self.looks + 1);
        if let Some((kept, then, totals)) = &self.kept
            && *kept == state
            && let period @ 1.. = now.dispatched - then.dispatched
        {
            self.next_look = u64::MAX;
            recorder.repeat_since(totals, now.cycle - then.cycle, remaining / period);
            return remaining - remaining % period;
        }
        // As in Brent's method, the one state that is kept is replaced ever more rarely.
        if self.looks.is_power_of_two() {
            self.kept = Some((state, now, recorder.totals()));
        }
        0
    }
}
