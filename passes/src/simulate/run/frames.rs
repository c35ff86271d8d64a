//! A function's frame: its objects, and what is done to the stack when it starts and ends.
//!
//! Before prologue and epilogue insertion a function has no code for that. Its objects then lie apart from the
//! stack, with gaps between them, and the machine saves its callee-saved registers. Afterwards the function does
//! all this itself, and the machine only checks it.

use std::rc::Rc;

use rllc_mir::facts::generic;
use rllc_mir::{FrameIndex, InstrFlags, MachineFunction, Properties, StackId, StackObjectKind};
use rllc_targets::semantics::Abi;

use super::image::{LOCALS, STACK};
use super::lower::Lowered;
use super::memory::rights;
use super::slots::{Origin, Slot, SlotKind, Slots};
use super::stop::{Halting, deciding, halt};
use super::{Bits, Machine, Place, StopKind};

/// The bytes between two stack objects, which no access may touch.
const GAP: u64 = 32;
/// How much a seed may add to a gap.
const MOST_SCATTER: u64 = 8192;
/// A prologue aligns the stack pointer anew for an object that needs more than this.
const STACK_ALIGNMENT: u64 = 16;
/// Sizes and offsets are cut to this, which is more than there is room for, so that sums cannot overflow.
const HUGE: u64 = 1 << 32;

pub(super) struct StackObject {
    index: FrameIndex,
    /// The slot that holds its address.
    pub slot: Slot,
    /// From the incoming arguments if it is fixed, else from the start of the frame's objects.
    offset: i64,
    size: u64,
    /// The size up to the next multiple of the alignment, to which llc may widen a load.
    readable: u64,
    is_used: bool,
    has_lifetime_start: bool,
}

pub(super) struct FrameLayout {
    /// The fixed objects come first.
    pub objects: Vec<StackObject>,
    fixed_count: usize,
    /// The slot that holds the address from which fixed objects count.
    pub incoming: Slot,
    /// Whether the function has its prologue and epilogue.
    pub is_laid_out: bool,
    /// Whether the function may leave the stack pointer elsewhere, without an epilogue to restore it.
    has_dynamic_objects: bool,
    /// The bytes below the incoming stack pointer that belong to the function.
    stack_bytes: u64,
    locals_bytes: u64,
    locals_alignment: u64,
}

impl FrameLayout {
    pub fn new(function: &MachineFunction, abi: &Abi, seed: u64, slots: &mut Slots) -> Self {
        let mut add_slot = || slots.add(SlotKind::Register, Bits::default());
        let frame = &function.frame;
        let object = |(index, object): (FrameIndex, &rllc_mir::StackObject)| {
            let size = object.size.min(HUGE);
            let (offset, readable) = (
                object.offset.clamp(-(HUGE as i64), HUGE as i64),
                size.next_multiple_of(object.alignment.clamp(1, 16)),
            );
            StackObject {
                index,
                slot: add_slot(),
                offset,
                size,
                readable,
                is_used: false,
                has_lifetime_start: false,
            }
        };
        let mut layout = Self {
            objects: function.stack_objects().map(object).collect(),
            fixed_count: frame.fixed_objects.len(),
            incoming: add_slot(),
            is_laid_out: frame.info.callee_saved_info_valid
                || frame.info.stack_size > 0
                || function.has(Properties::IS_OUTLINED),
            has_dynamic_objects: frame.has_variable_sized_objects(),
            stack_bytes: frame.info.stack_size.min(HUGE),
            locals_bytes: 0,
            locals_alignment: 16,
        };
        for instr in function.instrs().filter(|instr| !instr.is_debug()) {
            layout.is_laid_out |= instr.flags().contains(InstrFlags::FRAME_SETUP);
            layout.has_dynamic_objects |= instr.opcode() == generic::G_DYN_STACKALLOC;
            for index in instr.operands().iter().filter_map(|operand| operand.frame_index()) {
                let position = layout.position_of(index);
                layout.objects[position].is_used = true;
                layout.objects[position].has_lifetime_start |= instr.opcode() == generic::LIFETIME_START;
            }
        }
        let mut chance = (seed != 0).then(|| fastrand::Rng::with_seed(seed));
        if !layout.is_laid_out {
            let below =
                layout.objects[..layout.fixed_count].iter().map(|object| object.offset.min(0).unsigned_abs());
            layout.stack_bytes = below.max().unwrap_or(0) + (abi.reserved_call_frame)(function).min(HUGE);
            layout.stack_bytes += chance.as_mut().map_or(0, |chance| 16 * chance.u64(1..64));
        }
        layout.place_locals(function, chance);
        layout
    }

    fn place_locals(&mut self, function: &MachineFunction, mut chance: Option<fastrand::Rng>) {
        let stated = &function.frame.objects;
        let locals = &mut self.objects[self.fixed_count..];
        // Code may reach one object of the local block from another, so those keep their distances.
        let in_block = |object: &rllc_mir::StackObject| {
            object
                .local_offset
                .filter(|_| !self.is_laid_out)
                .map(|offset| offset.clamp(-(HUGE as i64), HUGE as i64))
        };
        self.locals_alignment = stated.iter().map(|object| object.alignment.min(HUGE)).fold(16, u64::max);
        let depth = stated.iter().filter_map(in_block).min().unwrap_or(0).min(0).unsigned_abs();
        let mut order = Vec::from_iter(0..stated.len());
        if let Some(chance) = &mut chance {
            chance.shuffle(&mut order);
        }
        let mut gap = || GAP + chance.as_mut().map_or(0, |chance| chance.u64(..MOST_SCATTER));
        let block = (gap() + depth).next_multiple_of(self.locals_alignment) as i64;
        let mut end = block as u64;
        for (local, stated) in locals.iter_mut().zip(stated) {
            if let Some(offset) = in_block(stated) {
                (local.offset, local.is_used) = (block + offset, true);
                local.readable = local.size;
                end = end.max(local.offset as u64 + local.size);
            }
        }
        for position in order {
            let (local, stated) = (&mut locals[position], &stated[position]);
            if local.is_used && in_block(stated).is_none() {
                local.offset = (end + gap()).next_multiple_of(stated.alignment.clamp(1, HUGE)) as i64;
                end = local.offset as u64 + local.readable;
            }
        }
        self.locals_bytes = if locals.iter().any(|local| local.is_used) { end } else { 0 };
    }

    pub fn position_of(&self, index: FrameIndex) -> usize {
        if index.is_fixed() { !index.0 as usize } else { self.fixed_count + index.0 as usize }
    }

    fn used_locals(&self) -> impl Iterator<Item = &StackObject> {
        self.objects[self.fixed_count..].iter().filter(|object| object.is_used)
    }
}

/// Where an object of a running function lies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FrameObject {
    pub index: FrameIndex,
    pub start: u64,
    pub size: u64,
}

/// One call of a function.
pub(super) struct Frame {
    pub function: usize,
    pub lowered: Rc<Lowered>,
    /// The position of the call that it returns to. The first function has none.
    pub call: Option<usize>,
    pub return_address: u64,
    /// The stack pointer on entry, and once the fixed objects below it have their room.
    pub entry_stack_pointer: u64,
    pub body_stack_pointer: u64,
    /// Where its objects start.
    pub locals: u64,
    /// Where its part of the saved slots starts: the callee-saved ones, then its own if it is a recursive call.
    pub saved: usize,
    pub callee_saved_count: usize,
}

impl Machine<'_> {
    pub(super) fn stack_pointer_value(&self) -> Halting<u64> {
        let (slot, width) = (self.stack_pointer.slot, self.stack_pointer.width);
        deciding(self.slots.get(slot).field(0, width), self.slots.origin(slot), "the stack pointer")
            .map(|value| value as u64)
    }

    pub(super) fn set_stack_pointer(&mut self, address: u64) {
        self.slots.values[self.stack_pointer.slot as usize] = Bits::defined(address.into());
    }

    /// Gives a new frame its stack and its objects. Its fixed objects count from `incoming`.
    pub(super) fn open_frame(&mut self, frame: &mut Frame, incoming: u64) -> Halting<()> {
        let (lowered, top) = (frame.lowered.clone(), frame.entry_stack_pointer);
        let layout = &lowered.frame;
        let caller_end =
            self.frames.last().map_or(LOCALS, |caller| caller.locals + caller.lowered.frame.locals_bytes);
        frame.locals = caller_end.next_multiple_of(layout.locals_alignment);
        if !(STACK.start..=STACK.end).contains(&top) {
            return halt(
                StopKind::BadAccess,
                format!("a function is called with the stack pointer at {top:#x}, outside the stack"),
            );
        }
        if frame.locals + layout.locals_bytes > STACK.start || top - STACK.start < layout.stack_bytes + 16 {
            return halt(StopKind::Limit, "the stack needs more than 256 MiB");
        }
        let floor = top - layout.stack_bytes;
        self.mark(floor, layout.stack_bytes, rights::BOTH)?;
        self.stack_floor = self.stack_floor.min(floor);
        if !layout.is_laid_out {
            frame.body_stack_pointer = floor & !15;
            self.set_stack_pointer(frame.body_stack_pointer);
        }
        self.slots.set(layout.incoming, Bits::defined(incoming.into()), Origin::UNSET);
        for object in layout.objects[..layout.fixed_count].iter().filter(|object| object.is_used) {
            self.slots.values[object.slot as usize] =
                Bits::defined(incoming.wrapping_add_signed(object.offset).into());
        }
        for object in layout.used_locals() {
            let address = frame.locals + object.offset as u64;
            self.slots.values[object.slot as usize] = Bits::defined(address.into());
            if !object.has_lifetime_start {
                self.bring_to_life(address, object)?;
            }
        }
        Ok(())
    }

    fn bring_to_life(&mut self, address: u64, object: &StackObject) -> Halting<()> {
        self.mark(address, object.size, rights::BOTH)?;
        self.mark(address + object.size, object.readable - object.size, rights::READ)
    }

    /// Starts or ends the lifetime of the running function's object at a position.
    pub(super) fn change_lifetime(&mut self, position: usize, starts: bool) -> Halting<()> {
        let Some(lowered) = self.frames.last().map(|frame| frame.lowered.clone()) else { return Ok(()) };
        let object = &lowered.frame.objects[position];
        let address = self.slots.get(object.slot).value as u64;
        match (object.index.is_fixed(), starts) {
            (true, _) => Ok(()),
            (false, true) => self.bring_to_life(address, object),
            (false, false) => self.mark(address, object.readable, rights::NONE),
        }
    }

    /// Checks the stack pointer of a function that is leaving, and ends the lifetime of all that it had.
    pub(super) fn close_frame(&mut self, frame: &Frame) -> Halting<()> {
        let (layout, top) = (&frame.lowered.frame, frame.entry_stack_pointer);
        let actual = self.stack_pointer_value()?;
        if actual != frame.body_stack_pointer && (layout.is_laid_out || !layout.has_dynamic_objects) {
            let (distance, side) = (
                actual.abs_diff(frame.body_stack_pointer),
                if actual < frame.body_stack_pointer { "low" } else { "high" },
            );
            return halt(
                StopKind::NotRestored,
                format!("the stack pointer is not restored: it is {distance} bytes too {side}"),
            );
        }
        self.set_stack_pointer(top);
        self.mark(self.stack_floor, top.saturating_sub(self.stack_floor), rights::NONE)?;
        self.stack_floor = self.stack_floor.max(top);
        self.mark(frame.locals, layout.locals_bytes, rights::NONE)
    }

    /// Whether the function at a position has its prologue and epilogue. It must have been called.
    pub(crate) fn is_laid_out(&self, function: usize) -> bool {
        self.lowered[function].as_ref().is_some_and(|lowered| lowered.frame.is_laid_out)
    }

    /// The objects of the first frame that a pointer of the program may point to, by rising address. It is
    /// None if a prologue decides where some of them lie.
    pub(crate) fn frame_objects(&self) -> Option<Vec<FrameObject>> {
        let frame = self.frames.first()?;
        let (function, layout) = (self.functions[frame.function], &frame.lowered.frame);
        if layout.is_laid_out && function.frame.info.max_alignment > STACK_ALIGNMENT {
            return None;
        }
        let incoming = self.slots.get(layout.incoming).value as u64;
        let mut objects = Vec::new();
        for (object, (index, stated)) in layout.objects.iter().zip(function.stack_objects()) {
            let start = if layout.is_laid_out || index.is_fixed() {
                incoming.wrapping_add_signed(stated.offset)
            } else if object.is_used {
                frame.locals + object.offset as u64
            } else {
                continue;
            };
            let is_plain = stated.kind == StackObjectKind::Default && stated.stack_id == StackId::Default;
            if is_plain && stated.callee_saved.is_none() && Self::is_on_stack(start) {
                objects.push(FrameObject { index, start, size: object.size });
            }
        }
        objects.sort_by_key(|object| (object.start, object.size));
        Some(objects)
    }

    /// The stack object that has an address, or ends just before it.
    pub(super) fn stack_object_near(&self, address: u64) -> Option<Place<'_>> {
        let depth = self.frames.partition_point(|frame| frame.locals <= address).checked_sub(1)?;
        let frame = &self.frames[depth];
        let within = address - frame.locals;
        let below = frame.lowered.frame.used_locals().filter(|object| object.offset as u64 <= within);
        let object = below.max_by_key(|object| (object.offset, object.size))?;
        let offset = within - object.offset as u64;
        (offset < object.readable + GAP).then_some(Place::StackObject { depth, object: object.index, offset })
    }
}
