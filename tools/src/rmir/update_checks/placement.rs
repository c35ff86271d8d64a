//! Taking the old CHECK lines out of a test, and putting the new ones in.

use std::collections::BTreeSet;
use std::fmt::Write;

use rllc_mir::text::documents::{FunctionText, has_content, indentation, offset_in};
use rustc_hash::FxHashMap;

use super::prefixes::{Checks, Expectation, Run, functions_of, name_of};
use crate::rmir::filecheck::find_directives;

/// Where in a test the checks of one function go.
struct Slot {
    offset: usize,
    indent: usize,
    /// Inside a function's only block, the checks leave out the block's header.
    is_in_block: bool,
}

/// `comment` starts a comment outside the functions.
pub(super) fn rewrite(text: &str, comment: &str, runs: &[Run], checks: &Checks) -> String {
    let bare = without_checks(text, runs);
    let slots: FxHashMap<String, Slot> = functions_of(&bare)
        .filter_map(|function| Some((name_of(&function)?.0, slot_in(&bare, &function)?)))
        .collect();
    let is_in_file_order = |run: &Run| {
        let offsets: Option<Vec<usize>> =
            run.order.iter().map(|name| Some(slots.get(name)?.offset)).collect();
        offsets.is_some_and(|offsets| offsets.is_sorted())
    };
    let mut insertions: Vec<(usize, String)> = Vec::new();
    if runs.iter().all(is_in_file_order) {
        for (slot, checks) in checks.iter().filter_map(|(name, checks)| Some((slots.get(*name)?, checks))) {
            let lead = format!("{:1$};", "", slot.indent);
            let blocks =
                checks.iter().map(|(prefix, expected)| block(&lead, prefix, expected, slot.is_in_block));
            insertions.push((slot.offset, blocks.collect()));
        }
        insertions.sort_by_key(|(offset, _)| *offset);
    } else {
        // Functions print in the order of the IR, and checks in their bodies would not.
        let mut left = checks.clone();
        let in_order =
            runs.iter().flat_map(|run| &run.order).filter_map(|name| left.remove(name.as_str())).flatten();
        insertions.push((
            bare.len(),
            in_order.map(|(prefix, expected)| block(comment, prefix, expected, false)).collect(),
        ));
    }
    // LLC-QUIRK: FileCheck refuses a CHECK prefix that has no directive.
    let strict = runs.iter().filter(|run| !run.captured.options.allow_unused_prefixes);
    let mut unused: BTreeSet<&str> = strict.flat_map(|run| run.prefixes.iter().copied()).collect();
    unused.retain(|prefix| !checks.values().flatten().any(|(used, _)| used == prefix));
    insertions.extend(unused.iter().map(|prefix| (bare.len(), format!("{comment} {prefix}: {{{{.*}}}}\n"))));
    insert(&bare, &insertions)
}

fn insert(text: &str, insertions: &[(usize, String)]) -> String {
    let newline =
        if text.split('\n').next().is_some_and(|line| line.ends_with('\r')) { "\r\n" } else { "\n" };
    let (mut out, mut copied) = (String::new(), 0);
    for (offset, lines) in insertions {
        out += &text[std::mem::replace(&mut copied, *offset)..*offset];
        if !out.ends_with('\n') {
            out += newline;
        }
        out += &lines.replace('\n', newline);
    }
    out + &text[copied..]
}

fn without_checks(text: &str, runs: &[Run]) -> String {
    let mut starts = BTreeSet::new();
    for run in runs {
        let directives = find_directives(&run.captured.options, text);
        let ours = directives.iter().filter(|directive| run.prefixes.contains(&directive.prefix));
        starts.extend(ours.map(|directive| offset_in(text, directive.name)));
    }
    let mut out = String::new();
    for line in text.split_inclusive('\n') {
        let start = offset_in(text, line);
        let Some(directive) = starts.range(start..start + line.len()).next() else {
            out += line;
            continue;
        };
        // The directive goes with the comment that it is in. Any code before that stays.
        let before = &line[..directive - start];
        let code = before[..before.rfind(['#', ';']).unwrap_or(before.len())]
            .trim_end_matches(['#', ';', ' ', '\t']);
        if !code.is_empty() {
            out.extend([code, &line[line.trim_end_matches(['\r', '\n']).len()..]]);
        }
    }
    out
}

/// At the top of the body, or, if there is one block, before its first instruction.
fn slot_in(text: &str, function: &FunctionText) -> Option<Slot> {
    let lines = || function.body.split_inclusive('\n').filter(|line| has_content(line));
    let indent = lines().map(indentation).min()?;
    if lines().filter(|line| line.trim_start().starts_with("bb.")).count() != 1 {
        return Some(Slot { offset: offset_in(text, function.body), indent, is_in_block: false });
    }
    let is_instruction = |line: &&str| {
        ![";", "bb.", "liveins:", "successors:"].iter().any(|start| line.trim_start().starts_with(start))
    };
    let offset = match lines().find(is_instruction) {
        Some(first) => offset_in(text, first),
        None => lines().next_back().map(|last| offset_in(text, last) + last.len())?,
    };
    Some(Slot { offset, indent: indent + 2, is_in_block: true })
}

fn block(lead: &str, prefix: &str, expected: &Expectation, is_in_block: bool) -> String {
    let mut text = format!("{lead} {prefix}-LABEL: {}\n", expected.label);
    for (index, line) in expected.lines.iter().skip(usize::from(is_in_block)).enumerate() {
        let suffix = if index == 0 { "" } else { "-NEXT" };
        let line = line.strip_prefix("  ").filter(|_| is_in_block).unwrap_or(line);
        let _ = writeln!(text, "{lead} {prefix}{suffix}: {line}");
    }
    text
}
