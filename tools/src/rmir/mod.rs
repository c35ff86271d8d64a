//! The `rmir` command: the list of its subcommands. Each has a module here with its command line and its code.

use std::ffi::OsString;

use clap::{Args, Command, CommandFactory, FromArgMatches};

use crate::Streams;
use crate::input::llc_flags;
use crate::support::cli;
use crate::support::failure::{Outcome, finish};

mod bisect;
mod cfg;
mod check;
mod completions;
mod dag;
mod diff;
mod extract;
pub(crate) mod facts;
pub(crate) mod filecheck;
mod fmt;
mod lsp;
mod mca;
mod mem;
mod opcode;
mod reduce;
mod run;
pub(crate) mod test;
mod trace;
mod update_checks;

/// The exit status for bad input or usage. 1 is left for a subcommand's own "no".
pub(crate) const TROUBLE: u8 = 2;

#[derive(clap::Args)]
struct GlobalArgs {
    // A subcommand that reads facts declares the flag again. The others only accept it.
    /// Use the opcodes, registers and models in this file from `rmir facts`, not LLVM 22's [default: $RLLC_FACTS]
    #[arg(long, value_name = "FILE", global = true, overrides_with = "facts")]
    facts: Option<std::path::PathBuf>,
    #[command(flatten)]
    errors: cli::ErrorFormatArgs,
}

/// Each module has `Args`, whose doc comment is the subcommand's help, and
/// `run(Args, &mut Streams) -> Outcome`.
macro_rules! subcommands {
    ($($variant:ident => $module:ident,)*) => {
        /// Inspect, compare, test and reduce LLVM Machine IR, without LLVM
        #[derive(clap::Parser)]
        #[command(name = "rmir", version)]
        struct Rmir {
            #[command(flatten)]
            global: GlobalArgs,
            #[command(subcommand)]
            command: Subcommand,
        }

        #[derive(clap::Subcommand)]
        enum Subcommand {
            $($variant($module::Args),)*
        }

        /// Describing every subcommand takes a tenth of a short run, so only the one that comes first is described.
        fn command_for(args: &[OsString]) -> Command {
            let first = args.first().and_then(|first| first.to_str()).unwrap_or_default();
            $(if first == stringify!($module).replace('_', "-") {
                let subcommand = $module::Args::augment_args(Command::new(first.to_owned()));
                return GlobalArgs::augment_args(Command::new("rmir")).subcommand(subcommand);
            })*
            Rmir::command()
        }

        fn dispatch(Rmir { command, .. }: Rmir, streams: &mut Streams) -> Outcome {
            match command {
                $(Subcommand::$variant(args) => $module::run(args, streams),)*
            }
        }
    };
}

subcommands! {
    Mem => mem,
    Run => run,
    Check => check,
    Bisect => bisect,
    Mca => mca,
    Test => test,
    UpdateChecks => update_checks,
    Filecheck => filecheck,
    Fmt => fmt,
    Dag => dag,
    Extract => extract,
    Reduce => reduce,
    Diff => diff,
    Cfg => cfg,
    Trace => trace,
    Lsp => lsp,
    Opcode => opcode,
    Facts => facts,
    Completions => completions,
}

/// Runs `rmir` on its arguments, without the program's name, and returns the exit status.
pub fn rmir(args: &[OsString], streams: &mut Streams) -> u8 {
    let outer_program = std::mem::replace(&mut streams.program, "rmir");
    let parsed = cli::matches(llc_flags::declare_for_subcommand(command_for(args), args), args)
        .and_then(|mut matches| Rmir::from_arg_matches_mut(&mut matches));
    let status = cli::with_error_format(args, streams, |streams| match parsed {
        Ok(command) => finish("rmir", dispatch(command, streams), TROUBLE, streams),
        Err(error) => cli::report(&error, TROUBLE, streams),
    });
    streams.program = outer_program;
    status
}
