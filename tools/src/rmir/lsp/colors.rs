//! Semantic tokens, which colour a file in an editor that has no grammar for MIR.

use lsp_types::{Position, Range};
use rllc_mir::Span;
use rllc_mir::llvm_ir::Tokens;
use rllc_mir::syntax::{Entity, flow_tokens};
use rllc_mir::text::documents::is_comment_in_ir;
use serde_json::{Value, json};
use strum::VariantNames;

use super::open_file::OpenFile;
use super::piece::{Content, Piece};
use super::tokens::{Kind, Line};

/// An editor asks again after every edit, and the tokens are larger than the text. So of a larger file it gets only
/// the ranges that it asks for.
const LARGEST_WHOLE_BYTES: usize = 2 << 20;

/// Only the protocol's own types, which every theme has a colour for.
#[derive(Clone, Copy, strum::VariantNames)]
#[strum(serialize_all = "camelCase")]
enum Color {
    Function,
    Variable,
    Parameter,
    Namespace,
    Type,
    EnumMember,
    Property,
    Macro,
    Keyword,
    Number,
    String,
    Comment,
}

/// A word, its colour, and whether it is a definition.
type Colored<'a> = (&'a str, Color, bool);

pub(super) fn legend() -> Value {
    json!({ "tokenTypes": Color::VARIANTS, "tokenModifiers": ["definition"] })
}

pub(super) fn of_file(file: &OpenFile) -> Value {
    if file.bytes() > LARGEST_WHOLE_BYTES {
        return Value::Null;
    }
    of_range(file, Range::new(Position::new(0, 0), Position::new(u32::MAX, 0)))
}

pub(super) fn of_range(file: &OpenFile, range: Range) -> Value {
    let (mut data, mut previous) = (Vec::new(), Position::default());
    for piece in &file.pieces {
        for index in range.start.line.saturating_sub(piece.start.line) as usize..piece.line_count() {
            if Position::new(piece.start.line + index as u32, 0) >= range.end {
                break;
            }
            for (word, color, is_definition) in of_line(piece, piece.line(index)) {
                let Range { start, end } = piece.range(piece.span(word));
                let gap = start.character - if start.line == previous.line { previous.character } else { 0 };
                data.extend([
                    start.line - previous.line,
                    gap,
                    end.character - start.character,
                    color as u32,
                    is_definition.into(),
                ]);
                previous = start;
            }
        }
    }
    json!({ "data": data })
}

fn of_line<'a>(piece: &Piece, line: &'a str) -> Vec<Colored<'a>> {
    let start = piece.span(line).start;
    if piece.is_in_body(start) {
        Line::scan(line)
            .tokens
            .iter()
            .map(|token| (token.text, of_kind(token.kind), token.is_definition))
            .collect()
    } else if piece.content == Content::Ir && start >= piece.document.start && !is_comment_in_ir(line) {
        of_ir(line)
    } else {
        flow_tokens(line).filter_map(of_yaml).collect()
    }
}

fn of_kind(kind: Kind) -> Color {
    match kind {
        Kind::Reference(Entity::VirtReg) => Color::Variable,
        Kind::Reference(Entity::Block | Entity::IrBlock) => Color::Namespace,
        Kind::Reference(Entity::Global | Entity::Metadata) => Color::Macro,
        Kind::Reference(_) => Color::Property,
        Kind::PhysReg => Color::Parameter,
        Kind::Class | Kind::Type => Color::Type,
        Kind::SubRegIndex => Color::EnumMember,
        Kind::Opcode => Color::Function,
        Kind::Keyword => Color::Keyword,
        Kind::Number => Color::Number,
        Kind::String => Color::String,
        Kind::Comment => Color::Comment,
    }
}

fn of_yaml(token: &str) -> Option<Colored<'_>> {
    let color = match token.as_bytes() {
        [b'#', ..] => Color::Comment,
        [_, .., b':'] => return Some((&token[..token.len() - 1], Color::Property, false)),
        b"---" | b"..." | b"true" | b"false" => Color::Keyword,
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => Color::Number,
        [b'\'' | b'"' | b'_' | b'a'..=b'z' | b'A'..=b'Z', ..] => Color::String,
        _ => return None,
    };
    Some((token, color, false))
}

fn of_ir(line: &str) -> Vec<Colored<'_>> {
    let (mut colored, mut rest) = (Vec::new(), line);
    for token in Tokens::new(line) {
        rest = &line[Span::within(line, token).end as usize..];
        let color = match token.as_bytes() {
            [b'%', ..] => Color::Variable,
            [b'@' | b'!' | b'#', ..] => Color::Macro,
            [b'"', ..] => Color::String,
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => Color::Number,
            [b'i', b'0'..=b'9', ..] | b"ptr" | b"void" | b"half" | b"float" | b"double" => Color::Type,
            [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.', ..] if rest.starts_with(':') => Color::Namespace,
            [b'a'..=b'z', ..] => Color::Keyword,
            _ => continue,
        };
        colored.push((token, color, false));
    }
    if !rest.trim_ascii().is_empty() {
        colored.push((rest.trim_ascii(), Color::Comment, false));
    }
    colored
}
