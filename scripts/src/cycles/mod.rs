//! Giving `rmir mca` and llvm-mca the same blocks: one as MIR, the other as assembly.

mod bench;
mod compare;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
pub use bench::{BenchOptions, bench};
pub use compare::{CompareOptions, compare};

use crate::programs::{LLC, RMIR, output_of};

#[derive(clap::Args)]
struct Programs {
    /// The rmir to measure
    #[arg(long, value_name = "PATH", default_value = RMIR)]
    rmir: PathBuf,
    #[arg(long, value_name = "PATH", default_value = LLC)]
    llc: PathBuf,
    #[arg(long, value_name = "PATH", default_value = "llvm-mca-22")]
    llvm_mca: PathBuf,
}

/// A file, and the flags that it was made with.
#[derive(Clone, Default)]
struct Case {
    path: PathBuf,
    triple: String,
    cpu: String,
    features: String,
}

/// How a target is compared.
struct Plan {
    /// The name of the pass that prints assembly, so that no other pass changes the code.
    printer: &'static str,
    /// In-order and out-of-order CPUs; none if code runs only on the CPU that it was made for.
    cpus: &'static [&'static str],
    /// What llvm-mca needs in order to read any instruction on any of those.
    features: &'static str,
}

fn plan_for(triple: &str) -> Option<Plan> {
    const RISCV: &str = "+m,+a,+f,+d,+zfh,+zba,+zbb,+zbc,+zbs";
    let (printer, cpus, features): (_, &[_], _) = match triple.split('-').next()? {
        "aarch64" | "aarch64_be" | "arm64" => {
            ("aarch64-asm-printer", &["cortex-a55", "cortex-a510", "neoverse-n1", "neoverse-v2"], "+all")
        }
        "x86_64" | "i386" | "i686" => ("x86-asm-printer", &["atom", "btver2", "skylake", "znver3"], ""),
        "riscv64" => ("riscv-asm-printer", &["sifive-u74", "sifive-p450"], RISCV),
        "riscv32" => ("riscv-asm-printer", &["sifive-e76"], RISCV),
        arch if (arch.starts_with("ppc") || arch.starts_with("powerpc")) && !triple.contains("aix") => {
            ("ppc-linux-asm-printer", &["pwr9", "pwr10"], "")
        }
        "amdgcn" => ("amdgpu-asm-printer", &[], ""),
        _ => return None,
    };
    Some(Plan { printer, cpus, features })
}

/// The numbers in each function's block labels, in order. llc's assembly numbers blocks by position.
fn block_labels(mir: &str) -> BTreeMap<&str, Vec<&str>> {
    let (mut labels, mut function) = (BTreeMap::<_, Vec<_>>::new(), "");
    for line in mir.lines() {
        if let Some(name) = line.strip_prefix("name:") {
            function = name.trim().trim_matches(['\'', '"']);
        } else if let Some(label) = line.strip_prefix("  bb.").filter(|_| !function.is_empty()) {
            let digits = label.bytes().take_while(u8::is_ascii_digit).count();
            labels.entry(function).or_default().push(&label[..digits]);
        }
    }
    labels
}

impl Case {
    fn command(&self, program: &Path, first: &[&str], cpu: &str, more_features: &str) -> Command {
        let features = [self.features.as_str(), more_features].join(",");
        let mut command = Command::new(program);
        command.args(first).arg(format!("-mtriple={}", self.triple));
        command.args((!cpu.is_empty()).then(|| format!("-mcpu={cpu}")));
        command.args((features != ",").then(|| format!("-mattr={}", features.trim_matches(','))));
        command
    }

    /// Each block's name as rmir gives it, with its instructions as llc prints them.
    fn assembly(&self, programs: &Programs, plan: &Plan) -> Result<Vec<(String, String)>> {
        let start = format!("-start-before={}", plan.printer);
        let text =
            output_of(self.command(&programs.llc, &[&start, "-o", "-"], &self.cpu, "").arg(&self.path))?;
        let mir = fs::read_to_string(&self.path)?;
        let labels = block_labels(&mir);
        let (mut blocks, mut function) = (Vec::<(String, String)>::new(), "");
        for line in text.lines() {
            let label = line.split_once(':').map_or("", |(label, _)| label);
            let number =
                label.split_once("%bb.").or(label.contains("BB").then(|| label.rsplit_once('_')).flatten());
            if let Some((_, name)) = line.split_once("-- Begin function ") {
                function = name;
            } else if let Some((_, number)) =
                number.filter(|(_, it)| !line.starts_with('\t') && it.parse::<u32>().is_ok())
            {
                let label = number.parse().ok().and_then(|at: usize| labels.get(function)?.get(at));
                blocks.push((format!("{function}:bb.{}", label.copied().unwrap_or("?")), String::new()));
            } else if line.strip_prefix('\t').is_some_and(|code| code.starts_with(char::is_alphabetic))
                && let Some((_, code)) = blocks.last_mut()
            {
                code.extend([line, "\n"]);
            }
        }
        Ok(blocks)
    }
}
