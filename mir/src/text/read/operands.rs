//! Resolving one operand.

use super::scope::IrKind;
use super::{Read, Scope};
use crate::text::dialect::floats;
use crate::text::grammar::lexemes;
use crate::text::grammar::operand::{OperandSyntax, REGISTER_FLAGS, RegSyntax, SymbolSyntax};
use crate::text::{FLOAT_PREDICATES, INTEGER_PREDICATES, spelling};
use crate::{
    LaneMask, LiteralKind, Name, Opcode, Operand, RegConstraint, RegFlags, RegMask, RegOperand, ScalarKind,
    SubRegIdx, SymbolKind, SymbolOperand, TargetFlags, VReg,
};

const CALLS: [&str; 8] = [
    "intrinsic",
    "intpred",
    "floatpred",
    "shufflemask",
    "dbg-instr-ref",
    "lanemask",
    "CustomRegMask",
    "liveout",
];

/// The trimmed items between commas.
fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim_ascii).filter(|item| !item.is_empty())
}

impl Scope<'_> {
    pub(super) fn operand(
        &mut self,
        opcode: Opcode,
        text: &str,
        flags: Option<&str>,
        syntax: &OperandSyntax<'_>,
    ) -> Read<Operand> {
        let flags = flags.map_or(Ok(0), |list| self.target_flags(list))?;
        Ok(match *syntax {
            OperandSyntax::Reg(_) if flags != 0 => {
                return self.fail(text, "a register cannot have target flags");
            }
            OperandSyntax::Reg(ref reg) => Operand::Reg(self.reg_operand(text, reg)?),
            OperandSyntax::Int(digits) => Operand::Imm(self.immediate(digits)?, flags),
            OperandSyntax::Block(block) => Operand::Block(self.block(block)?, flags),
            OperandSyntax::Stack(object) => Operand::FrameIndex(self.stack_object(object)?, flags),
            OperandSyntax::FixedStack(id) => {
                Operand::FrameIndex(self.listed(&self.fixed_stack, id, "fixedStack")?, flags)
            }
            OperandSyntax::SubRegIndex(number) if spelling::is_slot(number) => {
                Operand::Imm(self.number(number)?, flags)
            }
            OperandSyntax::SubRegIndex(name) => {
                Operand::Imm(self.facts.sub_reg_index_number(self.sub_reg_index(name)?) as i64, flags)
            }
            OperandSyntax::Symbol(symbol, offset) => {
                let (kind, id) = self.symbol(symbol)?;
                Operand::Symbol(SymbolOperand { kind, id, offset: self.offset(offset)?, flags })
            }
            OperandSyntax::Typed(ty, value) => {
                self.typed_constant(ty, value).map(|(kind, text)| Operand::Literal(kind, text))?
            }
            OperandSyntax::Metadata(node) => {
                Operand::Literal(LiteralKind::Metadata, self.ir_name(IrKind::Metadata, node)?)
            }
            OperandSyntax::Word(word) => self.word(opcode, word)?,
            OperandSyntax::Call(keyword, arguments) => self.call(keyword, arguments)?,
            OperandSyntax::Cfi(directive) => {
                Operand::Literal(LiteralKind::Cfi, self.cfi_directive(directive)?)
            }
        })
    }

    /// A 64-bit integer, with or without a sign.
    #[inline]
    pub(super) fn immediate(&self, digits: &str) -> Read<i64> {
        if let [digit @ b'0'..=b'9'] = digits.as_bytes() {
            return Ok((digit - b'0').into());
        }
        digits.parse().or_else(|_| self.number::<u64>(digits).map(|bits| bits as i64))
    }

    #[inline(always)]
    pub(super) fn reg_operand(&mut self, text: &str, syntax: &RegSyntax<'_>) -> Read<RegOperand> {
        let mut operand = RegOperand::new(self.reg(syntax.name)?, syntax.flags);
        if operand.flags.contains(if operand.is_def() { RegFlags::KILL } else { RegFlags::DEAD }) {
            return self.fail(
                text,
                if operand.is_def() { "a definition cannot be `killed`" } else { "a use cannot be `dead`" },
            );
        }
        let Some(reg) = operand.reg.virt() else {
            return match syntax.sub_reg.or(syntax.class).or(syntax.ty) {
                Some(extra) => self
                    .fail(extra, "only a virtual register can have a sub-register index, a class or a type"),
                None => Ok(operand),
            };
        };
        if let Some(name) = syntax.sub_reg {
            operand.sub_reg = self.sub_reg_index(name)?;
        }
        if let Some(class) = syntax.class {
            self.constrain(reg, class)?;
        }
        if let Some(written) = syntax.ty {
            self.set_type(reg, written)?;
        } else if operand.is_def()
            && matches!(self.function.vreg(reg).constraint, RegConstraint::None | RegConstraint::Bank(_))
            && self.mentions[reg.index()].constrained
            && self.errors.is_empty()
        {
            return self.fail(text, "the definition of a generic register needs a type, such as `(s32)`");
        }
        Ok(operand)
    }

    /// Gives a register the type that is written. All mentions must agree.
    fn set_type(&mut self, reg: VReg, written: &str) -> Read<()> {
        let ty = self.low_level_type(self.parse_all(written, lexemes::low_level_type)?)?;
        let known = &mut self.function.vreg_mut(reg).ty;
        let earlier = *known.get_or_insert(ty);
        if !earlier.mixes_with(ty) {
            return self
                .fail(written, format!("the register has the type `{ty}` here, but `{earlier}` before"));
        }
        // `s32` says less than `i32` or `f32`.
        if earlier.kind() == ScalarKind::Any {
            *known = Some(ty);
        }
        Ok(())
    }

    fn sub_reg_index(&self, name: &str) -> Read<SubRegIdx> {
        let facts = self.facts;
        facts.find_sub_reg_index(name).ok_or_else(|| {
            let names = facts.sub_reg_indices().map(|index| facts.sub_reg_index_name(index));
            self.unknown(name, format!("{} has no sub-register index `{name}`", facts.name()), names)
        })
    }

    fn target_flags(&self, list: &str) -> Read<TargetFlags> {
        if list.split(',').any(|name| name.trim_ascii().is_empty()) {
            return self.fail(list, "expected the name of a target flag");
        }
        let known = || self.facts.direct_flags().chain(self.facts.bitmask_flags());
        items(list).try_fold(0, |flags, name| match known().find(|(_, known)| *known == name) {
            Some((value, _)) if flags & value as TargetFlags != 0 => {
                self.fail(name, format!("`{name}` conflicts with an earlier flag"))
            }
            Some((value, _)) => Ok(flags | value as TargetFlags),
            None => {
                let message = format!("{} has no target flag `{name}`", self.facts.name());
                Err(self.unknown(name, message, known().map(|(_, name)| name)))
            }
        })
    }

    fn symbol(&mut self, symbol: SymbolSyntax<'_>) -> Read<(SymbolKind, u32)> {
        Ok(match symbol {
            SymbolSyntax::Global(name) => (SymbolKind::Global, self.ir_name(IrKind::Global, name)?.0),
            SymbolSyntax::External(name) => {
                (SymbolKind::External, self.function.intern(&spelling::name(name)).0)
            }
            SymbolSyntax::McSymbol(name) => {
                let bare = spelling::unquoted(name);
                (
                    SymbolKind::McSymbol,
                    self.function.intern(if lexemes::is_identifier(&bare) { &bare } else { name }).0,
                )
            }
            SymbolSyntax::ConstantPool(id) => {
                (SymbolKind::ConstantPool, self.listed(&self.constants, id, "constants")?)
            }
            SymbolSyntax::JumpTable(id) => {
                (SymbolKind::JumpTable, self.listed(&self.jump_tables, id, "jumpTable")?)
            }
            SymbolSyntax::TargetIndex(name) => {
                match self.facts.target_indices().find(|(_, known)| *known == name) {
                    Some((index, _)) => (SymbolKind::TargetIndex, index),
                    None => {
                        let message = format!("{} has no target index `{name}`", self.facts.name());
                        return Err(self.unknown(
                            name,
                            message,
                            self.facts.target_indices().map(|(_, name)| name),
                        ));
                    }
                }
            }
            SymbolSyntax::BlockAddress { function, block } => {
                let module = self.function.module();
                let owner = module
                    .find_function(&spelling::unquoted(function))
                    .or_else(|| module.global_function(module.global(function)?));
                if !owner.is_some_and(|owner| module.function(owner).has_block(block)) {
                    return self.fail(
                        block,
                        format!("the embedded IR has no function `@{function}` with a block `%{block}`"),
                    );
                }
                let text = format!("@{}, %ir-block.{}", spelling::name(function), spelling::name(block));
                (SymbolKind::BlockAddress, self.function.intern(&text).0)
            }
        })
    }

    pub(super) fn typed_constant(&mut self, ty: &str, value: &str) -> Read<(LiteralKind, Name)> {
        let (kind, text) = match ty.strip_prefix('i') {
            Some(bits) => (LiteralKind::TypedInt, spelling::integer_constant(self.number(bits)?, value)),
            None => (LiteralKind::Float, spelling::float_constant(ty, value)),
        };
        if let Some(text) = text {
            return Ok((kind, self.function.intern(&text)));
        }
        let Some(twin) = floats::reference_spelling(ty, value) else {
            return self.fail(value, format!("`{value}` is not a value of the type `{ty}`"));
        };
        let (twin, written) = (self.function.intern(&twin), self.function.intern(&format!("{ty} {value}")));
        self.function.carried_mut().floats.entry(twin).or_insert(written);
        Ok((kind, twin))
    }

    fn word(&self, opcode: Opcode, word: &str) -> Read<Operand> {
        let facts = self.facts;
        let mask = if word == "<regmask>" {
            Some(RegMask::Unnamed)
        } else {
            facts.find_mask(word).map(RegMask::Named)
        };
        let subtarget = self.function.subtarget();
        let mnemonic = || subtarget.target().read_immediate(subtarget, opcode, word).map(Operand::from);
        mask.map(Operand::RegMask).or_else(mnemonic).ok_or_else(|| {
            let message = format!("expected an operand, found `{word}`");
            let masks = facts.mask_names();
            match facts.find_reg(&word.to_ascii_lowercase()) {
                Some(reg) => self
                    .error(word, message)
                    .with_help(format!("did you mean `${}`?", facts.reg_name(reg)))
                    .into(),
                None => self.unknown(word, message, masks.chain(REGISTER_FLAGS.map(|flag| flag.0))),
            }
        })
    }

    fn call(&mut self, keyword: &str, arguments: &str) -> Read<Operand> {
        let (kind, canonical) = match keyword {
            "intrinsic" => (LiteralKind::Intrinsic, format!("@{}", self.intrinsic(arguments)?)),
            "intpred" | "floatpred" => {
                let known: &[&str] =
                    if keyword == "intpred" { &INTEGER_PREDICATES } else { &FLOAT_PREDICATES };
                if !known.contains(&arguments) {
                    let error =
                        self.error(arguments, format!("`{arguments}` is not a predicate of `{keyword}`"));
                    return Err(error.with_help(format!("the choices are {}", known.join(", "))).into());
                }
                (LiteralKind::Predicate, arguments.to_owned())
            }
            "shufflemask" => {
                let lane = |lane: &str| match if lane == "undef" { -1 } else { self.number::<i32>(lane)? } {
                    -1 => Ok("undef".to_owned()),
                    lane => Ok(lane.to_string()),
                };
                (LiteralKind::ShuffleMask, items(arguments).map(lane).collect::<Read<Vec<_>>>()?.join(", "))
            }
            "dbg-instr-ref" => {
                let (instr, operand) =
                    arguments.split_once(',').unwrap_or((arguments, &arguments[arguments.len()..]));
                return Ok(Operand::DebugInstrRef(
                    self.number(instr.trim_ascii())?,
                    self.number(operand.trim_ascii())?,
                ));
            }
            "lanemask" => return Ok(Operand::LaneMask(LaneMask(self.unsigned(arguments)?))),
            "CustomRegMask" => return self.custom_mask(arguments).map(Operand::RegMask),
            "liveout" => return self.custom_mask(arguments).map(Operand::LiveOut),
            _ => return Err(self.unknown(keyword, format!("unknown kind of operand `{keyword}`"), CALLS)),
        };
        Ok(Operand::Literal(kind, self.function.intern(&format!("{keyword}({canonical})"))))
    }

    /// The intrinsic's name without the suffixes that name its types.
    fn intrinsic(&self, written: &str) -> Read<&'static str> {
        let name = written.strip_prefix('@').unwrap_or_default();
        match self.facts.find_overloaded_intrinsic(name) {
            Some(intrinsic) => Ok(self.facts.intrinsic_name(intrinsic)),
            None => Err(self.unknown(written, format!("unknown intrinsic `{written}`"), None::<&str>)),
        }
    }

    fn custom_mask(&mut self, registers: &str) -> Read<RegMask> {
        let mut words = vec![0; self.facts.reg_count().div_ceil(32)];
        for name in items(registers) {
            let reg = self.phys_reg(name)?;
            words[reg.index() / 32] |= 1 << (reg.index() % 32);
        }
        Ok(self.function.custom_mask(&words))
    }
}
