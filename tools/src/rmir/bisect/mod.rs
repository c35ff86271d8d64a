//! `rmir bisect`.

mod flags;
mod llc;
mod pipeline;
mod recipe;
mod report;
mod shrink;
mod subject;
mod test_case;
mod walk;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use rllc_mir::Source;
use rllc_passes::semantic_check::Effort;

use self::flags::Flags;
use self::llc::Llc;
use self::pipeline::Pipeline;
use self::subject::Subject;
use self::walk::{Site, Symptom, Walk};
use crate::input::facts::FactsArgs;
use crate::input::target_args::TargetArgs;
use crate::rmir::TROUBLE;
use crate::rmir::check::{CheckArgs, FileReport, Settings, Verdict, compare_sources};
use crate::support::failure::{Failure, Outcome};
use crate::support::process::{self, shell_quoted};
use crate::support::streams::quietly;
use crate::{Streams, output};

/// Find the pass of an llc that miscompiles a file or crashes on it, and write a small test
///
/// The exit status is 0 if every pass is proven, 1 if one is refuted, crashes or fails the verifier, 2 for
/// trouble, and 3 for tested and for undecided.
#[derive(clap::Args)]
pub(super) struct Args {
    /// IR, bitcode or MIR, or - for standard input
    file: PathBuf,
    /// The llc to examine
    #[arg(long, value_name = "LLC")]
    llc: PathBuf,
    /// Where the test goes [default: into the report]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    checking: CheckArgs,
    /// The time limit for one run of llc; 0 for none
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = process::parse_seconds)]
    timeout: Duration,
    /// How many runs of llc go on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Carry an instruction with an unknown opcode, class or register as opaque
    #[arg(long)]
    allow_unknown: bool,
    #[command(flatten)]
    facts: FactsArgs,
    /// llc's own flags, after `--`. For MIR they must include -start-before, -start-after or -run-pass
    #[arg(last = true, value_name = "LLC_FLAG")]
    flags: Vec<String>,
}

/// The compile in question, and how its MIR is checked.
struct Session {
    llc: Llc,
    subject: Subject,
    pipeline: Pipeline,
    target: TargetArgs,
    seed: u64,
    /// It is raised while a fault shows only in longer tests.
    effort: AtomicU32,
}

impl Session {
    fn new(args: &Args, streams: &mut Streams) -> Result<Self, Failure> {
        let mut flags = Flags::parse(&args.flags)?;
        let subject = Subject::read(&args.file, streams)?;
        if let Some(source) = subject.source.as_ref().filter(|it| subject::triple_line(it.text()).is_none()) {
            flags.complete_from_run_line(source.text());
        }
        args.facts.open(streams)?;
        let (facts, allow_unknown) = (args.facts.clone(), args.allow_unknown);
        let target = flags.target(&TargetArgs { facts, allow_unknown, ..TargetArgs::default() });
        process::catch_interrupts(streams);
        let llc = Llc { program: args.llc.clone(), flags, timeout: args.timeout, runs: 0.into() };
        let pipeline = Pipeline::of(&llc, &subject)?;
        let CheckArgs { seed, effort, .. } = args.checking;
        Ok(Self { llc, subject, pipeline, target, seed, effort: effort.into() })
    }

    fn effort(&self) -> u32 {
        self.effort.load(Ordering::Relaxed)
    }

    fn set_effort(&self, effort: u32) {
        self.effort.store(effort, Ordering::Relaxed);
    }

    fn compare(
        &self,
        [old, new]: [String; 2],
        texts: [&str; 2],
    ) -> Result<(FileReport, Vec<Failure>), Failure> {
        let settings =
            Settings { target: &self.target, seed: self.seed, effort: Effort::times(self.effort()) };
        quietly(|quiet| {
            compare_sources([Source::new(old, texts[0]), Source::new(new, texts[1])], &settings, quiet)
        })
    }

    /// The flags with which `rmir check` gives the verdicts of [`Self::compare`].
    fn check_flags(&self) -> Vec<String> {
        let mut flags = self.target.words();
        flags.extend((self.seed != 0).then(|| format!("--seed={}", self.seed)));
        flags.extend((self.effort() != 1).then(|| format!("--effort={}", self.effort())));
        flags
    }

    /// The start of the command that replays a counterexample on a file.
    fn runner(&self, file: impl AsRef<Path>) -> String {
        let flags: String =
            self.target.words().iter().map(|word| format!(" {}", shell_quoted(word))).collect();
        format!("rmir run {}{flags}", shell_quoted(file.as_ref()))
    }
}

pub(super) fn run(args: Args, streams: &mut Streams) -> Outcome {
    if let Some(path) = &args.output {
        let inputs = [&args.file, &args.llc].into_iter().chain(&args.facts.facts);
        output::protect_inputs("-o", path, inputs.map(PathBuf::as_path), streams)?;
    }
    let mut session = Session::new(&args, streams)?;
    let progress =
        streams.progress_bar("{bar:30} {pos}/{len} passes, {wide_msg}", session.pipeline.stages.len());
    let walk = Walk::run(&mut session, &process::job_pool(args.jobs)?, &progress);
    progress.finish_and_clear();
    let mut walk = walk?;
    let mut fault = walk.fault.take().filter(|_| !process::interrupted());
    if let Some((Site::Outset, Symptom::Broken(breakdown))) = &fault
        && (!breakdown.is_fault() || session.subject.is_mir)
    {
        let (program, name) = (args.llc.display(), &session.subject.name);
        let cause =
            format!("{program} {} on {name} before any machine pass\n{}", breakdown.kind, breakdown.quote);
        return Err(Failure::message(cause.trim_end()));
    }

    let out = Report::beside(args.output.as_deref());
    let (ending, mut status) = match &mut fault {
        Some((site, symptom)) => {
            let headline = report::headline(&session, *site, symptom);
            let evidence = report::evidence(&session, &walk, *site, symptom, out.color(streams));
            let caveats = report::caveats(&session, &walk, *site, symptom);
            out.print(&format!("{headline}:\n{evidence}{caveats}\n"), streams)?;
            match symptom {
                Symptom::Broken(breakdown) if !breakdown.is_fault() => {
                    (format!("trouble: {headline}"), TROUBLE)
                }
                _ => match test_case::make(&args, &session, &walk, *site, symptom, out, streams) {
                    Ok(()) => (format!("refuted: {headline}"), args.checking.status_of(Verdict::Refuted)),
                    Err(failure) => {
                        streams.show_failure(&failure);
                        (format!("refuted: {headline}"), TROUBLE)
                    }
                },
            }
        }
        None if process::interrupted() => ("undecided: interrupted".to_owned(), process::INTERRUPTED),
        None => {
            let (verdict, detail) = without_fault(&session, &walk);
            (format!("{verdict}: {detail}"), args.checking.status_of(verdict))
        }
    };
    if let Some(failure) = &walk.unread {
        streams.show_failure(failure);
        status = if fault.is_some() { status } else { TROUBLE };
    }
    out.print(&format!("{}{ending}\n", report::table(&session, &walk, fault.as_ref())), streams)?;
    Ok(if process::interrupted() { process::INTERRUPTED } else { status })
}

/// The verdict, and the rest of the last line.
fn without_fault(session: &Session, walk: &Walk) -> (Verdict, String) {
    let [undecided, tested] =
        [Verdict::Undecided, Verdict::Tested].map(|it| report::passes_with(session, walk, it).join(", "));
    if !undecided.is_empty() {
        (Verdict::Undecided, format!("no fault found; the remaining suspects are {undecided}"))
    } else if !tested.is_empty() {
        (Verdict::Tested, format!("no fault found; there is no proof for {tested}"))
    } else {
        (Verdict::Proven, "no fault in the passes that were checked".to_owned())
    }
}

/// Where the report goes: to standard output, unless the test does.
#[derive(Clone, Copy)]
struct Report {
    uses_stderr: bool,
}

impl Report {
    fn beside(test: Option<&Path>) -> Self {
        Self { uses_stderr: test.and_then(output::descriptor) == Some(output::STDOUT) }
    }

    fn color(self, streams: &Streams) -> bool {
        if self.uses_stderr { streams.color_stderr } else { streams.color_stdout }
    }

    /// Shows the text at once, since minutes may pass before the next.
    fn print(self, text: &str, streams: &mut Streams) -> Result<(), Failure> {
        if self.uses_stderr {
            streams.say(text);
        } else {
            streams.print_verdict(text)?;
            // A failure shows again when the command ends.
            let _ = streams.stdout.flush();
        }
        Ok(())
    }
}
