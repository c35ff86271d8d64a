//! One crate's rustdoc JSON, and the paths by which users reach its items.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The format that this code was written for, which is that of Rust 1.95.
const FORMAT_VERSION: u32 = 57;

pub(super) struct Docs {
    name: &'static str,
    json: Value,
}

impl Docs {
    pub(super) fn read(folder: &Path, name: &'static str) -> Result<Self> {
        let file = folder.join(format!("{name}.json"));
        let bytes = std::fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
        let json: Value = serde_json::from_slice(&bytes)?;
        let version = &json["format_version"];
        ensure!(
            *version == FORMAT_VERSION,
            "rustdoc wrote format {version}, not {FORMAT_VERSION}; use Rust 1.95"
        );
        Ok(Self { name, json })
    }

    /// Null for an item that is private or in another crate.
    pub(super) fn item(&self, id: &Value) -> &Value {
        &self.json["index"][id.to_string()]
    }

    /// The items of a list of ids that rustdoc shows.
    pub(super) fn shown<'a>(&'a self, ids: &'a Value) -> impl Iterator<Item = &'a Value> {
        list(ids).iter().map(|id| self.item(id)).filter(|item| !item.is_null() && !is_hidden(item))
    }

    /// Where an item is defined, which may be in a private module.
    pub(super) fn definition_path(&self, id: &Value) -> Option<Vec<&str>> {
        Some(self.json["paths"][id.to_string()]["path"].as_array()?.iter().map(text).collect())
    }

    /// Each path that rustdoc shows, with its item.
    pub(super) fn public_items(&self) -> Result<BTreeMap<String, &Value>> {
        let mut found = BTreeMap::new();
        let mut modules = vec![(self.name.to_owned(), self.item(&self.json["root"]))];
        while let Some((prefix, module)) = modules.pop() {
            for entry in self.shown(&module["inner"]["module"]["items"]) {
                let (name, item, is_glob) = match kind(entry) {
                    ("use", import) => (&import["name"], self.item(&import["id"]), import["is_glob"] == true),
                    ("module", inner) if inner["is_stripped"] == true => continue,
                    _ => (&entry["name"], entry, false),
                };
                let path = format!("{prefix}::{}", text(name));
                ensure!(!item.is_null(), "{path} is re-exported from another crate, which is not supported");
                if is_glob {
                    ensure!(kind(item).0 == "module", "the glob import of {path} is not supported");
                    modules.push((prefix.clone(), item));
                } else if !is_hidden(item) {
                    if kind(item).0 == "module" {
                        modules.push((path.clone(), item));
                    }
                    found.insert(path, item);
                }
            }
        }
        Ok(found)
    }
}

pub(super) fn is_hidden(item: &Value) -> bool {
    list(&item["attrs"]).iter().any(|attribute| attribute["other"] == "#[doc(hidden)]")
}

pub(super) fn is_exhaustive(item: &Value) -> bool {
    !list(&item["attrs"]).iter().any(|attribute| attribute == "non_exhaustive")
}

/// The kind of an item, such as `struct`, and what is known of it.
pub(super) fn kind(item: &Value) -> (&str, &Value) {
    tagged(&item["inner"])
}

/// The variant's name and contents in a serialised enum.
pub(super) fn tagged(value: &Value) -> (&str, &Value) {
    match value.as_object().and_then(|fields| fields.iter().next()) {
        Some((tag, contents)) => (tag, contents),
        None => (text(value), &Value::Null),
    }
}

/// An absent list is empty.
pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[track_caller]
pub(super) fn text(value: &Value) -> &str {
    value.as_str().expect("this version of rustdoc's format has a string here")
}
