//! Interned texts: symbols, IR values and metadata.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::Name;
use crate::text::grammar::lexemes::printed_number;

#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    text: String,
    ranges: Vec<(u32, u32)>,
    /// Each name with half of its hash, so that growing needs no text.
    table: HashTable<(u32, Name)>,
    /// Most names are the slot numbers of the IR. The small ones are here, and not in the table.
    by_slot: Vec<Option<Name>>,
}

const MOST_SLOTS: u64 = 1 << 15;

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Names {
    pub fn reserve(&mut self, count: usize) {
        const USUAL_BYTES: usize = 4;
        self.text.reserve(count * USUAL_BYTES);
        self.ranges.reserve(count);
        self.table.reserve(count / 2, |&(hash, _)| spread(hash));
    }

    #[inline]
    pub fn intern(&mut self, text: &str) -> Name {
        let Some(("", slot @ ..MOST_SLOTS)) = printed_number(text) else { return self.intern_hashed(text) };
        let slot = slot as usize;
        if slot >= self.by_slot.len() {
            self.by_slot.resize((slot + 1).next_power_of_two().max(128), None);
        }
        let name = self.by_slot[slot].unwrap_or_else(|| self.add(text));
        *self.by_slot[slot].insert(name)
    }

    fn intern_hashed(&mut self, text: &str) -> Name {
        let hash = FxBuildHasher.hash_one(text.as_bytes()) as u32;
        if let Some(&(_, name)) =
            self.table.find(spread(hash), |&(h, name)| h == hash && self.get(name) == text)
        {
            return name;
        }
        let name = self.add(text);
        self.table.insert_unique(spread(hash), (hash, name), |&(hash, _)| spread(hash));
        name
    }

    #[inline]
    fn add(&mut self, text: &str) -> Name {
        self.ranges.push((self.text.len() as u32, (self.text.len() + text.len()) as u32));
        self.text.push_str(text);
        Name(self.ranges.len() as u32 - 1)
    }

    #[inline]
    pub fn get(&self, name: Name) -> &str {
        self.ranges.get(name.index()).map_or("", |&(start, end)| &self.text[start as usize..end as usize])
    }
}

#[test]
fn a_text_has_one_name_whether_or_not_it_is_a_slot_number() {
    let (mut names, texts) = (Names::default(), ["7", "07", "7x", "x", "32767", "32768", "0", ""]);
    let first = texts.map(|text| names.intern(text));
    assert_eq!(texts.map(|text| names.intern(text)), first);
    assert_eq!(first.map(|name| names.get(name)), texts);
}
