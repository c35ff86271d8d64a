//! Numeric blocks: `[[#%x, NAME: OTHER + 4]]`.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_while};
use nom::character::complete::{char, digit1, hex_digit1, one_of, satisfy, space0, u8};
use nom::combinator::{opt, recognize};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

/// How deep parentheses and calls may nest.
const DEEPEST: usize = 32;

/// How a number is spelled, as in `printf`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Format {
    conversion: char,
    precision: usize,
    with_0x: bool,
}

impl Format {
    pub(super) const UNSIGNED: Self = Self { conversion: 'u', precision: 0, with_0x: false };

    /// The regular expression for any number in this format.
    pub(super) fn regex(self) -> String {
        let letters = match self.conversion {
            'x' => "a-f",
            'X' => "A-F",
            _ => "",
        };
        let lead = if self.with_0x {
            "0x"
        } else if self.conversion == 'd' {
            "-?"
        } else {
            ""
        };
        match self.precision {
            0 => format!("{lead}[0-9{letters}]+"),
            digits => format!("{lead}(?:[1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{digits}}}"),
        }
    }

    pub(super) fn spell(self, value: i128) -> Result<String, String> {
        if value < 0 && self.conversion != 'd' {
            return Err(format!("{value} is negative, so it needs the format %d"));
        }
        let lead = if self.with_0x {
            "0x"
        } else if value < 0 {
            "-"
        } else {
            ""
        };
        let (size, width) = (value.unsigned_abs(), self.precision);
        Ok(match self.conversion {
            'x' => format!("{lead}{size:0width$x}"),
            'X' => format!("{lead}{size:0width$X}"),
            _ => format!("{lead}{size:0width$}"),
        })
    }

    pub(super) fn read(self, text: &str) -> Result<i128, String> {
        let radix = if self.conversion.eq_ignore_ascii_case(&'x') { 16 } else { 10 };
        i128::from_str_radix(text.trim_start_matches("0x"), radix).map_err(|_| format!("{text} is too large"))
    }
}

#[derive(Clone, Copy, Debug, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Max,
    Min,
}

#[derive(Debug)]
enum Term {
    Literal(i128),
    Line(usize),
    Variable(String),
    Apply(Operator),
}

/// What stands between `[[#` and `]]`.
#[derive(Debug)]
pub(super) struct NumericBlock {
    format: Option<Format>,
    pub(super) defines: Option<String>,
    /// The expression in postfix order; empty if any number matches.
    terms: Vec<Term>,
}

impl NumericBlock {
    /// `line` is the value of `@LINE`.
    pub(super) fn parse(text: &str, line: Option<usize>) -> Result<Self, String> {
        let mut terms = Vec::new();
        let head = (opt(terminated(format, token(","))), opt(terminated(name, token(":"))), opt(token("==")));
        let (rest, (format, defines, constraint)) =
            preceded(space0, head).parse(text).map_err(|_| format!("cannot read the number `{text}`"))?;
        if format.is_some_and(|format| format.with_0x && !format.conversion.eq_ignore_ascii_case(&'x')) {
            return Err("`#` belongs to the formats %x and %X".to_owned());
        }
        if !rest.is_empty() || constraint.is_some() {
            let rest = Expression { line, terms: &mut terms }.sum(rest, 0)?;
            if !rest.is_empty() {
                return Err(format!("expected `+` or `-` before `{rest}`"));
            }
        }
        Ok(Self { format, defines: defines.map(str::to_owned), terms })
    }

    pub(super) fn used_variables(&self) -> impl Iterator<Item = &str> {
        self.terms
            .iter()
            .filter_map(|term| if let Term::Variable(name) = term { Some(&**name) } else { None })
    }

    pub(super) fn has_expression(&self) -> bool {
        !self.terms.is_empty()
    }

    /// The value, if there is an expression, and the format: the block's own, or its variables'.
    pub(super) fn evaluate(
        &self,
        variable: impl Fn(&str) -> Result<(i128, Format), String>,
    ) -> Result<(Option<i128>, Format), String> {
        let (mut stack, mut formats) = (Vec::new(), Vec::new());
        for term in &self.terms {
            let (value, format) = match term {
                Term::Literal(value) => (*value, None),
                Term::Line(line) => (*line as i128, Some(Format::UNSIGNED)),
                Term::Variable(name) => variable(name).map(|(value, format)| (value, Some(format)))?,
                Term::Apply(operator) => {
                    let operands = stack.pop().zip(stack.pop());
                    let value = operands.and_then(|(right, left)| apply(*operator, left, right));
                    (value.ok_or("the expression overflows or divides by zero")?, None)
                }
            };
            stack.push(value);
            if let Some(format) = format {
                formats.push(format);
            }
        }
        formats.dedup();
        if self.format.is_none() && formats.len() > 1 {
            return Err("the variables have different formats, so the expression needs its own".to_owned());
        }
        Ok((stack.pop(), self.format.or(formats.pop()).unwrap_or(Format::UNSIGNED)))
    }
}

fn apply(operator: Operator, left: i128, right: i128) -> Option<i128> {
    match operator {
        Operator::Add => left.checked_add(right),
        Operator::Sub => left.checked_sub(right),
        Operator::Mul => left.checked_mul(right),
        Operator::Div => left.checked_div(right),
        Operator::Max => Some(left.max(right)),
        Operator::Min => Some(left.min(right)),
    }
}

struct Expression<'a> {
    line: Option<usize>,
    terms: &'a mut Vec<Term>,
}

impl Expression<'_> {
    fn sum<'t>(&mut self, text: &'t str, depth: usize) -> Result<&'t str, String> {
        if depth > DEEPEST {
            return Err(format!("the expression nests more than {DEEPEST} deep"));
        }
        let mut rest = self.operand(text, depth)?;
        while let Ok((tail, sign)) = alt((token("+"), token("-"))).parse(rest) {
            rest = self.operand(tail, depth)?;
            self.terms.push(Term::Apply(if sign == "+" { Operator::Add } else { Operator::Sub }));
        }
        Ok(rest.trim_start())
    }

    fn operand<'t>(&mut self, text: &'t str, depth: usize) -> Result<&'t str, String> {
        let expect = |word, text| {
            token(word)
                .parse(text)
                .map(|(rest, _)| rest)
                .map_err(|_| format!("expected `{word}` before `{text}`"))
        };
        let (rest, term) = if let Ok(inner) = expect("(", text) {
            return expect(")", self.sum(inner, depth + 1)?);
        } else if let Ok((inner, function)) = terminated(name, token("(")).parse(text) {
            let operator = function.parse().map_err(|_| format!("there is no function `{function}`"))?;
            let second = expect(",", self.sum(inner, depth + 1)?)?;
            (expect(")", self.sum(second, depth + 1)?)?, Term::Apply(operator))
        } else if let Ok((rest, variable)) = name(text) {
            (rest, Term::Variable(variable.to_owned()))
        } else if let Some(rest) = text.strip_prefix("@LINE") {
            (rest, Term::Line(self.line.ok_or("@LINE has no value on the command line")?))
        } else {
            let (rest, value) =
                literal(text).map_err(|_| format!("expected a number or a name at `{text}`"))?;
            (rest, Term::Literal(value))
        };
        self.terms.push(term);
        Ok(rest)
    }
}

fn token<'t>(
    word: &'static str,
) -> impl Parser<&'t str, Output = &'t str, Error = nom::error::Error<&'t str>> {
    delimited(space0, tag(word), space0)
}

/// A variable's name.
pub(super) fn name(text: &str) -> IResult<&str, &str> {
    let first = satisfy(|c| c.is_ascii_alphabetic() || c == '_');
    recognize((opt(char('$')), first, take_while(|c: char| c.is_ascii_alphanumeric() || c == '_')))
        .parse(text)
}

fn format(text: &str) -> IResult<&str, Format> {
    (char('%'), opt(char('#')), opt(preceded(char('.'), u8)), opt(one_of("udxX")))
        .map(|(_, alternate, precision, conversion)| Format {
            conversion: conversion.unwrap_or('u'),
            precision: precision.unwrap_or(0).into(),
            with_0x: alternate.is_some(),
        })
        .parse(text)
}

fn literal(text: &str) -> IResult<&str, i128> {
    let hexadecimal = preceded(tag("0x"), hex_digit1).map_res(|digits| i128::from_str_radix(digits, 16));
    let decimal_or_octal = digit1
        .map_res(|digits: &str| i128::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }));
    (opt(char('-')), alt((hexadecimal, decimal_or_octal)))
        .map(|(minus, size)| if minus.is_some() { -size } else { size })
        .parse(text)
}
