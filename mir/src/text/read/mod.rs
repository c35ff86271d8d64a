//! Reading one function against its target: every name is resolved, or is an error.

pub(super) mod alone;
mod annotations;
mod blocks;
mod body;
mod carried_keys;
mod cfi;
mod direct;
mod frame;
mod header;
mod memory;
mod opaque;
mod operands;
mod properties;
mod registers;
mod respelled;
mod scope;
mod unknown;

use scope::Scope;

use super::dialect::REFERENCE;
use super::dialect::keys::{KeyPlan, older_release, translate};
use super::documents::FunctionText;
use super::yaml::{Fields, Node, read_header};
use super::{MirFile, SubtargetSource};
use crate::{Diagnostic, MachineFunction, Span};

/// Reading a function gives up after this many errors.
const MAX_ERRORS: usize = 20;

/// Errors are rare and large, so the hot paths box them.
type Read<T> = Result<T, Box<Diagnostic>>;

pub(super) fn read_function<'a>(
    file: &'a MirFile,
    text: &FunctionText<'a>,
    subtargets: &dyn SubtargetSource,
) -> Result<MachineFunction, Vec<Diagnostic>> {
    let header = read_header(file.source().text(), text).map_err(|error| vec![error])?;
    match read_with_header(file, text, header, &[], subtargets) {
        (Some(function), errors) if errors.is_empty() => Ok(function),
        (_, errors) => Err(errors),
    }
}

/// Gives the errors, and what could be read in spite of them. One that lies in `ignored` is not recorded.
fn read_with_header<'a>(
    file: &'a MirFile,
    text: &FunctionText<'a>,
    mut header: Node<'a>,
    ignored: &'a [Span],
    subtargets: &dyn SubtargetSource,
) -> (Option<MachineFunction>, Vec<Diagnostic>) {
    let own_release = older_release(&header);
    let release = own_release.max(file.older_release());
    let mut keys = release.map(|release| KeyPlan::for_header(&header, release));
    if own_release.is_some() {
        translate(&mut header);
    }
    let mut scope = None;
    let outcome = header.fields_and_rest(|fields| {
        let scope =
            scope.insert(Scope::new(file, declare(file, fields, text, subtargets)?, text.whole.len()));
        scope.is_older_release = release.is_some() && scope.facts.other_llvm().is_none();
        scope.ignored = ignored;
        read_parts(scope, fields, text)
    });
    let Some(mut scope) = scope else { return (None, outcome.err().into_iter().collect()) };
    match outcome {
        Ok(((), unknown)) if unknown.is_empty() => {}
        Ok(((), unknown)) => {
            let plan = keys.get_or_insert_with(|| KeyPlan::for_header(&header, REFERENCE));
            plan.carried = carried_keys::collect(&mut scope, &header, &unknown);
        }
        Err(error) => scope.errors.push(error),
    }
    if !scope.errors.is_empty() {
        scope.errors.sort_by_key(|error| error.span.start);
        return (Some(scope.function), scope.errors);
    }
    if scope.facts.other_llvm().is_some() {
        keys.get_or_insert_with(|| KeyPlan::for_header(&header, REFERENCE)).follow(scope.facts);
    }
    if keys.is_some() {
        scope.function.carried_mut().keys = keys;
    }
    (Some(scope.function), Vec::new())
}

fn declare(
    file: &MirFile,
    fields: &mut Fields<'_, '_>,
    text: &FunctionText<'_>,
    subtargets: &dyn SubtargetSource,
) -> Result<MachineFunction, Diagnostic> {
    let node = fields.required("name")?;
    let (name, module) = (node.text()?, file.module());
    let id = match name {
        "" => file.unnamed_function(Span::within(file.source().text(), text.whole)),
        _ => module.find_function(name),
    };
    if id.is_none() && module.span().is_some() {
        if name.is_empty() {
            let error = node.error("cannot tell which function of the embedded IR this unnamed one is");
            return Err(error.with_help("give each unnamed definition one document, in the order of the IR"));
        }
        let error = node.error(format!("the embedded IR has no function `{name}`"));
        return Err(error.with_nearest(name, module.functions().map(|function| function.name())));
    }
    let subtarget = subtargets.for_function(id.map(|id| module.function(id)));
    let mut function = MachineFunction::for_ir(name.to_owned(), id, subtarget, module);
    function.span = node.span;
    function.own_source = file.own_source();
    Ok(function)
}

/// Reads the header and the body. Later parts refer to earlier ones, which fixes their order. An error after
/// which reading can go on is recorded in the scope instead of returned.
fn read_parts(
    scope: &mut Scope<'_>,
    fields: &mut Fields<'_, '_>,
    text: &FunctionText<'_>,
) -> Result<(), Diagnostic> {
    let in_header = fields.filled("body");
    if let Some(body) = in_header.filter(|_| !text.key.is_empty()) {
        return Err(body.error("the key `body` is given twice"));
    }
    let body = in_header.map_or(Ok(text.body), Node::text)?;
    // A quoted or folded body is a copy with no positions in the file, so its errors point at its start.
    let enter_body = |scope: &mut Scope<'_>| {
        if let Some(node) = in_header {
            scope.scalar_span = node.span;
        }
    };
    scope.function.reserve_for_text(body.len());
    scope.function.header.alignment = fields.alignment("alignment")?;
    let stated = properties::read(&mut scope.function, fields)?;
    registers::read(scope, fields)?;
    let lines = body::lines(body);
    enter_body(scope);
    blocks::declare(scope, &lines);
    frame::read(scope, fields)?;
    let calls = header::read(scope, fields)?;
    enter_body(scope);
    body::read(scope, body, &lines);
    let info = fields.get("machineFunctionInfo");
    if !scope.errors.is_empty() {
        return Ok(());
    }
    header::read_calls(scope, fields, calls)?;
    registers::check_classes(scope);
    properties::compute(&mut scope.function, &stated)?;
    let (function, target) = (&scope.function, scope.function.target());
    scope.function.info = match info {
        Some(node) => fields.nested(node, |fields| target.read_function_info(function, Some(fields)))?,
        None => target.read_function_info(function, None)?,
    };
    target.after_reading(&mut scope.function);
    Ok(())
}

/// `span`, or `fallback` if the text was a copy and so has no position in the file.
fn or_span(span: Span, fallback: Span) -> Span {
    if span == Span::default() { fallback } else { span }
}
