//! Checks the passes that `rmir trace` lists against a plain comparison of the dumps' text.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Result, ensure};
use regex::Regex;

use super::{llc, rmir};
use crate::programs::Programs;

/// A function and a pass.
type Steps = BTreeSet<(String, String)>;

pub fn check(programs: &Programs, file: &Path) -> Result<()> {
    let (output, log) = (llc(programs, &["-print-after-all"], file)?, tempfile::NamedTempFile::new()?);
    ensure!(output.status.success(), "llc fails on {}", file.display());
    std::fs::write(&log, &output.stderr)?;
    let traced = rmir(programs, &["trace", "--stat"], &[log.path()])?;
    ensure!(
        traced.status.success() && traced.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&traced.stderr)
    );

    let (mut function, mut listed) = (String::new(), Steps::new());
    for line in String::from_utf8(traced.stdout)?.lines() {
        match line.strip_prefix("function ") {
            Some(name) => function = name.to_owned(),
            None => {
                if let Some((pass, _)) = line.trim().split_once(':') {
                    listed.insert((function.clone(), pass.to_owned()));
                }
            }
        }
    }
    let text = String::from_utf8_lossy(&output.stderr);
    let may_differ = differing(&text, &Regex::new(r"(?m)^\d*B?\t")?);
    // Comments, numbers of blocks and registers, branch weights and the order of live-ins may all be mere spelling.
    let must_differ = differing(&text, &Regex::new(r"(?m)^\d*B?\t|;.*|liveins:.*|(bb\.|%)\d+|\(0x\w+\)|\s")?);
    let (invented, missed): (Vec<_>, Vec<_>) =
        (listed.difference(&may_differ).collect(), must_differ.difference(&listed).collect());
    ensure!(
        invented.is_empty() && missed.is_empty(),
        "{}: invented {invented:?}, missed {missed:?}",
        file.display()
    );
    println!("{}: {:.1} MB of log, {} steps", file.display(), text.len() as f64 / 1e6, listed.len());
    Ok(())
}

/// The passes after which a function's dump is another text, with the `noise` taken out.
fn differing(log: &str, noise: &Regex) -> Steps {
    let (mut latest, mut steps) = (HashMap::new(), Steps::new());
    for entry in log.split("# *** IR Dump After ").skip(1) {
        let parts = entry.split_once(") ***:\n# Machine code for function ").and_then(|(title, dump)| {
            Some((
                title.rsplit_once('(')?.1,
                dump.split_once(':')?.0,
                dump.split_once("# End machine code")?.0,
            ))
        });
        let Some((pass, function, dump)) = parts else { continue };
        let dump = noise.replace_all(dump, "");
        if latest.insert(function, dump.clone()) != Some(dump) {
            steps.insert((function.to_owned(), pass.to_owned()));
        }
    }
    steps
}
