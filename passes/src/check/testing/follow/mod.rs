//! A run of the later function, which is held against the record of the earlier as it goes.

mod calls;
mod values;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use rllc_mir::{Instr, MemFlags};
use rllc_targets::semantics::{Meaning, NoSemantics, Semantics, mask};
use rustc_hash::{FxHashMap, FxHashSet};

use self::values::shown;
use super::changes::instr_key;
use super::lead::is_trap;
use super::record::{
    Event, Record, Spot, Word, describe_access, extent, is_fence, is_ordered, is_sequentially_consistent,
    is_volatile, synchronises,
};
use super::subject::{Scope, has_effects};
use super::supply::Supply;
use crate::simulate::run::{Access, Answer, Bits, Call, Environment, Machine, Place, Stop, StopKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Certainty {
    /// It may be allowed, for this reason.
    Doubtful(&'static str),
    /// The later function has undefined bits, which may or may not come to differ.
    Undefined,
    Certain,
}

impl Certainty {
    fn rank(self) -> u8 {
        match self {
            Self::Doubtful(_) => 0,
            Self::Undefined => 1,
            Self::Certain => 2,
        }
    }
}

/// The first place where two runs differ.
#[derive(Clone, Debug)]
pub(super) struct Difference<'f> {
    pub what: String,
    pub before: Option<Instr<'f>>,
    pub after: Option<Instr<'f>>,
    pub certainty: Certainty,
}

pub(super) struct Follow<'a, 'f> {
    pub supply: Supply<'a, 'f>,
    record: &'a Record<'f>,
    /// The position of the event that is due.
    next: usize,
    pub difference: Option<Difference<'f>>,
    /// Why any difference of this run may be right.
    pub doubt: Option<&'static str>,
    /// Whether the two runs have parted, so that nothing more can be compared.
    has_parted: bool,
    /// Where this function has each of the record's objects.
    bases: FxHashMap<usize, u64>,
    /// The same for other addresses that may differ.
    addresses: FxHashMap<u128, u128>,
    /// For each byte that was written since the last call: the store, and what it held before that.
    stores: BTreeMap<u64, (Instr<'f>, Option<Bits>)>,
    /// The bytes in which the earlier function left undefined bits.
    open_bytes: FxHashSet<u64>,
    /// Whether the ordered access that is due may have been made in another form.
    has_touched_due: bool,
    has_doubtful_argument: bool,
    last_access: Option<Access<'f>>,
}

impl<'a, 'f> Follow<'a, 'f> {
    pub fn new(supply: Supply<'a, 'f>, record: &'a Record<'f>) -> Self {
        let (bases, addresses, stores, open_bytes) = Default::default();
        Self {
            supply,
            record,
            next: 0,
            difference: None,
            doubt: None,
            has_parted: false,
            bases,
            addresses,
            stores,
            open_bytes,
            has_touched_due: false,
            has_doubtful_argument: false,
            last_access: None,
        }
    }

    /// Runs a machine that has been reset. It fails if that cannot go on, and no difference has shown.
    pub fn run(&mut self, machine: &mut Machine<'f>) -> Result<(), Stop<'f>> {
        self.supply.start(machine);
        match (machine.run(self.supply.subject.position, self), self.due()) {
            (_, None) => {}
            _ if self.has_parted => {}
            (Ok(last), Some(Event::Return(before, handover))) => {
                if !last.is_call() {
                    self.compare_registers([*before, last]);
                }
                self.compare(machine, handover, [*before, last], None, "on return");
            }
            (Ok(last), _) => self.part(machine, last, "returns", Certainty::Certain),
            (Err(stop), due) => return self.stopped(machine, stop, due),
        }
        Ok(())
    }

    fn due(&self) -> Option<&'a Event<'f>> {
        self.record.events.get(self.next)
    }

    fn advance(&mut self) {
        (self.next, self.has_touched_due) = (self.next + 1, false);
    }

    fn note(&mut self, difference: Difference<'f>) {
        self.has_parted |= difference.certainty == Certainty::Certain;
        if self.difference.as_ref().is_none_or(|known| known.certainty.rank() < difference.certainty.rank()) {
            self.difference = Some(difference);
        }
    }

    /// The later function does something other than what is due.
    fn part(&mut self, machine: &Machine<'f>, instr: Instr<'f>, does: &str, mut certainty: Certainty) {
        let Some(due) = self.due() else { return };
        let doubt = match due {
            Event::Call(call) if call.effects.writes_nothing => {
                Some("a pass may replace a libcall, or a call without effects")
            }
            Event::Ordered(access, _) if self.has_touched_due || !is_volatile(access.instr) => {
                Some("the access may have taken another form")
            }
            Event::Barrier(..) => Some("the effect may have taken another form"),
            _ => None,
        };
        if certainty == Certainty::Certain {
            certainty = doubt.map_or(certainty, Certainty::Doubtful);
        }
        let what = format!("the later function {does} where the earlier {}", due.describe(machine));
        self.note(Difference { what, before: Some(due.instr()), after: Some(instr), certainty });
        self.has_parted = true;
    }

    fn stopped(
        &mut self,
        machine: &Machine<'f>,
        mut stop: Stop<'f>,
        due: Option<&Event<'f>>,
    ) -> Result<(), Stop<'f>> {
        let instr = stop.stack.first().copied();
        let is_promised_safe = self.supply.subject.scope == Scope::Function
            && self.last_access.is_some_and(|access| {
                matches!(machine.place_of(access.address), Place::Elsewhere | Place::Function(_))
                    && is_dereferenceable(access.instr)
            });
        let is_at_symbol = self.last_access.is_some_and(|access| machine.is_external(access.address));
        let pops = |exit: Instr<'f>| {
            Semantics::new(exit.subtarget()).expand(exit, &mut Meaning::default())
                == Err(NoSemantics::CALLEE_POPS)
        };
        let certainty = match stop.kind {
            // Every return of the earlier run had semantics, and so popped nothing.
            StopKind::NoSemantics
                if instr.is_some_and(pops)
                    && matches!(self.record.events.last(), Some(Event::Return(..))) =>
            {
                stop.message = "a return moves the caller's stack pointer".to_owned();
                Certainty::Certain
            }
            StopKind::Trap if matches!(due, Some(Event::Trap(_))) && instr.is_some_and(is_trap) => {
                return Ok(());
            }
            // The input has broken a promise that the earlier function did not come to.
            StopKind::BadAccess if is_promised_safe || is_at_symbol => return Err(stop),
            StopKind::Trap
                if self.supply.subject.scope == Scope::Function
                    && instr.is_some_and(is_dereferenceable)
                    && !instr.is_some_and(Instr::has_side_effects) =>
            {
                return Err(stop);
            }
            StopKind::UndefinedValue | StopKind::ClobberedRegister => Certainty::Undefined,
            StopKind::Limit => Certainty::Doubtful("it may only be slow"),
            StopKind::NotRestored if self.may_keep_no_registers(machine) => {
                Certainty::Doubtful("under -enable-ipra its callers know that")
            }
            kind if kind.is_fault_of_program() => Certainty::Certain,
            _ => return self.difference.as_ref().map(drop).ok_or(stop),
        };
        let what = format!("only in the later function, {}", stop.message);
        self.note(Difference { what, before: due.map(Event::instr), after: instr, certainty });
        Ok(())
    }

    fn may_keep_no_registers(&self, machine: &Machine<'f>) -> bool {
        let function = machine.function(self.supply.subject.position);
        let is_local =
            function.ir().is_some_and(|ir| ir.has_prefix_word("internal") || ir.has_prefix_word("private"));
        let saves_none = function.stack_objects().all(|(_, object)| object.callee_saved.is_none());
        is_local && saves_none && function.has_attribute("norecurse")
    }

    /// A volatile or atomic access that is not the one that is due.
    fn out_of_order(&mut self, machine: &Machine<'f>, access: &Access<'f>) {
        let due = self.due();
        let orders = |is_kind: fn(Instr<'_>) -> bool| {
            let is_same = |event: &Event<'f>| match event {
                Event::Ordered(known, _) => is_same_access(known, access) && is_kind(known.instr),
                _ => false,
            };
            is_kind(access.instr)
                && !Machine::is_on_stack(access.address)
                && self.record.events.iter().any(is_same)
                && !matches!(due, Some(Event::Ordered(due, _)) if !is_kind(due.instr) || self.has_touched_due)
                && !matches!(due, Some(Event::Barrier(..)))
                && !matches!(due, Some(Event::Call(call)) if call.effects.writes_nothing)
        };
        let is_reordered = matches!(due, Some(Event::Ordered(..))) && orders(is_sequentially_consistent);
        let certainty = match orders(is_volatile)
            || is_reordered && access.instr.may_load() != access.instr.may_store()
        {
            true => Certainty::Certain,
            false => Certainty::Doubtful("an access may have taken another form"),
        };
        let earlier = due.map(|due| due.describe(machine)).unwrap_or_default();
        let what =
            format!("the later function {} where the earlier {earlier}", describe_access(machine, access));
        self.note(Difference { what, before: due.map(Event::instr), after: Some(access.instr), certainty });
    }

    fn meet_barrier(&mut self, machine: &Machine<'f>, instr: Instr<'f>, digest: u64) {
        if matches!(self.due(), Some(Event::Barrier(_, expected)) if *expected == digest) {
            return self.advance();
        }
        let does = format!("runs {} on other values or after other accesses", instr.name());
        self.part(machine, instr, &does, Certainty::Doubtful("a run cannot show what that does"));
    }
}

fn is_dereferenceable(instr: Instr<'_>) -> bool {
    instr.mem_operands().iter().any(|stated| stated.flags.contains(MemFlags::DEREFERENCEABLE))
}

fn is_same_access(before: &Access<'_>, after: &Access<'_>) -> bool {
    let is_unstable = |access: &Access<'_>| Machine::is_unstable_address(access.address.into());
    (before.bytes, before.is_store) == (after.bytes, after.is_store)
        && (before.address == after.address || is_unstable(before) && is_unstable(after))
}

impl<'f> Environment<'f> for Follow<'_, 'f> {
    fn missing_byte(&mut self, _: u64) -> Option<u8> {
        Some(0)
    }

    fn call(&mut self, machine: &mut Machine<'f>, call: Call<'f>) -> Answer {
        self.meet_call(machine, call)
    }

    fn unknown(&mut self, machine: &mut Machine<'f>, instr: Instr<'f>) -> bool {
        if self.supply.subject.scope == Scope::File {
            return false;
        }
        let context = if has_effects(instr) { self.supply.barrier() ^ self.next as u64 } else { 0 };
        let digest = self.supply.stand_in(machine, instr, context);
        if let Some(digest) = digest.filter(|_| has_effects(instr) && !self.has_parted) {
            self.meet_barrier(machine, instr, digest);
        }
        digest.is_some()
    }

    fn will_access(&mut self, machine: &mut Machine<'f>, access: Access<'f>) -> ControlFlow<()> {
        // It may do twice as much as the earlier function.
        if self.has_parted || !self.supply.observe(access.bytes.div_ceil(2)) {
            return ControlFlow::Break(());
        }
        self.last_access = Some(access);
        if machine.is_below_stack_pointer(&access) {
            let what = "the later function accesses the stack below its pointer and the red zone".to_owned();
            let certainty = Certainty::Doubtful("only a signal handler could tell");
            self.note(Difference { what, before: None, after: Some(access.instr), certainty });
        }
        self.supply.fill_gaps(machine, &access, None);
        for address in extent(&access).take_while(|_| access.is_store) {
            let old = machine.is_shared(address).then(|| self.read(machine, address, 8));
            self.stores.entry(address).or_insert((access.instr, old)).0 = access.instr;
        }
        ControlFlow::Continue(())
    }

    fn accessed(&mut self, machine: &Machine<'f>, access: Access<'f>) {
        self.last_access = None;
        if let Some(Event::Ordered(due, crossed)) = self.due() {
            let is_on_stack = Machine::is_on_stack(due.address) && Machine::is_on_stack(access.address);
            // An access without a memory operand counts as volatile, but on the stack most of them are not.
            let counts = is_ordered(access.instr) || !is_on_stack && access.instr.has_ordered_memory_ref();
            if is_same_access(due, &access) && counts {
                if let (Some(bits), Some(actual), true) = (due.value, access.value, due.is_store) {
                    let (spot, width) = (Spot::Memory(due.address), 8 * due.bytes as u32);
                    let sure =
                        if self.supply.subject.may_have_junk && width > 64 { mask(32) } else { mask(width) };
                    let word = Word { spot, width, bits, sure, store: None };
                    if let Some(certainty) = self.compare_bits(machine, &word, actual) {
                        let [was, is] = shown(&word, actual);
                        let what = format!(
                            "where it {}, the value is {is} and was {was}",
                            describe_access(machine, due)
                        );
                        self.note(Difference {
                            what,
                            before: Some(due.instr),
                            after: Some(access.instr),
                            certainty,
                        });
                    }
                }
                if synchronises(due.instr) && self.supply.barrier() != *crossed {
                    let does = "makes it after other accesses";
                    self.part(
                        machine,
                        access.instr,
                        does,
                        Certainty::Doubtful("only another thread could tell"),
                    );
                }
                return self.advance();
            }
            let (own, other) = (extent(&access), extent(due));
            self.has_touched_due |= is_on_stack || own.start < other.end && other.start < own.end;
        }
        if is_ordered(access.instr) {
            self.out_of_order(machine, &access);
        } else {
            self.supply.note(&access);
        }
    }

    fn executed(&mut self, machine: &mut Machine<'f>, instr: Instr<'f>) -> ControlFlow<()> {
        if is_fence(instr) && self.supply.subject.scope == Scope::Function && !self.has_parted {
            let digest = self.supply.barrier() ^ instr_key(instr);
            self.meet_barrier(machine, instr, digest);
        }
        ControlFlow::Continue(())
    }
}
