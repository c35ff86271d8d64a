//! The programs that tasks run, and where they are unless a flag says otherwise.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub const RLLC: &str = "target/release/rllc";
pub const RMIR: &str = "target/release/rmir";
pub const LLC: &str = "llc-22";
pub const LLVM_FOLDER: &str = "/usr/lib/llvm-22/bin";

#[derive(clap::Args)]
pub struct Programs {
    /// The folder with LLVM's tools
    #[arg(long, value_name = "FOLDER", default_value = LLVM_FOLDER)]
    pub llvm: PathBuf,
    /// The rmir to compare
    #[arg(long, value_name = "PATH", default_value = RMIR)]
    pub rmir: PathBuf,
}

#[derive(clap::Args)]
pub struct Compilers {
    /// The llc to compare with
    #[arg(long, value_name = "PATH", default_value = LLC)]
    pub llc: PathBuf,
    /// The rllc to compare
    #[arg(long, value_name = "PATH", default_value = RLLC)]
    pub rllc: PathBuf,
}

/// What a command prints, if it succeeds.
pub fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{program}: {}",
        complaint.lines().find(|it| it.contains("error")).unwrap_or("failed")
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
