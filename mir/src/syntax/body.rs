//! The tree of a function's body: statements, each made of parts.

use std::fmt;

use crate::Span;
use crate::ir::{InstrFlags, RegFlags};
use crate::text::documents::{lines, offset_in};
use crate::text::grammar::lexemes::{identifier, parenthesized, skip_blanks};
use crate::text::grammar::operand::{self, RegSyntax};
use crate::text::grammar::{self, Builder, MemSyntax, Numbered, OperandSyntax, SyntaxError};

/// What a [`Part`] is to its statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// `bb.N` or `bb.N.name`.
    Label,
    /// A block attribute in the parentheses of a label, such as `landing-pad`.
    Attribute,
    /// `successors` or `liveins`.
    Keyword,
    /// `%bb.N` or `%bb.N.name`.
    Successor,
    /// The branch weight in parentheses after a successor.
    Weight,
    LiveIn,
    /// The lane mask after a live-in.
    LaneMask,
    /// A register before `=`, with its flags, class and type.
    Def,
    /// An MI flag, such as `nsw` or `frame-setup`.
    Flag,
    Opcode,
    Operand,
    /// A keyword and its value, such as `debug-location !7`.
    Annotation,
    /// A `MachineMemOperand`: one pair of parentheses after `::`.
    MemOperand,
    /// All of a brace, a comment or a line that does not parse.
    Text,
}

/// A meaningful piece of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part<'a> {
    pub role: Role,
    /// The blanks, punctuation and `/* */` comments since the part before.
    pub gap: &'a str,
    pub text: &'a str,
    /// False for an operand or memory operand that the grammar does not know.
    pub is_known: bool,
}

impl<'a> Part<'a> {
    /// What a definition or an operand is, without its target flags.
    pub fn operand(&self) -> Option<OperandSyntax<'a>> {
        if !matches!(self.role, Role::Def | Role::Operand) || !self.is_known {
            return None;
        }
        let text = match self.text.strip_prefix("target-flags") {
            Some(list) => skip_blanks(parenthesized(list).ok()?.0),
            None => self.text,
        };
        match operand::operand(text).ok()? {
            ("", OperandSyntax::Reg(reg)) if self.role == Role::Def => {
                Some(OperandSyntax::Reg(RegSyntax { flags: reg.flags | RegFlags::DEF, ..reg }))
            }
            ("", operand) => Some(operand),
            _ => None,
        }
    }

    /// The register that a definition or an operand names.
    pub fn register(&self) -> Option<RegSyntax<'a>> {
        if let OperandSyntax::Reg(reg) = self.operand()? { Some(reg) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementKind<'a> {
    Label(Numbered<'a>),
    Successors,
    LiveIns,
    Instruction,
    OpenBundle,
    CloseBundle,
    Comment,
    /// A whole line that the grammar refuses.
    Unparsed(SyntaxError<'a>),
}

/// A label, a list, an instruction, a bundle brace or a comment. A line may hold several: an instruction, a brace and a comment.
#[derive(Clone, Debug)]
pub struct Statement<'a> {
    pub kind: StatementKind<'a>,
    /// The line breaks and blanks since the statement before.
    pub gap: &'a str,
    /// From the first part to the end of `tail`.
    pub text: &'a str,
    pub parts: Box<[Part<'a>]>,
    /// The punctuation after the last part.
    pub tail: &'a str,
}

impl<'a> Statement<'a> {
    pub fn parts_with(&self, role: Role) -> impl Iterator<Item = &Part<'a>> + Clone {
        self.parts.iter().filter(move |part| part.role == role)
    }

    /// The opcode, if this is an instruction.
    pub fn opcode(&self) -> Option<&'a str> {
        self.parts_with(Role::Opcode).next().map(|part| part.text)
    }

    /// Whether this is a `PHI` or a `G_PHI`.
    pub fn is_phi(&self) -> bool {
        matches!(self.opcode(), Some("PHI" | "G_PHI"))
    }

    /// Whether this is a debug instruction, as by `MachineInstr::isDebugInstr`.
    pub fn is_debug(&self) -> bool {
        matches!(
            self.opcode(),
            Some("DBG_VALUE" | "DBG_VALUE_LIST" | "DBG_INSTR_REF" | "DBG_PHI" | "DBG_LABEL")
        )
    }
}

/// A label and the statements up to the next one.
#[derive(Clone, Copy, Debug)]
pub struct Block<'t, 'a> {
    /// Nothing for what comes before the first label.
    pub label: Option<Numbered<'a>>,
    /// With the label first.
    pub statements: &'t [Statement<'a>],
}

#[derive(Clone, Debug, Default)]
pub struct Body<'a> {
    pub statements: Vec<Statement<'a>>,
    /// The line breaks and blanks after the last statement.
    pub tail: &'a str,
}

impl<'a> Body<'a> {
    /// Reads the lines of a body. Nothing fails: a bad line becomes [`StatementKind::Unparsed`].
    pub fn parse(text: &'a str) -> Self {
        let mut tree =
            TreeBuilder { text, statements: Vec::new(), open: None, parts: Vec::new(), covered: 0, done: 0 };
        for line in lines(text) {
            let (count, done) = (tree.statements.len(), tree.done);
            if let Err(error) = grammar::line(line, &mut tree) {
                tree.statements.truncate(count);
                tree.parts.clear();
                (tree.open, tree.covered, tree.done) = (None, done, done);
                tree.whole(StatementKind::Unparsed(error), line.trim_ascii());
            }
            tree.close(offset_in(text, line) + line.len());
        }
        Self { statements: tree.statements, tail: &text[tree.done..] }
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block<'_, 'a>> {
        let runs = self.statements.chunk_by(|_, next| !matches!(next.kind, StatementKind::Label(_)));
        runs.map(|statements| {
            let label = if let StatementKind::Label(label) = statements[0].kind { Some(label) } else { None };
            Block { label, statements }
        })
    }
}

impl fmt::Display for Body<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for statement in &self.statements {
            out.write_str(statement.gap)?;
            for part in &statement.parts {
                out.write_str(part.gap)?;
                out.write_str(part.text)?;
            }
            out.write_str(statement.tail)?;
        }
        out.write_str(self.tail)
    }
}

struct TreeBuilder<'a> {
    text: &'a str,
    statements: Vec<Statement<'a>>,
    /// The kind and the start of the statement that `parts` belong to.
    open: Option<(StatementKind<'a>, usize)>,
    parts: Vec<Part<'a>>,
    /// The end of the last part.
    covered: usize,
    /// The end of the last statement.
    done: usize,
}

impl<'a> TreeBuilder<'a> {
    fn begin(&mut self, kind: StatementKind<'a>, start: usize) {
        self.close(start);
        (self.open, self.covered) = (Some((kind, start)), start);
    }

    /// Ends the open statement, if any, with the punctuation before `limit`.
    fn close(&mut self, limit: usize) {
        let Some((kind, start)) = self.open.take() else { return };
        let tail = self.text[self.covered..limit].trim_ascii_end();
        let end = self.covered + tail.len();
        let (gap, text) = (&self.text[self.done..start], &self.text[start..end]);
        self.statements.push(Statement { kind, gap, text, parts: self.parts.drain(..).collect(), tail });
        (self.covered, self.done) = (end, end);
    }

    fn push(&mut self, role: Role, start: usize, end: usize, is_known: bool) {
        let (gap, text) = (&self.text[self.covered..start], &self.text[start..end]);
        self.parts.push(Part { role, gap, text, is_known });
        self.covered = end;
    }

    fn part(&mut self, role: Role, text: &'a str, is_known: bool) {
        let start = offset_in(self.text, text);
        self.push(role, start, start + text.len(), is_known);
    }

    fn key_and_value(&mut self, role: Role, key: &'a str, value: &'a str) {
        let last = if value.is_empty() { key } else { value };
        self.push(role, offset_in(self.text, key), Span::within(self.text, last).end as usize, true);
    }

    fn first_part(&mut self, kind: StatementKind<'a>, role: Role, text: &'a str) {
        self.begin(kind, offset_in(self.text, text));
        self.part(role, text, true);
    }

    fn whole(&mut self, kind: StatementKind<'a>, text: &'a str) {
        self.first_part(kind, Role::Text, text.trim_ascii_end());
    }

    fn has_opcode(&self) -> bool {
        // Operands follow an opcode or one another, so the last part tells.
        matches!(self.open, Some((StatementKind::Instruction, _)))
            && self.parts.last().is_some_and(|part| part.role != Role::Def)
    }

    fn instruction_part(&mut self, role: Role, text: &'a str) {
        match self.open {
            Some((StatementKind::Instruction, _)) => self.part(role, text, true),
            _ => self.first_part(StatementKind::Instruction, role, text),
        }
    }

    /// Adds the words between the last part and `next`, which are the flags that the grammar knows.
    fn flags_before(&mut self, next: &'a str) {
        let mut rest = &self.text[self.covered..offset_in(self.text, next)];
        while let Some(first) = rest.chars().next() {
            rest = skip_blanks(match identifier(rest) {
                Ok((after_word, word)) => {
                    self.instruction_part(Role::Flag, word);
                    after_word
                }
                Err(_) if skip_blanks(rest).len() < rest.len() => rest,
                Err(_) => &rest[first.len_utf8()..],
            });
        }
    }
}

impl<'a> Builder<'a> for TreeBuilder<'a> {
    fn label(&mut self, text: &'a str, block: Numbered<'a>) {
        self.first_part(StatementKind::Label(block), Role::Label, text);
    }

    fn block_attribute(&mut self, key: &'a str, value: &'a str) {
        self.key_and_value(Role::Attribute, key, value);
    }

    fn successors(&mut self, keyword: &'a str) {
        self.first_part(StatementKind::Successors, Role::Keyword, keyword);
    }

    fn successor(&mut self, block: Numbered<'a>, weight: Option<&'a str>) {
        let start = offset_in(self.text, block.number) - "%bb.".len();
        let end = Span::within(self.text, block.name.unwrap_or(block.number)).end as usize;
        self.push(Role::Successor, start, end, true);
        if let Some(weight) = weight {
            self.part(Role::Weight, weight, true);
        }
    }

    fn live_ins(&mut self, keyword: &'a str) {
        self.first_part(StatementKind::LiveIns, Role::Keyword, keyword);
    }

    fn live_in(&mut self, reg: &'a str, lanes: Option<&'a str>) {
        self.part(Role::LiveIn, reg, true);
        if let Some(lanes) = lanes {
            self.part(Role::LaneMask, lanes, true);
        }
    }

    fn operand(
        &mut self,
        text: &'a str,
        _: Option<&'a str>,
        operand: Result<&OperandSyntax<'a>, SyntaxError<'a>>,
    ) {
        if self.has_opcode() {
            self.part(Role::Operand, text, operand.is_ok());
        } else {
            self.instruction_part(Role::Def, text);
        }
    }

    fn other_flag(&mut self, word: &'a str) {
        self.flags_before(word);
        self.instruction_part(Role::Flag, word);
    }

    fn opcode(&mut self, flags: InstrFlags, name: &'a str) {
        if !flags.is_empty() {
            self.flags_before(name);
        }
        self.instruction_part(Role::Opcode, name);
    }

    fn annotation(&mut self, key: &'a str, value: &'a str) {
        self.key_and_value(Role::Annotation, key, value);
    }

    fn mem_operand(&mut self, text: &'a str, access: Result<&MemSyntax<'a>, SyntaxError<'a>>) {
        self.part(Role::MemOperand, text, access.is_ok());
    }

    fn instruction(&mut self, _: &'a str) {}

    fn open_bundle(&mut self, brace: &'a str) {
        self.whole(StatementKind::OpenBundle, brace);
    }

    fn close_bundle(&mut self, brace: &'a str) {
        self.whole(StatementKind::CloseBundle, brace);
    }

    fn comment(&mut self, text: &'a str) {
        self.whole(StatementKind::Comment, text);
    }
}
