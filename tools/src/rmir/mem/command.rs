//! `rmir mem`.

use std::path::PathBuf;

use crate::Streams;
use crate::input::Input;
use crate::input::dump::DumpArgs;
use crate::input::target_args::TargetArgs;
use crate::rmir::mem::{json, lint, pairs, table};
use crate::support::failure::Outcome;

/// Show the address and the width of each memory access
///
/// The input is not verified. The exit status is 0, or 1 if --lint finds something, or 2 for trouble.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The MIR file or log, or - for standard input
    file: PathBuf,
    /// Print a JSON object a line
    #[arg(long, group = "mode")]
    json: bool,
    /// Say of each two accesses in a block whether they are disjoint, overlap or may alias
    #[arg(long, group = "mode")]
    pairs: bool,
    /// Report the memory operands that contradict their instruction
    #[arg(long, group = "mode")]
    lint: bool,
    #[command(flatten)]
    dump: DumpArgs,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let input = Input::new(args.dump.read(&args.file, &args.target, streams)?, &args.target, streams)?;
    if args.lint {
        let (findings, partial) = input.report_on_functions(streams, |function| Ok(lint(&function)))?;
        let findings = findings.concat();
        streams.report(input.source(), &findings);
        return partial.status(Ok(u8::from(!findings.is_empty())));
    }
    let write = match args {
        Args { json: true, .. } => json,
        Args { pairs: true, .. } => pairs,
        _ => table,
    };
    let (texts, partial) = input.report_on_functions(streams, |function| Ok(write(&function)))?;
    for text in texts {
        streams.stdout.write_all(text.as_bytes())?;
    }
    partial.status(Ok(0))
}
