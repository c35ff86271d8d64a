//! Writing a statement again with some of its parts dropped or replaced.

use std::borrow::Cow;

use super::{Edits, Part, Role, Statement};

/// The new text of a part, or `None` to drop it.
pub type Spelling<'a> = Option<Cow<'a, str>>;

pub fn as_written<'a>(part: &Part<'a>) -> Spelling<'a> {
    Some(part.text.into())
}

/// Rewrites a statement, if `spell` changes any of its parts.
pub fn respell<'a>(
    statement: &Statement<'a>,
    edits: &mut Edits<'a>,
    spell: impl FnMut(&Part<'a>) -> Spelling<'a>,
) {
    let spellings: Vec<Spelling> = statement.parts.iter().map(spell).collect();
    if statement.parts.iter().zip(&spellings).all(|(part, new)| new.as_deref() == Some(part.text)) {
        return;
    }
    let (mut text, mut previous, mut owner_is_kept) = (String::new(), None, true);
    for (part, spelling) in statement.parts.iter().zip(&spellings) {
        if !matches!(part.role, Role::Weight | Role::LaneMask) {
            owner_is_kept = spelling.is_some();
        }
        if let Some(spelling) = spelling.as_ref().filter(|_| owner_is_kept) {
            text.extend([punctuation(previous, part.role), spelling]);
            if part.role == Role::Weight {
                text.push(')');
            }
            previous = Some(part.role);
        }
    }
    text += match previous {
        Some(Role::Label | Role::Keyword) => ":",
        Some(Role::Attribute) => "):",
        _ => "",
    };
    edits.replace(statement.text, text);
}

fn punctuation(previous: Option<Role>, next: Role) -> &'static str {
    match (previous, next) {
        (None, _) => "",
        (_, Role::Weight) => "(",
        (_, Role::LaneMask) => ":",
        (Some(Role::Label), _) => " (",
        (Some(Role::Keyword), _) => ": ",
        (Some(Role::Def), Role::Flag | Role::Opcode) => " = ",
        (Some(Role::Opcode | Role::Operand | Role::Annotation), Role::MemOperand) => " :: ",
        (Some(Role::Flag | Role::Opcode), _) => " ",
        _ => ", ",
    }
}
