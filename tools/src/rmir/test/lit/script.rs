//! The RUN, REQUIRES, UNSUPPORTED, XFAIL and DEFINE lines of a test file.

use rllc_mir::{Diagnostic, Source, Span};

use super::condition;

/// How long DEFINE lines may make a command.
const LONGEST_COMMAND: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub(crate) enum Keyword {
    Run,
    Requires,
    Unsupported,
    Xfail,
    Define,
    Redefine,
}

/// A line with a keyword, and its continuations.
pub(crate) struct Directive {
    pub(crate) keyword: Keyword,
    pub(crate) text: String,
    pub(crate) span: Span,
}

impl Directive {
    fn goes_on(&self) -> bool {
        self.text.ends_with('\\')
    }
}

/// A RUN line, with its definitions put in.
pub(super) struct Run {
    pub(super) command: String,
    pub(super) span: Span,
}

#[derive(Default)]
pub(super) struct Script {
    pub(super) runs: Vec<Run>,
    /// Why the test does not apply.
    pub(super) unsupported: Option<String>,
    pub(super) expects_failure: bool,
}

impl Script {
    pub(super) fn read(source: &Source, features: &[String]) -> Result<Self, Diagnostic> {
        let mut script = Self::default();
        let mut definitions: Vec<(String, String)> = Vec::new();
        for Directive { keyword, text, span } in directives(source.text())? {
            match keyword {
                Keyword::Run => {
                    let command = expand(text, &definitions)
                        .ok_or_else(|| Diagnostic::error(span, "DEFINE lines make this command too long"))?;
                    script.runs.push(Run { command, span });
                }
                Keyword::Define | Keyword::Redefine => {
                    let (name, value) = text
                        .split_once('=')
                        .filter(|(name, _)| name.starts_with("%{"))
                        .ok_or_else(|| Diagnostic::error(span, "expected `%{name} = value`"))?;
                    match definitions.iter_mut().find(|(known, _)| known == name.trim()) {
                        Some((_, old)) => *old = value.trim().to_owned(),
                        None => definitions.push((name.trim().to_owned(), value.trim().to_owned())),
                    }
                }
                _ => script.apply_conditions(keyword, &text, span, features)?,
            }
        }
        if script.runs.is_empty() {
            let help = "add one, such as `# RUN: llc -run-pass=machine-sink %s -o - | FileCheck %s`";
            return Err(Diagnostic::error(Span::default(), "the test has no RUN line").with_help(help));
        }
        Ok(script)
    }

    fn apply_conditions(
        &mut self,
        keyword: Keyword,
        text: &str,
        span: Span,
        features: &[String],
    ) -> Result<(), Diagnostic> {
        for condition in text.split(',').map(str::trim).filter(|condition| !condition.is_empty()) {
            let always = (keyword == Keyword::Xfail && condition == "*").then_some(true);
            let holds = always
                .or_else(|| condition::holds(condition, features))
                .ok_or_else(|| Diagnostic::error(span, format!("cannot read the condition `{condition}`")))?;
            if keyword == Keyword::Xfail {
                self.expects_failure |= holds;
            } else if holds == (keyword == Keyword::Unsupported) {
                self.unsupported.get_or_insert_with(|| format!("{keyword}: {condition}"));
            }
        }
        Ok(())
    }
}

/// Later definitions are put in first, since they may use earlier ones.
fn expand(command: String, definitions: &[(String, String)]) -> Option<String> {
    definitions.iter().rev().try_fold(command, |command, (name, value)| {
        let growth = command.matches(name).count().saturating_mul(value.len());
        (growth < LONGEST_COMMAND.saturating_sub(command.len())).then(|| command.replace(name, value))
    })
}

/// The directives up to `END.`. One that ends in a backslash goes on in the next of its kind.
pub(crate) fn directives(text: &str) -> Result<Vec<Directive>, Diagnostic> {
    let mut found: Vec<Directive> = Vec::new();
    for line in text.lines().take_while(|line| !line.trim_end().ends_with("END.")) {
        let Some((keyword, rest)) =
            line.match_indices(':').find_map(|(colon, _)| keyword_before(line, colon))
        else {
            continue;
        };
        if let Some(at) = rest.find('\r') {
            let cause = "this line ends in a carriage return alone; save the file with LF or CRLF line ends";
            return Err(Diagnostic::error(Span::within(text, &rest[at..=at]), cause));
        }
        match found.last_mut().filter(|last| last.goes_on()) {
            Some(open) if open.keyword == keyword => {
                open.text.pop();
                open.text.extend([" ", rest]);
            }
            Some(_) => break,
            None => found.push(Directive { keyword, text: rest.to_owned(), span: Span::within(text, rest) }),
        }
    }
    match found.last().filter(|last| last.goes_on()) {
        Some(Directive { keyword, span, .. }) => {
            Err(Diagnostic::error(*span, format!("this ends in `\\`, but no {keyword} line continues it")))
        }
        None => Ok(found),
    }
}

/// As in lit, a keyword counts anywhere in a line, even as the end of a longer word.
fn keyword_before(line: &str, colon: usize) -> Option<(Keyword, &str)> {
    let longest = "UNSUPPORTED".len();
    let keyword =
        (colon.saturating_sub(longest)..colon).find_map(|start| line.get(start..colon)?.parse().ok())?;
    Some((keyword, line[colon + 1..].trim()))
}
