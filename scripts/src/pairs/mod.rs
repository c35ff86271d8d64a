//! Compares `riscv-load-store-opt` and `aarch64-ldst-opt` with llc's, on generated functions.

mod aarch64;
mod function;
mod riscv;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use fastrand::Rng;

use self::function::Function;
use crate::generating::Folder;
use crate::programs::{Compilers, output_of};
use crate::shares::report;

#[derive(clap::Args)]
pub struct Options {
    /// How many functions to generate for each subtarget
    #[arg(long, value_name = "N", default_value = "300")]
    count: u64,
    /// The seed of the first function
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Only the subtargets whose name contains this
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
    /// Also have rllc verify its results, and check that they do what the inputs did
    #[arg(long)]
    verify: bool,
    /// Keep the inputs in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    compilers: Compilers,
}

struct Subtarget {
    name: &'static str,
    pass: &'static str,
    flags: &'static str,
    generate: fn(&mut Rng) -> Function,
}

const fn riscv(name: &'static str, flags: &'static str, generate: fn(&mut Rng) -> Function) -> Subtarget {
    Subtarget { name, pass: "riscv-load-store-opt", flags, generate }
}

const fn aarch64(name: &'static str, flags: &'static str) -> Subtarget {
    Subtarget { name, pass: "aarch64-ldst-opt", flags, generate: aarch64::function }
}

const SUBTARGETS: [Subtarget; 8] = [
    riscv(
        "riscv32-xmipslsp",
        "-mtriple=riscv32 -mattr=+xmipslsp -use-riscv-mips-load-store-pairs",
        riscv::words,
    ),
    riscv(
        "riscv64-xmipslsp",
        "-mtriple=riscv64 -mattr=+xmipslsp -use-riscv-mips-load-store-pairs",
        riscv::doublewords,
    ),
    riscv("riscv32-xqcilsm", "-mtriple=riscv32 -mattr=+xqcilsm", riscv::words),
    riscv(
        "riscv32-zilsd",
        "-mtriple=riscv32 -mattr=+zilsd,+xqcilsm -riscv-load-store-scan-limit=3",
        riscv::zilsd,
    ),
    aarch64("aarch64", "-mtriple=aarch64 -mattr=+mte"),
    aarch64("aarch64-big-endian", "-mtriple=aarch64_be -mattr=+mte,+strict-align,+slow-paired-128"),
    aarch64("aarch64-aligned", "-mtriple=aarch64-windows -mattr=+mte,+ldp-aligned-only,+stp-aligned-only"),
    aarch64(
        "aarch64-short-scans",
        "-mtriple=arm64-apple-ios -mattr=+mte -aarch64-load-store-scan-limit=3 -aarch64-update-scan-limit=2 \
         -aarch64-load-store-const-scan-limit=1",
    ),
];

impl Subtarget {
    /// The text of each function after a pass.
    fn run(&self, program: &Path, pass: &str, more: &[&str], file: &Path) -> Result<Vec<String>> {
        let mut command = Command::new(program);
        command.args(self.flags.split(' ')).args(more).args(["-run-pass", pass, "-o", "-"]).arg(file);
        Ok(output_of(&mut command)?.split("\n---\nname:").skip(1).map(str::to_owned).collect())
    }
}

pub fn run(options: &Options) -> Result<()> {
    let files = Folder::new(options.keep.as_deref())?;
    let folder = files.path();
    let mut verdicts = Vec::new();
    for subtarget in SUBTARGETS.iter().filter(|subtarget| subtarget.name.contains(&options.only)) {
        verdicts.push(compare(options, subtarget, folder)?);
    }
    ensure!(!verdicts.is_empty(), "no subtarget's name contains `{}`", options.only);
    ensure!(verdicts.iter().all(|&agrees| agrees), "rllc and llc differ");
    Ok(())
}

/// Whether every function that either program changes comes out the same, unless llc's result is invalid.
fn compare(options: &Options, subtarget: &Subtarget, folder: &Path) -> Result<bool> {
    let seeds = options.seed..options.seed.saturating_add(options.count);
    let functions: Vec<_> =
        seeds.map(|seed| (seed, (subtarget.generate)(&mut Rng::with_seed(seed)))).collect();
    let file = folder.join(format!("{}.mir", subtarget.name));
    fs::write(&file, function::file(&functions))?;
    let checks: &[&str] = if options.verify { &["-verify-machineinstrs", "-verify-semantics"] } else { &[] };
    let before = subtarget.run(&options.compilers.llc, "none", &[], &file)?;
    // llc verifies its result unless it is told not to.
    let theirs =
        subtarget.run(&options.compilers.llc, subtarget.pass, &["-verify-machineinstrs=0"], &file)?;
    let ours = subtarget.run(&options.compilers.rllc, subtarget.pass, checks, &file)?;
    ensure!(
        [&before, &theirs, &ours].iter().all(|all| all.len() == functions.len()),
        "functions are missing"
    );

    let (mut cases, mut invalid) = (Vec::new(), 0);
    for (at, generated) in functions.iter().enumerate() {
        let alone = folder.join(format!("{}-f{}.mir", subtarget.name, generated.0));
        if ours[at] != theirs[at] {
            fs::write(&alone, function::file(std::slice::from_ref(generated)))?;
            let verified =
                subtarget.run(&options.compilers.llc, subtarget.pass, &["-verify-machineinstrs"], &alone);
            if verified.is_err() || aarch64::loads_one_register_twice(&theirs[at]) {
                invalid += 1;
                continue;
            }
        }
        if ours[at] != before[at] || theirs[at] != before[at] {
            let command = format!("{} -run-pass={} {}", subtarget.flags, subtarget.pass, alone.display());
            cases.push((command, ours[at] == theirs[at]));
        }
    }
    ensure!(!cases.is_empty(), "{}: no function is changed", subtarget.name);
    let agrees = report(&format!("{}: changed functions that are as llc's", subtarget.name), cases);
    println!("  left out, since llc's result is invalid: {invalid}");
    Ok(agrees)
}
