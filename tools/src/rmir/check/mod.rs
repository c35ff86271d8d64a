//! `rmir check`.

mod compare;

use std::path::PathBuf;

use crate::Streams;
use crate::input::Input;
use crate::input::io;
use crate::input::target_args::TargetArgs;
use crate::rmir::check::compare::compare_files;
use crate::support::failure::{Failure, Outcome};

/// Prove that one file does what another does
///
/// The exit status is 0 for proven, 1 for refuted, 2 for trouble and 3 for undecided.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The MIR before the change, or - for standard input
    before: PathBuf,
    /// The MIR after it, or - for standard input
    after: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
}

pub(super) fn run(args: Args, streams: &mut Streams) -> Outcome {
    if io::is_standard(&args.before) && io::is_standard(&args.after) {
        return Err(Failure::message("only one of the two files can be standard input"));
    }
    let before = Input::open(&args.before, &args.target, streams)?;
    let after =
        Input::open(&args.after, &args.target.as_resolved(&before.file, &before.subtargets), streams)?;
    compare_files(&before, &after, streams)
}
