//! `frameInfo`, `fixedStack` and `stack`.

use super::Scope;
use super::scope::IrKind;
use crate::text::grammar::operand::{OperandSyntax, operand};
use crate::text::keys::VARIABLE_KEYS;
use crate::text::spelling;
use crate::text::yaml::{Fields, Node};
use crate::{
    BlockId, Diagnostic, FrameIndex, FrameInfo, SavePoint, StackId, StackObject, StackObjectKind,
    VariableInfo,
};

pub fn read(scope: &mut Scope<'_>, fields: &mut Fields<'_, '_>) -> Result<(), Diagnostic> {
    let info = fields.get("frameInfo");
    for (key, fixed) in [("fixedStack", true), ("stack", false)] {
        for item in fields.list(key)? {
            fields.nested(item, |fields| read_object(scope, fields, fixed))?;
        }
    }
    if let Some(node) = info {
        scope.function.frame.info = fields.nested(node, |fields| read_info(scope, fields))?;
    }
    let demanded = scope.function.ir().and_then(|ir| ir.attribute("alignstack")?.parse().ok());
    let frame = &mut scope.function.frame;
    let objects = || frame.objects.iter().chain(&frame.fixed_objects);
    let in_memory = objects().filter(|object| {
        matches!(
            object.stack_id,
            StackId::Default | StackId::ScalableVector | StackId::ScalablePredicateVector
        )
    });
    let alignment = in_memory
        .map(|object| object.alignment)
        .chain(demanded)
        .fold(frame.info.max_alignment.max(1), u64::max);
    frame.info.callee_saved_info_valid |= objects().any(|object| object.callee_saved.is_some());
    frame.info.max_alignment = alignment;
    Ok(())
}

fn read_info(scope: &mut Scope<'_>, fields: &mut Fields<'_, '_>) -> Result<FrameInfo, Diagnostic> {
    Ok(FrameInfo {
        frame_address_taken: fields.bool("isFrameAddressTaken", false)?,
        return_address_taken: fields.bool("isReturnAddressTaken", false)?,
        has_stack_map: fields.bool("hasStackMap", false)?,
        has_patch_point: fields.bool("hasPatchPoint", false)?,
        stack_size: fields.int("stackSize", 0)?,
        offset_adjustment: fields.int("offsetAdjustment", 0)?,
        max_alignment: fields.get("maxAlignment").map_or(Ok(1), Node::integer_alignment)?,
        adjusts_stack: fields.bool("adjustsStack", false)?,
        has_calls: fields.bool("hasCalls", false)?,
        stack_protector: fields
            .filled("stackProtector")
            .map(|node| stack_reference(scope, node))
            .transpose()?,
        function_context: fields
            .filled("functionContext")
            .map(|node| stack_reference(scope, node))
            .transpose()?,
        max_call_frame_size: Some(fields.int("maxCallFrameSize", u32::MAX)?).filter(|&size| size != u32::MAX),
        cv_bytes_of_callee_saved_registers: fields.int("cvBytesOfCalleeSavedRegisters", 0)?,
        has_opaque_sp_adjustment: fields.bool("hasOpaqueSPAdjustment", false)?,
        has_va_start: fields.bool("hasVAStart", false)?,
        has_must_tail_in_var_arg_func: fields.bool("hasMustTailInVarArgFunc", false)?,
        has_tail_call: fields.bool("hasTailCall", false)?,
        callee_saved_info_valid: fields.bool("isCalleeSavedInfoValid", false)?,
        local_frame_size: fields.int("localFrameSize", 0)?,
        save_points: save_points(scope, fields, "savePoint")?,
        restore_points: save_points(scope, fields, "restorePoint")?,
    })
}

fn stack_reference(scope: &mut Scope<'_>, node: &Node<'_>) -> Result<FrameIndex, Diagnostic> {
    scope.in_scalar(node, |scope, text| match operand(text) {
        Ok(("", OperandSyntax::Stack(object))) => scope.stack_object(object),
        _ => scope.fail(text, "expected a stack object, such as `%stack.0`"),
    })
}

pub fn block_reference(scope: &mut Scope<'_>, node: &Node<'_>) -> Result<BlockId, Diagnostic> {
    scope.in_scalar(node, |scope, text| match operand(text) {
        Ok(("", OperandSyntax::Block(block))) => scope.block(block),
        _ => scope.fail(text, "expected a block, such as `%bb.1`"),
    })
}

fn save_points(
    scope: &mut Scope<'_>,
    fields: &mut Fields<'_, '_>,
    key: &'static str,
) -> Result<Vec<SavePoint>, Diagnostic> {
    let mut points = Vec::new();
    for item in fields.list(key)? {
        points.push(fields.nested(item, |fields| {
            let block = block_reference(scope, fields.required("point")?)?;
            let registers = fields.list("registers")?.iter().map(|item| scope.header_reg(item));
            Ok(SavePoint { block, registers: registers.collect::<Result<_, _>>()? })
        })?);
    }
    Ok(points)
}

fn read_object(scope: &mut Scope<'_>, fields: &mut Fields<'_, '_>, fixed: bool) -> Result<(), Diagnostic> {
    let id = fields.required("id")?;
    let mut object = StackObject { written_id: id.int()?, ..StackObject::default() };
    if let Some(node) = if fixed { None } else { fields.filled("name") } {
        let name = spelling::quoted_if_needed(node.text()?.as_bytes());
        if !scope.function.ir().is_some_and(|ir| ir.is_alloca(&name)) {
            return Err(
                node.error(format!("the embedded IR has no `alloca` named `%{name}` in this function"))
            );
        }
        object.name = Some(scope.function.intern(node.text()?));
    }
    object.kind = fields.choice("type")?;
    object.offset = fields.int("offset", 0)?;
    object.size = match (fixed, object.kind) {
        (true, StackObjectKind::VariableSized) => {
            return Err(id.error("a fixed object cannot be variable-sized"));
        }
        (true, _) => fields.int("size", 0)?,
        (false, StackObjectKind::VariableSized) => 0,
        (false, _) => fields.required("size")?.int()?,
    };
    object.alignment = fields.alignment("alignment")?;
    object.stack_id = fields.choice("stack-id")?;
    object.aliased = object.kind != StackObjectKind::SpillSlot;
    if fixed && object.kind != StackObjectKind::SpillSlot {
        object.immutable = fields.bool("isImmutable", false)?;
        object.aliased = fields.bool("isAliased", false)?;
    }
    let saved = fields.filled("callee-saved-register").map(|node| scope.header_reg(node)).transpose()?;
    object.callee_saved = saved.zip(Some(fields.bool("callee-saved-restored", true)?));
    if !fixed {
        object.local_offset = fields.get("local-offset").map(Node::int).transpose()?;
        // LLC-QUIRK: llc takes a stack object of size 0 for a variable-sized one.
        if object.size == 0 && object.kind == StackObjectKind::Default {
            object.kind = StackObjectKind::VariableSized;
        }
        if scope.function.has_attribute("no-realign-stack") {
            object.alignment = object.alignment.min(scope.function.target().stack_alignment(&scope.function));
        }
    }
    object.variables = variable_info(scope, fields)?;

    let frame = &mut scope.function.frame;
    let (objects, ids) = if fixed {
        (&mut frame.fixed_objects, &mut scope.fixed_stack)
    } else {
        (&mut frame.objects, &mut scope.stack)
    };
    let position = objects.len() as i32;
    objects.push(object);
    match ids.insert(id.int()?, FrameIndex(if fixed { !position } else { position })) {
        None => Ok(()),
        Some(_) => Err(id.error("two stack objects have this id")),
    }
}

/// Each key may hold several nodes side by side, when variables share a place.
pub fn variable_info(scope: &mut Scope<'_>, fields: &mut Fields<'_, '_>) -> Result<VariableInfo, Diagnostic> {
    let mut read = |key, kind, node_kind: &str| {
        let Some(node) = fields.filled(key) else { return Ok(None) };
        scope.in_scalar(node, |scope, text| {
            let mut rest = text;
            while !rest.is_empty() {
                let (after, item) = crate::text::grammar::lexemes::metadata(rest)
                    .map_err(|error| scope.syntax_error(error.into()))?;
                scope.ir_name(kind, item)?;
                let defined = crate::llvm_ir::node_number(item)
                    .and_then(|number| scope.function.module().metadata(number));
                if defined.is_some_and(|node| !node.contains(node_kind)) {
                    return scope.fail(item, format!("`{item}` is not a `{node_kind}`"));
                }
                rest = after.trim_ascii_start();
            }
            Ok(Some(scope.function.intern(text)))
        })
    };
    let [variable, expression, location] = VARIABLE_KEYS;
    Ok(VariableInfo {
        variable: read(variable, IrKind::Metadata, "!DILocalVariable")?,
        expression: read(expression, IrKind::Metadata, "!DIExpression")?,
        location: read(location, IrKind::Location, "!DILocation")?,
    })
}
