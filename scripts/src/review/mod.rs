//! Checks of `rmir diff`, `fmt` and `trace` on real files, and the benchmark of `diff`.

mod copies;
mod logs;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use self::copies::Random;
use crate::corpus::Corpus;
use crate::programs::Programs;

const TIMED_RUNS: usize = 5;
const LIMIT_SECONDS: f64 = 2.0;

#[derive(clap::Subcommand)]
pub enum Task {
    /// On llc's output: renumbered copies are equivalent, damaged ones differ, and an insertion is one change
    Diff(OnCorpus),
    /// llc reads a file as before after `fmt --simplify --renumber`, which a second run leaves alone
    Fmt(OnCorpus),
    /// `trace` lists the passes whose dumps differ, in llc's whole log for each .ll file
    Trace(OnFiles),
    /// Time `diff` of each file against what llc's machine-sink makes of it; fail above 2 s
    Bench(OnFiles),
}

#[derive(clap::Args)]
pub struct OnCorpus {
    #[command(flatten)]
    corpus: Corpus,
    #[command(flatten)]
    programs: Programs,
}

#[derive(clap::Args)]
pub struct OnFiles {
    /// Files whose IR names their target
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    programs: Programs,
}

pub fn run(task: &Task) -> Result<()> {
    match task {
        Task::Diff(OnCorpus { corpus, programs }) => {
            corpus.check(|path, text| check_diff(programs, path, text))
        }
        Task::Fmt(OnCorpus { corpus, programs }) => corpus.check(|path, _| check_fmt(programs, path)),
        Task::Trace(OnFiles { files, programs }) => {
            for file in files {
                logs::check(programs, file)?;
            }
            Ok(())
        }
        Task::Bench(OnFiles { files, programs }) => {
            for file in files {
                bench(programs, file)?;
            }
            Ok(())
        }
    }
}

fn llc(programs: &Programs, flags: &[&str], file: &Path) -> Result<Output> {
    let mut llc = Command::new(programs.llvm.join("llc"));
    llc.env("LLVM_DISABLE_SYMBOLIZATION", "1").args(flags).args(["-o", "-"]).arg(file).output().context("llc")
}

fn rmir(programs: &Programs, flags: &[&str], files: &[&Path]) -> Result<Output> {
    Command::new(&programs.rmir).args(flags).args(files).output().context("rmir")
}

fn check_diff(programs: &Programs, path: &Path, text: &str) -> Result<()> {
    let copy = tempfile::NamedTempFile::new()?;
    let changes = |text: &str| -> Result<usize> {
        std::fs::write(&copy, text)?;
        let output = rmir(programs, &["diff", "--json"], &[path, copy.path()])?;
        let report: serde_json::Value = serde_json::from_slice(&output.stdout)
            .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
        let sections = report["files"][0]["sections"].as_array().into_iter().flatten();
        let count = sections.filter_map(|section| section["changes"].as_array()).map(Vec::len).sum();
        ensure!(output.status.code() == Some(i32::from(count > 0)), "the exit status belies the report");
        Ok(count)
    };
    let mut random = Random::new(text);
    let renumbered = copies::renumbered(text, &mut random);
    ensure!(changes(&renumbered)? == 0, "a renumbered copy differs");
    if let Some((line, copy)) = copies::with_other_opcode(&renumbered, &mut random) {
        ensure!(changes(&copy)? > 0, "another opcode on line {line} goes unnoticed");
    }
    if let Some((line, copy)) = copies::with_lost_line(&renumbered, &mut random) {
        ensure!(changes(&copy)? > 0, "the loss of line {line} goes unnoticed");
    }
    if let Some((line, copy)) = copies::with_insertion(text, &mut random) {
        let count = changes(&copies::renumbered(&copy, &mut random))?;
        ensure!(count == 1, "an insertion at line {line} shows as {count} changes");
    }
    Ok(())
}

fn check_fmt(programs: &Programs, path: &Path) -> Result<()> {
    let flags = ["fmt", "--simplify", "--renumber"];
    let (once, tidy) =
        (rmir(programs, &flags, &[path])?, tempfile::Builder::new().suffix(".mir").tempfile()?);
    ensure!(once.status.success(), "{}", String::from_utf8_lossy(&once.stderr));
    std::fs::write(&tidy, &once.stdout)?;
    ensure!(rmir(programs, &flags, &[tidy.path()])?.stdout == once.stdout, "a second run changes it");
    ensure!(rmir(programs, &["diff"], &[path, tidy.path()])?.status.success(), "diff finds a difference");
    let functions = |file| -> Result<String> {
        let output = llc(programs, &["-run-pass=none"], file)?;
        ensure!(output.status.success(), "llc refuses {}", file.display());
        let text = String::from_utf8(output.stdout)?;
        Ok(text.split_once("\n---\n").unwrap_or_default().1.to_owned())
    };
    let (before, after) = (functions(path)?, functions(tidy.path())?);
    let difference = before.lines().zip(after.lines()).find(|(before, after)| before != after);
    ensure!(before == after, "llc reads it differently: {difference:?}");
    Ok(())
}

fn bench(programs: &Programs, file: &Path) -> Result<()> {
    let (output, sunk) = (llc(programs, &["-run-pass=machine-sink"], file)?, tempfile::NamedTempFile::new()?);
    ensure!(output.status.success(), "llc fails on {}", file.display());
    std::fs::write(&sunk, &output.stdout)?;
    let mut seconds = Vec::new();
    for _ in 0..TIMED_RUNS {
        let start = Instant::now();
        ensure!(
            rmir(programs, &["diff"], &[file, sunk.path()])?.status.code() == Some(1),
            "diff finds nothing"
        );
        seconds.push(start.elapsed().as_secs_f64());
    }
    seconds.sort_by(f64::total_cmp);
    let median = seconds[TIMED_RUNS / 2];
    let megabytes = output.stdout.len() as f64 / 1e6;
    println!("{}: {megabytes:.1} MB, {median:.2} s (median of {TIMED_RUNS})", file.display());
    ensure!(median < LIMIT_SECONDS, "that is {LIMIT_SECONDS} s or more");
    Ok(())
}
