//! Operations on more than 128 bits, as operations on halves.

use super::{MAX_SCALAR_BITS, Op, TermId, Terms};

impl Op {
    /// Whether the operation exists for operands and a result of these widths.
    pub fn supports(self, operand_bits: u32, result_bits: u32) -> bool {
        let is_format = |bits| matches!(bits, 16 | 32 | 64 | 128);
        let is_scalar = operand_bits.max(result_bits) <= MAX_SCALAR_BITS;
        match self {
            Self::FSqrt => is_format(operand_bits) && operand_bits < 128,
            Self::FConvert => is_format(operand_bits) && is_format(result_bits),
            Self::FromSigned | Self::FromUnsigned => is_scalar && is_format(result_bits),
            _ if self.is_float() => is_scalar && is_format(operand_bits),
            Self::Add
            | Self::Sub
            | Self::And
            | Self::Or
            | Self::Xor
            | Self::Shl
            | Self::LShr
            | Self::AShr => true,
            Self::Eq | Self::Ne | Self::Ult | Self::Ule | Self::Slt | Self::Sle => true,
            Self::ZExt | Self::SExt | Self::Select | Self::PoisonIf | Self::Freeze => true,
            _ => is_scalar,
        }
    }
}

impl Terms {
    pub(super) fn apply_wide(&mut self, op: Op, [a, b, c]: [TermId; 3], width: u32) -> TermId {
        match op {
            Op::ZExt | Op::SExt => {
                let sign = self.extract(a, self.width(a) - 1, 1);
                // A shift rather than a constant, so that poison spreads.
                let (one, padding) = (self.constant(1, 1), width - self.width(a));
                let fill = if op == Op::SExt { sign } else { self.apply(Op::LShr, &[sign, one], 1) };
                let (ones, zeros) = (self.constant(-1, padding), self.constant(0, padding));
                let high = self.apply(Op::Select, &[fill, ones, zeros], padding);
                self.concat(high, a)
            }
            Op::Shl | Op::LShr | Op::AShr => self.shift_wide(op, a, b),
            Op::Eq | Op::Ne | Op::Ult | Op::Ule | Op::Slt | Op::Sle => self.compare_wide(op, a, b),
            _ => {
                let [a, b, c] = [a, b, c].map(|operand| self.halves(operand));
                let arity = op.shape().arity();
                let low = self.apply(op, &[a.1, b.1, c.1][..arity], self.width(b.1));
                let mut high = self.apply(op, &[a.0, b.0, c.0][..arity], self.width(b.0));
                if matches!(op, Op::Add | Op::Sub) {
                    let compared = if op == Op::Add { [low, a.1] } else { [a.1, b.1] };
                    let carry = self.apply(Op::Ult, &compared, 1);
                    let carry = self.resize(carry, self.width(high), Some(Op::ZExt));
                    high = self.apply(op, &[high, carry], self.width(high));
                }
                self.concat(high, low)
            }
        }
    }

    /// The high and the low part of a wide term. A condition is both.
    fn halves(&mut self, id: TermId) -> (TermId, TermId) {
        let width = self.width(id);
        if width == 1 {
            return (id, id);
        }
        let seam = width.next_power_of_two() / 2;
        (self.extract(id, seam, width - seam), self.extract(id, 0, seam))
    }

    fn compare_wide(&mut self, op: Op, a: TermId, b: TermId) -> TermId {
        let (a, b) = (self.halves(a), self.halves(b));
        let unsigned = match op {
            Op::Slt => Op::Ult,
            Op::Sle => Op::Ule,
            other => other,
        };
        let high_is_equal = self.apply(Op::Eq, &[a.0, b.0], 1);
        let (by_low, by_high) = (self.apply(unsigned, &[a.1, b.1], 1), self.apply(op, &[a.0, b.0], 1));
        self.apply(Op::Select, &[high_is_equal, by_low, by_high], 1)
    }

    /// A barrel shifter.
    fn shift_wide(&mut self, op: Op, mut value: TermId, amount: TermId) -> TermId {
        let width = self.width(value);
        let fill = if op == Op::AShr { self.extract(value, width - 1, 1) } else { self.constant(0, 1) };
        let fill = self.resize(fill, width, Some(Op::SExt));
        for bit in 0..width.next_power_of_two().ilog2() {
            let step = 1 << bit;
            let kept = self.extract(value, if op == Op::Shl { 0 } else { step }, width - step);
            let entering = self.extract(fill, 0, step);
            let shifted =
                if op == Op::Shl { self.concat(kept, entering) } else { self.concat(entering, kept) };
            let is_taken = self.extract(amount, bit, 1);
            value = self.apply(Op::Select, &[is_taken, shifted, value], width);
        }
        let limit = self.constant(width.into(), width);
        let is_within = self.apply(Op::Ult, &[amount, limit], 1);
        self.apply(Op::Select, &[is_within, value, fill], width)
    }
}
