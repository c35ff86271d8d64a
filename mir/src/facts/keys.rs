//! The keys of a function's YAML header that the LLVM of these facts accepts.

use super::TargetFacts;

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
}
