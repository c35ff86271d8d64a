//! Collects what the earlier function hands to a callee or to its caller: registers, arguments on the stack, the
//! memory that it has written, and the stack objects that those point to.

use std::collections::{BTreeMap, BTreeSet};

use rllc_mir::{Instr, InstrFlags, MemPointer, PhysReg};
use rllc_targets::semantics::{RegisterRef, mask};

use super::record::{Handover, Record, Spot, Word, extent, read_memory};
use super::signature::{Domain, Extension};
use super::subject::{Scope, Subject, is_vector};
use crate::simulate::run::{Access, Bits, Call, Machine};

/// The stores of a run, by the bytes that they wrote last.
#[derive(Default)]
pub(super) struct Stores<'f> {
    since_last_call: BTreeMap<u64, Instr<'f>>,
    /// A byte that a callee wrote has no store.
    on_stack: BTreeMap<u64, Option<Instr<'f>>>,
    /// The positions of the objects whose addresses the world outside knows, in the order in which it got them.
    pub escaped: Vec<usize>,
}

/// How many of a register's low bits surely mean something, if its type is not known.
fn surely_used_bits(subject: &Subject<'_>, reg: PhysReg) -> u32 {
    if !subject.may_have_junk {
        return 128;
    }
    let (facts, subtarget) = (subject.function.facts(), subject.function.subtarget());
    let widths = facts.sub_regs(reg).map(|part| subject.abi.spans(subtarget, part)[0].width);
    widths.fold(32, u32::min).max(8)
}

impl<'f> Stores<'f> {
    pub fn note(&mut self, access: &Access<'f>) {
        for address in extent(access) {
            self.since_last_call.insert(address, access.instr);
            if Machine::is_on_stack(address) {
                self.on_stack.insert(address, Some(access.instr));
            }
        }
    }

    pub fn note_callee(&mut self, address: u64, bytes: u8) {
        if Machine::is_on_stack(address) {
            self.on_stack.extend((address..address + u64::from(bytes)).map(|address| (address, None)));
        }
    }

    /// `call` is absent for a return. Unless the other side `reads_any` memory, the stores are handed over again
    /// next time. `typed` gives the domain of a register.
    pub fn hand_over(
        &mut self,
        (subject, record): (&Subject<'f>, &Record<'f>),
        machine: &mut Machine<'f>,
        (instr, call): (Instr<'f>, Option<&Call<'f>>),
        reads_any: bool,
        typed: impl Fn(PhysReg) -> Option<Domain>,
    ) -> Handover<'f> {
        let mut handover = Handover::default();
        for reg in subject.handed_over(instr) {
            let known = handover.words.len();
            if subject.is_translation && subject.scope == Scope::Function {
                add_register(&mut handover, subject, machine, reg, None);
                continue;
            }
            add_register(&mut handover, subject, machine, reg, typed(reg));
            // X86 has one name for a vector and for a scalar in its lowest lane.
            let is_of_aggregate =
                subject.function.ir().is_some_and(|ir| ir.return_type().starts_with(['{', '[', '%']));
            if typed(reg).is_none()
                && (call.is_some() || is_of_aggregate)
                && instr.facts().sub_regs(reg).next().is_none()
            {
                for word in handover.words[known..].iter_mut().filter(|word| word.width == 128) {
                    word.sure &= mask(32);
                }
            }
        }
        if let Some(call) = call {
            self.add_arguments(&mut handover, (subject, record), machine, call);
        }
        for &reg in subject.state.iter().filter(|_| subject.scope == Scope::Function) {
            let known = handover.words.len();
            add_register(&mut handover, subject, machine, reg, None);
            handover.words[known..].iter_mut().for_each(|word| word.sure = 0);
        }
        let stores = std::mem::take(&mut self.since_last_call);
        if !reads_any {
            self.since_last_call.extend(stores.iter().filter(|(address, _)| machine.is_shared(**address)));
        }
        handover.written = stores.keys().copied().filter(|&address| machine.is_shared(address)).collect();
        for start in word_starts(subject, handover.written.iter().copied()) {
            let word = stored_word(subject, machine, start, Spot::Memory(start), |at| {
                stores.get(&at).map(|&by| Some(by))
            });
            handover.words.push(word);
        }
        if subject.scope == Scope::File && call.is_none() {
            for range in machine.touched_variables() {
                for start in word_starts(subject, range.clone()) {
                    let written = |at| range.contains(&at).then_some(None);
                    handover.words.push(stored_word(subject, machine, start, Spot::Memory(start), written));
                }
            }
        }
        if call.is_some_and(|call| !call.is_tail) {
            self.add_objects(&mut handover, (subject, record), machine);
        }
        handover
    }

    fn add_arguments(
        &self,
        handover: &mut Handover<'f>,
        (subject, record): (&Subject<'f>, &Record<'f>),
        machine: &mut Machine<'f>,
        call: &Call<'f>,
    ) {
        let (function, base) = (call.instr.function(), call.stack_arguments);
        let is_laid_out = machine.is_laid_out(subject.position);
        let mut arguments = BTreeMap::new();
        if call.is_tail {
            arguments
                .extend(self.on_stack.range(base..).filter_map(|(&address, &store)| Some((address, store?))));
        } else {
            let setup = function.target().call_frame_opcodes(function.subtarget())[0];
            let stated = std::iter::successors(Some(call.instr), |instr| instr.prev())
                .find(|instr| instr.opcode() == setup);
            let stated = stated.and_then(|setup| u64::try_from(setup.imm(0)?).ok());
            let size = stated.or(function.frame.info.max_call_frame_size.map(u64::from)).unwrap_or(0);
            arguments.extend(self.since_last_call.range(base..base.saturating_add(size)));
            arguments.retain(|&address, _| {
                record
                    .object_at(address.into())
                    .is_none_or(|(object, offset)| offset == record.objects[object].size)
            });
        }
        let names = |store: Instr<'f>, is_wanted: &dyn Fn(MemPointer) -> bool| {
            store.mem_operands().iter().any(|stated| is_wanted(stated.pointer))
        };
        arguments.retain(|_, &mut store| {
            let is_local = |pointer| matches!(pointer, MemPointer::FrameIndex(index) if !index.is_fixed());
            !(store.flags().contains(InstrFlags::FRAME_SETUP) || names(store, &is_local))
        });
        for start in word_starts(subject, arguments.keys().copied()) {
            let spot = Spot::Argument(start.wrapping_sub(base));
            let mut word =
                stored_word(subject, machine, start, spot, |at| arguments.get(&at).map(|&by| Some(by)));
            // A finished frame may have something else there, and a tail call need not take all of the caller's room.
            let is_stated =
                word.store.is_some_and(|store| names(store, &|pointer| pointer == MemPointer::Stack));
            if !is_stated && (is_laid_out || call.is_tail) {
                word.sure = 0;
            } else if let Some(&reg) = subject.abi.convention.integer_results.first() {
                word.sure &= mask(surely_used_bits(subject, reg));
            }
            handover.words.push(word);
        }
    }

    fn add_objects(
        &mut self,
        handover: &mut Handover<'f>,
        (subject, record): (&Subject<'f>, &Record<'f>),
        machine: &mut Machine<'f>,
    ) {
        let (mut scanned_words, mut added_objects) = (0, 0);
        loop {
            for word in &handover.words[scanned_words..] {
                let pointee = word.bits.known().and_then(|pointer| record.object_at(pointer));
                self.escaped.extend(
                    pointee.map(|(object, _)| object).filter(|object| !self.escaped.contains(object)),
                );
            }
            scanned_words = handover.words.len();
            let Some(&position) = self.escaped.get(added_objects) else { return };
            added_objects += 1;
            let bytes = record.objects[position].start
                ..record.objects[position].start + record.objects[position].size;
            for start in word_starts(subject, self.on_stack.range(bytes.clone()).map(|(&address, _)| address))
            {
                let written = |at| self.on_stack.get(&at).copied().filter(|_| bytes.contains(&at));
                let spot = Spot::Object(position, start.wrapping_sub(bytes.start));
                handover.words.push(stored_word(subject, machine, start, spot, written));
            }
        }
    }
}

fn add_register<'f>(
    handover: &mut Handover<'f>,
    subject: &Subject<'f>,
    machine: &mut Machine<'f>,
    reg: PhysReg,
    typed: Option<Domain>,
) {
    let Some(value) = machine.read(RegisterRef::whole(reg)) else { return };
    let used = match typed {
        Some(Domain { typed_bits: Some(bits), extension: Extension::None, .. }) => bits,
        Some(Domain { typed_bits: Some(1), .. }) => 1,
        Some(_) => 128,
        None => surely_used_bits(subject, reg),
    };
    for bit in (0..value.width()).step_by(128) {
        let width = 128.min(value.width() - bit);
        let sure = if bit == 0 || !subject.may_have_junk && typed.is_none() { mask(used) } else { 0 };
        let mut bits = value.field(bit, width);
        if typed.is_some() && subject.may_have_junk {
            bits = Bits::undefined(width).blended(sure, bits);
        }
        handover.words.push(Word { spot: Spot::Register(reg, bit), width, bits, sure, store: None });
    }
}

/// The aligned words that hold some bytes.
fn word_starts(subject: &Subject<'_>, addresses: impl Iterator<Item = u64>) -> BTreeSet<u64> {
    addresses.map(|address| address - address % u64::from(subject.pointer_bits / 8)).collect()
}

/// The word at an address. `written` tells whether a byte belongs to it, and by which store if that is known.
fn stored_word<'f>(
    subject: &Subject<'f>,
    machine: &mut Machine<'f>,
    start: u64,
    spot: Spot,
    written: impl Fn(u64) -> Option<Option<Instr<'f>>>,
) -> Word<'f> {
    let (width, bytes) = (subject.pointer_bits, (subject.pointer_bits / 8) as u8);
    let bits = read_memory(machine, start, width, |address| written(address).is_some());
    let mut word = Word { spot, width, bits, sure: mask(width), store: None };
    for offset in 0..bytes {
        let (Some(store), bit) = (written(start + u64::from(offset)), machine.bit_of_byte(offset, bytes))
        else {
            continue;
        };
        word.store = word.store.or(store);
        // A run clears the lanes that a copy into a vector register leaves open.
        let may_be_vector = || {
            store.is_none_or(|store| store.uses().any(|used| is_vector(store.function(), used, &subject.abi)))
        };
        if subject.may_have_junk && bits.field(bit.into(), 8) == Bits::default() && may_be_vector() {
            word.sure &= !(0xff << bit);
        }
    }
    word
}
