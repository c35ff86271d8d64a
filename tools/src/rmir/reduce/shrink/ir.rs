//! Cutting the embedded LLVM IR, as a list of top-level items that refer to each other by name.

use std::borrow::Cow;

use rllc_mir::llvm_ir::{Tokens, entities};
use rllc_mir::syntax::Edits;
use rllc_mir::text::documents::{Document, FunctionText, documents, offset_in};
use rllc_mir::text::spelling::unquoted;
use rustc_hash::{FxHashMap, FxHashSet};

/// The keywords that are allowed before the name of a definition, but not of a declaration.
const LINKAGES: [&str; 7] =
    ["private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr"];

/// A function, global, type, attribute group, metadata node or module-wide setting.
struct Item<'a> {
    text: &'a str,
    /// The comment lines above it.
    comments: &'a str,
    /// The token by which others refer to it: `@f`, `%type`, `$comdat`, `#0` or `!0`.
    name: Option<&'a str>,
}

impl<'a> Item<'a> {
    fn tokens(&self) -> Tokens<'a> {
        Tokens::new(self.text)
    }

    /// The name of the function that this defines, without `@` and quotes.
    fn defined_function(&self) -> Option<Cow<'a, str>> {
        Some(key(self.name?)?.1).filter(|_| self.tokens().peek() == "define")
    }

    /// Whether it has an effect even if nothing refers to it.
    fn is_setting(&self) -> bool {
        match self.name {
            Some(name) => name.strip_prefix('!').is_some_and(|rest| rest.parse::<u32>().is_err()),
            None => !self.tokens().peek().starts_with("uselistorder"),
        }
    }

    fn remove(&self, edits: &mut Edits) {
        if !self.comments.is_empty() {
            edits.remove_line(self.comments);
        }
        edits.remove_line(self.text);
    }

    /// A definition's text up to what only a definition may have, as trees of tokens.
    fn signature(&self) -> impl Iterator<Item = &'a str> {
        let (name, mut is_past_name) = (self.name, false);
        self.tokens().trees().skip(1).take_while(move |tree| {
            is_past_name |= Some(*tree) == name;
            let ends = tree.starts_with(['{', '!'])
                || ["comdat", "prefix", "prologue", "personality"].contains(tree);
            !(is_past_name && ends)
        })
    }

    fn as_declaration(&self) -> String {
        let (first, last) =
            (self.signature().next().unwrap_or_default(), self.signature().last().unwrap_or_default());
        let mut rest = Tokens::new(
            self.text
                .get(offset_in(self.text, first)..offset_in(self.text, last) + last.len())
                .unwrap_or_default(),
        );
        let is_local = matches!(first, "private" | "internal");
        if LINKAGES.contains(&first) {
            rest.next();
        }
        // A local function is in its callers' own object, which decides how they address it.
        let place = if is_local && rest.peek() != "dso_local" { "dso_local " } else { "" };
        format!("declare {place}{}", rest.rest())
    }

    /// Gives a definition the shortest body.
    fn empty_body(&self, edits: &mut Edits) {
        if let Some(last) = self.signature().last() {
            edits.replace(&self.text[offset_in(self.text, last) + last.len()..], " { unreachable }");
        }
    }
}

fn items(ir: &str) -> Vec<Item<'_>> {
    let (mut items, mut end) = (Vec::new(), 0);
    for text in entities(ir) {
        let (start, mut tokens) = (offset_in(ir, text), Tokens::new(text));
        let name = match tokens.next().unwrap_or_default() {
            "define" | "declare" => tokens.trees().find(|tree| tree.starts_with('@')),
            "attributes" => tokens.next(),
            first => Some(first).filter(|_| first.starts_with(['@', '%', '$', '!'])),
        };
        let comments = ir[end..start].split_once('\n').map_or("", |(_, below)| below.trim());
        items.push(Item { text, comments, name });
        end = start + text.len();
    }
    items
}

/// The module-wide settings, such as `source_filename` and `!llvm.ident`, but not the target.
pub(crate) fn settings(ir: &str) -> Vec<&str> {
    let is_target = |item: &Item| item.tokens().take(2).eq(["target", "triple"]);
    items(ir).iter().filter(|item| item.is_setting() && !is_target(item)).map(|item| item.text).collect()
}

/// `@"f"` and `@f` are one name.
fn key(token: &str) -> Option<(char, Cow<'_, str>)> {
    let sigil = token.chars().next().filter(|sigil| "@%$#!".contains(*sigil))?;
    Some((sigil, unquoted(&token[1..])))
}

/// The file with only the IR that its machine functions need. Other functions become declarations.
pub(crate) fn prune(text: &str) -> String {
    let (mut items, mut functions) = (Vec::new(), Vec::new());
    for document in documents(text) {
        match document {
            Document::Ir(ir) => items.extend(self::items(ir)),
            Document::Function(function) => functions.push(FunctionText::new(function)),
        }
    }
    let whole = functions.iter().filter_map(super::functions::name).map(Cow::Owned).collect();
    keep_needed(text, &items, whole, &functions)
}

/// A `.ll` file with only what the functions of some names need.
pub(crate) fn prune_for<'a>(text: &'a str, names: FxHashSet<Cow<'a, str>>) -> String {
    keep_needed(text, &items(text), names, &[])
}

/// `whole` names the functions that keep their bodies.
fn keep_needed<'a>(
    text: &'a str,
    items: &[Item<'a>],
    mut whole: FxHashSet<Cow<'a, str>>,
    functions: &[FunctionText<'_>],
) -> String {
    let index: FxHashMap<_, usize> =
        items.iter().enumerate().filter_map(|(at, item)| Some((key(item.name?)?, at))).collect();
    // Each item that is referred to, and whether by an alias or a block address, which needs a definition.
    let mut mentions: Vec<(usize, bool)> = Vec::new();
    let mention = |text: &str, in_function: bool, mentions: &mut Vec<(usize, bool)>| {
        let mut needs_body = false;
        for token in Tokens::new(text) {
            needs_body |= token == "blockaddress" || (!in_function && matches!(token, "alias" | "ifunc"));
            let found = key(token).and_then(|key| index.get(&key));
            mentions.extend(found.map(|&at| (at, token.starts_with('@') && std::mem::take(&mut needs_body))));
        }
    };
    for function in functions {
        // Line by line, so that a stray quote hides no more than that.
        for text in function.whole.lines().flat_map(|line| line.split('\'')) {
            mention(text, true, &mut mentions);
        }
    }
    let is_root =
        |item: &Item| item.is_setting() || item.defined_function().is_some_and(|name| whole.contains(&name));
    mentions.extend((0..items.len()).filter(|&at| is_root(&items[at])).map(|at| (at, false)));

    let mut is_needed = vec![false; items.len()];
    while let Some((at, needs_body)) = mentions.pop() {
        let (item, function) = (&items[at], items[at].defined_function());
        let gains_body = needs_body && function.clone().is_some_and(|name| whole.insert(name));
        if std::mem::replace(&mut is_needed[at], true) && !gains_body {
            continue;
        }
        match &function {
            Some(name) if !whole.contains(name) => mention(&item.as_declaration(), true, &mut mentions),
            _ => mention(item.text, function.is_some(), &mut mentions),
        }
        // A bare `comdat` means the one of the item's own name.
        mentions.extend(
            item.name.and_then(key).and_then(|(_, name)| index.get(&('$', name))).map(|&at| (at, false)),
        );
    }
    let mut edits = Edits::new(text);
    for (item, is_needed) in items.iter().zip(is_needed) {
        if !is_needed {
            item.remove(&mut edits);
        } else if item.defined_function().is_some_and(|name| !whole.contains(&name)) {
            edits.replace(item.text, item.as_declaration());
        }
    }
    without_blank_runs(&edits.apply())
}

/// The file with each run of blank lines made one line.
fn without_blank_runs(text: &str) -> String {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines.dedup_by(|a, b| a.trim().is_empty() && b.trim().is_empty());
    lines.concat()
}

/// Replaces the body of every function by `unreachable`.
pub(super) fn empty_bodies(ir: &str, edits: &mut Edits) {
    for item in items(ir).iter().filter(|item| item.defined_function().is_some()) {
        item.empty_body(edits);
    }
}

/// Removes debug records and attachments, and takes debug nodes out of lists. The nodes that this
/// leaves unused are for [`prune`].
pub(crate) fn strip_debug_info(ir: &str, edits: &mut Edits) {
    let items = items(ir);
    let is_debug_node = |item: &&Item| {
        let kind = item.tokens().skip(2).find(|token| *token != "distinct").unwrap_or_default();
        kind.starts_with("!DI") && item.name.is_some_and(|name| name.starts_with('!'))
    };
    let debug_nodes: FxHashSet<&str> =
        items.iter().filter(is_debug_node).filter_map(|item| item.name).collect();
    for item in &items {
        match item.name {
            Some("!llvm.dbg.cu") => item.remove(edits),
            Some(name) if name.starts_with('!') => {
                let list =
                    item.tokens().trees().last().filter(|tree| tree.starts_with('{')).unwrap_or_default();
                let operands = Tokens::new(rllc_mir::llvm_ir::inside(list)).items();
                let kept: Vec<&str> =
                    operands.clone().filter(|operand| !debug_nodes.contains(operand)).collect();
                if kept.len() < operands.count() {
                    edits.replace(list, format!("{{{}}}", kept.join(", ")));
                }
            }
            _ => strip_debug_uses(item.text, &debug_nodes, edits),
        }
    }
}

fn strip_debug_uses(text: &str, debug_nodes: &FxHashSet<&str>, edits: &mut Edits) {
    for line in text.lines() {
        let mut tokens = Tokens::new(line);
        let calls_debug_intrinsic = { tokens }.any(|token| token.starts_with("@llvm.dbg."));
        if tokens.peek().starts_with("#dbg_")
            || (calls_debug_intrinsic && matches!(tokens.peek(), "call" | "tail"))
        {
            edits.remove_line(line.trim());
            continue;
        }
        let mut kept_end = 0;
        while let Some(token) = tokens.next() {
            let is_kind = token.strip_prefix('!').is_some_and(|kind| kind.starts_with(char::is_alphabetic));
            if is_kind && (debug_nodes.contains(tokens.peek()) || token == "!dbg") {
                while tokens.next().is_some_and(|node| node == "distinct") {}
                if tokens.peek() == "(" {
                    tokens.tree();
                }
                edits.remove(&tokens.since(line)[kept_end..]);
            } else if token == "," {
                continue;
            }
            kept_end = tokens.since(line).len();
        }
    }
}
