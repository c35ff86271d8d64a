//! The tokens of a body line, as in LLVM's `MILexer`. Each parser starts at its token and leaves the blanks
//! after it.

use nom::Parser;
use nom::bytes::complete::tag;
use nom::character::complete::hex_digit1;
use nom::combinator::{opt, recognize};
use nom::error::{ErrorKind, ParseError};

use crate::ir::ScalarKind;

/// Where a line stops making sense, and what should have stood there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError<'a> {
    /// The rest of the line.
    pub at: &'a str,
    /// A noun phrase, to follow "expected".
    pub expected: &'static str,
}

impl<'a> ParseError<&'a str> for SyntaxError<'a> {
    fn from_error_kind(at: &'a str, _: ErrorKind) -> Self {
        Self { at, expected: "something else" }
    }

    fn append(_: &'a str, _: ErrorKind, other: Self) -> Self {
        other
    }
}

impl<'a> From<nom::Err<SyntaxError<'a>>> for SyntaxError<'a> {
    fn from(error: nom::Err<Self>) -> Self {
        match error {
            nom::Err::Error(error) | nom::Err::Failure(error) => error,
            nom::Err::Incomplete(_) => Self { at: "", expected: "more text" },
        }
    }
}

pub type Parsed<'a, T> = nom::IResult<&'a str, T, SyntaxError<'a>>;

#[cold]
pub fn expected<'a, T>(at: &'a str, expected: &'static str) -> Parsed<'a, T> {
    Err(nom::Err::Error(SyntaxError { at, expected }))
}

/// Runs `parser` after any blanks, and names what it wants if it fails.
#[inline]
pub fn want<'a, T>(
    what: &'static str,
    mut parser: impl Parser<&'a str, Output = T, Error = SyntaxError<'a>>,
) -> impl FnMut(&'a str) -> Parsed<'a, T> {
    move |input| {
        let input = skip_blanks(input);
        parser.parse(input).or_else(|_| expected(input, what))
    }
}

const DIGIT: u8 = 1;
const REGISTER: u8 = 2;
const IDENTIFIER: u8 = 4;
const HEX_DIGIT: u8 = 8;
const WORD: u8 = 16;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0u8;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'0'..=b'9' => DIGIT | HEX_DIGIT | REGISTER | IDENTIFIER | WORD,
            b'a'..=b'f' | b'A'..=b'F' => HEX_DIGIT | REGISTER | IDENTIFIER | WORD,
            b'g'..=b'z' | b'G'..=b'Z' | b'_' | b'-' => REGISTER | IDENTIFIER | WORD,
            b'$' => REGISTER | IDENTIFIER,
            b'.' => IDENTIFIER | WORD,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline(always)]
fn run_of<'a>(class: u8, input: &'a str, what: &'static str) -> Parsed<'a, &'a str> {
    let length = input.bytes().take_while(|&byte| CLASSES[usize::from(byte)] & class != 0).count();
    let (run, rest) = input.split_at(length);
    if length == 0 { expected(input, what) } else { Ok((rest, run)) }
}

#[inline]
pub fn digits(input: &str) -> Parsed<'_, &str> {
    run_of(DIGIT, input, "a number")
}

/// A keyword or a name, which may hold dots.
#[inline]
pub fn identifier(input: &str) -> Parsed<'_, &str> {
    run_of(IDENTIFIER, input, "a name")
}

/// The name of a register, which ends at a dot.
#[inline]
pub fn register_name(input: &str) -> Parsed<'_, &str> {
    run_of(REGISTER, input, "a register's name")
}

/// Whether a byte may be in a word of a header: one of an identifier's, other than `$`.
#[inline]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & WORD != 0
}

/// Whether a name can be written without quotes.
pub fn is_identifier(name: &str) -> bool {
    identifier(name).is_ok_and(|(rest, _)| rest.is_empty())
}

/// The start of `input`, up to `rest`.
#[inline]
pub fn consumed<'a>(input: &'a str, rest: &str) -> &'a str {
    &input[..input.len() - rest.len()]
}

/// A decimal integer with its sign.
#[inline]
pub fn integer(input: &str) -> Parsed<'_, &str> {
    let (rest, _) = digits(input.strip_prefix('-').unwrap_or(input))?;
    Ok((rest, consumed(input, rest)))
}

/// The value of a number as a printer writes it, in decimal and without leading zeros, if it is below 10¹⁸.
#[inline(always)]
pub(crate) fn printed_number(input: &str) -> Option<(&str, u64)> {
    const MOST_DIGITS: usize = 18;
    let digit_at =
        |at: usize| input.as_bytes().get(at).map(|byte| byte.wrapping_sub(b'0')).filter(|&digit| digit < 10);
    let first = digit_at(0)?;
    let (mut value, mut length) = (u64::from(first), 1);
    while let Some(digit) = digit_at(length) {
        (value, length) = (value.wrapping_mul(10).wrapping_add(digit.into()), length + 1);
    }
    let most = if first == 0 { 1 } else { MOST_DIGITS };
    Some((input.get(length..).filter(|_| length <= most)?, value))
}

/// A decimal or hexadecimal number without a sign.
pub fn unsigned(input: &str) -> Parsed<'_, &str> {
    match input.as_bytes() {
        [b'0', b'x' | b'X', first, ..] if first.is_ascii_hexdigit() => {
            run_of(HEX_DIGIT, &input[2..], "a number").map(|(rest, _)| (rest, consumed(input, rest)))
        }
        _ => digits(input),
    }
}

/// The value of what [`unsigned`] takes, if it fits.
pub fn unsigned_value(number: &str) -> Option<u64> {
    match number.strip_prefix("0x").or(number.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => number.parse().ok(),
    }
}

/// Skips blanks and `/* … */` comments.
#[inline(always)]
pub fn skip_blanks(input: &str) -> &str {
    match input.as_bytes() {
        [] | [b'!'..=b'.' | b'0'.., ..] => input,
        [b' ', b'!'..=b'.' | b'0'.., ..] => &input[1..],
        _ => skip_many_blanks(input),
    }
}

fn skip_many_blanks(input: &str) -> &str {
    let mut rest = input.trim_ascii_start();
    while let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
        rest = after.trim_ascii_start();
    }
    rest
}

/// What follows a mark, if that is next after any blanks.
#[inline(always)]
pub fn after<'a>(input: &'a str, mark: &str) -> Option<&'a str> {
    skip_blanks(input).strip_prefix(mark)
}

/// What follows a mark that must be next after any blanks. On hot paths it stands for `want(what, tag(mark))`,
/// which compares in a loop.
#[inline(always)]
pub fn need<'a>(input: &'a str, mark: &str, what: &'static str) -> Parsed<'a, ()> {
    after(input, mark).map_or_else(|| expected(skip_blanks(input), what), |rest| Ok((rest, ())))
}

/// What follows a whole word, if that is next after any blanks.
#[inline(always)]
pub fn after_word<'a>(input: &'a str, word: &str) -> Option<&'a str> {
    after(input, word).filter(|rest| identifier(rest).is_err())
}

/// A string in double quotes, with them.
pub fn quoted(input: &str) -> Parsed<'_, &str> {
    let Some(inside) = input.strip_prefix('"') else { return expected(input, "a string in double quotes") };
    match inside.split_once('"') {
        Some((_, rest)) => Ok((rest, consumed(input, rest))),
        None => expected(input, "a closing `\"` for this string"),
    }
}

/// What follows a sigil: an identifier, or a string with its quotes.
#[inline]
pub fn name(input: &str) -> Parsed<'_, &str> {
    if input.starts_with('"') { quoted(input) } else { identifier(input) }
}

/// From an opening bracket to its closing one. Brackets in strings do not count.
pub fn bracketed(input: &str) -> Parsed<'_, &str> {
    if !input.starts_with(['(', '<', '[', '{']) {
        return expected(input, "`(`");
    }
    let (mut depth, mut in_string) = (0usize, false);
    for (at, byte) in input.bytes().enumerate() {
        match byte {
            b'"' => in_string = !in_string,
            b'(' | b'<' | b'[' | b'{' if !in_string => depth += 1,
            b')' | b'>' | b']' | b'}' if !in_string => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return Ok((&input[at + 1..], &input[..=at]));
        }
    }
    expected(input, "a closing bracket for this one")
}

/// The trimmed text between `(` and its `)`.
pub fn parenthesized(input: &str) -> Parsed<'_, &str> {
    let input = skip_blanks(input);
    match bracketed(input)? {
        (rest, text) if text.starts_with('(') && text.ends_with(')') => {
            Ok((rest, text[1..text.len() - 1].trim_ascii()))
        }
        _ => expected(input, "`(` with a matching `)`"),
    }
}

/// Whether a list of operands ends here.
#[inline]
pub fn ends_operands(input: &str) -> bool {
    matches!(input.as_bytes(), [] | [b';' | b'{' | b'}', ..] | [b':', b':', ..])
}

/// Any text up to the next comma or the end of the operands, outside brackets and strings.
pub fn balanced(input: &str) -> Parsed<'_, &str> {
    let mut rest = input;
    while let Some(first) = rest.chars().next().filter(|&first| first != ',' && !ends_operands(rest)) {
        let skipped = match first {
            '"' => Some(quoted(rest)?.0),
            '(' | '[' => Some(bracketed(rest)?.0),
            '!' if rest.starts_with("!{") => Some(bracketed(&rest[1..])?.0),
            '<' => Some(bracketed(rest).map_or("", |(after, _)| after)),
            _ => identifier(rest).ok().map(|(after, _)| after),
        };
        rest = skipped.unwrap_or(&rest[first.len_utf8()..]);
    }
    match consumed(input, rest).trim_ascii_end() {
        "" => expected(input, "an operand"),
        text => Ok((&input[text.len()..], text)),
    }
}

/// `!7`, `!DIExpression(…)`, `distinct !DILocation(…)`, or the `<0x…>` that llc prints for a node with no number.
#[inline]
pub fn metadata(input: &str) -> Parsed<'_, &str> {
    let rest = match input.as_bytes() {
        [b'!', b'0'..=b'9', ..] => digits(&input[1..])?.0,
        _ => {
            let node = (opt(tag("distinct ")), tag("!"), opt(identifier), bracketed);
            let address = (tag("<0x"), hex_digit1, tag(">"));
            want("metadata, such as `!7`", recognize(node).or(recognize(address)))(input)?.0
        }
    };
    Ok((rest, consumed(input, rest)))
}

/// A low-level type (`LLT`): `s32`, `f32`, `p0` or `<vscale x 4 x s32>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeSyntax<'a> {
    pub text: &'a str,
    /// What the element holds; none for a pointer.
    pub kind: Option<ScalarKind>,
    /// The element's bits, or its address space.
    pub number: &'a str,
    pub elements: Option<&'a str>,
    pub scalable: bool,
}

/// The kind, unless it is a pointer, and the number.
#[inline]
fn element_type(input: &str) -> Parsed<'_, (Option<ScalarKind>, &str)> {
    let input = skip_blanks(input);
    let (kind, letters) = match input.as_bytes() {
        [b's', b'0'..=b'9', ..] => (Some(ScalarKind::Any), 1),
        [b'p', b'0'..=b'9', ..] => (None, 1),
        [b'i', b'0'..=b'9', ..] => (Some(ScalarKind::Integer), 1),
        [b'f', b'0'..=b'9', ..] => (Some(ScalarKind::Float), 1),
        [b'b', b'f', b'0'..=b'9', ..] => (Some(ScalarKind::BFloat), 2),
        _ => return expected(input, "a type, such as `s32`, `p0` or `<4 x s32>`"),
    };
    digits(&input[letters..]).map(|(rest, number)| (rest, (kind, number)))
}

#[inline]
pub fn low_level_type(input: &str) -> Parsed<'_, TypeSyntax<'_>> {
    let (rest, (vscale, elements, (kind, number))) = match input.strip_prefix('<') {
        None => element_type(input).map(|(rest, element)| (rest, (false, None, element)))?,
        Some(inside) => {
            let times = || want("`x`", tag("x"));
            let vscale = opt((want("`vscale`", tag("vscale")), times()));
            (vscale, want("the number of elements", digits), times(), element_type, want("`>`", tag(">")))
                .map(|(vscale, count, _, element, _)| (vscale.is_some(), Some(count), element))
                .parse(inside)?
        }
    };
    Ok((rest, TypeSyntax { text: consumed(input, rest), kind, number, elements, scalable: vscale }))
}

/// ` + 8` or ` - 8` after an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offset<'a> {
    pub negative: bool,
    pub digits: &'a str,
}

#[inline]
pub fn offset(input: &str) -> Parsed<'_, Option<Offset<'_>>> {
    let start = skip_blanks(input);
    let Some(rest) = start.strip_prefix(['+', '-']) else { return Ok((input, None)) };
    let (rest, digits) = want("a number after the sign", digits)(rest)?;
    Ok((rest, Some(Offset { negative: start.starts_with('-'), digits })))
}

/// `N` or `N.name`, after `bb.` or `%stack.`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numbered<'a> {
    pub number: &'a str,
    pub name: Option<&'a str>,
}

#[inline]
pub fn numbered(input: &str) -> Parsed<'_, Numbered<'_>> {
    let (rest, number) = digits(input)?;
    let Some(after_dot) = rest.strip_prefix('.') else { return Ok((rest, Numbered { number, name: None })) };
    let (rest, name) = opt(name).parse(after_dot)?;
    Ok((rest, Numbered { number, name }))
}
