//! The llc that the user names, and the features that it or rllc gives to REQUIRES lines.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::support::failure::Failure;
use crate::support::process::{Deadline, Plumbing, run_program};

/// The start of an architecture's name in `llc --version`, and its target's name in lit's features.
const OWN_TARGETS: [(&str, &str); 7] = [
    ("aarch64", "aarch64"),
    ("amdgcn", "amdgpu"),
    ("hexagon", "hexagon"),
    ("lanai", "lanai"),
    ("ppc", "powerpc"),
    ("riscv", "riscv"),
    ("x86", "x86"),
];
/// The same for the targets that rllc lacks, where the two names may differ.
const OTHER_TARGETS: [(&str, &str); 3] =
    [("loongarch", "loongarch"), ("nvptx", "nvptx"), ("wasm", "webassembly")];
const VERSION_TIME_LIMIT: Duration = Duration::from_secs(60);

pub(crate) struct NamedLlc {
    pub(crate) program: PathBuf,
    /// PATH, after the llc's own folder, where the other tools of its build are.
    pub(super) search_path: OsString,
    pub(super) features: Vec<String>,
}

impl NamedLlc {
    /// Asks the llc what it supports.
    pub(crate) fn new(program: &Path) -> Result<Self, Failure> {
        let deadline = Deadline::after(VERSION_TIME_LIMIT);
        let version = run_program(Command::new(program).arg("--version"), Plumbing::default(), deadline)
            .map_err(|error| Failure::Message(format!("cannot run {}: {error}", program.display())))?;
        let mut folders: Vec<PathBuf> =
            std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
        let file = match program.components().count() {
            1 => folders.iter().map(|folder| folder.join(program)).find(|file| file.is_file()),
            _ => Some(program.to_owned()),
        };
        folders.splice(..0, file.and_then(|file| Some(file.canonicalize().ok()?.parent()?.to_owned())));
        Ok(Self {
            program: program.to_owned(),
            search_path: std::env::join_paths(folders).map_err(Failure::message)?,
            features: features_of(&String::from_utf8_lossy(&version.stdout)),
        })
    }
}

fn host_features() -> Vec<String> {
    let system = if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS };
    vec![format!("system-{system}"), "shell".to_owned()]
}

pub(super) fn own_features() -> Vec<String> {
    let targets = OWN_TARGETS.iter().map(|(_, target)| format!("{target}-registered-target"));
    targets.chain(host_features()).collect()
}

fn features_of(version: &str) -> Vec<String> {
    let mut features = host_features();
    for line in version.lines().map(str::trim) {
        if let Some(triple) = line.strip_prefix("Default target: ") {
            features.extend([format!("target={triple}"), "default_triple".to_owned()]);
        } else if line.ends_with("with assertions.") {
            features.push("asserts".to_owned());
        } else if let Some((architecture, _)) = line.split_once(" - ") {
            let known =
                OWN_TARGETS.iter().chain(&OTHER_TARGETS).find(|(start, _)| architecture.starts_with(start));
            features.push(format!(
                "{}-registered-target",
                known.map_or(architecture.trim(), |(_, target)| target)
            ));
        }
    }
    features
}

#[test]
fn reads_features_from_the_version_text() {
    let version = "LLVM version 22\n  DEBUG build with assertions.\n  Default target: arm64-apple\n\n  \
                   Registered Targets:\n    arm    - ARM\n    ppc64le - PowerPC 64 LE\n";
    let expected = [
        "asserts",
        "target=arm64-apple",
        "default_triple",
        "arm-registered-target",
        "powerpc-registered-target",
    ];
    assert_eq!(features_of(version)[host_features().len()..], expected);
}
