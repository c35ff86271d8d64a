//! Numbering blocks and virtual registers afresh, in the order of the text.

use rustc_hash::FxHashMap;

use super::{Edits, Entity, File, Function, StatementKind, references};
use crate::Span;
use crate::text::documents::{has_content, lines};
use crate::text::yaml::{Node, Value, integer};

/// The text with each function's blocks numbered in layout order, and its numbered virtual registers
/// in order of appearance. Named registers, comments and functions with a bad header or a YAML alias stay as they are.
pub fn renumber(text: &str) -> String {
    let mut edits = Edits::new(text);
    for function in File::parse(text).functions() {
        if let Ok(header) = function.header(text)
            && !has_alias(function)
        {
            renumber_function(function, &header, text, &mut edits);
        }
    }
    edits.apply()
}

/// What an alias repeats has no place of its own to edit.
fn has_alias(function: &Function<'_>) -> bool {
    let code = function.entries().flat_map(|entry| lines(entry.value)).filter(|line| has_content(line));
    code.flat_map(|line| line.split([' ', ',', '[', '{'])).any(|word| word.starts_with('*'))
}

fn renumber_function<'a>(function: &Function<'a>, header: &Node<'a>, file: &'a str, edits: &mut Edits<'a>) {
    let mut numbers: FxHashMap<(Entity, u64), usize> = FxHashMap::default();
    let (mut blocks, mut registers) = (0, 0);
    let mut rename = |entity, id: &str, old: Option<u64>| {
        let count = match entity {
            Entity::Block => &mut blocks,
            Entity::VirtReg => &mut registers,
            _ => return,
        };
        let Some(old) = old else { return };
        let new = *numbers.entry((entity, old)).or_insert_with(|| std::mem::replace(count, *count + 1));
        edits.replace(id, new.to_string());
    };
    for label in function.body.blocks().filter_map(|block| block.label) {
        rename(Entity::Block, label.number, label.number.parse().ok());
    }
    let code = function.body.statements.iter().filter(|statement| statement.kind != StatementKind::Comment);
    for reference in code.flat_map(|statement| references(statement.text)) {
        rename(reference.entity, reference.id, reference.id.parse().ok());
    }
    for (entity, span) in bare_numbers(header, file) {
        let id = file.get(span.range()).unwrap_or_default();
        rename(entity, id, integer(id).and_then(|old| old.try_into().ok()));
    }
    let values = function.entries().filter(|entry| entry.key != "name").flat_map(|entry| lines(entry.value));
    // YAML's double quotes are not MIR's: a reference may stand between them.
    for piece in values.filter(|line| has_content(line)).flat_map(|line| line.split('"')) {
        for reference in references(piece) {
            rename(reference.entity, reference.id, reference.id.parse().ok());
        }
    }
}

/// The places where a header gives a register or a block by its number alone.
fn bare_numbers(header: &Node<'_>, file: &str) -> Vec<(Entity, Span)> {
    let is = |node: &Node<'_>, name: &str| matches!(&node.value, Value::Scalar(text) if text == name);
    let mut found = Vec::new();
    let Value::Map(entries) = &header.value else { return found };
    for (key, list) in entries {
        let (entity, field) =
            if is(key, "registers") { (Entity::VirtReg, "id") } else { (Entity::Block, "bb") };
        match &list.value {
            Value::Registers(rows) => {
                found.extend(rows.iter().map(|row| (entity, Span::within(file, row.id))))
            }
            Value::List(rows) => {
                let fields = rows.iter().flat_map(|row| match &row.value {
                    Value::Map(fields) => fields.as_slice(),
                    _ => &[],
                });
                found.extend(fields.filter(|(key, _)| is(key, field)).map(|(_, value)| (entity, value.span)));
            }
            _ => {}
        }
    }
    found
}
