//! Reading one function against its target: every name is resolved, or is an error.

mod body;
mod cfi;
mod frame;
mod header;
mod memory;
mod operands;
mod properties;
mod registers;
mod scope;

use scope::Scope;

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
    let mut errors = Vec::new();
    let function = header.fields(|fields| {
        let mut scope = Scope::new(file, declare(file, fields, text, subtargets)?, text.whole.len());
        let outcome = read_parts(&mut scope, fields, text);
        errors = scope.errors;
        outcome.map(|()| scope.function)
    });
    match function {
        Ok(function) if errors.is_empty() => return Ok(function),
        Ok(_) => {}
        Err(error) => errors.push(error),
    }
    errors.sort_by_key(|error| error.span.start);
    Err(errors)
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
    Ok(function)
}

/// Reads the header and the body. Later parts refer to earlier ones, which fixes their order. An error after
/// which reading can go on is recorded in the scope instead of returned.
fn read_parts<'a>(
    scope: &mut Scope<'a>,
    fields: &mut Fields<'a, 'a>,
    text: &FunctionText<'a>,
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
    body::declare_blocks(scope, &lines);
    frame::read(scope, fields)?;
    let calls = header::read(scope, fields)?;
    enter_body(scope);
    body::read(scope, &lines);
    let info = fields.get("machineFunctionInfo");
    if !scope.errors.is_empty() {
        return Ok(());
    }
    header::read_calls(scope, calls)?;
    registers::check_classes(scope);
    properties::compute(&mut scope.function, &stated)?;
    let (function, target) = (&scope.function, scope.function.target());
    scope.function.info = match info {
        Some(node) => node.fields(|fields| target.read_function_info(function, Some(fields)))?,
        None => target.read_function_info(function, None)?,
    };
    target.after_reading(&mut scope.function);
    Ok(())
}

/// `span`, or `fallback` if the text was a copy and so has no position in the file.
fn or_span(span: Span, fallback: Span) -> Span {
    if span == Span::default() { fallback } else { span }
}
