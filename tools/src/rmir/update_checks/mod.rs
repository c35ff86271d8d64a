//! `rmir update-checks`.

mod lines;
mod placement;
mod prefixes;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rllc_mir::Source;

use self::prefixes::Run;
use super::test::RunnerArgs;
use crate::input::io;
use crate::output::message::Message;
use crate::rmir::test::lit::{Runner, find_mir_files};
use crate::support::failure::{Failure, Outcome};
use crate::support::process;
use crate::{Streams, output};

/// Rewrite the CHECK lines of tests to match what their RUN lines print now
///
/// The lines have the form of LLVM's update_mir_test_checks.py. Prefixes that check anything but MIR are left alone.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Test files, and folders to search for .mir files
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Change nothing; exit 1 if a file is out of date
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    runner: RunnerArgs,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let tests = find_mir_files(&args.paths).map_err(Failure::Message)?;
    if tests.is_empty() {
        return Err(Failure::message("found no .mir file"));
    }
    let runner = args.runner.runner(streams)?;
    let update_one = |path: &PathBuf| (!process::interrupted()).then(|| update(path, &runner, args.check));
    let results: Vec<_> =
        process::job_pool(args.runner.jobs)?.install(|| tests.par_iter().map(update_one).collect());
    let mut status = 0;
    for (path, result) in tests.iter().zip(results) {
        match result {
            Some(Ok((was_stale, warnings))) => {
                if was_stale {
                    let state = if args.check { "out of date" } else { "updated" };
                    streams.print_verdict(&format!("{state}: {}\n", path.display()))?;
                    status = status.max(u8::from(args.check));
                }
                for cause in warnings {
                    streams.show(&Message::file_warning(&path.display().to_string(), None, &cause));
                }
            }
            Some(Err(failure)) => {
                streams.show_failure(&failure);
                status = status.max(super::TROUBLE);
            }
            None => status = process::INTERRUPTED,
        }
    }
    Ok(status)
}

/// A test with new CHECK lines.
pub(crate) struct Updated {
    pub(crate) text: String,
    /// One for each FileCheck that fails, and whose directives this command does not rewrite.
    pub(crate) warnings: Vec<String>,
}

/// Says whether the file was out of date, and gives the warnings.
fn update(path: &Path, runner: &Runner, only_report: bool) -> Result<(bool, Vec<String>), Failure> {
    let bytes = io::read_bytes(path)?;
    let mark = if bytes.starts_with(io::BYTE_ORDER_MARK.as_bytes()) { io::BYTE_ORDER_MARK } else { "" };
    let source = io::decode(path.display().to_string(), bytes.clone())?;
    let Updated { text, warnings } = new_checks(path, &source, runner)?;
    let was_stale = text != source.text();
    if was_stale && !only_report {
        output::rewrite_file(path, &bytes, &[mark, &text].concat())?;
    }
    Ok((was_stale, warnings))
}

/// Runs the test at `path`, whose text is `source`. It changes no file.
pub(crate) fn new_checks(path: &Path, source: &Source, runner: &Runner) -> Result<Updated, Failure> {
    let refuse = |cause: String| Failure::Message(format!("{}: {cause}", source.name()));

    let captured = runner.capture(path, source)?;
    let runs = Run::of_mir(&captured).map_err(refuse)?;
    let checks = prefixes::assign(&runs).map_err(refuse)?;
    let comment = if path.extension().is_some_and(|extension| extension == "ll") { ";" } else { "#" };
    let updated = Source::new("<new checks>", placement::rewrite(source.text(), comment, &runs, &checks));
    for run in &runs {
        run.captured.options.check(&updated, &run.captured.input).map_err(|error| {
            refuse(format!("left as it is, because it would fail with new CHECK lines:\n{error}"))
        })?;
    }
    let mut warnings = Vec::new();
    for other in captured.iter().filter(|other| other.options.check(&updated, &other.input).is_err()) {
        let prefixes = other.options.check_prefixes().join(",");
        warnings.push(format!("{prefixes} fails, and is left alone since it checks more than MIR"));
    }
    Ok(Updated { text: updated.text().to_owned(), warnings })
}
