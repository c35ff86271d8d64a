//! The tree of a whole file.

use std::fmt;

use super::{Body, Entry, StatementKind, entries};
use crate::text::documents::{Document, FunctionText, documents, offset_in};
use crate::text::yaml::{Node, read_old_header};
use crate::{Diagnostic, Span};

#[derive(Clone, Debug)]
pub struct File<'a> {
    /// The text that spans count from.
    pub text: &'a str,
    pub pieces: Vec<Piece<'a>>,
}

#[derive(Clone, Debug)]
pub enum Piece<'a> {
    /// Document markers, comments and blank lines.
    Between(&'a str),
    /// The lines of the embedded IR, still indented.
    Ir(&'a str),
    Function(Box<Function<'a>>),
}

impl<'a> File<'a> {
    /// Reads any text. Nothing fails; [`File::errors`] says what is not MIR.
    pub fn parse(text: &'a str) -> Self {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for document in documents(text) {
            let (Document::Ir(whole) | Document::Function(whole)) = document;
            let start = offset_in(text, whole);
            pieces.push(Piece::Between(&text[done..start]));
            pieces.push(match document {
                Document::Ir(_) => Piece::Ir(whole),
                Document::Function(_) => Piece::Function(Box::new(Function::parse(whole))),
            });
            done = start + whole.len();
        }
        pieces.push(Piece::Between(&text[done..]));
        Self { text, pieces }
    }

    pub fn ir(&self) -> Option<&'a str> {
        self.pieces.iter().find_map(|piece| if let Piece::Ir(text) = piece { Some(*text) } else { None })
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function<'a>> {
        self.pieces
            .iter()
            .filter_map(|piece| if let Piece::Function(function) = piece { Some(&**function) } else { None })
    }

    /// Every header that is not a function's, and every body line that does not parse.
    pub fn errors(&self) -> Vec<Diagnostic> {
        let errors = self.functions().flat_map(|function| {
            function.header(self.text).err().into_iter().chain(function.body_errors(self.text))
        });
        errors.collect()
    }
}

impl fmt::Display for File<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for piece in &self.pieces {
            match piece {
                Piece::Between(text) | Piece::Ir(text) => out.write_str(text)?,
                Piece::Function(function) => function.fmt(out)?,
            }
        }
        Ok(())
    }
}

/// One function's document.
#[derive(Clone, Debug)]
pub struct Function<'a> {
    pub text: FunctionText<'a>,
    /// The keys before `body:`.
    pub before: Vec<Entry<'a>>,
    pub body: Body<'a>,
    /// The keys after the body.
    pub after: Vec<Entry<'a>>,
}

impl<'a> Function<'a> {
    /// Reads the text of a [`Document::Function`].
    pub fn parse(document: &'a str) -> Self {
        let text = FunctionText::new(document);
        Self { text, before: entries(text.before), body: Body::parse(text.body), after: entries(text.after) }
    }

    /// All keys but `body`.
    pub fn entries(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.before.iter().chain(&self.after)
    }

    pub fn entry(&self, key: &str) -> Option<&Entry<'a>> {
        self.entries().find(|entry| entry.key == key)
    }

    /// The value of `name`, without quotes. Escapes stay as written.
    pub fn name(&self) -> Option<&'a str> {
        self.entry("name").map(Entry::scalar)
    }

    /// The header as YAML values: a mapping that has a `name`. `file` is the text that spans count from.
    pub fn header(&self, file: &'a str) -> Result<Node<'a>, Diagnostic> {
        let header = read_old_header(file, &self.text)?;
        if self.name().is_none() {
            let first_line = self.text.whole.lines().next().unwrap_or(self.text.whole);
            let message = "expected a machine function, which is a YAML mapping with a `name`";
            return Err(Diagnostic::error(Span::within(file, first_line), message));
        }
        Ok(header)
    }

    /// The lines of the body that do not parse.
    pub fn body_errors(&self, file: &'a str) -> impl Iterator<Item = Diagnostic> {
        self.body.statements.iter().filter_map(move |statement| {
            let StatementKind::Unparsed(error) = statement.kind else { return None };
            let word = error.at.split(' ').next().unwrap_or(error.at);
            Some(Diagnostic::error(Span::within(file, word), format!("expected {}", error.expected)))
        })
    }
}

impl fmt::Display for Function<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for entry in &self.before {
            entry.fmt(out)?;
        }
        if !self.text.key.is_empty() {
            let has_line_feed = self.text.before.len() + self.text.key.len() < self.text.whole.len();
            write!(out, "{}{}{}", self.text.key, if has_line_feed { "\n" } else { "" }, self.body)?;
        }
        for entry in &self.after {
            entry.fmt(out)?;
        }
        Ok(())
    }
}
