//! The pieces of assembly, and what their words show: symbols, made-up labels and directives.

use std::sync::Arc;

use rllc_assembly::{Piece, Syntax};

use crate::rmir::diff::registers::Machine;
use crate::rmir::diff::report::Aspect;

/// What reads a target's assembly. For a target that rllc lacks, it knows only lines and labels.
pub(crate) struct Assembler {
    pub(crate) known: Option<(Arc<Machine>, Syntax)>,
    /// On X86, 1 is Intel's syntax.
    pub(crate) variant: u8,
}

impl Assembler {
    pub(super) fn pieces<'t>(&self, text: &'t str) -> Vec<Piece<'t>> {
        if let Some((_, syntax)) = &self.known {
            return syntax.pieces(text);
        }
        let mut pieces = Vec::new();
        for mut line in text.lines().map(str::trim) {
            if let Some((label, rest)) =
                line.split_once(':').filter(|(label, _)| label.chars().all(is_in_symbol))
            {
                pieces.push(Piece::Label(label));
                line = rest.trim_start();
            }
            // After an operand, each of these marks means something else on some target.
            if !line.is_empty() && !line.starts_with(['#', '@', ';', '!']) && !line.starts_with("//") {
                pieces.push(Piece::Statement(line));
            }
        }
        pieces
    }
}

pub(super) fn text_of(piece: Piece<'_>) -> &str {
    let (Piece::Label(text) | Piece::Statement(text)) = piece;
    text
}

fn is_in_symbol(character: char) -> bool {
    character.is_alphanumeric() || "_.$".contains(character)
}

/// The words of a text that may be symbols.
pub(super) fn symbols(text: &str) -> impl Iterator<Item = &str> {
    // AT&T's `$` starts an immediate.
    let words = text.split(|character| !is_in_symbol(character));
    words
        .map(|word| word.strip_prefix('$').filter(|it| !it.starts_with("__")).unwrap_or(word))
        .filter(|it| !it.is_empty())
}

/// Whether a compiler has made up a label, and numbered it.
pub(super) fn is_local(label: &str) -> bool {
    let stem = label.trim_start_matches(['.', 'L', 'l', '$']);
    let is_made_up =
        ["BB", "CPI", "JTI", "tmp", "oh", "func_", "exception"].iter().any(|it| stem.starts_with(it));
    (label.starts_with(".L") || (is_made_up && stem.len() < label.len()) || label.contains("}}LBB"))
        && label.ends_with(|last: char| last.is_ascii_digit())
}

pub(super) fn first_word(statement: &str) -> &str {
    statement.split([' ', '\t']).next().unwrap_or(statement)
}

pub(super) fn is_directive(statement: &str) -> bool {
    statement.starts_with('.') || statement.starts_with("LLVM-MCA-")
}

/// What a directive affects. One that is not known here counts as code.
pub(super) fn aspect_of(directive: &str) -> Aspect {
    let name = first_word(directive);
    let is_numbered = directive[name.len()..].trim_start().starts_with(|first: char| first.is_ascii_digit());
    let is_header = matches!(name, ".file" | ".ident" | ".attribute" | ".p2align" | ".size" | ".type")
        || [".amdhsa_", ".addrsig"].iter().any(|start| name.starts_with(start));
    if name == ".loc" || name.starts_with(".cv_") || (name == ".file" && is_numbered) {
        Aspect::Debug
    } else if is_header {
        Aspect::Header
    } else {
        Aspect::Code
    }
}
