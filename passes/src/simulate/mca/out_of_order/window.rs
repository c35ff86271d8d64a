//! The instructions in flight, and what each waits for.

use std::ops::{Index, IndexMut};

use crate::simulate::mca::bottleneck::{Cause, WaitRecord};

pub(super) const NEVER: u64 = u64::MAX;

/// An instruction that waits for this one to issue, and for how many cycles more.
#[derive(Clone, Copy)]
pub(super) struct Dependent {
    pub sequence: u64,
    pub delay: u32,
    pub cause: Cause,
}

/// One dynamic instance of an instruction.
#[derive(Clone, Default)]
pub(super) struct InFlightInstr {
    pub op: usize,
    /// How many of the instructions that it depends on have not issued.
    pub unissued: u32,
    /// How many register dependences on it arose before it issued. Each moves it up the queue.
    pub users: u32,
    /// For an eliminated move, how many of its results are known to be zero.
    pub zero_moves: Option<u8>,
    pub dispatched_at: u64,
    pub ready_at: u64,
    pub issued_at: u64,
    pub done_at: u64,
    pub dependents: Vec<Dependent>,
    pub blame: WaitRecord,
}

impl InFlightInstr {
    #[inline]
    pub fn delay_until(&mut self, cycle: u64, issued_at: u64, op: usize, cause: Cause) {
        if cycle > self.ready_at {
            self.ready_at = cycle;
            self.blame.waits_for(op, cause, cycle - issued_at.max(self.dispatched_at));
        }
    }
}

/// A ring of the latest instructions, indexed by sequence number. It is larger than the reorder buffer, so that an
/// instruction that has just retired can still delay a reader.
pub(super) struct Window(Vec<InFlightInstr>);

impl Window {
    /// `size` is a power of two.
    pub fn new(size: u64) -> Self {
        Self(vec![InFlightInstr::default(); size as usize])
    }

    #[inline]
    pub fn size(&self) -> u64 {
        self.0.len() as u64
    }

    #[inline]
    fn slot(&self, sequence: u64) -> usize {
        sequence as usize & (self.0.len() - 1)
    }

    /// Makes the instruction that is being dispatched wait for an older one.
    #[inline]
    pub fn follow(&mut self, older: u64, dependent: Dependent) {
        if dependent.sequence - older >= self.size() {
            return;
        }
        let leader = &mut self[older];
        let (issued_at, op) = (leader.issued_at, leader.op);
        if issued_at == NEVER {
            leader.dependents.push(dependent);
            leader.users += u32::from(dependent.cause != Cause::Memory);
            self[dependent.sequence].unissued += 1;
        } else {
            let cycle = issued_at + u64::from(dependent.delay);
            self[dependent.sequence].delay_until(cycle, issued_at, op, dependent.cause);
        }
    }
}

impl Index<u64> for Window {
    type Output = InFlightInstr;

    #[inline]
    fn index(&self, sequence: u64) -> &InFlightInstr {
        &self.0[self.slot(sequence)]
    }
}

impl IndexMut<u64> for Window {
    #[inline]
    fn index_mut(&mut self, sequence: u64) -> &mut InFlightInstr {
        let slot = self.slot(sequence);
        &mut self.0[slot]
    }
}
