//! `rmir completions`.

use clap::builder::PossibleValuesParser;
use clap::{Command, CommandFactory};

use crate::Streams;
use crate::llc::{self, Catalog};
use crate::support::failure::Outcome;

/// Print a shell's completion script for rmir or rllc
///
/// Long flags complete when typed with two dashes. To install, do this for rmir and again for rllc:
///
///   rmir completions bash rmir > ~/.local/share/bash-completion/completions/rmir
///   rmir completions zsh rmir > "${fpath[1]}/_rmir"
///   rmir completions fish rmir > ~/.config/fish/completions/rmir.fish
#[derive(clap::Args)]
#[command(verbatim_doc_comment)]
pub(crate) struct Args {
    /// The shell that will read the script
    shell: clap_complete::Shell,
    /// The program to complete
    #[arg(default_value = "rmir", value_parser = ["rmir", "rllc"])]
    program: String,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let mut command = if args.program == "rllc" { rllc_command() } else { super::Rmir::command() };
    // The generator panics when a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, args.program, &mut script);
    streams.stdout.write_all(&script)?;
    Ok(0)
}

/// rllc itself takes any name for a pass, so that it can say what it lacks.
fn rllc_command() -> Command {
    let catalog = Catalog::built_in();
    llc::command(&catalog)
        .mut_arg("run_pass", |flag| flag.value_parser(PossibleValuesParser::new(catalog.names())))
}
