//! What may be typed at the cursor, and which operand the cursor is in.

use std::sync::Arc;

use lsp_types::CompletionItemKind;
use rllc_mir::facts::{OpcodeFlags, TargetFacts};
use rllc_mir::subtarget::Subtarget;
use rllc_mir::syntax::Entity;
use rllc_mir::text::documents::{indentation, offset_in};
use rllc_mir::text::grammar::MI_FLAGS;
use rllc_mir::text::grammar::operand::REGISTER_FLAGS;
use rllc_mir::{RegClassId, RegFlags, Span};
use rllc_targets::TARGETS;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::mentions::{self, Role};
use super::open_file::Cursor;
use super::piece::Content;
use super::tokens::{Kind, Line, Stage};
use crate::rmir::opcode::operand_labels;

/// With more candidates than this, the editor is told to ask again as the user types on.
const MOST_OFFERS: usize = 300;

/// The candidates for one word.
struct Offers<'f> {
    cursor: Cursor<'f>,
    subtarget: Option<Arc<Subtarget>>,
    /// What is typed of the word so far.
    typed: &'f str,
    found: Vec<(String, CompletionItemKind, String)>,
}

pub(super) fn complete(cursor: Cursor<'_>) -> Value {
    let before = text_before(cursor);
    let start = before.trim_end_matches(|it: char| it.is_ascii_alphanumeric() || "_-.$%@".contains(it)).len();
    let (context, typed) = before.split_at(start);
    let mut offers =
        Offers { cursor, subtarget: cursor.file.subtarget(cursor.index), typed, found: Vec::new() };
    let key_indent = indentation(cursor.piece.slice(cursor.piece.document));
    if cursor.piece.is_in_body(cursor.offset) && indentation(before) > key_indent {
        offers.in_body(context);
    } else if cursor.piece.content != Content::Ir && !before.contains('#') {
        offers.in_header(context, key_indent);
    }
    let Offers { typed, mut found, .. } = offers;
    let is_incomplete = found.len() > MOST_OFFERS;
    if is_incomplete {
        found.sort_by_key(|(label, ..)| label.len());
        found.truncate(MOST_OFFERS);
    }
    let (span, mut items) =
        (Span { start: cursor.offset - typed.len() as u32, end: cursor.offset }, Vec::new());
    for (label, kind, detail) in found {
        items.push(json!({ "label": label, "kind": kind, "detail": detail, "textEdit": cursor.piece.edit(span, &label) }));
    }
    json!({ "isIncomplete": is_incomplete, "items": items })
}

pub(super) fn signature(cursor: Cursor<'_>) -> Option<Value> {
    let subtarget = cursor.file.subtarget(cursor.index).filter(|_| cursor.piece.is_in_body(cursor.offset))?;
    let line = Line::scan(text_before(cursor));
    let name = opcode_of(cursor, &line).filter(|_| !ends_in_comment(&line))?;
    let opcode = subtarget.facts().find_opcode(name)?;
    let mut labels = operand_labels(&subtarget, opcode);
    let (description, declared) = (subtarget.facts().opcode(opcode), labels.len());
    let is_declared = line.position < declared
        && !line.flags.contains(RegFlags::IMPLICIT)
        && line.stage != Stage::MemOperands;
    // The protocol has no way to mark no parameter.
    if !is_declared || description.flags().contains(OpcodeFlags::VARIADIC) {
        labels.push("...".to_owned());
    }
    let (defs, uses) = labels.split_at(description.num_defs().min(declared));
    let label =
        format!("{}{}{name} {}", defs.join(", "), if defs.is_empty() { "" } else { " = " }, uses.join(", "));
    let parameters: Value = labels.iter().map(|label| json!({ "label": label })).collect();
    let active = if is_declared { line.position } else { declared };
    Some(
        json!({ "signatures": [{ "label": label.trim_end(), "parameters": parameters }], "activeSignature": 0, "activeParameter": active }),
    )
}

fn text_before(cursor: Cursor<'_>) -> &str {
    let line = cursor.piece.line_at(cursor.offset);
    &line[..cursor.offset as usize - offset_in(cursor.piece.text(), line)]
}

fn ends_in_comment(line: &Line<'_>) -> bool {
    line.tokens.last().is_some_and(|last| {
        last.kind == Kind::Comment && !(last.text.starts_with("/*") && last.text.ends_with("*/"))
    })
}

/// The opcode of the instruction, which stands after the cursor if that is in a definition.
fn opcode_of<'f>(cursor: Cursor<'f>, before: &Line<'f>) -> Option<&'f str> {
    let tokens = Line::scan(cursor.piece.line_at(cursor.offset)).tokens;
    let mut opcodes = tokens.iter().filter(|token| token.kind == Kind::Opcode);
    let found = match before.stage {
        Stage::BeforeOpcode => opcodes.find(|token| cursor.piece.span(token.text).start >= cursor.offset),
        Stage::Operands | Stage::MemOperands => {
            opcodes.rfind(|token| cursor.piece.span(token.text).start < cursor.offset)
        }
        _ => None,
    };
    found.map(|token| token.text)
}

impl<'f> Offers<'f> {
    fn facts(&self) -> Option<&'static TargetFacts> {
        self.subtarget.as_ref().map(|subtarget| subtarget.facts())
    }

    fn is_wanted(&self, label: &str) -> bool {
        label.get(..self.typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(self.typed))
    }

    fn offer(&mut self, label: &str, kind: CompletionItemKind, detail: &str) {
        if self.is_wanted(label) {
            self.found.push((label.to_owned(), kind, detail.to_owned()));
        }
    }

    fn in_body(&mut self, context: &'f str) {
        let line = Line::scan(context);
        if ends_in_comment(&line) {
            return;
        }
        let is_declared = line.open_brackets == 0
            && !line.flags.contains(RegFlags::IMPLICIT)
            && line.stage != Stage::MemOperands;
        let opcode = opcode_of(self.cursor, &line)
            .filter(|_| is_declared)
            .and_then(|name| self.facts()?.find_opcode(name));
        let wanted = opcode.and_then(|opcode| self.subtarget.as_ref()?.operand_class(opcode, line.position));
        let follows = |kind| {
            let last = line.tokens.last().filter(|last| last.kind == kind);
            last.is_some_and(|last| context.strip_suffix(':').is_some_and(|start| start.ends_with(last.text)))
        };
        if follows(Kind::Reference(Entity::VirtReg)) {
            return self.classes(wanted);
        } else if follows(Kind::SubRegIndex) {
            return self.classes(None);
        }
        match (line.stage, self.typed.split_once('.')) {
            (Stage::Label, _) => {}
            (Stage::Successors, _) => self.names(&[Entity::Block], None),
            (Stage::LiveIns, _) => self.phys_regs(None),
            (_, Some((register, _))) if names_a_register(register) => self.sub_reg_indices(register),
            (Stage::BeforeOpcode, _) if !self.typed.starts_with(['%', '$']) => {
                self.opcodes(line.tokens.is_empty())
            }
            (Stage::MemOperands, _) => {
                self.names(&[Entity::Stack, Entity::FixedStack, Entity::IrValue], None);
                self.globals();
            }
            _ => self.operands(wanted),
        }
    }

    fn opcodes(&mut self, starts_the_line: bool) {
        if starts_the_line {
            self.offer("successors:", CompletionItemKind::KEYWORD, "");
            self.offer("liveins:", CompletionItemKind::KEYWORD, "");
        }
        for (flag, _) in MI_FLAGS {
            self.offer(flag, CompletionItemKind::KEYWORD, "");
        }
        let Some(subtarget) = self.subtarget.clone() else { return };
        for opcode in subtarget.facts().opcodes() {
            let name = subtarget.facts().opcode_name(opcode);
            if self.is_wanted(name) {
                // Tens of thousands may match the first letter, and most of those are cut off.
                let is_few = self.found.len() < MOST_OFFERS;
                let detail =
                    if is_few { operand_labels(&subtarget, opcode).join(", ") } else { String::new() };
                self.offer(name, CompletionItemKind::FUNCTION, &detail);
            }
        }
    }

    fn operands(&mut self, wanted: Option<RegClassId>) {
        let others = [
            Entity::VirtReg,
            Entity::Block,
            Entity::Stack,
            Entity::FixedStack,
            Entity::Constant,
            Entity::JumpTable,
        ];
        // A stack object may stand for a register until the frame is laid out.
        let for_a_register = [Entity::VirtReg, Entity::Stack, Entity::FixedStack];
        self.names(if wanted.is_some() { &for_a_register } else { &others }, wanted);
        if wanted.is_some() || self.typed.starts_with('$') {
            self.phys_regs(wanted);
        }
        self.globals();
        if !self.typed.is_empty() {
            for (flag, _) in REGISTER_FLAGS {
                self.offer(flag, CompletionItemKind::KEYWORD, "");
            }
            for mask in self.facts().into_iter().flat_map(TargetFacts::mask_names) {
                self.offer(mask, CompletionItemKind::CONSTANT, "register mask");
            }
        }
    }

    /// What the function defines, and of its virtual registers those that fit a class.
    fn names(&mut self, entities: &[Entity], wanted: Option<RegClassId>) {
        let (cursor, facts) = (self.cursor, self.facts());
        let all = mentions::in_function(cursor.piece);
        let mut classes = FxHashMap::default();
        for mention in all.iter().filter(|mention| mention.class.is_some()) {
            classes.entry(&mention.id).or_insert(mention.class.unwrap_or_default());
        }
        let mut seen = FxHashSet::default();
        for mention in &all {
            let is_offered = mention.role != Role::Use
                && entities.contains(&mention.entity)
                && !cursor.touches(mention.span);
            if !is_offered || !seen.insert((mention.entity, &mention.id)) {
                continue;
            }
            let class = classes.get(&mention.id).filter(|_| mention.entity == Entity::VirtReg).unwrap_or(&"");
            let fits = facts
                .zip(wanted)
                .and_then(|(facts, wanted)| Some(facts.is_subclass(facts.find_class(class)?, wanted)));
            if fits != Some(false) {
                self.offer(
                    &[mention.entity.prefix(), &mention.id].concat(),
                    CompletionItemKind::VARIABLE,
                    class,
                );
            }
        }
        let in_ir = cursor.file.ir_index().zip(cursor.file.ir_function(cursor.index));
        if let Some((index, ir)) = in_ir.filter(|_| entities.contains(&Entity::IrValue)) {
            let piece = &cursor.file.pieces[index];
            for mention in mentions::in_ir(piece, piece.slice(ir.span())) {
                let name = piece.slice(mention.id_span);
                if mention.entity == Entity::IrValue && mention.role == Role::Definition && ir.has_value(name)
                {
                    self.offer(&format!("%ir.{name}"), CompletionItemKind::VARIABLE, "");
                }
            }
        }
    }

    fn globals(&mut self) {
        if !self.typed.starts_with('@') {
            return;
        }
        let file = self.cursor.file;
        let Some(piece) = file.ir_index().map(|index| &file.pieces[index]) else {
            for name in file.pieces.iter().filter_map(|piece| piece.name()) {
                self.offer(
                    &format!("@{}", rllc_mir::text::spelling::quoted_if_needed(name.as_bytes())),
                    CompletionItemKind::FUNCTION,
                    "",
                );
            }
            return;
        };
        let may_define = |line: &&str| line.trim_ascii_start().starts_with(['@', 'd']);
        for line in piece.slice(piece.document).lines().filter(may_define) {
            for mention in mentions::in_ir(piece, line) {
                if mention.entity == Entity::Global && mention.role == Role::Definition {
                    self.offer(piece.slice(mention.span), CompletionItemKind::CONSTANT, "");
                }
            }
        }
    }

    fn phys_regs(&mut self, wanted: Option<RegClassId>) {
        let Some(facts) = self.facts() else { return };
        let regs = wanted.map_or_else(|| facts.regs().collect(), |class| facts.class_members(class).to_vec());
        for reg in regs.into_iter().filter(|&reg| !facts.reg_is_artificial(reg)) {
            self.offer(&format!("${}", facts.reg_name(reg)), CompletionItemKind::VARIABLE, "");
        }
        self.offer("$noreg", CompletionItemKind::VARIABLE, "");
    }

    fn classes(&mut self, wanted: Option<RegClassId>) {
        let Some(facts) = self.facts() else { return };
        for class in facts.classes().filter(|&class| facts.class_is_allocatable(class)) {
            if wanted.is_none_or(|wanted| facts.is_subclass(class, wanted)) {
                self.offer(facts.class_name(class), CompletionItemKind::CLASS, "");
            }
        }
        for bank in facts.banks().filter(|_| wanted.is_none()) {
            self.offer(facts.bank_name(bank), CompletionItemKind::CLASS, "register bank");
        }
    }

    /// After `%subreg.` any index will do, and after a register those that its class has.
    fn sub_reg_indices(&mut self, register: &str) {
        let Some(facts) = self.facts() else { return };
        let all = mentions::in_function(self.cursor.piece);
        let own =
            all.iter().filter(|mention| mention.entity == Entity::VirtReg && mention.id == register[1..]);
        let class = own.filter_map(|mention| facts.find_class(mention.class?)).next();
        self.typed = &self.typed[register.len() + 1..];
        for index in facts.sub_reg_indices() {
            if class.is_none_or(|class| facts.subclass_with_sub_reg(class, index) == Some(class)) {
                self.offer(facts.sub_reg_index_name(index), CompletionItemKind::ENUM_MEMBER, "");
            }
        }
    }

    fn in_header(&mut self, context: &str, key_indent: usize) {
        let (cursor, piece) = (self.cursor, self.cursor.piece);
        let entries = if piece.content == Content::Function { piece.entries() } else { Vec::new() };
        let is_nested = indentation(context) > key_indent || !context.trim().is_empty();
        let above = entries.iter().rfind(|entry| piece.span(entry.text).start < cursor.offset);
        let parent = above.filter(|_| is_nested).map_or("", |entry| entry.key);
        // All targets have the same keys, except below `machineFunctionInfo`.
        let common = (parent != "machineFunctionInfo").then(|| TARGETS[0].0.built_in_facts());
        let Some(facts) = self.facts().or(common) else { return };
        if let Some(key) = context.trim_end_matches([' ', '\'', '"']).strip_suffix(':') {
            let key = key.rsplit([' ', '{', ',']).next().unwrap_or_default();
            let default =
                facts.header_key(if key == parent { "" } else { parent }, key).and_then(|key| key.default);
            if key == "class" {
                return self.classes(None);
            } else if matches!(default, Some("true" | "false"))
                || ["isSSA", "noPhis", "noVRegs", "hasFakeUses"].contains(&key)
            {
                self.offer("true", CompletionItemKind::VALUE, "");
                self.offer("false", CompletionItemKind::VALUE, "");
            }
        } else if !self.typed.starts_with(['$', '%']) {
            let is_present = |name| {
                entries.iter().any(|entry| entry.key == name && !cursor.touches(piece.span(entry.key)))
            };
            for key in
                facts.header_keys().filter(|key| key.parent == parent && (is_nested || !is_present(key.name)))
            {
                self.offer(key.name, CompletionItemKind::PROPERTY, key.default.unwrap_or_default());
            }
        }
        if self.typed.starts_with('$') {
            self.phys_regs(None);
        } else if self.typed.starts_with('%') {
            self.names(&[Entity::VirtReg, Entity::Block, Entity::Stack], None);
        }
    }
}

/// Whether a word before a dot is followed by a sub-register index.
fn names_a_register(word: &str) -> bool {
    word.strip_prefix('%')
        .is_some_and(|name| name == "subreg" || !super::rename::PREFIX_WORDS.contains(&name))
}
