//! A file as the editor has it, and the edits that go to and from the editor.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use lsp_server::ResponseError;
use lsp_types::{Position, Range, TextEdit};
use rllc_mir::llvm_ir::{IrFunction, IrFunctionId, Module};
use rllc_mir::subtarget::Subtarget;
use rllc_mir::text::documents::markers;
use rllc_mir::text::{Reading, Surroundings, read_alone};
use rllc_mir::{Source, Span, SubtargetSource};
use rllc_targets::Subtargets;
use serde_json::{Value, json};

use super::piece::{Content, Piece};
use super::server::Editor;
use super::transport::failed;
use crate::input::io::BYTE_ORDER_MARK;

pub(super) struct OpenFile {
    pub(super) uri: String,
    pub(super) version: Option<i64>,
    pub(super) editor: Editor,
    /// There is always one. A byte-order mark is a piece of its own, and every other starts a line.
    pub(super) pieces: Vec<Piece>,
    /// Whether the diagnostics, the surroundings and the target are out of date.
    pub(super) has_changed: bool,
    /// Counts the edits, for a thread that must know whether its copy of the text still holds.
    pub(super) edit_count: Arc<AtomicU64>,
    pub(super) around: Surroundings,
    pub(super) unnamed_count: usize,
    /// With a text that differs whenever the choice of the target does.
    pub(super) target: Option<(Subtargets, String)>,
}

/// A place in a file.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'f> {
    pub(super) file: &'f OpenFile,
    pub(super) index: usize,
    pub(super) piece: &'f Piece,
    pub(super) offset: u32,
}

impl Cursor<'_> {
    /// Whether it is in a span, or directly after it.
    pub(super) fn touches(&self, span: Span) -> bool {
        (span.start..=span.end).contains(&self.offset)
    }
}

pub(super) fn module_without_ir() -> Arc<Module> {
    Arc::new(Module::new(Arc::new(Source::new("", "")), None))
}

impl OpenFile {
    pub(super) fn new(uri: String, version: Option<i64>, editor: Editor) -> Self {
        let around = Surroundings {
            module: module_without_ir(),
            names: Arc::default(),
            unnamed_rank: (0, 0),
            allows_unknown: false,
        };
        let pieces = vec![Piece::new("", editor.encoding)];
        Self {
            uri,
            version,
            editor,
            pieces,
            has_changed: true,
            edit_count: Arc::default(),
            around,
            unnamed_count: 0,
            target: None,
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.pieces.iter().map(|piece| piece.text().len()).sum()
    }

    pub(super) fn text(&self) -> String {
        self.pieces.iter().map(Piece::text).collect()
    }

    pub(super) fn locate(&self, position: Position) -> Cursor<'_> {
        let index = self.pieces.partition_point(|piece| piece.start <= position) - 1;
        Cursor { file: self, index, piece: &self.pieces[index], offset: self.pieces[index].offset(position) }
    }

    /// Replaces a range, or else the whole text.
    pub(super) fn edit(&mut self, range: Option<Range>, new: &str) -> Result<(), ResponseError> {
        if i32::try_from(self.bytes() + new.len()).is_err() {
            return Err(failed("the file is larger than 2 GiB"));
        }
        let Range { start, end } =
            range.unwrap_or(Range::new(Position::new(0, 0), Position::new(u32::MAX, 0)));
        let (from, to) = (self.locate(start.min(end)), self.locate(start.max(end)));
        let mut text =
            [&from.piece.text()[..from.offset as usize], new, &to.piece.text()[to.offset as usize..]]
                .concat();
        let (mut first, mut last) = (from.index, to.index);
        if last + 1 < self.pieces.len() && !text.ends_with('\n') {
            last += 1;
            text += self.pieces[last].text();
        }
        // Without its marker a piece is part of the one before.
        let first_line = text.split_inclusive('\n').next().unwrap_or_default();
        if first > 0 && markers(first_line).is_empty() {
            first -= 1;
            text.insert_str(0, self.pieces[first].text());
        }
        self.replace_pieces(first..last + 1, &cut(&text, first == 0));
        self.has_changed = true;
        self.edit_count.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    /// The pieces at either end that stay the same keep their diagnostics.
    fn replace_pieces(&mut self, mut old: std::ops::Range<usize>, mut new: &[&str]) {
        while !old.is_empty() && new.first() == Some(&self.pieces[old.start].text()) {
            (old.start, new) = (old.start + 1, &new[1..]);
        }
        while !old.is_empty() && new.last() == Some(&self.pieces[old.end - 1].text()) {
            (old.end, new) = (old.end - 1, &new[..new.len() - 1]);
        }
        let encoding = self.editor.encoding;
        self.pieces.splice(old, new.iter().map(|text| Piece::new(text, encoding)));
        let mut start = Position::default();
        for piece in &mut self.pieces {
            piece.start = start;
            start = piece.position(piece.text().len() as u32);
        }
    }

    /// The piece with the embedded IR, which must be the first document.
    pub(super) fn ir_index(&self) -> Option<usize> {
        let first = self.pieces.iter().position(|piece| piece.content != Content::Nothing)?;
        (self.pieces[first].content == Content::Ir).then_some(first)
    }

    pub(super) fn ir_function(&self, index: usize) -> Option<IrFunction<'_>> {
        let module = &self.around.module;
        Some(module.function(module.find_function(self.pieces[index].name()?)?))
    }

    /// The subtarget of the function in a piece, if the target is known.
    pub(super) fn subtarget(&self, index: usize) -> Option<Arc<Subtarget>> {
        Some(self.target.as_ref()?.0.for_function(self.ir_function(index)))
    }

    /// Reads the function in a piece, if the target is known.
    pub(super) fn read(&self, index: usize) -> Option<Reading> {
        let (subtargets, _) = self.target.as_ref()?;
        let mut around = self.around.clone();
        if self.pieces[index].name() == Some("") {
            let before = self.pieces[..index].iter().filter(|piece| piece.name() == Some("")).count();
            around.unnamed_rank = (before, self.unnamed_count);
        }
        Some(read_alone(self.pieces[index].source.clone(), &around, subtargets))
    }

    pub(super) fn location(&self, index: usize, span: Span) -> Value {
        json!({ "uri": self.uri, "range": self.pieces[index].range(span) })
    }

    pub(super) fn workspace_edit(&self, edits: &[TextEdit]) -> Value {
        workspace_edit(&self.uri, self.version, self.editor, edits)
    }
}

pub(super) fn workspace_edit(uri: &str, version: Option<i64>, editor: Editor, edits: &[TextEdit]) -> Value {
    if editor.checks_versions {
        json!({ "documentChanges": [{ "textDocument": { "uri": uri, "version": version }, "edits": edits }] })
    } else {
        json!({ "changes": { uri: edits } })
    }
}

/// The function of the IR that holds a byte. Finding a function's end takes reading it, hence the bisection.
pub(super) fn ir_function_at(module: &Module, offset: u32) -> Option<IrFunction<'_>> {
    let all: Vec<IrFunctionId> = module.functions().map(IrFunction::id).collect();
    let before = all.partition_point(|&id| module.function(id).span().start <= offset);
    Some(module.function(all[before.checked_sub(1)?])).filter(|function| offset <= function.span().end)
}

/// The texts of the pieces.
fn cut(text: &str, starts_the_file: bool) -> Vec<&str> {
    let (mut pieces, mut text) = (Vec::new(), text);
    if starts_the_file && let Some(rest) = text.strip_prefix(BYTE_ORDER_MARK) {
        pieces.push(BYTE_ORDER_MARK);
        text = rest;
    }
    let mut start = 0;
    for marker in markers(text).into_iter().filter(|&marker| marker > 0) {
        pieces.push(&text[start..marker]);
        start = marker;
    }
    pieces.push(&text[start..]);
    pieces
}

/// The whole lines of `old` that differ from `new`, and what stands in their place there.
pub(super) fn changed_lines<'n>(old: &str, new: &'n str) -> (Span, &'n str) {
    /// Comparing blocks is many times as fast as comparing bytes.
    const BLOCK: usize = 256;
    let (before, after) = (old.as_bytes(), new.as_bytes());
    let shorter = before.len().min(after.len());
    let (mut same_start, mut same_end) = (0, 0);
    for step in [BLOCK, 1] {
        while same_start + step <= shorter && before[same_start..][..step] == after[same_start..][..step] {
            same_start += step;
        }
    }
    let start = memchr::memrchr(b'\n', &before[..same_start]).map_or(0, |at| at + 1);
    for step in [BLOCK, 1] {
        while start + same_end + step <= shorter
            && before[before.len() - same_end - step..][..step]
                == after[after.len() - same_end - step..][..step]
        {
            same_end += step;
        }
    }
    let kept = memchr::memchr(b'\n', &before[before.len() - same_end..]).map_or(0, |at| same_end - at - 1);
    (Span { start: start as u32, end: (old.len() - kept) as u32 }, &new[start..new.len() - kept])
}
