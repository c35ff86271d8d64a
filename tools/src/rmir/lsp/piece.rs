//! One YAML document of an open file, and converting between its bytes and the editor's positions.

use std::sync::Arc;

use lsp_types::{Position, Range, TextEdit};
use rllc_mir::syntax::{Entry, entries};
use rllc_mir::text::documents::{Document, FunctionText, documents};
use rllc_mir::text::yaml::read_header;
use rllc_mir::{Diagnostic, Source, Span};

use crate::input::io::BYTE_ORDER_MARK;
use crate::input::run_lines::has_run_line;

/// What the editor counts a line's characters in.
#[derive(Clone, Copy, strum::Display, strum::EnumString)]
pub(super) enum Encoding {
    #[strum(serialize = "utf-8")]
    Utf8,
    #[strum(serialize = "utf-16")]
    Utf16,
    #[strum(serialize = "utf-32")]
    Utf32,
}

impl Encoding {
    fn units(self, character: char) -> u32 {
        match self {
            Self::Utf8 => character.len_utf8() as u32,
            Self::Utf16 => character.len_utf16() as u32,
            Self::Utf32 => 1,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    /// Only a marker, comments and blank lines.
    Nothing,
    Ir,
    Function,
}

/// The lines from one `---` or `...` to the next. All spans count from its own start.
pub(super) struct Piece {
    pub(super) source: Arc<Source>,
    pub(super) content: Content,
    /// The IR or the function, without the marker.
    pub(super) document: Span,
    /// The lines below `body: |`, if there is such a key.
    pub(super) body: Option<Span>,
    /// The function's name, and where it stands.
    pub(super) name: Option<(String, Span)>,
    pub(super) has_run_line: bool,
    /// `None` until it has been read.
    pub(super) diagnostics: Option<Vec<Diagnostic>>,
    /// Where it starts in the file.
    pub(super) start: Position,
    encoding: Encoding,
    line_starts: Vec<u32>,
    /// The end of each character that is not ASCII, and how many more bytes than units there are up to there.
    surplus: Vec<(u32, u32)>,
}

impl Piece {
    pub(super) fn new(text: &str, encoding: Encoding) -> Self {
        let source = Arc::new(Source::new("the file", text));
        let text = source.text();
        let (content, document) = match documents(text).first().filter(|_| text != BYTE_ORDER_MARK) {
            Some(&Document::Ir(document)) => (Content::Ir, document),
            Some(&Document::Function(document)) => (Content::Function, document),
            None => (Content::Nothing, &text[..0]),
        };
        let function = (content == Content::Function).then(|| FunctionText::new(document));
        Self {
            content,
            document: Span::within(text, document),
            body: function.filter(|it| !it.key.is_empty()).map(|it| Span::within(text, it.body)),
            name: function.and_then(|function| name_of(text, &function)),
            has_run_line: has_run_line(text),
            diagnostics: None,
            start: Position::default(),
            encoding,
            line_starts: line_starts(text),
            surplus: surplus(text, encoding),
            source,
        }
    }

    pub(super) fn text(&self) -> &str {
        self.source.text()
    }

    pub(super) fn slice(&self, span: Span) -> &str {
        self.source.slice(span)
    }

    pub(super) fn span(&self, part: &str) -> Span {
        Span::within(self.text(), part)
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.name.as_ref().map(|(name, _)| name.as_str())
    }

    /// The keys of a function's header.
    pub(super) fn entries(&self) -> Vec<Entry<'_>> {
        let text = FunctionText::new(self.slice(self.document));
        [entries(text.before), entries(text.after)].concat()
    }

    pub(super) fn is_in_body(&self, offset: u32) -> bool {
        // A line that starts where the body ends belongs to the next key, unless the text ends there too.
        self.body
            .is_some_and(|body| body.start <= offset && (offset < body.end || body.end == self.document.end))
    }

    /// The line that holds a byte, without its line end.
    pub(super) fn line_at(&self, offset: u32) -> &str {
        self.line(self.line_index(offset))
    }

    pub(super) fn line_count(&self) -> usize {
        self.line_starts.len()
    }

    pub(super) fn line(&self, index: usize) -> &str {
        let end = self.line_starts.get(index + 1).map_or(self.text().len(), |&next| next as usize);
        self.text()[self.line_starts[index] as usize..end].trim_end_matches(['\n', '\r'])
    }

    fn line_index(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    pub(super) fn position(&self, offset: u32) -> Position {
        let offset = self.text().floor_char_boundary(offset as usize) as u32;
        let units_before = |offset: u32| {
            let wide = &self.surplus[..self.surplus.partition_point(|&(end, _)| end <= offset)];
            offset - wide.last().map_or(0, |&(_, surplus)| surplus)
        };
        let index = self.line_index(offset);
        let margin = if index == 0 { self.start.character } else { 0 };
        let character = margin + units_before(offset) - units_before(self.line_starts[index]);
        Position { line: self.start.line + index as u32, character }
    }

    /// A position beyond a line's end is that end, and one inside a character is the character's start.
    pub(super) fn offset(&self, position: Position) -> u32 {
        let index = position.line.saturating_sub(self.start.line) as usize;
        if index >= self.line_count() {
            return self.text().len() as u32;
        }
        let mut units = if index == 0 { self.start.character } else { 0 };
        let line = self.line(index);
        for (at, character) in line.char_indices() {
            units += self.encoding.units(character);
            if units > position.character {
                return self.line_starts[index] + at as u32;
            }
        }
        self.line_starts[index] + line.len() as u32
    }

    pub(super) fn range(&self, span: Span) -> Range {
        Range { start: self.position(span.start), end: self.position(span.end.max(span.start)) }
    }

    pub(super) fn edit(&self, span: Span, new_text: &str) -> TextEdit {
        TextEdit { range: self.range(span), new_text: new_text.to_owned() }
    }
}

/// Reads only the key `name`, since the rest of the header may be long or half typed.
fn name_of(piece: &str, function: &FunctionText<'_>) -> Option<(String, Span)> {
    let mut text = function.whole.split_inclusive('\n').next()?;
    if !text.starts_with("name:") {
        let all = [entries(function.before), entries(function.after)].concat();
        text = all.iter().find(|entry| entry.key == "name").map_or(function.whole, |entry| entry.text);
    }
    let header = read_header(piece, &FunctionText::new(text)).ok()?;
    let name = header.entry("name")?;
    Some((name.text().ok()?.to_owned(), name.span))
}

/// In the protocol a carriage return alone ends a line too.
fn line_starts(text: &str) -> Vec<u32> {
    let (bytes, mut starts) = (text.as_bytes(), vec![0]);
    for at in memchr::memchr2_iter(b'\n', b'\r', bytes) {
        if bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n') {
            starts.push(at as u32 + 1);
        }
    }
    starts
}

fn surplus(text: &str, encoding: Encoding) -> Vec<(u32, u32)> {
    let (mut found, mut sum) = (Vec::new(), 0);
    if !text.is_ascii() {
        for (at, character) in text.char_indices().filter(|(_, character)| !character.is_ascii()) {
            sum += character.len_utf8() as u32 - encoding.units(character);
            found.push(((at + character.len_utf8()) as u32, sum));
        }
    }
    found
}
