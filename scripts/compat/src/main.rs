//! Records a release's surface in `released/`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use compat::{Printed, api, flags, json_keys};

const HERE: &str = env!("CARGO_MANIFEST_DIR");

fn main() -> Result<()> {
    let args: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [checkout, programs] = &args[..] else {
        bail!(
            "usage: cargo run -p compat -- CHECKOUT PROGRAMS, a release's source and its folder of programs"
        );
    };
    let run = |words: &[&str]| {
        let program = programs.join(words[0]);
        let output = Command::new(&program).args(&words[1..]).output();
        let output = output.with_context(|| format!("cannot run {}", program.display()))?;
        Ok(Printed { stdout: String::from_utf8(output.stdout)?, stderr: String::from_utf8(output.stderr)? })
    };
    let lines = |set: BTreeSet<String>| set.into_iter().map(|line| line + "\n").collect::<String>();
    let files = [
        ("flags.txt", lines(flags::record(&run, &checkout.join("tools/src"))?)),
        ("json-keys.txt", lines(json_keys::record(&run)?)),
        ("api.rs", api::program(&document(checkout)?)?),
    ];
    for (name, text) in files {
        std::fs::write(Path::new(HERE).join("released").join(name), &text)?;
        println!("{name}: {} lines", text.lines().count());
    }
    Ok(())
}

/// Has rustdoc describe the libraries, and returns the folder of its JSON files.
fn document(checkout: &Path) -> Result<PathBuf> {
    let status = Command::new("cargo")
        .args(["doc", "--locked", "--workspace", "--no-deps", "--lib", "--target-dir", "target"])
        .env("RUSTDOC", Path::new(HERE).join("rustdoc-json"))
        .current_dir(checkout)
        .status()?;
    ensure!(status.success(), "cargo doc failed in {}", checkout.display());
    Ok(checkout.join("target/doc"))
}
