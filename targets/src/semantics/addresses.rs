//! Symbols with their relocations, and the addresses of accesses and jump tables.

use rllc_mir::{
    Extension, Footprint, Instr, JumpTableKind, MemAccess, Operand, Step, SymbolKind, SymbolOperand,
    TargetFlags,
};

use super::apply::checked_width;
use super::expand::{Expanded, Expansion, NoSemantics, Value};
use super::{Op, Term, TermId, VaField};

const UNKNOWN_ADDRESS: NoSemantics = NoSemantics::NotCovered("this form of address");

impl<'f> Expansion<'_, 'f> {
    /// The address of a symbol, a block or a stack object, whatever its target flags.
    pub fn bare_address(&mut self, operand: &Operand) -> Expanded<TermId> {
        let leaf = match *operand {
            Operand::Symbol(symbol) => Term::Symbol(SymbolOperand { flags: 0, ..symbol }),
            Operand::Block(block, _) => Term::Block(block),
            Operand::FrameIndex(index, _) => {
                let object = self.instr.function().stack_object(index);
                if object.is_none_or(|object| object.stack_id != rllc_mir::StackId::Default) {
                    return Err(NoSemantics::NotCovered("an object on another stack"));
                }
                Term::StackObject(index)
            }
            _ => return Err(NoSemantics::Misfit("a value is expected")),
        };
        Ok(self.pointer(leaf))
    }

    /// The value of a symbol, a block or a stack object, after the relocation that its target flags name.
    pub fn symbolic(&mut self, operand: &Operand) -> Expanded<TermId> {
        let address = self.bare_address(operand)?;
        if operand.target_flags() == 0 {
            return Ok(address);
        }
        let (_, relocation) = self.relocation(operand.target_flags())?;
        let relocated = self.call_def(relocation, &[Value::Term(address)])?;
        self.sized(relocated, self.meaning.terms.width(address))
    }

    /// Target flags as MIR prints them, and the table's function for them.
    pub fn relocation(&self, flags: TargetFlags) -> Expanded<(&'static str, usize)> {
        let (facts, flags) = (self.instr.facts(), u32::from(flags));
        let (direct, others) = (flags & facts.direct_flag_mask(), flags & !facts.direct_flag_mask());
        let direct = facts.direct_flags().filter(|&(value, _)| value == direct && value != 0);
        let others = facts.bitmask_flags().filter(|&(bits, _)| others & bits == bits);
        let names = direct.chain(others).map(|(_, name)| name).collect::<Vec<_>>().join(", ");
        let found = self.semantics.table.relocations.get_key_value(names.as_str());
        found
            .map(|(&names, &function)| (names, function))
            .ok_or(NoSemantics::NotCovered("these target flags"))
    }

    /// The symbolic operand of the instruction that has a label as its `pre-instr-symbol`.
    pub fn anchor(&mut self, label: TermId) -> Expanded<TermId> {
        const UNKNOWN: NoSemantics =
            NoSemantics::NotCovered("a label that is on no instruction with a symbol");
        let function = self.instr.function();
        let Term::Symbol(symbol @ SymbolOperand { kind: SymbolKind::McSymbol, .. }) =
            self.meaning.terms.get(label)
        else {
            return Err(UNKNOWN);
        };
        self.semantics.labels.take_if(|(known, _)| !std::ptr::eq(*known, function));
        let (_, labels) = self.semantics.labels.get_or_insert_with(|| {
            let label = |instr: Instr<'f>| {
                let written = function.text(instr.annotations()?.pre_instr_symbol?);
                Some(
                    written
                        .strip_prefix("<mcsymbol ")
                        .and_then(|rest| rest.strip_suffix('>'))
                        .unwrap_or(written),
                )
            };
            let labelled = function.instrs().filter_map(|instr| Some((label(instr)?, instr)));
            (function, labelled.collect())
        });
        let labelled = *symbol.name().and_then(|name| labels.get(function.text(name))).ok_or(UNKNOWN)?;
        let is_target = |operand: &&Operand| match operand {
            Operand::Symbol(symbol) => symbol.kind != SymbolKind::McSymbol,
            _ => operand.block().is_some(),
        };
        self.symbolic(labelled.operands().iter().find(is_target).ok_or(UNKNOWN)?)
    }

    pub fn access_width(&mut self) -> Expanded<u32> {
        self.address()?;
        self.access.and_then(|(_, width)| width).ok_or(NoSemantics::NotCovered("an access of unknown width"))
    }

    /// The address that `mem_access` gives. The first call also updates the base of an indexed access.
    pub fn address(&mut self) -> Expanded<TermId> {
        if let Some((address, _)) = self.access {
            return Ok(address);
        }
        let access = self.instr.mem_access().map_err(|_| UNKNOWN_ADDRESS)?;
        if access.scalable
            || !matches!(access.footprint, Footprint::Whole | Footprint::Part | Footprint::AlignedDown)
        {
            return Err(UNKNOWN_ADDRESS);
        }
        let address = self.sum(&access)?;
        let width = access.width.filter(|width| !width.scalable);
        self.access =
            Some((address, width.and_then(|width| checked_width(width.bytes.saturating_mul(8)).ok())));

        if let Some(write_back) = access.write_back {
            let base = Value::operand(*access.bases.first().ok_or(UNKNOWN_ADDRESS)?);
            let updated = match write_back.step {
                _ if write_back.before => Value::Term(address),
                Step::Bytes(bytes) => self.apply(Op::Add, &[base, Value::Integer(bytes.into())])?,
                Step::Register(step) => self.apply(Op::Add, &[base, Value::operand(step)])?,
                _ => return Err(UNKNOWN_ADDRESS),
            };
            let updated = self.convert(Some(Op::ZExt), &[updated])?;
            self.assign(write_back.result.map_or(base, Value::operand), updated)?;
        }
        Ok(address)
    }

    fn sum(&mut self, access: &MemAccess) -> Expanded<TermId> {
        let zero = self.pointer(Term::Constant(0));
        let (mut parts, mut offset) = (Vec::new(), i128::from(access.offset));
        for &base in access.bases.iter() {
            parts.push(self.term(Value::operand(base))?);
        }
        // An address of narrower registers wraps at their width.
        let width = self.meaning.terms.width(*parts.first().unwrap_or(&zero));
        if width > 64 {
            return Err(UNKNOWN_ADDRESS);
        }
        if let Some(index) = access.index {
            let register = self.term(Value::operand(index.operand))?;
            let terms = &mut self.meaning.terms;
            let used = match index.extension {
                Extension::None => register,
                _ => terms.resize(register, 32, None),
            };
            let op = if index.extension == Extension::Signed32 { Op::SExt } else { Op::ZExt };
            let widened = terms.resize(used, width, Some(op));
            let scale = terms.constant(index.scale.into(), width);
            parts.push(terms.apply(Op::Mul, &[widened, scale], width));
        }
        if let Some(position) = access.symbol {
            // The addend is counted in the offset, but it belongs inside the relocation.
            offset -= self
                .instr
                .operand(position)
                .and_then(Operand::symbol)
                .map_or(0, |symbol| symbol.offset as i128);
            parts.push(self.term(Value::operand(position))?);
        }
        if let Some(segment) = access.segment.and_then(|position| self.instr.reg(position)?.phys()) {
            if self.semantics.abi.thread_segment != Some(segment) {
                return Err(NoSemantics::NotCovered("this segment"));
            }
            parts.push(self.pointer(Term::ThreadPointer));
        }
        let terms = &mut self.meaning.terms;
        let mut address = terms.constant(0, width);
        for part in parts {
            let part = terms.resize(part, width, Some(Op::ZExt));
            address = terms.apply(Op::Add, &[address, part], width);
        }
        Ok(self.displaced(address, offset))
    }

    /// The address of the block in an entry of a jump table.
    pub fn jump_table_target(&mut self, table: Value<'f>, index: Value<'f>) -> Expanded<Value<'f>> {
        let kind = self.instr.function().header.jump_tables.kind;
        let bits = kind.entry_bits(self.instr.subtarget().triple().pointer_bits());
        let index = self.convert(Some(Op::ZExt), &[index])?;
        let width = self.width(table)?;
        let index = self.sized(index, width)?;
        let offset = self.apply(Op::Mul, &[Value::Term(index), Value::Integer((bits / 8).into())])?;
        let place = self.apply(Op::Add, &[table, offset])?;
        let place = self.term(place)?;
        let entry = Value::Elastic(Some(Op::SExt), self.load(place, bits));
        match kind {
            JumpTableKind::LabelDifference32 | JumpTableKind::LabelDifference64 => {
                self.apply(Op::Add, &[table, entry])
            }
            _ => self.sized(entry, width).map(Value::Term),
        }
    }

    /// Fills the `va_list` at an address.
    pub fn va_start(&mut self, list: TermId) -> Expanded<Value<'f>> {
        let abi = &self.semantics.abi;
        let fields = (abi.va_list)(self.instr.function(), &abi.convention);
        for (offset, bits, field) in fields.ok_or(NoSemantics::NotCovered("these named parameters"))? {
            let (base, addend) = match field {
                VaField::Integer(number) => (Term::Constant(0), number),
                VaField::Object(object, addend) => (Term::StackObject(object), addend),
                VaField::Incoming(addend) => (Term::IncomingArguments, addend),
            };
            let base = self.pointer(base);
            let (place, value) = (self.displaced(list, offset.into()), self.displaced(base, addend.into()));
            let value = self.meaning.terms.resize(value, bits, Some(Op::SExt));
            self.store(place, value)?;
        }
        Ok(Value::Nothing)
    }
}
