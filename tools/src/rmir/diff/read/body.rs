//! The fields of a body's statements.

use std::borrow::Cow;

use rllc_mir::syntax::{Body, Entity, Part, Role, Statement, StatementKind, references};
use rllc_mir::text::grammar::lexemes::{numbered, unsigned_value};
use rllc_mir::{RegFlags, Span};

use super::listing::Kind;
use super::writer::{Holes, Text, Writer};
use crate::rmir::diff::report::Aspect;

/// The register flags that passes recompute, such as `killed`. They do not change what is read or written.
const LOOSE_FLAGS: RegFlags = RegFlags::KILL
    .union(RegFlags::DEAD)
    .union(RegFlags::UNDEF)
    .union(RegFlags::RENAMABLE)
    .union(RegFlags::DEBUG);

impl<'a> Writer<'a, '_> {
    pub(super) fn body(&mut self, body: &Body<'a>, is_dump: bool) {
        // A dump writes the brace after the comment that gives an instruction's place in the source.
        let opens_bundle = |statement: &Statement<'_>| match statement.kind {
            StatementKind::Comment => is_dump && statement.text.ends_with(" {"),
            kind => kind == StatementKind::OpenBundle,
        };
        let says_something = |statement: &&Statement<'_>| match statement.kind {
            StatementKind::Comment => opens_bundle(statement),
            kind => kind != StatementKind::LiveIns || statement.parts.len() > 1,
        };
        let mut statements: Vec<&Statement<'a>> = body.statements.iter().filter(says_something).collect();
        // These two may come in either order.
        for at in 1..statements.len() {
            if (statements[at - 1].kind, statements[at].kind)
                == (StatementKind::LiveIns, StatementKind::Successors)
            {
                statements.swap(at - 1, at);
            }
        }
        let source = self.listing.source.text();
        let mut statements = statements.into_iter().peekable();
        while let Some(statement) = statements.next() {
            let brace = statements.next_if(|next| opens_bundle(next) && statement.opcode().is_some());
            let mut span = Span::within(source, statement.text);
            span.end = brace.map_or(span.end, |brace| Span::within(source, brace.text).end);
            let line = &source[span.range()];
            self.statement(Text::plain(line), statement);
            if brace.is_some() {
                self.field(Text::plain(line), &line[line.len() - 1..], Holes::All, Aspect::Code);
            }
            self.end_line(kind_of(statement), statement.opcode().unwrap_or_default(), line, span.start);
        }
    }

    /// Adds a statement's fields to the open line.
    pub(super) fn statement(&mut self, text: Text<'_, 'a>, statement: &Statement<'_>) {
        // Equal branch weights mean the same as none.
        let has_even_weights = statement.has_even_weights(|weight| unsigned_value(text.of(weight)));
        let mut parts = statement.parts.iter().peekable();
        while let Some(part) = parts.next() {
            match part.role {
                Role::Label => self.label(text, part.text),
                Role::Def | Role::Operand => self.operand(text, part),
                Role::Weight if has_even_weights => {}
                Role::Weight => {
                    self.number(text.of(part.text));
                    self.end_field(text.span(part.text), Aspect::Code, RegFlags::empty());
                }
                Role::LiveIn => {
                    let lanes = parts.next_if(|next| next.role == Role::LaneMask);
                    self.spell(text, part.text, Holes::All);
                    if let Some(lanes) = lanes {
                        self.number(text.of(lanes.text));
                    }
                    let span = text.span(part.text).start..text.span(lanes.unwrap_or(part).text).end;
                    self.end_field(span, Aspect::Code, RegFlags::empty());
                }
                Role::Flag => self.field(text, part.text, Holes::All, Aspect::Flags),
                Role::Annotation if part.text.starts_with("debug-") => {
                    self.field(text, part.text, Holes::NoRegisters, Aspect::Debug);
                }
                Role::Annotation | Role::MemOperand => {
                    self.field(text, part.text, Holes::NoRegisters, Aspect::Code)
                }
                _ => self.field(text, part.text, Holes::All, Aspect::Code),
            }
        }
        if statement.kind == StatementKind::LiveIns {
            self.sort_last_fields(statement.parts_with(Role::LiveIn).count());
        }
    }

    fn label(&mut self, text: Text<'_, 'a>, label: &str) {
        let Ok((_, block)) = numbered(&label["bb.".len()..]) else { return };
        let name = self.declare(Entity::Block, block.number);
        self.mention(name, true);
        self.exactly(text.of(&label["bb.".len() + block.number.len()..]));
        self.end_field(text.span(label), Aspect::Code, RegFlags::empty());
    }

    fn operand(&mut self, text: Text<'_, 'a>, part: &Part<'_>) {
        let register = part.text.contains(['%', '$']).then(|| part.register()).flatten();
        let Some(reg) = register.filter(|_| !part.text.starts_with("target-flags")) else {
            let holes = if part.text.starts_with('!') { Holes::NoRegisters } else { Holes::All };
            return self.field(text, part.text, holes, Aspect::Code);
        };
        self.exactly((reg.flags - LOOSE_FLAGS).bits().to_le_bytes());
        let name = match references(reg.name).next() {
            Some(reference) => self.reference(text, reference, Holes::All, reg.flags.contains(RegFlags::DEF)),
            None => {
                self.spell(text, reg.name, Holes::Variables);
                None
            }
        };
        // A class or type belongs to the register, wherever it is written; but a CHECK line must have it.
        let name = name.filter(|_| !text.is_pattern());
        for (index, property) in [reg.class, reg.ty, reg.sub_reg, reg.tied_def].into_iter().enumerate() {
            let Some(property) = property.map(|property| without_blanks(text.of(property))) else { continue };
            let known = name.and_then(|name| self.listing.names[name].class_and_type.get_mut(index));
            if known.is_none_or(|known| *known.get_or_insert_with(|| property.clone()) != property) {
                self.exactly([index as u8]);
                self.exactly(property.as_bytes());
            }
        }
        self.end_field(text.span(part.text), Aspect::Code, reg.flags & LOOSE_FLAGS);
    }

    fn number(&mut self, written: &str) {
        self.exactly(":");
        match unsigned_value(written) {
            Some(value) => self.exactly(value.to_string()),
            None => self.exactly(written),
        }
    }
}

pub(super) fn kind_of(statement: &Statement<'_>) -> (Kind, Aspect) {
    let kind = match statement.kind {
        StatementKind::Label(_) => Kind::Label,
        StatementKind::Successors => Kind::Successors,
        StatementKind::LiveIns => Kind::LiveIns,
        StatementKind::Instruction | StatementKind::Unparsed(_) => Kind::Instruction,
        _ => Kind::Fixed,
    };
    (kind, if statement.is_debug() { Aspect::Debug } else { Aspect::Code })
}

/// A vector type may be spaced in any way.
fn without_blanks(text: &str) -> Cow<'_, str> {
    if text.contains([' ', '\t']) { text.replace([' ', '\t'], "").into() } else { text.into() }
}
