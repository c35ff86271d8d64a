//! `rmir diff`: what differs between two pieces of MIR, renumbering aside.
//!
//! [`inputs`] finds the pairs of files, [`read`] turns their text into lines that can be compared,
//! [`compare`] makes a [`report`] of them, and [`show`] displays that.

pub(crate) mod compare;
mod cycles;
mod git;
mod inputs;
pub(crate) mod read;
pub(crate) mod report;
pub(crate) mod show;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::ColorChoice;
use rayon::prelude::*;
use rllc_mir::Source;

use self::compare::Options;
use self::inputs::{FilePair, Origin};
use self::read::Ignored;
use self::report::FileDiff;
use self::show::terminal::{Layout, Terminal};
use crate::failure::{Failure, Outcome};
use crate::page::Page;
use crate::syntax_input::Input;
use crate::target_args::TargetArgs;
use crate::{Streams, io};

/// Compare the structure of MIR of any target, up to renumbering
///
/// Exits with 0 if the two are equivalent, 1 if they differ, and 2 for trouble.
#[derive(clap::Args)]
#[command(
    override_usage = "rmir diff [OPTIONS] OLD NEW\n       rmir diff [OPTIONS] --git REVISIONS [PATH]..."
)]
pub(crate) struct Args {
    /// Two files, two folders, a git range such as main..HEAD, or what git gives an external diff
    #[arg(value_name = "PATH", required_unless_present = "git")]
    paths: Vec<OsString>,
    /// Compare the .mir files that differ in a git range, or between a revision and the working tree
    #[arg(long, value_name = "REVISIONS")]
    git: Option<String>,
    /// Compare plain lines if a file is not MIR, as is always done for folders and git
    #[arg(long)]
    fallback: bool,
    /// Ignore RUN and CHECK lines
    #[arg(long)]
    ignore_checks: bool,
    /// Estimate each changed block's cycles before and after, on -mcpu or else on each function's own CPU
    #[arg(long)]
    cycles: bool,
    /// Print one JSON object
    #[arg(long, group = "format")]
    json: bool,
    /// Print Markdown, for a review comment
    #[arg(long, group = "format")]
    markdown: bool,
    /// Where to write
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    target: TargetArgs,
}

/// The options that `trace` has too.
#[derive(clap::Args)]
pub(crate) struct View {
    #[command(flatten)]
    ignored: Ignored,
    /// Show the old and the new text in two columns
    #[arg(long, short = 'y', group = "format")]
    side_by_side: bool,
    /// Only count the changes
    #[arg(long, group = "format")]
    stat: bool,
    /// Print one self-contained page, with moves linked and control flow drawn
    #[arg(long, group = "format")]
    pub(crate) html: bool,
    /// How many equal lines to show around a change
    #[arg(long, short = 'U', value_name = "LINES", default_value_t = 2)]
    context: usize,
    /// The width of the two columns together
    #[arg(long, value_name = "CHARACTERS", default_value_t = 160)]
    width: u16,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    color: ColorChoice,
}

impl View {
    pub(crate) fn options(&self) -> Options {
        Options { ignored: self.ignored, context: self.context, graphs: self.html, ..Options::default() }
    }

    pub(crate) fn terminal(&self, takes_color: bool) -> Terminal {
        let layout = match (self.stat, self.side_by_side) {
            (true, _) => Layout::Stat,
            (_, true) => Layout::SideBySide(self.width.into()),
            _ => Layout::Unified,
        };
        Terminal {
            layout,
            color: self.color == ColorChoice::Always || (self.color == ColorChoice::Auto && takes_color),
        }
    }
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let (origin, pairs) = inputs::find(&args.paths, args.git.as_deref(), streams)?;
    let options = Options { ignore_checks: args.ignore_checks, ..args.view.options() };
    let falls_back = args.fallback || origin != Origin::Files;
    let cycles_on = args.cycles.then_some(&args.target);
    let files: Vec<_> =
        pairs.into_par_iter().map(|pair| compare_pair(pair, &options, falls_back, cycles_on)).collect();
    let mut files: Vec<FileDiff> = files.into_iter().collect::<Result<_, _>>()?;
    files.retain(|file| !file.is_equivalent());
    // Under git, the output is a pipe to git's pager.
    let is_paged = origin == Origin::ExternalDiff && git::pager_takes_color();
    let takes_color = io::is_standard(&args.output) && (streams.color_stdout || is_paged);
    match io::write_output(&args.output, [rendered(&files, &args, takes_color)?], streams) {
        Ok(()) | Err(Failure::ClosedPipe) => {}
        Err(failure) => return Err(failure),
    }
    // git takes any other status than 0 from an external diff for a crash.
    Ok(u8::from(!files.is_empty() && origin != Origin::ExternalDiff))
}

fn compare_pair(
    pair: FilePair,
    options: &Options,
    falls_back: bool,
    cycles_on: Option<&TargetArgs>,
) -> Result<FileDiff, Failure> {
    let (names, [old, new]) = pair.load()?;
    let mut diff =
        FileDiff { old: names[0].clone(), new: names[1].clone(), notice: None, sections: Vec::new() };
    if falls_back && old == new {
        return Ok(diff);
    }
    let lossy = |name: &String, bytes: &[u8]| Source::new(name, String::from_utf8_lossy(bytes));
    let plain = falls_back.then(|| [lossy(&names[0], &old), lossy(&names[1], &new)]);
    let simulated = cycles_on.map(|target| {
        (target, [(0, &old), (1, &new)].map(|(side, bytes)| io::decode(names[side].clone(), bytes.clone())))
    });
    let [old_name, new_name] = names;
    let decode = |name, bytes| io::decode(name, bytes).and_then(Input::new);
    let (old, new) = rayon::join(|| decode(old_name, old), || decode(new_name, new));
    match (old.and_then(|old| compare::compare_files([&old, &new?], options)), plain) {
        (Ok(sections), _) => diff.sections = sections,
        (Err(failure), None) => return Err(failure),
        (Err(failure), Some(plain)) => {
            let cause = failure.render("rmir", false);
            diff.notice =
                Some(format!("compared as plain lines: {}", cause.lines().next().unwrap_or_default()));
            diff.sections.extend(compare::compare_plain_lines(plain.each_ref(), options));
        }
    }
    if let Some((target, [Ok(old), Ok(new)])) = simulated {
        match cycles::add(&mut diff.sections, [old, new], target) {
            Err(failure) if falls_back => {
                let cause = failure.render("rmir", false);
                diff.notice =
                    Some(format!("no cycle estimates: {}", cause.lines().next().unwrap_or_default()));
            }
            outcome => outcome?,
        }
    }
    Ok(diff)
}

fn rendered(files: &[FileDiff], args: &Args, takes_color: bool) -> Result<Vec<u8>, Failure> {
    let mut out = Vec::new();
    if args.json {
        #[derive(serde::Serialize)]
        struct Report<'f> {
            equivalent: bool,
            files: &'f [FileDiff],
        }
        serde_json::to_writer(&mut out, &Report { equivalent: files.is_empty(), files })
            .map_err(Failure::message)?;
        out.push(b'\n');
    } else if args.view.html {
        let summary = report::summary(
            files.iter().flat_map(|file| &file.sections).flat_map(|section| &section.changes),
        );
        let mut page =
            Page::start(&mut out, "MIR diff", if files.is_empty() { "equivalent" } else { &summary })?;
        files.iter().try_for_each(|file| show::html::file(&mut page, file))?;
        page.finish()?;
    } else {
        let terminal = args.view.terminal(takes_color);
        for file in files {
            out.extend(
                if args.markdown { show::markdown::file(file) } else { terminal.file(file) }.into_bytes(),
            );
        }
    }
    Ok(out)
}
