//! How many functions rllc prints exactly as llc does, after a pass.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::corpus::Corpus;
use crate::programs::{LLC, RLLC};
use crate::shares::percent;

#[derive(clap::Args)]
pub struct Options {
    /// The pass to run, or none
    #[arg(long, default_value = "none")]
    pass: String,
    /// Fail below this share of the functions
    #[arg(long, value_name = "PERCENT", default_value_t = 100.0)]
    min: f64,
    #[arg(long, value_name = "PATH", default_value = RLLC)]
    rllc: PathBuf,
    #[arg(long, value_name = "PATH", default_value = LLC)]
    llc: PathBuf,
    #[command(flatten)]
    corpus: Corpus,
    /// Flags for both, such as -mtriple for files whose IR names no target
    #[arg(last = true)]
    flags: Vec<String>,
}

/// Each function's document by its name; none if the program refuses the file. After a pass, locations are
/// left out, since llc lets debug values change them.
fn functions(options: &Options, program: &Path, pass: &str, file: &Path) -> Result<BTreeMap<String, String>> {
    let locations = format!("-mir-debug-loc={}", options.pass == "none");
    let output = Command::new(program)
        .args(&options.flags)
        .args([&locations, "-run-pass", pass, "-o", "-"])
        .arg(file)
        .output()
        .with_context(|| format!("cannot run {}", program.display()))?;
    let text = if output.status.success() {
        format!("\n{}", String::from_utf8_lossy(&output.stdout))
    } else {
        String::new()
    };
    let documents = text.split("\n---\nname:").skip(1).filter_map(|document| document.split_once('\n'));
    Ok(documents.map(|(name, rest)| (name.trim().to_owned(), rest.trim_end().to_owned())).collect())
}

/// Whether each function agrees, among those that either program changes.
fn verdicts(options: &Options, file: &Path) -> Result<Vec<bool>> {
    let [ours, theirs] =
        [&options.rllc, &options.llc].map(|program| functions(options, program, &options.pass, file));
    let before = if options.pass == "none" {
        BTreeMap::new()
    } else {
        functions(options, &options.llc, "none", file)?
    };
    let (ours, theirs) = (ours?, theirs?);
    let changed =
        theirs.iter().filter(|&(name, text)| before.get(name) != Some(text) || ours.get(name) != Some(text));
    let agrees = |(name, text): (&String, &String)| {
        let agrees = ours.get(name) == Some(text);
        if !agrees {
            println!("{}: {name}", file.display());
        }
        agrees
    };
    Ok(changed.map(agrees).collect())
}

pub fn run(options: &Options) -> Result<()> {
    let all = options
        .corpus
        .files()?
        .par_iter()
        .map(|file| verdicts(options, file))
        .collect::<Result<Vec<_>>>()?
        .concat();
    let same = all.iter().filter(|&&agrees| agrees).count();
    ensure!(!all.is_empty(), "llc refuses every file, or the pass changes no function");
    let share = percent(same, all.len());
    println!("{same} of {} functions agree: {share:.1}%", all.len());
    ensure!(share >= options.min, "that is below {}%", options.min);
    Ok(())
}
