//! The embedded IR of a converted file: what the log has of what the functions need, and declarations for the rest.

use std::collections::{BTreeMap, BTreeSet};

use regex::Captures;
use rllc_mir::llvm_ir::Tokens;
use rllc_mir::text::spelling::{is_slot, quoted_if_needed};
use rustc_hash::FxHashSet;

use super::logged_ir::LoggedIr;
use super::text::pattern;
use super::{Loss, Subject};

const LINKAGES: [&str; 7] =
    ["private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr"];

/// What the log has of one function's IR.
pub(super) struct FunctionIr<'a> {
    /// As `@f`.
    name: String,
    /// The line that starts its definition, without `{`.
    signature: Option<String>,
    /// Its text, if the dump's `%ir.` names refer to that.
    body: Option<&'a str>,
    /// The attachments, such as `!tbaa !4`, whose numbers mean in the dump what they mean in the module.
    tags: FxHashSet<&'a str>,
}

impl FunctionIr<'_> {
    pub(super) fn has_body(&self) -> bool {
        self.body.is_some()
    }

    pub(super) fn has_tag(&self, tag: &str) -> bool {
        self.tags.contains(tag)
    }

    pub(super) fn calling_convention(&self) -> Option<&str> {
        Tokens::new(self.signature.as_ref()?).find(|word| word.starts_with("amdgpu_")).or(Some(""))
    }
}

/// What the machine code asks of a function's IR.
#[derive(Default)]
pub(super) struct Stub {
    pub(super) calling_convention: &'static str,
    pub(super) attributes: String,
    /// The blocks whose addresses are taken.
    pub(super) blocks: BTreeSet<String>,
}

pub(super) struct Module<'a> {
    ir: &'a LoggedIr,
    definitions: BTreeMap<String, String>,
    /// The globals and nodes that the machine code names, and whether it calls them.
    wanted: BTreeMap<String, bool>,
}

impl<'a> Module<'a> {
    pub(super) fn new(ir: &'a LoggedIr) -> Self {
        Self { ir, definitions: BTreeMap::new(), wanted: BTreeMap::new() }
    }

    pub(super) fn function(&self, subject: &Subject<'_>, losses: &mut BTreeSet<Loss>) -> FunctionIr<'a> {
        let name = format!("@{}", quoted_if_needed(subject.snapshot.function.as_bytes()));
        let in_module = self.ir.item(&name).map(|(_, text)| text).filter(|text| text.starts_with("define "));
        let latest = self.ir.definition(&name);
        // Attribute groups have numbers only within the module that was printed.
        let signature = in_module
            .or(latest)
            .and_then(|text| text.lines().next())
            .map(|line| cleaned(line.trim_end_matches([' ', '{']), in_module.is_some()));
        if signature.is_none() {
            losses.insert(Loss::Signature);
        }
        if in_module.is_none() {
            losses.insert(Loss::Attributes);
        }
        let fits = |text: &&str| in_module.is_some() && self.ir.is_finished(&name) && subject.clues.fit(text);
        let body = latest.filter(fits);
        // Metadata is numbered anew for each print, so a pass that drops one node shifts the later ones.
        let tags = match (latest.map(tagged_accesses), in_module.map(tagged_accesses)) {
            (Some(now), Some(then)) if body.is_some() && now == then => {
                now.into_iter().flat_map(|(_, tags)| tags).collect()
            }
            _ => FxHashSet::default(),
        };
        FunctionIr { name, signature, body, tags }
    }

    /// Asks for a global or a node, and says whether the log has it.
    pub(super) fn want(&mut self, name: &str, is_called: bool) -> bool {
        *self.wanted.entry(name.to_owned()).or_default() |= is_called;
        self.ir.item(name).is_some_and(|(_, text)| text.starts_with("de") || !is_unusable(text))
    }

    pub(super) fn define(&mut self, function: FunctionIr<'_>, stub: &Stub) {
        let Stub { calling_convention, attributes, blocks } = stub;
        let mut text = String::new();
        // The verifier wants a use of each address, and the global that held it may be only declared.
        if !blocks.is_empty() {
            let addresses = Vec::from_iter(
                blocks.iter().map(|block| format!("ptr blockaddress({}, %{block})", function.name)),
            );
            let (number, count) = (self.definitions.len(), addresses.len());
            text += &format!(
                "@taken.blocks.{number} = private constant [{count} x ptr] [{}]\n",
                addresses.join(", ")
            );
        }
        text += &function
            .signature
            .unwrap_or_else(|| format!("define {calling_convention}void {}(){attributes}", function.name));
        text += " {\n";
        if let Some(body) = function.body {
            let needs_metadata = pattern!(r"^\s*(#dbg_|.*@llvm\.(dbg\.|experimental\.noalias\.scope\.decl))");
            for line in body.lines().skip(1).filter(|line| !needs_metadata.is_match(line)) {
                text.extend([&cleaned(line, false), "\n"]);
            }
        } else {
            text += "  unreachable\n";
            text.extend(blocks.iter().map(|block| format!("{block}:\n  unreachable\n")));
            text += "}\n";
        }
        self.definitions.insert(function.name, text);
    }

    pub(super) fn text(&self, triple: &str) -> String {
        let mut items = Vec::new();
        let mut seen: FxHashSet<String> = FxHashSet::default();
        let roots = self.definitions.keys().chain(self.wanted.keys()).cloned();
        let mut pending = Vec::from_iter(roots.chain(["!llvm.module.flags".to_owned()]));
        while let Some(name) = pending.pop() {
            if !seen.insert(name.clone()) {
                continue;
            }
            let Some(text) = self.item(&name) else { continue };
            let mentions = Tokens::new(&text).filter(|token| token.starts_with(['@', '%', '#', '!']));
            pending.extend(mentions.filter(|token| !seen.contains(*token)).map(str::to_owned));
            // Types come before their uses, and unnamed globals in the order of their numbers.
            let position = self.ir.item(&name).map_or(usize::MAX, |(position, _)| position);
            items.push(((!name.starts_with('%'), position, name.len(), name), text));
        }
        items.sort();
        let mut text = self.ir.item("datalayout").map(|(_, line)| format!("{line}\n")).unwrap_or_default();
        text += &format!("target triple = \"{}\"\n", triple.replace(['"', '\n'], ""));
        if self.ir.item("datalayout").is_none() {
            text += &self.types_of_signatures();
        }
        for (_, item) in &items {
            text.extend([item.trim_end(), "\n"]);
        }
        text
    }

    /// Without the module, a signature may name types that nothing defines.
    fn types_of_signatures(&self) -> String {
        let named = pattern!(r"(?:\(|, |\{ | x )(%{NAME})|(%{NAME}) @");
        let signatures = self
            .definitions
            .values()
            .filter_map(|text| text.lines().find(|line| line.starts_with("define ")));
        let found = signatures.flat_map(|line| named.captures_iter(line));
        let types: BTreeSet<&str> = found.filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str())).collect();
        let undefined = types.into_iter().filter(|name| self.ir.item(name).is_none());
        undefined.map(|name| format!("{name} = type {{ i8 }}\n")).collect()
    }

    fn item(&self, name: &str) -> Option<String> {
        if let Some(definition) = self.definitions.get(name) {
            return Some(definition.clone());
        }
        match self.ir.item(name).map(|(_, text)| text) {
            Some(text) if text.starts_with("define ") => Some(declaration(text.lines().next()?)),
            Some(text) if text.starts_with(['!', '%']) || text.starts_with("attributes ") => {
                Some(text.to_owned())
            }
            Some(text) if !is_unusable(text) => Some(cleaned(text, true)),
            _ => self.stub(name),
        }
    }

    fn stub(&self, name: &str) -> Option<String> {
        match name.split_at_checked(1)? {
            // LLVM declares an intrinsic where it is used.
            ("@", rest) if rest.starts_with("llvm.") => None,
            ("@", rest) if rest.starts_with("taken.blocks.") && !self.wanted.contains_key(name) => None,
            ("@", _) if self.wanted.get(name) == Some(&true) => Some(format!("declare void {name}(...)")),
            ("@", _) => Some(format!("{name} = external global [0 x i8]")),
            ("!", number) if !number.is_empty() && is_slot(number) => {
                Some(format!("{name} = !{{!\"{number}\"}}"))
            }
            _ => None,
        }
    }
}

/// Whether a global needs a function's body as it was when the module was printed.
fn is_unusable(global: &str) -> bool {
    Tokens::new(global).any(|token| matches!(token, "alias" | "ifunc" | "blockaddress"))
}

/// A line without its metadata attachments and its comdat.
fn cleaned(line: &str, keeps_attribute_groups: bool) -> String {
    let extras =
        pattern!(r#"[@%]{NAME}|"[^"]*"|(,? ![A-Za-z][\w.]* !\d+|,? comdat\b(?:\(\${NAME}\))?)|( #\d+)"#);
    let kept = |found: &Captures<'_>| {
        let goes = found.get(1).is_some() || found.get(2).is_some() && !keeps_attribute_groups;
        if goes { String::new() } else { found[0].to_owned() }
    };
    extras.replace_all(line, kept).into_owned()
}

fn declaration(definition: &str) -> String {
    let line = cleaned(definition.trim_end_matches([' ', '{']), true);
    let mut tokens = Tokens::new(&line);
    tokens.next();
    let is_local = matches!(tokens.peek(), "private" | "internal");
    if LINKAGES.contains(&tokens.peek()) {
        tokens.next();
    }
    let rest = tokens.rest();
    let end = tokens.trees().find(|tree| ["personality", "prefix", "prologue"].contains(tree));
    let rest = end.map_or(rest, |end| &rest[..rllc_mir::text::documents::offset_in(rest, end)]);
    // Callers address a local function as part of their own object.
    let place = if is_local && !rest.starts_with("dso_local") { "dso_local " } else { "" };
    format!("declare {place}{rest}")
}

/// Each instruction that has alias metadata or a range: its opcode and type, and those attachments.
fn tagged_accesses(function: &str) -> Vec<(Vec<&str>, Vec<&str>)> {
    let tag = pattern!(r"!(?:tbaa|alias\.scope|noalias|noalias\.addrspace|range) !\d+");
    let lines = function.lines().filter(|line| tag.is_match(line)).map(|line| {
        let operation = line.split_once(" = ").map_or(line, |(_, operation)| operation);
        let words = operation.split_ascii_whitespace().take(2).collect();
        (words, tag.find_iter(line).map(|found| found.as_str()).collect())
    });
    lines.collect()
}
