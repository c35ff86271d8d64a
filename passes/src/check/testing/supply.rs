//! Plays the world outside for one run: it hands out inputs, and stands in for opcodes without semantics.

use std::hash::{BuildHasher, Hash, Hasher};

use rllc_mir::{Instr, InstrFlags, InstrId, MemPointer, Operand, PhysReg, StackObjectKind};
use rllc_targets::semantics::{RegisterRef, mask};
use rustc_hash::{FxBuildHasher, FxHashSet, FxHasher};

use super::chooser::Chooser;
use super::inputs::{Destination, Given, Input, Inputs};
use super::record::extent;
use super::signature::Domain;
use super::subject::{Scope, Subject};
use crate::simulate::run::{Access, Bits, Machine};

/// Of a longer access, only so many bytes are made up. The rest are 0.
const MOST_CHOSEN_BYTES: u64 = 256;

/// A run may access and hand over so many bytes, since each is recorded.
const MOST_OBSERVED_BYTES: u64 = 1 << 21;

pub(super) struct Supply<'a, 'f> {
    pub subject: &'a Subject<'f>,
    pub inputs: Inputs,
    /// Without one, the inputs are complete.
    pub chooser: Option<&'a Chooser>,
    /// The inputs on the tape, by their numbers there.
    pub taped: Vec<(Input, Domain)>,
    /// How many calls have been answered.
    pub calls: u32,
    /// The first instruction without semantics that has run.
    pub unknown: Option<Instr<'f>>,
    pub observed_bytes: u64,
    /// The bytes that were accessed since the last barrier, and whether by a store.
    accessed: FxHashSet<(u64, bool)>,
}

impl<'a, 'f> Supply<'a, 'f> {
    pub fn new(subject: &'a Subject<'f>, inputs: Inputs, chooser: Option<&'a Chooser>) -> Self {
        Self {
            subject,
            inputs,
            chooser,
            taped: Vec::new(),
            calls: 0,
            unknown: None,
            observed_bytes: 0,
            accessed: FxHashSet::default(),
        }
    }

    /// Each part of up to 128 bits of some registers, with its first bit and its domain.
    pub fn parts(
        &self,
        machine: &mut Machine<'f>,
        regs: &[PhysReg],
        typed: impl Fn(PhysReg) -> Option<Domain>,
    ) -> Vec<(PhysReg, u32, Domain)> {
        let (mut parts, convention) = (Vec::new(), &self.subject.abi.convention);
        for &reg in regs {
            let width = machine.read(RegisterRef::whole(reg)).map_or(0, |value| value.width());
            // It may be a `float`, which the code need not keep more of.
            let is_widened_float = convention.holds_floats_as_doubles && convention.floats.contains(&reg);
            for bit in (0..width).step_by(128) {
                let domain = typed(reg).filter(|_| bit == 0);
                let domain = domain.unwrap_or(Domain { is_widened_float, ..Domain::default() });
                parts.push((reg, bit, Domain { width: 128.min(width - bit), ..domain }));
            }
        }
        parts
    }

    /// Gives a machine that has been reset its arguments and its memory.
    pub fn start(&mut self, machine: &mut Machine<'f>) {
        let subject = self.subject;
        let parts =
            self.parts(machine, &subject.live_ins, |reg| subject.signature.parameter(subject.function, reg));
        for &(reg, bit, domain) in &parts {
            self.give_register(machine, Destination::Register(reg, bit), domain, None);
        }
        for (input, value) in self.inputs.of_call(0) {
            match input.to {
                Destination::Register(reg, bit)
                    if parts.iter().any(|part| (part.0, part.1) == (reg, bit)) => {}
                Destination::Register(reg, bit) => write_register(machine, reg, bit, value),
                Destination::Memory(address, _) => self.put(machine, input, address, value),
            }
        }
    }

    /// Writes the results of the call that has just been counted.
    pub fn answer(&mut self, machine: &mut Machine<'f>, results: &[(PhysReg, u32, Domain)], call: InstrId) {
        for &(reg, bit, domain) in results {
            self.give_register(machine, Destination::Register(reg, bit), domain, Some(call));
        }
    }

    fn give_register(
        &mut self,
        machine: &mut Machine<'f>,
        to: Destination,
        domain: Domain,
        reader: Option<InstrId>,
    ) {
        let (input, Destination::Register(reg, bit)) = (Input { call: self.calls, to }, to) else { return };
        let value = match (self.inputs.0.get(&input), self.chooser) {
            // After a change of path, a call of this number may be another one.
            (Some(given), chooser) if chooser.is_none() || given.reader == reader => domain.fit(given.value),
            // A whole program is more likely to go on if its calls succeed.
            (_, Some(chooser)) if self.subject.scope == Scope::File => domain.fit(
                domain
                    .pointer
                    .map_or(0, |_| chooser.pointer(&mut fastrand::Rng::with_seed(self.calls.into()))),
            ),
            (_, Some(chooser)) => chooser.value(input, reader, domain),
            (_, None) if self.calls > 0 => domain.fit(0),
            (_, None) => return,
        };
        if value != 0 || self.calls == 0 || self.chooser.is_some() {
            self.inputs.0.insert(input, Given { value, reader });
        }
        write_register(machine, reg, bit, value);
        machine.tape_register(RegisterRef::whole(reg), bit, value, self.taped.len());
        self.taped.push((input, domain));
    }

    /// Writes an input to memory. `address` is its own, or what corresponds to that in this function's frame.
    pub fn put(&mut self, machine: &mut Machine<'f>, input: Input, address: u64, value: u128) {
        let Destination::Memory(_, bytes) = input.to else { return };
        for offset in 0..bytes {
            let byte = value >> machine.bit_of_byte(offset, bytes) & 0xff;
            machine.poke(address.wrapping_add(offset.into()), Bits::defined(byte));
        }
        let width = 8 * u32::from(bytes);
        machine.tape_memory(address, bytes, value & mask(width), self.taped.len());
        self.taped.push((input, Domain::any(width)));
    }

    /// Makes up an input in memory.
    pub fn choose(&mut self, machine: &mut Machine<'f>, input: Input, reader: Option<InstrId>) {
        if let (Some(chooser), Destination::Memory(address, bytes)) = (self.chooser, input.to) {
            let value = chooser.value(input, reader, Domain::any(8 * u32::from(bytes)));
            self.inputs.0.insert(input, Given { value, reader });
            self.put(machine, input, address, value);
        }
    }

    /// Makes up the bytes of an access that nothing has touched. A store gets some too, so that it shows if it is lost.
    pub fn fill_gaps(&mut self, machine: &mut Machine<'f>, access: &Access<'f>, reader: Option<InstrId>) {
        let Some(end) = access.address.checked_add(access.bytes.min(MOST_CHOSEN_BYTES)) else { return };
        let (mut start, longest) = (access.address, if access.bytes > 16 { 8 } else { 16 });
        while start < end && self.chooser.is_some() {
            let is_gap = |&address: &u64| machine.peek(address).is_none() && machine.is_open(address);
            let bytes = (start..end).take(longest).take_while(is_gap).count() as u8;
            if bytes > 0 {
                self.choose(machine, Input { call: 0, to: Destination::Memory(start, bytes) }, reader);
            }
            start += u64::from(bytes.max(1));
        }
    }

    /// Counts some bytes that are about to be recorded, and tells whether there is room for them.
    pub fn observe(&mut self, bytes: u64) -> bool {
        self.observed_bytes = self.observed_bytes.saturating_add(bytes).min(MOST_OBSERVED_BYTES);
        self.observed_bytes < MOST_OBSERVED_BYTES
    }

    /// Notes an access for the next [`barrier`](Self::barrier).
    pub fn note(&mut self, access: &Access<'f>) {
        let instr = access.instr;
        let is_private = || {
            let is_spill = |pointer| match pointer {
                MemPointer::FrameIndex(index) => instr
                    .function()
                    .stack_object(index)
                    .is_some_and(|slot| slot.kind == StackObjectKind::SpillSlot),
                _ => false,
            };
            instr.flags().intersects(InstrFlags::FRAME_SETUP | InstrFlags::FRAME_DESTROY)
                || instr.is_invariant_load()
                || instr.mem_operands().iter().any(|stated| is_spill(stated.pointer))
        };
        if self.subject.has_barriers && !is_private() {
            // Frames may differ, so all of the stack counts as one byte.
            let stable = |address| if Machine::is_on_stack(address) { 0 } else { address };
            self.accessed.extend(extent(access).map(|address| (stable(address), access.is_store)));
        }
    }

    /// A digest of the accesses since the last barrier.
    pub fn barrier(&mut self) -> u64 {
        let mixed = |access| fastrand::Rng::with_seed(FxBuildHasher.hash_one(access)).u64(..);
        self.accessed.drain().map(mixed).fold(0, u64::wrapping_add)
    }

    /// Gives an instruction without semantics results that follow from `context` and its operands, and gives a
    /// digest of those.
    pub fn stand_in(&mut self, machine: &mut Machine<'f>, instr: Instr<'f>, context: u64) -> Option<u64> {
        let function = instr.function();
        let writes_unseen =
            instr.reg_operands().any(|(at, _)| function.target().writes_back_unmarked(instr, at));
        let steers =
            instr.is_terminator() || instr.is_call() || instr.modifies_reg(self.subject.abi.stack_pointer);
        if writes_unseen || steers || instr.is_opaque() || instr.flags().intersects(InstrFlags::BUNDLED) {
            return None;
        }
        let mut hasher = FxHasher::default();
        (instr.opcode(), context).hash(&mut hasher);
        for operand in instr.operands() {
            match *operand {
                Operand::Reg(register) if register.reads() && !register.reg.is_none() => {
                    let value = machine.read(register.into())?;
                    for bit in (0..value.width()).step_by(128) {
                        let bits = value.field(bit, 128);
                        (bits.value & !bits.undefined).hash(&mut hasher);
                    }
                }
                Operand::Reg(_) | Operand::RegMask(_) => {}
                Operand::Literal(_, text) => function.text(text).hash(&mut hasher),
                Operand::Symbol(symbol) => {
                    let name = symbol.name().map(|name| function.text(name)).ok_or(symbol.id);
                    (name, symbol.offset, symbol.flags).hash(&mut hasher);
                }
                other => other.hash(&mut hasher),
            }
        }
        let mut results = fastrand::Rng::with_seed(hasher.finish());
        for def in instr.defs().filter(|def| !def.reg.is_none()) {
            let mut value = machine.read(def.into())?;
            for bit in (0..value.width()).step_by(128) {
                value.set_field(bit, 128, Bits::defined(results.u128(..)));
            }
            machine.write(def.into(), &value)?;
        }
        self.unknown.get_or_insert(instr);
        Some(hasher.finish())
    }
}

pub(super) fn write_register(machine: &mut Machine<'_>, reg: PhysReg, bit: u32, bits: u128) {
    if let Some(mut value) = machine.read(RegisterRef::whole(reg)) {
        value.set_field(bit, 128, Bits::defined(bits));
        machine.write(RegisterRef::whole(reg), &value);
    }
}
