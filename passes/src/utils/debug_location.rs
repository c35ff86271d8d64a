//! The source location of an instruction that comes to stand for two.

use rllc_mir::llvm_ir::{Module, node_field, node_number};
use rllc_mir::{MachineFunction, Name};

/// Chains of scopes or of inlined calls longer than this are taken to be cycles.
const MAX_DEPTH: usize = 256;

/// One `DILocation`. Nodes are as written: `!7`, or spelled out.
#[derive(Clone, Copy)]
struct Location<'a> {
    written: &'a str,
    line: &'a str,
    column: &'a str,
    scope: &'a str,
    subprogram: &'a str,
    inlined_at: Option<&'a str>,
}

/// The text of a node that is written as `!7`, or is spelled out.
pub(crate) fn resolve_node<'a>(module: &'a Module, written: &'a str) -> &'a str {
    node_number(written).and_then(|number| module.metadata(number)).unwrap_or(written)
}

/// A scope, and those around it up to its subprogram.
fn scopes<'a>(module: &'a Module, scope: &'a str) -> impl Iterator<Item = &'a str> {
    let outer = |&scope: &&'a str| {
        let node = resolve_node(module, scope);
        node_field(node, "scope")
            .filter(|_| node.trim_start_matches("distinct ").starts_with("!DILexicalBlock"))
    };
    std::iter::successors(Some(scope), outer).take(MAX_DEPTH)
}

/// A location, and the calls that it is inlined at, outermost first.
fn inlining_chain<'a>(module: &'a Module, written: &'a str) -> Vec<Location<'a>> {
    let read = |written: &'a str| {
        let field = |key| node_field(resolve_node(module, written), key);
        let scope = field("scope")?;
        let (line, column) = (field("line").unwrap_or("0"), field("column").unwrap_or("0"));
        let subprogram = scopes(module, scope).last()?;
        Some(Location { written, line, column, scope, subprogram, inlined_at: field("inlinedAt") })
    };
    let mut chain: Vec<_> =
        std::iter::successors(read(written), |inner| read(inner.inlined_at?)).take(MAX_DEPTH).collect();
    chain.reverse();
    chain
}

fn spell(line: &str, column: &str, scope: &str, inlined_at: Option<&str>) -> String {
    let column = if column == "0" { String::new() } else { format!(", column: {column}") };
    let inlined_at = inlined_at.map(|call| format!(", inlinedAt: {call}")).unwrap_or_default();
    format!("!DILocation(line: {line}{column}, scope: {scope}{inlined_at})")
}

/// What two locations of one subprogram have in common.
fn merge_pair(module: &Module, a: Location, b: Location, inlined_at: Option<&str>) -> Option<String> {
    let around_a: Vec<&str> = scopes(module, a.scope).collect();
    let scope = scopes(module, b.scope).find(|scope| around_a.contains(scope))?;
    let file = |scope| node_field(resolve_node(module, scope), "file");
    let same_line = a.line == b.line && file(a.scope) == file(scope) && file(b.scope) == file(scope);
    let line = if same_line { a.line } else { "0" };
    let column = if same_line && a.column == b.column { a.column } else { "0" };
    let is_result = |side: &Location| {
        (side.line, side.column, side.scope, side.inlined_at) == (line, column, scope, inlined_at)
    };
    Some(
        [a, b]
            .into_iter()
            .find(is_result)
            .map_or_else(|| spell(line, column, scope, inlined_at), |side| side.written.into()),
    )
}

fn merge(module: &Module, a: &str, b: &str) -> Option<String> {
    let (chain_a, chain_b) = (inlining_chain(module, a), inlining_chain(module, b));
    let mut merged: Option<String> = None;
    for (&a, &b) in chain_a.iter().zip(&chain_b).take_while(|(a, b)| a.subprogram == b.subprogram) {
        merged = Some(merge_pair(module, a, b, merged.as_deref())?);
    }
    merged.or_else(|| Some(spell("0", "0", chain_a.last()?.scope, None)))
}

/// The most exact location that is true of both: line 0 in their common scope, unless they share
/// a line. If either has none, there is none.
pub fn merged_location(function: &mut MachineFunction, a: Option<Name>, b: Option<Name>) -> Option<Name> {
    let (a, b) = (a?, b?);
    if a == b {
        return Some(a);
    }
    let merged = merge(function.module(), function.text(a), function.text(b))?;
    Some(function.intern(&merged))
}
