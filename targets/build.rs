//! Packs each target's text in `facts/` into one blob, which the library includes.

#[path = "semantics/check.rs"]
mod check_semantics;
mod pack;

use std::path::{Path, PathBuf};

use pack::{Blob, Facts};

const TARGETS: [&str; 7] = ["aarch64", "amdgpu", "hexagon", "lanai", "ppc", "riscv", "x86"];

/// Each adds its sections to a target's blob.
const TOPICS: &[fn(&Facts, &mut Blob)] = &[
    pack::opcodes::pack,
    pack::registers::pack,
    pack::classes::pack,
    pack::processors::pack,
    pack::symbols::pack,
    pack::layouts::pack,
    pack::uniformity::pack,
    pack::models::pack,
    pack::memory::pack,
    pack::commuting::pack,
    pack::immediates::pack,
];

fn main() {
    println!("cargo::rerun-if-changed=facts");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let big_endian = std::env::var("CARGO_CFG_TARGET_ENDIAN").is_ok_and(|order| order == "big");
    std::thread::scope(|scope| {
        scope.spawn(|| check_semantics::check_and_list(&TARGETS, &out.join("semantics.rs")));
        for target in TARGETS {
            let file = out.join(target).with_extension("bin");
            scope.spawn(move || {
                let facts = Facts::new(&Path::new("facts").join(target));
                let mut blob = Blob::new(big_endian);
                for pack in TOPICS {
                    pack(&facts, &mut blob);
                }
                std::fs::write(file, blob.finish()).expect("OUT_DIR is writable");
            });
        }
    });
}
