//! `rmir fmt`: one layout for MIR of any target, with every comment kept.

mod body;
mod header;
pub(crate) mod simplify;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rllc_mir::syntax::{self, File, Function, Piece};
use rllc_mir::{Diagnostic, Source, Span};

use crate::failure::{Failure, Outcome};
use crate::syntax_input::{MOST_ERRORS, check_line_ends};
use crate::{Streams, io, lit};

/// Tidy MIR of any target or LLVM version, keeping every comment
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The file to print; with --check or --write, any files and folders
    #[arg(value_name = "PATH", default_value = "-")]
    paths: Vec<PathBuf>,
    /// List the files that would change, and exit with 1 if there are any
    #[arg(long, conflicts_with = "write")]
    check: bool,
    /// Rewrite the files in place
    #[arg(long, short)]
    write: bool,
    #[command(flatten)]
    style: Style,
}

#[derive(Clone, Copy, Default, clap::Args)]
struct Style {
    /// Number blocks and virtual registers in the order in which they appear
    #[arg(long)]
    renumber: bool,
    /// Leave out header values that are the default, and even branch weights
    #[arg(long)]
    simplify: bool,
}

pub(crate) fn run(args: Args, streams: &mut Streams) -> Outcome {
    let files = match &args.paths[..] {
        [only] if io::is_standard(only) && args.write => {
            return Err(Failure::message("--write needs files, not standard input"));
        }
        [only] if io::is_standard(only) || !only.is_dir() => args.paths.clone(),
        paths if args.check || args.write => lit::find_tests(paths).map_err(Failure::Message)?,
        _ => return Err(Failure::message("only one file can be printed; give --check or --write for more")),
    };
    let mut status = 0;
    for path in &files {
        match format_path(path, &args, streams) {
            Ok(would_change) => status = status.max(u8::from(would_change && args.check)),
            Err(failure) if files.len() == 1 => return Err(failure),
            Err(failure) => {
                streams.say(&failure.render("rmir", streams.color_stderr));
                status = crate::rmir::TROUBLE;
            }
        }
    }
    Ok(status)
}

/// Returns whether the file was untidy.
fn format_path(path: &Path, args: &Args, streams: &mut Streams) -> Result<bool, Failure> {
    let source = io::read_source(path, streams)?;
    let mut tidy = format(&source, args.style)?;
    if let Some(at) = source.text().find("@LINE").filter(|_| tidy != source.text()) {
        let span = Span::within(source.text(), &source.text()[at..][.."@LINE".len()]);
        let cause = "the file is left as it is, because this check depends on where its lines are";
        streams.report(&source, &[Diagnostic::warning(span, cause)]);
        tidy = source.text().to_owned();
    }
    let would_change = tidy != source.text();
    match (args.check, args.write) {
        (false, false) => streams.stdout.write_all(tidy.as_bytes())?,
        (true, _) if would_change => streams.print_verdict(&format!("not formatted: {}\n", source.name()))?,
        (_, true) if would_change => io::write_file(path, [tidy])?,
        _ => {}
    }
    Ok(would_change)
}

fn format(source: &Source, style: Style) -> Result<String, Failure> {
    check_line_ends(source)?;
    let errors = File::parse(source.text()).errors();
    if !errors.is_empty() {
        return Err(Failure::located(source, &errors[..errors.len().min(MOST_ERRORS)]));
    }
    let mut text = source.text().replace("\r\n", "\n");
    if style.simplify {
        text = simplify::simplify(&text);
    }
    if style.renumber {
        text = syntax::renumber(&text);
    }
    let file = File::parse(&text);
    let mut tidy: String = file.pieces.par_iter().map(|piece| format_piece(piece, &text)).collect();
    tidy.truncate(tidy.trim_end_matches('\n').len());
    tidy.drain(..tidy.len() - tidy.trim_start_matches('\n').len());
    Ok(if tidy.is_empty() { tidy } else { tidy + "\n" })
}

fn format_piece(piece: &Piece<'_>, file: &str) -> String {
    match piece {
        Piece::Ir(text) => (*text).to_owned(),
        Piece::Function(function) => {
            format_function(function, file).unwrap_or_else(|| function.text.whole.to_owned())
        }
        Piece::Between(text) => {
            let mut out = Lines::default();
            for line in text.lines() {
                out.push(0, if line.contains('#') { line.trim_ascii_start() } else { line.trim_ascii() });
            }
            out.text
        }
    }
}

/// Nothing if tidying by lines would change what the header says, as it would in a block scalar.
fn format_function(function: &Function<'_>, file: &str) -> Option<String> {
    let mut out = Lines::default();
    header::format(function.text.before, &mut out);
    if !function.text.key.is_empty() {
        let comment = function.text.key.find('#').map_or("", |at| &function.text.key[at..]);
        out.push(0, format!("body:             | {comment}").trim_ascii_end());
        body::format(&function.body, &mut out);
    }
    header::format(function.text.after, &mut out);
    let (old, new) = (function.header(file).ok()?, Function::parse(&out.text).header(&out.text).ok()?);
    header::say_the_same(&old, &new).then_some(out.text)
}

/// Output in which no blank line follows another.
#[derive(Default)]
struct Lines {
    text: String,
}

impl Lines {
    fn push(&mut self, indent: usize, line: &str) {
        if line.is_empty() {
            return self.blank();
        }
        self.text.extend(std::iter::repeat_n(' ', indent));
        self.text.extend([line, "\n"]);
    }

    fn blank(&mut self) {
        if !self.text.ends_with("\n\n") && self.text != "\n" {
            self.text.push('\n');
        }
    }

    /// Adds to the last line, after a space.
    fn append(&mut self, more: &str) {
        self.text.pop();
        self.text.extend([" ", more, "\n"]);
    }
}
