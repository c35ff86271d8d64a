//! A run of the earlier function. It settles the inputs that are still open, and records what can be seen.

use std::ops::ControlFlow;

use rllc_mir::facts::{OpcodeFlags, generic};
use rllc_mir::{Instr, MemFlags, MemOperand, MemPointer};
use rustc_hash::FxHashMap;

use super::audit::Audit;
use super::changes::instr_key;
use super::handover::Stores;
use super::inputs::{Destination, Input};
use super::record::{Called, Event, Record, Spot, extent, is_fence, is_ordered, synchronises};
use super::selection::promises;
use super::signature::Signature;
use super::subject::{Scope, has_effects};
use super::supply::{Supply, write_register};
use crate::simulate::run::{
    Access, Answer, Call, Computed, Environment, Machine, OPEN_MEMORY, Place, Step, Stop, StopKind,
};

/// A longer copy or fill of made-up memory tells no more than a short one.
const LONGEST_ACCESS: u64 = 4096;
/// The call of this number does not return, which lets a loop that never ends be tested.
const LAST_CALL: u32 = 256;
const TOO_MUCH: &str = "the run accesses too much memory to be recorded";

/// What a search could change in order to get past a stop.
#[derive(Clone, Copy, Debug)]
pub(super) enum Obstacle {
    /// An address, and the alignment that it needs.
    Address(u64, u64),
    Length(u64),
}

pub(super) struct Lead<'a, 'f> {
    pub supply: Supply<'a, 'f>,
    pub record: Record<'f>,
    pub audit: Option<Audit<'a, 'f>>,
    /// Whether the inputs are the user's, and are applied as they stand.
    pub is_replay: bool,
    pub trace: Option<&'a mut dyn FnMut(Step<'f>) -> ControlFlow<()>>,
    pub obstacle: Option<Obstacle>,
    /// Whether the result of some call may break a promise of its declaration.
    pub has_unplaced_promise: bool,
    /// For each byte, how many calls there had been when it was last touched.
    touched: FxHashMap<u64, u32>,
    stores: Stores<'f>,
    /// The stack objects that the last call could write.
    exposed: Vec<usize>,
    last_call_writes: bool,
    last_access: Option<Access<'f>>,
    /// Why this has stopped the run, if it has.
    refusal: Option<&'static str>,
}

/// Whether nothing follows a call but the end of its call frame.
pub(super) fn never_returns(call: Instr<'_>) -> bool {
    let mut rest = std::iter::successors(call.next(), |instr| instr.next());
    !call.is_return()
        && call.block().successors().is_empty()
        && !rest.any(|instr| instr.is_call() || instr.is_terminator() || is_trap(instr))
}

pub(super) fn is_lifetime_marker(instr: Instr<'_>) -> bool {
    matches!(instr.opcode(), generic::LIFETIME_START | generic::LIFETIME_END)
}

/// Whether an instruction is there in order to trap. A division or an access that traps is undefined in the IR.
pub(super) fn is_trap(instr: Instr<'_>) -> bool {
    instr.has(OpcodeFlags::TRAP) || instr.has_side_effects() && instr.reg_operands().next().is_none()
}

impl<'a, 'f> Lead<'a, 'f> {
    pub fn new(supply: Supply<'a, 'f>) -> Self {
        Self {
            supply,
            record: Record::default(),
            audit: None,
            is_replay: false,
            trace: None,
            obstacle: None,
            has_unplaced_promise: false,
            touched: FxHashMap::default(),
            stores: Stores::default(),
            exposed: Vec::new(),
            last_call_writes: false,
            last_access: None,
            refusal: None,
        }
    }

    /// Runs a machine that has been reset. Unless this fails, the record ends with the way in which the run did.
    pub fn run(&mut self, machine: &mut Machine<'f>) -> Result<(), Stop<'f>> {
        let subject = self.supply.subject;
        self.supply.start(machine);
        let ended = machine.run(subject.position, self);
        let was_last_call = matches!(self.record.events.last(), Some(Event::Call(call)) if !call.returns);
        match ended {
            Ok(last) => {
                let typed = |reg| subject.signature.result(subject.function, reg);
                // A tail call of a built-in function does not list the registers of its result.
                let mut handover =
                    self.stores.hand_over((subject, &self.record), machine, (last, None), true, typed);
                handover.words.retain(|word| !last.is_call() || !matches!(word.spot, Spot::Register(..)));
                self.record.events.push(Event::Return(last, handover));
            }
            Err(_) if was_last_call => {}
            Err(mut stop) => match stop.stack.first() {
                Some(&instr) if stop.kind == StopKind::Trap && is_trap(instr) && !self.is_replay => {
                    self.record.events.push(Event::Trap(instr));
                }
                _ => {
                    stop.message = self.refusal.map_or(stop.message, str::to_owned);
                    return Err(stop);
                }
            },
        }
        self.obstacle = None;
        Ok(())
    }

    /// Forgets the inputs of calls that the run did not make, and those in memory that it did not come to. Complete
    /// inputs keep their memory, since only the later function may touch what shows a difference.
    pub fn drop_unused_inputs(&mut self) {
        let are_complete = self.supply.chooser.is_none();
        self.supply.inputs.0.retain(|input, _| match input.to {
            Destination::Memory(address, bytes) if input.call == 0 && !are_complete => {
                (0..bytes).any(|offset| self.touched.contains_key(&address.wrapping_add(offset.into())))
            }
            _ => input.call <= self.supply.calls,
        });
    }

    fn refuse(&mut self, why: &'static str) -> ControlFlow<()> {
        self.refusal = Some(why);
        ControlFlow::Break(())
    }

    /// Whether the last call could write a byte.
    fn is_exposed(&self, machine: &mut Machine<'f>, address: u64) -> bool {
        let is_within = |&position: &usize| {
            let object = self.record.objects[position];
            (object.start..object.start + object.size).contains(&address)
        };
        let is_variable = |machine: &mut Machine<'f>| {
            machine.is_shared(address) && (machine.peek(address).is_some() || machine.is_open(address))
        };
        if Machine::is_on_stack(address) {
            self.exposed.iter().any(is_within) && machine.peek(address).is_some()
        } else {
            self.last_call_writes && is_variable(machine)
        }
    }

    fn note_write_of_callee(&mut self, address: u64, bytes: u8) {
        self.touched
            .extend((0..bytes).map(|offset| (address.wrapping_add(offset.into()), self.supply.calls)));
        self.stores.note_callee(address, bytes);
        if let Some(audit) = &mut self.audit {
            audit.written_by_callee(address, bytes);
        }
    }

    /// Applies what the inputs say that the last call wrote, and drops what it cannot have done.
    fn apply_writes(&mut self, machine: &mut Machine<'f>, call: &Called<'f>) {
        for (input, value) in self.supply.inputs.of_call(self.supply.calls) {
            match input.to {
                Destination::Register(reg, bit)
                    if call.results.iter().any(|part| (part.0, part.1) == (reg, bit)) => {}
                Destination::Register(reg, bit) if self.is_replay => write_register(machine, reg, bit, value),
                Destination::Memory(address, bytes)
                    if self.is_replay
                        || (0..bytes)
                            .all(|offset| self.is_exposed(machine, address.wrapping_add(offset.into()))) =>
                {
                    self.supply.put(machine, input, address, value);
                    self.note_write_of_callee(address, bytes);
                }
                _ => _ = self.supply.inputs.0.remove(&input),
            }
        }
    }

    /// Decides, now that it matters, whether the last call wrote what a load is about to read.
    fn choose_writes(&mut self, machine: &mut Machine<'f>, load: &Access<'f>) {
        let (calls, Some(chooser)) = (self.supply.calls, self.supply.chooser) else { return };
        if calls == 0
            || load.instr.mem_operands().iter().any(|stated| stated.flags.contains(MemFlags::INVARIANT))
        {
            return;
        }
        let (bytes, longest) = (extent(load), if load.bytes > 16 { 8 } else { 16 });
        for start in bytes.clone().step_by(longest) {
            let part = start..bytes.end.min(start.saturating_add(longest as u64));
            let input = Input { call: calls, to: Destination::Memory(start, part.clone().count() as u8) };
            let is_stale = |address| self.touched.get(&address) != Some(&calls);
            if part.clone().all(is_stale) && part.clone().all(|address| self.is_exposed(machine, address)) {
                let is_unset =
                    part.clone().any(|address| machine.peek(address).is_some_and(|byte| byte.undefined != 0));
                if is_unset || chooser.overwrites(input) {
                    self.supply.choose(machine, input, Some(load.instr.id()));
                    self.note_write_of_callee(start, part.count() as u8);
                }
            }
        }
    }

    /// Whether an access that the IR makes through a pointer has left the objects of a finished frame.
    fn strays_on_stack(&mut self, machine: &Machine<'f>, access: &Access<'f>) -> bool {
        let (instr, subject) = (access.instr, self.supply.subject);
        let is_of_ir =
            instr.is_call() || instr.mem_operands().iter().all(|stated| stated.pointer.is_ir_value());
        if !Machine::is_on_stack(access.address)
            || !is_of_ir
            || instr.mem_operands().is_empty() && !instr.is_call()
            || !machine.is_laid_out(subject.position)
            || subject.function.frame.has_variable_sized_objects()
            || subject.function.ir().is_some_and(|ir| ir.is_variadic())
        {
            return false;
        }
        self.find_objects(machine);
        let room = self
            .record
            .object_at(access.address.into())
            .map(|(at, offset)| self.record.objects[at].size - offset);
        // llc may widen a load.
        !self.record.objects.is_empty()
            && room.is_none_or(|room| room < if access.is_store { access.bytes } else { 1 })
    }

    fn find_objects(&mut self, machine: &Machine<'f>) {
        if self.record.objects.is_empty() && self.supply.subject.scope == Scope::Function {
            self.record.objects = machine.frame_objects().unwrap_or_default();
        }
    }

    fn describe_call(
        &mut self,
        machine: &mut Machine<'f>,
        call: &Call<'f>,
        callee: &Signature,
    ) -> Called<'f> {
        let (subject, instr) = (self.supply.subject, call.instr);
        let typed = |reg| callee.parameter(subject.function, reg);
        let handover = self.stores.hand_over(
            (subject, &self.record),
            machine,
            (instr, Some(call)),
            callee.effects.reads_any,
            typed,
        );
        let results = subject.results(instr);
        Called {
            instr,
            target: call.target,
            is_tail: call.is_tail,
            returns: !never_returns(instr)
                && (subject.scope == Scope::File || self.supply.calls + 1 < LAST_CALL),
            may_become_tail: subject.is_translation
                && (self.stores.escaped.is_empty() || callee.is_marked_tail),
            effects: callee.effects,
            handover,
            results: self.supply.parts(machine, &results, |reg| callee.result(subject.function, reg)),
        }
    }
}

impl<'f> Environment<'f> for Lead<'_, 'f> {
    fn missing_byte(&mut self, _: u64) -> Option<u8> {
        Some(0)
    }

    fn call(&mut self, machine: &mut Machine<'f>, call: Call<'f>) -> Answer {
        let subject = self.supply.subject;
        if call.target < OPEN_MEMORY && !matches!(machine.place_of(call.target), Place::Function(_)) {
            self.obstacle = Some(Obstacle::Address(call.target, 1));
            return Answer::Declined;
        }
        if !subject.is_outside(machine, &call) {
            return Answer::Declined;
        }
        self.obstacle = None;
        self.find_objects(machine);
        let callee = subject.callee(machine, &call);
        let called = self.describe_call(machine, &call, &callee);
        if !self.supply.observe(8 * called.handover.words.len() as u64) {
            self.refusal = Some(TOO_MUCH);
            return Answer::Ended;
        }
        self.has_unplaced_promise |= callee.has_unplaced_result_promise;
        self.last_call_writes = called.effects.writes_any && !call.is_tail;
        let is_alive = |&position: &usize| machine.peek(self.record.objects[position].start).is_some();
        self.exposed = self.stores.escaped.iter().copied().filter(is_alive).collect();
        self.exposed.retain(|_| called.effects.writes_arguments && !call.is_tail);
        self.supply.barrier();
        self.supply.calls += 1;
        self.supply.answer(machine, &called.results, call.instr.id());
        self.apply_writes(machine, &called);
        let answer = if called.returns { Answer::Given } else { Answer::Ended };
        self.record.events.push(Event::Call(called));
        answer
    }

    fn unknown(&mut self, machine: &mut Machine<'f>, instr: Instr<'f>) -> bool {
        if self.supply.subject.scope == Scope::File || !self.supply.observe(1) {
            return false;
        }
        let context =
            if has_effects(instr) { self.supply.barrier() ^ self.record.events.len() as u64 } else { 0 };
        let digest = self.supply.stand_in(machine, instr, context);
        self.record
            .events
            .extend(digest.filter(|_| has_effects(instr)).map(|digest| Event::Barrier(instr, digest)));
        digest.is_some()
    }

    fn will_access(&mut self, machine: &mut Machine<'f>, access: Access<'f>) -> ControlFlow<()> {
        if self.supply.subject.scope == Scope::File {
            return ControlFlow::Continue(());
        }
        let stated = access.instr.mem_operands().iter().map(|stated| stated.align()).min();
        let alignment = stated.unwrap_or(1).min(access.bytes.checked_next_power_of_two().unwrap_or(u64::MAX));
        let previous = self.last_access.replace(access);
        // Selection may widen an access up to its alignment, or make vectors of a copy.
        let promised = if self.supply.subject.is_translation {
            promises::alignment(&access, previous.as_ref())
        } else {
            1
        };
        self.obstacle = Some(Obstacle::Address(access.address, alignment.max(promised)));
        if access.bytes > LONGEST_ACCESS && machine.tape.last_operand(access.bytes).is_some() {
            self.obstacle = Some(Obstacle::Length(access.bytes));
            return self.refuse(TOO_MUCH);
        }
        if !self.supply.observe(access.bytes) {
            self.obstacle = None;
            return self.refuse(TOO_MUCH);
        }
        let is_misaligned = !access.address.is_multiple_of(promised)
            || access.address >= OPEN_MEMORY
                && !access.address.is_multiple_of(alignment)
                && access.bytes <= 16;
        // No object wraps round the address space.
        let top = u64::MAX >> (64 - self.supply.subject.pointer_bits);
        let wraps = access.address.saturating_add(access.bytes) > top - LONGEST_ACCESS;
        let is_of_table =
            |stated: &MemOperand| matches!(stated.pointer, MemPointer::JumpTable | MemPointer::ConstantPool);
        let is_out_of_bounds = access.address >= OPEN_MEMORY
            && access.instr.mem_operands().iter().any(is_of_table)
            && access.instr.mem_operands().len() == 1
            || machine
                .tape
                .last_operand(access.address)
                .is_some_and(|node| machine.leaves_its_object(node, access.address));
        if !self.is_replay
            && (is_misaligned || wraps || is_out_of_bounds || self.strays_on_stack(machine, &access))
        {
            return self.refuse("an access is misaligned, or outside its object");
        }
        if !access.is_store && access.bytes <= LONGEST_ACCESS {
            self.choose_writes(machine, &access);
        }
        self.supply.fill_gaps(machine, &access, Some(access.instr.id()));
        ControlFlow::Continue(())
    }

    fn accessed(&mut self, machine: &Machine<'f>, access: Access<'f>) {
        self.obstacle = None;
        if let Some(audit) = &mut self.audit {
            audit.accessed(machine, &access, &self.supply.taped);
        }
        if self.supply.subject.scope == Scope::File {
            return;
        }
        self.touched.extend(extent(&access).map(|address| (address, self.supply.calls)));
        if access.is_store {
            self.stores.note(&access);
        }
        if is_ordered(access.instr) {
            let crossed = if synchronises(access.instr) { self.supply.barrier() } else { 0 };
            self.record.events.push(Event::Ordered(access, crossed));
        } else {
            self.supply.note(&access);
        }
    }

    fn computed(&mut self, computed: Computed<'f>) {
        if let Some(audit) = &mut self.audit {
            audit.computed(&computed);
        }
    }

    fn executed(&mut self, machine: &mut Machine<'f>, instr: Instr<'f>) -> ControlFlow<()> {
        if is_fence(instr) && self.supply.subject.scope == Scope::Function {
            self.record.events.push(Event::Barrier(instr, self.supply.barrier() ^ instr_key(instr)));
        } else if is_lifetime_marker(instr) {
            // A pointer from an earlier lifetime gives a callee no right to the next.
            let index = instr.operands().iter().find_map(|operand| operand.frame_index());
            for known in [&mut self.stores.escaped, &mut self.exposed] {
                known.retain(|&position| Some(self.record.objects[position].index) != index);
            }
        } else if let Some(audit) = &mut self.audit {
            audit.executed(machine, instr);
        }
        self.trace.as_mut().map_or(ControlFlow::Continue(()), |report| report(machine.step_of(instr)))
    }
}
