//! Checks `rmir extract` with llc, and measures `rmir reduce` against llvm-reduce.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::programs::Programs;
use crate::shares::report;

#[derive(clap::Args)]
pub struct ExtractOptions {
    /// MIR files with embedded IR
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Take only every Nth function of each file
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZeroUsize,
    /// The flags of `rmir extract`, besides --function
    #[arg(
        long,
        value_delimiter = ',',
        allow_hyphen_values = true,
        default_value = "--strip-debug,--strip-ir"
    )]
    flags: Vec<String>,
    #[command(flatten)]
    programs: Programs,
}

#[derive(clap::Args)]
pub struct ReduceOptions {
    /// Each is FILE:OPCODE, a MIR file with embedded IR and an opcode to keep
    #[arg(required = true)]
    tasks: Vec<String>,
    /// Make the script look for the opcode in what llc prints, rather than in the file
    #[arg(long)]
    through_llc: bool,
    /// Stop llvm-reduce after this long; 0 leaves it out
    #[arg(long, value_name = "SECONDS", default_value = "3600")]
    patience: u32,
    #[command(flatten)]
    programs: Programs,
}

/// Whether llc reads and verifies a file, given the target flags of any RUN line that rmir wrote.
fn llc_accepts(programs: &Programs, file: &Path) -> Result<bool> {
    let text = fs::read_to_string(file)?;
    let run_line = text.lines().next().and_then(|line| line.strip_prefix("# RUN: llc ")).unwrap_or_default();
    let mut llc = Command::new(programs.llvm.join("llc"));
    llc.args(run_line.split(' ').filter(|word| word.starts_with("-m")))
        .env("LLVM_DISABLE_SYMBOLIZATION", "1");
    Ok(llc.args(["-run-pass=none", "-verify-machineinstrs", "-o", "-"]).arg(file).output()?.status.success())
}

pub fn check_extract(options: &ExtractOptions) -> Result<()> {
    let work = tempfile::tempdir()?;
    let (result, mut cases) = (work.path().join("extract.mir"), Vec::new());
    for file in &options.files {
        let text = fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
        for name in text.lines().filter_map(|line| line.strip_prefix("name:")).step_by(options.every.get()) {
            let name = name.trim().trim_matches('\'');
            let mut rmir = Command::new(&options.programs.rmir);
            rmir.arg("extract")
                .arg(file)
                .args(["--function", name])
                .args(&options.flags)
                .arg("-o")
                .arg(&result);
            let accepted = rmir.status()?.success() && llc_accepts(&options.programs, &result)?;
            cases.push((format!("{} {name}", file.display()), accepted));
        }
    }
    ensure!(report("llc accepts the extracted function", cases), "llc refuses some");
    Ok(())
}

pub fn bench_reduce(options: &ReduceOptions) -> Result<()> {
    let ReduceOptions { programs, patience, .. } = options;
    println!(
        "| File | Opcode | Lines | rmir: lines | seconds | llc accepts | llvm-reduce: lines | seconds | Ratio |"
    );
    println!("|---|---|--:|--:|--:|---|--:|--:|--:|");
    for task in &options.tasks {
        let (file, opcode) = task.rsplit_once(':').context("a task is FILE:OPCODE")?;
        let text = fs::read_to_string(file).with_context(|| format!("cannot read {file}"))?;
        let triple = text.split("target triple = \"").nth(1).and_then(|rest| rest.split('"').next());
        let triple = triple.context("the file's IR names no target")?;
        let work = tempfile::tempdir()?;
        let [script, ours, theirs] = ["test.sh", "ours.mir", "theirs.mir"].map(|name| work.path().join(name));
        let test = match options.through_llc {
            true => r#""$LLC" -mtriple="$TRIPLE" -run-pass=none "$1" -o - | grep -qw -e "$OPCODE""#,
            false => r#"exec grep -qw -e "$OPCODE" "$1""#,
        };
        fs::write(&script, format!("#!/bin/sh\n{test}\n"))?;
        fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;
        let timed = |command: &mut Command, output: &Path| -> Result<_> {
            command.arg("--test").arg(&script).arg(file).arg("-o").arg(output).env("OPCODE", opcode);
            command.env("LLC", programs.llvm.join("llc")).env("TRIPLE", triple);
            let started = Instant::now();
            let status = command.env("LLVM_DISABLE_SYMBOLIZATION", "1").output()?.status;
            let seconds = started.elapsed().as_secs_f64();
            Ok((status, fs::read_to_string(output).unwrap_or_else(|_| text.clone()).lines().count(), seconds))
        };
        let (status, lines, seconds) = timed(Command::new(&programs.rmir).args(["reduce", "-j1"]), &ours)?;
        ensure!(status.success(), "rmir reduce fails on {task}");
        let accepted = if llc_accepts(programs, &ours)? { "yes" } else { "no" };
        print!("| {file} | {opcode} | {} | {lines} | {seconds:.2} | {accepted} |", text.lines().count());
        if *patience > 0 {
            let mut command = Command::new("timeout");
            command
                .arg(patience.to_string())
                .arg(programs.llvm.join("llvm-reduce"))
                .args(["-mtriple", triple]);
            let (status, lines, their_seconds) = timed(&mut command, &theirs)?;
            let ending = match status.code() {
                Some(0) => "",
                Some(124) => ", stopped",
                _ => ", crashed",
            };
            print!(" {lines} | {their_seconds:.2}{ending} | {:.0} |", their_seconds / seconds);
        }
        println!();
    }
    Ok(())
}
