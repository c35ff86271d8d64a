//! The ids of named things. Built-in facts use LLVM's numbers. In the facts of another LLVM a known name has
//! its built-in id, a new one is appended, and a missing one leaves a gap.

use std::collections::HashMap;

use super::{ABSENT, Blob, Result, ensure};

/// What the built-in facts know of one kind of name.
pub struct KnownIds {
    /// How many built-in ids there are.
    pub count: usize,
    /// For each number of this LLVM, the built-in id that it takes, if any. No id is taken twice.
    pub ids: Vec<Option<usize>>,
}

/// The names of one kind, in the order of LLVM's numbers.
pub struct Numbering {
    kind: &'static str,
    pub names: Vec<String>,
    numbers: HashMap<String, usize>,
    ids: Vec<usize>,
    /// One more than the highest id.
    pub count: usize,
    /// The first id that is not a built-in one, unless the ids are LLVM's numbers.
    pub first_added: Option<usize>,
}

impl Numbering {
    pub fn new(kind: &'static str, names: Vec<String>, known: Option<&KnownIds>) -> Result<Self> {
        let first_added = known.map(|known| known.count);
        let mut count = first_added.unwrap_or(0);
        let mut ids = Vec::new();
        for number in 0..names.len() {
            let kept = known.and_then(|known| *known.ids.get(number)?);
            ids.push(kept.unwrap_or(count));
            count += usize::from(kept.is_none());
        }
        let limit = match kind {
            "opcode" => 1 << 24,
            "bank" => usize::from(u8::MAX),
            _ => usize::from(ABSENT),
        };
        ensure!(count < limit, "there are {count} names of the kind `{kind}`, and rllc has room for {limit}");
        // Nothing refers to an opcode by its name, and there are many.
        let numbers =
            if kind == "opcode" { HashMap::new() } else { names.iter().cloned().zip(0..).collect() };
        Ok(Self { kind, names, numbers, ids, count, first_added })
    }

    /// The id of one of LLVM's numbers.
    pub fn id(&self, number: usize) -> Result<usize> {
        self.ids.get(number).copied().ok_or_else(|| format!("no {} has the number {number}", self.kind))
    }

    /// The same, for a kind whose ids have 16 bits.
    pub fn short(&self, number: impl Into<usize>) -> Result<u16> {
        Ok(self.id(number.into())? as u16)
    }

    /// The ids of some numbers, in the same order.
    pub fn shorts(&self, numbers: &[u16]) -> Result<Vec<u16>> {
        numbers.iter().map(|&number| self.short(number)).collect()
    }

    /// LLVM's number for a name.
    pub fn number_of(&self, name: &str) -> Result<usize> {
        self.numbers.get(name).copied().ok_or_else(|| format!("no {} is named `{name}`", self.kind))
    }

    /// The id of a name, or `ABSENT` for `-`.
    pub fn of(&self, name: &str) -> Result<u16> {
        if name == "-" { Ok(ABSENT) } else { self.short(self.number_of(name)?) }
    }

    /// Puts rows that are in LLVM's order into that of the ids. A gap has no row.
    pub fn by_id<T>(&self, rows: impl IntoIterator<Item = T>) -> Result<Vec<Option<T>>> {
        let mut placed: Vec<Option<T>> = std::iter::repeat_with(|| None).take(self.count).collect();
        for (number, row) in rows.into_iter().enumerate() {
            placed[self.id(number)?] = Some(row);
        }
        Ok(placed)
    }

    /// Writes the sections of an `IdNames`. The built-in names are not repeated.
    pub fn write(&self, blob: &mut Blob) -> Result {
        let (kind, first_added) = (self.kind, self.first_added.unwrap_or(0));
        let added = self.names.iter().zip(&self.ids).filter(|&(_, &id)| id >= first_added);
        blob.names(&format!("{kind}-names"), added.map(|(name, _)| name))?;
        if self.first_added.is_some() {
            blob.words(&format!("{kind}-ids"), self.ids.iter().map(|&id| id as u32))?;
            let numbers = self.by_id(0..self.ids.len() as u32)?;
            blob.words(
                &format!("{kind}-numbers"),
                numbers.into_iter().map(|number| number.unwrap_or(u32::MAX)),
            )?;
        }
        Ok(())
    }
}
