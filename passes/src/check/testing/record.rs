//! What the world outside can see of a run.

use std::ops::Range;

use rllc_mir::facts::generic;
use rllc_mir::{AtomicOrdering, Instr, MachineFunction, MemFlags, PhysReg};
use rllc_targets::semantics::{RegisterRef, mask};

use super::signature::{Domain, MemoryEffects};
use crate::simulate::run::{Access, Bits, FrameObject, Machine, Place, Value};

/// Where an observed value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spot {
    /// A register, from a bit up.
    Register(PhysReg, u32),
    /// An address that is the same for both functions.
    Memory(u64),
    /// An offset among a call's arguments on the stack.
    Argument(u64),
    /// An offset in the stack object at a position of [`Record::objects`].
    Object(usize, u64),
}

/// A register, or as many bytes as a pointer has. Its undefined bits are those that the later function may choose.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word<'f> {
    pub spot: Spot,
    pub width: u32,
    pub bits: Bits,
    /// The bits that surely matter. The others may be junk that happens to have a value.
    pub sure: u128,
    pub store: Option<Instr<'f>>,
}

/// What a callee or the caller gets.
#[derive(Clone, Debug, Default)]
pub(super) struct Handover<'f> {
    /// A pointer to a stack object comes before that object's words.
    pub words: Vec<Word<'f>>,
    /// The addresses outside the stack that were written since a callee last could read them, in order.
    pub written: Vec<u64>,
}

#[derive(Clone, Debug)]
pub(super) struct Called<'f> {
    pub instr: Instr<'f>,
    pub target: u64,
    pub is_tail: bool,
    pub returns: bool,
    /// Whether selection may make a tail call of it, since the callee needs none of the stack objects.
    pub may_become_tail: bool,
    /// A pass may add, remove or move a call that writes nothing. Libcalls count as such.
    pub effects: MemoryEffects,
    pub handover: Handover<'f>,
    pub results: Vec<(PhysReg, u32, Domain)>,
}

#[derive(Clone, Debug)]
pub(super) enum Event<'f> {
    Call(Called<'f>),
    /// A volatile or atomic access. The number is a digest of the plain accesses that it keeps on their side.
    Ordered(Access<'f>, u64),
    /// A fence, or an instruction without semantics that has effects. The number is a digest of all that it may see.
    Barrier(Instr<'f>, u64),
    Return(Instr<'f>, Handover<'f>),
    Trap(Instr<'f>),
}

impl<'f> Event<'f> {
    pub fn instr(&self) -> Instr<'f> {
        match *self {
            Self::Call(Called { instr, .. })
            | Self::Ordered(Access { instr, .. }, _)
            | Self::Barrier(instr, _)
            | Self::Return(instr, _)
            | Self::Trap(instr) => instr,
        }
    }

    /// What happens, as the predicate of a sentence.
    pub fn describe(&self, machine: &Machine<'f>) -> String {
        match self {
            Self::Call(call) => describe_call(machine, call.target),
            Self::Ordered(access, _) => describe_access(machine, access),
            Self::Barrier(instr, _) => format!("runs {}", instr.name()),
            Self::Return(..) => "returns".to_owned(),
            Self::Trap(_) => "traps".to_owned(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Record<'f> {
    pub events: Vec<Event<'f>>,
    /// The first function's stack objects, by rising address.
    pub objects: Vec<FrameObject>,
}

impl Record<'_> {
    /// The position of the object that a pointer points into or just past, and the offset.
    pub fn object_at(&self, pointer: u128) -> Option<(usize, u64)> {
        let pointer = u64::try_from(pointer).ok()?;
        let position = self.objects.partition_point(|object| object.start <= pointer).checked_sub(1)?;
        let offset = pointer - self.objects[position].start;
        (offset <= self.objects[position].size).then_some((position, offset))
    }
}

pub(super) fn is_ordered(instr: Instr<'_>) -> bool {
    instr
        .mem_operands()
        .iter()
        .any(|stated| !stated.is_unordered() || stated.ordering == AtomicOrdering::Unordered)
}

pub(super) fn is_volatile(instr: Instr<'_>) -> bool {
    is_ordered(instr) && instr.mem_operands().iter().all(|stated| stated.flags.contains(MemFlags::VOLATILE))
}

pub(super) fn is_sequentially_consistent(instr: Instr<'_>) -> bool {
    is_ordered(instr) && instr.mem_operands().iter().all(|stated| stated.ordering == AtomicOrdering::SeqCst)
}

/// Whether other threads may rely on the order of the accesses around an atomic one.
pub(super) fn synchronises(instr: Instr<'_>) -> bool {
    use AtomicOrdering::{Monotonic, NotAtomic, Unordered};
    instr.mem_operands().iter().any(|stated| !matches!(stated.ordering, NotAtomic | Unordered | Monotonic))
}

/// Whether an instruction does nothing in a run, but accesses must stay on their side of it.
pub(super) fn is_fence(instr: Instr<'_>) -> bool {
    let only_orders = instr.has_side_effects()
        && instr.may_store()
        && !instr.is_terminator()
        && !instr.is_inline_asm()
        && instr.operands().iter().all(|operand| operand.imm().is_some());
    only_orders
        || instr.function().target().is_fence(instr)
        || matches!(instr.opcode(), generic::MEMBARRIER | generic::G_FENCE | generic::EH_LABEL)
}

/// The bytes of an access.
pub(super) fn extent(access: &Access<'_>) -> Range<u64> {
    access.address..access.address.saturating_add(access.bytes)
}

pub(super) fn read_register(machine: &mut Machine<'_>, reg: PhysReg, bit: u32, width: u32) -> Bits {
    machine.read(RegisterRef::whole(reg)).map_or(Bits::undefined(width), |value| value.field(bit, width))
}

/// The bytes at an address, in the target's order. Those that are not alive or not wanted are undefined.
pub(super) fn read_memory(
    machine: &mut Machine<'_>,
    address: u64,
    width: u32,
    is_wanted: impl Fn(u64) -> bool,
) -> Bits {
    let (mut word, bytes) = (Bits::undefined(width), (width / 8) as u8);
    for offset in 0..bytes {
        let at = address.wrapping_add(offset.into());
        if let Some(byte) = is_wanted(at).then(|| machine.peek(at)).flatten() {
            word = word.with_field(machine.bit_of_byte(offset, bytes).into(), 8, byte);
        }
    }
    word
}

/// The width of a value without its undefined high bits, unless it has no others.
pub(super) fn defined_width(bits: Bits, width: u32) -> u32 {
    (!bits.undefined & mask(width)).checked_ilog2().map_or(width, |highest| highest + 1)
}

pub(super) fn show(bits: Bits, width: u32) -> String {
    Value::new(width, bits).to_string()
}

pub(super) fn describe_address(machine: &Machine<'_>, address: u64) -> String {
    match machine.place_of(address) {
        Place::Function(name) => format!("`{name}`"),
        Place::Global(global, offset) => {
            let name = machine.global_name(global);
            if offset == 0 { format!("@{name}") } else { format!("@{name} + {offset}") }
        }
        _ => format!("{address:#x}"),
    }
}

pub(super) fn describe_call(machine: &Machine<'_>, target: u64) -> String {
    format!("calls {}", describe_address(machine, target))
}

pub(super) fn describe_access(machine: &Machine<'_>, access: &Access<'_>) -> String {
    let kind = if is_volatile(access.instr) { "a volatile" } else { "an atomic" };
    let verb = if access.is_store { "store to" } else { "load from" };
    format!("makes {kind} {}-byte {verb} {}", access.bytes, describe_address(machine, access.address))
}

pub(super) fn describe_spot(
    function: &MachineFunction,
    machine: &Machine<'_>,
    record: &Record<'_>,
    spot: Spot,
) -> String {
    match spot {
        Spot::Register(reg, 0) => format!("${}", function.facts().reg_name(reg)),
        Spot::Register(reg, bit) => format!("${}[{bit}]", function.facts().reg_name(reg)),
        Spot::Argument(offset) => format!("the stack argument at {}", offset.cast_signed()),
        Spot::Memory(address) => format!("the memory at {}", describe_address(machine, address)),
        Spot::Object(object, offset) => {
            let index = record.objects[object].index;
            let id = function.stack_object(index).map_or(0, |object| object.written_id);
            format!("%{}stack.{id} + {}", if index.is_fixed() { "fixed-" } else { "" }, offset.cast_signed())
        }
    }
}
