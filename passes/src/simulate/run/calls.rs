//! Calls and returns: the return address, the callee-saved registers and those that a call clobbers.

use std::rc::Rc;

use rllc_mir::{Instr, MachineFunction, PhysReg, Properties, RegMask};
use rllc_targets::semantics::Link;

use super::frames::Frame;
use super::registers::{PhysicalSlot, Piece};
use super::slots::{Origin, Slot, ZERO};
use super::stop::{Halt, Halting, halt, interrupted};
use super::{Answer, Bits, Call, Environment, Isolated, Machine, StopKind};

/// The address that the first function returns to.
const OUTSIDE: u64 = 0xfff0;

pub(super) enum SetKind {
    /// Those that a function preserves, other than those in which it returns a value. The mask is its
    /// convention's, unless it has a list of its own.
    CalleeSaved { mask: Option<RegMask>, results: Vec<PhysReg>, per_frame: &'static [PhysReg] },
    /// Those that a call neither preserves nor defines. One without a regmask clobbers none.
    Clobbered { mask: Option<RegMask>, results: Vec<PhysReg> },
}

impl SetKind {
    pub fn callee_saved(function: &MachineFunction, per_frame: &'static [PhysReg]) -> Self {
        let returns = function.instrs().filter(|instr| instr.is_return() && !instr.is_call());
        let mut results: Vec<PhysReg> =
            returns.flat_map(|instr| instr.uses()).filter_map(|used| used.reg.phys()).collect();
        results.sort_unstable();
        results.dedup();
        let mask = RegMask::Named(function.target().callee_saved_mask(function));
        Self::CalleeSaved { mask: function.header.callee_saved.is_none().then_some(mask), results, per_frame }
    }
}

/// Some bits of the physical registers. It is brought up to date as more of them get slots.
pub(super) struct RegisterSet<'f> {
    function: &'f MachineFunction,
    kind: SetKind,
    /// Each member's slot, its bits there, and its position among the physical slots.
    members: Vec<(Slot, u128, usize)>,
    /// How many physical slots have been looked at.
    seen: usize,
}

impl<'f> RegisterSet<'f> {
    pub fn new(function: &'f MachineFunction, kind: SetKind) -> Self {
        Self { function, kind, members: Vec::new(), seen: 0 }
    }

    fn members(&mut self, physical: &[PhysicalSlot]) -> &[(Slot, u128, usize)] {
        for (position, physical) in physical.iter().enumerate().skip(self.seen) {
            let bits = self.bits_of(physical);
            self.members.extend((bits != 0).then_some((physical.slot, bits, position)));
        }
        self.seen = physical.len();
        &self.members
    }

    fn bits_of(&self, physical: &PhysicalSlot) -> u128 {
        let (function, facts) = (self.function, self.function.facts());
        let covered = |is_chosen: &dyn Fn(PhysReg) -> bool| {
            physical.parts.iter().filter(|part| is_chosen(part.0)).fold(0, |bits, part| bits | part.1)
        };
        let within = |results: &[PhysReg]| {
            covered(&|part| results.iter().any(|&whole| whole == part || facts.is_sub_reg(whole, part)))
        };
        match &self.kind {
            SetKind::CalleeSaved { .. } if function.has(Properties::IS_OUTLINED) => 0,
            SetKind::CalleeSaved { mask: Some(mask), results, per_frame } => {
                covered(&|part| !function.mask_clobbers(*mask, part) || per_frame.contains(&part))
                    & !within(results)
            }
            SetKind::CalleeSaved { results, per_frame, .. } => {
                covered(&|part| function.is_callee_saved(part) || per_frame.contains(&part))
                    & !within(results)
            }
            SetKind::Clobbered { mask: Some(mask), results } if !function.is_reserved(physical.root) => {
                covered(&|_| true) & !covered(&|part| !function.mask_clobbers(*mask, part)) & !within(results)
            }
            SetKind::Clobbered { .. } => 0,
        }
    }
}

impl<'f> Machine<'f> {
    /// Calls the first function, and gives the position at which to go on.
    pub(super) fn start(&mut self, function: usize) -> Halting<usize> {
        self.link(OUTSIDE)?;
        self.enter(function, None, OUTSIDE)
    }

    /// The call at `pc`. It gives the position at which to go on, unless the first function has returned.
    pub(super) fn call(
        &mut self,
        pc: usize,
        target: u64,
        is_tail: bool,
        environment: &mut dyn Environment<'f>,
    ) -> Halting<Option<usize>> {
        let (Some(instr), Some(frame)) = (self.code.sources[pc], self.frames.last()) else { return Ok(None) };
        let stack_arguments = if is_tail {
            frame.entry_stack_pointer + self.pushed_bytes()
        } else {
            self.stack_pointer_value()?
        };
        let call =
            Call { instr, target, definition: self.image.definition_at(target), is_tail, stack_arguments };
        let answer = environment.call(self, call);
        if answer == Answer::Ended {
            return interrupted();
        }
        if answer == Answer::Declined {
            match call.definition {
                Some(callee) if is_tail => {
                    let (call, return_address) = self.leave()?;
                    self.link(return_address)?;
                    return self.enter(callee, call, return_address).map(Some);
                }
                Some(callee) => {
                    let return_address = self.image.return_address(self.current, instr);
                    self.link(return_address)?;
                    return self.enter(callee, Some(pc), return_address).map(Some);
                }
                None => self.call_library(call, environment)?,
            }
        }
        if is_tail {
            return self.return_to_caller();
        }
        if let Link::Register(_) = self.abi().link {
            self.link(self.image.return_address(self.current, instr))?;
        }
        Ok(Some(self.resume(pc)))
    }

    pub(super) fn return_to_caller(&mut self) -> Halting<Option<usize>> {
        let (call, _) = self.leave()?;
        self.current = self.frames.last().map_or(self.current, |frame| frame.function);
        Ok(call.map(|call| self.resume(call)))
    }

    /// Clobbers the registers of the call at `pc`, and gives the position after it.
    fn resume(&mut self, pc: usize) -> usize {
        let mut narrowed = Vec::new();
        for &(slot, bits, _) in self.sets[self.code.ops[pc].to as usize].members(&self.registers.physical) {
            let old = self.slots.get(slot);
            self.slots.set(slot, old.blended(bits, Bits::undefined(128)), Origin::clobbered_at(pc));
            if bits & 1 == 0 && self.tape.is_recording() {
                narrowed.push((slot, old, bits.trailing_zeros()));
            }
        }
        for (slot, old, width) in narrowed {
            self.tape_kept_bits(slot, old, width);
        }
        pc + 1
    }

    fn pushed_bytes(&self) -> u64 {
        if self.abi().link == Link::Stack { u64::from(self.stack_pointer.width / 8) } else { 0 }
    }

    /// Puts a return address where the callee expects it.
    fn link(&mut self, return_address: u64) -> Halting<()> {
        let address = Bits::defined(return_address.into());
        if let Link::Register(reg) = self.abi().link {
            let pieces = self.registers.of_physical(reg, &mut self.slots);
            for piece in pieces.iter().filter(|piece| piece.width > 0) {
                self.slots.values[piece.slot as usize] = address.field(piece.position, piece.width);
            }
            return Ok(());
        }
        let top = self.stack_pointer_value()?.wrapping_sub(self.pushed_bytes());
        self.set_stack_pointer(top);
        self.store(top, self.pushed_bytes(), address, &mut Isolated)
    }

    /// Starts a function whose return address is in place, and gives its first position.
    fn enter(&mut self, function: usize, call: Option<usize>, return_address: u64) -> Halting<usize> {
        if self.frames.len() >= self.settings.limits.depth {
            return halt(
                StopKind::Limit,
                format!("calls are nested more than {} deep", self.settings.limits.depth),
            );
        }
        let lowered = match &self.lowered[function] {
            Some(lowered) => lowered.clone(),
            None => {
                let lowered = Rc::new(self.lower(function));
                self.lowered[function].insert(lowered).clone()
            }
        };
        let top = self.stack_pointer_value()?;
        let saved = self.saved.len();
        for &(slot, ..) in self.sets[lowered.callee_saved].members(&self.registers.physical) {
            self.saved.push((self.slots.get(slot), self.slots.origin(slot)));
        }
        let callee_saved_count = self.saved.len() - saved;
        if self.activations[function] > 0 {
            self.saved
                .extend(lowered.slots.clone().map(|slot| (self.slots.get(slot), self.slots.origin(slot))));
            self.charge(lowered.slots.len() as u64 * 4);
            self.check_memory_limit()?;
        }
        for &(slot, width) in &lowered.exposed {
            self.slots.set(slot, Bits::undefined(width), Origin::UNSET);
        }
        self.charge(lowered.exposed.len() as u64 * 4);
        // A variadic callee stores argument registers that its caller never set, which is no fault.
        for physical in &self.registers.physical {
            let origin = &mut self.slots.origins[physical.slot as usize];
            *origin = origin.passed_on(0);
        }

        let entry = lowered.entry;
        let mut frame = Frame {
            function,
            lowered,
            call,
            return_address,
            entry_stack_pointer: top,
            body_stack_pointer: top,
            locals: 0,
            saved,
            callee_saved_count,
        };
        self.open_frame(&mut frame, top.wrapping_add(self.pushed_bytes()))?;
        self.frames.push(frame);
        self.activations[function] += 1;
        self.current = function;
        Ok(entry)
    }

    /// Ends the running function, and gives the call and the address that it returns to.
    fn leave(&mut self) -> Halting<(Option<usize>, u64)> {
        let Some(frame) = self.frames.pop() else { return Ok((None, OUTSIDE)) };
        if let Err(halt) = self.close_frame(&frame).and_then(|()| self.restore(&frame)) {
            self.frames.push(frame);
            return Err(halt);
        }
        let own = &self.saved[frame.saved + frame.callee_saved_count..];
        for (slot, &(bits, origin)) in frame.lowered.slots.clone().zip(own) {
            self.slots.set(slot, bits, origin);
        }
        self.saved.truncate(frame.saved);
        self.activations[frame.function] -= 1;
        Ok((frame.call, frame.return_address))
    }

    /// Restores the return address and the callee-saved registers, or checks that the epilogue has.
    fn restore(&mut self, frame: &Frame) -> Halting<()> {
        let is_laid_out = frame.lowered.frame.is_laid_out;
        let found = match self.abi().link {
            Link::Register(reg) if is_laid_out => {
                let pieces = self.registers.of_physical(reg, &mut self.slots);
                let with_piece = |whole: Bits, piece: &Piece| {
                    whole.with_field(piece.position, piece.width, self.slots.get(piece.slot))
                };
                pieces.iter().filter(|piece| piece.width > 0).fold(Bits::default(), with_piece)
            }
            Link::Register(_) => Bits::defined(frame.return_address.into()),
            Link::Stack => {
                self.set_stack_pointer(frame.entry_stack_pointer + self.pushed_bytes());
                self.load(frame.entry_stack_pointer, self.pushed_bytes(), &mut Isolated)?
            }
        };
        if found.known() != Some(frame.return_address.into()) {
            return halt(StopKind::NotRestored, "the return address is not restored");
        }

        let members = &self.sets[frame.lowered.callee_saved].members[..frame.callee_saved_count];
        for (&(slot, bits, position), &(saved, origin)) in members.iter().zip(&self.saved[frame.saved..]) {
            let now = self.slots.get(slot);
            if now.masked(bits) == saved.masked(bits) {
                continue;
            }
            if is_laid_out && !self.abi().per_frame.contains(&self.registers.physical[position].root) {
                let parts = self.registers.physical[position].parts.iter();
                let widest = parts.filter(|part| part.1 & !bits == 0).max_by_key(|part| part.1.count_ones());
                let name = widest.map_or("", |part| self.functions[frame.function].facts().reg_name(part.0));
                return halt(
                    StopKind::NotRestored,
                    format!("the callee-saved register ${name} is not restored"),
                );
            }
            self.slots.set(slot, now.blended(bits, saved), origin);
        }
        Ok(())
    }

    /// Reports a use of the running instruction of which a call has clobbered every bit.
    #[cold]
    pub(super) fn check_clobbered_uses(&mut self) -> Halting<()> {
        let Some(instr) = self.instr().filter(|instr| !instr.is_phi()) else { return Ok(()) };
        for reg in instr.uses().filter(|used| !used.is_undef()).filter_map(|used| used.reg.phys()) {
            let pieces = self.registers.of_physical(reg, &mut self.slots);
            let mut pieces = pieces.iter().filter(|piece| piece.width > 0 && piece.slot != ZERO).peekable();
            let Some(origin) = pieces.peek().map(|piece| self.slots.origin(piece.slot)) else { continue };
            let is_clobbered = |piece: &Piece| {
                self.slots.origin(piece.slot).is_clobbered()
                    && self.slots.get(piece.slot).field(piece.offset, piece.width)
                        == Bits::undefined(piece.width)
            };
            // The call may have clobbered only other bits of the slot.
            let is_kept = |call: Instr<'_>| {
                let mask = call.operands().iter().find_map(|operand| operand.reg_mask());
                call.defs().any(|def| call.function().regs_overlap(def.reg, reg.into()))
                    || mask.is_none_or(|mask| !call.function().mask_clobbers(mask, reg))
            };
            if pieces.all(is_clobbered)
                && !origin.pc().and_then(|pc| self.code.sources[pc]).is_none_or(is_kept)
            {
                let message = format!("${} is read after a call clobbered it", instr.facts().reg_name(reg));
                return Err(Box::new(Halt {
                    kind: StopKind::ClobberedRegister,
                    message,
                    origin: Some(origin),
                }));
            }
        }
        Ok(())
    }
}
