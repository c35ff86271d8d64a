//! `rmir diff`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::input::pairs::{self, FilePair, Origin};
use crate::input::target_args::TargetArgs;
use crate::input::{git, io};
use crate::output::page::Page;
use crate::rmir::diff::compare::Options;
use crate::rmir::diff::report::{self, FileDiff};
use crate::rmir::diff::{View, compare_pair, show};
use crate::support::failure::{Failure, Outcome};
use crate::{Streams, output};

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

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let (origin, pairs) = pairs::find(&args.paths, args.git.as_deref(), streams)?;
    let named = args.paths.iter().map(Path::new);
    output::protect_inputs("-o", &args.output, named.chain(pairs.iter().flat_map(FilePair::paths)), streams)?;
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
    match output::write(&args.output, [rendered(&files, &args, takes_color)?], streams) {
        Ok(()) | Err(Failure::ClosedPipe) => {}
        Err(failure) => return Err(failure),
    }
    // git takes any other status than 0 from an external diff for a crash.
    Ok(u8::from(!files.is_empty() && origin != Origin::ExternalDiff))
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
        for file in files.iter() {
            show::html::file(&mut page, file)?;
        }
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
