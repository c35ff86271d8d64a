//! The functions of the tables' language that are not operations.

use rllc_mir::facts::generic;
use rllc_mir::{InstrFlags, Operand, RegFlags, RegOperand};

use super::apply::{NO_WIDTH, checked_width};
use super::expand::{Expanded, Expansion, NoSemantics, Value};
use super::language::Builtin;
use super::{Action, BulkMemory, MAX_SCALAR_BITS, Rest, Term, TermId, mask};

/// The most lanes of a vector that has semantics. It bounds the size and the depth of a meaning.
const MAX_LANES: i128 = 256;

const FLAGS: [(&str, InstrFlags); 9] = [
    ("nuw", InstrFlags::NO_UNSIGNED_WRAP),
    ("nsw", InstrFlags::NO_SIGNED_WRAP),
    ("exact", InstrFlags::EXACT),
    ("disjoint", InstrFlags::DISJOINT),
    ("nneg", InstrFlags::NON_NEGATIVE),
    ("samesign", InstrFlags::SAME_SIGN),
    ("nnan", InstrFlags::NO_NANS),
    ("ninf", InstrFlags::NO_INFS),
    ("nusw", InstrFlags::NO_UNSIGNED_SIGNED_WRAP),
];

fn truth<'f>(holds: bool) -> Value<'f> {
    Value::Integer(holds.into())
}

impl<'f> Expansion<'_, 'f> {
    pub fn builtin(&mut self, builtin: Builtin, arguments: &[Value<'f>]) -> Expanded<Value<'f>> {
        let [a, b, c] = [0, 1, 2].map(|position| arguments.get(position).copied().unwrap_or(Value::Nothing));
        let subtarget = self.instr.subtarget();
        Ok(match builtin {
            Builtin::Slice => self.slice(a, b, c)?,
            Builtin::Cat => {
                let parts =
                    arguments.iter().rev().map(|&part| self.term(part)).collect::<Expanded<Vec<_>>>()?;
                self.joined(&parts)?
            }
            Builtin::AnyExt => self.convert(None, arguments)?,
            Builtin::Undefined => Value::Undefined,
            Builtin::Width => Value::Integer(self.width(a)?.into()),
            Builtin::Lanes => {
                let (count, width, mut lanes) = (self.lane_count(a)?, self.size(b)?, Vec::new());
                for index in 0..count {
                    let lane = self.call(c, &[Value::Integer(index)])?;
                    lanes.push(self.sized(lane, width)?);
                }
                self.joined(&lanes)?
            }
            Builtin::Map => self.map(a, b, &arguments[2..])?,
            Builtin::Fold => {
                let mut total = b;
                for index in 0..self.lane_count(a)? {
                    total = self.call(c, &[total, Value::Integer(index)])?;
                }
                total
            }
            Builtin::Require if self.integer(a)? == 0 => {
                return Err(NoSemantics::NotCovered("these operands"));
            }
            Builtin::RequireNoPop if self.integer(a)? != 0 => return Err(NoSemantics::CALLEE_POPS),
            Builtin::Require | Builtin::RequireNoPop => Value::Nothing,

            Builtin::Count => Value::Integer(self.operand_run(a)?.1 as i128),
            Builtin::Operand => {
                let (first, count) = self.operand_run(a)?;
                let index = usize::try_from(self.integer(b)?).ok().filter(|&index| index < count);
                Value::operand(first + index.ok_or(NoSemantics::Misfit("there are too few"))?)
            }
            Builtin::Elements => {
                let ty = self.register(a)?.reg.virt().and_then(|reg| self.instr.function().vreg(reg).ty);
                Value::Integer(ty.and_then(|ty| ty.elements()).unwrap_or(1).into())
            }
            Builtin::IsInteger => truth(matches!(self.read(a)?, Value::Integer(_))),
            Builtin::IsVirtual => truth(self.register(a).is_ok_and(|register| register.reg.is_virtual())),
            Builtin::IsUndefined => {
                let register = self.register(a)?;
                let def = register.reg.virt().and_then(|reg| self.instr.function().def_of(reg));
                truth(register.is_undef() || def.is_some_and(|def| def.opcode() == generic::IMPLICIT_DEF))
            }
            Builtin::IsBase => {
                let access = self.instr.mem_access().ok().zip(self.operand(a));
                truth(access.is_some_and(|(access, (position, _))| access.bases.contains(&position)))
            }
            Builtin::SameRegister => match (self.register(a), self.register(b)) {
                (Ok(a), Ok(b)) => truth(a.reg == b.reg && a.sub_reg == b.sub_reg),
                _ => truth(false),
            },
            Builtin::Subregister => Value::Register(self.subregister(a, b)?),
            Builtin::Insert => {
                let (part, value) = (self.subregister(a, b)?, self.term(c)?);
                self.write(part, value, Rest::Kept)?
            }
            Builtin::ShuffleIndex => {
                let (mask, index) = (self.text(a)?, self.integer(b)?);
                let lane = usize::try_from(index).ok().and_then(|index| mask.split(", ").nth(index));
                Value::Integer(
                    lane.ok_or(NoSemantics::Misfit("the mask is too short"))?.parse().unwrap_or(-1),
                )
            }
            Builtin::Flag => {
                let name = self.text(a)?;
                let (_, flag) = FLAGS
                    .iter()
                    .find(|flag| flag.0 == name)
                    .ok_or(NoSemantics::Misfit("a flag is unknown"))?;
                truth(self.instr.flags().contains(*flag))
            }
            Builtin::Feature => truth(subtarget.has_feature(self.text(a)?)),
            Builtin::IsElf => {
                let triple = subtarget.triple();
                truth(!triple.is_darwin() && !triple.is_windows() && !triple.is_aix())
            }
            Builtin::BigEndian => truth(subtarget.triple().is_big_endian()),
            Builtin::PointerBits => Value::Integer(subtarget.triple().pointer_bits().into()),
            Builtin::BooleanContents => {
                let is_vector = self.integer(a)? != 0;
                Value::Phrase(self.semantics.abi.booleans[usize::from(is_vector)].into())
            }
            Builtin::AtomicExtension => {
                Value::Phrase(if self.semantics.abi.sign_extends_atomics { "sign" } else { "zero" })
            }
            Builtin::ReservedCallFrame => {
                Value::Integer((self.semantics.abi.reserved_call_frame)(self.instr.function()).into())
            }
            Builtin::StackPointer => {
                Value::Register(RegOperand::new(self.semantics.abi.stack_pointer, RegFlags::empty()))
            }

            Builtin::Memory => {
                // Now, since the update of a base must not fall under a later condition.
                self.address()?;
                Value::Memory
            }
            Builtin::Address => Value::Term(self.address()?),
            Builtin::StatedBits => {
                let ty = self.instr.mem_operands().first().and_then(|operand| operand.ty);
                Value::Integer(
                    checked_width(ty.filter(|ty| !ty.is_scalable()).map_or(0, |ty| ty.bits()))?.into(),
                )
            }
            Builtin::Load => {
                let (address, bits) = (self.address_value(a)?, self.size(b)?);
                Value::Term(self.load(address, bits.next_multiple_of(8)))
            }
            Builtin::Store => {
                let (address, value) = (self.address_value(a)?, self.term(b)?);
                self.store(address, value)?
            }
            Builtin::TargetFlags => {
                let flags = self.operand(a).map_or(0, |(_, operand)| operand.target_flags());
                Value::Phrase(if flags == 0 { "" } else { self.relocation(flags)?.0 })
            }
            Builtin::Bare => {
                let (_, operand) = self.operand(a).ok_or(NoSemantics::Misfit("an operand is expected"))?;
                Value::Term(self.bare_address(operand)?)
            }
            Builtin::Got => {
                let address = self.address_value(a)?;
                Value::Term(self.pointer(Term::GotEntry(address)))
            }
            Builtin::Anchor => {
                let label = self.term(a)?;
                Value::Term(self.anchor(label)?)
            }
            Builtin::ThreadPointer => Value::Term(self.pointer(Term::ThreadPointer)),
            Builtin::JumpTableTarget => self.jump_table_target(a, b)?,
            Builtin::CopyMemory => self.bulk(BulkMemory::Copy, [a, b, c])?,
            Builtin::MoveMemory => self.bulk(BulkMemory::Move, [a, b, c])?,
            Builtin::SetMemory => self.bulk(BulkMemory::Set, [a, b, c])?,
            Builtin::StartLifetime | Builtin::EndLifetime => {
                let object = self.operand(a).and_then(|(_, operand)| operand.frame_index());
                let object = object.ok_or(NoSemantics::Misfit("a stack object is expected"))?;
                self.effect(Action::Lifetime { object, starts: builtin == Builtin::StartLifetime })?
            }
            Builtin::VaListBytes => Value::Integer(
                self.semantics.abi.va_list_bytes.ok_or(NoSemantics::NotCovered("this target"))?.into(),
            ),
            Builtin::VaStart => {
                let list = self.address_value(a)?;
                self.va_start(list)?
            }

            Builtin::Jump => {
                let action = match self.operand(a) {
                    Some((_, Operand::Block(block, _))) => Action::Branch(*block),
                    _ => Action::Jump(self.address_value(a)?),
                };
                self.effect(action)?
            }
            Builtin::Call | Builtin::TailCall => {
                let target = self.address_value(a)?;
                self.effect(Action::Call { target, is_tail: builtin == Builtin::TailCall })?
            }
            Builtin::Return => self.effect(Action::Return)?,
            Builtin::Trap | Builtin::UndefinedBehaviour => {
                let Value::Phrase(cause) = a else { return Err(NoSemantics::Misfit("a cause is expected")) };
                self.effect(Action::Stop { is_trap: builtin == Builtin::Trap, cause })?
            }
        })
    }

    fn text(&mut self, value: Value<'f>) -> Expanded<&'f str> {
        match self.read(value)? {
            Value::Text(text) | Value::Phrase(text) => Ok(text),
            _ => Err(NoSemantics::Misfit("a name is expected")),
        }
    }

    fn operand_run(&self, value: Value<'f>) -> Expanded<(usize, usize)> {
        match value {
            Value::Operands { first, count } => Ok((first, count)),
            _ => Err(NoSemantics::Misfit("an operand is expected")),
        }
    }

    fn address_value(&mut self, value: Value<'f>) -> Expanded<TermId> {
        let term = self.term(value)?;
        if self.meaning.terms.width(term) > 64 {
            return Err(NoSemantics::NotCovered("an address of more than 64 bits"));
        }
        Ok(term)
    }

    fn bulk(&mut self, kind: BulkMemory, [a, b, c]: [Value<'f>; 3]) -> Expanded<Value<'f>> {
        let arguments = [self.address_value(a)?, self.address_value(b)?, self.address_value(c)?];
        self.effect(Action::Bulk(kind, arguments))
    }

    fn lane_count(&mut self, value: Value<'f>) -> Expanded<i128> {
        Some(self.integer(value)?)
            .filter(|&count| count <= MAX_LANES)
            .ok_or(NoSemantics::NotCovered("so many lanes"))
    }

    fn joined(&mut self, parts: &[TermId]) -> Expanded<Value<'f>> {
        checked_width(parts.iter().map(|&part| u64::from(self.meaning.terms.width(part))).sum::<u64>())?;
        Ok(Value::Term(self.meaning.terms.join(parts)))
    }

    fn slice(&mut self, whole: Value<'f>, high: Value<'f>, low: Value<'f>) -> Expanded<Value<'f>> {
        let (offset, width) = self.bit_range(high, low)?;
        match self.read(whole)? {
            Value::Integer(number) if offset + width <= MAX_SCALAR_BITS => {
                Ok(Value::Integer(number >> offset & mask(width).cast_signed()))
            }
            Value::Term(term) if offset + width <= self.meaning.terms.width(term) => {
                Ok(Value::Term(self.meaning.terms.extract(term, offset, width)))
            }
            Value::Term(_) | Value::Integer(_) => Err(NoSemantics::NotCovered("this range of bits")),
            _ => Err(NO_WIDTH),
        }
    }

    /// Cuts the first vector into lanes of a width, and the others into as many, and joins the function's results.
    fn map(
        &mut self,
        lane_width: Value<'f>,
        function: Value<'f>,
        vectors: &[Value<'f>],
    ) -> Expanded<Value<'f>> {
        let (lane_width, whole) = (self.size(lane_width)?, self.width(vectors[0])?);
        let count = self.lane_count(Value::Integer(whole.div_ceil(lane_width).into()))? as u32;
        let vectors = vectors.iter().map(|&vector| self.read(vector)).collect::<Expanded<Vec<_>>>()?;
        let (mut results, mut lanes) = (Vec::new(), vectors.clone());
        for index in 0..count {
            for (lane, vector) in lanes.iter_mut().zip(&vectors) {
                if let Value::Term(vector) = *vector {
                    let width = self.meaning.terms.width(vector);
                    if !width.is_multiple_of(count) || !whole.is_multiple_of(lane_width) {
                        return Err(NoSemantics::Misfit("the vectors have different numbers of lanes"));
                    }
                    *lane = Value::Term(self.meaning.terms.extract(
                        vector,
                        index * (width / count),
                        width / count,
                    ));
                }
            }
            results.push(match self.call(function, &lanes)? {
                Value::Term(result) => result,
                widthless => self.sized(widthless, lane_width)?,
            });
        }
        self.joined(&results)
    }
}
