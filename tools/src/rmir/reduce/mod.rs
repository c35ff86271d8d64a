//! `rmir reduce`.

mod judge;
pub(super) mod search;
pub(super) mod shrink;
pub(super) mod steps;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use self::judge::Judge;
use self::search::Search;
use crate::input::block_form::with_literal_bodies;
use crate::input::io;
use crate::input::target_args::TargetArgs;
use crate::output::message::Message;
use crate::output::render::Heading;
use crate::rmir::reduce::shrink::target::PassFlags;
use crate::support::failure::{Failure, Outcome};
use crate::support::process;
use crate::{Streams, output};

/// Shrink a file for as long as it stays interesting
///
/// Say what is interesting with --test, --remark or --differs-from. If there are several, all must hold.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("interesting").required(true).multiple(true))]
pub(crate) struct Args {
    /// The file to shrink
    file: PathBuf,
    /// Where the smallest result so far is kept
    #[arg(short, long, value_name = "FILE", default_value = "reduced.mir")]
    output: PathBuf,
    /// A program that exits 0 when given the path of an interesting file
    #[arg(long, value_name = "SCRIPT", group = "interesting")]
    test: Option<PathBuf>,
    /// An argument for the script, before the path
    #[arg(long, value_name = "ARG", requires = "test", allow_hyphen_values = true)]
    test_arg: Vec<OsString>,
    /// Interesting while the passes make a remark that matches
    #[arg(long, value_name = "REGEX", group = "interesting", requires = "pass")]
    remark: Option<regex::Regex>,
    /// Interesting while the passes give other instructions in rllc than in this llc
    #[arg(long, value_name = "LLC", group = "interesting", requires = "pass")]
    differs_from: Option<PathBuf>,
    /// The time limit for one try, after which it counts as not interesting; 0 for none
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = process::parse_seconds)]
    timeout: Duration,
    /// How many candidates are tried at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    passes: PassFlags,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    // The input itself may be reduced in place.
    let arguments = args.test_arg.iter().map(Path::new).filter(|path| !io::is_standard(path));
    let programs = args.test.iter().chain(&args.differs_from).map(PathBuf::as_path);
    output::protect_inputs("-o", &args.output, programs.chain(arguments), streams)?;
    let source = io::read_source(&args.file, streams)?;
    let source = with_literal_bodies(source)?;
    process::catch_interrupts(streams);
    let mut judge = Judge::new(&args, source.text());
    if let Some(cause) = judge.objection(source.text())? {
        return Err(Failure::Message(format!("{} is not interesting to begin with: {cause}", source.name())));
    }
    if let Some(cause) = judge.verify_from_now_on(source.text()) {
        let note = format!("candidates are not verified, since the input itself does not pass: {cause}");
        streams.show(&Message::new("rmir", Heading::Note, &note));
    }

    let progress = streams.progress_bar("{spinner} {elapsed} {pos} tries, {wide_msg}", 0);
    // A file can be replaced again and again; a pipe or a terminal gets only the end result.
    let is_replaceable = output::is_replaced(&args.output);
    let save = |text: &str| if is_replaceable { output::write_file(&args.output, [text]) } else { Ok(()) };
    save(source.text())?;
    let mut search = Search::new(source.text(), &judge, process::job_pool(args.jobs)?, &save, &progress);
    let outcome = search.run();
    progress.finish_and_clear();
    outcome?;

    if !is_replaceable {
        output::write(&args.output, [&search.best], streams)?;
    }
    let (before, after) = (source.text().lines().count(), search.best.lines().count());
    let ending = if process::interrupted() { ", when interrupted" } else { "" };
    streams.say(&format!(
        "{}: {after} lines from {before}, after {} tries{ending}\n",
        args.output.display(),
        search.tries()
    ));
    Ok(if process::interrupted() { process::INTERRUPTED } else { 0 })
}
