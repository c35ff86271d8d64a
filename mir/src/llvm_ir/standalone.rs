//! A `.ll` file, which no llc may have read before us. The index passes over what it does not know, so a
//! misspelled `define` would lose a function without a word.

use super::lexer::{Tokens, nesting};
use super::{IrFunction, Module};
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
        "define" | "declare" | "target" | "source_filename" | "attributes" | "module" | "uselistorder" | "uselistorder_bb"
    );
    is_keyword || token.starts_with(['@', '%', '!', '$', '^'])
}

impl Module {
    /// Checks that every line outside brackets starts or continues something that the IR can hold, and that the
    /// brackets match.
    pub(crate) fn check_outline(&self) -> Result<(), Diagnostic> {
        let text = self.text();
        let fail = |token: &str, message: String| Err(Diagnostic::error(Span::within(text, token), message));
        let (mut tokens, mut open) = (Tokens::new(text), Vec::new());
        // The first token of the entity that is being read, with its column, and the token before this one.
        let (mut entity, mut previous) = (None, "");
        loop {
            let gap = &text[tokens.since(text).len()..text.len() - tokens.rest().len()];
            let Some(token) = tokens.next() else {
                if gap.lines().any(|line| line.trim_ascii_start().starts_with("/*")) {
                    return fail(gap.trim_ascii_start(), "this comment is never closed".into());
                }
                break;
            };
            if token.ends_with('"') == (token.matches('"').count() == 1) && token.contains('"') {
                return fail(&token[..1], "this string is never closed".into());
            }
            let column = gap.rsplit_once('\n').map(|(_, indentation)| indentation.len());
            if open.is_empty() && (column.is_some() || entity.is_none()) && !matches!(previous, "," | "=") {
                let column = column.unwrap_or_default();
                let continues = entity
                    .is_some_and(|(first, start)| first == "define" || column > start || nesting(token) > 0);
                let is_local = token.starts_with('%') && { tokens }.nth(1) != Some("type");
                if starts_entity(token) && !is_local {
                    entity = entity
                        .filter(|&(first, _)| first == "define" && token != "define")
                        .or(Some((token, column)));
                } else if !continues {
                    return fail(
                        token,
                        format!("expected a function, a global, a type or metadata, found `{token}`"),
                    );
                }
            }
            match nesting(token) {
                1 => open.push(token),
                -1 if open.pop().is_none_or(|opener| {
                    !["()", "[]", "{}", "<>"].contains(&&*format!("{opener}{token}"))
                }) =>
                {
                    return fail(token, format!("this `{token}` closes nothing"));
                }
                // A function ends with its body. Any brace before that is a type or a constant.
                -1 if open.is_empty()
                    && token == "}"
                    && entity.is_some_and(|(first, _)| first == "define") =>
                {
                    let ends = self.functions_ending_at(Span::within(text, token));
                    entity = entity.filter(|_| !ends);
                }
                _ => {}
            }
            previous = token;
        }
        if let Some(opener) = open.first() {
            return fail(opener, format!("this `{opener}` is never closed"));
        }
        self.check_redefinitions()
    }

    /// Whether a brace lies in the body of a function, and not in its header.
    fn functions_ending_at(&self, brace: Span) -> bool {
        let position = self.index.functions.partition_point(|function| function.extent.start <= brace.start);
        let function = position.checked_sub(1).map(|index| self.function(super::IrFunctionId(index as u32)));
        function.is_some_and(|function: IrFunction| {
            let body = function.header().body;
            body != Span::default() && body.start <= brace.start
        })
    }

    fn check_redefinitions(&self) -> Result<(), Diagnostic> {
        match self.index.redefinition {
            Some(at) => {
                Err(Diagnostic::error(Span { start: at, end: at }, "this name or number is defined twice"))
            }
            None => Ok(()),
        }
    }
}
