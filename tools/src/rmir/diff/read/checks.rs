//! The listings of a test: its RUN lines, and its CHECK lines read as MIR.

use std::collections::BTreeSet;

use rllc_mir::syntax::{Body, StatementKind};
use rllc_mir::{RegFlags, Source, Span};

use super::Ignored;
use super::body::kind_of;
use super::listing::{Kind, Listing};
use super::writer::{Holes, Text, Writer};
use crate::input::run_lines::{Directive, directives, has_run_line};
use crate::rmir::diff::report::Aspect;
use crate::rmir::filecheck::{FileCheck, Written, find_directives, split_variable, starts_variable};
use crate::support::failure::Failure;

/// The RUN, REQUIRES, UNSUPPORTED, XFAIL and DEFINE lines, each with its continuations.
pub(crate) fn run_lines(source: &Source) -> Result<Listing<'_>, Failure> {
    let mut writer = Writer::new(source, Ignored::default());
    if !has_run_line(source.text()) {
        return Ok(writer.listing);
    }
    for Directive { keyword, text, span } in
        directives(source.text()).map_err(|fault| Failure::located(source, &[fault]))?
    {
        let (keyword, command) = (keyword.to_string(), text.split_ascii_whitespace().collect::<Vec<_>>());
        let line = format!("{keyword}: {}", command.join(" "));
        for word in line.split_ascii_whitespace() {
            writer.exactly(word);
            writer.end_field(Span::within(&line, word).range(), Aspect::Code, RegFlags::empty());
        }
        writer.end_line((Kind::Instruction, Aspect::Code), &keyword, line, span.start);
    }
    Ok(writer.listing)
}

/// The prefixes that a RUN line gives FileCheck.
pub(crate) fn prefixes(run_line: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for command in run_line.split('|') {
        let lists = command.split("-check-prefix").skip(1).filter_map(|rest| {
            rest.trim_start_matches("es").trim_start_matches(['=', ' ']).split(' ').next()
        });
        let mut named = lists.flat_map(|list| list.trim_matches(['"', '\'']).split(',')).peekable();
        if named.peek().is_none() && command.to_ascii_lowercase().contains("filecheck") {
            found.insert("CHECK".to_owned());
        }
        found.extend(named.filter(|prefix| !prefix.is_empty()).map(str::to_owned));
    }
    found
}

/// One prefix's checks of one function.
pub(crate) struct CheckSection<'a> {
    pub(crate) prefix: &'a str,
    /// Empty before the first label.
    pub(crate) name: &'a str,
    pub(crate) listing: Listing<'a>,
}

pub(crate) fn check_sections<'a>(
    source: &'a Source,
    prefixes: &BTreeSet<String>,
    ignored: Ignored,
) -> Vec<CheckSection<'a>> {
    let is_used = |prefix: &String| {
        let text = source.text();
        text.match_indices(prefix).any(|(at, _)| text[at + prefix.len()..].starts_with([':', '-', '{']))
    };
    if !prefixes.iter().any(is_used) {
        return Vec::new();
    }
    let options = FileCheck { prefixes: prefixes.iter().cloned().collect(), ..FileCheck::default() };
    let mut directives = find_directives(&options, source.text());
    directives.sort_by_key(|directive| directive.prefix);
    let sections =
        directives.chunk_by(|last, next| last.prefix == next.prefix && function_named_by(next).is_none());
    let read = |directives: &[Written<'a>]| {
        let mut writer = Writer::new(source, ignored);
        let masked: Vec<String> =
            directives.iter().map(|directive| masked(directive.text, &mut writer)).collect();
        for (directive, masked) in directives.iter().zip(&masked) {
            writer.check(directive, masked);
        }
        let name = function_named_by(&directives[0]).unwrap_or_default();
        CheckSection { prefix: directives[0].prefix, name, listing: writer.listing }
    };
    sections.map(read).collect()
}

/// `NEXT` for a line that starts with `CHECK-NEXT:`, and nothing for a plain check.
pub(crate) fn directive_suffix(line: &str) -> &'static str {
    let name = line.split([':', '{']).next().unwrap_or_default();
    let has = |suffix: &&str| name.strip_suffix(suffix).is_some_and(|prefix| prefix.ends_with('-'));
    ["NEXT", "SAME", "EMPTY", "NOT", "DAG", "LABEL"].into_iter().find(has).unwrap_or_default()
}

fn function_named_by<'a>(directive: &Written<'a>) -> Option<&'a str> {
    let pattern = directive.text.trim_ascii();
    match (directive_suffix(directive.name), pattern.strip_prefix("name:")) {
        ("LABEL" | "", Some(name)) => Some(name.trim_ascii()),
        ("LABEL", None) if !pattern.starts_with("bb.") => Some(pattern),
        _ => None,
    }
}

/// A pattern as MIR of the same length: `[[X]]` becomes the register `%X---`, and a regular expression
/// the register `$___`. The variables that it defines go to the writer.
fn masked<'a>(pattern: &'a str, writer: &mut Writer<'a, '_>) -> String {
    let (mut masked, mut rest) = (String::with_capacity(pattern.len()), pattern);
    while let Some(first) = rest.chars().next() {
        let (start, filler, after) = if let Some(inside) = rest.strip_prefix("{{") {
            ("$".to_owned(), '_', inside.split_once("}}").map_or("", |(_, after)| after))
        } else if starts_variable(rest.as_bytes()) {
            let (inside, after) = split_variable(&rest[2..]).unwrap_or(("", ""));
            let (name, regex) =
                inside.split_once(':').map_or((inside, None), |(name, regex)| (name, Some(regex)));
            let is_plain = !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte));
            if regex.is_some() {
                writer.variables.insert(name);
            }
            if is_plain { ("%".to_owned(), '-', after) } else { ("$".to_owned(), '_', after) }
        } else {
            (first.to_string(), first, &rest[first.len_utf8()..])
        };
        masked += &start;
        masked.extend(std::iter::repeat_n(filler, rest.len() - after.len() - start.len()));
        rest = after;
    }
    masked
}

impl<'a> Writer<'a, '_> {
    fn check(&mut self, directive: &Written<'a>, masked_pattern: &str) {
        let source = self.listing.source.text();
        let (name, pattern) = (Span::within(source, directive.name), Span::within(source, directive.text));
        let written = source[name.start as usize..pattern.end as usize].trim_ascii_end();
        let lead = (pattern.start - name.start) as usize;
        let masked = " ".repeat(lead) + masked_pattern;
        let text = Text { masked: &masked[..written.len()], written };
        let suffix = &written[directive.prefix.len()..lead];
        // `-NOT` and `-COUNT` change what a check means. The other suffixes only say where it matches.
        let is_placement = matches!(suffix, ":" | "-NEXT:" | "-SAME:" | "-DAG:" | "-LABEL:");
        self.exactly(suffix);
        self.end_field(
            0..lead,
            if is_placement { Aspect::Directive } else { Aspect::Code },
            RegFlags::empty(),
        );

        let body = Body::parse(text.masked);
        let is_whole = body.statements.iter().all(|statement| match statement.kind {
            StatementKind::Unparsed(_) | StatementKind::Comment => false,
            StatementKind::Label(_) => is_placement,
            _ => true,
        });
        match body.statements.first().filter(|_| is_whole) {
            Some(first) => {
                for statement in &body.statements {
                    self.statement(text, statement);
                }
                let opcode = first.opcode().map_or("", |opcode| text.of(opcode));
                self.end_line(kind_of(first), opcode, written, name.start);
            }
            None => {
                let pattern = text.masked.trim_ascii_start();
                self.comma_separated(text, pattern, Holes::Variables);
                let first_word = pattern.split(' ').next().unwrap_or(pattern);
                self.end_line((Kind::Fixed, Aspect::Code), first_word, written, name.start);
            }
        }
    }
}
