//! A block's label and attributes, and how it ends.

use super::scope::IrKind;
use super::{Read, Scope};
use crate::text::dialect::{Change, listed};
use crate::text::grammar::{self, Numbered};
use crate::text::{keys, spelling};
use crate::{Block, BlockId, Instr, InstrId, Probability};

/// The attributes that are not among [`keys::block_flags`].
const OTHER_ATTRIBUTES: [&str; 6] = [
    "machine-block-address-taken",
    "ir-block-address-taken",
    "align",
    "bbsections",
    "bb_id",
    "call-frame-size",
];

/// Makes the blocks, since the header and earlier lines may refer to later ones.
pub fn declare(scope: &mut Scope<'_>, lines: &[&str]) {
    for line in lines.iter().filter(|line| line.starts_with("bb.")) {
        let Ok((rest, label)) = grammar::label_head(line) else { continue };
        let text = grammar::lexemes::consumed(line, rest);
        let id = scope.function.new_block(None);
        scope.function.set_block_span(id, scope.span(text));
        let outcome = declare_block(scope, id, text, label);
        scope.record(outcome);
    }
}

fn declare_block(scope: &mut Scope<'_>, id: BlockId, text: &str, label: Numbered<'_>) -> Read<()> {
    let number = scope.number(label.number)?;
    if let Some(earlier) = scope.blocks.insert(number, id) {
        let error = scope.error(text, format!("there are two blocks `bb.{number}`"));
        return Err(error.with_related(scope.function.block(earlier).span(), "the first").into());
    }
    if let Some(name) = label.name {
        if name.starts_with('"') {
            scope.function.carried_mut().quotes_block_names = true;
        }
        // After `bb.N.` a name stands bare, even one that an operand would have to quote.
        let quoted = spelling::quoted_if_needed(spelling::unquoted(name).as_bytes());
        scope.scalar_span = scope.span(name);
        scope.function.block_attributes_mut(id).ir_block = Some(scope.ir_name(IrKind::Block, &quoted)?);
    }
    Ok(())
}

pub fn set_attribute(scope: &mut Scope<'_>, block: BlockId, key: &str, value: &str) -> Read<()> {
    let mut attributes = scope.function.block(block).attributes().clone();
    match (key, value) {
        ("%ir-block.", _) => attributes.ir_block = Some(scope.ir_name(IrKind::Block, value)?),
        ("machine-block-address-taken", "") => attributes.machine_address_taken = true,
        ("ir-block-address-taken", _) => match value.strip_prefix("%ir-block.") {
            Some(name) => attributes.ir_address_taken = Some(scope.ir_name(IrKind::Block, name)?),
            None => return scope.fail(key, "expected `%ir-block.` and a block after this"),
        },
        ("align", _) => attributes.align_log2 = scope.alignment_log2(value)?,
        ("bbsections", "0") => {}
        ("bbsections", "Exception" | "Cold") => attributes.section = Some(scope.function.intern(value)),
        ("bbsections", _) => {
            attributes.section = scope.number::<u32>(value).map(|_| Some(scope.function.intern(value)))?
        }
        ("bb_id", _) => {
            let (base, clone) = value.split_once([' ', '.']).unwrap_or((value, "0"));
            attributes.id = Some((scope.number(base)?, scope.number(clone.trim_ascii())?));
        }
        ("call-frame-size", _) => attributes.call_frame_size = scope.number(value)?,
        ("address-taken", _) => {
            let error = scope.error(key, "`address-taken` is the syntax of LLVM 15 and older");
            let advice = "write `machine-block-address-taken` or `ir-block-address-taken %ir-block.NAME`";
            return Err(error.with_help(advice).into());
        }
        _ => {
            let flags = keys::block_flags(&mut attributes);
            let known: Vec<_> = flags.iter().map(|(name, _)| *name).chain(OTHER_ATTRIBUTES).collect();
            if known.contains(&key) && !value.is_empty() {
                return scope.fail(value, format!("the block attribute `{key}` takes no value"));
            } else if let Some((_, flag)) = flags.into_iter().find(|(name, _)| *name == key) {
                *flag = true;
            } else {
                let listed =
                    listed(|row| if let Change::BlockAttribute(name) = row { Some(name) } else { None });
                scope.carry_word(key, "block attribute", known, listed)?;
                let earlier = attributes.carried.map(|name| format!("{}, ", scope.function.text(name)));
                let gap = if value.is_empty() || value.starts_with('(') { "" } else { " " };
                let text = format!("{}{key}{gap}{}", earlier.unwrap_or_default(), scope.renumbered(value));
                attributes.carried = Some(scope.function.intern(&text));
            }
        }
    }
    *scope.function.block_attributes_mut(block) = attributes;
    Ok(())
}

/// Gives a block the successors that it does not state, and evens out their probabilities.
pub fn finish(scope: &mut Scope<'_>, id: BlockId, has_successors: bool) {
    if !has_successors {
        for successor in scope.function.block(id).implied_successors() {
            scope.function.add_successor(id, successor, Probability::UNKNOWN);
        }
    }
    scope.function.normalize_probabilities(id);
    if scope.file.allows_unknown() {
        settle_unknown_ending(scope, id, has_successors);
    }
}

/// Whether nothing says if this is a terminator.
fn has_unknown_opcode(instr: Instr<'_>) -> bool {
    let mut generic = listed(|row| if let Change::GenericOpcode(name) = row { Some(name) } else { None });
    instr.opaque().is_some_and(|opaque| opaque.known.is_none())
        && !generic.any(|name| name == instr.written_name())
}

/// The unknown opcodes at a block's end that must be terminators: those that name a block or follow a
/// terminator, and the last one if the block does not just fall through.
fn unknown_terminators(block: Block<'_>) -> Vec<InstrId> {
    let may_end = |instr: &Instr<'_>| instr.is_terminator() || instr.is_debug() || has_unknown_opcode(*instr);
    let ending: Vec<Instr<'_>> = block.bundles().rev().take_while(may_end).collect();
    let falls_through = block.next().is_some_and(|next| block.successors() == [next.id()]);
    let (mut found, mut has_started) = (Vec::new(), false);
    for instr in ending.into_iter().rev() {
        has_started |= instr.is_terminator()
            || instr.operands().iter().any(|operand| operand.block().is_some())
            || !falls_through && block.last_non_debug() == Some(instr);
        if has_started && has_unknown_opcode(instr) {
            found.push(instr.id());
        }
    }
    found
}

fn settle_unknown_ending(scope: &mut Scope<'_>, id: BlockId, has_successors: bool) {
    for terminator in unknown_terminators(scope.function.block(id)) {
        scope.function.make_terminator(terminator);
    }
    let block = scope.function.block(id);
    let Some(last) = block.last_non_debug().filter(|&last| !has_successors && has_unknown_opcode(last))
    else {
        return;
    };
    let (span, has_next) = (last.span(), block.next().is_some());
    let carried = scope.function.carried_mut();
    carried.guessed_successors.insert(id);
    if has_next {
        let cause = "its block lists no successors, and control may or may not pass this unknown opcode";
        carried.obscurity.get_or_insert((span, cause));
    }
}
