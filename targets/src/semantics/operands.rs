//! Reads and writes an instruction's operands, and the registers that its rule names.

use rllc_mir::{LiteralKind, Operand, Reg, RegFlags, RegOperand};

use super::apply::checked_width;
use super::expand::{Expanded, Expansion, NoSemantics, Value, argument};
use super::{Action, RegisterRef, Rest, Term, TermId};

const NOT_A_REGISTER: NoSemantics = NoSemantics::Misfit("a register is expected");

impl<'f> Expansion<'_, 'f> {
    /// The position and the operand of a value that is one operand.
    pub fn operand(&self, value: Value<'f>) -> Option<(usize, &'f Operand)> {
        let Value::Operands { first, count: 1 } = value else { return None };
        let position = first + usize::from(self.hidden_operand.is_some_and(|hidden| first >= hidden));
        Some((position, self.instr.operand(position)?))
    }

    pub fn register(&self, value: Value<'f>) -> Expanded<RegOperand> {
        match value {
            Value::Register(register) => Ok(register),
            _ => self.operand(value).and_then(|(_, operand)| operand.as_reg()).ok_or(NOT_A_REGISTER),
        }
    }

    /// Reads a value that names a place, and leaves any other as it is.
    pub fn read(&mut self, value: Value<'f>) -> Expanded<Value<'f>> {
        match value {
            Value::Operands { count: 1, .. } | Value::Register(_) => match self.operand(value) {
                Some((_, operand)) if operand.as_reg().is_none() => self.read_constant(operand),
                _ => self.read_register(value),
            },
            Value::Operands { first, count: count @ 2.. } => {
                self.width(value)?;
                let parts = (first..first + count).map(|part| self.term(Value::operand(part)));
                let parts = parts.collect::<Expanded<Vec<_>>>()?;
                Ok(Value::Term(self.meaning.terms.join(&parts)))
            }
            Value::Memory => {
                let (address, width) = (self.address()?, self.width(value)?);
                Ok(Value::Term(self.load(address, width)))
            }
            _ => Ok(value),
        }
    }

    fn read_register(&mut self, value: Value<'f>) -> Expanded<Value<'f>> {
        let register = self.register(value)?;
        if register.reg.is_none() {
            return Ok(Value::Integer(0));
        }
        let width = self.width(value)?;
        let term = if self.is_zero(register.reg) {
            Term::Constant(0)
        } else if register.is_use() && register.is_undef() && !self.is_read_anyway(register.reg) {
            Term::Undefined(Some(register.into()))
        } else {
            Term::Read(register.into())
        };
        Ok(Value::Term(self.meaning.terms.add(term, width)))
    }

    fn is_zero(&self, reg: Reg) -> bool {
        reg.phys().is_some_and(|reg| self.semantics.abi.zero_registers.contains(&reg))
    }

    /// Whether an `undef` operand holds a value all the same, as in `ORRXrs $xzr, undef $x1, 0, implicit $w1`.
    fn is_read_anyway(&self, reg: Reg) -> bool {
        let function = self.instr.function();
        reg.phys().is_some_and(|reg| function.is_reserved(reg))
            || self.instr.uses().any(|other| !other.is_undef() && function.regs_overlap(reg, other.reg))
    }

    fn read_constant(&mut self, operand: &'f Operand) -> Expanded<Value<'f>> {
        let function = self.instr.function();
        match *operand {
            Operand::Imm(number, _) => Ok(Value::Integer(number.into())),
            Operand::Literal(LiteralKind::TypedInt | LiteralKind::Float, text) => {
                let text = function.text(text);
                let width =
                    checked_width(function.module().type_layout(text).map_or(0, |layout| layout.bits))?;
                let bytes =
                    function.module().scalar_bytes(text).ok_or(NoSemantics::NotCovered("this constant"))?;
                let terms = &mut self.meaning.terms;
                let parts: Vec<TermId> = bytes.iter().map(|&byte| terms.constant(byte.into(), 8)).collect();
                let whole = terms.join(&parts);
                Ok(Value::Term(terms.extract(whole, 0, width)))
            }
            Operand::Literal(_, text) => Ok(Value::Text(argument(function.text(text)))),
            _ => self.symbolic(operand).map(Value::Term),
        }
    }

    /// The width of a value, which is not read for that.
    pub fn width(&mut self, value: Value<'f>) -> Expanded<u32> {
        if let Ok(register) = self.register(value) {
            return self.register_width(register, self.operand(value).map(|(position, _)| position));
        }
        match value {
            Value::Memory => self.access_width(),
            Value::Operands { first, count: count @ 2.. } => {
                let widths = (first..first + count).map(|part| self.width(Value::operand(part)));
                checked_width(widths.map(|width| width.map(u64::from)).sum::<Expanded<u64>>()?)
            }
            _ => self.term(value).map(|term| self.meaning.terms.width(term)),
        }
    }

    /// A generic register has the width of its type, and any other that of the class that the opcode asks for.
    fn register_width(&mut self, register: RegOperand, position: Option<usize>) -> Expanded<u32> {
        let (function, subtarget) = (self.instr.function(), self.instr.subtarget());
        let abi = &self.semantics.abi;
        let ty = register.reg.virt().and_then(|reg| function.vreg(reg).ty);
        if ty.is_some_and(|ty| ty.is_scalable()) {
            return Err(NoSemantics::NotCovered("scalable vectors"));
        }
        let class = position.and_then(|position| subtarget.operand_class(self.instr.opcode(), position));
        let bits: u64 = match (class, ty, register.reg.phys()) {
            (Some(class), ..) => abi.class_width(subtarget, class).into(),
            _ if register.sub_reg.is_part() => {
                abi.sub_reg_width(subtarget, register.sub_reg).unwrap_or(0).into()
            }
            (_, Some(ty), _) => ty.bits(),
            (.., Some(reg)) => {
                let spanned = || abi.spans(subtarget, reg).iter().map(|span| span.width).sum();
                (*self.semantics.register_widths.entry(reg).or_insert_with(spanned)).into()
            }
            _ => function.reg_class(register.reg).map_or(0, |class| abi.class_width(subtarget, class)).into(),
        };
        checked_width(bits)
    }

    pub fn assign(&mut self, place: Value<'f>, value: Value<'f>) -> Expanded<Value<'f>> {
        if self.register(place).is_ok_and(|register| register.reg.is_none()) {
            return self.read(value);
        }
        let width = self.width(place)?;
        let value = self.sized(value, width)?;
        match place {
            Value::Memory => {
                let address = self.address()?;
                self.store(address, value)
            }
            Value::Operands { first, count: count @ 2.. } => {
                let mut offset = 0;
                for part in (first..first + count).map(Value::operand) {
                    let width = self.width(part)?;
                    let bits = self.meaning.terms.extract(value, offset, width);
                    self.assign(part, Value::Term(bits))?;
                    offset += width;
                }
                Ok(Value::Nothing)
            }
            _ => {
                let register = self.register(place)?;
                let rest = match (self.semantics.abi.rest)(self.instr, register) {
                    Rest::Zero if self.instr.is_transient() => Rest::PresumedZero,
                    rest => rest,
                };
                self.write(register, value, rest)
            }
        }
    }

    pub fn write(&mut self, register: RegOperand, value: TermId, rest: Rest) -> Expanded<Value<'f>> {
        if self.is_zero(register.reg) {
            return Ok(Value::Nothing);
        }
        if register.is_def()
            && register.is_undef()
            && register.sub_reg.is_part()
            && !self.is_written(register.reg)
        {
            // Any width will do, since the padding is undefined too.
            let value = self.meaning.terms.undefined(1);
            self.effect(Action::Write {
                register: RegisterRef::whole(register.reg),
                value,
                rest: Rest::Kept,
            })?;
        }
        self.effect(Action::Write { register: register.into(), value, rest })
    }

    pub fn assign_bits(
        &mut self,
        place: Value<'f>,
        offset: u32,
        width: u32,
        value: Value<'f>,
    ) -> Expanded<Value<'f>> {
        let (register, value) = (self.register(place)?.into(), self.sized(value, width)?);
        if offset + width > self.width(place)? {
            return Err(NoSemantics::NotCovered("this range of bits"));
        }
        self.effect(Action::WriteBits { register, offset, value })
    }

    /// The subregister of a register that an immediate names.
    pub fn subregister(&mut self, whole: Value<'f>, index: Value<'f>) -> Expanded<RegOperand> {
        let (whole, facts) = (self.register(whole)?, self.instr.facts());
        let index = u16::try_from(self.integer(index)?).ok().map(rllc_mir::SubRegIdx);
        let composed = index.and_then(|index| facts.compose_sub_regs(whole.sub_reg, index));
        let composed = composed.ok_or(NoSemantics::Misfit("there is no such subregister"))?;
        let flags = if whole.is_def() { whole.flags - RegFlags::UNDEF } else { whole.flags };
        Ok(RegOperand::new(whole.reg, flags).with_sub_reg(composed))
    }

    fn is_written(&self, reg: Reg) -> bool {
        self.meaning.effects.iter().any(|effect| match effect.action {
            Action::Write { register, .. } | Action::WriteBits { register, .. } => {
                self.instr.function().regs_overlap(register.reg, reg)
            }
            _ => false,
        })
    }

    /// A result that the opcode declares and its rule does not write, such as a scratch register, is undefined.
    pub fn undefine_other_results(&mut self) -> Expanded<()> {
        let instr = self.instr;
        if instr.is_call() || instr.is_transient() || instr.is_bundle() {
            return Ok(());
        }
        let explicit = instr.operands()[..instr.explicit_def_count()].iter().filter_map(Operand::as_reg);
        let implicit = instr
            .facts()
            .implicit_defs(instr.opcode())
            .iter()
            .filter(|&&reg| !instr.function().is_reserved(reg));
        for register in explicit.chain(implicit.map(|&reg| RegOperand::new(reg, RegFlags::DEF))) {
            if !register.reg.is_none() && !self.is_written(register.reg) {
                let value = self.meaning.terms.undefined(1);
                self.write(register, value, Rest::Kept)?;
            }
        }
        Ok(())
    }
}
