//! `rmir check`.

mod compare;
mod dumps;
mod json;
mod report;
pub(crate) mod text;

use std::ffi::OsString;

use rllc_passes::semantic_check::Effort;

use self::compare::compare_files;
pub(crate) use self::compare::{Settings, compare_sources, runner};
pub(crate) use self::dumps::compare_dumps;
pub(crate) use self::report::{FileReport, FunctionReport, Totals, Verdict};
use crate::Streams;
use crate::input::dump::DumpArgs;
use crate::input::pairs::{self, Origin};
use crate::input::target_args::TargetArgs;
use crate::rmir::TROUBLE;
use crate::support::failure::{Failure, Outcome};

const REFUTED: u8 = 1;
const UNDECIDED: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Accepted {
    Proven,
    Tested,
}

// `check`, `bisect` and `trace --check` share these.
#[derive(clap::Args)]
pub(crate) struct CheckArgs {
    /// The weakest verdict that exits with 0
    #[arg(long, value_name = "VERDICT", default_value = "proven")]
    accept: Accepted,
    /// Choose other inputs for the tests
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
    /// Test so many times as long
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) effort: u32,
}

impl CheckArgs {
    pub(crate) fn settings<'a>(&self, target: &'a TargetArgs) -> Settings<'a> {
        Settings { target, seed: self.seed, effort: Effort::times(self.effort) }
    }

    pub(crate) fn status(&self, totals: &Totals) -> u8 {
        if totals.is_partial { TROUBLE } else { self.status_of(totals.verdict()) }
    }

    pub(crate) fn status_of(&self, verdict: Verdict) -> u8 {
        match verdict {
            Verdict::Proven => 0,
            Verdict::Tested if self.accept == Accepted::Tested => 0,
            Verdict::Refuted => REFUTED,
            Verdict::Tested | Verdict::Undecided => UNDECIDED,
        }
    }
}

/// Prove that one file does what another does, or find an input on which it does not
///
/// The exit status is 0 for proven, 1 for refuted, 2 for trouble, and 3 for tested and for undecided.
#[derive(clap::Args)]
#[command(
    override_usage = "rmir check [OPTIONS] BEFORE AFTER\n       rmir check [OPTIONS] --git REVISIONS [PATH]..."
)]
pub(super) struct Args {
    /// Two MIR files or logs, of which one may be - for standard input, two folders, or a git range such as main..HEAD
    #[arg(value_name = "PATH", required_unless_present = "git")]
    paths: Vec<OsString>,
    /// Check the .mir files that differ in a git range, or between a revision and the working tree
    #[arg(long, value_name = "REVISIONS")]
    git: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    checking: CheckArgs,
    #[command(flatten)]
    dump: DumpArgs,
    #[command(flatten)]
    target: TargetArgs,
}

pub(super) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let (origin, pairs) = pairs::find(&args.paths, args.git.as_deref(), streams)?;
    if origin == Origin::ExternalDiff {
        return Err(Failure::message(pairs::USAGE));
    }
    let settings = args.checking.settings(&args.target);
    let (mut totals, mut files) = (Totals::default(), Vec::new());
    for pair in pairs {
        let (report, failures) =
            match compare_files(pair, origin == Origin::Files, &args.dump, &settings, streams) {
                Ok(compared) => compared,
                Err(failure) if origin == Origin::Files => return Err(failure),
                Err(failure) => (None, vec![failure]),
            };
        if let Some(report) = report {
            totals.add(&report);
            if args.json {
                files.push(json::file(&report));
            } else {
                streams.print_verdict(&text::file(&report, streams.color_stdout))?;
            }
        }
        for failure in failures {
            totals.is_partial = true;
            streams.show_failure(&failure);
        }
    }
    streams.print_verdict(&if args.json { json::whole(&totals, files) } else { text::last_line(&totals) })?;
    Ok(args.checking.status(&totals))
}
