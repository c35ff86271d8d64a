//! The syntax of one operand.

use nom::Parser;
use nom::bytes::complete::{tag, take_while, take_while1};
use nom::combinator::{opt, recognize};
use nom::sequence::delimited;

use super::lexemes::*;
use crate::ir::RegFlags;

/// A register operand. Its name has its sigil: `$x0`, `%3`, `%sum`, or `_` for no register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegSyntax<'a> {
    pub flags: RegFlags,
    pub name: &'a str,
    pub sub_reg: Option<&'a str>,
    /// A class, a bank or `_`.
    pub class: Option<&'a str>,
    /// What stands in brackets after it: any word for a type, or the digits after `tied-def`.
    pub ty: Option<&'a str>,
    pub tied_def: Option<&'a str>,
}

impl<'a> RegSyntax<'a> {
    #[inline]
    fn bare(flags: RegFlags, name: &'a str) -> Self {
        Self { flags, name, sub_reg: None, class: None, ty: None, tied_def: None }
    }
}

/// What a symbolic operand names. Names are as written after their sigil, with any quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolSyntax<'a> {
    Global(&'a str),
    External(&'a str),
    McSymbol(&'a str),
    ConstantPool(&'a str),
    JumpTable(&'a str),
    TargetIndex(&'a str),
    BlockAddress { function: &'a str, block: &'a str },
}

/// An operand, without its target flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandSyntax<'a> {
    Reg(RegSyntax<'a>),
    Int(&'a str),
    /// `i32 7`, `float 1.0`: the type and the value.
    Typed(&'a str, &'a str),
    Block(Numbered<'a>),
    Stack(Numbered<'a>),
    FixedStack(&'a str),
    SubRegIndex(&'a str),
    Symbol(SymbolSyntax<'a>, Option<Offset<'a>>),
    Metadata(&'a str),
    /// A bare word: a regmask's name, `<regmask>`, or a target's `.mnemonic`.
    Word(&'a str),
    /// `keyword(arguments)`: `intrinsic`, `intpred`, `shufflemask`, `CustomRegMask` and the like.
    Call(&'a str, &'a str),
    /// All that follows `CFI_INSTRUCTION`.
    Cfi(&'a str),
}

/// The flags of a register operand (`RegState`), in the order in which they print.
pub const REGISTER_FLAGS: [(&str, RegFlags); 10] = [
    ("implicit-def", RegFlags::IMPLICIT.union(RegFlags::DEF)),
    ("implicit", RegFlags::IMPLICIT),
    ("def", RegFlags::DEF),
    ("internal", RegFlags::INTERNAL),
    ("dead", RegFlags::DEAD),
    ("killed", RegFlags::KILL),
    ("undef", RegFlags::UNDEF),
    ("early-clobber", RegFlags::EARLY_CLOBBER),
    ("renamable", RegFlags::RENAMABLE),
    ("debug-use", RegFlags::DEBUG),
];

#[inline]
pub(super) fn register_flag(word: &str) -> Option<RegFlags> {
    REGISTER_FLAGS.iter().find(|(name, _)| *name == word).map(|&(_, flags)| flags)
}

/// A short cut for [`register`]: a physical or numbered register with at most flags and a class, spaced
/// as llc prints it. The caller must see that nothing of the operand follows.
#[inline(always)]
pub(super) fn plain_register(mut input: &str) -> Option<(&str, RegSyntax<'_>)> {
    let mut flags = RegFlags::empty();
    if input.as_bytes().first()?.is_ascii_lowercase() {
        (input, flags) = printed_flags(input);
    }
    let rest = match input.as_bytes() {
        [b'%', ..] => digits(&input[1..]).ok()?.0,
        [b'$', ..] => register_name(&input[1..]).ok()?.0,
        _ => return None,
    };
    let name = consumed(input, rest);
    let (rest, class) = match rest.strip_prefix(':') {
        Some(class) => identifier(class).map(|(rest, class)| (rest, Some(class))).ok()?,
        None => (rest, None),
    };
    Some((rest, RegSyntax { class, ..RegSyntax::bare(flags, name) }))
}

/// The flags that stand in the order in which they print, each before one space.
fn printed_flags(mut input: &str) -> (&str, RegFlags) {
    let mut flags = RegFlags::empty();
    for &(word, flag) in &REGISTER_FLAGS {
        if let Some(rest) = input.strip_prefix(word).and_then(|rest| rest.strip_prefix(' '))
            && !flags.contains(flag)
        {
            (input, flags) = (rest, flags | flag);
        }
    }
    (input, flags)
}

/// A register with its flags, of which `flags` have been read already.
pub fn register(mut input: &str, mut flags: RegFlags) -> Parsed<'_, RegSyntax<'_>> {
    let mut rest = loop {
        match input.as_bytes() {
            [b'%', b'0'..=b'9', ..] => break digits(&input[1..])?.0,
            [b'%' | b'$', ..] => break register_name(&input[1..])?.0,
            _ => {}
        }
        let (rest, word) = identifier(input).or_else(|_| expected(input, "a register"))?;
        match register_flag(word) {
            Some(flag) if !flags.contains(flag) => flags |= flag,
            Some(_) => return expected(input, "each flag only once"),
            None if word == "_" => break rest,
            None => return expected(input, "a register"),
        }
        input = skip_blanks(rest);
    };
    let mut reg = RegSyntax::bare(flags, consumed(input, rest));
    if let Some(after_dot) = rest.strip_prefix('.') {
        (rest, reg.sub_reg) = want("a sub-register index", identifier).map(Some).parse(after_dot)?;
    }
    if let Some(after_colon) = after(rest, ":").filter(|text| !text.starts_with(':')) {
        (rest, reg.class) = want("a register class or bank", identifier).map(Some).parse(after_colon)?;
    }
    while let Some(inside) = after(rest, "(").filter(|_| reg.ty.is_none()) {
        if let Some(number) = after_word(inside, "tied-def") {
            (rest, reg.tied_def) = want("an operand's position", digits).map(Some).parse(number)?;
        } else {
            (rest, reg.ty) = any_type.map(Some).parse(skip_blanks(inside))?;
        }
        rest = need(rest, ")", "`)`")?.0;
    }
    Ok((rest, reg))
}

/// The text of a type, which may be one that [`low_level_type`] does not know.
fn any_type(input: &str) -> Parsed<'_, &str> {
    match low_level_type(input) {
        Ok((rest, ty)) if after(rest, ")").is_some() => Ok((rest, ty.text)),
        known => identifier.or(bracketed).parse(input).or_else(|_| known.map(|(rest, ty)| (rest, ty.text))),
    }
}

fn symbol<'a>((rest, symbol): (&'a str, SymbolSyntax<'a>)) -> Parsed<'a, OperandSyntax<'a>> {
    offset.map(|offset| OperandSyntax::Symbol(symbol, offset)).parse(rest)
}

/// `<mcsymbol name>`: the name, which llc leaves empty for a temporary symbol.
pub fn mc_symbol(input: &str) -> Parsed<'_, &str> {
    let bare = take_while(|character| character != '>');
    delimited(
        want("`<mcsymbol NAME>`", tag("<mcsymbol ")),
        want("a name", quoted.or(bare)),
        want("`>`", tag(">")),
    )
    .parse(input)
}

pub fn operand(input: &str) -> Parsed<'_, OperandSyntax<'_>> {
    let any_register =
        || register(input, RegFlags::empty()).map(|(rest, reg)| (rest, OperandSyntax::Reg(reg)));
    match input.as_bytes() {
        [b'%', b'0'..=b'9', ..] | [b'$', ..] => any_register(),
        [b'0'..=b'9' | b'-', ..] => integer.map(OperandSyntax::Int).parse(input),
        [b'%', b'b', b'b', b'.', ..] => numbered.map(OperandSyntax::Block).parse(&input["%bb.".len()..]),
        [b'%', ..] => numbered_entity(&input[1..]).unwrap_or_else(any_register),
        [b'@', ..] => symbol(name.map(SymbolSyntax::Global).parse(&input[1..])?),
        [b'&', ..] => symbol(name.map(SymbolSyntax::External).parse(&input[1..])?),
        [b'!', ..] | [b'<', b'0', ..] => metadata.map(OperandSyntax::Metadata).parse(input),
        [b'<', b'r', ..] => want("an operand", tag("<regmask>")).map(OperandSyntax::Word).parse(input),
        [b'<', ..] => symbol(mc_symbol.map(SymbolSyntax::McSymbol).parse(input)?),
        _ => word_operand(input),
    }
}

/// What follows `%`, unless that is the name of a register.
fn numbered_entity(input: &str) -> Option<Parsed<'_, OperandSyntax<'_>>> {
    let (rest, kind) = register_name(input).ok()?;
    let rest = rest.strip_prefix('.')?;
    Some(match kind {
        "stack" => numbered.map(OperandSyntax::Stack).parse(rest),
        "fixed-stack" => digits.map(OperandSyntax::FixedStack).parse(rest),
        "subreg" => identifier.map(OperandSyntax::SubRegIndex).parse(rest),
        "const" => digits.map(SymbolSyntax::ConstantPool).parse(rest).and_then(symbol),
        "jump-table" => digits.map(SymbolSyntax::JumpTable).parse(rest).and_then(symbol),
        _ => return None,
    })
}

fn is_constant_type(word: &str) -> bool {
    matches!(word, "half" | "bfloat" | "float" | "double" | "x86_fp80" | "fp128" | "ppc_fp128")
        || word
            .strip_prefix(['i', 's', 'p'])
            .is_some_and(|bits| digits(bits).is_ok_and(|(rest, _)| rest.is_empty()))
}

#[inline]
fn word_operand(input: &str) -> Parsed<'_, OperandSyntax<'_>> {
    let (rest, word) = identifier(input).or_else(|_| expected(input, "an operand"))?;
    if let Some(flags) = register_flag(word) {
        return register(skip_blanks(rest), flags).map(|(rest, reg)| (rest, OperandSyntax::Reg(reg)));
    }
    match word {
        "_" => register(input, RegFlags::empty()).map(|(rest, reg)| (rest, OperandSyntax::Reg(reg))),
        "distinct" => metadata.map(OperandSyntax::Metadata).parse(input),
        "target-index" => symbol(parenthesized.map(SymbolSyntax::TargetIndex).parse(rest)?),
        "blockaddress" => {
            let function =
                (want("`(`", tag("(")), want("`@` and a function", (tag("@"), name)), want("`,`", tag(",")));
            let block = (want("`%ir-block.` and a block", (tag("%ir-block."), name)), want("`)`", tag(")")));
            let (rest, ((_, (_, function), _), ((_, block), _))) = (function, block).parse(rest)?;
            symbol((rest, SymbolSyntax::BlockAddress { function, block }))
        }
        _ if is_constant_type(word) => {
            let value =
                take_while1(|character: char| character.is_ascii_alphanumeric() || "+-.".contains(character));
            // A NaN has its payload in brackets.
            let value = recognize((value, opt(bracketed)));
            want("a value after the type", value).map(|value| OperandSyntax::Typed(word, value)).parse(rest)
        }
        _ if after(rest, "(").is_some() => {
            parenthesized.map(|arguments| OperandSyntax::Call(word, arguments)).parse(rest)
        }
        _ => Ok((rest, OperandSyntax::Word(word))),
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn the_short_cut_reads_a_register_as_the_whole_rule_does(
        text in "((implicit|implicit-def|def|dead|killed|undef|renamable) {1,2}){0,3}[%$][0-9x]{1,2}(:[a-z_.]{0,2})?(, 1)?"
    ) {
        if let Some(short) = plain_register(&text).filter(|(rest, _)| ["", ", 1"].contains(rest)) {
            proptest::prop_assert_eq!(register(&text, RegFlags::empty()), Ok(short));
        }
    }
}
