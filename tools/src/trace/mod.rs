//! `rmir trace`: what each pass did, from the dumps in a log of llc.

mod history;
mod log;
mod steps;

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;

use anstyle::Style;
use regex::Regex;
use rllc_mir::syntax::dumps;

use self::history::History;
use self::log::Log;
use self::steps::Step;
use crate::diff::View;
use crate::diff::compare::Options;
use crate::diff::report::{Aspect, Change, ChangeKind, Status};
use crate::diff::show::html;
use crate::diff::show::terminal::Terminal;
use crate::failure::{Failure, Outcome};
use crate::page::Page;
use crate::{Streams, io};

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

enum Output<'o> {
    Text(Terminal, &'o mut dyn Write),
    Page(Page<'o>),
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let name = if io::is_standard(&args.log) {
        io::STANDARD_INPUT.to_owned()
    } else {
        args.log.display().to_string()
    };
    let unreadable = |error: std::io::Error| Failure::Message(format!("cannot read {name}: {error}"));
    let reader: Box<dyn BufRead> = match io::is_standard(&args.log) {
        true => Box::new(BufReader::new(&mut *streams.stdin)),
        false => Box::new(BufReader::new(File::open(&args.log).map_err(unreadable)?)),
    };
    let mut log = Log::new(reader);
    let mut next = log.next_snapshot().map_err(unreadable)?;
    if next.is_none() {
        let advice = "make the log with `llc -print-after-all FILE 2> LOG`, as UTF-8";
        return Err(Failure::Message(format!("{name} holds no dump of a machine function; {advice}")));
    }
    let mut output = match args.view.html {
        true => Output::Page(Page::start(streams.stdout, &name, "what each pass changed")?),
        false => Output::Text(args.view.terminal(streams.color_stdout), streams.stdout),
    };
    let options = Options { stable_names: true, ..args.view.options() };
    let (mut history, mut shown_function) = (History::default(), None);
    while let Some(snapshot) = next {
        next = log.next_snapshot().map_err(unreadable)?;
        let function = dumps(&snapshot.text).first().map_or("", |dump| dump.name).to_owned();
        if args.function.as_ref().is_some_and(|wanted| *wanted != function) {
            continue;
        }
        if !snapshot.is_whole {
            let line = snapshot.first_line;
            let _ =
                writeln!(streams.stderr, "{name}:{line}:1: warning: this dump is cut off, and is left out");
            continue;
        }
        let shelf_failure = |error| Failure::Message(format!("cannot use a temporary file: {error}"));
        let previous = history.take(&function).map_err(shelf_failure)?;
        if let Some(step) =
            steps::step(previous.as_ref(), &snapshot, &options)?.filter(|step| args.wants(step))
        {
            if shown_function.as_ref() != Some(&function) {
                output.function(shown_function.insert(function.clone()))?;
            }
            output.step(&step, args.find.as_ref())?;
        }
        history.put(function, snapshot);
    }
    if let Output::Page(page) = output {
        page.finish()?;
    }
    Ok(u8::from(shown_function.is_none()))
}

impl Args {
    fn wants(&self, step: &Step) -> bool {
        (self.pass.is_empty() || self.pass.contains(&step.title))
            && self.find.as_ref().is_none_or(|pattern| matches(step, pattern).next().is_some())
    }
}

impl Output<'_> {
    fn function(&mut self, name: &str) -> Result<(), Failure> {
        match self {
            Self::Page(page) => page.group(name),
            Self::Text(terminal, out) => {
                Ok(out
                    .write_all(terminal.line(Style::new().bold(), &format!("function {name}")).as_bytes())?)
            }
        }
    }

    fn step(&mut self, step: &Step, find: Option<&Regex>) -> Result<(), Failure> {
        match (self, find) {
            (Self::Page(page), _) => html::section(page, &step.title, &step.section),
            (Self::Text(terminal, out), None) => {
                Ok(out.write_all(terminal.section(&step.title, &step.section).as_bytes())?)
            }
            (Self::Text(terminal, out), Some(pattern)) => {
                let lines =
                    matches(step, pattern).map(|change| terminal.line(Style::new(), &finding(step, change)));
                Ok(out.write_all(lines.collect::<String>().as_bytes())?)
            }
        }
    }
}

fn matches<'s>(step: &'s Step, pattern: &Regex) -> impl Iterator<Item = &'s Change> {
    let is_match =
        |change: &&Change| change.old.iter().chain(&change.new).any(|place| pattern.is_match(&place.text));
    step.section.changes.iter().filter(|change| change.is_instruction).filter(is_match)
}

/// `PASS: moved TEXT  ; NOTE (line N)`
fn finding(step: &Step, change: &Change) -> String {
    let verb = match change.kind {
        _ if step.section.status == Status::Added && step.title.contains(' ') => "has",
        ChangeKind::Inserted | ChangeKind::SplitEdge => "made",
        ChangeKind::Deleted => "removed",
        ChangeKind::Moved => "moved",
        ChangeKind::Changed if change.aspect == Aspect::Flags => "changed flags of",
        ChangeKind::Changed => "changed",
    };
    let Some(place) = change.new.as_ref().or(change.old.as_ref()) else { return String::new() };
    let note =
        if change.note.is_empty() { place.block.clone().unwrap_or_default() } else { change.note.clone() };
    format!("  {}: {verb} {}  ; {note}, line {}", step.title, place.text, place.line)
}
