//! Chooses the linker flags under which the programs start soonest. They stay position-independent.
//!
//! On a small file, the dynamic loader would take a quarter of the run. `-C target-feature=+crt-static` avoids it,
//! but a package cannot ask for that, and `cargo install` ignores `.cargo/config.toml`. Linker flags hold everywhere.
//! Each is kept only if a trial program that is linked with it runs.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The shared libraries that the standard library asks for, and the archives that take the place of each.
const ARCHIVES: [(&str, &str); 7] = [
    ("libc.so", "-l:libc.a -l:libgcc_eh.a -l:libgcc.a"),
    ("libdl.so", "-l:libdl.a"),
    ("libgcc_s.so", "-l:libgcc_eh.a"),
    ("libm.so", "-l:libm.a"),
    ("libpthread.so", "-l:libpthread.a"),
    ("librt.so", "-l:librt.a"),
    ("libutil.so", "-l:libutil.a"),
];
/// Saves loading one library where glibc has no archives.
const STATIC_UNWINDER: &str = "-Wl,--whole-archive,-lgcc_eh,--no-whole-archive";
const PACKED_RELOCATIONS: &str = "-Wl,-z,pack-relative-relocs";
const RUSTFLAGS: &str = "CARGO_ENCODED_RUSTFLAGS";

/// It needs what static linking tends to break: threads, unwinding, child processes and the maths library.
const TRIAL: &str = r#"fn main() {
    let root = std::thread::spawn(|| std::hint::black_box(8f64).powf(std::hint::black_box(0.5))).join().unwrap();
    assert!(root > 2.0 && std::process::Command::new("").status().is_err());
    assert!(std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(()))).is_err());
}"#;

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

pub fn flags() -> Vec<String> {
    let is_glibc = variable("CARGO_CFG_TARGET_OS") == "linux" && variable("CARGO_CFG_TARGET_ENV") == "gnu";
    // A trial cannot run in a cross build, and whoever names `crt-static`, on or off, has chosen.
    if !is_glibc || variable("HOST") != variable("TARGET") || variable(RUSTFLAGS).contains("crt-static") {
        return Vec::new();
    }
    let folder = PathBuf::from(variable("OUT_DIR")).join("linking");
    fs::create_dir_all(&folder).expect("OUT_DIR is writable");
    fs::write(folder.join("trial.rs"), TRIAL).expect("OUT_DIR is writable");
    // The linker searches this folder first, and reads a library that is text as a script.
    for (library, archives) in ARCHIVES {
        fs::write(folder.join(library), format!("GROUP({archives})\n")).expect("OUT_DIR is writable");
    }
    let static_pie = vec!["-static-pie".to_owned(), format!("-L{}", folder.display())];
    for libraries in [static_pie, vec![STATIC_UNWINDER.to_owned()]] {
        let packed = [&libraries[..], &[PACKED_RELOCATIONS.to_owned()]].concat();
        for flags in [packed, libraries] {
            if trial_runs(&folder, &flags) {
                return flags;
            }
        }
    }
    Vec::new()
}

fn trial_runs(folder: &Path, flags: &[String]) -> bool {
    let succeeds = |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(folder.join("trial.rs")).arg("--out-dir").arg(folder).arg("-Cstrip=symbols");
    rustc.args(variable(RUSTFLAGS).split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(flags.iter().map(|flag| format!("-Clink-arg={flag}")));
    succeeds(&mut rustc) && succeeds(Command::new(folder.join("trial")).current_dir(folder))
}
