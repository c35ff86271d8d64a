//! Operations that become blocks of their own, as llc's passes on the IR would make them.

use rllc_mir::facts::generic::*;
use rllc_mir::llvm_ir::{IrCall, IrInstruction};
use rllc_mir::{
    AtomicOrdering, BlockId, InstrFlags, LowLevelType, MemFlags, MemOperand, MemPointer, NewInstr, Opcode,
    Place, VReg,
};

use super::constants::integer;
use super::control::Target;
use super::{Done, Regs, Translator, invalid, not_covered, one};

impl<'m> Translator<'m> {
    /// Two new blocks after the one that is being filled, which comes first in the result.
    fn following_blocks(&mut self) -> [BlockId; 3] {
        let start = self.builder.block();
        let middle = self.inner_block(start);
        [start, middle, self.inner_block(middle)]
    }

    fn choose_block(&mut self, condition: VReg, blocks: [BlockId; 2]) {
        self.branch_on(condition, blocks.map(|block| (Target::Inner(block), 1)));
    }

    fn test(&mut self, predicate: &str, a: VReg, b: VReg) -> VReg {
        self.builder.compare(G_ICMP, predicate, [a, b], InstrFlags::empty())
    }

    /// Puts a PHI at the start of a block, for a register that may already have uses.
    fn merge_into(&mut self, block: BlockId, result: VReg, [(a, from_a), (b, from_b)]: [(VReg, BlockId); 2]) {
        let place = std::mem::replace(&mut self.builder.place, Place::Start(block));
        self.builder.add(NewInstr::new(G_PHI).def(result).reg(a).operand(from_a).reg(b).operand(from_b));
        self.builder.place = place;
    }

    /// What an atomic operation stores, given what it has found.
    fn updated(&mut self, opcode: Opcode, old: VReg, value: VReg) -> VReg {
        let ty = self.builder.ty(old);
        let select =
            |translator: &mut Self, condition, a, b| translator.builder.op(G_SELECT, ty, &[condition, a, b]);
        let plain = match opcode {
            G_ATOMICRMW_XCHG => return value,
            G_ATOMICRMW_NAND => {
                let (both, ones) = (self.builder.binary(G_AND, old, value), self.builder.constant(ty, -1));
                return self.builder.binary(G_XOR, both, ones);
            }
            G_ATOMICRMW_UINC_WRAP => {
                let (zero, unit) = (self.builder.constant(ty, 0), self.builder.constant(ty, 1));
                let (wraps, next) = (self.test("uge", old, value), self.builder.binary(G_ADD, old, unit));
                return select(self, wraps, zero, next);
            }
            G_ATOMICRMW_UDEC_WRAP => {
                // One less than 0 is the greatest number, so one test finds 0 and all that is above the limit.
                let unit = self.builder.constant(ty, 1);
                let next = self.builder.binary(G_SUB, old, unit);
                let wraps = self.test("uge", next, value);
                return select(self, wraps, value, next);
            }
            G_ATOMICRMW_USUB_COND => {
                let (fits, difference) =
                    (self.test("uge", old, value), self.builder.binary(G_SUB, old, value));
                return select(self, fits, difference, old);
            }
            G_ATOMICRMW_ADD => G_ADD,
            G_ATOMICRMW_SUB => G_SUB,
            G_ATOMICRMW_AND => G_AND,
            G_ATOMICRMW_OR => G_OR,
            G_ATOMICRMW_XOR => G_XOR,
            G_ATOMICRMW_MAX => G_SMAX,
            G_ATOMICRMW_MIN => G_SMIN,
            G_ATOMICRMW_UMAX => G_UMAX,
            G_ATOMICRMW_UMIN => G_UMIN,
            G_ATOMICRMW_FADD => G_FADD,
            G_ATOMICRMW_FSUB => G_FSUB,
            G_ATOMICRMW_FMAX => G_FMAXNUM,
            G_ATOMICRMW_FMIN => G_FMINNUM,
            G_ATOMICRMW_FMAXIMUM => G_FMAXIMUM,
            G_ATOMICRMW_FMINIMUM => G_FMINIMUM,
            _ => G_USUBSAT,
        };
        self.builder.binary(plain, old, value)
    }

    /// A read-modify-write as a loop around a compare-and-swap. Gives the old value.
    pub(super) fn atomic_loop(
        &mut self,
        opcode: Opcode,
        [pointer, value]: [VReg; 2],
        mut access: MemOperand,
    ) -> VReg {
        let (ty, [start, body, done]) = (self.builder.ty(value), self.following_blocks());
        let bits = LowLevelType::scalar(ty.bits() as u32);
        let guess = self
            .builder
            .load(pointer, MemOperand::new(MemFlags::empty(), bits, access.pointer, access.align()));
        self.jump(Target::Inner(body));
        self.builder.place = Place::End(body);
        let expected = self.builder.new_reg(bits);
        let old = self.builder.cast(expected, ty);
        let new = self.updated(opcode, old, value);
        let new = self.builder.cast(new, bits);
        access.ty = Some(bits);
        access.failure_ordering = match access.ordering {
            AtomicOrdering::Release => AtomicOrdering::Monotonic,
            AtomicOrdering::AcqRel => AtomicOrdering::Acquire,
            other => other,
        };
        let [found, succeeded] = self.compare_and_swap([pointer, expected, new], access);
        self.merge_into(body, expected, [(guess, start), (found, self.builder.block())]);
        self.choose_block(succeeded, [done, body]);
        self.builder.place = Place::End(done);
        old
    }

    /// A narrow compare-and-swap on a little-endian target, by one of the word around it. That is tried again while
    /// it fails only because the word's other bytes have changed.
    pub(super) fn swap_within_word(
        &mut self,
        [pointer, expected, new]: [VReg; 3],
        access: MemOperand,
    ) -> [VReg; 2] {
        const WORD: LowLevelType = LowLevelType::scalar(32);
        let (bits, [_, body, done]) = (self.builder.ty(expected).bits(), self.following_blocks());
        let builder = &mut self.builder;
        let low_bits_off = builder.constant(builder.index_type(builder.ty(pointer)), -4);
        let (word, address) =
            (builder.binary(G_PTRMASK, pointer, low_bits_off), builder.op(G_PTRTOINT, WORD, &[pointer]));
        let [three, ones, all] = [3, (1 << bits) - 1, -1].map(|number| builder.constant(WORD, number));
        let byte = builder.binary(G_AND, address, three);
        let shift = builder.binary(G_SHL, byte, three);
        let [expected, new, field] = [expected, new, ones].map(|value| {
            let wide = builder.resize(value, 32, G_ZEXT);
            builder.binary(G_SHL, wide, shift)
        });
        let others = builder.binary(G_XOR, field, all);
        self.jump(Target::Inner(body));

        self.builder.place = Place::End(body);
        let mut whole = MemOperand::new(access.flags, WORD, MemPointer::Unknown, 4);
        whole.flags -= MemFlags::STORE;
        (whole.ordering, whole.sync_scope) = (AtomicOrdering::Monotonic, access.sync_scope);
        let seen = self.builder.load(word, whole);
        let rest = self.builder.binary(G_AND, seen, others);
        let [expected, new] = [expected, new].map(|value| self.builder.binary(G_OR, rest, value));
        (whole.flags, whole.ordering, whole.failure_ordering) =
            (access.flags, access.ordering, access.failure_ordering);
        let [found, succeeded] =
            self.compare_and_swap([word, expected, new], self.builder.through(word, whole));
        let found_rest = self.builder.binary(G_AND, found, others);
        let is_settled = self.test("eq", found_rest, rest);
        self.choose_block(is_settled, [done, body]);
        self.builder.place = Place::End(done);
        let shifted = self.builder.binary(G_LSHR, found, shift);
        [self.builder.resize(shifted, bits, G_ZEXT), succeeded]
    }

    /// `memcpy`, `memmove` or `memset` as a loop over the bytes.
    pub(super) fn byte_loop(
        &mut self,
        opcode: Opcode,
        [to, from, length]: [VReg; 3],
        accesses: &[MemOperand],
    ) {
        let (ty, [start, body, done]) = (self.builder.ty(length), self.following_blocks());
        let (zero, unit) = (self.builder.constant(ty, 0), self.builder.constant(ty, 1));
        let is_empty = self.test("eq", length, zero);
        self.choose_block(is_empty, [done, body]);
        self.builder.place = Place::End(body);
        let count = self.builder.new_reg(ty);
        let (next, mut index) = (self.builder.binary(G_ADD, count, unit), count);
        if opcode == G_MEMMOVE {
            // A move to a higher address goes from the end. Only flat pointers can be compared across address spaces.
            let flat = self.builder.pointer_type(0);
            let are_alike = self.builder.ty(to) == self.builder.ty(from);
            let [to, from] = [to, from].map(|pointer| {
                if are_alike || self.builder.ty(pointer) == flat {
                    pointer
                } else {
                    self.builder.op(G_ADDRSPACE_CAST, flat, &[pointer])
                }
            });
            let (is_backward, from_end) =
                (self.test("ugt", to, from), self.builder.binary(G_SUB, length, next));
            index = self.builder.op(G_SELECT, ty, &[is_backward, from_end, count]);
        }
        let mut byte_at = |pointer: VReg, access: &MemOperand| {
            let offset =
                self.builder.resize(index, self.builder.index_type(self.builder.ty(pointer)).bits(), G_ZEXT);
            let byte = MemOperand::new(access.flags, LowLevelType::scalar(8), MemPointer::Unknown, 1);
            (self.builder.binary(G_PTR_ADD, pointer, offset), byte)
        };
        let (destination, source) =
            (byte_at(to, &accesses[0]), accesses.get(1).map(|access| byte_at(from, access)));
        let byte = source.map_or(from, |(address, access)| self.builder.load(address, access));
        self.builder.store(byte, destination.0, destination.1);
        self.merge_into(body, count, [(zero, start), (next, body)]);
        let has_more = self.test("ult", next, length);
        self.choose_block(has_more, [body, done]);
        self.builder.place = Place::End(done);
    }

    /// A masked load, store, gather or scatter, as a branch around the access of each lane.
    pub(super) fn masked_access(&mut self, instruction: &IrInstruction<'m>, call: IrCall<'m>) -> Done<Regs> {
        let is_store = instruction.ty == "void";
        let mut operands = instruction.operands.to_vec();
        let position = usize::from(is_store);
        // Before LLVM 22, the alignment was an argument after the address.
        let stated = match operands.len() {
            4 => integer(operands.remove(position + 1)).and_then(|bytes| u64::try_from(bytes).ok()),
            _ => call.arguments().nth(position).and_then(|address| address.attribute("align")?.parse().ok()),
        };
        if is_store && !operands.is_empty() {
            operands.rotate_left(1);
        }
        let [address, mask, data] = operands[..] else {
            return invalid("expected an address, a mask and a vector");
        };
        let (address, mask, data) = (self.single(address)?, self.single(mask)?, self.single(data)?);
        let (ty, is_scattered) = (self.builder.ty(data), self.builder.ty(address).is_vector());
        if !ty.element().bits().is_multiple_of(8) {
            return not_covered("a masked access of lanes that are not whole bytes");
        }
        let (addresses, conditions, mut lanes) =
            (self.builder.lanes(address), self.builder.lanes(mask), self.builder.lanes(data));
        if conditions.len() != lanes.len() || is_scattered && addresses.len() != lanes.len() {
            return invalid("the vectors of a masked access have one length");
        }
        let access =
            MemOperand::new(MemFlags::empty(), ty.element(), MemPointer::Unknown, stated.unwrap_or(1));
        for (index, lane) in lanes.iter_mut().enumerate() {
            let [start, body, done] = self.following_blocks();
            self.choose_block(conditions[index], [body, done]);
            self.builder.place = Place::End(body);
            let (base, offset) = if is_scattered {
                (addresses[index], 0)
            } else {
                (address, index as u64 * ty.element().bits() / 8)
            };
            let pointer = self.builder.offset(base, offset);
            if is_store {
                self.builder.store(*lane, pointer, access.displaced(offset));
            } else {
                let (loaded, merged) = (
                    self.builder.load(pointer, access.displaced(offset)),
                    self.builder.new_reg(ty.element()),
                );
                self.merge_into(done, merged, [(std::mem::replace(lane, merged), start), (loaded, body)]);
            }
            self.jump(Target::Inner(done));
            self.builder.place = Place::End(done);
        }
        if is_store { Ok(Regs::new()) } else { one(self.builder.merge(ty, &lanes)) }
    }
}
