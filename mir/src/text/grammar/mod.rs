//! The grammar of a function's body, which LLVM parses in `MIParser`. It needs no target and allocates
//! nothing: it takes a line and hands slices of it to a [`Builder`].

mod instruction;
pub mod lexemes;
pub mod memory;
pub mod operand;

pub use instruction::{ANNOTATIONS, MI_FLAGS};
pub use lexemes::{Numbered, SyntaxError};
use lexemes::{
    Parsed, after, after_word, balanced, consumed, expected, identifier, need, numbered, skip_blanks,
    unsigned, want,
};
pub use memory::MemSyntax;
use nom::Parser;
use nom::bytes::complete::tag;
use nom::combinator::{opt, recognize};
use nom::sequence::delimited;
pub use operand::OperandSyntax;

use super::documents::offset_in;
use crate::ir::InstrFlags;

/// Receives the parts of a line, in the order of the text. Every `&str` is a slice of the line.
///
/// An operand that the grammar does not know arrives as an `Err` with its balanced text, and the
/// line goes on: whether that is an error is for the builder to say. Every part is ignored by default.
#[allow(unused_variables)]
pub trait Builder<'a> {
    /// `bb.N` or `bb.N.name`, at the start of a label.
    fn label(&mut self, text: &'a str, block: Numbered<'a>) {}
    /// One item in the brackets of a label: its first word, and the rest. `%ir-block.x` is `("%ir-block.", "x")`.
    fn block_attribute(&mut self, key: &'a str, value: &'a str) {}
    /// The word `successors`, before a list that may be empty.
    fn successors(&mut self, keyword: &'a str) {}
    fn successor(&mut self, block: Numbered<'a>, weight: Option<&'a str>) {}
    /// The word `liveins`, before a list that may be empty.
    fn live_ins(&mut self, keyword: &'a str) {}
    /// A register with its sigil.
    fn live_in(&mut self, reg: &'a str, lanes: Option<&'a str>) {}
    /// An operand. Those that come before the opcode are its definitions, and have the `DEF` flag.
    fn operand(
        &mut self,
        text: &'a str,
        target_flags: Option<&'a str>,
        operand: Result<&OperandSyntax<'a>, SyntaxError<'a>>,
    ) {
    }
    /// A word before the opcode that is not among [`MI_FLAGS`].
    fn other_flag(&mut self, word: &'a str) {}
    fn opcode(&mut self, flags: InstrFlags, name: &'a str) {}
    /// One of [`ANNOTATIONS`], such as `debug-location`, with the text after it.
    fn annotation(&mut self, key: &'a str, value: &'a str) {}
    /// A memory operand; the text has its brackets.
    fn mem_operand(&mut self, text: &'a str, access: Result<&MemSyntax<'a>, SyntaxError<'a>>) {}
    /// The end of an instruction, with its whole text.
    fn instruction(&mut self, text: &'a str) {}
    /// The `{` after an instruction.
    fn open_bundle(&mut self, brace: &'a str) {}
    fn close_bundle(&mut self, brace: &'a str) {}
    /// From `;`, or from a `#` that starts the line, to the end of the line.
    fn comment(&mut self, text: &'a str) {}
}

/// Parses one line, which may be indented. After an error the builder may hold part of an instruction.
#[inline]
pub fn line<'a>(line: &'a str, builder: &mut impl Builder<'a>) -> Result<(), SyntaxError<'a>> {
    let mut rest = skip_blanks(line.trim_ascii_start());
    if rest.starts_with('#') {
        builder.comment(rest);
        return Ok(());
    }
    if rest.starts_with("bb.") {
        rest = skip_blanks(label(rest, builder)?.0);
    }
    while let Some(&first) = rest.as_bytes().first() {
        rest = skip_blanks(match first {
            b';' => {
                builder.comment(rest);
                break;
            }
            b'}' => {
                builder.close_bundle(&rest[..1]);
                &rest[1..]
            }
            b's' if after_word(rest, "successors").is_some() => successors(rest, builder)?.0,
            b'l' if after_word(rest, "liveins").is_some() => live_ins(rest, builder)?.0,
            _ => instruction::instruction(rest, builder)?.0,
        });
    }
    Ok(())
}

/// `bb.N` with its name. llc prints names without quotes, so one may hold spaces and punctuation.
pub fn label_head(input: &str) -> Parsed<'_, Numbered<'_>> {
    let (rest, mut block) = numbered(need(input, "bb.", "a block's label")?.0)?;
    let ends_here = |rest: &str| {
        let rest = skip_blanks(rest);
        rest.starts_with('(')
            || rest
                .strip_prefix(':')
                .is_some_and(|more| !more.trim_ascii_end().ends_with(':') || more.contains(';'))
    };
    let from_name = input[offset_in(input, block.number) + block.number.len()..]
        .strip_prefix('.')
        .filter(|_| !ends_here(rest));
    let Some((from_name, head)) =
        from_name.and_then(|text| Some((text, text.trim_ascii_end().strip_suffix(':')?)))
    else {
        return Ok((rest, block));
    };
    let name = head.rsplit_once(" (").filter(|_| head.ends_with(')')).map_or(head, |(name, _)| name);
    block.name = Some(name);
    Ok((&from_name[name.len()..], block))
}

fn label<'a>(input: &'a str, builder: &mut impl Builder<'a>) -> Parsed<'a, ()> {
    let (mut rest, block) = label_head(input)?;
    builder.label(consumed(input, rest), block);
    if after(rest, "(").is_some() {
        let (after_list, mut list) = lexemes::parenthesized(rest)?;
        loop {
            let (after_item, item) =
                balanced(list).or_else(|_| expected(list, "an attribute of the block"))?;
            let (value, key) = match item.strip_prefix("%ir-block.") {
                Some(value) => (value, consumed(item, value)),
                None => want("an attribute of the block", identifier)(item)?,
            };
            builder.block_attribute(key, value.trim_ascii());
            match after(after_item, ",") {
                Some(more) => list = skip_blanks(more),
                None if skip_blanks(after_item).is_empty() => break,
                None => return expected(after_item, "`,` or `)`"),
            }
        }
        rest = after_list;
    }
    need(rest, ":", "`:` after the block's label")
}

/// The colon after a keyword, and the items of its list.
fn list<'a>(input: &'a str, mut item: impl FnMut(&'a str) -> Parsed<'a, ()>) -> Parsed<'a, ()> {
    let is_end = |rest: &str| matches!(skip_blanks(rest).as_bytes(), [] | [b';', ..]);
    let (mut rest, _) = need(input, ":", "`:`")?;
    let mut more = !is_end(rest);
    while more {
        rest = item(skip_blanks(rest))?.0;
        (rest, more) = after(rest, ",").map_or((rest, false), |next| (next, true));
    }
    if is_end(rest) { Ok((rest, ())) } else { expected(skip_blanks(rest), "`,` or the end of the line") }
}

fn successors<'a>(input: &'a str, builder: &mut impl Builder<'a>) -> Parsed<'a, ()> {
    let (rest, keyword) = identifier(input)?;
    builder.successors(keyword);
    list(rest, |item| {
        let block = item.strip_prefix("%bb.").and_then(|block| numbered(block).ok());
        let Some((rest, block)) = block else { return expected(item, "a block, such as `%bb.1`") };
        let (rest, weight) = match after(rest, "(") {
            Some(inside) => {
                let (rest, weight) = want("a weight", unsigned)(inside)?;
                (need(rest, ")", "`)`")?.0, Some(weight))
            }
            None => (rest, None),
        };
        builder.successor(block, weight);
        Ok((rest, ()))
    })
}

fn live_ins<'a>(input: &'a str, builder: &mut impl Builder<'a>) -> Parsed<'a, ()> {
    let (rest, keyword) = identifier(input)?;
    builder.live_ins(keyword);
    list(rest, |item| {
        let (rest, reg) =
            want("a physical register", recognize((tag("$").or(tag("%")), lexemes::register_name)))(item)?;
        let (rest, lanes) = match after(rest, ":") {
            Some(mask) => want("a lane mask", delimited(opt(tag("(")), unsigned, opt(tag(")"))))
                .map(Some)
                .parse(mask)?,
            None => (rest, None),
        };
        builder.live_in(reg, lanes);
        Ok((rest, ()))
    })
}
