//! One layout for MIR of any target, with every comment kept.

mod body;
mod command;
mod header;
pub(crate) mod simplify;
#[cfg(test)]
mod tests;

pub(super) use command::{Args, run};

use rayon::prelude::*;
use rllc_mir::syntax::{self, File, Function, Piece};
use rllc_mir::{Diagnostic, Source, Span};

use crate::input::block_form;
use crate::input::syntax_input::checked_file;
use crate::support::failure::Failure;

#[derive(Clone, Copy, Default, clap::Args)]
pub(crate) struct Style {
    /// Number blocks and virtual registers in the order in which they appear
    #[arg(long)]
    renumber: bool,
    /// Leave out header values that are the default, and even branch weights
    #[arg(long)]
    simplify: bool,
}

pub(crate) fn format(source: &Source, style: Style) -> Result<String, Failure> {
    let in_block_form = block_form::rewritten(source)?;
    let source = in_block_form.as_ref().unwrap_or(source);
    checked_file(source)?;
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

/// A warning, if the file must stay as it is because a check counts its lines.
pub(crate) fn line_dependence(source: &Source, tidy: &str) -> Option<Diagnostic> {
    let at = source.text().find("@LINE").filter(|_| tidy != source.text())?;
    let span = Span::within(source.text(), &source.text()[at..][.."@LINE".len()]);
    Some(Diagnostic::warning(
        span,
        "the file is left as it is, because this check depends on where its lines are",
    ))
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
