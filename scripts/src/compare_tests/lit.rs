//! Running LLVM's lit on a folder, and recording what its tests give to FileCheck.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::Verdicts;

/// lit has no configuration but a Python file. The features are those of a release build with every target.
const CONFIG: &str = r#"
import os, lit.formats
config.name = "tests"
config.suffixes = [".mir"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest()
config.test_source_root = os.environ["TESTS"]
config.test_exec_root = os.environ["WORK"] + "/output"
config.environment.update(os.environ)
for target in "aarch64 amdgpu arm hexagon lanai mips powerpc riscv x86".split():
    config.available_features.add(target + "-registered-target")
"#;

const WRAPPERS: [(&str, &str); 2] = [
    ("llc", r#"exec timeout 60 "$LLVM/llc" "$@""#),
    (
        "FileCheck",
        r#"call=$(mktemp -d "$WORK/calls/XXXXXXXX"); printf '%s\0' "$@" > "$call/args"; cat > "$call/input"
exec "$LLVM/FileCheck" "$@" --dump-input=never < "$call/input""#,
    ),
];

pub struct Lit {
    llvm: PathBuf,
    work: TempDir,
}

impl Lit {
    pub fn new(llvm: &Path) -> Result<Self> {
        let work = tempfile::tempdir()?;
        fs::write(work.path().join("lit.cfg"), CONFIG)?;
        fs::create_dir(work.path().join("calls"))?;
        for (name, script) in WRAPPERS {
            fs::write(work.path().join(name), format!("#!/bin/sh\n{script}\n"))?;
            fs::set_permissions(work.path().join(name), fs::Permissions::from_mode(0o755))?;
        }
        Ok(Self { llvm: llvm.canonicalize().context("name LLVM's folder with --llvm")?, work })
    }

    pub fn run(&self, folder: &Path) -> Result<Verdicts> {
        let work = self.work.path();
        let path = std::env::join_paths([work, &self.llvm, Path::new("/usr/bin"), Path::new("/bin")])?;
        let output = Command::new(self.llvm.join("lit"))
            .arg(work)
            .envs([
                ("TESTS", &*folder.canonicalize()?),
                ("WORK", work),
                ("LLVM", &self.llvm),
                ("PATH", path.as_ref()),
            ])
            .env("LLVM_DISABLE_SYMBOLIZATION", "1")
            .output()
            .context("cannot run lit")?;
        let verdict = |line: &str| {
            let (verdict, rest) = line.split_once(": tests :: ")?;
            let verdict = if matches!(verdict, "XPASS" | "UNRESOLVED") { "FAIL" } else { verdict };
            Some((rest.rsplit_once(" (")?.0.to_owned(), verdict.to_owned()))
        };
        let verdicts: Verdicts =
            String::from_utf8_lossy(&output.stdout).lines().filter_map(verdict).collect();
        ensure!(!verdicts.is_empty(), "lit ran no test: {}", String::from_utf8_lossy(&output.stderr));
        Ok(verdicts)
    }

    /// The folder with a folder for each call of FileCheck so far, holding its `args` and `input`.
    pub fn filecheck_calls(&self) -> PathBuf {
        self.work.path().join("calls")
    }
}
