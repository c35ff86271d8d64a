//! `rmir trace`.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use regex::Regex;
use rllc_mir::text::dialect::reference_pass_name;

use crate::Streams;
use crate::input::io;
use crate::output::page::Page;
use crate::rmir::diff::View;
use crate::rmir::diff::compare::Options;
use crate::rmir::trace::{Author, History, Log, Output, Step};
use crate::support::failure::{Failure, Outcome};

/// Show what each pass changed, from llc's -print-after-all or -print-before output
///
/// Exits with 1 if --find, --function or --pass leaves nothing to show.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// What llc wrote to standard error; - is standard input
    #[arg(default_value = "-")]
    log: PathBuf,
    /// Name the passes that made, changed, moved or removed an instruction that matches
    #[arg(long, value_name = "REGEX")]
    find: Option<Regex>,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Only these passes
    #[arg(long, value_name = "PASS,…", value_delimiter = ',')]
    pass: Vec<String>,
    #[command(flatten)]
    view: View,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let is_piped = io::is_standard(&args.log);
    let name = if is_piped { io::STANDARD_INPUT.to_owned() } else { args.log.display().to_string() };
    let unreadable = |error| Failure::Message(format!("cannot read {name}: {error}"));
    let reader: Box<dyn BufRead> = match is_piped {
        true => Box::new(BufReader::new(&mut *streams.stdin)),
        false => Box::new(BufReader::new(File::open(&args.log).map_err(unreadable)?)),
    };
    let mut log = Log::new(reader);
    let Some(first) = log.next().transpose().map_err(unreadable)? else {
        let advice =
            "make the log with `llc -print-after-all FILE 2> LOG`, as UTF-8 with LF or CRLF line ends";
        return Err(Failure::Message(format!("{name} holds no dump of a machine function; {advice}")));
    };
    let mut output = match args.view.html {
        true => Output::Page(Page::start(streams.stdout, &name, "what each pass changed")?),
        false => Output::Text(args.view.terminal(streams.color_stdout), streams.stdout),
    };
    let mut warn = |place: &str, cause: &str| _ = writeln!(streams.stderr, "{place}: warning: {cause}");
    let options = Options { stable_names: true, ..args.view.options() };
    let (mut history, mut shown_function) = (History::default(), None);
    let (mut unseen_function, mut unseen_passes) = (args.function.as_ref(), args.pass.clone());
    for snapshot in [Ok(first)].into_iter().chain(log) {
        let snapshot = snapshot.map_err(unreadable)?;
        if args.function.as_ref().is_some_and(|wanted| *wanted != snapshot.function) {
            continue;
        }
        unseen_function = None;
        if !snapshot.is_whole {
            warn(&format!("{name}:{}:1", snapshot.first_line), "this dump is cut off, and is left out");
            continue;
        }
        let previous = history
            .take(&snapshot.function)
            .map_err(|error| Failure::Message(format!("cannot use a temporary file: {error}")))?;
        let author = Author::of(previous.as_ref(), &snapshot);
        let title = author.to_string();
        let is_named = |pass: &String| reference_pass_name(pass) == reference_pass_name(&title);
        unseen_passes.retain(|pass| !is_named(pass));
        if (args.pass.is_empty() || args.pass.iter().any(is_named))
            && let Some(step) = Step::between(previous.as_ref(), &snapshot, author, &options)?
            && args.find.as_ref().is_none_or(|pattern| step.matches(pattern).next().is_some())
        {
            if shown_function.as_ref() != Some(&snapshot.function) {
                output.function(shown_function.insert(snapshot.function.clone()))?;
            }
            output.step(&step, args.find.as_ref())?;
        }
        history.put(snapshot);
    }
    output.finish()?;
    match unseen_function {
        Some(function) => warn(&name, &format!("no dump is of a function `{function}`")),
        None => {
            for pass in unseen_passes.iter() {
                warn(&name, &format!("no dump follows a pass `{pass}`"));
            }
        }
    }
    Ok(u8::from(shown_function.is_none()))
}
