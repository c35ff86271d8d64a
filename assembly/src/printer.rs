//! Prints an instruction with the forms that read it: each slot's rule is run backward.

use std::fmt::Write;

use rllc_mir::{Instr, Opcode, Operand, PhysReg, SymbolKind};

use crate::expression::Constants;
use crate::forms::{Form, Pattern, Radix, Slot, Value, Values, register_after};
use crate::habits::{Habits, State, amdgpu, x86};
use crate::syntax::{Dialect, Syntax};

/// How closely the operands must agree with a form.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Exact,
    /// The code generator has its own opcodes and registers for some instructions, and does not always choose the
    /// shortest encoding. So a register stands for one that overlaps it, and a number may be outside its range.
    Loose,
}

impl Syntax {
    /// An allocated instruction as assembly. `None` for a pseudo-instruction, and for one with a virtual
    /// register or a stack slot.
    pub fn print(&self, instr: Instr<'_>, variant: u8) -> Option<String> {
        let count = instr.desc().num_operands();
        let operands = instr.explicit_operands().iter().take(count).map(|operand| value_of(instr, operand));
        let state = State { variant, ..self.initial_state };
        self.print_operands(instr.opcode(), &operands.collect::<Option<Values>>()?, &state)
    }

    pub(crate) fn print_operands(&self, opcode: Opcode, operands: &[Value], state: &State) -> Option<String> {
        let (name, dialect) = (self.facts.opcode_name(opcode), self.dialect(state));
        let attempts = [(Some(name), Fit::Exact), (Some(name), Fit::Loose), (self.twin(name), Fit::Loose)];
        attempts.into_iter().find_map(|(name, fit)| self.print_as(name?, operands, dialect, fit, state))
    }

    /// The mnemonics that an opcode may be printed with. Those that start its name are not listed.
    pub(crate) fn printed_mnemonics(&self, name: &str) -> Vec<String> {
        let listed = self.text.printed.named(name).unwrap_or_default().split_ascii_whitespace();
        let mut mnemonics: Vec<String> =
            listed.filter(|word| !word.starts_with('=')).map(str::to_owned).collect();
        let ends = name.match_indices('_').map(|(end, _)| end).chain([name.len()]);
        mnemonics.extend(ends.rev().map(|end| name[..end].to_ascii_lowercase()));
        mnemonics
    }

    fn print_as(
        &self,
        name: &str,
        operands: &[Value],
        dialect: Dialect,
        fit: Fit,
        state: &State,
    ) -> Option<String> {
        let mut texts = Vec::new();
        for mnemonic in self.printed_mnemonics(name) {
            for form in self.forms(&mnemonic, dialect).iter() {
                if self.is_encoded_as(name, form.opcodes)
                    && let Some(pattern) = self.pattern(form)
                    && pattern.is_printed
                    && let Some(text) = self.render(form, pattern, operands, fit, state)
                {
                    texts.push((preference(form, pattern, &text), text));
                }
            }
        }
        texts.sort();
        texts.dedup_by(|one, other| one.1 == other.1);
        // A form also accepts what an earlier one takes from it, and is then the wrong one to print.
        let reads_back = |text: &str| {
            let matched = self.match_statement(text, dialect, &Constants::default());
            matched.is_ok_and(|it| it.form().opcodes == name && it.operands[..] == *operands)
        };
        let chosen = if texts.len() > 1 { texts.iter().position(|(_, text)| reads_back(text)) } else { None };
        texts.into_iter().nth(chosen.unwrap_or(0)).map(|(_, text)| text)
    }

    /// An instruction in the form that it was read with.
    pub(crate) fn print_in_form(&self, form: &Form, operands: &[Value], state: &State) -> Option<String> {
        self.render(form, self.pattern(form)?, operands, Fit::Exact, state)
    }

    fn render(
        &self,
        form: &Form,
        pattern: &Pattern,
        operands: &[Value],
        fit: Fit,
        state: &State,
    ) -> Option<String> {
        if operands.len() != pattern.operands.len() {
            return None;
        }
        // What the slots and options that have been printed so far would be read as.
        let mut read = pattern.operands.clone();
        let mut words: Vec<String> = Vec::new();
        for (index, slot) in pattern.slots.iter().enumerate() {
            let word = match slot.leader {
                Some((leader, distance)) => register_after(words.get(leader)?, distance)?,
                None => self.slot_text(slot, &pattern.slots[index + 1..], operands, &mut read, fit, state)?,
            };
            words.push(word);
        }
        let options = amdgpu::print_options(pattern, operands, &mut read)?;
        if !read.iter().zip(operands).all(|(read, operand)| self.agrees(read, operand, fit)) {
            return None;
        }

        let mut text = form.mnemonic.replace('~', "\t");
        let mut words = words.iter();
        for letter in pattern.text.chars() {
            match letter {
                '~' => text.push(' '),
                '^' => text.push('\t'),
                '@' => {
                    let word = words.next()?;
                    let is_symbol = !word.starts_with(|first: char| first.is_ascii_digit() || first == '-');
                    if is_symbol && text.ends_with('#') && !word.starts_with(":abs") {
                        text.pop();
                    }
                    text += word;
                }
                _ => text.push(letter),
            }
        }
        Some(text + &options)
    }

    fn agrees(&self, read: &Value, operand: &Value, fit: Fit) -> bool {
        match (read, operand) {
            (&Value::Reg(Some(a)), &Value::Reg(Some(b))) if fit == Fit::Loose => self.stands_for(a, b),
            // PowerPC's assembler has a 0 for the base that an update form writes.
            (Value::Imm(0), Value::Reg(Some(_))) => fit == Fit::Loose && self.habits == Habits::PowerPc,
            _ => read == operand,
        }
    }

    fn stands_for(&self, a: PhysReg, b: PhysReg) -> bool {
        match self.habits {
            Habits::Amdgpu => a == b || amdgpu::encodes(self.facts.reg_name(a), self.facts.reg_name(b)),
            // The size of one of X86's registers is part of the instruction.
            Habits::X86 { .. } => a == b,
            _ => self.facts.regs_overlap(a, b),
        }
    }

    fn slot_text(
        &self,
        slot: &Slot,
        later: &[std::rc::Rc<Slot>],
        operands: &[Value],
        read: &mut Values,
        fit: Fit,
        state: &State,
    ) -> Option<String> {
        let target = slot.targets.first().copied();
        if slot.index_kind.is_some() {
            let parts = target?..target? + 5;
            read[parts.clone()].clone_from_slice(&operands[parts.clone()]);
            return x86::print_address(self.facts, &operands[parts], state.variant);
        }
        let mut takes = |value: &Value, text: String| {
            for &target in &slot.targets {
                read[target] = value.clone();
            }
            Some(text)
        };
        match (target.map(|target| &operands[target]), slot.range) {
            (Some(value @ Value::Symbol(text)), _) if slot.takes_symbol || slot.takes_specified => {
                takes(value, text.to_string())
            }
            (Some(value @ &Value::Imm(number)), _) if slot.holds_number_itself() => {
                takes(value, self.number_text(number, slot.radix))
            }
            (Some(value @ Value::Reg(_)), _) | (Some(value), None) => {
                takes(value, self.spelling(slot, value, fit)?)
            }
            (None, None) => self.table(slot).entries().next().map(|(spelling, _)| spelling.to_owned()),
            (_, Some(range)) => {
                // An operand that a later slot adds to as well cannot tell this slot's number.
                let is_shared =
                    |operand| later.iter().any(|other| other.steps.iter().any(|it| it.0 == operand));
                let strides = match slot.steps.iter().min_by_key(|(operand, _)| is_shared(*operand)) {
                    Some(&(operand, step)) => {
                        let (&Value::Imm(wanted), &Value::Imm(low)) = (&operands[operand], &read[operand])
                        else {
                            return None;
                        };
                        wanted.wrapping_sub(low).checked_div(step)?
                    }
                    None => 0,
                };
                let number = range.low.wrapping_add(strides.wrapping_mul(range.stride));
                let is_whole_operand =
                    slot.steps.len() == 1 && operands[slot.steps[0].0] == Value::Imm(number);
                if range.position(number).is_none() && !(fit == Fit::Loose && is_whole_operand) {
                    return None;
                }
                slot.add_strides(strides, read);
                Some(self.number_text(number, slot.radix))
            }
        }
    }

    /// The spelling that a slot's table has for a value.
    fn spelling(&self, slot: &Slot, value: &Value, fit: Fit) -> Option<String> {
        let table = self.table(slot);
        let wanted = match *value {
            Value::Reg(reg) => reg.map_or("noreg", |reg| self.facts.reg_name(reg)).to_owned(),
            Value::Imm(number) => number.to_string(),
            Value::Symbol(_) => return None,
        };

        let agrees =
            |listed| Value::parse(listed, self.facts).is_some_and(|listed| self.agrees(&listed, value, fit));
        // A bit mask is listed both with and without a sign, and X86's string instructions take any
        // register for theirs.
        let is_odd =
            |spelling: &str| (spelling != wanted, spelling.starts_with('-') == (slot.radix == Radix::Hex));
        let loose =
            || Some(table.entries().take_while(|_| fit == Fit::Loose).find(|&(_, listed)| agrees(listed))?.0);
        let spelling = table.spellings_of(&wanted).min_by_key(|spelling| is_odd(spelling)).or_else(loose)?;
        Some(
            spelling
                .parse()
                .map_or_else(|_| spelling.to_owned(), |number| self.number_text(number, slot.radix)),
        )
    }

    fn number_text(&self, number: i64, radix: Radix) -> String {
        match radix {
            Radix::Hex if number < 0 && self.habits == Habits::Lanai => {
                format!("-{:#x}", number.unsigned_abs())
            }
            Radix::PaddedHex if number == 0 => "0".repeat(16),
            Radix::PaddedHex => format!("{number:#016x}"),
            Radix::Hex => format!("{number:#x}"),
            Radix::HexIfLarge if !(-16..=64).contains(&number) => {
                format!("{:#x}", i32::try_from(number).map_or(number, |narrow| (narrow as u32).into()))
            }
            _ => number.to_string(),
        }
    }
}

/// Of the texts for one instruction, LLVM prints the one for which this is least.
fn preference(form: &Form, pattern: &Pattern, text: &str) -> (bool, usize, usize, u128, bool, usize) {
    // RISC-V's compressed instructions are printed as the ones that they stand for.
    let is_compressed = form.mnemonic.starts_with("c.");
    // An alias is for a special case, so it has fewer operands, and a name comes before a number.
    let free_slots = pattern.slots.iter().filter(|slot| slot.operand_count() > 0).count();
    let ranges = pattern.slots.iter().filter(|slot| slot.range.is_some()).count();
    // Of two ways to describe a bit field, the one with the larger numbers runs off the end of the register.
    let numbers = text.split(|letter: char| !letter.is_ascii_digit()).filter_map(|it| it.parse::<u64>().ok());
    let sum = if ranges > 1 { numbers.map(u128::from).sum() } else { 0 };
    // A 32-bit number that may be written either way has a sign.
    let is_unsigned =
        text.rsplit_once('#').is_some_and(|(_, last)| last.parse().is_ok_and(|it: u32| it >> 31 == 1));
    (is_compressed, free_slots, ranges, sum, is_unsigned, text.len())
}

/// An operand of MIR as one of assembly. Symbols keep MIR's names, and lose their relocation specifiers.
fn value_of(instr: Instr<'_>, operand: &Operand) -> Option<Value> {
    let function = instr.function();
    Some(match *operand {
        Operand::Reg(reg) if reg.reg.is_none() => Value::Reg(None),
        Operand::Reg(reg) => Value::Reg(Some(reg.reg.phys()?)),
        Operand::Imm(number, _) => Value::Imm(number),
        Operand::Block(block, _) => Value::Symbol(format!("bb.{}", block.0).into()),
        Operand::Symbol(symbol) => {
            let mut text = match symbol.kind {
                SymbolKind::ConstantPool => format!("const.{}", symbol.id),
                SymbolKind::JumpTable => format!("jump_table.{}", symbol.id),
                SymbolKind::BlockAddress => return None,
                _ => function.text(symbol.name()?).to_owned(),
            };
            if symbol.offset != 0 {
                write!(text, "{:+}", symbol.offset).ok()?;
            }
            Value::Symbol(text.into())
        }
        _ => return None,
    })
}
