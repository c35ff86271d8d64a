//! Measures `rmir check` across instruction selection: it should test llc's work, and refute a planted fault.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rllc_mir::syntax::{Edits, File};
use serde_json::Value;

use crate::corpus::Corpus;
use crate::programs::RMIR;
use crate::shares::percent;

/// Opcodes of AArch64, X86 and RISC-V, each with another that takes the same operands.
const FAULTS: [(&str, &str); 20] = [
    ("ADDWrr", "SUBWrr"),
    ("ADDXri", "SUBXri"),
    ("ANDWri", "ORRWri"),
    ("CBZW", "CBNZW"),
    ("CBZX", "CBNZX"),
    ("SUBSWri", "ADDSWri"),
    ("STRWui", "STRHHui"),
    ("ADD32rr", "SUB32rr"),
    ("ADD64ri32", "SUB64ri32"),
    ("AND8ri", "OR8ri"),
    ("INC32r", "DEC32r"),
    ("MOVZX32rm8", "MOVSX32rm8"),
    ("TEST64rr", "CMP64rr"),
    ("MOV32mi", "MOV16mi"),
    ("ADD", "SUB"),
    ("ANDI", "ORI"),
    ("BEQ", "BNE"),
    ("LBU", "LB"),
    ("SLLI", "SRLI"),
    ("SW", "SH"),
];

#[derive(clap::Args)]
pub struct Options {
    /// Files that llc has selected, with their IR embedded. A .ll file of the same name counts as their source
    #[command(flatten)]
    corpus: Corpus,
    /// Also change one opcode in each function, and replay each counterexample
    #[arg(long)]
    plant: bool,
    /// The rmir to measure
    #[arg(long, value_name = "PATH", default_value = RMIR)]
    rmir: PathBuf,
}

/// The reports on the functions.
fn check(rmir: &Path, files: &[&Path]) -> Result<Vec<Value>> {
    let output =
        Command::new(rmir).args(["check", "--json"]).args(files).output().context("cannot run rmir")?;
    let report: Value = serde_json::from_slice(&output.stdout)
        .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
    Ok(report["files"][0]["functions"].as_array().cloned().unwrap_or_default())
}

/// The file with one wrong opcode in each function that has a fitting one, and the names of those.
fn with_faults(text: &str) -> (String, Vec<String>) {
    let (file, mut edits, mut names) = (File::parse(text), Edits::new(text), Vec::new());
    let mut chance = fastrand::Rng::with_seed(0);
    for function in file.functions() {
        let opcodes = function.body.statements.iter().filter_map(|statement| statement.opcode());
        let faults = opcodes.filter_map(|opcode| Some((opcode, FAULTS.iter().find(|it| it.0 == opcode)?.1)));
        if let Some((opcode, wrong)) = chance.choice(Vec::from_iter(faults)) {
            edits.replace(opcode, wrong);
            names.extend(function.entry("name").map(|name| name.scalar().to_string()));
        }
    }
    (edits.apply(), names)
}

/// Whether the two commands of a counterexample run, and show something different.
fn replays(rmir: &Path, counterexample: &Value) -> Result<bool> {
    let mut seen = Vec::new();
    for side in ["before", "after"] {
        let arguments =
            counterexample[side].as_str().and_then(|it| it.strip_prefix("rmir ")).context("no command")?;
        let output =
            Command::new("sh").arg("-c").arg(format!("\"$0\" {arguments} --json")).arg(rmir).output()?;
        let Ok(mut run) = serde_json::from_slice::<Value>(&output.stdout) else { return Ok(false) };
        for observation in run["observations"].as_array_mut().into_iter().flatten() {
            observation["at"] = Value::Null;
        }
        seen.push((run["observations"].take(), output.status.code() == Some(1)));
    }
    Ok(seen[0] != seen[1] && !seen[0].1)
}

pub fn run(options: &Options) -> Result<()> {
    let (folder, rmir) = (tempfile::tempdir()?, &options.rmir);
    let mut counts = BTreeMap::<(String, &str), BTreeMap<String, usize>>::new();
    let mut is_sound = true;
    for path in options.corpus.files()? {
        let text = std::fs::read_to_string(&path)?;
        let ir = File::parse(&text).ir().with_context(|| format!("{} has no IR", path.display()))?;
        let target = ir.split_once("target triple = \"").and_then(|(_, rest)| rest.split(['-', '"']).next());
        let mut count = |way, function: &Value| {
            let verdict = function["verdict"].as_str().unwrap_or_default().to_owned();
            let key = (target.unwrap_or_default().to_owned(), way);
            *counts.entry(key).or_default().entry(verdict).or_default() += 1;
        };
        let mut source = path.with_extension("ll");
        if !source.exists() {
            source = folder.path().join("embedded.ll");
            let lines = ir.split_inclusive('\n').map(|line| line.strip_prefix("  ").unwrap_or(line));
            std::fs::write(&source, String::from_iter(lines))?;
        }
        for (way, files) in [("one file", &[&*path][..]), ("two files", &[&source, &path])] {
            for function in check(rmir, files).with_context(|| path.display().to_string())? {
                count(way, &function);
                if function["verdict"] == "refuted" {
                    println!("{}: llc's work on {} is refuted, as {way}", path.display(), function["name"]);
                    is_sound = false;
                }
            }
        }
        if !options.plant {
            continue;
        }
        let (spoiled, (wrong, names)) = (folder.path().join("spoiled.mir"), with_faults(&text));
        std::fs::write(&spoiled, wrong)?;
        for function in check(rmir, &[&source, &spoiled])? {
            if !names.iter().any(|name| function["name"] == **name) {
                continue;
            }
            count("planted faults", &function);
            if function["verdict"] == "tested" {
                println!("{}: the fault in {} does not show", path.display(), function["name"]);
            } else if function["verdict"] == "refuted" && !replays(rmir, &function["counterexample"])? {
                println!("{}: the counterexample of {} does not replay", path.display(), function["name"]);
                is_sound = false;
            }
        }
    }
    for ((target, way), verdicts) in counts {
        let total = verdicts.values().sum();
        let shares =
            verdicts.iter().map(|(name, &count)| format!("{count} {name} ({:.1}%)", percent(count, total)));
        println!("{target}, {way}: {}", Vec::from_iter(shares).join(", "));
    }
    ensure!(is_sound, "llc's work is refuted, or a counterexample does not replay");
    Ok(())
}
