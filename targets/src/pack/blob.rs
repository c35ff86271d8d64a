//! Writes the sections that `rllc_mir::facts::Blob` reads.

use std::collections::HashMap;

use super::{Result, ensure};

/// Marks an absent class, index or number in a 16-bit field.
pub const ABSENT: u16 = u16::MAX;

const NAME_BYTES: usize = 24;

/// Numbers in the byte order of the machine that the build is for.
pub struct Bytes {
    data: Vec<u8>,
    big_endian: bool,
}

macro_rules! writers {
    ($($integer:ident)*) => {$(
        pub fn $integer(&mut self, value: $integer) -> &mut Self {
            self.data.extend_from_slice(&if self.big_endian { value.to_be_bytes() } else { value.to_le_bytes() });
            self
        }
    )*};
}

impl Bytes {
    writers!(u8 u16 u32 u64);

    /// `finish` refuses a blob in which this would not fit.
    fn length(&mut self, length: usize) -> &mut Self {
        self.u32(length as u32)
    }
}

pub struct Blob {
    sections: Vec<(String, Vec<u8>)>,
    big_endian: bool,
}

/// Methods that write a section of plain numbers.
macro_rules! plain_tables {
    ($($method:ident $integer:ident),*) => {$(
        pub fn $method(&mut self, name: &str, values: impl IntoIterator<Item = $integer>) -> Result {
            self.table(name, values, |value, out| {
                out.$integer(value);
                Ok(())
            })
        }
    )*};
}

impl Blob {
    pub fn new(big_endian: bool) -> Self {
        Self { sections: Vec::new(), big_endian }
    }

    fn bytes(&self) -> Bytes {
        Bytes { data: Vec::new(), big_endian: self.big_endian }
    }

    fn add(&mut self, name: &str, section: Bytes) -> Result {
        ensure!(name.len() < NAME_BYTES, "the section name `{name}` is too long");
        ensure!(self.sections.iter().all(|(other, _)| other != name), "two sections are named `{name}`");
        self.sections.push((name.to_owned(), section.data));
        Ok(())
    }

    /// A section of fixed-size rows; `write` writes one.
    pub fn table<T>(
        &mut self,
        name: &str,
        rows: impl IntoIterator<Item = T>,
        mut write: impl FnMut(T, &mut Bytes) -> Result,
    ) -> Result {
        let mut section = self.bytes();
        for row in rows {
            write(row, &mut section)?;
        }
        self.add(name, section)
    }

    plain_tables!(shorts u16, words u32, long_words u64);

    /// A section with a list for each id; `write` writes a whole list of items of `item_bytes` each.
    pub fn lists<T>(
        &mut self,
        name: &str,
        item_bytes: usize,
        lists: impl IntoIterator<Item = T>,
        mut write: impl FnMut(T, &mut Bytes) -> Result,
    ) -> Result {
        let (mut spans, mut items) = (self.bytes(), Vec::new());
        let mut starts: HashMap<Vec<u8>, usize> = HashMap::new();
        for list in lists {
            let mut bytes = self.bytes();
            write(list, &mut bytes)?;
            let length = bytes.data.len();
            debug_assert!(length.is_multiple_of(item_bytes), "a list of {name} ends within an item");
            let start = *starts.entry(bytes.data).or_insert_with_key(|data| {
                items.extend_from_slice(data);
                items.len() - length
            });
            spans.length(start / item_bytes).length((start + length) / item_bytes);
        }
        let mut section = self.bytes();
        section.length(spans.data.len() / 8).u32(0);
        section.data.append(&mut spans.data);
        section.data.append(&mut items);
        self.add(name, section)
    }

    /// [`lists`](Self::lists) of rows, each of `fields` 16-bit numbers.
    pub fn row_lists(
        &mut self,
        name: &str,
        fields: usize,
        lists: impl IntoIterator<Item: AsRef<[u16]>>,
    ) -> Result {
        self.lists(name, 2 * fields, lists, |list, out| {
            for &field in list.as_ref() {
                out.u16(field);
            }
            Ok(())
        })
    }

    /// [`lists`](Self::lists) of 16-bit numbers.
    pub fn short_lists(&mut self, name: &str, lists: impl IntoIterator<Item: AsRef<[u16]>>) -> Result {
        self.row_lists(name, 1, lists)
    }

    /// [`lists`](Self::lists) of pairs of 16-bit numbers.
    pub fn pair_lists(&mut self, name: &str, lists: &[Vec<(u16, u16)>]) -> Result {
        self.row_lists(
            name,
            2,
            lists.iter().map(|pairs| Vec::from_iter(pairs.iter().flat_map(|&(a, b)| [a, b]))),
        )
    }

    /// [`lists`](Self::lists), each the words of a [`bit_set`].
    pub fn set_lists(&mut self, name: &str, sets: impl IntoIterator<Item = Vec<u64>>) -> Result {
        self.lists(name, 8, sets, |words, out| {
            for word in words {
                out.u64(word);
            }
            Ok(())
        })
    }

    /// A section of names, with the hash table that finds them.
    pub fn names<Name: AsRef<str>>(&mut self, name: &str, names: impl IntoIterator<Item = Name>) -> Result {
        let names: Vec<Name> = names.into_iter().collect();
        let mut slots = vec![0; (2 * names.len()).next_power_of_two()];
        let mut section = self.bytes();
        section.length(names.len()).length(slots.len()).u32(0);
        let mut text = Vec::new();
        for (index, name) in names.iter().map(Name::as_ref).enumerate() {
            text.extend_from_slice(name.as_bytes());
            section.length(text.len());
            let mut slot = hash(name.as_bytes()) % slots.len();
            // Only the first of equal names can be found.
            while slots[slot] != 0 && names[slots[slot] - 1].as_ref() != name {
                slot = (slot + 1) % slots.len();
            }
            if slots[slot] == 0 {
                slots[slot] = index + 1;
            }
        }
        for slot in slots {
            section.length(slot);
        }
        section.data.append(&mut text);
        self.add(name, section)
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        let mut out = self.bytes();
        out.length(self.sections.len()).u32(0);
        let mut start = out.data.len() + self.sections.len() * (NAME_BYTES + 16);
        for (name, section) in &self.sections {
            out.data.extend(name.bytes().chain(std::iter::repeat(0)).take(NAME_BYTES));
            out.length(start).length(section.len());
            out.data.extend(section.iter().copied().chain(std::iter::repeat(0)).take(8));
            start += section.len().next_multiple_of(8);
        }
        for (_, section) in &self.sections {
            out.data.extend_from_slice(section);
            out.data.resize(out.data.len().next_multiple_of(8), 0);
        }
        ensure!(u32::try_from(out.data.len()).is_ok(), "the tables would take more than 4 GB");
        Ok(out.data)
    }
}

/// The same function as the reader's; a test finds every name through it.
fn hash(name: &[u8]) -> usize {
    const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
    let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    let length = name.len();
    let last_word = match length {
        0 => 0,
        1..4 => word(&[name[0], name[length / 2], name[length - 1]]),
        4..8 => word(&name[..4]) | word(&name[length - 4..]) << 32,
        _ => word(&name[length - 8..]),
    };
    let mix = |state: u64, chunk: &[u8]| (state ^ word(chunk)).wrapping_mul(MULTIPLIER).rotate_left(29);
    let state = name[..length.saturating_sub(1)].chunks_exact(8).fold(length as u64, mix);
    let state = (state.rotate_left(32) ^ last_word).wrapping_mul(MULTIPLIER);
    ((state ^ state >> 32).wrapping_mul(MULTIPLIER) >> 32) as usize
}

/// The words of a set with these bits on.
pub fn bit_set(bits: impl IntoIterator<Item: Into<usize>>) -> Vec<u64> {
    let mut words = Vec::new();
    for bit in bits.into_iter().map(Into::into) {
        if words.len() <= bit / 64 {
            words.resize(bit / 64 + 1, 0);
        }
        words[bit / 64] |= 1 << (bit % 64);
    }
    words
}
