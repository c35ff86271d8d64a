//! Whether a distance with variable parts keeps two accesses of one object apart.

use super::linear::{Address, Term, Variable, wrap};
use super::values::{Arithmetic, Kind, Value, Values};

/// How many operations an integer's bounds are followed through.
const MAX_DEPTH: u32 = 4;

/// Inclusive signed bounds.
type Bounds = (i128, i128);

fn all_of(bits: u32) -> Bounds {
    (-(1 << (bits - 1)), (1 << (bits - 1)) - 1)
}

fn fits((low, high): Bounds, bits: u32) -> bool {
    wrap(low, bits) == low && wrap(high, bits) == high
}

fn unsigned_maximum((low, high): Bounds, bits: u32) -> i128 {
    if low < 0 { (1 << bits) - 1 } else { high }
}

fn greatest_common_divisor(mut a: i128, mut b: i128) -> i128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

impl Values<'_> {
    /// Whether `first` bytes at `distance` miss `second` bytes at 0. `same_iteration` says that a
    /// variable has one value in both addresses.
    pub fn keeps_apart(
        &mut self,
        distance: &Address,
        [first, second]: [i128; 2],
        same_iteration: bool,
    ) -> bool {
        let clears = |low: i128, high: i128| high + first <= 0 || low >= second;
        let start = (distance.offset, distance.offset);
        let reach = distance.terms.iter().try_fold(start, |(low, high), term| {
            let (least, most) = self.term_bounds(term, distance.width)?;
            Some((low + least, high + most))
        });
        // Offsets are taken modulo the width, so a negative one is also a very large one.
        let reach = reach.filter(|&(low, high)| {
            high + first <= 1 << distance.width && low >= second - (1 << distance.width)
        });
        if reach.is_some_and(|(low, high)| clears(low, high)) {
            return true;
        }
        // A product or a sum that may wrap stays a multiple only of its factor's power of two.
        let sum_may_wrap = !distance.exact && reach.is_none();
        let period = distance.terms.iter().fold(0, |period, term| {
            let may_wrap = sum_may_wrap || !term.no_wrap.signed;
            let factor = if may_wrap { 1 << term.scale.trailing_zeros() } else { term.scale.abs() };
            greatest_common_divisor(period, factor)
        });
        let phase = distance.offset.rem_euclid(period.max(1));
        if phase >= second && period - phase >= first {
            return true;
        }
        let gap = self.least_magnitude(distance, same_iteration).unwrap_or(0);
        distance.offset - gap + first <= 0 && distance.offset + gap >= second
    }

    fn term_bounds(&mut self, term: &Term, width: u32) -> Option<Bounds> {
        let variable = term.variable;
        let (mut low, mut high) = self.bounds(variable.value, variable.bits, 0);
        if variable.non_negative {
            low = low.max(0);
        }
        if !fits((low, high), variable.signed_to) {
            (low, high) = all_of(variable.signed_to);
        }
        if low < 0 && variable.signed_to < width {
            (low, high) = (0, (1 << variable.signed_to) - 1);
        }
        let (a, b) = (low.checked_mul(term.scale)?, high.checked_mul(term.scale)?);
        // A term that was subtracted may be the negative of the least number.
        let (least, most) = (all_of(width).0, -all_of(width).0);
        let scaled = (a.min(b), a.max(b));
        (term.no_wrap.signed || fits(scaled, width)).then_some((scaled.0.max(least), scaled.1.min(most)))
    }

    /// How far from 0 the variable part stays: when it is one variable that is not 0, or the
    /// difference of two that differ by a constant.
    fn least_magnitude(&mut self, distance: &Address, same_iteration: bool) -> Option<i128> {
        match distance.terms[..] {
            [only] => {
                let (low, high) = self.bounds(only.variable.value, only.variable.bits, 0);
                let whole = only.variable.bits <= distance.width && only.no_wrap.signed;
                (whole && (low > 0 || high < 0)).then_some(only.scale.abs())
            }
            [a, b] if same_iteration && a.scale == -b.scale && a.variable.widens_like(b.variable) => {
                let bits = Some(a.variable.bits).filter(|&bits| bits <= distance.width)?;
                // Variables that wrap before they are widened may also be nearly their whole range apart,
                // and scaling must not bring that round to a short distance.
                let span = [a, b].map(|term| term.variable.span(distance.width));
                if bits < distance.width
                    && a.scale.abs() > (1 << (distance.width - 1)) >> span[0].max(span[1])
                {
                    return None;
                }
                let [x, y] = [a, b].map(|term| {
                    self.linear(
                        Variable { value: term.variable.value, bits, signed_to: bits, non_negative: false },
                        bits,
                        0,
                    )
                });
                let alike = x.variable.value == y.variable.value && x.variable.widens_like(y.variable);
                let steps =
                    (alike && x.scale == y.scale).then(|| wrap(x.constant - y.constant, bits).abs())?;
                steps.checked_mul(a.scale.abs()).filter(|&gap| wrap(gap, distance.width) == gap)
            }
            _ => None,
        }
    }

    fn bounds(&mut self, value: Value, bits: u32, depth: u32) -> Bounds {
        let found = if depth < MAX_DEPTH { self.derived_bounds(value, bits, depth + 1) } else { None };
        found.filter(|&bounds| bounds.0 <= bounds.1 && fits(bounds, bits)).unwrap_or(all_of(bits))
    }

    fn derived_bounds(&mut self, value: Value, bits: u32, depth: u32) -> Option<Bounds> {
        match *self.kind(value) {
            Kind::Integer(number) => Some((wrap(number, bits), wrap(number, bits))),
            Kind::Extend { from, from_bits, signed: true, .. } => Some(self.bounds(from, from_bits, depth)),
            Kind::Extend { from, from_bits, .. } => {
                Some((0, unsigned_maximum(self.bounds(from, from_bits, depth), from_bits)))
            }
            Kind::Select { arms, .. } => {
                let [a, b] = arms.map(|arm| self.bounds(arm, bits, depth));
                Some((a.0.min(b.0), a.1.max(b.1)))
            }
            Kind::Arithmetic { operation, operands: [left, right], .. } => {
                let (a, b) = (self.bounds(left, bits, depth), self.bounds(right, bits, depth));
                let unsigned = |bounds| unsigned_maximum(bounds, bits);
                let shift = (b.0 == b.1 && (0..bits.into()).contains(&b.0)).then_some(b.0);
                match operation {
                    Arithmetic::And => Some((0, unsigned(a).min(unsigned(b)))),
                    Arithmetic::Or if a.0 >= 0 && b.0 >= 0 => Some((a.0.max(b.0), a.1 + b.1)),
                    Arithmetic::Add => Some((a.0 + b.0, a.1 + b.1)),
                    Arithmetic::Lshr => Some((0, unsigned(a) >> shift?)),
                    Arithmetic::Ashr => Some((a.0 >> shift?, a.1 >> shift?)),
                    Arithmetic::Shl => Some((a.0 << shift?, a.1 << shift?)),
                    Arithmetic::Urem if b.0 > 0 => Some((0, b.1 - 1)),
                    Arithmetic::Udiv if b.0 > 0 => Some((0, unsigned(a) / b.0)),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
