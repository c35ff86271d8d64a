//! `rmir completions`.

use clap::CommandFactory;

use crate::Streams;
use crate::failure::Outcome;

/// Print a shell's completion script for rmir or rllc
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell that will read the script
    shell: clap_complete::Shell,
    /// The program to complete
    #[arg(default_value = "rmir", value_parser = ["rmir", "rllc"])]
    program: String,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let mut command =
        if args.program == "rllc" { crate::llc::Args::command() } else { super::Rmir::command() };
    // The generator panics when a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, args.program, &mut script);
    streams.stdout.write_all(&script)?;
    Ok(0)
}
