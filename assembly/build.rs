//! Finds the sections of each target's syntax, so that a run reads only the rows that it looks up.

#[path = "src/sections.rs"]
mod sections;

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

const TARGETS: [&str; 6] = ["aarch64", "amdgpu", "lanai", "ppc", "riscv", "x86"];

fn main() {
    let folder = |name| PathBuf::from(std::env::var_os(name).expect("cargo sets it"));
    let mut list = String::new();
    for target in TARGETS {
        let path = folder("CARGO_MANIFEST_DIR").join(format!("facts/{target}.txt"));
        let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        write!(list, "({target:?}, include_str!({path:?}), {:?}),", sections::find(&text))
            .expect("writing to a string cannot fail");
    }
    fs::write(folder("OUT_DIR").join("built_in.rs"), format!("[{list}]")).expect("OUT_DIR is writable");
    println!("cargo::rerun-if-changed=facts");
}
