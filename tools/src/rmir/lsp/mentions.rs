//! Every place where a text names a register, a block, a table's entry or a part of the IR. It needs no target.

use std::borrow::Cow;

use rllc_mir::Span;
use rllc_mir::llvm_ir::Tokens;
use rllc_mir::syntax::{Entity, Entry, flow_tokens, references};
use rllc_mir::text::documents::{is_comment_in_ir, lines};
use rllc_mir::text::spelling::{is_slot, unquoted};
use rllc_mir::text::yaml::integer;

use super::piece::Piece;
use super::tokens::{Kind, Line};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Definition,
    /// A row of the header's `registers`.
    Listing,
    Use,
}

#[derive(Clone)]
pub(super) struct Mention<'a> {
    /// The IR's blocks share their names with its values, so both count as [`Entity::IrValue`].
    pub(super) entity: Entity,
    /// The same for all spellings of one number or name.
    pub(super) id: Cow<'a, str>,
    pub(super) role: Role,
    pub(super) span: Span,
    /// What a rename replaces.
    pub(super) id_span: Span,
    /// The class and the type that a register is given here.
    pub(super) class: Option<&'a str>,
    pub(super) ty: Option<&'a str>,
}

impl Mention<'_> {
    pub(super) fn names_the_same(&self, other: &Mention<'_>) -> bool {
        self.entity == other.entity && self.id == other.id
    }
}

struct Collector<'a> {
    piece: &'a Piece,
    found: Vec<Mention<'a>>,
}

/// The mentions in a function's piece. Comments, and so CHECK lines, hold none.
pub(super) fn in_function(piece: &Piece) -> Vec<Mention<'_>> {
    let mut all = Collector { piece, found: Vec::new() };
    if let Some((name, span)) = &piece.name {
        all.add_name(Entity::Global, name.into(), *span, Role::Definition);
    }
    for entry in piece.entries().iter().filter(|entry| entry.key != "name") {
        all.header_entry(entry);
    }
    for line in lines(piece.slice(piece.body.unwrap_or_default())) {
        all.body_line(line);
    }
    all.found
}

/// The mentions in some whole lines of the IR.
pub(super) fn in_ir<'a>(piece: &'a Piece, text: &'a str) -> Vec<Mention<'a>> {
    let mut all = Collector { piece, found: Vec::new() };
    for line in lines(text).filter(|line| !is_comment_in_ir(line)) {
        all.ir_line(line);
    }
    all.found
}

impl<'a> Collector<'a> {
    fn add(&mut self, entity: Entity, text: &'a str, id: &'a str, role: Role) {
        let (span, id_span) = (self.piece.span(text), self.piece.span(id));
        let same_id = match unquoted(id) {
            _ if is_slot(id) => id[id.len() - id.trim_start_matches('0').len().max(1)..].into(),
            // `@"1"` is not `@1`.
            name if is_slot(&name) => id.into(),
            name => name,
        };
        let entity = if entity == Entity::IrBlock { Entity::IrValue } else { entity };
        self.found.push(Mention { entity, id: same_id, role, span, id_span, class: None, ty: None });
        // The name in `%bb.1.loop` or `%stack.0.x` is the IR's.
        let name = self.piece.slice(Span { start: id_span.end, end: span.end }).strip_prefix('.');
        if let Some(name) = name.filter(|name| !name.is_empty()) {
            self.add(Entity::IrValue, name, name, Role::Use);
        }
    }

    /// A number or a name that is a whole scalar of YAML.
    fn add_name(&mut self, entity: Entity, id: Cow<'a, str>, span: Span, role: Role) {
        if !id.is_empty() {
            self.found.push(Mention { entity, id, role, span, id_span: span, class: None, ty: None });
        }
    }

    fn body_line(&mut self, line: &'a str) {
        let mut register = None;
        for token in Line::scan(line).tokens {
            match (token.kind, register) {
                (Kind::Reference(entity), _) => {
                    register = (entity == Entity::VirtReg).then_some(self.found.len());
                    self.add(
                        entity,
                        token.text,
                        token.id,
                        if token.is_definition { Role::Definition } else { Role::Use },
                    );
                }
                (Kind::Class, Some(at)) => self.found[at].class = Some(token.text),
                (Kind::Type, Some(at)) => self.found[at].ty = Some(token.text),
                (Kind::SubRegIndex, _) => {}
                _ => register = None,
            }
        }
    }

    /// Goes by YAML's tokens, which a half-typed header has too.
    fn header_entry(&mut self, entry: &Entry<'a>) {
        let listed =
            [Entity::VirtReg, Entity::Stack, Entity::FixedStack, Entity::Constant, Entity::JumpTable];
        let listed = listed.into_iter().find(|entity| entity.header_key() == Some(entry.key));
        let (mut key, mut previous) = ("", "");
        let (mut row, mut row_class) = (None, None);
        for token in flow_tokens(entry.value).filter(|token| !token.starts_with('#')) {
            let value = without_quotes(token);
            if let Some(word) = token.strip_suffix(':') {
                key = if word.is_empty() { previous } else { word };
                continue;
            }
            let span = self.piece.span(value);
            match (entry.key, std::mem::take(&mut key), listed.zip(integer(value))) {
                _ if matches!(token, "{" | "-") => (row, row_class) = (None, None),
                (_, "id", Some((entity, number))) => {
                    row = Some(self.found.len());
                    let role = if entity == Entity::VirtReg { Role::Listing } else { Role::Definition };
                    self.add_name(entity, number.to_string().into(), span, role);
                }
                ("registers", "class", _) => row_class = Some(value),
                ("stack", "name", _) => self.add_name(Entity::IrValue, value.into(), span, Role::Use),
                ("calledGlobals", "callee", _) => {
                    self.add_name(Entity::Global, value.into(), span, Role::Use)
                }
                _ => {
                    for found in references(value) {
                        let defines =
                            entry.key == "machineMetadataNodes" && found.text.as_ptr() == value.as_ptr();
                        self.add(
                            found.entity,
                            found.text,
                            found.id,
                            if defines { Role::Definition } else { Role::Use },
                        );
                    }
                }
            }
            if let Some(at) = row {
                self.found[at].class = row_class;
            }
            previous = value;
        }
    }

    fn ir_line(&mut self, line: &'a str) {
        let mut tokens = Tokens::new(line);
        let first = tokens.peek();
        let is_signature = matches!(first, "define" | "declare");
        while let Some(token) = tokens.next() {
            let next = tokens.peek();
            let (entity, id, defines) = match token.split_at_checked(1) {
                _ if next == ":" && token.as_ptr() == first.as_ptr() => (Entity::IrValue, token, true),
                Some(("%", id)) => {
                    (Entity::IrValue, id, next == "=" || is_signature && matches!(next, "," | ")" | ""))
                }
                Some(("@", id)) => (Entity::Global, id, next == "=" || is_signature && next == "("),
                Some(("!", id)) if is_slot(id) => (Entity::Metadata, id, next == "="),
                _ => continue,
            };
            if !id.is_empty() {
                self.add(entity, token, id, if defines { Role::Definition } else { Role::Use });
            }
        }
    }
}

fn without_quotes(token: &str) -> &str {
    ['\'', '"'].into_iter().find_map(|quote| token.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(token)
}
