//! The functions of a file that is read without a target: MIR documents, or dumps pasted from llc.

use std::borrow::Cow;

use rllc_mir::syntax::{self, Body, DUMP_START, Dump, File, Function};
use rllc_mir::text::documents::{Document, documents, has_content};
use rllc_mir::text::yaml::Node;
use rllc_mir::{Diagnostic, Source};

use crate::input::block_form;
use crate::input::language::Language;
use crate::output::render::{ESCAPE, NO_BREAK_SPACE};
use crate::support::failure::Failure;

/// How many faults are shown at once.
const MOST_ERRORS: usize = 20;

/// A file, ready for [`SyntaxInput::contents`].
pub(crate) struct SyntaxInput {
    pub(crate) source: Source,
    holds_dumps: bool,
}

/// A function that is not yet parsed.
#[derive(Clone, Copy)]
pub(crate) enum UnparsedFunction<'a> {
    Document(&'a str),
    Dump(Dump<'a>),
}

impl SyntaxInput {
    pub(crate) fn new(source: Source) -> Result<Self, Failure> {
        check_line_ends(&source)?;
        // A comment of a MIR file may quote a dump, but then a `name` or `---` follows.
        let is_mir = source.text().lines().any(|line| line.starts_with("name:") || line.starts_with("---"));
        let pasted = (!is_mir).then(|| as_llc_wrote_it(source.text()));
        Ok(match pasted.filter(|text| text.contains(DUMP_START) && text.lines().any(has_content)) {
            Some(text) => Self {
                source: Source::new(source.name(), syntax::without_slot_indexes(&text)),
                holds_dumps: true,
            },
            None => Self { source: block_form::rewritten(&source)?.unwrap_or(source), holds_dumps: false },
        })
    }

    /// Says what the file is, if it holds neither MIR nor dumps.
    pub(crate) fn require_functions(&self) -> Result<(), Failure> {
        if self.holds_dumps { Ok(()) } else { Language::Mir.require(&self.source) }
    }

    /// The documents of embedded IR, and the functions.
    pub(crate) fn contents(&self) -> (Vec<&str>, Vec<UnparsedFunction<'_>>) {
        if self.holds_dumps {
            return (
                Vec::new(),
                syntax::dumps(self.source.text()).into_iter().map(UnparsedFunction::Dump).collect(),
            );
        }
        let (mut ir, mut functions) = (Vec::new(), Vec::new());
        for document in documents(self.source.text()) {
            match document {
                Document::Ir(text) => ir.push(text),
                Document::Function(text) => functions.push(UnparsedFunction::Document(text)),
            }
        }
        (ir, functions)
    }
}

impl<'a> UnparsedFunction<'a> {
    pub(crate) fn name(&self) -> &'a str {
        match self {
            Self::Dump(dump) => dump.name,
            Self::Document(text) => {
                // The name is nearly always the first line, which saves cutting up a long header.
                let first_line = text.split_inclusive('\n').next().unwrap_or(text);
                let name_in = |text| {
                    syntax::entries(text).iter().find(|entry| entry.key == "name").map(|entry| entry.scalar())
                };
                name_in(first_line).or_else(|| name_in(text)).unwrap_or_default()
            }
        }
    }

    /// About how many bytes there are to parse.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Dump(dump) => dump.body.len(),
            Self::Document(text) => text.len(),
        }
    }

    /// The body, if the function is well formed. Any line will do in a dump, whose format is not fixed.
    pub(crate) fn body(&self, source: &'a Source) -> Result<Body<'a>, Failure> {
        match self {
            Self::Dump(dump) => Ok(Body::parse(dump.body)),
            Self::Document(text) => {
                let function = Function::parse(text);
                checked_header(source, &function).map(|_| function.body)
            }
        }
    }
}

/// Part of a log, without what a terminal or a web page added. No line of a dump is an error, so
/// nothing would point these out.
pub(crate) fn as_llc_wrote_it(text: &str) -> Cow<'_, str> {
    if text.is_ascii() && !text.contains(ESCAPE) {
        return text.into();
    }
    anstream::adapter::strip_str(text).to_string().replace(NO_BREAK_SPACE, " ").into()
}

/// A file whose lines end in a lone carriage return would read as one line, often a comment.
pub(crate) fn check_line_ends(source: &Source) -> Result<(), Failure> {
    rllc_mir::text::documents::check_line_ends(source.text())
        .map_err(|error| Failure::located(source, &[error]))
}

/// The tree of a whole file, if it is well formed.
pub(crate) fn checked_file(source: &Source) -> Result<File<'_>, Failure> {
    check_line_ends(source)?;
    Language::Mir.require(source)?;
    let file = File::parse(source.text());
    let mut faults = file.errors();
    faults.truncate(MOST_ERRORS);
    if faults.is_empty() { Ok(file) } else { Err(Failure::located(source, &faults)) }
}

/// The header of a function, if both it and the body are well formed.
pub(crate) fn checked_header<'a>(source: &'a Source, function: &Function<'a>) -> Result<Node<'a>, Failure> {
    let header = function.header(source.text());
    let faults = header.as_ref().err().cloned().into_iter().chain(function.body_errors(source.text()));
    let faults: Vec<Diagnostic> = faults.take(MOST_ERRORS).collect();
    header.ok().filter(|_| faults.is_empty()).ok_or_else(|| Failure::located(source, &faults))
}
