//! `rmir test`.

mod junit;
#[doc(hidden)]
pub mod lit;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use rayon::prelude::*;

use crate::input::facts::FactsArgs;
use crate::rmir::test::lit::{NamedLlc, Runner, Verdict, find_tests};
use crate::support::failure::{Failure, Outcome};
use crate::support::process::{self, shell_quoted};
use crate::{Streams, output};

/// Run test files by their RUN lines, as LLVM's lit does
///
/// Exits 0 if no test fails, 1 if one does, and 2 if there is nothing to run.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Test files, and folders to search for .mir files and for .s files that test llvm-mca
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    runner: RunnerArgs,
    /// Run only the tests whose path matches
    #[arg(long, value_name = "REGEX")]
    filter: Option<regex::Regex>,
    /// List the passing tests that also pass when no pass runs
    #[arg(long)]
    vacuous: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// List the passing tests too
    #[arg(short, long)]
    verbose: bool,
}

// The flags that `update-checks` shares.
#[derive(clap::Args)]
pub(crate) struct RunnerArgs {
    /// Run this program for `llc` in RUN lines, instead of rllc, and the `llvm-mca` beside it
    #[arg(long, value_name = "PATH")]
    llc: Option<PathBuf>,
    #[command(flatten)]
    facts: FactsArgs,
    /// A further feature for REQUIRES, UNSUPPORTED and XFAIL lines
    #[arg(long, value_name = "NAME")]
    feature: Vec<String>,
    /// The time limit for one test; 0 for none
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = process::parse_seconds)]
    timeout: Duration,
    /// How many tests run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
}

impl RunnerArgs {
    pub(crate) fn runner(&self, streams: &Streams) -> Result<Runner, Failure> {
        process::catch_interrupts(streams);
        let llc = self.llc.as_deref().map(NamedLlc::new).transpose()?;
        Ok(Runner {
            llc,
            facts: self.facts.clone(),
            features: self.feature.clone(),
            time_limit: self.timeout,
            color: streams.color_stdout,
        })
    }

    fn command_to_reproduce(&self, test: &Path) -> String {
        let llc = self.llc.iter().map(|llc| format!(" --llc {}", shell_quoted(llc)));
        let features = self.feature.iter().map(|feature| format!(" --feature {}", shell_quoted(feature)));
        let facts = self.facts.argument().map(|flag| format!(" {}", shell_quoted(flag)));
        let separator = if test.to_string_lossy().starts_with('-') { " --" } else { "" };
        format!(
            "rmir test{}{separator} {}",
            llc.chain(facts).chain(features).collect::<String>(),
            shell_quoted(test)
        )
    }
}

struct TestResult {
    path: PathBuf,
    verdict: Verdict,
    is_vacuous: bool,
    time: Duration,
}

struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
}

fn tally(results: &[TestResult]) -> Tally {
    let failed = results.iter().filter(|result| matches!(result.verdict, Verdict::Failed(_))).count();
    let skipped = results.iter().filter(|result| matches!(result.verdict, Verdict::Unsupported(_))).count();
    Tally { passed: results.len() - failed - skipped, failed, skipped }
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let mut tests = find_tests(&args.paths).map_err(Failure::Message)?;
    if let Some(report) = &args.junit {
        let inputs = tests.iter().chain(&args.runner.llc).map(PathBuf::as_path);
        output::protect_inputs("--junit", report, inputs, streams)?;
        output::protect_sources("--junit", report)?;
    }
    if let Some(filter) = &args.filter {
        tests.retain(|test| filter.is_match(&test.to_string_lossy()));
    }
    if tests.is_empty() {
        let cause = if args.filter.is_some() { "no test matches the filter" } else { "found no .mir file" };
        return Err(Failure::message(cause));
    }
    let runner = args.runner.runner(streams)?;
    let progress = streams.progress_bar("{bar:30} {pos}/{len} {wide_msg}", tests.len());
    let run_one = |path: PathBuf| {
        let started = (!process::interrupted()).then(Instant::now)?;
        progress.set_message(path.display().to_string());
        let (verdict, time) = (runner.run(&path), started.elapsed());
        let is_vacuous = args.vacuous && verdict == Verdict::Passed && runner.is_vacuous(&path);
        progress.inc(1);
        (!process::interrupted()).then_some(TestResult { path, verdict, is_vacuous, time })
    };
    let results: Vec<TestResult> = process::job_pool(args.runner.jobs)?
        .install(|| tests.into_par_iter().with_max_len(1).filter_map(run_one).collect());
    progress.finish_and_clear();

    let Tally { passed, failed, skipped } = tally(&results);
    let mut report: String =
        results.iter().map(|result| describe(result, &args, streams.color_stdout)).collect();
    report += &format!("{passed} passed, {failed} failed, {skipped} skipped\n");
    streams.print_verdict(&report)?;
    if let Some(path) = &args.junit {
        output::write(path, [junit::render(&results)?], streams)?;
    }
    Ok(if process::interrupted() { process::INTERRUPTED } else { u8::from(failed > 0) })
}

fn describe(result: &TestResult, args: &Args, color: bool) -> String {
    let (label, hue, detail) = match &result.verdict {
        Verdict::Passed if result.is_vacuous => {
            ("VACUOUS", AnsiColor::Yellow, ": it passes when no pass runs".into())
        }
        Verdict::Passed if args.verbose => ("PASS", AnsiColor::Green, String::new()),
        Verdict::Passed => return String::new(),
        Verdict::ExpectedFailure => ("XFAIL", AnsiColor::Green, String::new()),
        Verdict::Unsupported(cause) => ("UNSUPPORTED", AnsiColor::Yellow, format!(": {cause}")),
        Verdict::Failed(report) => {
            let command = args.runner.command_to_reproduce(&result.path);
            ("FAIL", AnsiColor::Red, format!("\n{report}To reproduce: {command}\n"))
        }
    };
    let style = if color { hue.on_default().bold() } else { Style::new() };
    format!("{style}{label}:{style:#} {}{detail}\n", result.path.display())
}
