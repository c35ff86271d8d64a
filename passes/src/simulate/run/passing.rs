//! Reads and writes arguments and results where the calling convention puts them.

use rllc_mir::PhysReg;
use rllc_targets::semantics::{NanRule, Op, Passed, Passing, RegisterRef};

use super::slots::Origin;
use super::stop::Halting;
use super::{Bits, Environment, Machine, Value, bits};

impl<'f> Machine<'f> {
    /// The registers of an integer, from its lowest word.
    fn words(&self, regs: &'static [PhysReg]) -> Vec<(PhysReg, u32)> {
        let mut regs = regs.to_vec();
        if self.is_big_endian {
            regs.reverse();
        }
        regs.into_iter().zip((0..).step_by(self.abi().convention.word_bits as usize)).collect()
    }

    fn is_held_as_double(&self, passed: Passed) -> bool {
        passed == Passed::Float(32) && self.abi().convention.holds_floats_as_doubles
    }

    /// The low bits of a register, and the origin of those that are undefined.
    pub(super) fn low_bits(&mut self, reg: PhysReg, width: u32) -> (Bits, Origin) {
        let bits =
            self.read(RegisterRef::whole(reg)).map_or(Bits::undefined(width), |value| value.field(0, width));
        let slot = self.registers.of_physical(reg, &mut self.slots)[0].slot;
        (bits, self.slots.origin(slot))
    }

    /// An argument or a result. Offsets on the stack count from `stack`.
    pub(super) fn receive(
        &mut self,
        passed: Passed,
        place: Passing,
        stack: u64,
        environment: &mut dyn Environment<'f>,
    ) -> Halting<(Bits, Origin)> {
        let (whole, origin) = match place {
            Passing::Integers(regs) => {
                let (width, mut whole, mut origin) =
                    (self.abi().convention.word_bits, Bits::default(), Origin::UNSET);
                for (reg, offset) in self.words(regs).into_iter().rev() {
                    let (word, of_word) = self.low_bits(reg, width);
                    whole = whole.with_field(offset, width, word);
                    origin = if word.undefined != 0 { of_word } else { origin };
                }
                (whole, origin)
            }
            Passing::Float(reg) if self.is_held_as_double(passed) => {
                let (double, origin) = self.low_bits(reg, 64);
                (converted(double, 64, 32), origin)
            }
            Passing::Float(reg) => self.low_bits(reg, passed.bits()),
            Passing::Stack(offset, bytes) => {
                (self.load(stack.wrapping_add(offset), bytes, environment)?, Origin::READER)
            }
        };
        Ok((whole.field(0, passed.bits()), origin))
    }

    /// Sets an argument or a result. `value` has 128 bits, so it says how an integer is extended.
    pub(super) fn pass(&mut self, passed: Passed, place: Passing, value: Bits, stack: u64) -> Halting<()> {
        let (regs, width, value) = match place {
            Passing::Integers(regs) => (self.words(regs), self.abi().convention.word_bits, value),
            Passing::Float(reg) if self.is_held_as_double(passed) => {
                (vec![(reg, 0)], 64, converted(value.field(0, 32), 32, 64))
            }
            Passing::Float(reg) => (vec![(reg, 0)], passed.bits(), value),
            Passing::Stack(offset, bytes) => {
                return self.store(stack + offset, bytes, value, &mut super::Isolated);
            }
        };
        for (reg, offset) in regs {
            self.write(RegisterRef::whole(reg), &Value::new(width, value.field(offset, width)));
        }
        Ok(())
    }
}

pub(super) fn converted(number: Bits, from: u32, to: u32) -> Bits {
    bits::apply(Op::FConvert, from, to, [number, Bits::default(), Bits::default()], false, NanRule::PowerPc)
}
