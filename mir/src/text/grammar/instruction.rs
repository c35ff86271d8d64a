//! The syntax of one instruction: definitions, flags, opcode, operands, annotations and memory operands.

use nom::Parser;
use nom::bytes::complete::tag;
use nom::combinator::recognize;

use super::lexemes::*;
use super::memory::mem_operand;
use super::operand::{self, mc_symbol, plain_register, register, register_flag};
use super::{Builder, MemSyntax, OperandSyntax};
use crate::ir::{InstrFlags, RegFlags};

/// The MI flags (`MachineInstr::MIFlag`) that may stand before an opcode, in the order in which they print.
pub const MI_FLAGS: [(&str, InstrFlags); 21] = [
    ("frame-setup", InstrFlags::FRAME_SETUP),
    ("frame-destroy", InstrFlags::FRAME_DESTROY),
    ("nnan", InstrFlags::NO_NANS),
    ("ninf", InstrFlags::NO_INFS),
    ("nsz", InstrFlags::NO_SIGNED_ZEROS),
    ("arcp", InstrFlags::ALLOW_RECIPROCAL),
    ("contract", InstrFlags::CONTRACT),
    ("afn", InstrFlags::APPROXIMATE),
    ("reassoc", InstrFlags::REASSOCIATE),
    ("nuw", InstrFlags::NO_UNSIGNED_WRAP),
    ("nsw", InstrFlags::NO_SIGNED_WRAP),
    ("exact", InstrFlags::EXACT),
    ("nofpexcept", InstrFlags::NO_FP_EXCEPT),
    ("nomerge", InstrFlags::NO_MERGE),
    ("unpredictable", InstrFlags::UNPREDICTABLE),
    ("noconvergent", InstrFlags::NO_CONVERGENT),
    ("nneg", InstrFlags::NON_NEGATIVE),
    ("disjoint", InstrFlags::DISJOINT),
    ("nusw", InstrFlags::NO_UNSIGNED_SIGNED_WRAP),
    ("samesign", InstrFlags::SAME_SIGN),
    ("inbounds", InstrFlags::IN_BOUNDS),
];

/// The keywords of the items after the operands, in the order in which they print.
pub const ANNOTATIONS: [&str; 9] = [
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "mmra",
    "cfi-type",
    "deactivation-symbol",
    "debug-instr-number",
    "debug-location",
];

#[inline]
pub(super) fn instruction<'a>(input: &'a str, builder: &mut impl Builder<'a>) -> Parsed<'a, ()> {
    let (mut rest, ()) = definitions(input, builder)?;
    let mut flags = InstrFlags::empty();
    let opcode = loop {
        let start = skip_blanks(rest);
        let (after_word, word) = identifier(start).or_else(|_| expected(start, "an opcode"))?;
        rest = after_word;
        if word.as_bytes()[0].is_ascii_uppercase() {
            break word;
        }
        match MI_FLAGS.iter().find(|(name, _)| *name == word) {
            Some(&(_, flag)) => flags |= flag,
            None if is_other_flag(word, rest) => builder.other_flag(word),
            None => break word,
        }
    };
    builder.opcode(flags, opcode);
    let mut next = skip_blanks(rest);
    if opcode == "CFI_INSTRUCTION" && !ends_operands(next) && digits(next).is_err() {
        rest = cfi_directive(next, builder)?.0;
        next = skip_blanks(after(rest, ",").unwrap_or(rest));
    }
    while !ends_operands(next) {
        rest = match plain_operand(next, builder) {
            Some(rest) => rest,
            None => any_item(next, builder)?.0,
        };
        // A fast path for the usual `, ` before the usual kinds of operand.
        if let [b',', b' ', b'$' | b'%' | b'0'..=b'9' | b'a'..=b'z', ..] = rest.as_bytes() {
            next = &rest[2..];
            continue;
        }
        next = skip_blanks(rest);
        match next.strip_prefix(',') {
            Some(more) => next = skip_blanks(more),
            None if ends_operands(next) || annotation(next).is_some() => {}
            None => return expected(next, "`,` between operands"),
        }
    }
    if let Some(accesses) = next.strip_prefix("::") {
        rest = mem_operands(accesses, builder)?.0;
        next = skip_blanks(rest);
    }
    builder.instruction(consumed(input, rest));
    if let Some(inside) = next.strip_prefix('{') {
        builder.open_bundle(&next[..1]);
        next = inside;
    }
    Ok((next, ()))
}

/// How many words in a row may be flags that the grammar does not know. The cap keeps a line linear.
const MAX_OTHER_FLAGS: usize = 16;

fn is_lower_case(word: &str) -> bool {
    !word.bytes().any(|byte| byte.is_ascii_uppercase())
}

/// What follows the words in lower case that a text starts with.
fn after_lower_case_words(mut input: &str) -> &str {
    for _ in 0..MAX_OTHER_FLAGS {
        match identifier(input) {
            Ok((rest, word)) if is_lower_case(word) && !word.starts_with('$') => input = skip_blanks(rest),
            _ => break,
        }
    }
    input
}

/// Flags are in lower case. So are a few opcodes, but no word with a capital follows those.
#[cold]
fn is_other_flag(word: &str, rest: &str) -> bool {
    let next = identifier(after_lower_case_words(skip_blanks(rest)));
    is_lower_case(word) && next.is_ok_and(|(_, next)| !is_lower_case(next) && !next.starts_with('$'))
}

/// A definition with a flag or a form that the grammar does not know, and what follows it.
#[cold]
fn other_definition(input: &str) -> Option<(&str, &str)> {
    let (_, item) = balanced(input).ok()?;
    let text = item.split(" = ").next()?.trim_ascii_end();
    let is_definition = input.contains(" = ") && after_lower_case_words(text).starts_with(['%', '$']);
    is_definition.then(|| (&input[text.len()..], text))
}

#[inline]
fn definitions<'a>(input: &'a str, builder: &mut impl Builder<'a>) -> Parsed<'a, ()> {
    if let Some((rest, mut reg)) = plain_register(input)
        && let Some(after_sign) = rest.strip_prefix(" =")
    {
        reg.flags |= RegFlags::DEF;
        builder.operand(consumed(input, rest), None, Ok(&OperandSyntax::Reg(reg)));
        return Ok((after_sign, ()));
    }
    let starts_with_register = match input.as_bytes().first() {
        Some(b'%' | b'$') => true,
        Some(b'A'..=b'Z') => false,
        _ => identifier(input).is_ok_and(|(_, word)| {
            word == "_" || register_flag(word).is_some() || other_definition(input).is_some()
        }),
    };
    if !starts_with_register {
        return Ok((input, ()));
    }
    let mut next = input;
    loop {
        let rest = match register(next, RegFlags::empty()) {
            Ok((rest, mut reg)) => {
                reg.flags |= RegFlags::DEF;
                builder.operand(consumed(next, rest), None, Ok(&OperandSyntax::Reg(reg)));
                rest
            }
            Err(error) => {
                let (rest, text) = other_definition(next).ok_or(error.clone())?;
                builder.operand(text, None, Err(error.into()));
                rest
            }
        };
        next = skip_blanks(rest);
        match next.as_bytes().first() {
            Some(b'=') => return Ok((&next[1..], ())),
            Some(b',') => next = skip_blanks(&next[1..]),
            _ => return expected(next, "`=` after the registers that are defined"),
        }
    }
}

#[inline]
fn annotation(input: &str) -> Option<Parsed<'_, (&str, &str)>> {
    if !matches!(input.as_bytes(), [b'p' | b'h' | b'm' | b'c', ..] | [b'd', b'e', b'b' | b'a', ..]) {
        return None;
    }
    let (rest, key) = identifier(input).ok().filter(|(_, word)| ANNOTATIONS.contains(word))?;
    let rest = skip_blanks(rest);
    let value = match key {
        "pre-instr-symbol" | "post-instr-symbol" => recognize(mc_symbol).parse(rest),
        "cfi-type" | "debug-instr-number" => digits(rest),
        "deactivation-symbol" => want("`@` and a global", recognize((tag("@"), name)))(rest),
        _ => metadata(rest),
    };
    Some(value.map(|(rest, value)| (rest, (key, value))))
}

/// A short cut for the integers and registers that most operands are. It gives what follows one.
#[inline(always)]
fn plain_operand<'a>(input: &'a str, builder: &mut impl Builder<'a>) -> Option<&'a str> {
    let ends_here = |rest: &str| matches!(rest.as_bytes(), [] | [b',', ..] | [b' ', b':', b':', ..]);
    if matches!(input.as_bytes(), [b'0'..=b'9' | b'-', ..]) {
        let (rest, text) = integer(input).ok().filter(|(rest, _)| ends_here(rest))?;
        builder.operand(text, None, Ok(&OperandSyntax::Int(text)));
        return Some(rest);
    }
    let (rest, reg) = plain_register(input).filter(|(rest, _)| ends_here(rest))?;
    builder.operand(consumed(input, rest), None, Ok(&OperandSyntax::Reg(reg)));
    Some(rest)
}

/// An annotation or an operand.
#[inline(never)]
fn any_item<'a>(input: &'a str, builder: &mut impl Builder<'a>) -> Parsed<'a, ()> {
    match annotation(input) {
        Some(found) => found.map(|(rest, (key, value))| (rest, builder.annotation(key, value))),
        None => any_operand(input, builder),
    }
}

fn any_operand<'a>(input: &'a str, builder: &mut impl Builder<'a>) -> Parsed<'a, ()> {
    let (start, target_flags) = match input.strip_prefix("target-flags") {
        Some(list) => parenthesized(list).map(|(rest, flags)| (skip_blanks(rest), Some(flags)))?,
        None => (input, None),
    };
    let parsed = operand::operand(start);
    let (rest, syntax) = match &parsed {
        Ok((rest, operand)) => match skip_blanks(rest) {
            next if next.starts_with(',') || ends_operands(next) || annotation(next).is_some() => {
                (*rest, Ok(operand))
            }
            next => (input, Err(SyntaxError { at: next, expected: "`,` between operands" })),
        },
        Err(error) => (input, Err(error.clone().into())),
    };
    let rest = match syntax {
        Ok(_) => rest,
        Err(error) => balanced(input).map_err(|_| nom::Err::Error(error))?.0,
    };
    builder.operand(consumed(input, rest), target_flags, syntax);
    Ok((rest, ()))
}

/// A CFI directive has commas of its own, so it runs to the first annotation.
fn cfi_directive<'a>(input: &'a str, builder: &mut impl Builder<'a>) -> Parsed<'a, ()> {
    let mut rest = balanced(input)?.0;
    while let Some(more) = after(rest, ",").map(skip_blanks).filter(|more| annotation(more).is_none()) {
        rest = balanced(more)?.0;
    }
    let text = consumed(input, rest);
    builder.operand(text, None, Ok(&OperandSyntax::Cfi(text)));
    Ok((rest, ()))
}

fn mem_operands<'a>(mut rest: &'a str, builder: &mut impl Builder<'a>) -> Parsed<'a, ()> {
    loop {
        let (start, mut access) = (skip_blanks(rest), MemSyntax::default());
        let parsed = mem_operand(start, &mut access);
        rest = match &parsed {
            Ok((rest, ())) => rest,
            Err(error) => bracketed(start).map_err(|_| error.clone())?.0,
        };
        builder.mem_operand(consumed(start, rest), parsed.map(|_| &access).map_err(SyntaxError::from));
        let next = skip_blanks(rest);
        match next.strip_prefix(',') {
            Some(more) => rest = more,
            None if ends_operands(next) && !next.starts_with(':') => return Ok((rest, ())),
            None => return expected(next, "`,` between memory operands"),
        }
    }
}
