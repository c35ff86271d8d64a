//! Builds one program that holds every case: llc emits them, and the assembler weeds out those whose immediates
//! are out of range.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use regex::Regex;

use super::Job;
use super::cases::Case;
use super::platforms::{MEMORY_ADDRESS, MEMORY_BYTES};
use crate::programs::output_of;

/// llc gets so many cases at once. It dies at one that it cannot emit, and the others then need another run.
const CASES_PER_RUN: usize = 1000;
/// The processor time for a tool that gets so many cases, and for one that gets them all.
const SECONDS_PER_RUN: u32 = 3;
const SECONDS_FOR_ALL: u32 = 600;

/// A case's number, and its assembly with the return.
type Emitted = (usize, String);

/// The program, and the cases in the order of its table.
pub fn build(job: &Job<'_>, cases: Vec<Case>, folder: &Path) -> Result<(PathBuf, Vec<Case>)> {
    let malformed = malformed(job, &cases, folder)?;
    let valid = (0..cases.len()).filter(|number| !malformed.contains(number));
    let (pseudos, real): (Vec<usize>, Vec<usize>) = valid.partition(|&number| cases[number].is_pseudo);
    let batches: Vec<&[usize]> =
        real.chunks(CASES_PER_RUN).chain(pseudos.chunks(CASES_PER_RUN / 10)).collect();
    let emitted =
        batches.par_iter().map(|batch| emit(job, &cases, batch, folder)).collect::<Result<Vec<_>>>()?;
    let mut emitted = emitted.concat();
    emitted.sort();
    let refused = refused(job, &cases, &emitted, folder)?;
    emitted.retain(|(number, _)| !refused.contains(number));

    let program = link(job, &emitted, folder)?;
    let kept: HashSet<usize> = emitted.iter().map(|&(number, _)| number).collect();
    Ok((
        program,
        cases
            .into_iter()
            .enumerate()
            .filter(|(number, _)| kept.contains(number))
            .map(|(_, case)| case)
            .collect(),
    ))
}

fn tool(job: &Job<'_>, name: &str, seconds: u32) -> Command {
    let triple_flag = if name == "llc" { "-mtriple" } else { "-triple" };
    let (mut command, platform) = (Command::new("sh"), job.platform);
    // llc may loop on an immediate that encodes nothing. At the limit it names the function, as for a crash.
    command
        .args(["-c", &format!(r#"ulimit -S -t {seconds}; exec "$@""#), "sh"])
        .arg(job.options.llvm.join(name));
    command.env("LLVM_DISABLE_SYMBOLIZATION", "1").arg(format!("{triple_flag}={}", platform.triple));
    command.args([format!("-mcpu={}", platform.cpu), format!("-mattr={}", platform.features)]);
    command
}

/// The cases that llc's verifier refuses. It reports all faults of one function, so here each case is a block.
fn malformed(job: &Job<'_>, cases: &[Case], folder: &Path) -> Result<HashSet<usize>> {
    let (file, mut text) = (folder.join("all.mir"), "---\nname: all\nbody: |\n".to_owned());
    for (number, case) in cases.iter().enumerate() {
        let _ = writeln!(text, "  bb.{number}:\n    {}\n    {}", case.line, job.platform.ret);
    }
    std::fs::write(&file, text)?;
    let output =
        tool(job, "llc", SECONDS_FOR_ALL).args(["-run-pass=none", "-filetype=null"]).arg(&file).output();
    let complaint = String::from_utf8_lossy(&output.context("cannot run llc")?.stderr).into_owned();
    Ok(Regex::new(r"- basic block: %bb\.(\d+)")?
        .captures_iter(&complaint)
        .filter_map(|found| found[1].parse().ok())
        .collect())
}

/// The assembly of those cases that llc can emit. At -O0 it only expands pseudos.
fn emit(job: &Job<'_>, cases: &[Case], batch: &[usize], folder: &Path) -> Result<Vec<Emitted>> {
    let Some(first) = batch.first() else { return Ok(Vec::new()) };
    let file = folder.join(format!("{first}.mir"));
    std::fs::write(
        &file,
        batch.iter().map(|&number| cases[number].document(job, number)).collect::<String>(),
    )?;
    let mut llc = tool(job, "llc", SECONDS_PER_RUN);
    llc.args(["-O0", "-start-before=postrapseudos", "-asm-verbose=false", "-o", "-"])
        .args(job.platform.llc_flags);
    let output = llc.arg(&file).output().context("cannot run llc")?;
    if output.status.success() {
        return Ok(bodies(&String::from_utf8_lossy(&output.stdout)));
    }

    let complaint = String::from_utf8_lossy(&output.stderr);
    let named = Regex::new(r"(?:function: +|@)case(\d+)")?
        .captures(&complaint)
        .and_then(|found| found[1].parse().ok());
    let culprit = named.or((batch.len() == 1).then_some(*first));
    let rest: Vec<usize> = batch.iter().copied().filter(|&number| Some(number) != culprit).collect();
    let (low, high) = rest.split_at(rest.len() / 2);
    Ok([emit(job, cases, low, folder)?, emit(job, cases, high, folder)?].concat())
}

/// Cuts llc's output into functions, and keeps those that have more than a return.
fn bodies(assembly: &str) -> Vec<Emitted> {
    let (mut bodies, mut lines) = (Vec::new(), assembly.lines().map(str::trim));
    while let Some(number) = lines.find_map(case_of_label) {
        let (mut body, mut instructions) = (String::new(), 0);
        for line in lines.by_ref().take_while(|line| !line.starts_with(".Lfunc_end")) {
            let is_instruction = !line.is_empty() && !line.starts_with(['.', '#', '/']);
            if is_instruction || line.ends_with(':') {
                // Each run of llc numbers its labels from 0.
                let _ = writeln!(body, "{}", line.replace(".L", &format!(".L{number}_")));
            }
            instructions += usize::from(is_instruction);
        }
        bodies.extend((instructions > 1).then_some((number, body)));
    }
    bodies
}

fn case_of_label(line: &str) -> Option<usize> {
    line.strip_prefix("case")?.strip_suffix(':')?.parse().ok()
}

fn listing(emitted: &[Emitted]) -> String {
    emitted.iter().map(|(number, body)| format!("case{number}:\n{body}")).collect()
}

/// The cases that the assembler rejects, or reads back with other immediates because the printer has cut them.
fn refused(job: &Job<'_>, cases: &[Case], emitted: &[Emitted], folder: &Path) -> Result<HashSet<usize>> {
    let (file, text) = (folder.join("all.s"), listing(emitted));
    std::fs::write(&file, &text)?;
    let output = tool(job, "llvm-mc", SECONDS_FOR_ALL)
        .arg("-show-inst")
        .arg(&file)
        .output()
        .context("cannot run llvm-mc")?;
    ensure!(output.status.code().is_some(), "llvm-mc has crashed");

    let (mut owners, mut refused) = (vec![0], HashSet::new());
    for line in text.lines() {
        owners.push(case_of_label(line).unwrap_or(owners[owners.len() - 1]));
    }
    for found in
        Regex::new(r"all\.s:(\d+):\d+: error")?.captures_iter(&String::from_utf8_lossy(&output.stderr))
    {
        refused.insert(owners[found[1].parse::<usize>()?]);
    }
    let (opcode, immediate) = (Regex::new(r"<MCInst #\d+ (\w+)")?, Regex::new(r"Imm:(-?\d+)")?);
    for function in String::from_utf8_lossy(&output.stdout).split("\ncase") {
        let Some((Ok(number), body)) = function
            .split_once(':')
            .map(|(number, body)| (number.trim_start_matches("case").parse::<usize>(), body))
        else {
            continue;
        };
        let (read, case): (Vec<_>, _) = (opcode.captures_iter(body).collect(), &cases[number]);
        if let [only, ret] = &read[..]
            && &only[1] == case.opcode
        {
            // The assembler may add immediates, as PowerPC's does for tied operands.
            let mut found =
                immediate.captures_iter(&body[..ret.get_match().start()]).map(|found| found[1].parse());
            if !case.immediates.iter().all(|&wanted| found.any(|found| found == Ok(wanted))) {
                refused.insert(number);
            }
        }
    }
    Ok(refused)
}

fn link(job: &Job<'_>, emitted: &[Emitted], folder: &Path) -> Result<PathBuf> {
    let [source, object, driver, program] =
        ["cases.s", "cases.o", "driver.c", "program"].map(|name| folder.join(name));
    let trampoline = job.state.trampoline(job.platform, job.subtargets.base().facts());
    let table: String = emitted.iter().map(|(number, _)| format!(".8byte case{number}\n")).collect();
    let text = format!(
        ".text\n.p2align 4\n{trampoline}{}.data\n.p2align 3\n.globl cases\ncases:\n{table}",
        listing(emitted)
    );
    std::fs::write(&source, text)?;
    output_of(
        tool(job, "llvm-mc", SECONDS_FOR_ALL).arg("-filetype=obj").arg(&source).arg("-o").arg(&object),
    )?;

    std::fs::write(&driver, include_str!("driver.c"))?;
    let mut clang = Command::new(job.options.llvm.join("clang"));
    clang.arg(format!("--target={}", job.platform.triple)).args(["-O1", "-static", "-fuse-ld=lld"]);
    clang.arg(format!("-DREGISTER_BYTES={}", job.state.memory.start));
    clang.args([format!("-DMEMORY_BYTES={MEMORY_BYTES}"), format!("-DMEMORY_ADDRESS={MEMORY_ADDRESS}")]);
    output_of(clang.args([&driver, &object]).arg("-o").arg(&program))?;
    Ok(program)
}
