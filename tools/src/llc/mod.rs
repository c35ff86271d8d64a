//! The `rllc` command.

use std::ffi::OsString;

use crate::{Streams, cli};

/// Run machine passes on LLVM Machine IR, with llc's command line
#[derive(clap::Parser)]
#[command(name = "rllc", version, arg_required_else_help = true)]
pub(crate) struct Args {}

/// Runs `rllc` on its arguments, without the program's name, and returns the exit status.
pub fn rllc(args: &[OsString], streams: &mut Streams) -> u8 {
    cli::parse::<Args>(args, 1, streams).err().unwrap_or(0)
}
