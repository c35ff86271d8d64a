//! An instruction on the direct path.

use super::{Scope, Tails, block, memory};
use crate::facts::{TargetFacts, generic};
use crate::text::grammar::MI_FLAGS;
use crate::text::grammar::lexemes::{
    consumed, identifier, metadata, parenthesized, printed_number, register_name,
};
use crate::text::grammar::operand::{OperandSyntax, operand};
use crate::text::read::scope::IrKind;
use crate::text::{find_phys_reg, holds_sub_reg_index};
use crate::{InstrFlags, NewInstr, Opcode, Operand, Reg, RegFlags, RegOperand};

/// Reads a line into `instr`, which starts empty. It says whether each part has the printer's own spelling, and
/// keeps that for as long as the instruction is not edited.
#[inline]
pub fn instruction<'a>(
    scope: &mut Scope<'_>,
    tails: &mut Tails<'a>,
    line: &'a str,
    instr: &mut NewInstr,
) -> Option<bool> {
    let rest = definitions(scope, line, &mut instr.operands)?;
    let (mut rest, flags, opcode) = flags_and_opcode(scope.facts, rest)?;
    (instr.flags, instr.opcode) = (flags, opcode);
    let (mut is_as_printed, mut has_implicit, mut new_tail) = (true, false, None);
    let mut next = if ends_operands(rest) { None } else { Some(rest.strip_prefix(' ')?) };
    while let Some(item) = next {
        if !has_implicit && item.starts_with("implicit") {
            if let Some(operands) = tails.get(item) {
                instr.operands.extend_from_slice(operands);
                rest = "";
                break;
            }
            new_tail = Some((item, instr.operands.len()));
        }
        // Each arm pushes for itself, since an operand that is built in parts is slow to copy as a whole.
        let (operands, mut is_implicit) = (&mut instr.operands, false);
        rest = match item.as_bytes() {
            _ if holds_sub_reg_index(opcode, operands.len()) => {
                push(operands, sub_reg_index(scope.facts, item)?)
            }
            [b'%', b'0'..=b'9', ..] | [b'$', ..] => push(operands, register(scope, item, RegFlags::empty())?),
            [b'0'..=b'9' | b'-', ..] => push(operands, immediate(item)?),
            [b'%', b'b', ..] => {
                let (after, id, keeps_number) = block(scope, item)?;
                is_as_printed &= keeps_number;
                push(operands, (after, id))
            }
            _ => match register_flags(item) {
                (after, flags) if !flags.is_empty() => {
                    is_implicit = flags.contains(RegFlags::IMPLICIT);
                    push(operands, register(scope, after, flags)?)
                }
                _ => match item.strip_prefix("debug-location ") {
                    Some(location) => {
                        let (after, node) = metadata(location).ok().filter(|_| location.starts_with('!'))?;
                        instr.debug_location = Some(scope.ir_name(IrKind::Location, node).ok()?);
                        rest = after;
                        break;
                    }
                    None => push(operands, other_operand(scope, opcode, item, &mut is_as_printed)?),
                },
            },
        };
        // The general path moves explicit operands before implicit ones.
        if has_implicit && !is_implicit {
            return None;
        }
        has_implicit = is_implicit;
        next = rest.strip_prefix(", ");
    }
    if !rest.is_empty() {
        is_as_printed &= memory::accesses(scope, rest.strip_prefix(" :: ")?, &mut instr.mem_operands)?;
    } else if let Some((text, first)) = new_tail.filter(|_| instr.debug_location.is_none()) {
        tails.add(text, &instr.operands[first..]);
    }
    // Later releases leave out the number that stands there.
    let is_short = opcode == generic::SUBREG_TO_REG && instr.operands.get(1)?.imm().is_none();
    (!is_short).then_some(is_as_printed)
}

#[inline(always)]
fn ends_operands(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with(" :: ")
}

#[inline(always)]
fn push<'a>(operands: &mut Vec<Operand>, (rest, operand): (&'a str, impl Into<Operand>)) -> &'a str {
    operands.extend([operand.into()]);
    rest
}

/// Reads the registers before the `=`, if there are any, and gives what follows.
#[inline(always)]
fn definitions<'a>(scope: &Scope<'_>, line: &'a str, operands: &mut Vec<Operand>) -> Option<&'a str> {
    let (mut rest, mut flags) = register_flags(line);
    if !matches!(rest.as_bytes(), [b'%' | b'$', ..]) {
        return flags.is_empty().then_some(line);
    }
    loop {
        let (mut after, def) =
            register(scope, rest, flags | RegFlags::DEF).filter(|(_, def)| !def.is_implicit())?;
        if let Some(reg) = def.reg.virt() {
            let name;
            let class = scope.function.class_of(reg)?;
            (name, after) = after.strip_prefix(':')?.split_at_checked(scope.facts.class_name(class).len())?;
            if !scope.facts.class_is_named(class, name) {
                return None;
            }
        }
        operands.push(def.into());
        match after.strip_prefix(" = ") {
            Some(opcode) => return Some(opcode),
            None => (rest, flags) = register_flags(after.strip_prefix(", ")?),
        }
    }
}

/// It declines the opcodes whose operands have a syntax of their own.
#[inline(always)]
fn flags_and_opcode<'a>(facts: &TargetFacts, mut text: &'a str) -> Option<(&'a str, InstrFlags, Opcode)> {
    let (mut flags, mut later_flags) = (InstrFlags::empty(), MI_FLAGS.iter());
    loop {
        let (rest, word) = identifier(text).ok()?;
        if word.as_bytes()[0].is_ascii_uppercase() {
            return match facts.find_opcode(word)? {
                generic::INLINEASM | generic::INLINEASM_BR | generic::CFI_INSTRUCTION => None,
                opcode => Some((rest, flags, opcode)),
            };
        }
        flags |= later_flags.find(|(name, _)| *name == word)?.1;
        text = rest.strip_prefix(' ')?;
    }
}

/// The usual flags of a register, in the order in which they print.
#[inline(always)]
fn register_flags(mut text: &str) -> (&str, RegFlags) {
    let mut flags = RegFlags::empty();
    if !text.as_bytes().first().is_some_and(u8::is_ascii_lowercase) {
        return (text, flags);
    }
    let mut take = |word: &str, flag: RegFlags| {
        if let Some(rest) = text.strip_prefix(word).filter(|_| !flags.intersects(flag)) {
            (text, flags) = (rest, flags | flag);
        }
    };
    take("implicit-def ", RegFlags::IMPLICIT | RegFlags::DEF);
    take("implicit ", RegFlags::IMPLICIT);
    take("dead ", RegFlags::DEAD);
    take("killed ", RegFlags::KILL);
    take("undef ", RegFlags::UNDEF);
    take("renamable ", RegFlags::RENAMABLE);
    (text, flags)
}

/// A register after its flags, without a class.
#[inline(always)]
fn register<'a>(scope: &Scope<'_>, text: &'a str, flags: RegFlags) -> Option<(&'a str, RegOperand)> {
    if flags.contains(if flags.contains(RegFlags::DEF) { RegFlags::KILL } else { RegFlags::DEAD }) {
        return None;
    }
    let Some(number) = text.strip_prefix('%') else {
        let (rest, reg) = phys_reg(scope.facts, text)?;
        return Some((rest, RegOperand::new(reg, flags)));
    };
    let (rest, number) = printed_number(number)?;
    let operand = RegOperand::new(scope.function.vreg_as_written(number)?, flags);
    let Some(part) = rest.strip_prefix('.') else { return Some((rest, operand)) };
    let (rest, name) = identifier(part).ok()?;
    Some((rest, operand.with_sub_reg(scope.facts.find_sub_reg_index(name).filter(|part| part.is_part())?)))
}

#[inline]
fn phys_reg<'a>(facts: &TargetFacts, text: &'a str) -> Option<(&'a str, Reg)> {
    // The `$` is one of the characters of a register's name.
    let (rest, name) = register_name(text).ok().filter(|(_, name)| name.len() > 1)?;
    Some((rest, find_phys_reg(facts, name)?.into()))
}

#[inline(always)]
fn immediate(text: &str) -> Option<(&str, Operand)> {
    let (rest, value) = match text.strip_prefix('-') {
        Some(digits) => printed_number(digits)
            .filter(|&(_, size)| size != 0)
            .map(|(rest, size)| (rest, -(size as i64)))?,
        None => printed_number(text).map(|(rest, size)| (rest, size as i64))?,
    };
    Some((rest, value.into()))
}

fn sub_reg_index<'a>(facts: &TargetFacts, text: &'a str) -> Option<(&'a str, Operand)> {
    let (rest, name) = identifier(text.strip_prefix("%subreg.")?).ok()?;
    let index = facts.find_sub_reg_index(name).filter(|index| index.is_part())?;
    Some((rest, i64::from(index.0).into()))
}

/// A symbol, a mask, a literal or a stack object. The general path reads it, and the printer judges its spelling.
#[inline(never)]
fn other_operand<'a>(
    scope: &mut Scope<'_>,
    opcode: Opcode,
    item: &'a str,
    is_as_printed: &mut bool,
) -> Option<(&'a str, Operand)> {
    let (start, target_flags) = match item.strip_prefix("target-flags") {
        Some(list) => {
            parenthesized(list).ok().and_then(|(rest, flags)| Some((rest.strip_prefix(' ')?, Some(flags))))?
        }
        None => (item, None),
    };
    let (rest, syntax) = operand(start).ok()?;
    if matches!(syntax, OperandSyntax::Reg(_)) || !(ends_operands(rest) || rest.starts_with(", ")) {
        return None;
    }
    let text = consumed(item, rest);
    let operand =
        scope.operand(opcode, text, target_flags, &syntax).ok().filter(|found| found.imm().is_none())?;
    // A stack object's text follows the frame, which may change.
    *is_as_printed = *is_as_printed
        && operand.frame_index().is_none()
        && scope.function.prints_as(&operand, text, &mut scope.scratch);
    Some((rest, operand))
}
