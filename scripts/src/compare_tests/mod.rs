//! Compares `rmir test`, `filecheck` and `update-checks` with LLVM's tools, on a folder of tests.

mod filecheck;
mod lit;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::lit::Lit;
use crate::programs::Programs;
use crate::shares::report;

#[derive(clap::Args)]
pub struct Options {
    /// A folder of .mir files with RUN lines, which is left unchanged
    folder: PathBuf,
    /// The comparisons to make [default: all]
    #[arg(long, value_delimiter = ',')]
    only: Vec<Comparison>,
    #[command(flatten)]
    programs: Programs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Comparison {
    /// `rmir test --llc` gives lit's verdicts
    Verdicts,
    /// What passes under lit, and rllc supports, passes under `rmir test`
    Rllc,
    /// `rmir filecheck` gives FileCheck's verdicts, on llc's output and on damaged copies of it
    Filecheck,
    /// After `rmir update-checks --llc`, tests pass under lit, and a second run changes nothing
    UpdateChecks,
}

/// Each test's path below its folder, with PASS, FAIL, XFAIL or UNSUPPORTED.
type Verdicts = BTreeMap<String, String>;

/// Fails on any miss, except of rllc itself, which differs from llc in known ways.
pub fn run(options: &Options) -> Result<()> {
    let wanted = |comparison| options.only.is_empty() || options.only.contains(&comparison);
    let lit = Lit::new(&options.programs.llvm)?;
    let mut all_agree = true;
    if [Comparison::Verdicts, Comparison::Rllc, Comparison::Filecheck].into_iter().any(wanted) {
        let reference = lit.run(&options.folder)?;
        if wanted(Comparison::Verdicts) {
            let ours = rmir_test(options, true)?;
            all_agree &= report(
                "rmir test --llc agrees with lit",
                reference.iter().map(|(test, v)| (test, ours.get(test) == Some(v))),
            );
        }
        if wanted(Comparison::Rllc) {
            let ours = rmir_test(options, false)?;
            let supported = ours.iter().filter(|(test, v)| *v != "UNSUPPORTED" && passed(&reference, test));
            // rllc words its errors in its own way, so tests of llc's sentences are counted apart.
            let expects_error = |test| {
                fs::read_to_string(options.folder.join(test)).is_ok_and(|text| text.contains("not llc"))
            };
            let (errors, others): (Vec<_>, Vec<_>) = supported
                .map(|(test, verdict)| (test, verdict == "PASS"))
                .partition(|(test, _)| expects_error(*test));
            report("supported tests of llc's output pass with rllc", others);
            report("supported tests of llc's errors pass with rllc", errors);
        }
        if wanted(Comparison::Filecheck) {
            all_agree &= filecheck::compare(options, &lit.filecheck_calls())?;
        }
    }
    if wanted(Comparison::UpdateChecks) {
        all_agree &= compare_updates(options, &lit)?;
    }
    ensure!(all_agree, "rmir and LLVM's tools disagree");
    Ok(())
}

fn passed(verdicts: &Verdicts, test: &str) -> bool {
    verdicts.get(test).is_some_and(|verdict| verdict == "PASS")
}

/// What an rmir subcommand prints for all the tests of a folder, with paths relative to it.
fn rmir_in(folder: &Path, options: &Options, args: &[&str], with_llc: bool) -> Result<String> {
    let mut command = Command::new(
        options.programs.rmir.canonicalize().context("build rmir first, or name it with --rmir")?,
    );
    command.current_dir(folder).args(args).arg(".").env("LLVM_DISABLE_SYMBOLIZATION", "1");
    if with_llc {
        command.arg("--llc").arg(options.programs.llvm.canonicalize()?.join("llc"));
    }
    Ok(String::from_utf8_lossy(&command.output()?.stdout).into_owned())
}

fn rmir_test(options: &Options, with_llc: bool) -> Result<Verdicts> {
    let verdict = |line: &str| {
        let (verdict, rest) = line.split_once(": ./")?;
        let test = rest.split(": ").next()?;
        ["PASS", "FAIL", "XFAIL", "UNSUPPORTED"]
            .contains(&verdict)
            .then(|| (test.to_owned(), verdict.to_owned()))
    };
    Ok(rmir_in(&options.folder, options, &["test", "--verbose"], with_llc)?
        .lines()
        .filter_map(verdict)
        .collect())
}

fn compare_updates(options: &Options, lit: &Lit) -> Result<bool> {
    let copy = tempfile::tempdir()?;
    let copied = Command::new("cp").arg("-RL").arg(options.folder.join(".")).arg(copy.path()).status()?;
    ensure!(copied.success(), "cannot copy {}", options.folder.display());
    let update = || -> Result<Vec<String>> {
        let printed = rmir_in(copy.path(), options, &["update-checks"], true)?;
        Ok(printed.lines().filter_map(|line| line.strip_prefix("updated: ./")).map(str::to_owned).collect())
    };
    let updated = update()?;
    for entry in walkdir::WalkDir::new(copy.path()) {
        let test = entry?.into_path();
        let is_test = test.extension().is_some_and(|extension| extension == "mir");
        if is_test && !updated.iter().any(|name| copy.path().join(name) == test) {
            fs::remove_file(test)?;
        }
    }
    let (verdicts, again) = (lit.run(copy.path())?, update()?);
    let pass =
        report("updated tests pass under lit", updated.iter().map(|test| (test, passed(&verdicts, test))));
    let stay =
        report("a second update changes nothing", updated.iter().map(|test| (test, !again.contains(test))));
    Ok(pass && stay)
}
