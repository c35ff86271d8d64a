//! Laying out a body: indentation, blank lines, and the spaces around punctuation.

use rllc_mir::syntax::{Body, Role, Statement, StatementKind};

use super::Lines;

const LABEL_INDENT: usize = 2;
const CODE_INDENT: usize = 4;
const BUNDLE_INDENT: usize = 6;

pub(super) fn format(body: &Body<'_>, out: &mut Lines) {
    let statements = &body.statements;
    let heads_block = heads_of_blocks(statements);
    let (mut indent, mut line) = (LABEL_INDENT, String::new());
    for (index, statement) in statements.iter().enumerate() {
        let breaks = statement.gap.matches('\n').count();
        let is_trailing = matches!(statement.kind, StatementKind::Comment | StatementKind::OpenBundle);
        let starts_block =
            heads_block[index] && indent != LABEL_INDENT && !is_comment_above(statements, index);
        if index > 0 && (breaks > 1 || starts_block) {
            out.blank();
        }
        line.clear();
        write_statement(statement, &mut line);
        match statement.kind {
            _ if is_trailing && breaks == 0 && index > 0 => out.append(&line),
            // Any deeper, a YAML comment would be part of the body.
            StatementKind::Comment if line.starts_with('#') => out.push(0, &line),
            StatementKind::CloseBundle => out.push(CODE_INDENT.min(indent), &line),
            _ => out.push(if heads_block[index] { LABEL_INDENT } else { indent }, &line),
        }
        indent = match statement.kind {
            StatementKind::Label(_) => CODE_INDENT,
            StatementKind::OpenBundle => BUNDLE_INDENT,
            StatementKind::CloseBundle => CODE_INDENT.min(indent),
            _ => indent,
        };
    }
}

fn is_comment_line(statement: &Statement<'_>) -> bool {
    statement.kind == StatementKind::Comment && statement.gap.contains('\n')
}

fn is_comment_above(statements: &[Statement<'_>], index: usize) -> bool {
    statements[..index].last().is_some_and(is_comment_line)
}

/// For each statement, whether it is a label or one of the comment lines right above a label.
fn heads_of_blocks(statements: &[Statement<'_>]) -> Vec<bool> {
    let mut heads = vec![false; statements.len()];
    let mut touches_head = false;
    for (index, statement) in statements.iter().enumerate().rev() {
        heads[index] =
            matches!(statement.kind, StatementKind::Label(_)) || (touches_head && is_comment_line(statement));
        touches_head = heads[index] && statement.gap.matches('\n').count() == 1;
    }
    heads
}

fn write_statement(statement: &Statement<'_>, out: &mut String) {
    for (index, part) in statement.parts.iter().enumerate() {
        write_punctuation(part.gap, Some(part.role), out);
        let is_attached = out.ends_with([' ', '(']) || part.role == Role::LaneMask;
        if index > 0 && !is_attached {
            out.push(' ');
        }
        match part.role {
            Role::Text | Role::Label => out.push_str(part.text),
            _ => write_with_single_spaces(part.text, out),
        }
    }
    write_punctuation(statement.tail, None, out);
}

fn write_punctuation(gap: &str, next: Option<Role>, out: &mut String) {
    let mut rest = gap.trim_ascii_start();
    while !rest.is_empty() {
        let (is_spaced, length) = match rest.as_bytes() {
            [b'/', b'*', ..] => (true, rest[2..].find("*/").map_or(rest.len(), |at| at + 4)),
            [b':', b':', ..] => (true, 2),
            [b'=', ..] => (true, 1),
            [b'(', ..] => (next == Some(Role::Attribute), 1),
            _ => (false, rest.ceil_char_boundary(1)),
        };
        out.extend([if is_spaced { " " } else { "" }, &rest[..length]]);
        rest = rest[length..].trim_ascii_start();
    }
}

fn write_with_single_spaces(text: &str, out: &mut String) {
    let mut quote = None;
    for character in text.chars() {
        match (quote, character) {
            (None, ' ' | '\t') if out.ends_with(' ') => {}
            (None, '\t') => out.push(' '),
            _ => out.push(character),
        }
        quote = match quote {
            None => Some(character).filter(|mark| matches!(mark, '"' | '`')),
            open => open.filter(|&mark| mark != character),
        };
    }
}
