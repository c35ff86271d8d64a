//! Packs each target's text in `facts/` into one blob, which the library includes.

#[path = "semantics/check.rs"]
mod check_semantics;
// The library uses the rest, for the facts of other LLVMs.
#[allow(dead_code, unused_imports)]
#[path = "src/pack/mod.rs"]
mod pack;

use std::fs;
use std::path::{Path, PathBuf};

const TARGETS: [&str; 7] = ["aarch64", "amdgpu", "hexagon", "lanai", "ppc", "riscv", "x86"];

/// The code that decides what the facts of another LLVM are packed into.
const PACKER_FOLDERS: [&str; 2] = ["src/pack", "src/facts_file"];

/// The name without its ending and the text of each file in a folder, sorted.
fn files_in(folder: &Path) -> Vec<(String, String)> {
    println!("cargo::rerun-if-changed={}", folder.display());
    let read = |path: PathBuf| Some((path.file_stem()?.to_str()?.to_owned(), fs::read_to_string(path).ok()?));
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut files: Vec<_> = entries.filter_map(|entry| read(entry.ok()?.path())).collect();
    files.sort();
    files
}

fn pack_target(target: &str, big_endian: bool) -> Vec<u8> {
    let files = files_in(&Path::new("facts").join(target));
    let topics = files.iter().map(|(topic, text)| (topic.as_str(), text.as_str())).collect();
    pack::pack(&topics, &pack::Fit::default(), big_endian)
        .unwrap_or_else(|cause| panic!("facts/{target}: {cause}"))
}

fn main() {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let big_endian = std::env::var("CARGO_CFG_TARGET_ENDIAN").is_ok_and(|order| order == "big");
    let mut fingerprint = crc32fast::Hasher::new();
    std::thread::scope(|scope| {
        scope.spawn(|| check_semantics::check_and_list(&TARGETS, &out.join("semantics.rs")));
        for (target, packing) in
            TARGETS.map(|target| (target, scope.spawn(move || pack_target(target, big_endian))))
        {
            let blob = packing.join().expect("the committed facts are well formed");
            fingerprint.update(&blob);
            fs::write(out.join(target).with_extension("bin"), blob).expect("OUT_DIR is writable");
        }
    });
    for (_, source) in PACKER_FOLDERS.into_iter().flat_map(|folder| files_in(Path::new(folder))) {
        fingerprint.update(source.as_bytes());
    }
    println!("cargo::rustc-env=RLLC_PACKER_FINGERPRINT={:08x}", fingerprint.finalize());
}
