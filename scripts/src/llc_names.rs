//! Lists llc's passes and flags, by which rllc tells one that it lacks from a misspelling.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::workspace;

#[derive(clap::Args)]
pub struct Options {
    /// The llvm-config of the LLVM to read
    #[arg(long, value_name = "PATH", default_value = "llvm-config-22")]
    llvm_config: PathBuf,
    /// The C++ compiler
    #[arg(long, value_name = "PATH", default_value = "c++")]
    compiler: PathBuf,
    /// Change nothing, and fail if a committed list differs from what LLVM gives
    #[arg(long)]
    check: bool,
}

pub fn run(options: &Options) -> Result<()> {
    for (place, names) in [("llc-passes.txt", passes(options)?), ("llc-flags.txt", flags(options)?)] {
        let path = workspace().join("tools/facts").join(place);
        let text: String = names.into_iter().map(|name| name + "\n").collect();
        if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
            ensure!(!options.check, "{place} differs from this LLVM's names");
            println!("writing {place}");
            fs::write(path, text)?;
        }
    }
    Ok(())
}

/// llc cannot list its passes, so a small program asks LLVM's registries.
fn passes(options: &Options) -> Result<BTreeSet<String>> {
    let folder = tempfile::tempdir()?;
    let program = folder.path().join("llc-names");
    let flags = output(Command::new(&options.llvm_config).args(["--cxxflags", "--ldflags", "--libs"]))?;
    let libraries = output(Command::new(&options.llvm_config).arg("--libdir"))?;
    output(
        Command::new(&options.compiler)
            .arg(workspace().join("scripts/src/llc_names.cpp"))
            .args(flags.split_whitespace())
            .args(["-w", "-fno-access-control", &format!("-Wl,-rpath,{}", libraries.trim()), "-o"])
            .arg(&program),
    )?;
    let listing = output(&mut Command::new(program))?;
    let names = listing.lines().map(str::trim).filter(|line| !line.is_empty() && !line.ends_with(':'));
    Ok(names.map(|name| without_parameters(name).to_owned()).collect())
}

/// In `print<machine-loops>` the brackets are part of the name. Elsewhere they list a pass's parameters.
fn without_parameters(name: &str) -> &str {
    match name.split_inclusive('>').next().unwrap_or(name) {
        first if first.starts_with("print<") || first.starts_with("verify<") => first,
        _ => name.split('<').next().unwrap_or(name),
    }
}

fn flags(options: &Options) -> Result<BTreeSet<String>> {
    let programs = output(Command::new(&options.llvm_config).arg("--bindir"))?;
    let help = output(Command::new(Path::new(programs.trim()).join("llc")).arg("--help-hidden"))?;
    let flags = help.lines().filter_map(|line| line.trim_start().strip_prefix("--"));
    let names = flags.filter_map(|flag| flag.split([' ', '=', '[']).next());
    // Polly is a plug-in that only some builds have.
    Ok(names.filter(|name| !name.is_empty() && !name.starts_with("polly")).map(str::to_owned).collect())
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} failed");
    Ok(String::from_utf8(output.stdout)?)
}
