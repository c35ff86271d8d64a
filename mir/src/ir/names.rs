//! Interned texts: symbols, IR values and metadata.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::Name;

#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    text: String,
    ranges: Vec<(u32, u32)>,
    /// Each name with half of its hash, so that growing needs no text.
    table: HashTable<(u32, Name)>,
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Names {
    pub fn reserve(&mut self, count: usize) {
        const USUAL_BYTES: usize = 4;
        self.text.reserve(count * USUAL_BYTES);
        self.ranges.reserve(count);
        self.table.reserve(count, |&(hash, _)| spread(hash));
    }

    pub fn intern(&mut self, text: &str) -> Name {
        let hash = FxBuildHasher.hash_one(text.as_bytes()) as u32;
        if let Some(&(_, name)) =
            self.table.find(spread(hash), |&(h, name)| h == hash && self.get(name) == text)
        {
            return name;
        }
        let name = Name(self.ranges.len() as u32);
        self.ranges.push((self.text.len() as u32, (self.text.len() + text.len()) as u32));
        self.text.push_str(text);
        self.table.insert_unique(spread(hash), (hash, name), |&(hash, _)| spread(hash));
        name
    }

    #[inline]
    pub fn get(&self, name: Name) -> &str {
        self.ranges.get(name.index()).map_or("", |&(start, end)| &self.text[start as usize..end as usize])
    }
}
