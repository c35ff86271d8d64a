//! The listing of one function of assembly, from a file or from CHECK lines.

use std::ops::Range;

use rllc_assembly::Piece;
use rllc_mir::llvm_ir::Module;
use rllc_mir::syntax::Entity;
use rllc_mir::{RegFlags, Source, Span};
use rustc_hash::FxHashSet;

use super::Ignored;
use super::assembler::{Assembler, first_word, is_directive, is_local, symbols, text_of};
use super::checks::Check;
use super::listing::{Kind, Listing};
use super::writer::{Holes, Text, WEB, Writer};
use crate::rmir::diff::registers::{AssemblyFlow, Webs, example};
use crate::rmir::diff::report::Aspect;

pub(crate) struct AssemblyLine<'c, 'a> {
    /// All that is shown of it.
    pub(super) written: &'a str,
    /// Slices of `written`.
    pub(super) pieces: Vec<Piece<'a>>,
    pub(super) aspect: Aspect,
    pub(super) check: Option<&'c Check<'a>>,
}

impl<'c, 'a> AssemblyLine<'c, 'a> {
    pub(super) fn of_check(check: &'c Check<'a>, assembler: &Assembler) -> Self {
        let text = check.text();
        let as_written = |piece| match piece {
            Piece::Label(label) => Piece::Label(text.of(label)),
            Piece::Statement(statement) => Piece::Statement(text.of(statement)),
        };
        let pieces: Vec<Piece<'a>> = assembler.pieces(text.masked).into_iter().map(as_written).collect();
        // Many tests are there for what llc says in a comment, such as a kernel's register count.
        let is_remark = |word: &str| {
            ["%bb.", "kill:", "implicit-def:", "Loop", "Depth"].iter().any(|it| word.contains(it))
        };
        let aspect =
            if pieces.is_empty() && is_remark(check.written) { Aspect::Comment } else { Aspect::Code };
        Self { written: check.written, pieces, aspect, check: Some(check) }
    }

    fn label(&self) -> Option<&'a str> {
        let is_placed = self.check.is_none_or(Check::is_placement) && self.aspect != Aspect::Debug;
        if let [Piece::Label(label), ..] = self.pieces[..] { Some(label).filter(|_| is_placed) } else { None }
    }

    fn instructions(&self) -> impl Iterator<Item = &'a str> {
        self.pieces.iter().filter_map(|piece| match *piece {
            Piece::Statement(statement) if !is_directive(statement) => Some(statement),
            _ => None,
        })
    }
}

pub(crate) struct AssemblyFunction<'c, 'a> {
    pub(super) source: &'a Source,
    pub(crate) name: &'a str,
    /// The directives above its label, and its constants and jump tables. Each is a run of pieces.
    pub(super) header: Vec<Vec<Piece<'a>>>,
    pub(super) lines: Vec<AssemblyLine<'c, 'a>>,
    /// The labels that may be renumbered.
    pub(super) own_labels: FxHashSet<&'a str>,
    pub(super) variables: &'c [&'a str],
}

impl<'c, 'a> AssemblyFunction<'c, 'a> {
    pub(super) fn of_checks(
        source: &'a Source,
        name: &'a str,
        lines: Vec<AssemblyLine<'c, 'a>>,
        variables: &'c [&'a str],
    ) -> Self {
        let own_labels =
            lines.iter().filter_map(AssemblyLine::label).filter(|label| is_local(label)).collect();
        Self { source, name, header: Vec::new(), lines, own_labels, variables }
    }

    pub(crate) fn listing(
        &self,
        assembler: &Assembler,
        webs: Option<&Webs>,
        ignored: Ignored,
    ) -> Listing<'a> {
        let mut writer = Writer::new(self.source, ignored);
        (writer.variables, writer.webs) = (self.variables.iter().copied().collect(), webs);
        writer.listing.is_assembly = true;
        for pieces in &self.header {
            self.write_header_line(&mut writer, pieces);
        }
        for line in &self.lines {
            self.write_line(&mut writer, line, assembler);
        }
        writer.listing
    }

    fn write_header_line(&self, writer: &mut Writer<'a, '_>, pieces: &[Piece<'a>]) {
        let (mut text, mut spans) = (String::new(), Vec::new());
        for piece in pieces {
            text += if text.is_empty() {
                ""
            } else if text.ends_with(':') {
                " "
            } else {
                "; "
            };
            spans.push(text.len()..text.len() + text_of(*piece).len());
            text += text_of(*piece);
            text += if matches!(piece, Piece::Label(_)) { ":" } else { "" };
        }
        for (piece, span) in pieces.iter().zip(spans) {
            self.spell(writer, Text::plain(&text), &text[span.clone()], matches!(piece, Piece::Label(_)));
            writer.end_field(span, Aspect::Code, RegFlags::empty());
        }
        let head = if pieces.len() > 1 { "" } else { first_word(&text) }.to_owned();
        let offset = pieces.first().map_or(0, |&piece| writer.offset(text_of(piece)));
        writer.end_line((Kind::Header, Aspect::Header), &head, text, offset);
    }

    fn write_line(&self, writer: &mut Writer<'a, '_>, line: &AssemblyLine<'c, 'a>, assembler: &Assembler) {
        let text = line.check.map_or(Text::plain(line.written), Check::text);
        let masked = |written: &str| &text.masked[Span::within(line.written, written).range()];
        let mut rest = text.masked.trim_ascii_start();
        if let Some(check) = line.check {
            writer.directive(check);
        }
        for &piece in &line.pieces {
            let part = masked(text_of(piece));
            rest = text.masked[text.span(part).end..].trim_start_matches([':', ' ', '\t']);
            if let Piece::Label(label) = piece {
                // The first mention names the block, also where the label itself must stay.
                if !self.own_labels.contains(label) {
                    let name = writer.declare(Entity::Block, label);
                    writer.mention(name, true);
                }
                self.spell(writer, text, part, true);
                writer.end_field(text.span(part), Aspect::Code, RegFlags::empty());
                continue;
            }
            for field in fields(part) {
                self.spell(writer, text, field, false);
                writer.end_field(text.span(field), Aspect::Code, RegFlags::empty());
            }
        }
        if line.check.is_some() && !rest.is_empty() {
            let aspect = if line.pieces.is_empty() { line.aspect } else { Aspect::Comment };
            write_comment(writer, text, rest, assembler, aspect);
        }
        let (kind, head) = match (line.label(), line.instructions().next(), line.pieces.first()) {
            (Some(_), ..) => (Kind::Label, ""),
            (_, Some(instruction), _) => (Kind::Instruction, first_word(instruction)),
            (.., Some(&piece)) => (Kind::Fixed, first_word(text_of(piece))),
            (.., None) => (Kind::Fixed, text.of(rest.split_ascii_whitespace().nth(1).unwrap_or(rest))),
        };
        writer.end_line((kind, line.aspect), head, line.written, writer.offset(line.written));
    }

    /// Adds a slice of a line to the open field, with holes for the function's own labels.
    fn spell(&self, writer: &mut Writer<'a, '_>, text: Text<'_, '_>, part: &str, is_def: bool) {
        // The escapes of a string are not MIR's.
        if part.contains('"') {
            let written = text.of(part);
            return match written.split_once([' ', '\t']).filter(|(name, _)| !name.contains('"')) {
                Some((name, operands)) => writer.exactly([name, " ", operands.trim_ascii_start()].concat()),
                None => writer.exactly(written),
            };
        }
        let mut done = 0;
        for symbol in symbols(part).filter(|symbol| is_local(text.of(symbol))) {
            let (span, label) = (Span::within(part, symbol).range(), text.of(symbol));
            let pooled = label.split_once("CPI").and_then(|(_, numbers)| numbers.split_once('_'));
            if self.own_labels.contains(label) {
                writer.spell(text, &part[done..span.start], Holes::Variables);
                let name = writer.declare(Entity::Block, label);
                writer.mention(name, is_def);
                done = span.end;
            } else if let Some((_, index)) = pooled.filter(|_| text.is_pattern()) {
                // The first number is the function's place in the file.
                writer.spell(text, &part[done..span.start], Holes::Variables);
                writer.exactly(["CPI_", index].concat());
                done = span.end;
            }
        }
        writer.spell(text, &part[done..], Holes::Variables);
    }

    pub(crate) fn webs(&self, assembler: &Assembler, module: Option<&Module>) -> Option<Webs> {
        let (machine, syntax) = assembler.known.as_ref()?;
        let mut flow = AssemblyFlow::new(machine, syntax, assembler.variant);
        for line in &self.lines {
            let is_one_line = line.check.is_none_or(Check::is_one_line);
            if line.check.is_some_and(|check| check.follows_gap) || !is_one_line {
                flow.gap();
            }
            for &piece in line.pieces.iter().filter(|_| is_one_line) {
                let start = Span::within(self.source.text(), text_of(piece)).start;
                match piece {
                    Piece::Label(label) => flow.label(label),
                    Piece::Statement(directive) if is_directive(directive) => {
                        flow.directive(directive, start)
                    }
                    Piece::Statement(instruction) => flow.instruction(instruction, start),
                }
            }
        }
        flow.finish(self.name, module)
    }

    /// The label and the instructions of each block that has a label.
    pub(crate) fn blocks(&self) -> Vec<(&'a str, String)> {
        let mut blocks: Vec<(&str, String)> = Vec::new();
        for line in &self.lines {
            blocks.extend(line.label().map(|label| (label, String::new())));
            if let Some((_, code)) = blocks.last_mut() {
                code.extend(line.instructions().map(|instruction| example(instruction, true).0 + "\n"));
            }
        }
        blocks
    }
}

/// The mnemonic, and the operands between the commas that are outside all brackets.
fn fields(statement: &str) -> impl Iterator<Item = &str> {
    let (mnemonic, operands) = statement.split_at(first_word(statement).len());
    let mut depth = 0usize;
    let mut is_between = move |character| {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == ',' && depth == 0
    };
    // A string may end in an escaped quote, so a statement with one is not cut up.
    let is_cut = !statement.contains('"');
    let operands = operands.split(move |character| is_cut && is_between(character));
    [mnemonic].into_iter().chain(operands.map(str::trim_ascii).filter(|operand| !operand.is_empty()))
}

/// A comment of a check. Its block numbers do not count, and where values are followed its registers count as theirs.
fn write_comment(
    writer: &mut Writer<'_, '_>,
    text: Text<'_, '_>,
    comment: &str,
    assembler: &Assembler,
    aspect: Aspect,
) {
    let syntax = assembler.known.as_ref().filter(|_| writer.webs.is_some() && aspect == Aspect::Comment);
    let words = syntax.map(|(_, syntax)| syntax.register_words(comment)).unwrap_or_default();
    let mut holes: Vec<(Range<usize>, bool)> = words.into_iter().map(|(word, _)| (word, true)).collect();
    for (at, mark) in comment.match_indices("%bb.").chain(comment.match_indices("BB")) {
        let number =
            comment[at + mark.len()..].bytes().take_while(|it| it.is_ascii_digit() || *it == b'_').count();
        holes.push((at..at + mark.len() + number, false));
    }
    holes.sort_by_key(|(hole, _)| hole.start);
    let mut done = 0;
    for (hole, is_register) in holes {
        let Some(before) = comment.get(done..hole.start) else { continue };
        writer.spell(text, before, Holes::Variables);
        writer.exactly([WEB]);
        if is_register {
            writer.note_register(&comment[hole.clone()]);
        }
        done = hole.end;
    }
    writer.spell(text, &comment[done..], Holes::Variables);
    writer.end_field(text.span(comment), aspect, RegFlags::empty());
}
