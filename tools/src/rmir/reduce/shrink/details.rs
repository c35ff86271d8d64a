//! The small things that can be cut one by one: header entries, comments, operands and flags.

use rllc_mir::syntax::{Edits, Entry, File, Role, Statement, StatementKind, as_written, respell};
use rllc_mir::text::documents::offset_in;
use rllc_mir::text::grammar::memory::MEMORY_FLAGS;
use rustc_hash::FxHashSet;

use crate::input::run_lines::has_run_line;

/// The register flags that can be dropped without changing what an instruction does.
const OPTIONAL_REGISTER_FLAGS: [&str; 4] = ["killed", "dead", "renamable", "early-clobber"];

/// The file without some slices of it, and without the lines that this empties.
pub(crate) fn remove_slices(text: &str, slices: &[&str]) -> String {
    let mut edits = Edits::new(text);
    remove_from(&mut edits, slices.iter().copied());
    edits.apply()
}

pub(crate) fn remove_from<'a>(edits: &mut Edits, slices: impl Iterator<Item = &'a str>) {
    for slice in slices {
        if slice.ends_with('\n') { edits.remove(slice) } else { edits.remove_line(slice) }
    }
}

/// Without `tracksRegLiveness`, no verifier would notice that a later cut takes a needed definition.
fn entries<'t, 'a>(file: &'t File<'a>) -> impl Iterator<Item = &'t Entry<'a>> {
    let stays =
        |entry: &Entry| entry.key == "name" || entry.key == "tracksRegLiveness" && entry.scalar() != "false";
    file.functions().flat_map(|function| function.entries()).filter(move |entry| !stays(entry))
}

pub(crate) fn header_entries<'a>(file: &File<'a>) -> Vec<&'a str> {
    entries(file).map(|entry| entry.text).collect()
}

/// The header entries but for the tables that operands refer to by number.
pub(crate) fn header_settings<'a>(file: &File<'a>) -> impl Iterator<Item = &'a str> {
    let is_table = |entry: &Entry| {
        matches!(entry.key, "stack" | "fixedStack" | "constants" | "jumpTable") && entry.value.trim() != "[]"
    };
    entries(file).filter(move |entry| !is_table(entry)).map(|entry| entry.text)
}

/// The keys and list items one level down, and the keys below those keys.
pub(crate) fn nested_header_entries<'a>(file: &File<'a>) -> Vec<&'a str> {
    let below = |entry: &Entry<'a>| entry.entries().into_iter().map(|inner| inner.text).chain(entry.items());
    let nested = entries(file).flat_map(|entry| {
        below(entry).chain(entry.entries().into_iter().flat_map(move |inner| below(&inner)))
    });
    nested.collect()
}

/// Comments and blank lines. RUN lines stay, since they say how the file is used.
pub(crate) fn comments<'a>(file: &File<'a>) -> Vec<&'a str> {
    let lines = file.text.split_inclusive('\n');
    let mut found: Vec<&str> =
        lines.filter(|line| line.trim_start().chars().next().is_none_or(|c| "#;".contains(c))).collect();
    let after_code = statements(file).filter(|s| s.kind == StatementKind::Comment && !s.gap.contains('\n'));
    found.extend(after_code.map(|s| &file.text[offset_in(file.text, s.gap)..][..s.gap.len() + s.text.len()]));
    found.retain(|comment| !has_run_line(comment));
    found
}

fn statements<'t, 'a>(file: &'t File<'a>) -> impl Iterator<Item = &'t Statement<'a>> {
    file.functions().flat_map(|function| &function.body.statements)
}

/// Whole lines of successors and live-ins.
pub(crate) fn block_lists<'a>(file: &File<'a>) -> Vec<&'a str> {
    let lists =
        statements(file).filter(|s| matches!(s.kind, StatementKind::Successors | StatementKind::LiveIns));
    lists.map(|statement| statement.text).collect()
}

/// The parts that a statement can do without: MachineMemOperands, MI flags, annotations, attributes,
/// live-ins, weights and implicit operands.
pub(crate) fn optional_parts<'a>(file: &File<'a>) -> Vec<&'a str> {
    let parts = statements(file).flat_map(|statement| &statement.parts).filter(|part| match part.role {
        Role::Operand => part.text.starts_with("implicit"),
        role => matches!(
            role,
            Role::MemOperand | Role::Flag | Role::Annotation | Role::Attribute | Role::LiveIn | Role::Weight
        ),
    });
    parts.map(|part| part.text).collect()
}

/// The last operand of each instruction, in case its opcode takes any number.
pub(crate) fn last_operands<'a>(file: &File<'a>) -> Vec<&'a str> {
    let last = |statement: &Statement<'a>| {
        statement
            .parts_with(Role::Operand)
            .filter(|part| !part.text.starts_with("implicit"))
            .last()
            .map(|part| part.text)
    };
    statements(file).filter_map(last).collect()
}

pub(crate) fn remove_parts(file: &File, parts: &[&str]) -> String {
    let doomed: FxHashSet<usize> = parts.iter().map(|part| offset_in(file.text, part)).collect();
    let mut edits = Edits::new(file.text);
    for statement in statements(file) {
        respell(statement, &mut edits, |part| {
            as_written(part).filter(|_| !doomed.contains(&offset_in(file.text, part.text)))
        });
    }
    edits.apply()
}

/// The optional flags of registers and memory operands, each with the blank after it.
pub(crate) fn flag_words<'a>(file: &File<'a>) -> Vec<&'a str> {
    let parts = statements(file).flat_map(|statement| &statement.parts);
    let words = parts
        .filter(|part| part.role != Role::Text)
        .flat_map(|part| part.text.trim_start_matches('(').split_inclusive(' '));
    let is_flag = |word: &str| {
        OPTIONAL_REGISTER_FLAGS.contains(&word) || MEMORY_FLAGS.iter().any(|(flag, _)| *flag == word)
    };
    words.filter(|word| word.strip_suffix(' ').is_some_and(is_flag)).collect()
}
