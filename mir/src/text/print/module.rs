//! Printing the embedded IR, which stays as written.

use crate::MirFile;
use crate::text::documents::{is_comment_in_ir, offset_in};

/// Whether a comment line of the IR is for FileCheck, which must not find its own patterns in the output.
fn is_directive(comment: &str) -> bool {
    let word = comment.trim_start_matches([';', ' ', '\t']).split_once(':').map_or("", |(word, _)| word);
    word.starts_with(|first: char| first.is_ascii_uppercase())
        && word
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || b"-_{}".contains(&byte))
}

/// As `split`, which is several times slower on a long text.
fn between_carriage_returns(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\r', text.as_bytes()).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

impl MirFile {
    /// The document of the embedded IR, in pieces, or none if the file has no IR. YAML comments,
    /// FileCheck's lines and carriage returns are left out.
    pub fn ir_document(&self) -> impl Iterator<Item = &str> {
        let (module, text) = (self.module(), self.module().text());
        let mut pieces = Vec::new();
        if module.span().is_some() {
            pieces.push("--- |\n");
            let mut kept_from = 0;
            for line in module.possible_comments().filter(|line| is_comment_in_ir(line) || is_directive(line))
            {
                pieces.extend(between_carriage_returns(&text[kept_from..offset_in(text, line)]));
                kept_from = offset_in(text, line) + line.len();
            }
            pieces.extend(between_carriage_returns(&text[kept_from..]));
            pieces.retain(|piece| !piece.is_empty());
            let ends_line = pieces.last().is_some_and(|last| last.ends_with('\n'));
            pieces.push(if ends_line { "...\n" } else { "\n...\n" });
        }
        pieces.into_iter()
    }

    /// The same for a `.ll` file, whose lines are indented for it. `triple` is added if the IR names none.
    #[doc(hidden)]
    pub fn ir_as_document(&self, triple: &str) -> String {
        let mut document = String::from("--- |\n");
        if self.module().triple().is_none() {
            document += &format!("  target triple = \"{}\"\n", triple.escape_default());
        }
        let lines = self
            .module()
            .text()
            .lines()
            .filter(|line| !(line.trim_ascii_start().starts_with(';') && is_directive(line)));
        // YAML takes the indentation of the whole document from its first line.
        for (number, line) in lines.skip_while(|line| line.trim_ascii().is_empty()).enumerate() {
            document.extend(["  ", if number == 0 { line.trim_ascii_start() } else { line }, "\n"]);
        }
        document + "...\n"
    }
}
