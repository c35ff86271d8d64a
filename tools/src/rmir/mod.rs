//! The `rmir` command: the list of its subcommands. Each has a module here with its command line and its code.

use std::ffi::OsString;

use crate::Streams;
use crate::support::cli;
use crate::support::failure::{Outcome, finish};

mod cfg;
mod check;
mod completions;
mod dag;
mod diff;
mod extract;
pub(crate) mod facts;
pub(crate) mod filecheck;
mod fmt;
mod mca;
mod mem;
mod reduce;
mod run;
pub(crate) mod test;
mod trace;
mod update_checks;

/// The exit status for bad input or usage. 1 is left for a subcommand's own "no".
pub(crate) const TROUBLE: u8 = 2;

/// Each module has `Args`, whose doc comment is the subcommand's help, and
/// `run(Args, &mut Streams) -> Outcome`.
macro_rules! subcommands {
    ($($variant:ident => $module:ident,)*) => {
        /// Inspect, compare, test and reduce LLVM Machine IR, without LLVM
        #[derive(clap::Parser)]
        #[command(name = "rmir", version)]
        struct Rmir {
            // A subcommand that reads facts declares the flag again. The others only accept it.
            /// Use the opcodes, registers and models in this file from `rmir facts`, not LLVM 22's [default:
            /// $RLLC_FACTS]
            #[arg(long, value_name = "FILE", global = true, overrides_with = "facts")]
            facts: Option<std::path::PathBuf>,
            #[command(subcommand)]
            command: Subcommand,
        }

        #[derive(clap::Subcommand)]
        enum Subcommand {
            $($variant($module::Args),)*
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
    Facts => facts,
    Completions => completions,
}

/// Runs `rmir` on its arguments, without the program's name, and returns the exit status.
pub fn rmir(args: &[OsString], streams: &mut Streams) -> u8 {
    let outer_program = std::mem::replace(&mut streams.program, "rmir");
    let status = match cli::try_parse(args) {
        Ok(command) => finish("rmir", dispatch(command, streams), TROUBLE, streams),
        Err(error) => cli::report(&error, TROUBLE, streams),
    };
    streams.program = outer_program;
    status
}
