//! Writes a program that uses every public item as a user could, from rustdoc's JSON.
//!
//! Whether today's crates still offer those items is then the compiler's question, so moves, re-exports and
//! more general signatures pass, and the check needs only stable Rust.

mod docs;
mod types;
mod uses;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};

use docs::Docs;
use types::Types;

const CRATES: [&str; 4] = ["rllc_mir", "rllc_targets", "rllc_passes", "rllc"];

const PRELUDE: &str = "\
// Written by `cargo run -p compat` from the last release. Do not edit: each line is something that a user's
// program may do, so an error here means that such a program no longer builds.
#![allow(warnings, clippy::all)]
use std::marker::PhantomData as Is;
fn any<T>() -> T { unreachable!() }
fn type_of<T: ?Sized>(_: &T) -> Is<T> { Is }
";

/// The program for the JSON files in a folder.
pub fn program(folder: &Path) -> Result<String> {
    let mut crates = Vec::new();
    for name in CRATES {
        crates.push(Docs::read(folder, name)?);
    }
    let mut public_paths = BTreeMap::new();
    for docs in &crates {
        for (path, item) in docs.public_items()? {
            if let Some(definition) = docs.definition_path(&item["id"]) {
                public_paths.entry(definition.join("::")).or_insert(path);
            }
        }
    }
    let mut text = PRELUDE.to_owned();
    for docs in &crates {
        for (path, item) in docs.public_items()? {
            let found = uses::of_item(Types::new(docs, &public_paths), &path, item);
            text += &format!("\nuse {path} as _;\n");
            for usage in BTreeSet::from_iter(found.with_context(|| format!("cannot describe {path}"))?) {
                text += &format!("const _: () = {{ {usage} }};\n");
            }
        }
    }
    Ok(text)
}
