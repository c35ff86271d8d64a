//! Finds the form of a statement, and with it the opcode and the operands. Nothing here knows an instruction.

use std::ops::Range;
use std::rc::Rc;

use rllc_mir::Opcode;
use smallvec::SmallVec;

use crate::expression::{Constants, Cursor, Expression, is_word_byte};
use crate::forms::{Form, OptionKind, Pattern, Slot, Table, Value, Values, register_after};
use crate::habits::amdgpu::{self, WrittenOption};
use crate::habits::{Habits, x86};
use crate::syntax::{Dialect, Syntax};

/// A statement that a form accepts.
pub(crate) struct Matched {
    forms: Rc<[Form]>,
    index: usize,
    pub opcodes: SmallVec<[Opcode; 2]>,
    /// Those of all its instructions, one after another.
    pub operands: Values,
}

impl Matched {
    pub fn form(&self) -> &Form {
        &self.forms[self.index]
    }

    /// Each instruction's opcode, and its own among the operands.
    pub fn instructions(&self, syntax: &Syntax) -> impl Iterator<Item = (Opcode, Range<usize>)> {
        let mut end = 0;
        self.opcodes.iter().enumerate().map(move |(index, &opcode)| {
            let (start, count) = (end, self.operands.len());
            let is_last = index + 1 == self.opcodes.len();
            end = if is_last { count } else { count.min(start + syntax.facts.opcode(opcode).num_operands()) };
            (opcode, start..end)
        })
    }
}

/// Why no form accepts a statement.
pub(crate) enum Mismatch {
    Mnemonic(String),
    /// The forms that came furthest stopped at this offset. They are given by their positions in the list.
    Operands {
        forms: Rc<[Form]>,
        nearest: Vec<usize>,
        offset: usize,
    },
    /// Intel's syntax leaves the size of an access open.
    AmbiguousSize,
}

/// The mnemonic as the forms spell it, and the offset of the operands. X86's `{evex}` and the like are part of it.
pub(crate) fn split_mnemonic(folded: &str) -> (String, usize) {
    let prefix = if folded.starts_with('{') { folded.find('}').map_or(0, |end| end + 1) } else { 0 };
    let name = folded[prefix..].trim_ascii_start();
    let mut length = name.bytes().position(|byte| !is_word_byte(byte) && byte != b'.').unwrap_or(name.len());
    // PowerPC's hints for branches.
    if name[length..].starts_with(['+', '-'])
        && name.as_bytes().get(length + 1).is_none_or(u8::is_ascii_whitespace)
    {
        length += 1;
    }
    let separator = if prefix > 0 { "~" } else { "" };
    ([&folded[..prefix], separator, &name[..length]].concat(), folded.len() - name.len() + length)
}

impl Syntax {
    pub(crate) fn match_statement(
        &self,
        written: &str,
        dialect: Dialect,
        constants: &Constants,
    ) -> Result<Matched, Mismatch> {
        let mut folded = written.to_ascii_lowercase();
        let (mnemonic, start) = split_mnemonic(&folded);
        let forms = self.forms(&mnemonic, dialect);
        if forms.is_empty() {
            return Err(Mismatch::Mnemonic(mnemonic));
        }
        let options = match self.habits {
            Habits::Amdgpu => amdgpu::take_options(self, constants, written, &mut folded, start, &forms),
            _ => Vec::new(),
        };
        let has_last_resort = dialect.is_intel || !matches!(self.habits, Habits::X86 { .. } | Habits::Amdgpu);

        let (mut nearest, mut furthest) = (Vec::new(), start);
        for is_last_resort in [false].into_iter().chain(has_last_resort.then_some(true)) {
            let mut found: Option<(Matched, &Pattern)> = None;
            for (index, form) in forms.iter().enumerate() {
                let Some(pattern) = self.pattern(form) else { continue };
                let mut cursor = Cursor::new(self, constants, written, &folded);
                (cursor.at, cursor.is_last_resort, cursor.is_intel) =
                    (start, is_last_resort, dialect.is_intel);
                let operands = match_pattern(&mut cursor, pattern)
                    .and_then(|operands| apply_options(pattern, &options, operands));
                let Some((operands, opcodes)) = operands.and_then(|it| Some((it, self.opcodes(form)?)))
                else {
                    cursor.peek();
                    if !is_last_resort && cursor.at >= furthest {
                        if cursor.at > furthest {
                            nearest.clear();
                        }
                        nearest.push(index);
                        furthest = cursor.at;
                    }
                    continue;
                };
                let matched = Matched { forms: forms.clone(), index, opcodes, operands };
                match &found {
                    None if !(is_last_resort && dialect.is_intel) => return Ok(matched),
                    None => found = Some((matched, pattern)),
                    Some((_, first)) if x86::size_word(first.text) != x86::size_word(pattern.text) => {
                        return Err(Mismatch::AmbiguousSize);
                    }
                    Some(_) => {}
                }
            }
            if let Some((matched, _)) = found {
                return Ok(matched);
            }
        }
        Err(Mismatch::Operands { forms, nearest, offset: furthest })
    }
}

/// The operands, if the rest of the statement fits the pattern. Otherwise the cursor is where it stopped fitting.
fn match_pattern(cursor: &mut Cursor<'_>, pattern: &Pattern) -> Option<Values> {
    let skips_commas = cursor.syntax.habits == Habits::Amdgpu;
    let skip_commas = |cursor: &mut Cursor<'_>| while skips_commas && cursor.eat(",") {};
    let mut arguments = SmallVec::<[Argument<'_>; 6]>::new();
    let mut rest = pattern.text;
    let mut is_sized = false;
    while let Some(first) = rest.bytes().next() {
        skip_commas(cursor);
        let mut length = 1;
        if first == b'@' {
            let slot = &pattern.slots[arguments.len()];
            let argument = cursor.attempt(|cursor| argument(cursor, slot, &arguments, is_sized))?;
            arguments.push(argument);
        } else if is_word_byte(first) {
            length = rest.bytes().position(|byte| !is_word_byte(byte)).unwrap_or(rest.len());
            // A number may follow a keyword directly, as in `lsl#2`, but not a part of the same word.
            let is_next = cursor.attempt(|it| it.word().eq_ignore_ascii_case(&rest[..length]).then_some(()));
            is_sized = is_next.is_some() && &rest[..length] == "ptr";
            if is_next.is_none() {
                let has_size = cursor.is_last_resort && rest[length..].starts_with("~ptr");
                if !has_size {
                    return None;
                }
                length += "~ptr".len();
            }
        } else if !(matches!(first, b'~' | b'^' | b'#') || (first == b',' && skips_commas)) {
            // LLVM takes a mask register with or without its `%`.
            let is_optional = first == b'%' && pattern.text[..pattern.text.len() - rest.len()].ends_with('{');
            if !cursor.eat(&rest[..1]) && !is_optional {
                return None;
            }
        }
        rest = &rest[length..];
    }
    skip_commas(cursor);
    if cursor.peek().is_some() {
        return None;
    }

    let mut operands = pattern.operands.clone();
    for (slot, argument) in pattern.slots.iter().zip(arguments) {
        let value = match argument {
            Argument::Listed(_, value) => Value::parse(value, cursor.syntax.facts)?,
            Argument::Plain(value) => value,
            Argument::Follower => continue,
            Argument::Strides(strides) => {
                slot.add_strides(strides, &mut operands);
                continue;
            }
            Argument::Address(parts) => {
                let first = *slot.targets.first()?;
                operands[first..first + parts.len()].clone_from_slice(&parts[..]);
                continue;
            }
        };
        for &target in &slot.targets {
            operands[target] = value.clone();
        }
    }
    Some(operands)
}

/// What stands at a slot.
enum Argument<'a> {
    /// A spelling from the slot's table, and the text of its value.
    Listed(&'a str, &'static str),
    Plain(Value),
    /// A number, by its position in the slot's range.
    Strides(i64),
    Address(Box<[Value; 5]>),
    /// A register that an earlier slot decides.
    Follower,
}

fn argument<'a>(
    cursor: &mut Cursor<'a>,
    slot: &Slot,
    earlier: &[Argument<'a>],
    is_sized: bool,
) -> Option<Argument<'a>> {
    let syntax = cursor.syntax;
    if let Some(index_kind) = slot.index_kind {
        return x86::address(cursor, index_kind, is_sized).map(|parts| Argument::Address(Box::new(parts)));
    }
    if let Some((leader, distance)) = slot.leader {
        let Argument::Listed(name, _) = earlier.get(leader)? else { return None };
        return (register_after(name, distance)? == syntax.usual_name(cursor.word()))
            .then_some(Argument::Follower);
    }
    let modified = cursor.attempt(|cursor| {
        let closing = slot.takes_modifier.then(|| amdgpu::open_modifiers(cursor))?;
        // A minus sign before a number is part of it.
        if closing.is_empty() || (closing[..] == [""] && cursor.peek()?.is_ascii_digit()) {
            return None;
        }
        let found = plain_argument(cursor, slot)?;
        closing.iter().rev().all(|mark| cursor.eat(mark)).then_some(found)
    });
    modified.or_else(|| plain_argument(cursor, slot))
}

fn plain_argument<'a>(cursor: &mut Cursor<'a>, slot: &Slot) -> Option<Argument<'a>> {
    let syntax = cursor.syntax;
    let (first, start) = (cursor.peek()?, cursor.at);
    let table = (!slot.table_numbers.is_empty()).then(|| syntax.table(slot));
    if let Some(table) = table.filter(|_| first.is_ascii_alphabetic()) {
        let register = cursor.attempt(|cursor| {
            let name = match syntax.habits {
                Habits::Amdgpu => amdgpu::register_name(cursor)?,
                _ => syntax.usual_name(cursor.word()).into(),
            };
            table.words.get_key_value(&*name)
        });
        if let Some((name, value)) = register {
            return Some(Argument::Listed(name, value));
        }
    }
    let listed_float =
        |float: f64| table?.floats.iter().find(|(listed, _)| listed.to_bits() == float.to_bits());
    if let Some(float) = cursor.float() {
        return match listed_float(float) {
            Some((_, value)) => Some(Argument::Listed("", value)),
            None => {
                slot.takes_any_float.then(|| Argument::Plain(Value::Imm((float as f32).to_bits().into())))
            }
        };
    }
    let takes_numbers = slot.range.is_some() || table.is_some_and(Table::has_numbers);
    if !(takes_numbers || slot.takes_symbol || slot.takes_specified) {
        return None;
    }
    let expression = cursor.expression()?;
    if let Expression::Number(number) = expression {
        if let Some(strides) = slot.range.and_then(|range| range.position(number)) {
            return Some(if slot.holds_number_itself() {
                Argument::Plain(Value::Imm(number))
            } else {
                Argument::Strides(strides)
            });
        }
        let value = table?.value_of_number(number).or_else(|| Some(listed_float(number as f64)?.1))?;
        return Some(Argument::Listed("", value));
    }
    let text = cursor.text_since(start);
    // What a suffix such as `@l` or `@PAGEOFF` selects is not looked into.
    let is_taken = match expression {
        Expression::Specified => slot.takes_specified && text.starts_with(slot.specifier),
        _ => slot.takes_symbol || (slot.takes_specified && text.contains('@')),
    };
    is_taken.then_some(Argument::Plain(Value::Symbol(text)))
}

/// The operands with a statement's options, if the pattern takes them all and lacks none.
fn apply_options(pattern: &Pattern, options: &[WrittenOption], mut operands: Values) -> Option<Values> {
    let mut used = 0;
    for rule in pattern.option_rules() {
        let Some(option) = options.iter().find(|option| option.name == rule.name) else {
            if rule.is_required {
                return None;
            }
            continue;
        };
        used += options.iter().filter(|other| other.name == rule.name).count();
        if let Some(Value::Imm(bits)) = operands.get_mut(rule.operand) {
            match (rule.kind, option.number) {
                (OptionKind::Flag, _) => *bits ^= rule.mask as i64,
                (OptionKind::Number, Some(number)) => *bits = amdgpu::deposit(*bits, rule.mask, number),
                _ => {}
            }
        }
    }
    (used == options.len() && (used > 0 || !pattern.needs_option)).then_some(operands)
}
