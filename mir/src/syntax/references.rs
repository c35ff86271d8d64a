//! Finding the names and numbers by which any piece of MIR text refers to something else.

use crate::text::grammar::lexemes::{consumed, digits, name, numbered, quoted, register_name};

/// What a [`Reference`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Entity {
    /// `%3` or `%sum`
    VirtReg,
    /// `%bb.3`
    Block,
    /// `%stack.3`
    Stack,
    /// `%fixed-stack.3`
    FixedStack,
    /// `%const.3`
    Constant,
    /// `%jump-table.3`
    JumpTable,
    /// `!3`
    Metadata,
    /// `%ir.x`
    IrValue,
    /// `%ir-block.x`
    IrBlock,
    /// `@x`
    Global,
}

impl Entity {
    /// What is written before the id.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::VirtReg => "%",
            Self::Block => "%bb.",
            Self::Stack => "%stack.",
            Self::FixedStack => "%fixed-stack.",
            Self::Constant => "%const.",
            Self::JumpTable => "%jump-table.",
            Self::Metadata => "!",
            Self::IrValue => "%ir.",
            Self::IrBlock => "%ir-block.",
            Self::Global => "@",
        }
    }

    /// The key of the header's list that declares these by `id`.
    pub fn header_key(self) -> Option<&'static str> {
        match self {
            Self::VirtReg => Some("registers"),
            Self::Stack => Some("stack"),
            Self::FixedStack => Some("fixedStack"),
            Self::Constant => Some("constants"),
            Self::JumpTable => Some("jumpTable"),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference<'a> {
    pub entity: Entity,
    /// The number or name after the prefix, with any quotes.
    pub id: &'a str,
    /// All of it: prefix, id, and the `.name` of a block or stack object.
    pub text: &'a str,
}

/// The references in a text, in order. Strings in double quotes and `/* */` comments hold none.
pub fn references(text: &str) -> impl Iterator<Item = Reference<'_>> {
    let mut rest = text;
    // Once one is found unclosed, no later comment can close: not looking again keeps this linear.
    let mut comments_close = true;
    std::iter::from_fn(move || {
        loop {
            let start =
                &rest[rest.bytes().position(|byte| matches!(byte, b'%' | b'!' | b'@' | b'"' | b'/'))?..];
            rest = &start[1..];
            let found = match start.as_bytes()[0] {
                b'%' => after_percent(rest),
                b'!' => digits(rest).ok().map(|(after, id)| (Entity::Metadata, id, after)),
                b'@' => name(rest).ok().map(|(after, id)| (Entity::Global, id, after)),
                b'"' => {
                    rest = quoted(start).map_or(rest, |(after, _)| after);
                    None
                }
                _ => {
                    if comments_close && let Some(inside) = rest.strip_prefix('*') {
                        let comment = inside.split_once("*/");
                        (rest, comments_close) = comment.map_or((rest, false), |(_, after)| (after, true));
                    }
                    None
                }
            };
            if let Some((entity, id, after)) = found {
                rest = after;
                return Some(Reference { entity, id, text: consumed(start, after) });
            }
        }
    })
}

fn after_percent(input: &str) -> Option<(Entity, &str, &str)> {
    if let Ok((after, id)) = digits(input) {
        return Some((Entity::VirtReg, id, after));
    }
    let (after_word, word) = register_name(input).ok()?;
    let register = Some((Entity::VirtReg, word, after_word));
    let Some(after_dot) = after_word.strip_prefix('.') else { return register };
    let with_name = || numbered(after_dot).map(|(after, found)| (after, found.number));
    let (entity, parsed) = match word {
        "bb" => (Entity::Block, with_name()),
        "stack" => (Entity::Stack, with_name()),
        "fixed-stack" => (Entity::FixedStack, digits(after_dot)),
        "const" => (Entity::Constant, digits(after_dot)),
        "jump-table" => (Entity::JumpTable, digits(after_dot)),
        "ir" => (Entity::IrValue, name(after_dot)),
        "ir-block" => (Entity::IrBlock, name(after_dot)),
        "subreg" => return None,
        _ => return register,
    };
    parsed.ok().map(|(after, id)| (entity, id, after))
}
