//! The labels, statements and names of registers in a text, without matching any instruction.

use std::ops::Range;

use rllc_mir::PhysReg;

use crate::expression::is_word_byte;
use crate::habits::Habits;
use crate::read::statements::{Item, items};
use crate::syntax::Syntax;

/// A slice of a text. What lies between the pieces is comments, and the colons of labels.
#[derive(Clone, Copy)]
pub enum Piece<'t> {
    Label(&'t str),
    /// An instruction, a directive, or a comment that is a marker for llvm-mca.
    Statement(&'t str),
}

/// The runs of letters and digits that are not part of a longer symbol.
pub(crate) fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_inside = |byte: &u8| is_word_byte(*byte) || !byte.is_ascii();
    let (bytes, mut end) = (text.as_bytes(), 0);
    let runs = std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(is_inside)?;
        end = start + bytes[start..].iter().take_while(|byte| is_inside(byte)).count();
        Some(start..end)
    });
    runs.filter(|run| !text[..run.start].ends_with(['.', '@']))
}

impl Syntax {
    pub fn pieces<'t>(&self, text: &'t str) -> Vec<Piece<'t>> {
        let piece = |item| match item {
            Item::Label(name) => Piece::Label(name),
            Item::Statement(statement) | Item::Marker(statement) => Piece::Statement(statement),
        };
        items(text, self.habits).into_iter().map(piece).collect()
    }

    /// The words that are the names of registers. PowerPC's bare numbers are not among them.
    pub fn register_words(&self, text: &str) -> Vec<(Range<usize>, PhysReg)> {
        let named = |word: Range<usize>| {
            if self.habits == Habits::Amdgpu {
                return self.amdgpu_register(text, word);
            }
            Some((word.clone(), self.register_named(&text[word].to_ascii_lowercase())?))
        };
        words(text).filter_map(named).collect()
    }

    fn register_named(&self, word: &str) -> Option<PhysReg> {
        let find = |name: &str| self.facts.find_reg(name).filter(|_| name != "noreg");
        let usual = self.usual_name(word);
        let mut synonyms = self.text.synonyms.rows().filter(|row| row.1 == usual).map(|row| row.0);
        match self.habits {
            Habits::AArch64 { .. } if word.starts_with('v') => find(&word.replacen('v', "q", 1)),
            // A vector register may stand for a group, whose size the statement does not tell.
            Habits::RiscV { .. } => {
                synonyms.find_map(|name| find(name).or_else(|| find(&format!("{name}_d"))))
            }
            _ => find(word).or_else(|| synonyms.find_map(find)),
        }
    }

    /// Such as `v3` or `s[4:5]`.
    fn amdgpu_register(&self, text: &str, word: Range<usize>) -> Option<(Range<usize>, PhysReg)> {
        let (kind, number) = text[word.clone()].split_at_checked(1)?;
        let (first, last, end) = match text[word.end..].strip_prefix('[').filter(|_| number.is_empty()) {
            Some(rest) => {
                let (range, _) = rest.split_once(']')?;
                let (first, last) = range.split_once(':')?;
                (first, last, word.end + range.len() + "[]".len())
            }
            None => (number, number, word.end),
        };
        let names = (first.parse::<u8>().ok()?..=last.parse().ok()?).map(|it| format!("{kind}gpr{it}"));
        Some((word.start..end, self.facts.find_reg(&Vec::from_iter(names).join("_"))?))
    }
}
