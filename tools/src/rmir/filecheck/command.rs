//! `rmir filecheck`.

use std::path::PathBuf;

use rllc_mir::Source;

use crate::input::io;
use crate::support::failure::{Failure, Outcome};
use crate::{FileCheck, Streams};

/// Match standard input against the CHECK lines of a file, as LLVM's FileCheck does
///
/// Exits 0 if it matches, 1 if it does not, and 2 if the directives or flags are at fault.
#[derive(clap::Parser)]
#[command(name = "filecheck", args_override_self = true)]
pub(crate) struct Args {
    /// The file with the directives
    pub(crate) check_file: PathBuf,
    /// The text to check
    #[arg(long, value_name = "FILE", default_value = "-")]
    input_file: PathBuf,
    /// The words that start a directive [default: CHECK]
    #[arg(long, visible_alias = "check-prefix", value_name = "PREFIX,…", value_delimiter = ',')]
    check_prefixes: Vec<String>,
    /// The words that hide the rest of a line [default: COM,RUN]
    #[arg(long, value_name = "PREFIX,…", value_delimiter = ',')]
    comment_prefixes: Vec<String>,
    /// A pattern that may occur only where a directive matches
    #[arg(long, value_name = "PATTERN")]
    implicit_check_not: Vec<String>,
    /// Define a variable, as NAME=text or #NAME=expression
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    defines: Vec<String>,
    /// Make each positive directive match a whole line
    #[arg(long)]
    match_full_lines: bool,
    /// Tell runs of spaces and tabs apart
    #[arg(long)]
    strict_whitespace: bool,
    /// Accept an empty input
    #[arg(long)]
    allow_empty: bool,
    /// Accept a prefix that has no directive
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    allow_unused_prefixes: Option<bool>,
    /// At each label, forget the variables whose names do not start with $
    #[arg(long)]
    enable_var_scope: bool,
    /// Treat upper and lower case alike
    #[arg(long)]
    ignore_case: bool,
    /// Let the matches of a group of CHECK-DAG lines overlap
    #[arg(long)]
    allow_deprecated_dag_overlap: bool,
    /// LLVM's flags that only change its report
    #[arg(long, aliases = ["dump-input-context", "dump-input-filter"], hide = true)]
    dump_input: Vec<String>,
    #[arg(short, long = "vv", alias = "color", hide = true)]
    verbose: bool,
}

impl Args {
    pub(crate) fn options(&self) -> FileCheck {
        FileCheck {
            prefixes: self.check_prefixes.clone(),
            comment_prefixes: self.comment_prefixes.clone(),
            implicit_check_not: self.implicit_check_not.clone(),
            defines: self.defines.clone(),
            match_full_lines: self.match_full_lines,
            strict_whitespace: self.strict_whitespace,
            allow_empty: self.allow_empty,
            allow_unused_prefixes: self.allow_unused_prefixes.unwrap_or(false),
            enable_var_scope: self.enable_var_scope,
            ignore_case: self.ignore_case,
            allow_dag_overlap: self.allow_deprecated_dag_overlap,
        }
    }

    /// The text to check. A tool's output may hold bytes that are not text, between the lines that matter.
    pub(crate) fn read_input(&self, streams: &mut Streams) -> Result<Source, Failure> {
        let (name, bytes) = io::read_input(&self.input_file, streams)?;
        io::decode(name, String::from_utf8_lossy(&bytes).into_owned().into_bytes())
    }
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let checks = io::read_source(&args.check_file, streams)?;
    match args.options().check(&checks, &args.read_input(streams)?) {
        Ok(()) => Ok(0),
        Err(error) if error.is_mismatch() => {
            streams.show_failure(&error.report);
            Ok(1)
        }
        Err(error) => Err(error.report),
    }
}
