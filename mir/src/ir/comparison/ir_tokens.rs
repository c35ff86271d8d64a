//! Comparing two pieces of LLVM IR token by token, apart from what llc changes when it prints them again.

use rustc_hash::FxHashMap;

use super::metadata::NodePairs;
use crate::llvm_ir::{Tokens, inside, node_number};

/// The text inside the braces of each `attributes #N`.
pub(super) type AttributeGroups<'a> = FxHashMap<&'a str, &'a str>;

fn is_numbered_value(token: &str) -> bool {
    token.strip_prefix('%').is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_digit()))
}

/// The tokens of a text, with attribute groups written out. Left out are debug info, and the numbers that
/// llc gives to unnamed values and blocks where it defines them.
pub(super) fn significant_tokens<'a>(text: &'a str, groups: &AttributeGroups<'a>) -> Vec<&'a str> {
    let (mut tokens, mut kept) = (Tokens::new(text), Vec::new());
    while let Some(token) = tokens.next() {
        if token.starts_with("#dbg_") {
            tokens.tree();
        } else if token == "!dbg" {
            tokens.next();
            kept.pop_if(|last| *last == ",");
        } else if let Some(group) = groups.get(token) {
            kept.extend(Tokens::new(group));
        } else if !(is_numbered_value(token) && tokens.eat("=")
            || token.parse::<u32>().is_ok() && tokens.eat(":"))
        {
            kept.push(token);
        }
    }
    kept
}

/// The tokens of a function's header. Its attributes are sorted, without those that make up the subtarget.
pub(super) fn header_tokens<'a>(header: &'a str, groups: &AttributeGroups<'a>) -> Vec<&'a str> {
    let mut tokens = Tokens::new(header);
    let is_definition = tokens.next() == Some("define");
    let mut kept = Vec::new();
    for token in tokens.by_ref() {
        kept.push(token);
        if token.starts_with('@') {
            break;
        }
    }
    for parameter in Tokens::new(inside(tokens.tree().unwrap_or_default())).items() {
        let mut words: Vec<&str> = Tokens::new(parameter).collect();
        if words.len() > 1 {
            words.pop_if(|name| is_numbered_value(name) || name.starts_with('%') && !is_definition);
        }
        kept.extend(words.into_iter().chain([","]));
    }

    let mut attributes: Vec<Vec<&str>> = Vec::new();
    let mut depth = 0_usize;
    for token in significant_tokens(tokens.rest(), groups) {
        let is_argument = |last: &[&str]| {
            depth > 0
                || matches!(token, "(" | "=")
                || last.ends_with(&["="])
                || node_number(token).is_some()
                || matches!(last, ["align" | "section" | "gc" | "partition"])
        };
        match attributes.last_mut() {
            Some(last) if is_argument(last) => last.push(token),
            _ => attributes.push(vec![token]),
        }
        depth = (depth + usize::from(token == "(")).saturating_sub(usize::from(token == ")"));
    }
    attributes.retain(|words| !matches!(words[0], "\"target-cpu\"" | "\"target-features\""));
    attributes.sort_unstable();
    kept.extend(attributes.concat());
    kept
}

fn float_value(token: &str) -> Option<u64> {
    match token.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => token.parse::<f64>().ok().filter(|_| token.contains('.')).map(f64::to_bits),
    }
}

/// With `in_body`, the later text may state an alignment that the earlier left to the default.
pub(super) fn same_tokens<'a>(
    mut before: &[&'a str],
    mut after: &[&'a str],
    in_body: bool,
    nodes: &NodePairs<'a>,
) -> bool {
    loop {
        if in_body && matches!(after, [",", "align", _, ..]) && !matches!(before, [",", "align", ..]) {
            after = &after[3..];
        }
        let ([old, old_rest @ ..], [new, new_rest @ ..]) = (before, after) else {
            return before.is_empty() && after.is_empty();
        };
        let is_same = if node_number(old).is_some() && node_number(new).is_some() {
            nodes.are_equal(old, new)
        } else {
            old == new || float_value(old).is_some_and(|value| float_value(new) == Some(value))
        };
        if !is_same {
            return false;
        }
        (before, after) = (old_rest, new_rest);
    }
}
