//! Packs `fields.txt`, and moves the fields of another LLVM's `TSFlags` to their built-in positions.

use super::{Blob, Facts, Result, Text, ensure};

fn masks<'t>(text: &Text<'t>, section: &str) -> Result<Vec<(&'t str, u64)>> {
    text.read(section, |mut row| Ok((row.word()?, row.number()?)))
}

pub fn pack(text: &Text<'_>, facts: &Facts<'_>, blob: &mut Blob) -> Result {
    // The packed flags of another LLVM have the built-in layout, which its own masks do not describe.
    if facts.opcodes.first_added.is_some() {
        return Ok(());
    }
    for (section, names) in [("opcode-fields", "opcode-field-names"), ("class-fields", "class-field-names")] {
        let fields = masks(text, section)?;
        blob.names(names, fields.iter().map(|field| field.0))?;
        blob.long_words(section, fields.iter().map(|field| field.1))?;
    }
    Ok(())
}

/// For each field, its mask in this LLVM and its built-in one. `None` leaves the flags as they are.
pub struct Translation(Option<Vec<(u64, u64)>>);

impl Translation {
    pub fn new(facts: &Facts<'_>, section: &str, built_in: &[(&str, u64)]) -> Result<Self> {
        if facts.opcodes.first_added.is_none() {
            return Ok(Self(None));
        }
        let mut moves = Vec::new();
        for (name, from) in masks(&facts.fields, section)? {
            if let Some(&(_, to)) = built_in.iter().find(|field| field.0 == name) {
                let is_as_wide = from != 0 && from >> from.trailing_zeros() == to >> to.trailing_zeros();
                ensure!(is_as_wide, "the field {name} of TSFlags has another width than in LLVM 22");
                moves.push((from, to));
            }
        }
        Ok(Self(Some(moves)))
    }

    /// `flags` in the built-in layout. The bits of no located field come from `rest`.
    pub fn apply(&self, flags: u64, mut rest: u64) -> u64 {
        let Some(moves) = &self.0 else { return flags };
        for &(from, to) in moves {
            rest = rest & !to | (flags & from) >> from.trailing_zeros() << to.trailing_zeros();
        }
        rest
    }
}
