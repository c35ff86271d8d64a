//! Applies an operation to a rule's values, and settles their widths.

use rllc_mir::ScalarKind;

use super::expand::{Expanded, Expansion, NoSemantics, Value, WRONG_ARGUMENTS};
use super::{MAX_SCALAR_BITS, Op, Shape, Term, TermId};

/// The widest value that has semantics.
const MAX_BITS: u32 = 4096;

pub(super) const NO_WIDTH: NoSemantics = NoSemantics::Misfit("a value has no width");

impl<'f> Expansion<'_, 'f> {
    /// The value as a number that is known now.
    pub fn integer(&mut self, value: Value<'f>) -> Expanded<i128> {
        let known = match self.read(value)? {
            Value::Integer(number) => Some(number),
            Value::Term(term) => self.meaning.terms.as_constant(term).map(u128::cast_signed),
            _ => None,
        };
        known.ok_or(NoSemantics::Misfit("an immediate is expected"))
    }

    /// The value as a width, or a count of lanes.
    pub fn size(&mut self, value: Value<'f>) -> Expanded<u32> {
        checked_width(self.integer(value)?)
    }

    /// The offset and the width of `[high:low]`.
    pub fn bit_range(&mut self, high: Value<'f>, low: Value<'f>) -> Expanded<(u32, u32)> {
        let (high, low) = (self.integer(high)?, self.integer(low)?);
        if low < 0 || high < low || high >= MAX_BITS.into() {
            return Err(NoSemantics::NotCovered("this range of bits"));
        }
        Ok((low as u32, (high - low + 1) as u32))
    }

    /// The value as a term of the width that it has.
    pub fn term(&mut self, value: Value<'f>) -> Expanded<TermId> {
        if let Value::Term(term) = self.read(value)? { Ok(term) } else { Err(NO_WIDTH) }
    }

    /// The value as a term of a given width. A term must have that width already.
    pub fn sized(&mut self, value: Value<'f>, width: u32) -> Expanded<TermId> {
        let value = self.read(value)?;
        let terms = &mut self.meaning.terms;
        match value {
            Value::Integer(number) => Ok(terms.constant(number, width)),
            Value::Undefined => Ok(terms.undefined(width)),
            Value::Term(term) if terms.width(term) == width => Ok(term),
            Value::Elastic(op @ (None | Some(Op::ZExt | Op::SExt)), term) => {
                Ok(terms.resize(term, width, op))
            }
            Value::Elastic(Some(op), term) => self.checked(op, &[term], width),
            Value::Term(_) => Err(NoSemantics::Misfit("two widths differ")),
            _ => Err(NoSemantics::Misfit("a value is expected")),
        }
    }

    /// Converts a value to a width, or else to that of the place where it is used.
    pub fn convert(&mut self, op: Option<Op>, arguments: &[Value<'f>]) -> Expanded<Value<'f>> {
        let converted = match (self.read(arguments[0])?, op) {
            (Value::Term(term), _) => Value::Elastic(op, term),
            (widthless, None | Some(Op::ZExt | Op::SExt)) => widthless,
            _ => return Err(NO_WIDTH),
        };
        let Some(&width) = arguments.get(1) else { return Ok(converted) };
        let width = self.size(width)?;
        self.sized(converted, width).map(Value::Term)
    }

    pub fn apply(&mut self, op: Op, arguments: &[Value<'f>]) -> Expanded<Value<'f>> {
        let shape = op.shape();
        if shape == Shape::Conversion && matches!(arguments.len(), 1 | 2) {
            return self.convert(Some(op), arguments);
        }
        if arguments.len() != shape.arity() {
            return Err(WRONG_ARGUMENTS);
        }
        let mut values = [Value::Nothing; 3];
        for (value, &argument) in values.iter_mut().zip(arguments) {
            *value = self.read(argument)?;
        }
        match values {
            [Value::Integer(a), Value::Integer(b), Value::Nothing] => {
                return on_integers(op, a, b).map(Value::Integer);
            }
            [Value::Integer(condition), a, b] if op == Op::Select => {
                return Ok(if condition != 0 { a } else { b });
            }
            _ => {}
        }
        let conditions = usize::from(matches!(shape, Shape::Guarded(_)));
        let stated = values[conditions..].iter().find_map(|value| match *value {
            Value::Term(term) => Some(self.meaning.terms.width(term)),
            _ => None,
        });
        // A choice between numbers takes its width from where it is used, as they do.
        let is_number = |value: &Value| match *value {
            Value::Elastic(Some(Op::SExt), term) => self.meaning.terms.width(term) == MAX_SCALAR_BITS,
            _ => matches!(value, Value::Integer(_)),
        };
        let is_choice_of_numbers = op == Op::Select && values[1..].iter().all(is_number);
        let width = stated.or(is_choice_of_numbers.then_some(MAX_SCALAR_BITS)).ok_or(NO_WIDTH)?;
        if let (Op::Shl | Op::LShr | Op::AShr, Value::Integer(amount)) = (op, &mut values[1]) {
            *amount = amount.cast_unsigned().min(width.into()).cast_signed();
        }
        let mut operands = smallvec::SmallVec::<[TermId; 3]>::new();
        for (position, &value) in values[..arguments.len()].iter().enumerate() {
            operands.push(self.sized(value, if position < conditions { 1 } else { width })?);
        }
        let result = self.checked(op, &operands, if shape == Shape::Test { 1 } else { width })?;
        Ok(if is_choice_of_numbers { Value::Elastic(Some(Op::SExt), result) } else { Value::Term(result) })
    }

    fn checked(&mut self, op: Op, operands: &[TermId], width: u32) -> Expanded<TermId> {
        let operand_width = self.meaning.terms.width(operands[operands.len() - 1]);
        if !op.supports(operand_width, width) {
            return Err(NoSemantics::NotCovered("values of this width"));
        }
        if op.is_float() && self.meaning.terms.spreads_poison && self.may_have_another_float_format() {
            return Err(NoSemantics::NotCovered("this floating-point format"));
        }
        Ok(self.meaning.terms.apply(op, operands, width))
    }

    /// Whether a generic instruction has a `bf16`, or an `s128` that may be PowerPC's pair of doubles.
    fn may_have_another_float_format(&self) -> bool {
        let (function, is_ppc) = (self.instr.function(), self.instr.facts().name() == "ppc");
        let mut types =
            self.instr.reg_operands().filter_map(|(_, operand)| function.vreg(operand.reg.virt()?).ty);
        types.any(|ty| ty.kind() == ScalarKind::BFloat || is_ppc && ty.element().bits() == 128)
    }

    /// An address plus a number of bytes.
    pub fn displaced(&mut self, address: TermId, bytes: i128) -> TermId {
        let terms = &mut self.meaning.terms;
        let width = terms.width(address);
        let bytes = terms.constant(bytes, width);
        terms.apply(Op::Add, &[address, bytes], width)
    }

    /// A leaf of the width of a register that holds a pointer.
    pub fn pointer(&mut self, term: Term) -> TermId {
        let bits =
            self.semantics.abi.convention.word_bits.max(self.instr.subtarget().triple().pointer_bits());
        self.meaning.terms.add(term, bits)
    }
}

pub(super) fn checked_width(bits: impl TryInto<u32>) -> Expanded<u32> {
    bits.try_into()
        .ok()
        .filter(|bits| (1..=MAX_BITS).contains(bits))
        .ok_or(NoSemantics::NotCovered("values of this width"))
}

/// Numbers that are known now are signed, whatever the operation's name says.
fn on_integers(op: Op, a: i128, b: i128) -> Expanded<i128> {
    let amount = u32::try_from(b).unwrap_or(u32::MAX);
    let result = match op {
        Op::Add => Some(a.wrapping_add(b)),
        Op::Sub => Some(a.wrapping_sub(b)),
        Op::Mul => Some(a.wrapping_mul(b)),
        Op::UDiv | Op::SDiv => a.checked_div(b),
        Op::URem | Op::SRem => a.checked_rem_euclid(b),
        Op::And => Some(a & b),
        Op::Or => Some(a | b),
        Op::Xor => Some(a ^ b),
        Op::Shl => Some(a.unbounded_shl(amount)),
        Op::LShr | Op::AShr => Some(a.unbounded_shr(amount)),
        Op::Eq => Some((a == b).into()),
        Op::Ne => Some((a != b).into()),
        Op::Ult | Op::Slt => Some((a < b).into()),
        Op::Ule | Op::Sle => Some((a <= b).into()),
        _ => return Err(NO_WIDTH),
    };
    result.ok_or(NoSemantics::NotCovered("this immediate"))
}
