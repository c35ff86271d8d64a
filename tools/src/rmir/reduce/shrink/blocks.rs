//! Removing blocks and edges, and mending the branches, successor lists and PHIs around them.
//!
//! No target is asked what a branch is: it is an instruction with a block for an operand, and the
//! last of several in a block is taken to be unconditional.

use rllc_mir::syntax::{
    Block, Edits, Entity, File, Function, Part, Role, Statement, StatementKind, references,
};
use rllc_mir::text::documents::offset_in;
use rustc_hash::{FxHashMap, FxHashSet};

use super::instructions::{self, Cut, Mending};

/// A block, as its function's position and its own number.
pub(crate) type BlockName<'a> = (usize, &'a str);
/// A block and the number of one of its successors.
pub(crate) type Edge<'a> = (BlockName<'a>, &'a str);

fn labelled<'t, 'a>(function: &'t Function<'a>) -> impl Iterator<Item = (&'a str, Block<'t, 'a>)> {
    function.body.blocks().filter_map(|block| Some((block.label?.number, block)))
}

/// The number of the block that an operand or a successor names.
fn target<'a>(part: &Part<'a>) -> Option<&'a str> {
    let found =
        references(part.text).next().filter(|_| matches!(part.role, Role::Operand | Role::Successor))?;
    (found.entity == Entity::Block).then_some(found.id)
}

fn branches<'t, 'a>(block: Block<'t, 'a>) -> Vec<(&'t Statement<'a>, &'t Part<'a>)> {
    let instructions =
        block.statements.iter().filter(|statement| statement.opcode().is_some() && !statement.is_phi());
    instructions
        .filter_map(|statement| {
            Some((statement, statement.parts.iter().find(|part| target(part).is_some())?))
        })
        .collect()
}

/// The numbers of the blocks that a block lists or branches to, each once.
fn successors<'a>(block: Block<'_, 'a>) -> Vec<&'a str> {
    let all = block.listed_successors().into_iter().flatten().chain(block.branch_targets());
    let mut seen = FxHashSet::default();
    all.map(|to| to.number).filter(|to| seen.insert(*to)).collect()
}

pub(crate) fn list<'a>(file: &File<'a>) -> Vec<BlockName<'a>> {
    let functions = file.functions().enumerate();
    functions.flat_map(|(at, function)| labelled(function).map(move |(number, _)| (at, number))).collect()
}

pub(crate) fn edges<'a>(file: &File<'a>) -> Vec<Edge<'a>> {
    let blocks = file
        .functions()
        .enumerate()
        .flat_map(|(at, function)| labelled(function).map(move |block| (at, block)));
    blocks
        .flat_map(|(at, (from, block))| successors(block).into_iter().map(move |to| ((at, from), to)))
        .collect()
}

/// The blocks that no listed successor or branch leads to from the entry.
pub(crate) fn unreachable<'a>(file: &File<'a>) -> Vec<BlockName<'a>> {
    let mut found = Vec::new();
    for (at, function) in file.functions().enumerate() {
        let mut unseen: FxHashMap<&str, Block> = labelled(function).collect();
        let mut work = Vec::from_iter(labelled(function).next().map(|(entry, _)| entry));
        while let Some(number) = work.pop() {
            work.extend(unseen.remove(number).into_iter().flat_map(successors));
        }
        found.extend(unseen.into_keys().map(|number| (at, number)));
    }
    found
}

/// The file without some blocks and edges, unless that would leave a function with no block.
pub(crate) fn remove(file: &File, blocks: &[BlockName], edges: &[Edge], mending: Mending) -> Option<String> {
    let (blocks, edges): (FxHashSet<_>, FxHashSet<_>) = (blocks.iter().collect(), edges.iter().collect());
    let (mut edits, place) = (Edits::new(file.text), |text| offset_in(file.text, text));
    for (at, function) in file.functions().enumerate() {
        let is_gone = |block| blocks.contains(&(at, block));
        let (mut cut, mut lost_edges) = (Cut::new(mending), FxHashSet::default());
        for (from, block) in labelled(function) {
            if is_gone(from) {
                cut.statements.extend(block.statements.iter().map(|statement| place(statement.text)));
                continue;
            }
            let is_cut = |to| is_gone(to) || edges.contains(&((at, from), to));
            lost_edges.extend(cut_exits(file.text, block, is_cut, &mut cut).into_iter().map(|to| (from, to)));
        }
        for (to, block) in labelled(function) {
            let is_lost = |from| is_gone(from) || lost_edges.contains(&(from, to));
            for phi in block.statements.iter().filter(|s| s.is_phi()) {
                cut_inputs(file.text, phi, is_lost, &mut cut);
            }
        }
        if labelled(function).any(|(number, _)| is_gone(number)) {
            let (survivor, _) = labelled(function).find(|(number, _)| !is_gone(number))?;
            redirect_header(function, |block| is_gone(block).then_some(survivor), &mut edits);
        }
        instructions::apply(file.text, function, &cut, &mut edits);
    }
    Some(edits.apply())
}

/// Removes a block's edges that `is_cut` selects, and any that cannot stay without those. Returns all.
fn cut_exits<'a>(
    text: &str,
    block: Block<'_, 'a>,
    is_cut: impl Fn(&'a str) -> bool,
    cut: &mut Cut,
) -> Vec<&'a str> {
    let (branches, mut lost) = (branches(block), successors(block));
    let goes = |part: &Part<'a>| target(part).is_some_and(&is_cut);
    let is_branched_to = |to| branches.iter().any(|(_, part)| target(part) == Some(to));
    // A conditional branch needs somewhere to fall to.
    let loses_all = !branches.is_empty() && lost.iter().any(|&to| is_cut(to) && !is_branched_to(to));
    lost.retain(|&to| loses_all || is_cut(to));
    let mut doomed: Vec<&Statement> =
        branches.iter().filter(|(_, to)| loses_all || goes(to)).map(|(s, _)| *s).collect();
    if let [.., (conditional, kept), (_, last)] = branches[..]
        && !loses_all
        && goes(last)
        && !goes(kept)
    {
        cut.parts.insert(offset_in(text, last.text), Some(kept.text.to_owned()));
        doomed.pop();
        doomed.push(conditional);
    }
    cut.statements.extend(doomed.iter().map(|statement| offset_in(text, statement.text)));
    if !lost.is_empty() {
        let listed =
            block.statements.iter().filter(|s| s.kind == StatementKind::Successors).flat_map(|s| &s.parts);
        let dropped = listed.filter(|part| {
            part.role == Role::Weight || goes(part) || (loses_all && part.role == Role::Successor)
        });
        cut.parts.extend(dropped.map(|part| (offset_in(text, part.text), None)));
    }
    lost
}

fn cut_inputs<'a>(text: &str, phi: &Statement<'a>, is_lost: impl Fn(&'a str) -> bool, cut: &mut Cut) {
    let operands: Vec<&Part> = phi.parts_with(Role::Operand).collect();
    let lost: Vec<_> =
        operands.chunks_exact(2).filter(|pair| target(pair[1]).is_some_and(&is_lost)).flatten().collect();
    if !lost.is_empty() && lost.len() == operands.len() {
        cut.statements.insert(offset_in(text, phi.text));
    }
    cut.parts.extend(lost.iter().map(|part| (offset_in(text, part.text), None)));
}

/// Points jump tables and the like at other blocks.
fn redirect_header<'a>(
    function: &Function<'a>,
    heir: impl Fn(&'a str) -> Option<&'a str>,
    edits: &mut Edits<'a>,
) {
    let found = function.entries().flat_map(|entry| entry.value.split('"')).flat_map(references);
    for reference in found.filter(|reference| reference.entity == Entity::Block) {
        if let Some(heir) = heir(reference.id) {
            edits.replace(reference.text, format!("%bb.{heir}"));
        }
    }
}

/// Joins each of the chosen blocks that has one predecessor to it, where it is that one's only
/// successor, or else skips it, if it only leads on to one other block.
pub(crate) fn shortcut(file: &File, chosen: &[BlockName]) -> String {
    let (mut edits, chosen) = (Edits::new(file.text), chosen.iter().collect::<FxHashSet<_>>());
    for (at, function) in file.functions().enumerate() {
        let blocks: FxHashMap<&str, Block> = labelled(function).collect();
        let mut predecessors: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for (from, block) in labelled(function) {
            for to in successors(block) {
                predecessors.entry(to).or_default().push(from);
            }
        }
        // A block that names no successor may fall into the next.
        for ((from, block), (to, _)) in labelled(function).zip(labelled(function).skip(1)) {
            if successors(block).is_empty() {
                predecessors.entry(to).or_insert(vec![from]);
            }
        }
        // The replacements for a removed block: one for PHIs, and one for all other references.
        let mut heirs: FxHashMap<&str, (&str, &str)> = FxHashMap::default();
        let mut touched = FxHashSet::default();
        let mut cut = Cut::new(Mending::Rewire);
        for (number, block) in labelled(function).filter(|(number, _)| chosen.contains(&(at, *number))) {
            let (from, exits) = (predecessors.get(number).map_or(&[][..], Vec::as_slice), successors(block));
            let neighbours = || from.iter().chain(&exits).copied();
            if neighbours().any(|other| other == number || touched.contains(other))
                || touched.contains(number)
            {
                continue;
            }
            let only_leads_on =
                block.statements.iter().filter(|s| s.opcode().is_some()).count() == branches(block).len();
            match (from, &exits[..]) {
                (&[from], _) if successors(blocks[from]).len() <= 1 => {
                    join(file.text, blocks[from], block, &mut cut, &mut edits);
                    heirs.insert(number, (from, from));
                }
                (&[from, ..], &[to]) if only_leads_on => drop(heirs.insert(number, (from, to))),
                _ => continue,
            }
            cut.statements
                .extend(block.statements.iter().map(|statement| offset_in(file.text, statement.text)));
            touched.extend(neighbours().chain([number]));
        }
        for statement in &function.body.statements {
            let place = offset_in(file.text, statement.text);
            if cut.statements.contains(&place) {
                edits.remove_line(statement.text);
            }
            for (part, (in_phi, elsewhere)) in
                statement.parts.iter().filter_map(|part| Some((part, heirs.get(target(part)?)?)))
            {
                edits.replace(
                    part.text,
                    format!("%bb.{}", if statement.is_phi() { in_phi } else { elsewhere }),
                );
            }
        }
        redirect_header(function, |block| heirs.get(block).map(|(_, heir)| *heir), &mut edits);
    }
    edits.apply()
}

/// Appends a block's successors and instructions to its predecessor, in place of that one's own exits.
fn join<'a>(
    text: &'a str,
    first: Block<'_, 'a>,
    second: Block<'_, 'a>,
    cut: &mut Cut,
    edits: &mut Edits<'a>,
) {
    let is_successors = |statement: &&Statement| statement.kind == StatementKind::Successors;
    let old_exits =
        first.statements.iter().filter(is_successors).chain(branches(first).into_iter().map(|(s, _)| s));
    cut.statements.extend(old_exits.map(|statement| offset_in(text, statement.text)));
    let next_line = |statement: &Statement| {
        let end = offset_in(text, statement.text) + statement.text.len();
        let start = text[end..].find('\n').map_or(text.len(), |length| end + length + 1);
        &text[start..start]
    };
    let (Some(label), Some(last)) = (first.statements.first(), first.statements.last()) else { return };
    let indent = " ".repeat(
        text[..offset_in(text, label.text)].bytes().rev().take_while(|&byte| byte == b' ').count() + 2,
    );
    // Without a list, the reader would guess one.
    let empty = first.statements.iter().find(is_successors).map(|_| "successors:");
    if let Some(list) = second.statements.iter().find(is_successors).map(|statement| statement.text).or(empty)
    {
        edits.replace(next_line(label), format!("{indent}{list}\n"));
    }
    for statement in
        second.statements.iter().skip(1).filter(|s| !is_successors(s) && s.kind != StatementKind::LiveIns)
    {
        let line = match &statement.parts[..] {
            [result, _, value, _] if statement.is_phi() => {
                format!("{indent}{} = COPY {}\n", result.text, value.text)
            }
            _ => format!("{indent}{}\n", statement.text),
        };
        edits.replace(next_line(last), line);
    }
}
