//! Compares the translation's calling conventions with SelectionDAG's. For each generated signature, a caller that
//! llc has selected calls our callee in the interpreter, and our caller calls llc's. Both must give what ours give together.

mod functions;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use rllc_mir::subtarget::Triple;
use rllc_mir::{MachineFunction, MirFile, Source};
use rllc_passes::run::{Argument, Run};
use rllc_passes::translate::translate;
use rllc_targets::Subtargets;

use crate::programs::{LLC, output_of};

/// Each triple with its features, and whether llc can compile the instruction `va_arg` there.
const SUBTARGETS: [(&str, &str, bool); 12] = [
    ("aarch64-linux-gnu", "", false),
    ("aarch64_be-linux-gnu", "", false),
    ("arm64-apple-macos", "", true),
    ("x86_64-linux-gnu", "", true),
    ("x86_64-linux-gnu", "+avx2", true),
    ("x86_64-apple-macos", "", true),
    ("x86_64-pc-windows-msvc", "", true),
    ("riscv64", "+m,+d", true),
    ("riscv64", "+m,+f,+zfh", true),
    ("riscv64", "+m", true),
    ("riscv32", "+m,+d", true),
    ("riscv32", "+m", true),
];

#[derive(clap::Args)]
pub struct Options {
    /// The llc to compare with
    #[arg(long, value_name = "PATH", default_value = LLC)]
    llc: PathBuf,
    /// How many signatures to generate for each subtarget
    #[arg(long, value_name = "N", default_value = "200")]
    count: u64,
    /// The seed of the first signature
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Only the triples that start so
    #[arg(long, value_name = "START", default_value = "")]
    triple: String,
}

/// The caller's result, or why there is none. Without an answer, the interpreter lacks something.
fn result_of(caller: &MachineFunction, callee: &MachineFunction) -> Option<Result<u128, String>> {
    let functions = [caller.clone(), callee.clone()];
    let outcome =
        Run::new(&functions, caller.name()).arguments([Argument::Integer(0x1234_5678)]).execute().ok()?;
    match outcome.stop {
        Some(stop) => stop.kind.is_fault_of_program().then_some(Err(stop.message)),
        None => outcome.result.map(Ok),
    }
}

fn file_of(text: &str) -> String {
    format!("@hash = dso_local global i32 0\n{text}")
}

/// Gives the number of calls that differ.
fn compare(
    options: &Options,
    (triple, features, has_va_arg): (&str, &str, bool),
    input: &Path,
) -> Result<usize> {
    let subtargets = Subtargets::new(Triple::new(triple), "", features).context("the triple has a target")?;
    let is_covered = |text: &str| {
        let file = MirFile::of_ir(Source::new("pair.ll", file_of(text)).into());
        file.is_ok_and(|file| {
            file.module().functions().all(|ir| translate(file.module(), ir.id(), &subtargets).is_ok())
        })
    };
    let all = (options.seed..).take(options.count as usize).map(|seed| (seed, functions::pair(seed)));
    let pairs: Vec<_> = all.filter(|(_, (text, _))| is_covered(text)).collect();
    fs::write(input, file_of(&String::from_iter(pairs.iter().map(|(_, (text, _))| text.as_str()))))?;
    let flags =
        [format!("-mtriple={triple}"), format!("-mattr={features}"), "-stop-after=finalize-isel".into()];
    let selected = output_of(
        Command::new(&options.llc).args(flags).args(["-no-x86-call-frame-opt", "-o", "-"]).arg(input),
    )?;
    let file = MirFile::new(Source::new("selected.mir", selected))?;
    let theirs = file.read_functions(&subtargets).map_err(|errors| anyhow!("{}", errors[0]))?;

    let (mut agreeing, mut differing) = (0, 0);
    for ((seed, (text, is_variadic)), theirs) in pairs.iter().zip(theirs.chunks(2)) {
        let ours = |function: &MachineFunction| -> Result<MachineFunction> {
            Ok(translate(file.module(), function.ir().context("llc keeps the IR")?.id(), &subtargets)?)
        };
        let (callee, caller) = (ours(&theirs[0])?, ours(&theirs[1])?);
        let Some(expected) = result_of(&caller, &callee) else { continue };
        let into_llc = (has_va_arg || !is_variadic).then_some(("our caller", &caller, &theirs[0]));
        for (side, caller, callee) in
            [Some(("our callee", &theirs[1], &callee)), into_llc].into_iter().flatten()
        {
            match result_of(caller, callee) {
                None => {}
                Some(found) if found.is_ok() && found == expected => agreeing += 1,
                // What llc's own pair gets wrong says nothing of ours.
                Some(_)
                    if expected.is_ok()
                        && (has_va_arg || !is_variadic)
                        && result_of(&theirs[1], &theirs[0]).as_ref() != Some(&expected) => {}
                Some(found) => {
                    differing += 1;
                    println!(
                        "  --seed {seed}, {side}: {found:?}, not {expected:?}\n    {}",
                        text.lines().next().unwrap_or_default()
                    );
                }
            }
        }
    }
    println!(
        "{triple} {features}: {} of {} signatures covered; {agreeing} calls agree, {differing} differ",
        pairs.len(),
        options.count
    );
    ensure!(agreeing > 0, "no call could be compared");
    Ok(differing)
}

pub fn run(options: &Options) -> Result<()> {
    let (scratch, mut differing) = (tempfile::tempdir()?, 0);
    for subtarget in SUBTARGETS.into_iter().filter(|(triple, ..)| triple.starts_with(&options.triple)) {
        differing += compare(options, subtarget, &scratch.path().join("calls.ll"))?;
    }
    ensure!(differing == 0, "{differing} calls differ");
    Ok(())
}
