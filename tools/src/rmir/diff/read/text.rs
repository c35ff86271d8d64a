//! Listings of text that is not MIR: the embedded IR, and any file's plain lines.

use rllc_mir::syntax::{Entity, references};
use rllc_mir::text::documents::is_comment_in_ir;
use rllc_mir::{RegFlags, Source, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Ignored;
use super::listing::{Kind, Listing};
use super::writer::{Holes, Text, Writer};
use crate::rmir::diff::report::Aspect;

pub(crate) fn plain_lines(source: &Source) -> Listing<'_> {
    let mut writer = Writer::new(source, Ignored::default());
    for line in source.text().split_inclusive('\n') {
        writer.exactly(line);
        writer.end_field(0..0, Aspect::Code, RegFlags::empty());
        writer.end_line(
            (Kind::Fixed, Aspect::Code),
            line,
            line.trim_end_matches(['\r', '\n']),
            writer.offset(line),
        );
    }
    writer.listing
}

/// Metadata nodes are the listing's header, and may be renumbered. Comments are left out.
pub(crate) fn embedded_ir<'a>(source: &'a Source, ir: &'a str, ignored: Ignored) -> Listing<'a> {
    let mut writer = Writer::new(source, ignored);
    let lines = ir.lines().filter(|line| !is_comment_in_ir(line));
    let (mut nodes, mut code) = (Vec::new(), Vec::new());
    for line in lines.map(without_comment).filter(|line| !line.is_empty()) {
        match metadata_node(line) {
            Some((id, content)) => nodes.push((writer.declare(Entity::Metadata, id), id, content, line)),
            None => code.push(line),
        }
    }
    let debug_nodes = debug_nodes(nodes.iter().map(|&(_, id, content, _)| (id, content)).collect(), &code);
    for (name, id, content, line) in nodes {
        writer.mention(name, true);
        writer.end_field(0..1 + id.len(), Aspect::Code, RegFlags::empty());
        writer.comma_separated(Text::plain(line), content, Holes::NoRegisters);
        let aspect = if debug_nodes.contains(id) { Aspect::Debug } else { Aspect::Code };
        let head = content.split(['(', '{']).next().unwrap_or(content);
        writer.end_line((Kind::Header, aspect), head, line, writer.offset(line));
    }
    for line in code {
        writer.comma_separated(Text::plain(line), line, Holes::NoRegisters);
        let aspect = if is_debug_line(line) { Aspect::Debug } else { Aspect::Code };
        writer.end_line(
            (Kind::Fixed, aspect),
            line.split(' ').next().unwrap_or(line),
            line,
            writer.offset(line),
        );
    }
    writer.listing
}

impl Writer<'_, '_> {
    /// A field for each piece between the commas of a slice of a line.
    pub(super) fn comma_separated(&mut self, text: Text<'_, '_>, part: &str, holes: Holes) {
        for piece in split_outside_strings(part, ',').map(str::trim_ascii) {
            // A function's `!dbg !7` has no comma before it.
            let attachment = piece.rfind("!dbg !").filter(|&at| !piece[at..].contains('"')).and_then(|at| {
                Some(at..Span::within(piece, references(&piece[at..]).next()?.text).end as usize)
            });
            let Some(attachment) = attachment else {
                self.field(text, piece, holes, Aspect::Code);
                continue;
            };
            if attachment.len() < piece.len() {
                self.spell(text, &piece[..attachment.start], holes);
                self.spell(text, &piece[attachment.end..], holes);
                self.end_field(text.span(piece), Aspect::Code, RegFlags::empty());
            }
            self.field(text, &piece[attachment], holes, Aspect::Debug);
        }
    }
}

fn split_outside_strings(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut in_string = false;
    text.split(move |character| {
        in_string ^= character == '"';
        character == separator && !in_string
    })
}

fn without_comment(line: &str) -> &str {
    split_outside_strings(line, ';').next().unwrap_or(line).trim_ascii()
}

/// The number and the content of `!7 = …`.
fn metadata_node(line: &str) -> Option<(&str, &str)> {
    let (id, content) = line.strip_prefix('!')?.split_once('=')?;
    id.trim_ascii_end().parse::<u64>().ok().map(|_| (id.trim_ascii_end(), content.trim_ascii_start()))
}

fn is_debug_line(line: &str) -> bool {
    line.starts_with("#dbg_") || line.starts_with("!llvm.dbg.") || line.contains(" @llvm.dbg.")
}

/// The nodes of debug info, and the lists that nothing else leads to.
fn debug_nodes<'a>(contents: FxHashMap<&'a str, &'a str>, code: &[&'a str]) -> FxHashSet<&'a str> {
    let is_debug = |id: &str| {
        contents.get(id).is_some_and(|node| node.trim_start_matches("distinct ").starts_with("!DI"))
    };
    let children = |text: &'a str| {
        references(text).filter(|found| found.entity == Entity::Metadata).map(|found| found.id)
    };
    let lists_below = |mut pending: Vec<&'a str>| {
        let mut found = FxHashSet::default();
        while let Some(text) = pending.pop() {
            let lists = children(text).filter(|id| !is_debug(id) && found.insert(*id));
            pending.extend(lists.filter_map(|id| contents.get(id)));
        }
        found
    };
    let texts = |wanted: &dyn Fn(&str) -> bool| -> Vec<&'a str> {
        contents.iter().filter(|(id, _)| wanted(id)).map(|(_, node)| *node).collect()
    };
    let below_debug = lists_below(texts(&is_debug));
    let mut others = texts(&|id| !is_debug(id) && !below_debug.contains(id));
    others.extend(code.iter().filter(|line| !is_debug_line(line)));
    let below_others = lists_below(others);
    contents
        .keys()
        .copied()
        .filter(|id| is_debug(id) || (below_debug.contains(id) && !below_others.contains(id)))
        .collect()
}
