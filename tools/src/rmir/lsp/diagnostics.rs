//! Keeping a file's target and diagnostics up to date, with no more reading than an edit calls for.

use std::sync::Arc;

use lsp_types::{DiagnosticSeverity, Range};
use rayon::prelude::*;
use rllc_mir::llvm_ir::Module;
use rllc_mir::syntax::Function;
use rllc_mir::text::documents::check_line_ends;
use rllc_mir::{Diagnostic, MirFile, Severity, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::open_file::{OpenFile, changed_lines, ir_function_at, module_without_ir};
use super::piece::{Content, Piece};
use crate::Streams;
use crate::input::MAX_ERRORS;
use crate::input::run_lines::run_line_texts;
use crate::input::target_args::{TargetArgs, TargetClues};
use crate::output::message::ErrorFormat;
use crate::output::render::clipped;

/// More than these would only slow the editor.
const MOST_PUBLISHED: usize = 1000;

/// Reads what has changed, and gives the parameters of `publishDiagnostics`.
pub(super) fn refresh(file: &mut OpenFile, flags: &TargetArgs) -> Value {
    file.around.allows_unknown = flags.allow_unknown;
    refresh_ir(file);
    refresh_names(file);
    let notices = refresh_target(file, flags);
    let unread =
        Vec::from_iter((0..file.pieces.len()).filter(|&index| file.pieces[index].diagnostics.is_none()));
    // One edit of one function is not worth waking other threads for.
    let found: Vec<Vec<Diagnostic>> =
        unread.par_iter().with_min_len(2).map(|&index| diagnose(file, index)).collect();
    for (index, diagnostics) in unread.into_iter().zip(found) {
        file.pieces[index].diagnostics = Some(diagnostics);
    }
    json!({ "uri": file.uri, "version": file.version, "diagnostics": published(file, &notices) })
}

fn read_again(file: &mut OpenFile, is_affected: &dyn Fn(&Piece) -> bool) {
    for piece in &mut file.pieces {
        if piece.content == Content::Function && is_affected(piece) {
            piece.diagnostics = None;
        }
    }
}

fn refresh_ir(file: &mut OpenFile) {
    let old = file.around.module.clone();
    let new = match file.ir_index().map(|index| &file.pieces[index]) {
        Some(piece) if Arc::ptr_eq(&piece.source, old.source()) => return,
        Some(piece) => Arc::new(Module::new(piece.source.clone(), Some(piece.document))),
        None if old.span().is_none() => return,
        None => module_without_ir(),
    };
    match only_changed_function(&old, &new) {
        Some(name) => read_again(file, &|piece| {
            piece.name() == Some(&name)
                || memchr::memmem::find(piece.text().as_bytes(), b"blockaddress").is_some()
        }),
        None => read_again(file, &|_| true),
    }
    file.around.module = new;
}

/// The name of a function, if the two differ only inside its body. Then nothing but a `blockaddress` can tell the
/// difference from another function.
fn only_changed_function(old: &Module, new: &Module) -> Option<String> {
    let (old_text, new_text) = (old.source().text(), new.source().text());
    let (changed, _) = changed_lines(old_text, new_text);
    let (before, after) = (ir_function_at(old, changed.start)?, ir_function_at(new, changed.start)?);
    let (old_span, new_span) = (before.span(), after.span());
    let opens_body = |line: &&str| line.trim_ascii_end().ends_with('{');
    let body_start = Span::within(old_text, old.source().slice(old_span).lines().find(opens_body)?).end;
    let is_inside = body_start < changed.start
        && changed.end <= old_span.end
        && old_span.start == new_span.start
        && old_text.len() - old_span.end as usize == new_text.len() - new_span.end as usize;
    is_inside.then(|| after.machine_name().into_owned())
}

/// Without IR the functions' names are the globals, and unnamed functions pair with the IR's by their order.
fn refresh_names(file: &mut OpenFile) {
    let has_new_unnamed =
        file.pieces.iter().any(|piece| piece.diagnostics.is_none() && piece.name() == Some(""));
    let unnamed = file.pieces.iter().filter(|piece| piece.name() == Some("")).count();
    if has_new_unnamed || unnamed != file.unnamed_count {
        file.unnamed_count = unnamed;
        read_again(file, &|piece| piece.name() == Some(""));
    }
    let names: FxHashSet<String> = file.pieces.iter().filter_map(Piece::name).map(str::to_owned).collect();
    if names != *file.around.names {
        file.around.names = Arc::new(names);
        if file.around.module.span().is_none() {
            read_again(file, &|piece| piece.text().contains('@'));
        }
    }
}

/// Chooses the target as `rllc` does, and gives what `rllc` would say about that.
fn refresh_target(file: &mut OpenFile, flags: &TargetArgs) -> Vec<String> {
    let functions = file.pieces.iter().filter(|piece| piece.content == Content::Function);
    let clues = TargetClues {
        file_name: "the file",
        ir_triple: file.around.module.triple(),
        run_lines: file.pieces.iter().find(|piece| piece.has_run_line).map_or("", Piece::text),
        documents: functions.map(|piece| piece.slice(piece.document)).collect(),
    };
    let (mut no_input, mut no_output, mut said) = (std::io::empty(), std::io::sink(), Vec::new());
    let mut streams = Streams::new(&mut no_input, &mut no_output, &mut said);
    streams.error_format = ErrorFormat::Json;
    let chosen = flags.resolve_by(&clues, &mut streams).inspect_err(|failure| streams.show_failure(failure));
    let target = chosen.ok().map(|subtargets| {
        let (words, base) = (flags.for_clues(&clues).words(), subtargets.base());
        let choice = format!("{words:?} {} {:p}", base.triple().as_str(), subtargets.facts());
        (subtargets, choice)
    });
    if target.as_ref().map(|(_, choice)| choice) != file.target.as_ref().map(|(_, choice)| choice) {
        file.target = target;
        read_again(file, &|_| true);
    }
    let mut notices = Vec::new();
    for line in String::from_utf8_lossy(&said).lines() {
        let message: Value = serde_json::from_str(line).unwrap_or_default();
        let consequence = if message["severity"] == "error" {
            "\nwithout a target, only the syntax is checked"
        } else {
            ""
        };
        notices.push([message["message"].as_str().unwrap_or_default(), consequence].concat());
    }
    notices
}

fn diagnose(file: &OpenFile, index: usize) -> Vec<Diagnostic> {
    let piece = &file.pieces[index];
    if piece.content != Content::Function {
        return Vec::from_iter(check_line_ends(piece.text()).err());
    }
    let Some(mut reading) = file.read(index) else { return syntax_errors(piece) };
    if let Some(function) = reading.function.filter(|_| reading.is_whole) {
        reading.diagnostics.extend(rllc_passes::verify(&function).err().unwrap_or_default());
    }
    reading.diagnostics
}

fn syntax_errors(piece: &Piece) -> Vec<Diagnostic> {
    if let Err(error) = MirFile::new(piece.source.clone()) {
        return vec![error];
    }
    let function = Function::parse(piece.slice(piece.document));
    function
        .header(piece.text())
        .err()
        .into_iter()
        .chain(function.body_errors(piece.text()))
        .take(MAX_ERRORS)
        .collect()
}

/// The pieces' own diagnostics, and those that are about the file as a whole.
fn published(file: &OpenFile, notices: &[String]) -> Vec<Value> {
    let mut all = Vec::new();
    for notice in notices {
        all.push(plain(place_of_target(file), DiagnosticSeverity::WARNING, notice));
    }
    let (mut first_with_name, ir_index) = (FxHashMap::default(), file.ir_index());
    for (index, piece) in file.pieces.iter().enumerate() {
        if piece.content == Content::Ir && Some(index) != ir_index {
            let cause = "only the first document of a file may hold LLVM IR";
            all.push(plain(piece.range(piece.span(piece.line(0))), DiagnosticSeverity::ERROR, cause));
        }
        if let Some((name, span)) = piece.name.as_ref().filter(|(name, _)| !name.is_empty()) {
            let (first, first_span) = *first_with_name.entry(name).or_insert((index, *span));
            if first != index {
                let mut error = converted(
                    file,
                    index,
                    &Diagnostic::error(*span, format!("there are two functions named `{name}`")),
                );
                error["relatedInformation"] = json!([related(file, first, first_span, "the first")]);
                all.push(error);
            }
        }
        for diagnostic in piece.diagnostics.iter().flatten() {
            if all.len() >= MOST_PUBLISHED {
                let cause = format!("there are more errors from here on; only {MOST_PUBLISHED} are shown");
                all.push(plain(piece.range(diagnostic.span), DiagnosticSeverity::ERROR, &cause));
                return all;
            }
            all.push(converted(file, index, diagnostic));
        }
    }
    all
}

/// The line that names the target, or else the first.
fn place_of_target(file: &OpenFile) -> Range {
    if let Some((index, triple)) = file.ir_index().zip(file.around.module.triple()) {
        return file.pieces[index].range(file.pieces[index].span(triple));
    }
    let piece = file.pieces.iter().find(|piece| piece.has_run_line).unwrap_or(&file.pieces[0]);
    piece.range(piece.span(run_line_texts(piece.text()).next().unwrap_or(piece.line(0))))
}

pub(super) fn converted(file: &OpenFile, index: usize, diagnostic: &Diagnostic) -> Value {
    let is_warning = diagnostic.severity == Severity::Warning;
    let severity = if is_warning { DiagnosticSeverity::WARNING } else { DiagnosticSeverity::ERROR };
    let mut message = clipped(&diagnostic.message);
    if let Some(help) = &diagnostic.help {
        message.extend(["\n", help]);
    }
    let mut value = plain(file.pieces[index].range(diagnostic.span), severity, &message);
    if !diagnostic.related.is_empty() {
        value["relatedInformation"] =
            diagnostic.related.iter().map(|(span, note)| related(file, index, *span, note)).collect();
    }
    value
}

fn related(file: &OpenFile, index: usize, span: Span, note: &str) -> Value {
    json!({ "location": file.location(index, span), "message": note })
}

fn plain(range: Range, severity: DiagnosticSeverity, message: &str) -> Value {
    json!({ "range": range, "severity": severity, "source": "rmir", "message": message })
}
