//! Choosing the CHECK prefix under which each function of each RUN line is checked.

use rllc_mir::text::documents::{Document, FunctionText, documents, indentation, offset_in};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lines;
use crate::rmir::test::lit::Captured;

/// A FileCheck of MIR.
pub(super) struct Run<'a> {
    pub(super) captured: &'a Captured,
    /// Its prefixes that are ours to rewrite, the most shared first.
    pub(super) prefixes: Vec<&'a str>,
    /// The functions that have a body, in the order printed.
    pub(super) order: Vec<String>,
    functions: FxHashMap<String, Expectation>,
}

/// The patterns for one function.
#[derive(PartialEq, Eq)]
pub(super) struct Expectation {
    pub(super) label: String,
    pub(super) lines: Vec<String>,
}

/// For each function, the prefixes that check it and what they expect.
pub(super) type Checks<'a> = FxHashMap<&'a str, Vec<(&'a str, &'a Expectation)>>;

impl<'a> Run<'a> {
    /// The FileChecks that are given MIR and nothing else. A prefix that also checks remarks, errors
    /// or assembly was written by hand, and is left alone.
    pub(super) fn of_mir(captured: &'a [Captured]) -> Result<Vec<Self>, String> {
        let is_mir = |captured: &&Captured| {
            let text = captured.input.text();
            text.starts_with("---") && text.trim_end().ends_with("\n...")
        };
        let (mir, other): (Vec<&Captured>, Vec<&Captured>) = captured.iter().partition(is_mir);
        let users = |among: &[&Captured], prefix| {
            among.iter().filter(|captured| captured.options.check_prefixes().contains(&prefix)).count()
        };
        let mut runs = Vec::new();
        for &captured in &mir {
            let mut prefixes = captured.options.check_prefixes();
            prefixes.retain(|prefix| users(&other, prefix) == 0);
            prefixes.sort_by_key(|prefix| std::cmp::Reverse(users(&mir, prefix)));
            let functions = expectations(captured);
            if !prefixes.is_empty() && !functions.is_empty() {
                let order = functions.iter().map(|(name, _)| name.clone()).collect();
                runs.push(Self { captured, prefixes, order, functions: functions.into_iter().collect() });
            }
        }
        if runs.is_empty() {
            return Err("no RUN line sends MIR, and only MIR, to `FileCheck %s`".to_owned());
        }
        Ok(runs)
    }
}

/// A function's name, and the line's text from `name:` on.
pub(super) fn name_of<'t>(function: &FunctionText<'t>) -> Option<(String, &'t str)> {
    let keys = function.before.lines().chain(function.after.lines());
    let mut keys = keys.filter(|line| indentation(line) == indentation(function.whole)).map(str::trim);
    keys.find_map(|line| Some((serde_yaml::from_str(line.strip_prefix("name:")?).ok()?, line)))
}

pub(super) fn functions_of(text: &str) -> impl Iterator<Item = FunctionText<'_>> {
    documents(text).into_iter().filter_map(|document| match document {
        Document::Function(text) => Some(FunctionText::new(text)),
        Document::Ir(_) => None,
    })
}

fn expectations(captured: &Captured) -> Vec<(String, Expectation)> {
    let (text, mut searched_from) = (captured.input.text(), 0);
    let expectation = |function: FunctionText| {
        let (name, line) = name_of(&function).filter(|_| !function.body.trim().is_empty())?;
        let start = offset_in(text, line);
        let skipped = &text[std::mem::replace(&mut searched_from, start + line.len())..start];
        let plain = captured.options.canonical(line);
        let mut label = lines::escaped(&plain);
        // A stack slot, or a function without checks, may have a name that starts the same.
        if captured.options.canonical(skipped).contains(&plain) {
            label = format!("{{{{^}}}}{label}{{{{$}}}}");
        }
        Some((name, Expectation { label, lines: lines::patterns(function.body) }))
    };
    functions_of(text).filter_map(expectation).collect()
}

/// Gives each run exactly one set of checks for each function, under a prefix whose runs all agree.
pub(super) fn assign<'a>(runs: &'a [Run<'a>]) -> Result<Checks<'a>, String> {
    let mut checks = Checks::default();
    for name in runs.iter().flat_map(|run| &run.order) {
        if !checks.contains_key(name.as_str()) {
            let chosen = cover(runs, name, false).or_else(|| cover(runs, name, true)).ok_or_else(|| {
                format!("the RUN lines print `{name}` differently; give each a prefix of its own, with --check-prefixes=CHECK,OWN")
            })?;
            checks.insert(name, chosen);
        }
    }
    Ok(checks)
}

/// Shared prefixes can leave a later run with none, so the caller also tries the least shared first.
fn cover<'a>(
    runs: &'a [Run<'a>],
    name: &str,
    least_shared_first: bool,
) -> Option<Vec<(&'a str, &'a Expectation)>> {
    let (mut chosen, mut covered) = (Vec::new(), FxHashSet::default());
    for (index, run) in runs.iter().enumerate() {
        let Some(expected) = run.functions.get(name).filter(|_| !covered.contains(&index)) else { continue };
        let users = |prefix| (0..runs.len()).filter(move |&other| runs[other].prefixes.contains(&prefix));
        let mut usable = run.prefixes.iter().copied().filter(|&prefix| {
            users(prefix)
                .all(|other| !covered.contains(&other) && runs[other].functions.get(name) == Some(expected))
        });
        let prefix = if least_shared_first { usable.next_back() } else { usable.next() }?;
        covered.extend(users(prefix));
        chosen.push((prefix, expected));
    }
    Some(chosen)
}
