//! Cutting IR into its top-level entities by their tokens, however its lines are laid out. The index is faster, but
//! finds only where some of them start.

use super::lexer::Tokens;

/// Whether the tokens start a function, a global, a type, a comdat, an attribute group, metadata or a setting.
fn starts_entity(mut tokens: Tokens<'_>) -> bool {
    match (tokens.next().unwrap_or_default(), tokens.peek()) {
        ("define" | "declare" | "attributes" | "source_filename" | "uselistorder" | "uselistorder_bb", _) => {
            true
        }
        ("target", "triple" | "datalayout") | ("module", "asm") => true,
        (name, next) => next == "=" && name.starts_with(['@', '%', '!', '$']),
    }
}

/// The text of each entity, without the comments between them. What is not understood stays with the entity before it.
pub fn entities(ir: &str) -> impl Iterator<Item = &str> {
    let mut tokens = Tokens::new(ir);
    std::iter::from_fn(move || {
        let start = tokens.rest();
        tokens.tree()?;
        let mut text = tokens.since(start);
        while !starts_entity(tokens) && tokens.tree().is_some() {
            text = tokens.since(start);
        }
        Some(text)
    })
}
