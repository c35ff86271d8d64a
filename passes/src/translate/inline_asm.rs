//! Inline assembly: from its constraints to the groups of operands of an `INLINEASM`.

use rllc_mir::facts::generic::*;
use rllc_mir::inline_asm::{AsmFlags, Group, GroupKind};
use rllc_mir::llvm_ir::{IrCall, IrInstruction, IrOperand, Tokens, inside};
use rllc_mir::text::spelling;
use rllc_mir::{
    LowLevelType, NewInstr, Operand, PhysReg, Probability, Reg, RegClassId, RegConstraint, RegFlags,
    RegOperand, SymbolKind, SymbolOperand, VReg,
};
use rustc_hash::FxHashSet;

use super::constants::integer;
use super::control::Target;
use super::{Done, Regs, Translator, invalid, not_covered};

/// The operands so far.
struct Groups {
    operands: Vec<Operand>,
    flags: AsmFlags,
    /// For each output: the position of its register among the operands, if it has one.
    outputs: Vec<Option<usize>>,
    /// The positions of the definitions and the uses that share a register.
    ties: Vec<(usize, usize)>,
    /// The copies to physical registers, which come last so that nothing lies between them and the instruction.
    physical_inputs: Vec<(PhysReg, VReg)>,
}

impl Groups {
    /// The text and the flags come first.
    const FIRST: usize = 2;

    /// Gives the position of the group's first operand.
    fn add(&mut self, group: Option<Group>, operands: &[Operand]) -> Done<usize> {
        let Some(group) = group.and_then(|group| group.with_operand_count(operands.len() as u32)) else {
            return not_covered("inline assembly with so many operands");
        };
        self.operands.push(Operand::from(i64::from(group.0)));
        self.operands.extend(operands);
        Ok(Self::FIRST + self.operands.len() - operands.len())
    }
}

/// The codes of a constraint such as `=&rm` or `{x0}`, of which any one may be chosen.
fn codes(constraint: &str) -> Vec<&str> {
    let (mut rest, mut codes) = (constraint.trim_start_matches(['=', '~', '&', '*', '%']), Vec::new());
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '{' => rest.find('}').map_or(rest.len(), |end| end + 1),
            '0'..='9' => rest.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(rest.len()),
            '^' | '@' => rest.len(),
            _ => first.len_utf8(),
        };
        codes.push(&rest[..length]);
        rest = &rest[length..];
    }
    codes
}

impl<'m> Translator<'m> {
    pub(super) fn inline_asm(&mut self, instruction: &IrInstruction<'m>, call: IrCall<'m>) -> Done<Regs> {
        let words: Vec<&str> = Tokens::new(call.target).collect();
        let [.., text, ",", constraints] = words[..] else {
            return invalid("expected the text and the constraints");
        };
        let mut groups = Groups {
            operands: Vec::new(),
            flags: AsmFlags::empty(),
            outputs: Vec::new(),
            ties: Vec::new(),
            physical_inputs: Vec::new(),
        };
        for (word, flag) in [
            ("sideeffect", AsmFlags::SIDE_EFFECTS),
            ("alignstack", AsmFlags::ALIGN_STACK),
            ("inteldialect", AsmFlags::INTEL_DIALECT),
        ] {
            groups.flags.set(flag, words.contains(&word));
        }
        groups.flags.set(AsmFlags::CONVERGENT, call.has_attribute("convergent"));
        let result_types: Vec<LowLevelType> =
            self.leaves(instruction.ty)?.iter().map(|leaf| leaf.ty.in_register()).collect();
        let (mut types, mut arguments, mut labels) =
            (result_types.iter(), instruction.operands.iter(), instruction.blocks.iter().skip(1));
        let (mut results, mut indirect_targets) = (Vec::new(), Vec::new());
        for constraint in inside(constraints).split(',').filter(|constraint| !constraint.is_empty()) {
            let (is_output, is_indirect) = (
                constraint.starts_with('='),
                constraint.split('{').next().is_some_and(|start| start.contains('*')),
            );
            if constraint.starts_with('~') {
                self.clobber(constraint, &mut groups)?;
            } else if constraint.starts_with('!') {
                let Some(label) = labels.next() else {
                    return invalid("there are more label constraints than labels");
                };
                let target = self.label(label)?;
                indirect_targets.push(target);
                groups.add(
                    Some(Group::new(GroupKind::Imm)),
                    &Vec::from_iter(self.blocks[target].map(Operand::from)),
                )?;
            } else if is_output && !is_indirect {
                let Some(&ty) = types.next() else { return invalid("there are more outputs than results") };
                results.push(self.output(constraint, ty, &mut groups)?);
            } else {
                let Some(&argument) = arguments.next() else {
                    return invalid("there are more constraints than arguments");
                };
                if is_indirect {
                    self.in_memory(constraint, argument, &mut groups)?
                } else {
                    self.input(constraint, argument, &mut groups)?
                }
            }
        }
        if types.next().is_some() || arguments.next().is_some() || labels.next().is_some() {
            return invalid("each result, argument and label needs a constraint");
        }
        let is_branch = instruction.opcode == "callbr";
        if is_branch && !results.is_empty() {
            return not_covered("an `asm goto` with outputs");
        }

        for &(reg, value) in &groups.physical_inputs {
            self.builder.copy_to(reg, value);
        }
        let id = self.builder.function.intern(&spelling::name(text)).0;
        let text = Operand::Symbol(SymbolOperand { kind: SymbolKind::External, id, offset: 0, flags: 0 });
        let instr = NewInstr::new(if is_branch { INLINEASM_BR } else { INLINEASM })
            .operand(text)
            .operand(i64::from(groups.flags.bits()));
        let instr = self.builder.add(instr.operands(groups.operands));
        for (def, used) in groups.ties {
            self.builder.function.tie_operands(instr, def, used);
        }
        if is_branch {
            let onward = self.label(instruction.blocks[0])?;
            self.jump(Target::Ir(onward));
            let mut seen = FxHashSet::from_iter([onward]);
            for target in indirect_targets {
                if seen.insert(target) {
                    self.add_edge(Target::Ir(target), Probability::ZERO);
                }
                if let Some(block) = self.blocks[target] {
                    self.builder.function.block_attributes_mut(block).inline_asm_br_target = true;
                }
            }
        }
        Ok(results.into_iter().zip(result_types).map(|(reg, ty)| self.read_register(reg, ty)).collect())
    }

    fn register_bits(&self, reg: Reg) -> u64 {
        self.builder.function.operand_bits(RegOperand::new(reg, RegFlags::empty())).unwrap_or(0).into()
    }

    fn read_register(&mut self, reg: Reg, ty: LowLevelType) -> VReg {
        let bits = self.register_bits(reg);
        if bits <= ty.bits() {
            return self.builder.copy_from(reg, ty);
        }
        let whole = self.builder.copy_from(reg, LowLevelType::scalar(bits as u32));
        let part = self.builder.resize(whole, ty.bits(), G_ANYEXT);
        self.builder.cast(part, ty)
    }

    /// The register that a code such as `{ax}` names, or its relative that fits a value best.
    fn named_register(&self, code: &str, bits: Option<u64>) -> Option<PhysReg> {
        let facts = self.builder.function.facts();
        let named = facts.find_reg(&self.lowering.constraint_register(&inside(code).to_ascii_lowercase()))?;
        let Some(bits) = bits else { return Some(named) };
        let starts_low = |whole, part| {
            facts.sub_reg_index(whole, part).is_some_and(|index| facts.sub_reg_offset(index) == Some(0))
        };
        let parts = facts.sub_regs(named).filter(|&part| starts_low(named, part));
        let wholes = facts.super_regs(named).filter(|&whole| starts_low(whole, named));
        let relatives = std::iter::once(named)
            .chain(parts)
            .chain(wholes)
            .map(|reg| (self.register_bits(reg.into()), reg));
        relatives.filter(|&(own, _)| own >= bits).min_by_key(|&(own, _)| own).map(|(_, reg)| reg)
    }

    /// A register for the first code that names one or has a class, with its group.
    fn constrained(&mut self, constraint: &str, bits: u64, kind: GroupKind) -> Done<(Reg, Option<Group>)> {
        for code in codes(constraint) {
            if let Some(reg) = self.named_register(code, Some(bits)).filter(|_| code.starts_with('{')) {
                return Ok((reg.into(), Some(Group::new(kind))));
            }
            if let Some(class) = self.lowering.constraint_class(self.builder.function.subtarget(), code, bits)
            {
                let number = self.builder.function.facts().class_number(class);
                return Ok((self.in_class(class), Group::new(kind).with_class_number(number)));
            }
        }
        not_covered(format!("the constraint `{constraint}` on a value of {bits} bits"))
    }

    fn in_class(&mut self, class: RegClassId) -> Reg {
        self.builder.function.new_vreg(RegConstraint::Class(class), None).into()
    }

    fn output(&mut self, constraint: &str, ty: LowLevelType, groups: &mut Groups) -> Done<Reg> {
        let is_early = constraint.contains('&');
        let kind = if is_early { GroupKind::RegDefEarlyClobber } else { GroupKind::RegDef };
        let (reg, group) = self.constrained(constraint, ty.bits(), kind)?;
        let mut flags = RegFlags::DEF;
        flags.set(RegFlags::EARLY_CLOBBER, is_early);
        flags.set(RegFlags::IMPLICIT, reg.is_physical());
        let position = groups.add(group, &[RegOperand::new(reg, flags).into()])?;
        groups.outputs.push(Some(position));
        Ok(reg)
    }

    fn input(&mut self, constraint: &str, argument: IrOperand<'m>, groups: &mut Groups) -> Done {
        let codes = codes(constraint);
        let takes_immediate =
            codes.iter().any(|code| matches!(code.as_bytes(), [b'i' | b'n' | b'X' | b'I'..=b'P']));
        if takes_immediate && let Some(number) = integer(argument) {
            let number = if argument.ty == "i1" { -number } else { number };
            return groups.add(Some(Group::new(GroupKind::Imm)), &[Operand::from(number as i64)]).map(drop);
        }
        if takes_immediate && argument.value.starts_with('@') {
            let (symbol, _) = self.global(argument.value)?;
            return groups.add(Some(Group::new(GroupKind::Imm)), &[symbol]).map(drop);
        }
        let value = self.single(argument)?;
        let ty = self.builder.ty(value);
        let (reg, group, tied) = match codes.first().and_then(|code| code.parse::<usize>().ok()) {
            Some(output) => {
                let Some(&Some(position)) = groups.outputs.get(output) else {
                    return invalid(format!("output {output} is not in a register"));
                };
                let def = groups.operands[position - Groups::FIRST].reg().unwrap_or(Reg::NONE);
                let reg = def.virt().map_or(def, |def| self.builder.function.new_vreg_like(def).into());
                (reg, Group::new(GroupKind::RegUse).tied_to(output as u32), Some(position))
            }
            None => self
                .constrained(constraint, ty.bits(), GroupKind::RegUse)
                .map(|(reg, group)| (reg, group, None))?,
        };
        let bits = self.register_bits(reg);
        let value = if bits > ty.bits() {
            let scalar = self.builder.cast(value, LowLevelType::scalar(ty.bits() as u32));
            self.builder.resize(scalar, bits, G_ANYEXT)
        } else {
            value
        };
        match reg.phys() {
            Some(reg) => groups.physical_inputs.push((reg, value)),
            None => self.builder.copy_to(reg, value),
        }
        let position = groups.add(group, &[Operand::use_of(reg)])?;
        groups.ties.extend(tied.map(|def| (def, position)));
        Ok(())
    }

    fn in_memory(&mut self, constraint: &str, address: IrOperand<'m>, groups: &mut Groups) -> Done {
        let Some(code) = codes(constraint).into_iter().find(|code| matches!(*code, "m" | "o" | "Q" | "A"))
        else {
            return not_covered(format!("the constraint `{constraint}`"));
        };
        let is_output = constraint.starts_with('=');
        groups.flags |= if is_output { AsmFlags::MAY_STORE } else { AsmFlags::MAY_LOAD };
        groups.outputs.extend(is_output.then_some(None));
        let pointer = self.single(address)?;
        let operands = self.lowering.constraint_address(&mut self.builder, pointer);
        groups.add(Group::new(GroupKind::Mem).with_memory_constraint(code), &operands).map(drop)
    }

    fn clobber(&mut self, constraint: &str, groups: &mut Groups) -> Done {
        if constraint == "~{memory}" {
            groups.flags |= AsmFlags::MAY_LOAD | AsmFlags::MAY_STORE;
            return Ok(());
        }
        let Some(reg) = self.named_register(&constraint[1..], None) else {
            // clang adds these to a statement whether or not the target has such a register.
            let is_habit = matches!(constraint, "~{cc}" | "~{dirflag}" | "~{fpsr}" | "~{flags}");
            return if is_habit { Ok(()) } else { not_covered(format!("the constraint `{constraint}`")) };
        };
        let operand = RegOperand::new(reg, RegFlags::DEF | RegFlags::IMPLICIT | RegFlags::EARLY_CLOBBER);
        groups.add(Some(Group::new(GroupKind::Clobber)), &[operand.into()]).map(drop)
    }
}
