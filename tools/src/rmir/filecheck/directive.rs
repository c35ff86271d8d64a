//! Finding the directives of a check file, and grouping them into steps.

use std::rc::Rc;

use rllc_mir::{Diagnostic, Source, Span};

use super::pattern::Pattern;
use super::search::Regexes;
use super::{FileCheck, or_default};
use crate::input::syntax_input::check_line_ends;
use crate::support::failure::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "UPPERCASE")]
pub(super) enum Kind {
    Next,
    Same,
    Not,
    Dag,
    Label,
    Empty,
    /// A plain directive, or `-COUNT-n`.
    #[strum(disabled)]
    Repeat(u32),
}

/// A directive as it is written.
pub(crate) struct Written<'t> {
    pub(crate) prefix: &'t str,
    /// The prefix and its suffix, such as `CHECK-NEXT`.
    pub(crate) name: &'t str,
    /// What follows the colon.
    pub(crate) text: &'t str,
    line: usize,
    /// The kind, or why this looks like a directive and is none.
    kind: Result<Kind, &'static str>,
    literal: bool,
}

pub(super) struct Directive {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) pattern: Pattern,
    /// The pattern's place in the check file, unless it is from the command line.
    pub(super) span: Option<Span>,
}

/// A positive directive, with the DAG and NOT directives since the one before.
pub(super) struct Step {
    pub(super) floating: Vec<Rc<Directive>>,
    /// `None` stands for the end of the input.
    pub(super) anchor: Option<Rc<Directive>>,
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

/// The directives of the chosen prefixes, at most one a line.
pub(crate) fn find_directives<'t>(options: &FileCheck, text: &'t str) -> Vec<Written<'t>> {
    let comments = comment_prefixes(options);
    let mut prefixes = options.check_prefixes();
    prefixes.extend(&comments);
    prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.len()));
    let in_line = |(index, line): (usize, &'t str)| {
        for word in line.split(|c| !is_word(c)) {
            let Some(prefix) = prefixes.iter().find(|prefix| word.starts_with(**prefix)) else { continue };
            let rest = &line[Span::within(line, word).end as usize..];
            let (prefix, suffix) = word.split_at(prefix.len());
            if comments.contains(&prefix) {
                if suffix.is_empty() && rest.starts_with(':') {
                    return None;
                }
            } else if let Some((literal, text)) = after_modifiers(rest)
                && let Some(kind) = kind_of(suffix)
            {
                let text = text.split('\r').next().unwrap_or_default();
                return Some(Written { prefix, name: word, text, line: index + 1, kind, literal });
            }
        }
        None
    };
    text.lines().enumerate().filter_map(in_line).collect()
}

fn comment_prefixes(options: &FileCheck) -> Vec<&str> {
    or_default(&options.comment_prefixes, &["COM", "RUN"])
}

/// Reads `:` or `{LITERAL}:`.
fn after_modifiers(rest: &str) -> Option<(bool, &str)> {
    if let Some(text) = rest.strip_prefix(':') {
        return Some((false, text));
    }
    let (modifiers, text) = rest.strip_prefix('{')?.split_once("}:")?;
    modifiers.split(',').all(|modifier| modifier.trim() == "LITERAL").then_some((true, text))
}

fn kind_of(suffix: &str) -> Option<Result<Kind, &'static str>> {
    if suffix.is_empty() {
        return Some(Ok(Kind::Repeat(1)));
    }
    let word = suffix.strip_prefix(['-', '_'])?;
    let negatable = |other| matches!(other, "DAG" | "NEXT" | "SAME" | "EMPTY");
    let kind = if let Some(count) = word.strip_prefix("COUNT-") {
        let count = count.parse().ok().filter(|&count| count > 0);
        count.map(Kind::Repeat).ok_or("COUNT needs a positive whole number")
    } else if word.strip_prefix("NOT-").or(word.strip_suffix("-NOT")).is_some_and(negatable) {
        Err("NOT does not combine with another suffix")
    } else {
        Ok(word.parse().ok()?)
    };
    Some(if suffix.starts_with('_') { Err("a suffix is joined to its prefix by `-`, not `_`") } else { kind })
}

pub(super) fn read_plan(
    options: &FileCheck,
    checks: &Source,
    regexes: &mut Regexes,
) -> Result<Vec<Step>, Failure> {
    validate_prefixes(options)?;
    check_line_ends(checks)?;
    let mut implicit = Vec::new();
    for text in &options.implicit_check_not {
        let name = format!("--implicit-check-not={text}");
        let pattern = Pattern::parse(text.trim_end_matches([' ', '\t']), None, regexes)
            .map_err(|cause| Failure::Message(format!("{name}: {cause}")))?;
        implicit.push(Rc::new(Directive { name, kind: Kind::Not, pattern, span: None }));
    }
    let written = find_directives(options, checks.text());
    let (mut steps, mut floating) = (Vec::new(), implicit.clone());
    for written in &written {
        let directive = compile(options, checks, written, steps.is_empty(), regexes)
            .map_err(|diagnostic| Failure::located(checks, &[diagnostic]))?;
        if matches!(directive.kind, Kind::Dag | Kind::Not) {
            floating.push(Rc::new(directive));
        } else {
            let floating = std::mem::replace(&mut floating, implicit.clone());
            steps.push(Step { floating, anchor: Some(Rc::new(directive)) });
        }
    }
    steps.push(Step { floating, anchor: None });

    let mut unused = options.check_prefixes();
    unused.retain(|prefix| !written.iter().any(|directive| directive.prefix == *prefix));
    let only_implicit = !implicit.is_empty() && options.prefixes.is_empty();
    if !unused.is_empty() && (written.is_empty() || !options.allow_unused_prefixes) && !only_implicit {
        let unused = unused.join("` or `");
        return Err(Failure::Message(format!(
            "{} has no directive with the prefix `{unused}`",
            checks.name()
        )));
    }
    Ok(steps)
}

fn validate_prefixes(options: &FileCheck) -> Result<(), Failure> {
    let all = [options.check_prefixes(), comment_prefixes(options)].concat();
    for (index, prefix) in all.iter().enumerate() {
        if prefix.is_empty() || !prefix.chars().all(is_word) {
            return Err(Failure::Message(format!(
                "the prefix `{prefix}` is not letters, digits, `-` and `_`"
            )));
        }
        if all[..index].contains(prefix) {
            return Err(Failure::Message(format!("the prefix `{prefix}` is given twice, or marks comments")));
        }
    }
    Ok(())
}

fn compile(
    options: &FileCheck,
    checks: &Source,
    written: &Written,
    is_first: bool,
    regexes: &mut Regexes,
) -> Result<Directive, Diagnostic> {
    let name = written.name;
    let at_name =
        |cause: &str| Diagnostic::error(Span::within(checks.text(), name), format!("{name}: {cause}"));
    let kind = written.kind.map_err(at_name)?;
    if is_first && matches!(kind, Kind::Next | Kind::Same | Kind::Empty) {
        return Err(at_name("there is no earlier match to follow"));
    }
    let exact = options.strict_whitespace && options.match_full_lines;
    let text = if exact { written.text } else { written.text.trim_matches([' ', '\t']) };
    let span = Span::within(checks.text(), text);
    let text = options.canonical(text);
    let pattern = match kind {
        Kind::Empty if text.is_empty() => Pattern::parse("\n{{$}}", None, regexes),
        Kind::Empty => Err("this directive takes no pattern".to_owned()),
        _ if written.literal && !text.is_empty() => Ok(Pattern::literal(&text)),
        _ => Pattern::parse(&text, Some(written.line), regexes).map(|pattern| {
            let whole_line = options.match_full_lines && kind != Kind::Not;
            if whole_line { pattern.filling_a_line(options.strict_whitespace) } else { pattern }
        }),
    };
    let pattern = pattern.map_err(|cause| Diagnostic::error(span, format!("{name}: {cause}")))?;
    if kind == Kind::Label && pattern.has_variables() {
        return Err(at_name("a label neither defines nor uses variables"));
    }
    Ok(Directive { name: name.to_owned(), kind, pattern, span: Some(span) })
}
