//! The header's tables: constants, jump tables, metadata, call sites and debug substitutions.

use rustc_hash::FxHashMap;

use super::Scope;
use super::frame::{block_reference, variable_info};
use super::scope::IrKind;
use crate::text::grammar::operand::{OperandSyntax, operand};
use crate::text::spelling;
use crate::text::yaml::{Fields, Node};
use crate::{BlockId, CallSite, CalledGlobal, Constant, Diagnostic, EntryValue, InstrId, Name, Substitution};

/// The lists that point at instructions, and so wait for the body.
pub struct Calls<'n, 'a> {
    sites: &'n [Node<'a>],
    globals: &'n [Node<'a>],
}

pub fn read<'n, 'a>(scope: &mut Scope<'_>, fields: &mut Fields<'n, 'a>) -> Result<Calls<'n, 'a>, Diagnostic> {
    for item in fields.list("entry_values")? {
        let entry = fields.nested(item, |fields| {
            let register = scope.header_reg(fields.required("entry-value-register")?)?;
            Ok(EntryValue { register, variables: variable_info(scope, fields)? })
        })?;
        scope.function.header.entry_values.push(entry);
    }
    let sites = fields.list("callSites")?;
    for item in fields.list("debugValueSubstitutions")? {
        scope.function.header.substitutions.push(fields.nested(item, |fields| {
            let mut int = |key| fields.required(key)?.int();
            Ok(Substitution {
                from: (int("srcinst")?, int("srcop")?),
                to: (int("dstinst")?, int("dstop")?),
                sub_reg: int("subreg")?,
            })
        })?);
    }
    let mut pooled = FxHashMap::default();
    for item in fields.list("constants")? {
        fields.nested(item, |fields| read_constant(scope, fields, &mut pooled))?;
    }
    if let Some(node) = fields.get("jumpTable").filter(|node| !node.is_null()) {
        fields.nested(node, |fields| read_jump_tables(scope, fields))?;
    }
    for node in fields.list("machineMetadataNodes")? {
        let text = node.text()?;
        let number = text.split_once('=').and_then(|(name, _)| crate::llvm_ir::node_number(name.trim()));
        let number =
            number.ok_or_else(|| node.error("expected the definition of a node, such as `!9 = !{}`"))?;
        if scope.machine_metadata.insert(number, ()).is_some() {
            return Err(node.error(format!("the metadata `!{number}` is defined twice")));
        }
        let name = scope.function.intern(text);
        scope.function.header.metadata_nodes.push(name);
    }
    Ok(Calls { sites, globals: fields.list("calledGlobals")? })
}

/// Equal constants share an entry, with the larger alignment.
fn read_constant(
    scope: &mut Scope<'_>,
    fields: &mut Fields<'_, '_>,
    pooled: &mut FxHashMap<Name, u32>,
) -> Result<(), Diagnostic> {
    let (id, node) = (fields.required("id")?, fields.required("value")?);
    let value = scope.in_scalar(node, |scope, text| match operand(text.trim_ascii()) {
        Ok(("", OperandSyntax::Typed(ty, value)))
            if value.contains(|c: char| c.is_ascii_digit() || "+-".contains(c)) =>
        {
            Ok(scope.typed_constant(ty, value)?.1)
        }
        _ => Ok(scope.function.intern(text.trim_ascii())),
    })?;
    let stated = fields.get("alignment").map(Node::alignment).transpose()?;
    let target_specific = fields.bool("isTargetSpecific", false)?;
    let preferred = || scope.function.module().preferred_alignment(scope.function.text(value));
    let alignment =
        stated.or_else(preferred).ok_or_else(|| node.error("expected a type and a constant of LLVM IR"))?;
    let constants = &mut scope.function.header.constants;
    let index = *pooled.entry(value).or_insert_with(|| {
        constants.push(Constant { value, alignment, target_specific });
        constants.len() as u32 - 1
    });
    constants[index as usize].alignment = constants[index as usize].alignment.max(alignment);
    scope.constants.insert(id.int()?, index).map_or(Ok(()), |_| Err(id.error("two constants have this id")))
}

fn read_jump_tables(scope: &mut Scope<'_>, fields: &mut Fields<'_, '_>) -> Result<(), Diagnostic> {
    scope.function.header.jump_tables.kind = fields.required("kind")?.choice()?;
    for item in fields.list("entries")? {
        fields.nested(item, |fields| {
            let id = fields.required("id")?;
            let blocks = fields
                .list("blocks")?
                .iter()
                .map(|node| block_reference(scope, node))
                .collect::<Result<_, _>>()?;
            let tables = &mut scope.function.header.jump_tables.tables;
            tables.push(blocks);
            let earlier = scope.jump_tables.insert(id.int()?, tables.len() as u32 - 1);
            earlier.map_or(Ok(()), |_| Err(id.error("two jump tables have this id")))
        })?;
    }
    Ok(())
}

pub fn read_calls<'n, 'a>(
    scope: &mut Scope<'_>,
    fields: &mut Fields<'n, 'a>,
    calls: Calls<'n, 'a>,
) -> Result<(), Diagnostic> {
    for item in calls.sites {
        let site = fields.nested(item, |fields| {
            let call = call_at(scope, fields)?;
            let mut arguments = Vec::new();
            for item in fields.list("fwdArgRegs")? {
                arguments.push(fields.nested(item, |fields| {
                    Ok((fields.required("arg")?.int()?, scope.header_reg(fields.required("reg")?)?))
                })?);
            }
            let callee_type_ids =
                fields.list("calleeTypeIds")?.iter().map(Node::int).collect::<Result<_, _>>()?;
            Ok(CallSite { call, arguments, callee_type_ids })
        })?;
        scope.function.header.call_sites.push(site);
    }
    for item in calls.globals {
        let global = fields.nested(item, |fields| {
            let (call, node) = (call_at(scope, fields)?, fields.required("callee")?);
            scope.in_scalar(node, |scope, name| {
                scope.ir_name(IrKind::Global, &spelling::quoted_if_needed(name.as_bytes()))
            })?;
            Ok(CalledGlobal {
                call,
                callee: scope.function.intern(node.text()?),
                flags: fields.required("flags")?.int()?,
            })
        })?;
        scope.function.header.called_globals.push(global);
    }
    Ok(())
}

/// The call at `bb` and `offset`. Instructions have just been read, so a block's ids are consecutive.
fn call_at(scope: &Scope<'_>, fields: &mut Fields<'_, '_>) -> Result<InstrId, Diagnostic> {
    let (block, offset, function) = (fields.required("bb")?, fields.required("offset")?, &scope.function);
    let id = Some(BlockId(block.int()?)).filter(|id| id.index() < function.block_count());
    let block = function.block(id.ok_or_else(|| block.error("the function has no block at this position"))?);
    let position: u32 = offset.int()?;
    let ids = block.first().zip(block.last()).map(|(first, last)| first.id().0..=last.id().0);
    let instr = ids.and_then(|mut ids| ids.nth(position as usize)).map(|id| function.instr(InstrId(id)));
    match instr {
        Some(call) if call.is_call() => Ok(call.id()),
        Some(other) => Err(offset
            .error("the instruction at this position is not a call")
            .with_related(other.span(), "it is this one")),
        None => Err(offset.error("the block has no instruction at this position")),
    }
}
