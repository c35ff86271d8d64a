//! The state of the interpreter, and what a tester may do with it.

#![allow(missing_docs)]

use rllc_mir::llvm_ir::Module;
use rllc_mir::{BlockId, FrameIndex, IdMap, Instr, IrGlobalId, MachineFunction, VReg};
use rllc_targets::semantics::{Abi, NanRule, RegisterRef, Semantics};

use super::calls::RegisterSet;
use super::code::{Code, is_step};
use super::frames::Frame;
use super::image::{
    BUFFERS, FIRST_STACK_POINTER, Image, LOCALS, OPEN_MEMORY, ObjectKind, STACK, THREAD_BLOCK, UNSTABLE,
};
use super::lower::Lowered;
use super::memory::{Memory, PAGE_BYTES, rights};
use super::registers::{Piece, Registers, width_of};
use super::slots::{Origin, Slot, Slots, ZERO};
use super::stop::Halt;
use super::tape::Tape;
use super::{Bits, Environment, Settings, Stop, Value};

/// The bounds of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// How many instructions may run. Filling or copying 64 bytes counts as one more. The default is 10⁹.
    pub steps: u64,
    /// How many bytes of memory may be touched, in pages of 1 KiB. The default is 256 MiB.
    pub memory: u64,
    /// How deep calls may nest. The default is 10,000.
    pub depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 1_000_000_000, memory: 256 << 20, depth: 10_000 }
    }
}

/// What lies at an address. Each number is the offset within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place<'m> {
    Function(&'m str),
    Global(IrGlobalId, u64),
    /// An entry of a constant pool or of the GOT, or a jump table.
    Pooled(u64),
    /// The buffer of this number, from [`Machine::add_buffer`].
    Buffer(usize, u64),
    /// An object of a running function whose frame is not laid out. Depth 0 is the first function.
    StackObject {
        depth: usize,
        object: FrameIndex,
        offset: u64,
    },
    /// Anywhere else among the frames. Two versions of a function may put the same object at different places.
    Stack,
    Elsewhere,
}

/// The interpreter. It lowers each function once, and so makes repeated runs cheap.
///
/// For a run, call [`reset`](Self::reset), set the registers and the memory, and call [`run`](Self::run).
pub struct Machine<'f> {
    pub(super) functions: Vec<&'f MachineFunction>,
    pub(super) settings: Settings,
    pub(super) semantics: Semantics<'f>,
    pub(super) nans: NanRule,
    pub(super) is_big_endian: bool,
    pub(super) image: Image<'f>,
    pub(super) code: Code<'f>,
    pub(super) lowered: Vec<Option<std::rc::Rc<Lowered>>>,
    pub(super) sets: Vec<RegisterSet<'f>>,
    pub(super) registers: Registers<'f>,
    pub(super) stack_pointer: Piece,

    pub(super) slots: Slots,
    pub(super) memory: Memory,
    /// The start and the size of each buffer.
    pub(super) buffers: Vec<(u64, u64)>,
    pub(super) frames: Vec<Frame>,
    /// What the frames have saved of the slots.
    pub(super) saved: Vec<(Bits, Origin)>,
    /// How many frames each function has.
    pub(super) activations: Vec<u32>,
    /// The lowest byte of the stack that may be alive.
    pub(super) stack_floor: u64,
    /// The micro-operation that is running, unless the fast loop is.
    pub(super) pc: Option<usize>,
    /// The function whose virtual registers [`read`](Self::read) sees.
    pub(super) current: usize,
    pub(super) fuel: u64,
    /// The instruction at which the last run stopped, if that was before the end of its segment.
    stopped_at: Option<Instr<'f>>,
    pub(super) has_chosen: bool,
    pub(super) watched: Option<usize>,
    /// What undefined bits hold, if they hold something.
    pub(crate) junk: Option<bool>,
    pub(crate) tape: Tape,
}

impl<'f> Machine<'f> {
    /// A machine for the functions of one file, of which there must be at least one.
    pub fn new(functions: &'f [MachineFunction], settings: Settings) -> Self {
        Self::with_module(functions.iter().collect(), functions[0].module(), settings)
    }

    /// A machine whose globals are those of a module, whichever files the functions come from.
    pub fn with_module(functions: Vec<&'f MachineFunction>, module: &'f Module, settings: Settings) -> Self {
        let subtarget = functions[0].subtarget();
        let semantics = Semantics::new(subtarget);
        let (mut slots, mut registers) = (Slots::new(), Registers::new(subtarget, semantics.abi().clone()));
        let mut machine = Self {
            settings,
            nans: if settings.has_one_nan { NanRule::Canonical } else { semantics.abi().nans },
            is_big_endian: subtarget.triple().is_big_endian(),
            image: Image::new(&functions, module, settings.has_open_globals, settings.limits.memory),
            code: Code::default(),
            lowered: vec![None; functions.len()],
            sets: Vec::new(),
            stack_pointer: registers.of_physical(semantics.abi().stack_pointer, &mut slots)[0],
            registers,
            semantics,
            slots,
            memory: Memory::new(),
            buffers: Vec::new(),
            frames: Vec::new(),
            saved: Vec::new(),
            activations: vec![0; functions.len()],
            stack_floor: 0,
            pc: None,
            current: 0,
            fuel: 0,
            stopped_at: None,
            has_chosen: false,
            watched: None,
            junk: None,
            tape: Tape::default(),
            functions,
        };
        machine.reset();
        machine
    }

    pub fn abi(&self) -> &Abi {
        self.semantics.abi()
    }

    /// Changes the limits for the runs after the next [`reset`](Self::reset).
    pub fn set_limits(&mut self, limits: Limits) {
        self.settings.limits = limits;
    }

    /// Has the environment told of each access and operation of the function at a position, which makes it slow.
    pub fn watch(&mut self, function: Option<usize>) {
        self.watched = function;
    }

    pub(super) fn is_watching(&self) -> bool {
        self.watched == Some(self.current)
    }

    /// Goes back to the state before any run, but keeps the lowered code.
    pub fn reset(&mut self) {
        self.registers.reset(&mut self.slots);
        self.set_stack_pointer(FIRST_STACK_POINTER);
        self.memory.clear();
        self.buffers.clear();
        self.frames.clear();
        self.saved.clear();
        self.activations.fill(0);
        self.tape.clear();
        for segment in &mut self.code.segments {
            segment.runs = 0;
        }
        (self.stack_floor, self.fuel) = (FIRST_STACK_POINTER, self.settings.limits.steps);
        (self.pc, self.stopped_at, self.has_chosen) = (None, None, false);
    }

    /// Calls the function at a position, and gives the instruction with which it returned: a return, or a tail
    /// call that was answered or built in.
    pub fn run(
        &mut self,
        function: usize,
        environment: &mut dyn Environment<'f>,
    ) -> Result<Instr<'f>, Stop<'f>> {
        self.execute(function, environment).map_err(|halt| {
            let at_count = self.pc.is_some_and(|pc| self.code.ops[pc].kind == super::code::Kind::Count);
            self.stopped_at = self.instr().filter(|_| !at_count);
            self.stop(*halt, function)
        })
    }

    pub(super) fn stop(&self, Halt { kind, message, origin }: Halt, first: usize) -> Stop<'f> {
        let calls = self.frames.iter().rev().filter_map(|frame| self.code.sources[frame.call?]);
        Stop {
            kind,
            message,
            stack: self.instr().into_iter().chain(calls).collect(),
            origin: origin.and_then(|origin| self.code.sources[origin.pc()?]),
            fallback: self.functions[first].span(),
        }
    }

    /// The instruction that is running, or that ran last.
    pub(super) fn instr(&self) -> Option<Instr<'f>> {
        self.code.sources[self.pc?]
    }

    /// The pieces of a register, with the slots that they really have.
    pub(super) fn pieces(
        &mut self,
        function: &MachineFunction,
        first_slots: &IdMap<VReg, Slot>,
        register: RegisterRef,
    ) -> Option<Vec<Piece>> {
        let Some(reg) = register.reg.virt() else {
            let reg = function.facts().sub_reg(register.reg.phys()?, register.sub_reg)?;
            return Some(self.registers.of_physical(reg, &mut self.slots).to_vec());
        };
        let count = self.registers.of_virtual(function, reg, rllc_mir::SubRegIdx::NONE)?.len();
        let pieces = self.registers.of_virtual(function, reg, register.sub_reg)?;
        let placed = |piece: &Piece| {
            ((piece.slot as usize) < count).then_some(Piece { slot: first_slots[reg] + piece.slot, ..*piece })
        };
        pieces.iter().map(placed).collect()
    }

    pub(super) fn current_pieces(&mut self, register: RegisterRef) -> Option<Vec<Piece>> {
        let function = self.functions[self.current];
        match self.lowered[self.current].clone() {
            Some(lowered) => self.pieces(function, &lowered.first_slots, register),
            None if register.reg.is_virtual() => None,
            None => self.pieces(function, &IdMap::default(), register),
        }
    }

    /// A physical register, or a virtual one of the function that is running or that returned last.
    pub fn read(&mut self, register: RegisterRef) -> Option<Value> {
        let pieces = self.current_pieces(register)?;
        let mut value = Value::new(width_of(&pieces), Bits::default());
        for piece in pieces.iter().filter(|piece| piece.width > 0) {
            value.set_field(
                piece.position,
                piece.width,
                self.slots.get(piece.slot).field(piece.offset, piece.width),
            );
        }
        Some(value)
    }

    /// Writes the bits of a register and no others. Those beyond the value's width become undefined.
    pub fn write(&mut self, register: RegisterRef, value: &Value) -> Option<()> {
        for piece in
            self.current_pieces(register)?.iter().filter(|piece| piece.width > 0 && piece.slot != ZERO)
        {
            let bits = self.slots.get(piece.slot).with_field(
                piece.offset,
                piece.width,
                value.field(piece.position, piece.width),
            );
            self.slots.set(piece.slot, bits, self.pc.map_or(Origin::UNSET, Origin::at));
        }
        Some(())
    }

    /// Makes an object that holds these bytes, and gives its address, unless the limit on memory is reached.
    pub fn add_buffer(&mut self, bytes: &[u8]) -> Option<u64> {
        let end = self.buffers.last().map_or(BUFFERS, |&(start, size)| start + size);
        let (start, size) = (end.next_multiple_of(PAGE_BYTES) + PAGE_BYTES, bytes.len() as u64);
        self.mark(start, size, rights::BOTH).ok().filter(|()| start + size < LOCALS)?;
        self.buffers.push((start, size));
        (start..)
            .zip(bytes)
            .try_for_each(|(address, &byte)| self.poke(address, Bits::defined(byte.into())))?;
        Some(start)
    }

    /// The byte at an address, if it may be read. The environment is not asked for it.
    pub fn peek(&mut self, address: u64) -> Option<Bits> {
        let position = self.page(address).ok()?;
        let (page, offset) = (&self.memory.pages[position], (address % PAGE_BYTES) as usize);
        let bits = Bits { value: page.values[offset].into(), undefined: page.undefined[offset].into() };
        (page.rights[offset] & rights::READ != 0).then_some(bits)
    }

    /// Writes the byte at an address, which from then on may be read and written.
    pub fn poke(&mut self, address: u64, byte: Bits) -> Option<()> {
        let position = self.page(address).ok()?;
        let (page, offset) = (&mut self.memory.pages[position], (address % PAGE_BYTES) as usize);
        (page.values[offset], page.undefined[offset]) = (byte.value as u8, byte.undefined as u8);
        page.rights[offset] = rights::BOTH;
        Some(())
    }

    /// The address of a global, whose name is as written after its `@`.
    pub fn address_of(&mut self, name: &str) -> Option<u64> {
        self.image.symbol(name)
    }

    /// Whether the file leaves the byte at an address to the world outside.
    pub(crate) fn is_open(&mut self, address: u64) -> bool {
        // An object is known to lack contents only once one of its pages has been filled.
        address >= OPEN_MEMORY
            || (FIRST_STACK_POINTER..STACK.end).contains(&address)
            || THREAD_BLOCK.contains(&address)
            || self.page(address).is_ok() && self.image.is_open(address)
    }

    /// Whether a callee or the caller can write the byte at an address, given that it is not on the stack.
    pub(crate) fn is_shared(&self, address: u64) -> bool {
        address >= OPEN_MEMORY
            || address < BUFFERS
                && self.image.object_near(address).is_some_and(|(_, object)| !object.is_constant)
    }

    /// The addresses of the global variables' bytes that are near one which has been touched.
    pub(crate) fn touched_variables(&self) -> Vec<std::ops::Range<u64>> {
        let mut ranges = Vec::new();
        for page in self.memory.addresses().filter(|&page| page < BUFFERS) {
            if let Some((start, object)) =
                self.image.object_near(page).filter(|(_, object)| !object.is_constant)
            {
                ranges.push(page..(page + PAGE_BYTES).min(start + object.size));
            }
        }
        ranges.sort_by_key(|range| range.start);
        ranges
    }

    /// Whether a number may be the address of a stack object, a block or a pooled constant.
    pub(crate) fn is_unstable_address(number: u128) -> bool {
        u64::try_from(number).is_ok_and(|number| UNSTABLE.iter().any(|range| range.contains(&number)))
    }

    pub(crate) fn is_on_stack(address: u64) -> bool {
        (LOCALS..STACK.end).contains(&address)
    }

    /// Whether an address is that of a symbol which the IR does not mention, such as a libcall's.
    pub(crate) fn is_external(&self, address: u64) -> bool {
        self.image.is_external(address)
    }

    pub(crate) fn block_address(&self, function: usize, block: BlockId) -> u64 {
        self.image.block_address(function, block)
    }

    pub(crate) fn global_name(&self, global: IrGlobalId) -> String {
        self.image.module.global_name(global)
    }

    pub(crate) fn function(&self, position: usize) -> &'f MachineFunction {
        self.functions[position]
    }

    pub fn place_of(&self, address: u64) -> Place<'_> {
        if let Some(name) = self.image.function_name(address) {
            return Place::Function(name);
        }
        if let Some((start, object)) = self.image.object_near(address) {
            return match object.kind {
                ObjectKind::Global(global) => Place::Global(global, address - start),
                _ => Place::Pooled(address - start),
            };
        }
        if (LOCALS..STACK.end).contains(&address) {
            return self.stack_object_near(address).unwrap_or(Place::Stack);
        }
        let buffer = self
            .buffers
            .iter()
            .rposition(|&(start, size)| (start..start + size + PAGE_BYTES).contains(&address));
        buffer.map_or(Place::Elsewhere, |index| Place::Buffer(index, address - self.buffers[index].0))
    }

    /// How many instructions have run since the last reset, without those that emit no code.
    pub fn steps(&self) -> u64 {
        let started: u64 = self.code.segments.iter().map(|segment| segment.runs * segment.steps).sum();
        let rest = std::iter::successors(self.stopped_at.and_then(Instr::next), |instr| instr.next());
        started - rest.filter(|&instr| is_step(instr) && self.was_cut_off(instr)).count() as u64
    }

    /// What the run since the last reset has cost, in units of about one watched instruction.
    pub(crate) fn work(&self) -> u64 {
        self.settings.limits.steps - self.fuel + 4 * self.memory.pages.len() as u64
    }

    /// How often an instruction of the function at a position has started since the last reset.
    pub fn instr_runs(&self, function: usize, instr: Instr<'f>) -> u64 {
        let segment = self.lowered[function].as_ref().and_then(|lowered| lowered.instr_segments[instr.id()]);
        segment.map_or(0, |segment| {
            self.code.segments[segment as usize].runs - u64::from(self.was_cut_off(instr))
        })
    }

    /// Whether the run stopped earlier in the segment of an instruction.
    fn was_cut_off(&self, instr: Instr<'f>) -> bool {
        let (Some(stop), Some(lowered)) = (self.stopped_at, &self.lowered[self.current]) else {
            return false;
        };
        let segment = lowered.instr_segments[instr.id()];
        std::ptr::eq(stop.function(), instr.function())
            && std::ptr::eq(stop.function(), self.functions[self.current])
            && stop.comes_before(instr)
            && segment == lowered.instr_segments[stop.id()]
            && segment.is_some_and(|segment| self.code.segments[segment as usize].runs > 0)
    }

    pub fn block_runs(&self, function: usize, block: BlockId) -> u64 {
        let segment = self.lowered[function].as_ref().and_then(|lowered| lowered.block_segments[block]);
        segment.map_or(0, |segment| self.code.segments[segment as usize].runs)
    }

    /// Whether the run has chosen values for undefined bits where others would have been right too: 0 for a
    /// `G_FREEZE`, those that keep a promise such as `nuw`, or any for poison that `and` or `or` masks entirely.
    pub fn has_chosen(&self) -> bool {
        self.has_chosen
    }
}
