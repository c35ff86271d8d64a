//! Each folder of `src` uses only the folders below it.

use std::fs;
use std::path::Path;

/// From the top down.
const LAYERS: [&str; 9] =
    ["registry", "translate", "target", "transform", "manager", "check", "simulate", "analysis", "utils"];

/// The layer that the text after a `crate::` leads to.
fn layer_of(path: &str) -> usize {
    let name = path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    // The crate's root re-exports the verifier and the pass manager's types.
    let layer = match name {
        "verify" => "check",
        _ if LAYERS.contains(&name) => name,
        _ => "manager",
    };
    LAYERS.iter().position(|&known| known == layer).unwrap()
}

fn find_upward_uses(folder: &Path, layer: usize, found: &mut Vec<String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.file_stem().unwrap() == "tests" {
            continue;
        }
        if path.is_dir() {
            find_upward_uses(&path, layer, found);
            continue;
        }
        for line in fs::read_to_string(&path).unwrap().lines() {
            let code = line.split("//").next().unwrap();
            if code.split("crate::").skip(1).any(|used| layer_of(used) < layer) {
                found.push(format!("{}: {line}", path.display()));
            }
        }
    }
}

#[test]
fn no_folder_uses_one_above_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut found = Vec::new();
    for (layer, name) in LAYERS.iter().enumerate().skip(1) {
        find_upward_uses(&src.join(name), layer, &mut found);
    }
    assert_eq!(found, Vec::<String>::new());
}
