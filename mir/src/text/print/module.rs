//! Printing the embedded IR, which stays as written.

use crate::MirFile;
use crate::text::documents::{has_content, offset_in};

/// Whether a comment line of the IR is for FileCheck, which must not find its own patterns in the output.
fn is_directive(comment: &str) -> bool {
    let word = comment.trim_start_matches([';', ' ', '\t']).split_once(':').map_or("", |(word, _)| word);
    word.starts_with(|first: char| first.is_ascii_uppercase())
        && word
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || b"-_{}".contains(&byte))
}

impl MirFile {
    /// The document of the embedded IR, in pieces, or none if the file has no IR. YAML comments,
    /// FileCheck's lines and carriage returns are left out.
    pub fn ir_document(&self) -> impl Iterator<Item = &str> {
        let text = self.module().text();
        let mut pieces = Vec::new();
        if self.module().span().is_some() {
            pieces.push("--- |\n");
            let mut kept_from = 0;
            for at in memchr::memchr3_iter(b';', b'#', b'\r', text.as_bytes()) {
                let blanks = text[..at].bytes().rev().take_while(|&byte| byte == b' ' || byte == b'\t');
                let before = &text[..at - blanks.count()];
                let dropped = if text.as_bytes()[at] == b'\r' {
                    at..at + 1
                } else if before.is_empty() || before.ends_with('\n') {
                    let line = text[before.len()..].split_inclusive('\n').next().unwrap_or_default();
                    let length = if !has_content(line) || is_directive(line) { line.len() } else { continue };
                    offset_in(text, line)..offset_in(text, line) + length
                } else {
                    continue;
                };
                if dropped.start >= kept_from {
                    pieces.push(&text[kept_from..dropped.start]);
                    kept_from = dropped.end;
                }
            }
            pieces.push(&text[kept_from..]);
            pieces.retain(|piece| !piece.is_empty());
            pieces.push(if pieces.last().is_some_and(|last| last.ends_with('\n')) {
                "...\n"
            } else {
                "\n...\n"
            });
        }
        pieces.into_iter()
    }
}
