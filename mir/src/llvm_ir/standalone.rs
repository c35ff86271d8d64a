//! A `.ll` file, which no llc may have read before us. The index passes over what it does not know, so a
//! misspelled `define` would lose a function without a word.

use super::lexer::{Tokens, nesting};
use super::{IrFunctionId, Module};
use crate::{Diagnostic, Span};

/// A text with spaces in place of its `/* … */` comments, if it has any. Every position stays.
pub(crate) fn without_block_comments(text: &str) -> Option<String> {
    memchr::memmem::find(text.as_bytes(), b"/*")?;
    let (mut blanked, mut tokens) = (String::with_capacity(text.len()), Tokens::new(text));
    loop {
        let mut gap = &text[blanked.len()..text.len() - tokens.rest().len()];
        while let Some(start) = gap.find([';', '/']) {
            let is_block = gap[start..].starts_with('/');
            let end =
                gap[start..].split_once(if is_block { "*/" } else { "\n" }).map_or("", |(_, rest)| rest);
            let (comment, is_blanked) =
                (&gap[start..gap.len() - end.len()], is_block && gap[start..].contains("*/"));
            blanked.push_str(&gap[..start]);
            if is_blanked {
                blanked.extend(comment.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
            } else {
                blanked.push_str(comment);
            }
            gap = end;
        }
        blanked.push_str(gap);
        match tokens.next() {
            Some(token) => blanked.push_str(token),
            None => return Some(blanked),
        }
    }
}

fn starts_entity(token: &str) -> bool {
    #[rustfmt::skip]
    let is_keyword = matches!(
        token,
        "declare" | "target" | "source_filename" | "attributes" | "module" | "uselistorder" | "uselistorder_bb"
    );
    is_keyword || token.starts_with(['@', '%', '!', '$', '^'])
}

/// A function, a global, a type or the like that is being read.
#[derive(Clone, Copy)]
struct Entity {
    column: usize,
    /// Where its body starts, if it is a definition. Its header may be laid out in any way.
    body: Option<u32>,
}

fn fail<T>(text: &str, token: &str, message: impl Into<String>) -> Result<T, Diagnostic> {
    Err(Diagnostic::error(Span::within(text, token), message))
}

fn closes(closer: &str, opener: &str) -> bool {
    matches!((opener, closer), ("(", ")") | ("[", "]") | ("{", "}") | ("<", ">"))
}

impl Module {
    /// Checks that every line outside brackets starts or continues something that the IR can hold, and that the
    /// brackets match.
    pub(crate) fn check_outline(&self) -> Result<(), Diagnostic> {
        let text = self.text();
        let (mut tokens, mut open) = (Tokens::new(text), Vec::new());
        let (mut entity, mut previous) = (None, "");
        loop {
            let gap = &text[tokens.since(text).len()..text.len() - tokens.rest().len()];
            let Some(token) = tokens.next() else {
                if let Some(comment) = gap.lines().map(str::trim_ascii).find(|line| line.starts_with("/*")) {
                    return fail(text, comment, "this comment is never closed");
                }
                break;
            };
            if token.matches('"').count() == 1 {
                return fail(text, &token[..1], "this string is never closed");
            }
            let column = gap.rsplit_once('\n').map(|(_, indentation)| indentation.len());
            if open.is_empty() && (column.is_some() || entity.is_none()) && !matches!(previous, "," | "=") {
                entity = Some(self.entity_of_line(token, tokens, column.unwrap_or(0), entity)?);
            }
            if nesting(token) > 0 {
                open.push(token);
            } else if nesting(token) < 0 && !open.pop().is_some_and(|opener| closes(token, opener)) {
                return fail(text, token, format!("this `{token}` closes nothing"));
            }
            let is_past = |body| open.is_empty() && Span::within(text, token).start >= body;
            entity = entity.filter(|entity: &Entity| !entity.body.is_some_and(is_past));
            previous = token;
        }
        if let Some(opener) = open.first() {
            return fail(text, opener, format!("this `{opener}` is never closed"));
        }
        match self.index.redefinition {
            Some(at) => {
                Err(Diagnostic::error(Span { start: at, end: at }, "this name or number is defined twice"))
            }
            None => Ok(()),
        }
    }

    /// The entity that a line starts, or the current one if the line continues it.
    fn entity_of_line(
        &self,
        first: &str,
        mut rest: Tokens,
        column: usize,
        current: Option<Entity>,
    ) -> Result<Entity, Diagnostic> {
        let text = self.text();
        if first == "define" {
            let start = Span::within(text, first).start;
            let Ok(index) =
                self.index.functions.binary_search_by_key(&start, |function| function.extent.start)
            else {
                return fail(text, first, "expected the name of a function, with its `@`");
            };
            let function = self.function(IrFunctionId(index as u32));
            return function
                .check_header()
                .map(|()| Entity { column, body: Some(function.header().body.start) });
        }
        let is_local = first.starts_with('%') && rest.nth(1) != Some("type");
        match current {
            Some(header) if header.body.is_some() => Ok(header),
            _ if starts_entity(first) && !is_local => Ok(Entity { column, body: None }),
            Some(entity) if column > entity.column || nesting(first) > 0 => Ok(entity),
            _ => fail(
                text,
                first,
                format!("expected a function, a global, a type or metadata, found `{first}`"),
            ),
        }
    }
}
