//! Memory operands on the direct path.

use super::Scope;
use crate::text::grammar::lexemes::{consumed, digits, identifier, printed_number};
use crate::text::grammar::memory::{MEMORY_FLAGS, MemSyntax, mem_operand};
use crate::text::read::scope::IrKind;
use crate::{LowLevelType, MemFlags, MemOperand, MemPointer};

/// Reads what follows `::`, and says whether it has the printer's own spelling.
#[inline(never)]
pub(super) fn accesses(
    scope: &mut Scope<'_>,
    mut text: &str,
    accesses: &mut Vec<MemOperand>,
) -> Option<bool> {
    let mut is_as_printed = true;
    loop {
        let (rest, access) = match plain_access(scope, text) {
            Some(found) => found,
            None => other_access(scope, text, &mut is_as_printed)?,
        };
        accesses.push(access);
        if rest.is_empty() {
            return Some(is_as_printed);
        }
        text = rest.strip_prefix(", ")?;
    }
}

/// A load or a store of a scalar, with at most flags, a value of the IR, an alignment and a `!tbaa`.
#[inline(always)]
fn plain_access<'a>(scope: &mut Scope<'_>, text: &'a str) -> Option<(&'a str, MemOperand)> {
    const MOST_BITS: u64 = 1 << 16;
    let (mut rest, mut access) = (text.strip_prefix('(')?, MemOperand::default());
    for (word, flag) in MEMORY_FLAGS {
        if let Some(after) = rest.strip_prefix(word) {
            (rest, access.flags) = (after.strip_prefix(' ')?, access.flags | flag);
        }
    }
    let (size, kind) = match rest.strip_prefix("load (s") {
        Some(size) => (size, MemFlags::LOAD),
        None => (rest.strip_prefix("store (s")?, MemFlags::STORE),
    };
    let (after, bits) =
        printed_number(size).filter(|(_, bits)| bits.is_power_of_two() && (8..=MOST_BITS).contains(bits))?;
    rest = after.strip_prefix(')')?;
    let (mut value, mut align, mut tbaa) = (None, bits / 8, None);
    let pointer = if kind == MemFlags::LOAD {
        rest.strip_prefix(" from %ir.")
    } else {
        rest.strip_prefix(" into %ir.")
    };
    if let Some(name) = pointer {
        (rest, value) = identifier(name).ok().map(|(rest, name)| (rest, Some(name)))?;
    }
    if let Some(bytes) = rest.strip_prefix(", align ") {
        (rest, align) =
            printed_number(bytes).filter(|&(_, bytes)| bytes.is_power_of_two() && bytes != bits / 8)?;
    }
    if let Some(node) = rest.strip_prefix(", !tbaa ") {
        rest = digits(node.strip_prefix('!')?).ok()?.0;
        tbaa = Some(consumed(node, rest));
    }
    rest = rest.strip_prefix(')')?;

    access.flags |= kind;
    (access.ty, access.base_align_log2) = (Some(LowLevelType::scalar(bits as u32)), align.ilog2() as u8);
    if let Some(written) = value {
        let name = scope.ir_name(IrKind::Value, written).ok()?;
        access.pointer = MemPointer::Local(name);
        let prints_in_quotes = scope.function.text(name).starts_with('"');
        if prints_in_quotes || scope.address_space_of(access.pointer) != 0 {
            return None;
        }
    }
    if let Some(node) = tbaa {
        access.metadata.tbaa = Some(scope.ir_name(IrKind::Metadata, node).ok()?);
    }
    Some((rest, access))
}

/// The general path reads any other access, and the printer judges its spelling.
#[inline(never)]
fn other_access<'a>(
    scope: &mut Scope<'_>,
    text: &'a str,
    is_as_printed: &mut bool,
) -> Option<(&'a str, MemOperand)> {
    let mut syntax = MemSyntax::default();
    let (rest, ()) = mem_operand(text, &mut syntax).ok()?;
    let written = consumed(text, rest);
    let access = scope.mem_operand(written, &syntax).ok()?;
    // A stack object's text follows the frame, which may change.
    let is_in_frame = matches!(access.pointer, MemPointer::FrameIndex(_));
    *is_as_printed = *is_as_printed && !is_in_frame && scope.function.mem_operand_text(&access) == written;
    Some((rest, access))
}
