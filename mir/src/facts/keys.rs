//! The keys of a function's YAML header that the LLVM of these facts accepts.

use rustc_hash::FxHashMap;

use super::TargetFacts;

/// Each key, by its parent and its name.
pub(super) type Index = FxHashMap<&'static str, FxHashMap<&'static str, HeaderKey>>;

/// One key of the header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeaderKey {
    /// The key whose mapping or list holds this one, such as `frameInfo`. It is empty at the top.
    pub parent: &'static str,
    pub name: &'static str,
    /// What llc prints for the default value, with `[]` for a list and `{}` for a mapping; `None` if it then
    /// leaves the key out.
    pub default: Option<&'static str>,
}

impl TargetFacts {
    /// The keys at the top and directly below it, in the order in which llc prints them. `jumpTable`'s and
    /// those of some other tables are not listed.
    pub fn header_keys(&self) -> impl Iterator<Item = HeaderKey> + Clone + use<> {
        let [parents, names, defaults] =
            ["key-parents", "key-names", "key-defaults"].map(|name| self.blob.names(name));
        (0..names.count()).map(move |index| HeaderKey {
            parent: parents.get(index),
            name: names.get(index),
            default: Some(defaults.get(index)).filter(|default| !default.is_empty()),
        })
    }

    fn key_index(&self) -> &Index {
        self.keys.get_or_init(|| {
            // A target may have no such key at all.
            let mut index = Index::from_iter([("machineFunctionInfo", FxHashMap::default())]);
            for key in self.header_keys() {
                index.entry(key.parent).or_default().insert(key.name, key);
            }
            index
        })
    }

    /// One key of the header.
    pub fn header_key(&self, parent: &str, name: &str) -> Option<HeaderKey> {
        self.key_index().get(parent)?.get(name).copied()
    }

    /// Whether LLVM accepts a key; `None` if the keys below that parent are not listed.
    pub fn accepts_key(&self, parent: &str, name: &str) -> Option<bool> {
        Some(self.key_index().get(parent)?.contains_key(name))
    }
}
