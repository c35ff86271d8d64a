//! Removing and comparing whole documents.

use std::collections::BTreeMap;

use rllc_mir::syntax::{Edits, File, Piece, entries};
use rllc_mir::text::documents::{FunctionText, offset_in};

/// The file without the machine functions for whose position `goes` returns true.
pub(crate) fn remove(file: &File, goes: impl Fn(usize) -> bool) -> String {
    let mut edits = Edits::new(file.text);
    for (_, function) in file.functions().enumerate().filter(|(at, _)| goes(*at)) {
        edits.remove(with_markers(file.text, function.text.whole));
    }
    edits.apply()
}

/// A function's name, with YAML's quotes and escapes resolved.
pub(crate) fn name(function: &FunctionText) -> Option<String> {
    let mut header = entries(function.before).into_iter().chain(entries(function.after));
    serde_yaml::from_str(header.find(|entry| entry.key == "name")?.value).ok()
}

/// The text of each function's body, by the function's name.
pub(crate) fn bodies(text: &str) -> BTreeMap<&str, &str> {
    let file = File::parse(text);
    file.functions().filter_map(|function| Some((function.name()?, function.text.body.trim_end()))).collect()
}

pub(super) fn remove_ir(file: &File, edits: &mut Edits) {
    for piece in &file.pieces {
        if let Piece::Ir(ir) = piece {
            edits.remove(with_markers(file.text, ir));
        }
    }
}

/// A document with the `---` before it and any `...` after it.
fn with_markers<'t>(text: &'t str, document: &str) -> &'t str {
    let (start, end) = (offset_in(text, document), offset_in(text, document) + document.len());
    let opening = text[..start].rfind("\n---").map(|at| at + 1).or(text.starts_with("---").then_some(0));
    let closing = text[end..].split_inclusive('\n').next().filter(|line| line.starts_with("..."));
    // An earlier document's `---` is not this one's.
    let opening = opening.filter(|&at| !text[at..start].contains("\n..."));
    &text[opening.unwrap_or(start)..end + closing.map_or(0, str::len)]
}
