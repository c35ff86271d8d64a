//! From one mention to all that name the same thing: definitions, references and highlights.

use lsp_types::DocumentHighlightKind;
use rllc_mir::llvm_ir::IrFunction;
use rllc_mir::syntax::Entity;
use rllc_mir::text::spelling::is_slot;
use serde_json::{Value, json};

use super::mentions::{self, Mention, Role};
use super::open_file::{Cursor, ir_function_at};
use super::piece::Content;

/// A mention, with the index of its piece.
pub(super) type Placed<'f> = (usize, Mention<'f>);

/// The mentions at the cursor. In `%bb.1.loop` the block comes first, and then the IR's name if the cursor is on it.
pub(super) fn mentions_at(cursor: Cursor<'_>) -> Vec<Mention<'_>> {
    let mut all = match cursor.piece.content {
        Content::Function => mentions::in_function(cursor.piece),
        Content::Ir => mentions::in_ir(cursor.piece, cursor.piece.line_at(cursor.offset)),
        Content::Nothing => Vec::new(),
    };
    all.retain(|mention| cursor.touches(mention.span));
    all
}

/// The function of the IR in whose names the cursor is.
pub(super) fn ir_scope(cursor: Cursor<'_>) -> Option<IrFunction<'_>> {
    if Some(cursor.index) == cursor.file.ir_index() {
        ir_function_at(&cursor.file.around.module, cursor.offset)
    } else {
        cursor.file.ir_function(cursor.index)
    }
}

/// Every mention of the same thing as `wanted`, in the order of the file.
pub(super) fn gather<'f>(cursor: Cursor<'f>, wanted: &Mention<'_>) -> Vec<Placed<'f>> {
    let (file, id) = (cursor.file, &*wanted.id);
    let is_global = matches!(wanted.entity, Entity::Global | Entity::Metadata);
    let ir = ir_scope(cursor).filter(|&ir| wanted.entity == Entity::IrValue && is_numbered_alike(ir, id));
    // An escape can spell a name in another way.
    let may_mention = |text: &str| text.contains(id) || text.contains('\\');
    let (mut all, ir_index) = (Vec::new(), file.ir_index());
    for (index, piece) in file.pieces.iter().enumerate() {
        let mut found = Vec::new();
        if Some(index) == ir_index {
            let text = piece.slice(if is_global {
                piece.document
            } else {
                ir.map(IrFunction::span).unwrap_or_default()
            });
            for line in text.lines().filter(|line| may_mention(line)) {
                found.extend(mentions::in_ir(piece, line));
            }
        } else if piece.content == Content::Function {
            let is_of_the_ir = ir.is_some_and(|ir| piece.name() == Some(&ir.machine_name()));
            if index == cursor.index || is_of_the_ir || is_global && may_mention(piece.text()) {
                found = mentions::in_function(piece);
            }
        }
        all.extend(
            found
                .into_iter()
                .filter(|mention| mention.names_the_same(wanted))
                .map(|mention| (index, mention)),
        );
    }
    all
}

/// MIR counts the IR's unnamed values without gaps, and the IR's text may skip numbers.
fn is_numbered_alike(ir: IrFunction<'_>, id: &str) -> bool {
    let in_ir = format!("%{id}");
    !is_slot(id) || (ir.value(id), ir.block(id)) == (ir.operand_value(&in_ir), ir.operand_block(&in_ir))
}

fn gather_at(cursor: Cursor<'_>) -> Vec<Placed<'_>> {
    mentions_at(cursor).first().map_or(Vec::new(), |wanted| gather(cursor, wanted))
}

/// The definitions, or the header's row for a register that has none.
pub(super) fn definitions<'a, 'f>(all: &'a [Placed<'f>]) -> Vec<&'a Placed<'f>> {
    let is_defined = all.iter().any(|(_, mention)| mention.role == Role::Definition);
    all.iter()
        .filter(|(_, mention)| mention.role == if is_defined { Role::Definition } else { Role::Listing })
        .collect()
}

pub(super) fn definition(cursor: Cursor<'_>) -> Value {
    let all = gather_at(cursor);
    definitions(&all).into_iter().map(|(index, mention)| cursor.file.location(*index, mention.span)).collect()
}

pub(super) fn references(cursor: Cursor<'_>, with_definitions: bool) -> Value {
    let all =
        gather_at(cursor).into_iter().filter(|(_, mention)| with_definitions || mention.role == Role::Use);
    all.map(|(index, mention)| cursor.file.location(index, mention.span)).collect()
}

pub(super) fn highlights(cursor: Cursor<'_>) -> Value {
    let mut highlights = Vec::new();
    for (index, mention) in gather_at(cursor) {
        let kind = match mention.role {
            Role::Definition => DocumentHighlightKind::WRITE,
            Role::Listing => DocumentHighlightKind::TEXT,
            Role::Use => DocumentHighlightKind::READ,
        };
        highlights.push(json!({ "range": cursor.file.pieces[index].range(mention.span), "kind": kind }));
    }
    highlights.into()
}
