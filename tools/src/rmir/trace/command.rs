//! `rmir trace`.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use regex::Regex;
use rllc_mir::text::dialect::reference_pass_name;

use super::reader::Reader;
use super::steps::is_same_code;
use super::two_logs::{Compile, first_difference};
use super::verdicts::Checker;
use crate::Streams;
use crate::input::target_args::TargetArgs;
use crate::output::message::Message;
use crate::output::page::Page;
use crate::rmir::TROUBLE;
use crate::rmir::check::CheckArgs;
use crate::rmir::diff::View;
use crate::rmir::diff::compare::Options;
use crate::rmir::trace::{Author, History, Output, Step};
use crate::support::failure::{Failure, Outcome};

/// Show what each pass changed, from llc's -print-after-all or -print-before output
///
/// Exits with 1 if --find, --function or --pass leaves nothing to show. With two logs it exits with 1 if they differ,
/// and with --check as `rmir check` does.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// What llc wrote to standard error; - is standard input
    #[arg(default_value = "-")]
    log: PathBuf,
    /// The log of another compile: name the first pass after which each function differs
    #[arg(conflicts_with_all = ["find", "pass", "check"])]
    other_log: Option<PathBuf>,
    /// Name the passes that made, changed, moved or removed an instruction that matches
    #[arg(long, value_name = "REGEX")]
    find: Option<Regex>,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Only these passes
    #[arg(long, value_name = "PASS,…", value_delimiter = ',')]
    pass: Vec<String>,
    /// Give the verdict of `rmir check` on each pass that changed a function, in place of the changes
    #[arg(long, conflicts_with = "find")]
    check: bool,
    /// Print Markdown, for a review comment
    #[arg(long, group = "format")]
    markdown: bool,
    #[command(flatten)]
    view: View,
    #[command(flatten, next_help_heading = "For --check")]
    checking: CheckArgs,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    fn output<'o>(
        &self,
        title: &str,
        subtitle: &str,
        out: &'o mut dyn Write,
        color: bool,
    ) -> Result<Output<'o>, Failure> {
        Ok(match (self.view.html, self.markdown) {
            (true, _) => Output::Page(Page::start(out, title, subtitle)?),
            (_, true) => Output::Markdown(out),
            _ => Output::Text(self.view.terminal(color), out),
        })
    }
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    // The log and the output hold on to their streams, so messages get streams of their own.
    let (mut no_input, mut no_output) = (std::io::empty(), std::io::sink());
    let mut messages = Streams::new(&mut no_input, &mut no_output, &mut *streams.stderr);
    (messages.program, messages.color_stderr) = (streams.program, streams.color_stderr);
    messages.error_format = streams.error_format;
    let (out, color) = (&mut *streams.stdout, streams.color_stdout);
    let outcome = match &args.other_log {
        Some(other) => {
            let [old, new] =
                [&args.log, other].map(|path| read_compile(path, &args, streams.stdin, &mut messages));
            let (old, new) = (old?, new?);
            let mut output =
                args.output(&format!("{} → {}", old.0, new.0), "where two compiles part", out, color)?;
            let outcome = compare_compiles([&old, &new], &args, &mut output);
            outcome.and_then(|status| output.finish().map(|()| status))
        }
        None => {
            let reader = Reader::open(&args.log, streams.stdin, args.check)?;
            let subtitle = if args.check { "the verdict on each pass" } else { "what each pass changed" };
            let mut output = args.output(&reader.name, subtitle, out, color)?;
            let outcome = follow(reader, &args, &mut output, &mut messages);
            outcome.and_then(|status| output.finish().map(|()| status))
        }
    };
    match outcome {
        // A closed pipe must not pass for a verdict.
        Err(Failure::ClosedPipe) if args.check || args.other_log.is_some() => Ok(TROUBLE),
        outcome => outcome,
    }
}

fn follow(mut reader: Reader<'_>, args: &Args, output: &mut Output<'_>, streams: &mut Streams) -> Outcome {
    let name = reader.name.clone();
    let options = Options { stable_names: true, ..args.view.options() };
    let mut checker = args.check.then(|| Checker::new(&name, &args.checking, &args.target));
    let (mut history, mut shown_function, mut unseen_passes) = (History::default(), None, args.pass.clone());
    while let Some(snapshot) = reader.next(args.function.as_ref(), streams)? {
        let previous = history
            .take(&snapshot.function)
            .map_err(|error| Failure::Message(format!("cannot use a temporary file: {error}")))?;
        let author = Author::of(previous.as_ref(), &snapshot);
        let title = author.to_string();
        let is_named = |pass: &String| reference_pass_name(pass) == reference_pass_name(&title);
        unseen_passes.retain(|pass| !is_named(pass));
        let mut name_function =
            |output: &mut Output<'_>| match shown_function.replace(snapshot.function.clone()) {
                Some(shown) if shown == snapshot.function => Ok(()),
                _ => output.function(&snapshot.function),
            };
        if args.pass.is_empty() || args.pass.iter().any(is_named) {
            if let Some(checker) = &mut checker {
                // Instruction selection starts from the IR, not from the dump before it.
                if let Some(previous) = &previous
                    && !is_same_code(previous, &snapshot)
                    && !author.selects_instructions()
                    && previous.has_code()
                    && snapshot.has_code()
                {
                    name_function(output)?;
                    checker.step(&author, [previous, &snapshot], &reader.log.context, output, streams)?;
                }
            } else if let Some(step) = Step::between(previous.as_ref(), &snapshot, author, &options)?
                && args.find.as_ref().is_none_or(|pattern| step.matches(pattern).next().is_some())
            {
                name_function(output)?;
                output.step(&step, args.find.as_ref())?;
            }
        }
        history.put(snapshot);
    }
    for pass in unseen_passes.iter().filter(|_| reader.has_wanted_function) {
        streams.show(&Message::file_warning(&name, None, &format!("no dump follows a pass `{pass}`")));
    }
    checker.map_or(Ok(u8::from(shown_function.is_none())), |checker| checker.finish(output))
}

fn read_compile(
    path: &Path,
    args: &Args,
    stdin: &mut dyn Read,
    streams: &mut Streams,
) -> Result<(String, Compile), Failure> {
    let (mut reader, mut compile) = (Reader::open(path, stdin, false)?, Compile::default());
    while let Some(snapshot) = reader.next(args.function.as_ref(), streams)? {
        compile.add(snapshot);
    }
    Ok((reader.name, compile))
}

fn compare_compiles([old, new]: [&(String, Compile); 2], args: &Args, output: &mut Output<'_>) -> Outcome {
    let (mut same, mut different, mut lone) = (0, 0, 0);
    for (function, stops) in &old.1.functions {
        let Some(others) = new.1.stops(function) else { continue };
        match first_difference([stops, others], [&old.0, &new.0], &args.view.options())? {
            Some((title, section)) => {
                different += 1;
                output.function(function)?;
                output.section(&title, &section)?;
            }
            None => same += 1,
        }
    }
    for ((log, compile), (_, other)) in [(old, new), (new, old)] {
        for (function, _) in compile.functions.iter().filter(|(function, _)| other.stops(function).is_none())
        {
            lone += 1;
            output.function(function)?;
            output.remark("only in", log, "")?;
        }
    }
    if same + different + lone == 0 {
        return Err(Failure::message("the two logs have no whole dump to compare"));
    }
    output.summary(&format!("{different} differ, {same} the same, {lone} in one log only, by function"))?;
    Ok(u8::from(different + lone > 0))
}
