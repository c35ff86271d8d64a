//! What is known of the word under the cursor.

use lsp_types::MarkupKind;
use rllc_mir::analysis::{BlockFrequencies, Cycles, DominatorTree};
use rllc_mir::facts::TargetFacts;
use rllc_mir::subtarget::Subtarget;
use rllc_mir::syntax::Entity;
use rllc_mir::{BlockId, Instr, MachineFunction, PhysReg, Probability, RegClassId, Span};
use serde_json::{Value, json};

use super::mentions::{Mention, Role};
use super::navigation::{Placed, definitions, gather, mentions_at};
use super::open_file::Cursor;
use super::tokens::{Kind, Line, Token};
use crate::input::as_written::block_number;
use crate::input::target_args::TargetArgs;
use crate::output::render::{clipped, printable};
use crate::rmir::mem;
use crate::rmir::opcode::{Rows, describer};
use crate::support::streams::quietly;

/// A longer list is cut short.
const MOST_ITEMS: usize = 16;

pub(super) fn hover(cursor: Cursor<'_>, flags: &TargetArgs) -> Value {
    let found = match mentions_at(cursor).first() {
        Some(mention) => Some((mention.span, of_mention(cursor, mention))),
        None => token_at(cursor)
            .and_then(|token| Some((cursor.piece.span(token.text), of_token(cursor, token, flags)?))),
    };
    let Some((span, Rows { text })) = found else { return Value::Null };
    let (kind, value) = if cursor.file.editor.shows_markdown {
        // No run of backticks in the user's text may close the block.
        let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        (MarkupKind::Markdown, format!("{fence}text\n{text}{fence}"))
    } else {
        (MarkupKind::PlainText, text)
    };
    json!({ "contents": { "kind": kind, "value": value }, "range": cursor.piece.range(span) })
}

fn token_at(cursor: Cursor<'_>) -> Option<Token<'_>> {
    let line =
        cursor.piece.is_in_body(cursor.offset).then(|| Line::scan(cursor.piece.line_at(cursor.offset)))?;
    line.tokens.into_iter().rfind(|token| cursor.touches(cursor.piece.span(token.text)))
}

fn of_token(cursor: Cursor<'_>, token: Token<'_>, flags: &TargetArgs) -> Option<Rows> {
    let subtarget = cursor.file.subtarget(cursor.index)?;
    let facts = subtarget.facts();
    let read = || cursor.file.read(cursor.index);
    match token.kind {
        Kind::Opcode => {
            let opcode = facts.find_opcode(token.id)?;
            let function = read()?.function;
            let instr = function.as_ref().and_then(|function| instr_at(function, cursor));
            let describer = quietly(|streams| describer(flags, subtarget, streams));
            let mut rows = describer.rows(opcode, instr);
            if let Some(instr) = instr {
                // The assembly printer calls a block by its position, which may not be its number in the text.
                let is_renumbered = |id: BlockId| block_number(instr.function().block(id)) != id.0;
                let syntax = describer
                    .syntax
                    .filter(|_| !instr.operands().iter().filter_map(|it| it.block()).any(is_renumbered));
                let printed = syntax.and_then(|syntax| syntax.print(instr, syntax.usual_variant()));
                rows.add("here", &printable(&printed.unwrap_or_default()));
                rows.add("access", &printable(&mem::describe(instr).unwrap_or_default()));
            }
            Some(rows)
        }
        Kind::PhysReg => {
            let reg = facts.find_reg(token.id)?;
            let mut rows = of_phys_reg(&subtarget, reg, token.text);
            let reading = read()?;
            if let Some(function) = reading.function.filter(|_| reading.is_whole) {
                rows.add("reserved", if function.is_reserved(reg) { "yes" } else { "" });
                let user = instr_at(&function, cursor).filter(|_| !token.is_definition);
                rows.add("definition", &user.map(|user| last_write(cursor, user, reg)).unwrap_or_default());
            }
            Some(rows)
        }
        Kind::Class => {
            let Some(class) = facts.find_class(token.id) else {
                return facts
                    .find_bank(token.id)
                    .map(|_| Rows::new(&format!("{}, a register bank", token.id)));
            };
            let mut rows = Rows::new(&class_title(&subtarget, class));
            rows.add(
                "registers",
                &list(facts.class_members(class).iter().map(|&reg| reg_name(facts, reg)).collect()),
            );
            rows.add("parts", &parts_of_class(facts, class));
            Some(rows)
        }
        Kind::SubRegIndex => {
            let index = facts.find_sub_reg_index(token.id)?;
            let mut rows = Rows::new(&format!("{}, a sub-register index", token.id));
            if let Some((offset, size @ 1..)) = facts.sub_reg_offset(index).zip(facts.sub_reg_size(index)) {
                rows.add("bits", &format!("{offset} to {}", offset + size - 1));
            }
            rows.add("lane mask", &format!("{:#018x}", facts.sub_reg_lane_mask(index).0));
            Some(rows)
        }
        _ => None,
    }
}

fn instr_at<'f>(function: &'f MachineFunction, cursor: Cursor<'_>) -> Option<Instr<'f>> {
    function.instrs().find(|instr| cursor.touches(instr.span()))
}

fn of_phys_reg(subtarget: &Subtarget, reg: PhysReg, written: &str) -> Rows {
    let (facts, mut rows) = (subtarget.facts(), Rows::new(written));
    rows.add(
        "class",
        &facts.minimal_class(reg).map(|class| class_title(subtarget, class)).unwrap_or_default(),
    );
    let parts = facts.indexed_sub_regs(reg).filter(|&(_, part)| !facts.reg_is_artificial(part));
    let parts =
        parts.map(|(index, part)| format!("{} ({})", reg_name(facts, part), facts.sub_reg_index_name(index)));
    rows.add("parts", &list(parts.collect()));
    rows.add("part of", &list(facts.super_regs(reg).map(|outer| reg_name(facts, outer)).collect()));
    rows
}

/// Looks only at the instruction's own block.
fn last_write(cursor: Cursor<'_>, user: Instr<'_>, reg: PhysReg) -> String {
    match std::iter::successors(user.prev(), |instr| instr.prev()).find(|instr| instr.modifies_reg(reg)) {
        Some(writer) => quoted_line(cursor, cursor.index, writer.span()),
        None if user.block().is_live_in(reg) => "live into this block".to_owned(),
        None => "none earlier in this block".to_owned(),
    }
}

fn of_mention(cursor: Cursor<'_>, mention: &Mention<'_>) -> Rows {
    let all = gather(cursor, mention);
    let mut rows = Rows::new(&printable(&clipped(cursor.piece.slice(mention.span))));
    match mention.entity {
        Entity::VirtReg => add_register_facts(cursor, &all, &mut rows),
        Entity::Block => _ = add_block_facts(cursor, &all, &mut rows),
        _ => {}
    }
    let lines =
        definitions(&all).into_iter().map(|(index, mention)| quoted_line(cursor, *index, mention.span));
    let lines = Vec::from_iter(lines.take(MOST_ITEMS)).join("\n");
    rows.add("definition", if lines.is_empty() { "none found" } else { &lines });
    if mention.entity == Entity::VirtReg {
        let is_use = |(_, it): &&Placed<'_>| it.role == Role::Use && cursor.piece.is_in_body(it.span.start);
        rows.add("uses", &all.iter().filter(is_use).count().to_string());
    }
    rows
}

fn add_register_facts(cursor: Cursor<'_>, all: &[Placed<'_>], rows: &mut Rows) {
    let written =
        all.iter().find_map(|(_, mention)| mention.class).filter(|&class| class != "_").unwrap_or_default();
    let subtarget = cursor.file.subtarget(cursor.index);
    match subtarget.as_ref().map(|subtarget| (subtarget, subtarget.facts().find_class(written))) {
        Some((subtarget, Some(class))) => {
            rows.add("class", &class_title(subtarget, class));
            rows.add("parts", &parts_of_class(subtarget.facts(), class));
        }
        Some((subtarget, None)) if subtarget.facts().find_bank(written).is_some() => {
            rows.add("bank", written)
        }
        _ => rows.add("class", &printable(written)),
    }
    rows.add("type", all.iter().find_map(|(_, mention)| mention.ty).unwrap_or_default());
}

fn add_block_facts(cursor: Cursor<'_>, all: &[Placed<'_>], rows: &mut Rows) -> Option<()> {
    let (_, label) = definitions(all).into_iter().next()?;
    let reading = cursor.file.read(cursor.index)?;
    let function = reading.function?;
    let block = function.blocks().find(|block| block.span().start == label.span.start)?;
    let name = |id: BlockId| format!("bb.{}", block_number(function.block(id)));
    let or_none = |items: Vec<String>| if items.is_empty() { "none".to_owned() } else { list(items) };
    rows.add("predecessors", &or_none(block.predecessors().iter().map(|&id| name(id)).collect()));
    if !reading.is_whole {
        rows.add("", "the function has errors, so edges may be missing");
        return None;
    }
    let share = |probability: Probability| f64::from(probability.0) * 100.0 / f64::from(Probability::ONE.0);
    let edges = block.successors().iter().zip(block.probabilities());
    rows.add(
        "successors",
        &or_none(edges.map(|(&id, &odds)| format!("{} ({:.1}%)", name(id), share(odds))).collect()),
    );
    let cycles = Cycles::new(&function);
    let cycle = cycles.cycle_of(block.id()).map(|cycle| {
        let kind = if cycles.is_reducible(cycle) { "" } else { ", irreducible" };
        format!("header {}, depth {}{kind}", name(cycles.header(cycle)), cycles.depth(cycle))
    });
    rows.add("loop", cycle.as_deref().unwrap_or("none"));
    let frequencies = BlockFrequencies::of_function(&function, &DominatorTree::new(&function));
    let frequency = match frequencies.of(block.id()) {
        0 => "unreachable".to_owned(),
        own => {
            let ratio = own as f64 / frequencies.of(function.entry()?.id()) as f64;
            let digits = if ratio < 0.01 { format!("{ratio:.2e}") } else { format!("{ratio:.2}") };
            format!("{}{digits} times the entry's", if frequencies.is_rough() { "roughly " } else { "" })
        }
    };
    rows.add("frequency", &frequency);
    Some(())
}

fn quoted_line(cursor: Cursor<'_>, index: usize, span: Span) -> String {
    let piece = &cursor.file.pieces[index];
    format!(
        "line {}: {}",
        piece.position(span.start).line + 1,
        printable(&clipped(piece.line_at(span.start).trim()))
    )
}

fn class_title(subtarget: &Subtarget, class: RegClassId) -> String {
    format!("{}, {} bits", subtarget.facts().class_name(class), subtarget.class_size_bits(class))
}

/// The sub-register indices that every register of a class has.
fn parts_of_class(facts: &TargetFacts, class: RegClassId) -> String {
    let indices =
        facts.sub_reg_indices().filter(|&index| facts.subclass_with_sub_reg(class, index) == Some(class));
    list(indices.map(|index| facts.sub_reg_index_name(index).to_owned()).collect())
}

fn reg_name(facts: &TargetFacts, reg: PhysReg) -> String {
    format!("${}", facts.reg_name(reg))
}

fn list(items: Vec<String>) -> String {
    match items.split_at_checked(MOST_ITEMS) {
        Some((shown, rest)) if !rest.is_empty() => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => items.join(", "),
    }
}
