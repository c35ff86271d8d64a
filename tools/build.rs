//! Links the programs to start quickly, and lists the extractor's sources for `rmir facts` to embed.

#[path = "build/linking.rs"]
mod linking;

use std::fs;
use std::path::{Path, PathBuf};

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries =
        fs::read_dir(folder).expect("the extractor's folder is readable").flatten().map(|entry| entry.path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

fn list_extractor_sources() {
    let variable = |name| PathBuf::from(std::env::var_os(name).expect("cargo sets it"));
    let folder = variable("CARGO_MANIFEST_DIR").join("extractor");
    let mut files = files_below(&folder);
    files.sort();
    let row =
        |path: &PathBuf| Some(format!("({:?}, include_str!({path:?}))", path.strip_prefix(&folder).ok()?));
    let rows: Vec<String> = files.iter().filter_map(row).collect();
    fs::write(variable("OUT_DIR").join("extractor_sources.rs"), format!("&[{}]", rows.join(", ")))
        .expect("OUT_DIR is writable");
    println!("cargo::rerun-if-changed=extractor");
}

fn main() {
    list_extractor_sources();
    for flag in linking::flags() {
        println!("cargo::rustc-link-arg-bins={flag}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
