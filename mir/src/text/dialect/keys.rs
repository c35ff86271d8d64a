//! The keys of a header in other releases: telling which release wrote them, reading them as the
//! reference's, and choosing the ones to print.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{CHANGES, Change, OLDEST, REFERENCE, Release};
use crate::facts::TargetFacts;
use crate::text::yaml::{Node, Value, is_null};

/// Only a header that llc printed with all its defaults has this key with an empty list.
const KEY_OF_FULL_HEADERS: &str = "debugValueSubstitutions";

/// The value of a key below `parent`. Of a list, the first row is searched.
fn find<'n, 'a>(header: &'n Node<'a>, parent: &str, key: &str) -> Option<&'n Node<'a>> {
    let map = if parent.is_empty() { header } else { header.entry(parent)? };
    match &map.value {
        Value::List(rows) => rows.first()?.entry(key),
        // These rows have the keys of the reference.
        Value::Registers(_) => Some(map).filter(|_| key == "flags"),
        _ => map.entry(key),
    }
}

fn names_one_block(node: &Node<'_>) -> bool {
    matches!(&node.value, Value::Scalar(text) if !is_null(text) && text != "<none>")
}

/// Whether a header has the form that a change replaced.
fn predates(header: &Node<'_>, change: Change) -> bool {
    match change {
        Change::RenamedKey(parent, old, _) => find(header, parent, old).is_some(),
        // The reference reads `''` too, and many old tests have it. Only beside a key that came with
        // release 21 does it show that release.
        Change::PointList(key) => find(header, "frameInfo", key).is_some_and(|point| {
            names_one_block(point) || point.is_blank() && header.entry("hasEHContTarget").is_some()
        }),
        _ => false,
    }
}

/// The release that wrote a header, if it shows to be older than the reference. Where the keys fit
/// several, it is the oldest, so that printing adds no key that the real one lacks.
pub fn older_release(header: &Node<'_>) -> Option<Release> {
    let replaced = CHANGES.iter().filter(|(_, change)| predates(header, *change));
    let newest = replaced.map(|(release, _)| release - 1).min()?;
    let mut oldest = OLDEST;
    for &(release, change) in CHANGES {
        if let Change::Key(parent, key) | Change::RenamedKey(parent, _, key) = change
            && find(header, parent, key).is_some()
        {
            oldest = oldest.max(release);
        }
    }
    Some(oldest.min(newest))
}

/// Whether [`older_release`] can find anything in a header with this text, which is cheaper than parsing it.
pub fn may_be_older(header: &str) -> bool {
    CHANGES.iter().any(|(_, change)| match change {
        Change::RenamedKey(_, key, _) | Change::PointList(key) => header.contains(key),
        _ => false,
    })
}

/// Whether llc printed a header with all its defaults, which then shows all the keys of its release.
pub fn may_be_full(header: &str) -> bool {
    header.contains(KEY_OF_FULL_HEADERS)
}

fn entry_mut<'n, 'a>(map: &'n mut Node<'a>, key: &str) -> Option<&'n mut (Node<'a>, Node<'a>)> {
    let Value::Map(entries) = &mut map.value else { return None };
    entries.iter_mut().find(|(name, _)| name.text().is_ok_and(|name| name == key))
}

fn find_mut<'n, 'a>(
    header: &'n mut Node<'a>,
    parent: &str,
    key: &str,
) -> Option<&'n mut (Node<'a>, Node<'a>)> {
    entry_mut(if parent.is_empty() { header } else { &mut entry_mut(header, parent)?.1 }, key)
}

/// The reference's name for a key that older releases name otherwise, or else `key`.
pub fn reference_key<'k>(parent: &str, key: &'k str) -> &'k str {
    for &(_, change) in CHANGES {
        if let Change::RenamedKey(under, old, new) = change
            && (under, old) == (parent, key)
        {
            return new;
        }
    }
    key
}

/// Rewrites the older keys of a header as the reference has them.
pub fn translate(header: &mut Node<'_>) {
    for &(_, change) in CHANGES {
        if let Change::RenamedKey(parent, old, new) = change
            && let Some((key, _)) = find_mut(header, parent, old)
        {
            key.value = Value::Scalar(new.into());
        } else if let Change::PointList(key) = change
            && let Some((_, block)) =
                find_mut(header, "frameInfo", key).filter(|entry| names_one_block(&entry.1))
        {
            let node = |value| Node { value, span: block.span };
            let point = node(Value::Map(vec![(node(Value::Scalar("point".into())), block.clone())]));
            block.value = Value::List(vec![point]);
        }
    }
}

/// A key that rllc gives no meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CarriedKey {
    pub key: String,
    /// The known key that followed it, or nothing if it was last.
    pub before: String,
    /// The value as YAML, on one line.
    pub inline: String,
    /// The value as lines below the key, if it was written so.
    pub lines: Vec<String>,
}

/// Which keys to print for one function, and under which names.
#[derive(Clone, Debug, Default)]
pub struct KeyPlan {
    /// The keys that the header had, by their parent.
    written: FxHashMap<String, FxHashSet<String>>,
    /// Whether the header had every key of its release, whichever that is.
    is_full: bool,
    /// Whether a save or restore point was written as a list, or as one block.
    written_point_lists: Option<bool>,
    release: Release,
    /// The facts of another LLVM, which know its keys better than the table does.
    facts: Option<&'static TargetFacts>,
    /// By the path of their mapping, such as `/frameInfo` or `/stack/2`.
    pub carried: FxHashMap<String, Vec<CarriedKey>>,
}

impl KeyPlan {
    /// The plan for a function of a release that has no header.
    pub fn for_release(release: Release) -> Self {
        Self { release, ..Self::default() }
    }

    /// The plan that keeps the keys of a header, which must not have been translated.
    pub fn for_header(header: &Node<'_>, release: Release) -> Self {
        let mut plan = Self::for_release(release);
        plan.note_keys("", header);
        if let Value::Map(entries) = &header.value {
            for (key, value) in entries {
                plan.note_keys(key.text().unwrap_or_default(), value);
            }
        }
        plan.is_full =
            plan.was_written("", KEY_OF_FULL_HEADERS) && plan.was_written("frameInfo", "hasPatchPoint");
        let point = find(header, "frameInfo", "savePoint").or(find(header, "frameInfo", "restorePoint"));
        plan.written_point_lists =
            point.filter(|point| !point.is_null()).map(|point| !names_one_block(point));
        plan
    }

    /// Makes the plan that of the facts' LLVM, if they are from a facts file.
    pub fn follow(&mut self, facts: &'static TargetFacts) {
        self.facts = facts.other_llvm().map(|_| facts);
    }

    /// Whether the LLVM that the function is printed for lacks a key, which came with the release `since`.
    fn lacks(&self, parent: &str, key: &str, since: impl FnOnce() -> Release) -> bool {
        let accepted = self.facts.and_then(|facts| facts.accepts_key(parent, key));
        accepted.map_or_else(|| self.release < since(), |is_accepted| !is_accepted)
    }

    fn note_keys(&mut self, parent: &str, node: &Node<'_>) {
        let keys = self.written.entry(parent.to_owned()).or_default();
        if matches!(node.value, Value::Registers(_)) {
            keys.insert("flags".to_owned());
        }
        let maps = if let Value::List(rows) = &node.value { &rows[..] } else { std::slice::from_ref(node) };
        for map in maps {
            let Value::Map(entries) = &map.value else { continue };
            for key in entries.iter().filter_map(|(key, _)| key.text().ok()) {
                if !keys.contains(key) {
                    keys.insert(key.to_owned());
                }
            }
        }
    }

    fn was_written(&self, parent: &str, key: &str) -> bool {
        self.written.get(parent).is_some_and(|keys| keys.contains(key))
    }

    /// The name under which one of the reference's keys prints.
    pub fn name<'k>(&self, parent: &str, key: &'k str) -> &'k str {
        for &(release, change) in CHANGES {
            if let Change::RenamedKey(under, old, new) = change
                && (under, new) == (parent, key)
                && (self.was_written(parent, old)
                    || self.lacks(parent, new, || release) && !self.was_written(parent, new))
            {
                return old;
            }
        }
        key
    }

    /// Whether one of the reference's keys is left out.
    pub fn omits(&self, parent: &str, key: &str, is_default: bool) -> bool {
        let key = self.name(parent, key);
        let adds_it = |row: &&(Release, Change)| matches!(row.1, Change::Key(under, added) if (under, added) == (parent, key));
        let since = || CHANGES.iter().find(adds_it).map_or(OLDEST, |row| row.0);
        // A release that has keys which we do not know may also have dropped some of ours.
        let is_dropped =
            is_default && self.is_full && !self.carried.is_empty() && self.written.contains_key(parent);
        !self.was_written(parent, key) && (is_dropped || self.lacks(parent, key, since))
    }

    /// Whether the headers or the facts show a release before the reference.
    pub fn is_older(&self) -> bool {
        self.release < REFERENCE || self.facts.is_some_and(|facts| facts.predates(REFERENCE))
    }

    /// Whether `savePoint` and `restorePoint` are lists.
    pub fn has_point_lists(&self) -> bool {
        // A single block is printed by default as an empty text.
        let of_facts = self
            .facts
            .and_then(|facts| facts.header_key("frameInfo", "savePoint"))
            .map(|key| key.default != Some("''"));
        self.written_point_lists.or(of_facts).unwrap_or(self.release >= REFERENCE)
    }
}
