//! Renaming. A rename that could change what the file means, or that llc could not read, is refused with the cause.

use lsp_server::ResponseError;
use lsp_types::TextEdit;
use rllc_mir::Span;
use rllc_mir::syntax::{Entity, flow_tokens};
use rllc_mir::text::grammar::lexemes::{is_identifier, register_name};
use rllc_mir::text::spelling::{is_slot, quoted_if_needed};
use serde_json::{Value, json};

use super::mentions::{Mention, Role};
use super::navigation::{Placed, gather, ir_scope, mentions_at};
use super::open_file::Cursor;
use super::piece::{Content, Piece};
use super::transport::{Answer, failed};

/// After a `%` and before a dot, these words do not name a register.
pub(super) const PREFIX_WORDS: [&str; 8] =
    ["bb", "stack", "fixed-stack", "const", "jump-table", "ir", "ir-block", "subreg"];

pub(super) fn prepare(cursor: Cursor<'_>) -> Value {
    let Some(old) = mentions_at(cursor).pop().filter(|old| old.entity != Entity::Metadata) else {
        return Value::Null;
    };
    // The range must hold the cursor, which may be on the prefix.
    let shown = Span { start: old.span.start, end: old.id_span.end.max(cursor.offset) };
    json!({ "range": cursor.piece.range(shown), "placeholder": cursor.piece.slice(shown) })
}

pub(super) fn rename(cursor: Cursor<'_>, typed: &str) -> Answer {
    let old = mentions_at(cursor).pop().ok_or_else(|| failed("there is nothing here to rename"))?;
    let new = without_prefix(old.entity, typed.trim());
    check_spelling(&old, new)?;
    let number = new.parse::<u32>().map(|number| number.to_string());
    let new = Mention { id: number.map_or(new.into(), Into::into), ..old.clone() };
    if new.id == old.id {
        return Ok(cursor.file.workspace_edit(&[]));
    }
    if !gather(cursor, &new).is_empty() {
        return Err(failed(&format!("`{}{}` is in use already", new.entity.prefix(), new.id)));
    }
    check_hidden_mentions(cursor, &old)?;
    let mut all = gather(cursor, &old);
    let mut edits = Vec::new();
    if old.entity == Entity::VirtReg && !is_slot(&new.id) {
        edits = unlist(cursor.piece, &all)?;
        all.retain(|(_, mention)| mention.role != Role::Listing);
    }
    for (index, mention) in all {
        edits.push(cursor.file.pieces[index].edit(mention.id_span, &new.id));
    }
    edits.sort_by_key(|edit| edit.range.start);
    Ok(cursor.file.workspace_edit(&edits))
}

/// The user may type the new name with its prefix, or without.
fn without_prefix(entity: Entity, typed: &str) -> &str {
    let others: &[&str] = match entity {
        Entity::Block => &["bb."],
        Entity::IrValue => &["%ir-block.", "%"],
        _ => &[],
    };
    [entity.prefix()].iter().chain(others).find_map(|prefix| typed.strip_prefix(prefix)).unwrap_or(typed)
}

fn check_spelling(old: &Mention<'_>, new: &str) -> Result<(), ResponseError> {
    let is_number = is_slot(new) && new.parse::<u32>().is_ok();
    let is_name =
        is_identifier(new) && new.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    let is_register_name =
        is_name && matches!(register_name(new), Ok(("", _))) && !PREFIX_WORDS.contains(&new);
    let cause = match old.entity {
        Entity::Metadata => "metadata cannot be renamed",
        Entity::VirtReg if is_number || is_register_name => return Ok(()),
        Entity::VirtReg => {
            "a virtual register takes a number, or a name of ASCII letters, digits, `_` and `-` that is no keyword"
        }
        Entity::IrValue | Entity::Global if is_slot(&old.id) => {
            "the IR numbers its unnamed values in order, so naming this one would change the others"
        }
        Entity::Global if old.id.starts_with("llvm.") || new.starts_with("llvm.") => {
            "names that start with `llvm.` are LLVM's own"
        }
        Entity::IrValue | Entity::Global if is_name => return Ok(()),
        Entity::IrValue | Entity::Global => {
            "the name must start with an ASCII letter or `_`, and may go on with digits, `.`, `$` and `-`"
        }
        _ if is_number => return Ok(()),
        Entity::Block | Entity::Stack => {
            "this takes a number; a name after the number is that of a block or an `alloca` of the IR"
        }
        _ => "this takes a number",
    };
    Err(failed(cause))
}

/// Refuses a name that the file may also mention where, or in a way that, we do not follow.
fn check_hidden_mentions(cursor: Cursor<'_>, old: &Mention<'_>) -> Result<(), ResponseError> {
    let (file, id) = (cursor.file, &quoted_if_needed(old.id.as_bytes()));
    let ir_text = file.around.module.text();
    let is_of_the_ir = matches!(old.entity, Entity::IrValue | Entity::Global);
    for (index, piece) in file.pieces.iter().enumerate() {
        let has_other_body =
            piece.content == Content::Function && piece.body.is_none() && piece.text().contains("bb.");
        if has_other_body && (is_of_the_ir || index == cursor.index) {
            return Err(failed("a function's body is not written as `body: |`; format the file first"));
        }
    }
    if old.entity == Entity::Global && ir_text.contains(&format!("${id} = comdat")) {
        return Err(failed("a comdat has the same name, and may depend on that"));
    }
    if old.entity == Entity::IrValue {
        let ir = ir_scope(cursor).ok_or_else(|| failed("this is in no named function of the embedded IR"))?;
        if ir_text.contains(&format!("%{id} = type ")) {
            return Err(failed("a type of the IR has this name"));
        }
        if !ir.has_value(id) && !ir.has_block(id) {
            return Err(failed("the function has no such value or block in the IR"));
        }
        let names_it = |text: &str| {
            let mut arguments = text.split("blockaddress(").skip(1).filter_map(|rest| rest.split(')').next());
            arguments.any(|arguments| arguments.trim_end().ends_with(id))
        };
        if ir.has_block(id) && file.pieces.iter().any(|piece| names_it(piece.text())) {
            return Err(failed("a `blockaddress` may name this block from outside its function"));
        }
    }
    Ok(())
}

/// The header lists only numbered registers. So a register that gets a name loses its row, and the body states its class.
fn unlist(piece: &Piece, all: &[Placed<'_>]) -> Result<Vec<TextEdit>, ResponseError> {
    let (mut edits, mut in_body, mut listed_class) = (Vec::new(), Vec::new(), None);
    let entries = piece.entries();
    let holds =
        |text: &str, mention: &Mention<'_>| piece.span(text).range().contains(&(mention.span.start as usize));
    for (_, mention) in all {
        if piece.is_in_body(mention.span.start) {
            in_body.push(mention);
        } else if mention.role == Role::Listing {
            let rows =
                entries.iter().filter(|entry| entry.key == "registers").flat_map(|entry| entry.items());
            let row = rows.into_iter().find(|row| holds(row, mention)).filter(|row| has_only_a_class(row));
            let row = row.ok_or_else(|| {
                failed("a named register cannot be in `registers`, and this one's row cannot be left out")
            })?;
            edits.push(piece.edit(piece.span(row), ""));
            listed_class = mention.class;
        } else if entries.iter().any(|entry| entry.key == "liveins" && holds(entry.text, mention)) {
            return Err(failed(
                "the header's `liveins` has this register, and llc takes only a number there",
            ));
        }
    }
    let first = in_body.iter().find(|mention| mention.role == Role::Definition).or(in_body.first());
    if let Some((first, class)) =
        first.zip(listed_class).filter(|_| in_body.iter().all(|mention| mention.class.is_none()))
    {
        let after = &piece.text()[first.span.end as usize..];
        let index = after.strip_prefix('.').and_then(|index| register_name(index).ok());
        let end = first.span.end + index.map_or(0, |(_, name)| name.len() as u32 + 1);
        edits.push(piece.edit(Span { start: end, end }, &format!(":{class}")));
    }
    Ok(edits)
}

/// Whether a row of `registers` has no preferred register and no flags.
fn has_only_a_class(row: &str) -> bool {
    let is_value =
        |token: &&str| !token.ends_with(':') && !["-", "{", "}", "[", "]", ",", "''", "\"\""].contains(token);
    flow_tokens(row).filter(|token| !token.starts_with('#')).filter(is_value).count() <= 2
}
