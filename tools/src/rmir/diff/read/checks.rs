//! A test's CHECK lines, read as MIR, as assembly or as text.

use std::collections::BTreeSet;

use rllc_mir::llvm_ir::Module;
use rllc_mir::syntax::{Body, Statement, StatementKind};
use rllc_mir::{RegFlags, Source, Span};

use super::assembler::Assembler;
use super::assembly::{AssemblyFunction, AssemblyLine};
use super::body::kind_of;
use super::listing::{Kind, Listing};
use super::writer::{Holes, Text, Writer};
use super::{Checked, Ignored};
use crate::rmir::diff::registers::{Machine, MirFlow, Webs};
use crate::rmir::diff::report::Aspect;
use crate::rmir::filecheck::{FileCheck, Written, find_directives, split_variable, starts_variable};

/// One prefix's checks of one function.
pub(crate) struct CheckSection<'a> {
    pub(crate) prefix: &'a str,
    /// Empty before the first label.
    pub(crate) name: &'a str,
    source: &'a Source,
    checks: Vec<Check<'a>>,
    /// The variables that they define.
    variables: Vec<&'a str>,
}

/// One directive.
pub(super) struct Check<'a> {
    /// From its prefix to the end of its pattern.
    pub(super) written: &'a str,
    /// The same as MIR of the same length, with blanks in place of the directive.
    pub(super) masked: String,
    /// Such as `-NEXT:`.
    suffix: &'a str,
    /// The length of the directive.
    lead: usize,
    /// Whether lines that are not checked may come before it.
    pub(super) follows_gap: bool,
}

pub(crate) fn check_sections<'a>(source: &'a Source, prefixes: &BTreeSet<String>) -> Vec<CheckSection<'a>> {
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
        let (name, mut variables) = (function_named_by(&directives[0]), Vec::new());
        let mut checks: Vec<Check<'a>> =
            directives.iter().map(|it| Check::new(source, it, &mut variables)).collect();
        // The scripts that write checks leave out only the lines between a function's name and its first block.
        for check in checks.iter_mut().take(if name.is_some() { 2 } else { 0 }) {
            check.follows_gap &= name.is_none() || !check.is_start();
        }
        CheckSection {
            prefix: directives[0].prefix,
            name: name.unwrap_or_default(),
            source,
            checks,
            variables,
        }
    };
    sections.map(read).collect()
}

impl<'a> Check<'a> {
    fn new(source: &'a Source, directive: &Written<'a>, variables: &mut Vec<&'a str>) -> Self {
        let (name, pattern) =
            (Span::within(source.text(), directive.name), Span::within(source.text(), directive.text));
        let written = source.text()[name.start as usize..pattern.end as usize].trim_ascii_end();
        let lead = (pattern.start - name.start) as usize;
        let mut masked = " ".repeat(lead) + &masked(directive.text, variables);
        masked.truncate(written.len());
        let suffix = &written[directive.prefix.len()..lead];
        Self { written, masked, suffix, lead, follows_gap: !matches!(suffix, "-NEXT:" | "-EMPTY:") }
    }

    fn is_start(&self) -> bool {
        self.suffix == "-LABEL:" || ["bb.0", "liveins:", "name:"].iter().any(|it| self.written.contains(it))
    }

    pub(super) fn text(&self) -> Text<'_, 'a> {
        Text { masked: &self.masked, written: self.written }
    }

    /// `-NOT` and `-COUNT` change what a check means. The other suffixes only say where it matches.
    pub(super) fn is_placement(&self) -> bool {
        matches!(self.suffix, ":" | "-NEXT:" | "-SAME:" | "-DAG:" | "-LABEL:")
    }

    /// Whether it matches one whole line, in the order in which it is written.
    pub(super) fn is_one_line(&self) -> bool {
        matches!(self.suffix, ":" | "-NEXT:" | "-LABEL:" | "-EMPTY:")
    }

    /// Nothing unless the pattern is a whole line of MIR.
    fn as_mir(&self) -> Option<Body<'_>> {
        let body = Body::parse(&self.masked);
        let is_whole = |statement: &Statement<'_>| match statement.kind {
            StatementKind::Unparsed(_) | StatementKind::Comment => false,
            StatementKind::Label(_) => self.is_placement(),
            // The grammar would take `movl %eax, %ecx` for an instruction on virtual registers.
            _ => statement.opcode().is_none_or(|opcode| opcode.contains(char::is_uppercase)),
        };
        (!body.statements.is_empty() && body.statements.iter().all(is_whole)).then_some(body)
    }
}

impl<'a> CheckSection<'a> {
    /// Reads the patterns as MIR or as text.
    pub(crate) fn listing(&self, checked: Checked, webs: Option<&Webs>, ignored: Ignored) -> Listing<'a> {
        let mut writer = Writer::new(self.source, ignored);
        (writer.variables, writer.webs) = (self.variables.iter().copied().collect(), webs);
        for check in &self.checks {
            writer.directive(check);
            match check.as_mir().filter(|_| checked == Checked::Mir) {
                Some(body) => writer.mir_pattern(check, &body),
                None => writer.text_pattern(check),
            }
        }
        writer.listing
    }

    pub(crate) fn webs_as_mir(&self, machine: &Machine, module: &Module) -> Option<Webs> {
        let mut flow = MirFlow::new(machine);
        for check in &self.checks {
            let body = check.as_mir().filter(|_| check.is_one_line());
            let pattern = check.written[check.lead..].trim_ascii();
            let is_blank = pattern.is_empty() || pattern == "{{  $}}" || pattern.starts_with("name:");
            if check.follows_gap || (body.is_none() && !is_blank) {
                flow.gap();
            }
            let start = Span::within(self.source.text(), check.written).start;
            let locate = |part: &str| {
                let span = Span::within(&check.masked, part);
                start + span.start..start + span.end
            };
            for statement in body.iter().flat_map(|body| &body.statements) {
                flow.statement(statement, &locate);
            }
        }
        flow.finish(module.find_function(self.name).map(|id| module.function(id)))
    }

    pub(crate) fn as_assembly(&self, assembler: &Assembler) -> AssemblyFunction<'_, 'a> {
        let lines = self.checks.iter().map(|check| AssemblyLine::of_check(check, assembler)).collect();
        AssemblyFunction::of_checks(self.source, self.name, lines, &self.variables)
    }

    pub(crate) fn is_written_as(&self, other: &Self) -> bool {
        self.checks.iter().map(|check| check.written).eq(other.checks.iter().map(|check| check.written))
    }

    /// The patterns, one a line.
    pub(crate) fn sample(&self) -> String {
        self.checks.iter().flat_map(|check| [&check.written[check.lead..], "\n"]).collect()
    }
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
        ("LABEL", None) if !pattern.starts_with("bb.") => {
            let label = pattern.trim_start_matches("{{^}}");
            Some(label.strip_suffix(':').unwrap_or(label))
        }
        _ => None,
    }
}

/// A pattern as MIR of the same length: `[[X]]` becomes the register `%X---`, and a regular expression
/// the register `$___`. It adds the variables that it defines to a list.
fn masked<'a>(pattern: &'a str, variables: &mut Vec<&'a str>) -> String {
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
                variables.push(name);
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
    /// The first field of a CHECK line.
    pub(super) fn directive(&mut self, check: &Check<'a>) {
        self.exactly(check.suffix);
        let aspect = if check.is_placement() { Aspect::Directive } else { Aspect::Code };
        self.end_field(0..check.lead, aspect, RegFlags::empty());
    }

    fn mir_pattern(&mut self, check: &Check<'a>, body: &Body<'_>) {
        let (text, first) = (check.text(), &body.statements[0]);
        for statement in &body.statements {
            self.statement(text, statement);
        }
        let opcode = first.opcode().map_or("", |opcode| text.of(opcode));
        self.end_line(kind_of(first), opcode, check.written, self.offset(check.written));
    }

    fn text_pattern(&mut self, check: &Check<'a>) {
        let pattern = check.masked.trim_ascii_start();
        self.comma_separated(check.text(), pattern, Holes::Variables);
        let first_word = pattern.split(' ').next().unwrap_or(pattern);
        self.end_line((Kind::Fixed, Aspect::Code), first_word, check.written, self.offset(check.written));
    }
}
