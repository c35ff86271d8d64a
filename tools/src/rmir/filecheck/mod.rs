//! FileCheck: matching a text against the CHECK lines of a file, with the verdicts of LLVM's tool.

pub(crate) mod command;
mod directive;
mod explain;
mod matcher;
mod numeric;
mod pattern;
mod posix;
mod search;
#[cfg(test)]
mod tests;

pub(super) use command::{Args, run};
use rllc_mir::Source;

pub(crate) use directive::{Written, find_directives};
pub(crate) use pattern::{split_variable, starts_variable};

use crate::support::failure::Failure;

/// How CHECK lines are read and matched. The fields are the flags of `rmir filecheck`.
///
/// ```
/// use rllc_mir::Source;
///
/// let checks = Source::new("test.mir", "CHECK: [[SUM:%[0-9]+]] = ADD\nCHECK-NEXT: RET [[SUM]]");
/// let check = |output| rllc::FileCheck::default().check(&checks, &Source::new("output", output));
/// assert!(check("%4 = ADD %1, %2\nRET %4").is_ok());
/// assert!(check("%4 = ADD %1, %2\nRET %1").is_err());
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FileCheck {
    /// The words that start a directive; `CHECK` if there are none.
    pub prefixes: Vec<String>,
    /// The words that hide the rest of a line; `COM` and `RUN` if there are none.
    pub comment_prefixes: Vec<String>,
    /// Patterns that may occur only where a directive matches.
    pub implicit_check_not: Vec<String>,
    /// Variables, as `NAME=text` or `#NAME=expression`.
    pub defines: Vec<String>,
    /// A positive directive must match a whole line.
    pub match_full_lines: bool,
    /// Runs of spaces and tabs are not all alike.
    pub strict_whitespace: bool,
    /// An empty input is not an error.
    pub allow_empty: bool,
    /// A prefix without directives is not an error.
    pub allow_unused_prefixes: bool,
    /// Each label forgets the variables whose names do not start with `$`.
    pub enable_var_scope: bool,
    /// Upper and lower case are alike.
    pub ignore_case: bool,
    /// The matches of a group of `CHECK-DAG` lines may overlap.
    pub allow_dag_overlap: bool,
}

/// Why a check did not pass. It displays as the whole report, with places and source lines.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.report.render("filecheck", false).trim_end())]
pub struct CheckError {
    pub(crate) report: Failure,
    mismatch: bool,
}

impl CheckError {
    /// Whether the input failed the directives, as opposed to the directives or options being at fault.
    pub fn is_mismatch(&self) -> bool {
        self.mismatch
    }
}

impl FileCheck {
    /// Matches `input` against the directives in `checks`.
    pub fn check(&self, checks: &Source, input: &Source) -> Result<(), CheckError> {
        let misuse = |report| CheckError { report, mismatch: false };
        let mut regexes = search::Regexes::new(self.ignore_case);
        let plan = directive::read_plan(self, checks, &mut regexes).map_err(misuse)?;
        if input.text().is_empty() && !self.allow_empty {
            let cause = format!("{} is empty; pass --allow-empty if that is expected", input.name());
            return Err(misuse(Failure::Message(cause)));
        }
        let variables = matcher::defined_variables(&self.defines).map_err(misuse)?;
        let text = self.canonical(input.text());
        let misses = matcher::Matcher { options: self, text: text.as_bytes(), regexes, variables }.run(&plan);
        if misses.is_empty() {
            return Ok(());
        }
        let report = explain::Explainer { options: self, checks, input, canonical: &text }.report(&misses);
        Err(CheckError { report: Failure::Located(report), mismatch: true })
    }

    pub(crate) fn check_prefixes(&self) -> Vec<&str> {
        or_default(&self.prefixes, &["CHECK"])
    }

    /// The characters that matching sees, with their offsets: no CR before LF, and one space for a
    /// run of blanks.
    fn significant<'t>(&self, text: &'t str) -> impl Iterator<Item = (usize, char)> + use<'t> {
        let strict = self.strict_whitespace;
        text.char_indices().filter_map(move |(at, c)| match c {
            '\r' if text[at + 1..].starts_with('\n') => None,
            ' ' | '\t' if !strict => (!text[..at].ends_with([' ', '\t'])).then_some((at, ' ')),
            _ => Some((at, c)),
        })
    }

    pub(crate) fn canonical(&self, text: &str) -> String {
        self.significant(text).map(|(_, c)| c).collect()
    }
}

fn or_default<'a>(given: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
    if given.is_empty() { default.to_vec() } else { given.iter().map(String::as_str).collect() }
}
