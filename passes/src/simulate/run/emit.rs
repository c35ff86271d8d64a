//! Turns the meaning of one instruction into micro-operations.

use rllc_mir::BlockId;
use rllc_targets::semantics::{Action, BulkMemory, Effect, Op, RegisterRef, Rest, Shape, Term, TermId};
use rustc_hash::FxHashMap;

use super::code::{Kind, MicroOp};
use super::lower::Lowering;
use super::registers::{Piece, width_of};
use super::slots::{Slot, SlotKind, ZERO};
use super::{Bits, StopKind};

/// Why an instruction that has a meaning cannot run all the same.
pub(super) type Emitted<T> = Result<T, String>;

/// A value in the low bits of a slot.
#[derive(Clone, Copy)]
pub(super) struct Held {
    slot: Slot,
    width: u32,
    /// Whether the slot's other bits are 0.
    is_exact: bool,
}

/// What is known while one instruction is emitted.
#[derive(Default)]
pub(super) struct Scratch {
    held: Vec<Option<Held>>,
    temporaries: usize,
    /// The slots that the instruction writes, in order, and the value that each gets at its end.
    written: Vec<Slot>,
    pending: FxHashMap<Slot, Held>,
}

impl Lowering<'_, '_> {
    /// Emits `self.meaning`. If it `is_reported`, the environment hears of it once it has its results.
    pub fn emit_meaning(&mut self, is_reported: bool) -> Emitted<()> {
        let (start, effects) = (self.ops.len(), std::mem::take(&mut self.meaning.effects));
        self.scratch.held.clear();
        self.scratch.written.clear();
        self.scratch.pending.clear();
        self.scratch.temporaries = 0;
        for effect in &effects {
            if let Action::Load(term) = effect.action {
                self.hold(term)?;
            }
        }
        let mut transfers = Vec::new();
        for &effect in &effects {
            self.effect(effect, &mut transfers)?;
        }
        self.commit(start, &mut transfers);
        if is_reported {
            self.push(MicroOp::new(Kind::Report, 0));
        }
        for Transfer { guard, op, block } in transfers {
            match block {
                Some(block) => self.branch(guard, block),
                None => self.guarded(guard, op),
            }
        }
        self.meaning.effects = effects;
        Ok(())
    }

    fn effect(&mut self, Effect { condition, action }: Effect, transfers: &mut Vec<Transfer>) -> Emitted<()> {
        let guard = condition.map(|condition| self.guard(condition)).transpose()?;
        let mut transfer = |op, block| transfers.push(Transfer { guard, op, block });
        match action {
            Action::Load(_) => {}
            Action::Store { address, value } => {
                let store = self.access(Kind::Store, address, self.meaning.terms.width(value))?;
                let c = self.hold(value)?.slot;
                self.guarded(guard, MicroOp { c, ..store });
            }
            Action::Bulk(kind, [a, b, c]) => {
                let kind = match kind {
                    BulkMemory::Copy => Kind::Copy,
                    BulkMemory::Move => Kind::Overlap,
                    BulkMemory::Set => Kind::Fill,
                };
                let op = MicroOp {
                    a: self.exact(a)?,
                    b: self.exact(b)?,
                    c: self.exact(c)?,
                    ..MicroOp::new(kind, 0)
                };
                self.push(op);
            }
            Action::Lifetime { object, starts } => {
                let kind = if starts { Kind::StartLifetime } else { Kind::EndLifetime };
                self.push(MicroOp::new(kind, self.lowered.frame.position_of(object) as u32));
            }
            Action::Stop { is_trap, cause } => {
                let kind = if is_trap { StopKind::Trap } else { StopKind::UndefinedBehaviour };
                let stop = self.stop(Kind::Stop, kind, cause.to_owned());
                self.guarded(guard, stop);
            }
            Action::Write { register, value, rest } => {
                let pieces = self.pieces(register)?;
                let value = self.meaning.terms.resize(value, width_of(&pieces), None);
                self.write(&pieces, 0, value, rest)?;
            }
            Action::WriteBits { register, offset, value } => {
                let pieces = self.pieces(register)?;
                self.write(&pieces, offset, value, Rest::Kept)?;
            }
            Action::Branch(block) => transfer(MicroOp::new(Kind::Jump, 0), Some(block)),
            Action::Jump(target) => {
                self.has_indirect_jump = true;
                transfer(MicroOp { a: self.exact(target)?, ..MicroOp::new(Kind::JumpIndirect, 0) }, None);
            }
            Action::Call { target, is_tail } => {
                let call = MicroOp::new(if is_tail { Kind::TailCall } else { Kind::Call }, self.clobbers());
                transfer(MicroOp { a: self.exact(target)?, extra: self.passes_flags().into(), ..call }, None);
            }
            Action::Return => transfer(MicroOp::new(Kind::Return, 0), None),
        }
        Ok(())
    }

    fn guard(&mut self, mut condition: TermId) -> Emitted<Guard> {
        let (terms, mut holds) = (&self.meaning.terms, true);
        while let Term::Apply(Op::Eq, [inner, other, _]) = terms.get(condition)
            && terms.width(inner) == 1
            && terms.as_constant(other) == Some(0)
        {
            (condition, holds) = (inner, !holds);
        }
        Ok(Guard { slot: self.hold(condition)?.slot, holds })
    }

    fn guarded(&mut self, guard: Option<Guard>, op: MicroOp) {
        let Some(guard) = guard else { return self.push(op) };
        let after = self.new_label();
        self.push(Guard { holds: !guard.holds, ..guard }.jump(after));
        self.push(op);
        self.push(MicroOp::new(Kind::Label, after));
    }

    fn branch(&mut self, guard: Option<Guard>, block: BlockId) {
        let label = self.edge_label(block);
        self.push(guard.map_or(MicroOp::new(Kind::Jump, label), |guard| guard.jump(label)));
    }

    /// A load or a store, without its value.
    fn access(&mut self, kind: Kind, address: TermId, width: u32) -> Emitted<MicroOp> {
        let (a, b) = match self.meaning.terms.get(address) {
            _ if self.meaning.terms.width(address) < 64 => (self.exact(address)?, ZERO),
            Term::Apply(Op::Add, [a, b, _]) => (self.hold(a)?.slot, self.hold(b)?.slot),
            _ => (self.hold(address)?.slot, ZERO),
        };
        let is_plain = matches!(width, 8 | 16 | 32 | 64) && !self.machine.is_big_endian;
        let extra = if is_plain { width as u8 / 8 } else { 0 };
        Ok(MicroOp { a, b, width: width as u8, extra, ..MicroOp::new(kind, 0) })
    }

    /// Gives a micro-operation a temporary for its result, or computes it now if its operands are constants.
    fn result(&mut self, op: MicroOp, width: u32) -> Held {
        let slots = &mut self.machine.slots;
        let is_constant = op.operands().iter().all(|&slot| slots.kind(slot) == SlotKind::Constant);
        if is_constant && op.is_pure() && !matches!(op.op, Op::Freeze | Op::PoisonIf) {
            let bits = op.compute(op.used(op.operands().map(|slot| slots.get(slot))), self.machine.nans);
            return self.constant(bits, width);
        }
        let slot = slots.temporary(self.scratch.temporaries);
        self.scratch.temporaries += 1;
        self.push(MicroOp { to: slot, ..op });
        Held { slot, width, is_exact: true }
    }

    fn constant(&mut self, bits: Bits, width: u32) -> Held {
        Held { slot: self.machine.slots.constant(bits), width, is_exact: true }
    }

    fn field(&mut self, a: Slot, offset: u32, width: u32) -> Held {
        let kind = if offset == 0 { Kind::Move } else { Kind::Field };
        self.result(MicroOp { a, width: width as u8, extra: offset as u8, ..MicroOp::new(kind, 0) }, width)
    }

    fn made_exact(&mut self, held: Held) -> Held {
        if held.is_exact { held } else { self.field(held.slot, 0, held.width) }
    }

    fn exact(&mut self, term: TermId) -> Emitted<Slot> {
        let held = self.hold(term)?;
        Ok(self.made_exact(held).slot)
    }

    /// `base`, of `width` bits, with `part` from `offset` up.
    fn insert(&mut self, base: Held, offset: u32, part: Held, width: u32) -> Held {
        if base.slot == ZERO && offset == 0 {
            return Held { width, ..self.made_exact(part) };
        }
        let base = self.made_exact(base);
        if part.slot == ZERO && offset >= base.width {
            return Held { width, ..base };
        }
        let insert =
            MicroOp { width: part.width as u8, extra: offset as u8, ..MicroOp::new(Kind::Insert, 0) };
        self.result(MicroOp { a: base.slot, b: part.slot, ..insert }, width)
    }

    /// Computes a term of at most 128 bits, once.
    fn hold(&mut self, term: TermId) -> Emitted<Held> {
        if let Some(&Some(held)) = self.scratch.held.get(term.index()) {
            return Ok(held);
        }
        let width = self.meaning.terms.width(term);
        let held = match self.meaning.terms.get(term) {
            Term::Constant(value) => self.constant(Bits::defined(value), width),
            Term::Undefined(_) => self.constant(Bits::undefined(width), width),
            Term::Read(register) => self.read(register, 0, width)?,
            Term::Extract { from, offset } => match self.meaning.terms.get(from) {
                Term::Read(register) => self.read(register, offset, width)?,
                Term::Undefined(_) => self.constant(Bits::undefined(width), width),
                _ if offset == 0 => Held { width, is_exact: false, ..self.hold(from)? },
                _ => {
                    let from = self.hold(from)?;
                    self.field(from.slot, offset, width)
                }
            },
            Term::Concat { high, low } => {
                let (low, high) = (self.hold(low)?, self.hold(high)?);
                self.insert(low, low.width, high, width)
            }
            Term::Apply(Op::ZExt, [inner, ..]) if !self.meaning.terms.spreads_poison => {
                Held { slot: self.exact(inner)?, width, is_exact: true }
            }
            Term::Apply(op, operands) => {
                let mut slots = [ZERO; 3];
                for (slot, &operand) in slots.iter_mut().zip(&operands).take(op.shape().arity()) {
                    *slot = self.hold(operand)?.slot;
                }
                let is_guarded = matches!(op.shape(), Shape::Guarded(_));
                let applied =
                    MicroOp::applying(op, self.meaning.terms.width(operands[usize::from(is_guarded)]), width);
                let ([a, b, c], spreads_poison) = (slots, self.meaning.terms.spreads_poison);
                self.result(MicroOp { a, b, c, spreads_poison, ..applied }, width)
            }
            Term::Load(address) => {
                let load = self.access(Kind::Load, address, width)?;
                self.result(load, width)
            }
            Term::StackObject(object) => {
                let frame = &self.lowered.frame;
                Held { slot: frame.objects[frame.position_of(object)].slot, width, is_exact: true }
            }
            Term::IncomingArguments => Held { slot: self.lowered.frame.incoming, width, is_exact: true },
            Term::GotEntry(target) => {
                let target = self.exact(target)?;
                let slots = &self.machine.slots;
                let target = slots.get(target).known().filter(|_| slots.kind(target) == SlotKind::Constant);
                let entry = target.and_then(|target| self.machine.image.got_entry(target as u64));
                self.constant(
                    Bits::defined(entry.ok_or("this address has no entry in the GOT")?.into()),
                    width,
                )
            }
            leaf => {
                let address = self.machine.image.address_of(self.index, leaf)?;
                self.constant(Bits::defined(address.into()).field(0, width), width)
            }
        };
        self.scratch.held.resize(self.scratch.held.len().max(term.index() + 1), None);
        self.scratch.held[term.index()] = Some(held);
        Ok(held)
    }

    fn pieces(&mut self, register: RegisterRef) -> Emitted<Vec<Piece>> {
        let pieces = self.machine.pieces(self.function, &self.lowered.first_slots, register);
        pieces.ok_or_else(|| "a register has no fixed size, or no such subregister".to_owned())
    }

    fn read(&mut self, register: RegisterRef, offset: u32, width: u32) -> Emitted<Held> {
        let pieces = self.pieces(register)?;
        let covered = width_of(&pieces).saturating_sub(offset).min(width);
        let mut value = self.constant(Bits::undefined(width).masked(u128::MAX.unbounded_shl(covered)), width);
        for piece in pieces {
            let Some((in_slot, in_value, length)) = overlap(piece, offset, width) else { continue };
            let part = match in_slot {
                0 => Held {
                    slot: piece.slot,
                    width: length,
                    is_exact: length == piece.slot_width || piece.slot == ZERO,
                },
                _ => self.field(piece.slot, in_slot, length),
            };
            if length == width {
                return Ok(part);
            }
            value = self.insert(value, in_value, part, width);
        }
        Ok(value)
    }

    /// Writes a value to a register's bits from `offset` up.
    fn write(&mut self, pieces: &[Piece], offset: u32, value: TermId, rest: Rest) -> Emitted<()> {
        for &piece in pieces.iter().filter(|piece| piece.slot != ZERO) {
            let (width, own) =
                (piece.slot_width, Held { slot: piece.slot, width: piece.slot_width, is_exact: true });
            let base = match rest {
                Rest::Kept => self.scratch.pending.get(&piece.slot).copied().unwrap_or(own),
                Rest::Zero | Rest::PresumedZero => self.constant(Bits::default(), width),
                Rest::Undefined => self.constant(Bits::undefined(width), width),
            };
            let new = match overlap(piece, offset, self.meaning.terms.width(value)) {
                Some((in_slot, in_value, length)) => {
                    let part = self.meaning.terms.extract(value, in_value, length);
                    let part = self.hold(part)?;
                    match (length == width, base.slot, in_slot) {
                        // The move that commits it clears the other bits.
                        (true, ..) | (_, ZERO, 0) => part,
                        _ => self.insert(base, in_slot, part, width),
                    }
                }
                None if rest == Rest::Kept => continue,
                None => base,
            };
            if self.scratch.pending.insert(piece.slot, new).is_none() {
                self.scratch.written.push(piece.slot);
            }
        }
        Ok(())
    }

    /// Gives the written slots their values, as if all at once.
    fn commit(&mut self, start: usize, transfers: &mut [Transfer]) {
        let written = std::mem::take(&mut self.scratch.written);
        let mut values: Vec<Held> = written.iter().map(|slot| self.scratch.pending[slot]).collect();
        for (value, slot) in values.iter_mut().zip(&written) {
            if value.slot != *slot && self.scratch.pending.contains_key(&value.slot) {
                *value = self.field(value.slot, 0, value.width);
            }
        }
        for slot in transfers.iter_mut().flat_map(Transfer::operands) {
            if self.scratch.pending.contains_key(slot) {
                *slot = self.field(*slot, 0, 128).slot;
            }
        }
        // A result goes straight to its register if nothing later needs the old value. The search is quadratic.
        let may_search = written.len() <= 64;
        for (index, &to) in written.iter().enumerate() {
            let value = values[index];
            if may_search
                && value.is_exact
                && self.machine.slots.kind(value.slot) == SlotKind::Temporary
                && let Some(made) = (start..self.ops.len())
                    .rfind(|&at| self.ops[at].has_result() && self.ops[at].to == value.slot)
                && !self.ops[made + 1..].iter().any(|op| op.operands().contains(&to))
            {
                self.ops[made].to = to;
                let later = self.ops[made + 1..].iter_mut().flat_map(|op| [&mut op.a, &mut op.b, &mut op.c]);
                let others = values.iter_mut().map(|value| &mut value.slot);
                for slot in later.chain(others).chain(transfers.iter_mut().flat_map(Transfer::operands)) {
                    if *slot == value.slot {
                        *slot = to;
                    }
                }
            } else if value.slot != to || !value.is_exact {
                self.push(MicroOp {
                    a: value.slot,
                    width: value.width as u8,
                    ..MicroOp::new(Kind::Move, to)
                });
            }
        }
        self.scratch.written = written;
    }
}

/// Where a piece meets a field of its register: the first bit in the slot, that in the field, and the length.
fn overlap(piece: Piece, offset: u32, width: u32) -> Option<(u32, u32, u32)> {
    let (start, end) = (offset.max(piece.position), (offset + width).min(piece.position + piece.width));
    (start < end).then(|| (piece.offset + start - piece.position, start - offset, end - start))
}

/// A condition: the lowest bit of a slot, and the value that it must have.
#[derive(Clone, Copy)]
struct Guard {
    slot: Slot,
    holds: bool,
}

impl Guard {
    fn jump(self, label: u32) -> MicroOp {
        MicroOp {
            a: self.slot,
            ..MicroOp::new(if self.holds { Kind::JumpIf } else { Kind::JumpUnless }, label)
        }
    }
}

/// A transfer of control, which waits until the registers are written.
struct Transfer {
    guard: Option<Guard>,
    op: MicroOp,
    block: Option<BlockId>,
}

impl Transfer {
    fn operands(&mut self) -> impl Iterator<Item = &mut Slot> {
        self.guard.as_mut().map(|guard| &mut guard.slot).into_iter().chain([&mut self.op.a])
    }
}
