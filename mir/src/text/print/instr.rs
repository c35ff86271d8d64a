//! Printing one instruction.

use std::fmt::Write;

use super::Printer;
use super::operand::constraint_name;
use crate::facts::{OpcodeFlags, generic};
use crate::inline_asm::{self, AsmFlags, Group};
use crate::ir::Carried;
use crate::text::dialect::asm_words::FLAG_WORDS;
use crate::text::grammar::{ANNOTATIONS, MI_FLAGS};
use crate::text::holds_sub_reg_index;
use crate::{
    Instr, InstrAnnotations, InstrFlags, LowLevelType, Opcode, Operand, RegFlags, RegOperand, SubRegIdx,
};

/// What the operands printed so far mean for the later ones.
struct Line<'f> {
    instr: Instr<'f>,
    /// The opcode whose declaration decides what is left out. An opaque instruction may have a known one.
    opcode: Opcode,
    /// A bit for each of the opcode's generic types that has been printed.
    printed_types: u64,
    /// The position of the next `InlineAsm::Flag` word, which describes a group of inline assembly's
    /// operands.
    next_asm_group: usize,
    shows_ties: Option<bool>,
}

impl Line<'_> {
    /// Says whether the immediate at a position describes a group of inline assembly, and if so skips the group.
    fn pass_asm_group(&mut self, index: usize, value: i64) -> bool {
        let is_group = index == self.next_asm_group;
        if is_group {
            self.next_asm_group += 1 + Group(value as u32).operand_count();
        }
        is_group
    }
}

impl Printer<'_> {
    /// Whether [`Self::instr`] would write just the instruction's text in the input. The reader has vouched for the
    /// spelling of what is there. This sees that nothing is to be added or left out.
    #[inline]
    pub(super) fn may_copy(&self, instr: Instr<'_>) -> bool {
        let function = self.function;
        let hides_location = self.options.hide_locations && instr.debug_location().is_some();
        if !instr.is_as_written() || self.options.anew || hides_location || function.carried().is_some() {
            return false;
        }
        let mut has_ties = false;
        for (index, operand) in instr.operands().iter().enumerate() {
            let differs = match *operand {
                Operand::Reg(operand) => {
                    has_ties |= operand.tied_to().is_some();
                    operand.reg.virt().is_some_and(|reg| !function.is_defined(reg))
                        || operand.is_early_clobber()
                        || operand.is_renamable() && !instr.may_rename(operand)
                }
                Operand::Imm(value, _) => function.target().print_immediate(instr, index, value).is_some(),
                _ => false,
            };
            if differs {
                return false;
            }
        }
        !has_ties || !has_undeclared_ties(instr, instr.opcode())
    }

    pub(super) fn instr(&mut self, instr: Instr<'_>) {
        let opaque = instr.opaque();
        let opcode = opaque.and_then(|opaque| opaque.known).unwrap_or(instr.opcode());
        let mut line = Line { instr, opcode, printed_types: 0, next_asm_group: 2, shows_ties: None };
        let (operands, defs) =
            (instr.operands(), opaque.map_or(instr.explicit_def_count(), |opaque| opaque.defs));
        if defs != 0 {
            self.separated(", ", 0..defs, |printer, index| {
                printer.operand_of(&mut line, index, &operands[index], true)
            });
            self.put(" = ");
        }
        if !(instr.flags() - InstrFlags::BUNDLED).is_empty() {
            for (word, _) in MI_FLAGS.iter().filter(|(_, flag)| instr.flags().contains(*flag)) {
                self.put(word);
                self.put(" ");
            }
        }
        if let Some(flags) = instr.annotations().and_then(|annotations| annotations.carried_flags) {
            self.name(flags);
            self.put(" ");
        }
        let carried = self.function.carried();
        self.put(if carried.is_some() { instr.written_name() } else { instr.name() });
        let mut needs_comma = false;
        for (index, operand) in operands.iter().enumerate().skip(defs) {
            if let Some(carried) = carried {
                self.operand_as_written(carried, &mut line, index, &mut needs_comma);
                continue;
            }
            self.separate(&mut needs_comma);
            self.operand_of(&mut line, index, operand, false);
        }
        if let Some(annotations) = instr.annotations() {
            self.annotations(annotations, &mut needs_comma);
        }
        if let Some(location) = instr.debug_location().filter(|_| !self.options.hide_locations) {
            self.separate(&mut needs_comma);
            self.put("debug-location ");
            self.name(location);
        }
        if !instr.mem_operands().is_empty() {
            self.put(" :: ");
            self.separated(", ", instr.mem_operands(), Self::mem_operand);
        } else if let Some(accesses) = opaque.and_then(|opaque| opaque.accesses) {
            self.put(" :: ");
            self.name(accesses);
        }
    }

    /// Prints an operand after the opcode, in the dialect of the input.
    #[inline(never)]
    fn operand_as_written(
        &mut self,
        carried: &Carried,
        line: &mut Line<'_>,
        index: usize,
        needs_comma: &mut bool,
    ) {
        if carried.has_short_subreg_to_reg && (line.opcode, index) == (generic::SUBREG_TO_REG, 1) {
            return;
        }
        self.separate(needs_comma);
        let (place, operand) = ((line.instr.span().start, index), &line.instr.operands()[index]);
        match operand.imm().and_then(|value| Some((value, *carried.immediates.get(&(place, value))?))) {
            Some((value, text)) => {
                line.pass_asm_group(index, value);
                self.name(text);
            }
            None => self.operand_of(line, index, operand, false),
        }
        if let Some(&comment) = carried.operand_comments.get(&place) {
            self.put(" ");
            self.name(comment);
        }
    }

    #[inline]
    fn separate(&mut self, needs_comma: &mut bool) {
        if std::mem::replace(needs_comma, true) {
            self.put(", ");
        } else {
            self.out.push(' ');
        }
    }

    fn annotations(&mut self, all: &InstrAnnotations, needs_comma: &mut bool) {
        let texts = [
            all.pre_instr_symbol,
            all.post_instr_symbol,
            all.heap_alloc_marker,
            all.pc_sections,
            all.mmra,
            all.cfi_type,
            all.deactivation_symbol,
        ];
        for (key, name) in ANNOTATIONS.iter().zip(texts).filter_map(|(key, name)| Some((key, name?))) {
            self.separate(needs_comma);
            self.put(key);
            self.put(" ");
            self.name(name);
        }
        if let Some(number) = all.debug_instr_number {
            self.separate(needs_comma);
            self.put("debug-instr-number ");
            self.number(number);
        }
    }

    #[inline(always)]
    fn operand_of(&mut self, line: &mut Line<'_>, index: usize, operand: &Operand, before_opcode: bool) {
        match *operand {
            Operand::Reg(reg) => self.reg_of(line, index, reg, before_opcode),
            Operand::Imm(value, flags) => {
                self.target_flags(flags);
                self.immediate_of(line, index, value);
            }
            _ => self.operand(operand),
        }
    }

    #[inline(always)]
    fn reg_of(&mut self, line: &mut Line<'_>, index: usize, mut operand: RegOperand, before_opcode: bool) {
        let (function, instr, opcode) = (self.function, line.instr, line.opcode);
        operand.flags.set(RegFlags::RENAMABLE, instr.may_rename(operand));
        if before_opcode {
            operand.flags -= RegFlags::DEF;
        }
        self.reg_operand(operand);
        let info = operand.reg.virt().map(|reg| (reg, function.vreg(reg)));
        if let Some((_, info)) =
            info.filter(|&(reg, _)| before_opcode || self.options.standalone || !function.is_defined(reg))
        {
            self.put(":");
            self.put(constraint_name(function, info.constraint));
        }
        if let Some(def) = operand.tied_to().filter(|_| !before_opcode && operand.is_use())
            && *line
                .shows_ties
                .get_or_insert_with(|| self.options.standalone || has_undeclared_ties(instr, opcode))
        {
            let _ = write!(self.out, "(tied-def {def})");
        }
        if let Some(ty) = info.and_then(|(_, info)| info.ty) {
            self.type_of(line, index, ty);
        }
    }

    /// Prints an operand's `LLT`. Of the operands that share a generic type index, only the first shows it.
    fn type_of(&mut self, line: &mut Line<'_>, index: usize, ty: LowLevelType) {
        let instr = line.instr;
        let shared = (instr.facts().operands(line.opcode).get(index))
            .and_then(|desc| desc.generic_type_index())
            .filter(|_| !instr.facts().opcode(line.opcode).flags().contains(OpcodeFlags::VARIADIC));
        let bit = shared.map_or(0, |type_index| 1 << (type_index % 64));
        if line.printed_types & bit == 0 {
            let _ = write!(self.out, "({ty})");
        }
        line.printed_types |= bit;
    }

    #[inline(always)]
    fn immediate_of(&mut self, line: &mut Line<'_>, index: usize, value: i64) {
        let (instr, facts) = (line.instr, self.function.facts());
        match line.opcode {
            opcode if holds_sub_reg_index(opcode, index) => {
                self.put("%subreg.");
                match usize::try_from(value)
                    .ok()
                    .filter(|index| (1..facts.sub_reg_index_count()).contains(index))
                {
                    Some(index) => self.put(facts.sub_reg_index_name(SubRegIdx(index as u16))),
                    None => self.number(value),
                }
            }
            generic::INLINEASM | generic::INLINEASM_BR => {
                self.number(value);
                if index == 1 {
                    self.asm_flags(AsmFlags::from_bits_truncate(value as u8));
                } else if line.pass_asm_group(index, value) {
                    self.asm_group(Group(value as u32));
                }
            }
            _ => match self.function.target().print_immediate(instr, index, value) {
                Some(text) => self.put(&text),
                None => self.short_number(value),
            },
        }
    }

    fn asm_flags(&mut self, flags: AsmFlags) {
        self.put(" /* ");
        for (_, word) in FLAG_WORDS.iter().filter(|(flag, _)| flags.contains(*flag)) {
            self.put(word);
            self.put(" ");
        }
        self.put(if flags.contains(AsmFlags::INTEL_DIALECT) { "*/" } else { "attdialect */" });
    }

    fn asm_group(&mut self, group: inline_asm::Group) {
        let Some(kind) = group.kind() else { return };
        self.put(" /* ");
        self.put(kind.into());
        let facts = self.function.facts();
        let class = group
            .class_number()
            .map(|number| facts.class_with_number(number).map_or("", |class| facts.class_title(class)));
        if let Some(detail) = class.or(group.memory_constraint()) {
            self.put(":");
            self.put(detail);
        }
        if let Some(tied) = group.tied_group() {
            let _ = write!(self.out, " tiedto:${tied}");
        }
        self.put(if group.is_foldable() { " foldable */" } else { " */" });
    }
}

/// Whether the ties are other than those that the opcode declares, and so must be written.
fn has_undeclared_ties(instr: Instr<'_>, opcode: Opcode) -> bool {
    let declared = instr.facts().operands(opcode);
    let differs = |(index, operand): (usize, RegOperand)| {
        operand.is_use() && operand.tied_to() != declared.get(index).and_then(|desc| desc.tied_to())
    };
    opcode == generic::STATEPOINT || instr.reg_operands().any(differs)
}
