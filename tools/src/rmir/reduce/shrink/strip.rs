//! Removing debug info, and everything by which machine functions refer to the embedded IR.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use rllc_mir::syntax::{
    Edits, Entity, File, Function, Part, Role, Spelling, Statement, StatementKind, as_written, references,
    respell,
};
use rllc_mir::text::documents::offset_in;
use rllc_mir::text::grammar::OperandSyntax;
use rllc_mir::text::grammar::memory::{MEMORY_METADATA, MemSyntax, PointerSyntax, mem_operand};
use rllc_mir::text::grammar::operand::SymbolSyntax;

use super::{functions, ir};
use crate::input::run_lines::run_line_texts;
use crate::input::target_args::TargetArgs;

const DEBUG_KEYS: [&str; 4] =
    ["debugValueSubstitutions", "debugInstrRef", "entry_values", "tracksDebugUserValues"];
/// The header lists that refer to an instruction by its index, which counts debug instructions.
const COUNTING_KEYS: [&str; 2] = ["callSites", "calledGlobals"];
const DEBUG_ANNOTATIONS: [&str; 3] = ["debug-location", "debug-instr-number", "heap-alloc-marker"];

/// A field of a stack object that refers to the IR, and its value.
static STACK_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\b(name|(?:debug-info|di)-[a-z]+): *('(?:[^']|'')*'|"[^"]*"|[^,}\r\n]*[^,}\r\n ])"#)
        .expect("a valid expression")
});

/// What a file is stripped of. Each includes the ones before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    DebugInfo,
    IrBodies,
    Ir,
}

/// The file without debug instructions, locations and metadata.
pub(crate) fn without_debug_info(file: &File) -> String {
    let mut edits = stripped_functions(file, Loss::DebugInfo);
    ir::strip_debug_info(file.ir().unwrap_or_default(), &mut edits);
    ir::prune(&edits.apply())
}

/// The file with IR that has little but the target and the functions' signatures and attributes.
pub(crate) fn with_empty_ir(file: &File) -> String {
    let mut edits = stripped_functions(file, Loss::IrBodies);
    ir::strip_debug_info(file.ir().unwrap_or_default(), &mut edits);
    ir::empty_bodies(file.ir().unwrap_or_default(), &mut edits);
    ir::prune(&edits.apply())
}

/// The edits that remove a file's IR, and so its debug info. A RUN line takes over naming the target.
pub(crate) fn ir_removal<'a>(file: &File<'a>, target: &TargetArgs) -> Edits<'a> {
    let mut edits = stripped_functions(file, Loss::Ir);
    if file.ir().is_some() && target.mtriple.is_some() {
        name_the_target(file.text, &target.for_a_shell(), &mut edits);
    }
    functions::remove_ir(file, &mut edits);
    edits
}

/// Puts the flags in a new RUN line, or in the file's own if they left the target to the IR.
fn name_the_target(text: &str, flags: &str, edits: &mut Edits) {
    let commands: Vec<&str> = run_line_texts(text).collect();
    if commands.is_empty() {
        edits.replace(&text[..0], format!("# RUN: llc {flags} -run-pass=none %s -o -\n"));
    } else if !commands.iter().any(|command| command.contains("-mtriple") || command.contains("-march")) {
        let words = commands.iter().flat_map(|command| command.split_whitespace());
        for program in words.filter(|word| matches!(*word, "llc" | "rllc")) {
            edits.replace(program, format!("{program} {flags}"));
        }
    }
}

fn remove_entries(function: &Function, keys: &[&str], edits: &mut Edits) {
    for entry in function.entries().filter(|entry| keys.contains(&entry.key)) {
        edits.remove(entry.text);
    }
}

fn empty_stack_fields(function: &Function, goes: impl Fn(&str) -> bool, edits: &mut Edits) {
    for entry in function.entries().filter(|entry| matches!(entry.key, "stack" | "fixedStack")) {
        for field in STACK_FIELD.captures_iter(entry.value).filter(|field| goes(&field[1])) {
            let (_, [_, value]) = Captures::extract(&field);
            edits.replace(value, "''");
        }
    }
}

fn stripped_functions<'a>(file: &File<'a>, loss: Loss) -> Edits<'a> {
    let mut edits = Edits::new(file.text);
    for function in file.functions() {
        strip_header(function, loss, &mut edits);
        for statement in &function.body.statements {
            if statement.is_debug() {
                edits.remove_line(statement.text);
                continue;
            }
            respell(statement, &mut edits, |part| match part.role {
                Role::Annotation if DEBUG_ANNOTATIONS.iter().any(|key| part.text.starts_with(key)) => None,
                _ if loss == Loss::DebugInfo => as_written(part),
                _ => detached_part(statement, part, loss),
            });
        }
    }
    edits
}

fn strip_header<'a>(function: &Function<'a>, loss: Loss, edits: &mut Edits<'a>) {
    remove_entries(function, &DEBUG_KEYS, edits);
    if function.body.statements.iter().any(Statement::is_debug) {
        remove_entries(function, &COUNTING_KEYS, edits);
    }
    empty_stack_fields(function, |key| key != "name" || loss >= Loss::IrBodies, edits);
    if loss == Loss::DebugInfo {
        return;
    }
    remove_entries(function, &["calledGlobals", "machineMetadataNodes"], edits);
    for entry in function.entries().filter(|entry| !matches!(entry.key, "name" | "registers")) {
        for reference in entry.value.split('"').flat_map(references) {
            match reference.entity {
                Entity::Block | Entity::Stack => edits.replace(reference.text, unnamed(reference.text)),
                Entity::Global if entry.key == "constants" && loss == Loss::Ir => {
                    edits.replace(reference.text, "null")
                }
                _ => {}
            }
        }
    }
}

/// A part of a statement, without what refers to the IR.
fn detached_part<'a>(statement: &Statement<'a>, part: &Part<'a>, loss: Loss) -> Spelling<'a> {
    match (part.role, statement.kind) {
        (Role::Label, StatementKind::Label(block)) => Some(format!("bb.{}", block.number).into()),
        (Role::Attribute, _) if part.text.starts_with("%ir-block") => None,
        (Role::Attribute, _) if part.text.starts_with("ir-block-address-taken") => {
            let is_said = statement.text.contains("machine-block-address-taken");
            (!is_said).then_some("machine-block-address-taken".into())
        }
        (Role::Successor, _) => Some(unnamed(part.text).into()),
        (Role::Annotation, _) if references(part.text).next().is_some() => None,
        (Role::Operand, _) => detached_operand(part, loss),
        (Role::MemOperand, _) => Some(detached_access(part.text).into()),
        _ => as_written(part),
    }
}

/// `%bb.3` for `%bb.3.loop`, and the same for a stack object.
fn unnamed(reference: &str) -> &str {
    reference.match_indices('.').nth(1).map_or(reference, |(second, _)| &reference[..second])
}

/// With no IR at all, a global becomes the external symbol of the same name.
fn detached_operand<'a>(part: &Part<'a>, loss: Loss) -> Spelling<'a> {
    let mut edits = Edits::new(part.text);
    match part.operand() {
        Some(OperandSyntax::Metadata(_)) => return None,
        Some(OperandSyntax::Block(_) | OperandSyntax::Stack(_)) => {
            for reference in references(part.text) {
                edits.replace(reference.text, unnamed(reference.text));
            }
        }
        Some(OperandSyntax::Symbol(SymbolSyntax::Global(name), _)) if loss == Loss::Ir => {
            edits.replace(&part.text[offset_in(part.text, name) - 1..][..1], "&");
        }
        Some(OperandSyntax::Symbol(SymbolSyntax::BlockAddress { function, block }, _)) => {
            let (start, end) = (part.text.find("blockaddress")?, part.text.rfind(')')?);
            edits.replace(
                &part.text[start..=end],
                format!("&\"{}.{}\"", function.trim_matches('"'), block.trim_matches('"')),
            );
        }
        _ => return as_written(part),
    }
    Some(edits.apply().into())
}

/// A MachineMemOperand without its IR pointer and metadata. Its size, alignment and address space stay.
fn detached_access(text: &str) -> String {
    let (mut access, mut edits) = (MemSyntax::default(), Edits::new(text));
    if mem_operand(text, &mut access).is_err() {
        return text.to_owned();
    }
    let end_of = |part: &str| offset_in(text, part) + part.len();
    // From the last `start` before a value to the value's end.
    let through = |start: &str, value: &str| {
        &text[text[..offset_in(text, value)].rfind(start).unwrap_or(end_of(value))..end_of(value)]
    };
    for (key, node) in MEMORY_METADATA.iter().zip(access.metadata) {
        if let Some(node) = node {
            edits.remove(through(",", &text[offset_in(text, through(key, node))..end_of(node)]));
        }
    }
    match access.pointer {
        Some(PointerSyntax::Local(name) | PointerSyntax::Global(name) | PointerSyntax::Constant(name)) => {
            let before = &text[..offset_in(text, name)];
            let start =
                ["from", "into", "on"].iter().filter_map(|word| before.rfind(&format!("{word} "))).max();
            let end = text[end_of(name)..].find([',', ')']).map(|length| end_of(name) + length);
            edits.remove(
                start.zip(end).map_or("", |(start, end)| &text[before[..start].trim_end().len()..end]),
            );
            // The alignment of the base says nothing once the offset from it is gone.
            if let Some(value) = access.base_align {
                edits.remove(through(",", value));
            }
        }
        Some(PointerSyntax::CallEntry(name)) => edits.replace(&name[..1], "&"),
        Some(PointerSyntax::Stack(_)) => {
            for found in references(text).filter(|found| found.entity == Entity::Stack) {
                edits.replace(found.text, unnamed(found.text));
            }
        }
        _ => {}
    }
    edits.apply()
}

#[cfg(test)]
#[rstest::rstest]
#[case("(load (s32) from %ir.p + 4, basealign 8, !tbaa !3)", "(load (s32))")]
#[case(
    "(volatile store (s8) into @\"a, b\", align 2, addrspace 3)",
    "(volatile store (s8), align 2, addrspace 3)"
)]
#[case("(load store seq_cst (s64) on `ptr getelementptr (i8, ptr @g, i64 8)`)", "(load store seq_cst (s64))")]
#[case("(load (s32) from %stack.0.x + 4, !alias.scope !1, !noalias !2)", "(load (s32) from %stack.0 + 4)")]
#[case("(load (s64) from call-entry @f)", "(load (s64) from call-entry &f)")]
#[case("(load (s64) from got)", "(load (s64) from got)")]
fn a_memory_operand_loses_only_what_needs_the_ir(#[case] text: &str, #[case] expected: &str) {
    assert_eq!(detached_access(text), expected);
}
