//! The functions and blocks of a file, for the editor's outline and its folds.

use lsp_types::SymbolKind;
use rllc_mir::Span;
use rllc_mir::text::documents::{has_content, lines};
use rllc_mir::text::grammar::label_head;
use serde_json::{Value, json};

use super::open_file::OpenFile;
use super::piece::{Content, Piece};

pub(super) fn symbols(file: &OpenFile) -> Value {
    let mut all = Vec::new();
    for (index, piece) in
        file.pieces.iter().enumerate().filter(|(_, piece)| piece.content == Content::Function)
    {
        // The protocol forbids a blank name.
        let name = piece.name().filter(|name| !name.trim().is_empty()).unwrap_or("(unnamed)");
        let whole = without_last_comments(piece, piece.document);
        let name_span = piece
            .name
            .as_ref()
            .map(|(_, span)| *span)
            .filter(|span| whole.start <= span.start && span.end <= whole.end);
        let symbol = |name: &str, kind: SymbolKind, title: Span, whole: Span| {
            if file.editor.nests_symbols {
                json!({ "name": name, "kind": kind, "range": piece.range(whole), "selectionRange": piece.range(title) })
            } else {
                json!({ "name": name, "kind": kind, "location": file.location(index, whole) })
            }
        };
        let mut function = symbol(name, SymbolKind::FUNCTION, name_span.unwrap_or(whole), whole);
        let blocks = blocks(piece).into_iter();
        let blocks =
            blocks.map(|(label, whole)| symbol(piece.slice(label), SymbolKind::NAMESPACE, label, whole));
        if file.editor.nests_symbols {
            function["children"] = blocks.collect();
            all.push(function);
        } else {
            all.push(function);
            for mut block in blocks {
                block["containerName"] = name.into();
                all.push(block);
            }
        }
    }
    all.into()
}

pub(super) fn folds(file: &OpenFile) -> Value {
    let mut all = Vec::new();
    for piece in file.pieces.iter().filter(|piece| piece.content != Content::Nothing) {
        let mut spans = vec![without_last_comments(piece, piece.document)];
        if piece.content == Content::Ir {
            spans[0].start = 0;
        } else {
            spans.extend(piece.entries().iter().map(|entry| piece.span(entry.text.trim_ascii_end())));
            spans.extend(blocks(piece).into_iter().map(|(_, whole)| whole));
        }
        for range in
            spans.into_iter().map(|span| piece.range(span)).filter(|range| range.start.line < range.end.line)
        {
            all.push(json!({ "startLine": range.start.line, "endLine": range.end.line }));
        }
    }
    all.into()
}

/// Each block's label, and all of its text.
fn blocks(piece: &Piece) -> Vec<(Span, Span)> {
    let mut blocks: Vec<(Span, Span)> = Vec::new();
    for line in lines(piece.slice(piece.body.unwrap_or_default()))
        .filter(|line| has_content(line))
        .map(str::trim_ascii)
    {
        if let Ok((rest, _)) = label_head(line) {
            blocks.push((piece.span(&line[..line.len() - rest.len()]), piece.span(line)));
        } else if let Some((_, whole)) = blocks.last_mut() {
            whole.end = piece.span(line).end;
        }
    }
    blocks
}

/// Comments after a document's last line are about the next one.
fn without_last_comments(piece: &Piece, span: Span) -> Span {
    let last = piece.slice(span).lines().rfind(|line| has_content(line));
    Span { end: last.map_or(span.start, |line| piece.span(line.trim_ascii_end()).end), ..span }
}
