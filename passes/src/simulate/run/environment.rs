//! The hooks through which a tester plays the world outside the file, and watches a run.

#![allow(missing_docs)]

use std::ops::ControlFlow;

use rllc_mir::Instr;
use rllc_targets::semantics::Op;

use super::{Bits, Limits, Machine};

/// What is fixed for all runs of a [`Machine`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub limits: Limits,
    /// The instructions for which [`Environment::executed`] is called. Each becomes several times slower.
    pub reported: Option<fn(Instr<'_>) -> bool>,
    /// Whether the variables that are not constant get their bytes from [`Environment::missing_byte`], whatever
    /// their initialisers.
    pub has_open_globals: bool,
    /// Whether arithmetic always gives the same NaN, so that commuting its operands changes nothing.
    pub has_one_nan: bool,
    /// Other than 0, it chooses another order and other addresses for the objects of frames that are not laid out.
    pub frame_seed: u64,
}

/// A call that is about to happen.
#[derive(Clone, Copy, Debug)]
pub struct Call<'f> {
    pub instr: Instr<'f>,
    /// [`Machine::place_of`] names it.
    pub target: u64,
    /// The callee's position among the machine's functions, if it is there.
    pub definition: Option<usize>,
    pub is_tail: bool,
    /// The address from which the callee's fixed stack objects would count.
    pub stack_arguments: u64,
}

/// What the environment has made of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The call goes to its definition or to a built-in function, or else stops the run.
    Declined,
    /// The results are written, and the machine clobbers what the regmask says.
    Given,
    /// The call does not return, so the run stops as at a limit.
    Ended,
}

/// One operation of an instruction's meaning, with its values.
#[derive(Clone, Copy, Debug)]
pub struct Computed<'f> {
    pub instr: Instr<'f>,
    pub op: Op,
    /// Of the operands.
    pub width: u32,
    pub operands: [Bits; 3],
    pub result_width: u32,
    pub result: Bits,
}

/// A load or a store.
#[derive(Clone, Copy, Debug)]
pub struct Access<'f> {
    /// `has_ordered_memory_ref` and the memory operands tell whether it is volatile or atomic.
    pub instr: Instr<'f>,
    pub address: u64,
    pub bytes: u64,
    pub is_store: bool,
    /// None until it has happened, and for a whole range, as of `memcpy`. A wide access is reported 16 bytes at a time.
    pub value: Option<Bits>,
}

/// By default there is nothing outside the file.
#[allow(unused_variables)]
pub trait Environment<'f> {
    /// The byte at an address that is touched for the first time, and of which the file says nothing: one from
    /// [`OPEN_MEMORY`](super::OPEN_MEMORY) up, in an open or declared variable, or among the first function's
    /// arguments on the stack. From then on it may be read and written.
    fn missing_byte(&mut self, address: u64) -> Option<u8> {
        None
    }

    /// Asked first at every call.
    fn call(&mut self, machine: &mut Machine<'f>, call: Call<'f>) -> Answer {
        Answer::Declined
    }

    /// To stand in for an instruction without semantics, write its results and give true. The run goes on with
    /// the next instruction.
    fn unknown(&mut self, machine: &mut Machine<'f>, instr: Instr<'f>) -> bool {
        false
    }

    /// Asked before each access of the [watched](Machine::watch) function. To break stops the run.
    fn will_access(&mut self, machine: &mut Machine<'f>, access: Access<'f>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// The watched function has made an access.
    fn accessed(&mut self, machine: &Machine<'f>, access: Access<'f>) {}

    /// The watched function has computed something.
    fn computed(&mut self, computed: Computed<'f>) {}

    /// An instruction has its results, but has not yet branched, called or returned. To break stops the run.
    fn executed(&mut self, machine: &mut Machine<'f>, instr: Instr<'f>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// The environment that has nothing.
pub struct Isolated;

impl Environment<'_> for Isolated {}
