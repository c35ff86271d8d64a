//! `rmir diff`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anstyle::Style;
use rayon::prelude::*;

use crate::input::pairs::{self, FilePair, Origin};
use crate::input::target_args::TargetArgs;
use crate::input::{git, io};
use crate::output::page::Page;
use crate::rmir::diff::compare::Options;
use crate::rmir::diff::pair::Comparison;
use crate::rmir::diff::report::{self, FileDiff};
use crate::rmir::diff::summary::Summary;
use crate::rmir::diff::targets::Targets;
use crate::rmir::diff::{View, repeats, show};
use crate::support::failure::{Failure, Outcome};
use crate::{Streams, output};

/// Compare MIR, assembly or .ll tests, up to renumbering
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
    /// Compare the .mir, .ll and .s files that differ in a git range, or between a revision and the working tree
    #[arg(long, value_name = "REVISIONS")]
    git: Option<String>,
    /// Compare plain lines if a file cannot be read, as is always done for folders and git
    #[arg(long)]
    fallback: bool,
    /// Ignore RUN and CHECK lines
    #[arg(long)]
    ignore_checks: bool,
    /// Ignore the IR, embedded or in a .ll file
    #[arg(long)]
    ignore_ir: bool,
    /// Ignore which physical registers hold the values, but for arguments and results
    #[arg(long)]
    ignore_registers: bool,
    /// Show an edit in each of its places, not once with a count
    #[arg(long)]
    every_place: bool,
    /// Give each changed function's verdict from `rmir check`, where both sides are whole MIR
    #[arg(long)]
    check: bool,
    /// Estimate each changed block's cycles before and after, on -mcpu or else on each function's own CPU
    #[arg(long)]
    cycles: bool,
    /// Print one JSON object
    #[arg(long, group = "format")]
    json: bool,
    /// Print Markdown, for a review comment
    #[arg(long, group = "format")]
    markdown: bool,
    /// Only sum up: the functions that changed, the worst regression first, and the totals
    #[arg(long, group = "format")]
    summary: bool,
    /// Where to write
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let (origin, mut pairs) = pairs::find_all(&args.paths, args.git.as_deref(), streams)?;
    let named = args.paths.iter().map(Path::new);
    let is_many = matches!(origin, Origin::Folders | Origin::GitRange);
    let others: Vec<FilePair> =
        pairs.extract_if(.., |pair| is_many && !pair.keep_languages(|_| true)).collect();
    if origin == Origin::Folders && pairs.is_empty() {
        return Err(Failure::message("neither folder holds a .mir, .ll or .s file"));
    }
    output::protect_inputs("-o", &args.output, named.chain(pairs.iter().flat_map(FilePair::paths)), streams)?;
    let skipped: Vec<String> = others.into_par_iter().filter_map(FilePair::name_if_changed).collect();
    let options = Options {
        ignore_checks: args.ignore_checks,
        ignore_ir: args.ignore_ir,
        ignore_registers: args.ignore_registers,
        cycles: args.cycles,
        ..args.view.options()
    };
    let comparison = Comparison {
        options,
        targets: Targets::new(&args.target),
        falls_back: args.fallback || origin != Origin::Files,
        gives_verdicts: args.check,
    };
    let files: Vec<_> = pairs.into_par_iter().map(|pair| comparison.of_pair(pair)).collect();
    let mut files: Vec<FileDiff> = files.into_iter().collect::<Result<_, _>>()?;
    let summary = Summary::new(&files, skipped.len());
    files.retain(|file| !file.is_equivalent());
    if !(args.every_place || args.json || args.view.stat) {
        repeats::fold(&mut files, options.context);
    }
    let report = Report { equivalent: files.is_empty(), files, skipped, summary };
    // Under git, the output is a pipe to git's pager.
    let is_paged = origin == Origin::ExternalDiff && git::pager_takes_color();
    let takes_color = io::is_standard(&args.output) && (streams.color_stdout || is_paged);
    match output::write(&args.output, [rendered(&report, &args, origin, takes_color)?], streams) {
        Ok(()) | Err(Failure::ClosedPipe) => {}
        Err(failure) => return Err(failure),
    }
    // git takes any other status than 0 from an external diff for a crash.
    Ok(u8::from(!report.equivalent && origin != Origin::ExternalDiff))
}

#[derive(serde::Serialize)]
struct Report {
    equivalent: bool,
    files: Vec<FileDiff>,
    /// The files that differ and are in no language that is compared.
    skipped: Vec<String>,
    summary: Summary,
}

fn rendered(report: &Report, args: &Args, origin: Origin, takes_color: bool) -> Result<Vec<u8>, Failure> {
    let Report { equivalent, files, skipped, summary } = report;
    let shown = files.iter().filter(|file| file.is_shown());
    let mut out = Vec::new();
    if args.json {
        serde_json::to_writer(&mut out, report).map_err(Failure::message)?;
        out.push(b'\n');
    } else if args.view.html {
        let changes = files.iter().flat_map(|file| &file.sections).flat_map(|section| &section.changes);
        let subtitle = if *equivalent { "equivalent".to_owned() } else { report::summary(changes) };
        let mut page = Page::start(&mut out, "MIR diff", &subtitle)?;
        show::html::summary(&mut page, summary)?;
        for file in shown {
            show::html::file(&mut page, file)?;
        }
        if !skipped.is_empty() {
            page.group("Skipped")?;
            page.notice(&skipped.join("\n"))?;
        }
        page.finish()?;
    } else if args.markdown {
        out.extend(if *equivalent { String::new() } else { show::markdown::summary(summary) }.into_bytes());
        out.extend(shown.flat_map(|file| show::markdown::file(file).into_bytes()));
        out.extend(show::markdown::skipped(skipped).into_bytes());
    } else {
        let terminal = args.view.terminal(takes_color);
        let mut text = String::new();
        if !args.summary {
            text.extend(shown.map(|file| terminal.file(file)));
            text.extend(
                skipped.iter().map(|name| terminal.line(Style::new().dimmed(), &format!("skipped: {name}"))),
            );
        }
        // git starts an external diff once for each file, so totals would mislead.
        if args.summary || (args.view.stat && !equivalent && origin != Origin::ExternalDiff) {
            text += &terminal.summary(summary);
        }
        out = text.into_bytes();
    }
    Ok(out)
}
