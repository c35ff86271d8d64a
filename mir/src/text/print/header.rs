//! Printing a function's YAML keys.

use super::operand::{constraint_name, literal_text};
use super::patchwork::{self, Gaps};
use super::{PrintOptions, text_of};
use crate::text::dialect::keys::KeyPlan;
use crate::text::keys::{COMPUTED_PROPERTIES, PROPERTY_KEYS, VARIABLE_KEYS};
use crate::text::yaml::{RegisterRow, Writer};
use crate::{
    BlockId, FrameIndex, InstrId, MachineFunction, Name, SavePoint, StackObject, StackObjectKind,
    VariableInfo,
};

pub fn print(function: &MachineFunction, out: &mut String, gaps: Option<&mut Gaps>, options: PrintOptions) {
    let (header, out) =
        (&function.header, &mut Writer::new(out, options.simplify).following(key_plan(function)));
    out.field("name", function.name());
    out.field("alignment", header.alignment);
    for (key, property) in PROPERTY_KEYS {
        if COMPUTED_PROPERTIES.contains(property) {
            out.field(key, function.has(property));
        } else {
            out.optional(key, function.has(property), false);
        }
    }
    registers(function, out, gaps, options);
    out.list_of_flow_maps("liveins", &header.live_ins, |out, &(reg, copy)| {
        out.field("reg", function.reg_text(reg));
        out.optional(
            "virtual-reg",
            copy.map(|copy| function.reg_text(copy)).unwrap_or_default(),
            String::new(),
        );
    });
    if let Some(saved) = &header.callee_saved {
        out.flow_list("calleeSavedRegisters", saved.iter().map(|&reg| function.reg_text(reg)));
    }
    out.map("frameInfo", |out| frame_info(function, out));
    let frame = &function.frame;
    out.list_of_flow_maps("fixedStack", frame.fixed_objects.iter().rev().enumerate(), |out, (id, object)| {
        out.is_row(frame.fixed_objects.len() - 1 - id);
        stack_object(function, out, id, object, true);
    });
    out.list_of_flow_maps("stack", frame.objects.iter().enumerate(), |out, (id, object)| {
        stack_object(function, out, id, object, false)
    });
    out.list_of_flow_maps("entry_values", &header.entry_values, |out, entry| {
        out.field("entry-value-register", function.reg_text(entry.register));
        variable_info(function, out, entry.variables);
    });
    tables(function, out);
    out.carried_keys(None);
}

fn key_plan(function: &MachineFunction) -> Option<&KeyPlan> {
    function.carried()?.keys.as_ref()
}

fn text(function: &MachineFunction, name: Option<Name>) -> &str {
    name.map_or("", |name| function.text(name))
}

fn block_text(block: BlockId) -> String {
    format!("%bb.{}", block.0)
}

fn registers(
    function: &MachineFunction,
    out: &mut Writer<'_>,
    mut gaps: Option<&mut Gaps>,
    options: PrintOptions,
) {
    let simplify = options.simplify;
    let has_usual_keys = !simplify && key_plan(function).is_none();
    // The rows that are copied take the place of the first.
    let mut copied = function.rows_as_written().filter(|_| has_usual_keys && !options.anew);
    let regs = function.vregs().take(1).chain(function.vregs().skip(copied.map_or(1, |(_, count)| count)));
    let numbered = regs.map(|reg| (reg, function.vreg(reg))).filter(|(_, info)| info.name.is_none());
    out.dashed("registers", numbered, |out, (reg, info)| {
        if let Some((rows, _)) = copied.take() {
            return patchwork::copy(function.source(), rows, out.raw(), gaps.take());
        }
        let (mut digits, class) = (itoa::Buffer::new(), constraint_name(function, info.constraint));
        let id = digits.format(reg.0);
        if info.hint.is_none() && info.flags == 0 && RegisterRow::fits_one_line(id, class) && has_usual_keys {
            let row = out.raw();
            row.push_str(RegisterRow::START);
            row.push_str(id);
            row.push_str(RegisterRow::MIDDLE);
            row.push_str(class);
            return row.push_str(RegisterRow::END);
        }
        out.braces(None, |out| {
            out.is_row(reg.index());
            out.field("id", reg.0);
            out.field("class", class);
            out.optional(
                "preferred-register",
                info.hint.map(|hint| function.reg_text(hint)).unwrap_or_default(),
                String::new(),
            );
            if info.flags != 0 || !simplify {
                let names = function.target().vreg_flags().iter().enumerate();
                out.flow_list(
                    "flags",
                    names.filter(|(bit, _)| info.flags >> bit & 1 != 0).map(|(_, name)| *name),
                );
            }
        });
    });
}

fn frame_info(function: &MachineFunction, out: &mut Writer<'_>) {
    let info = &function.frame.info;
    let object = |index: Option<FrameIndex>| {
        text_of(function, |printer| {
            if let Some(index) = index {
                printer.frame_index(index);
            }
        })
    };
    out.optional("isFrameAddressTaken", info.frame_address_taken, false);
    out.optional("isReturnAddressTaken", info.return_address_taken, false);
    out.optional("hasStackMap", info.has_stack_map, false);
    out.optional("hasPatchPoint", info.has_patch_point, false);
    out.optional("stackSize", info.stack_size, 0);
    out.optional("offsetAdjustment", info.offset_adjustment, 0);
    out.field("maxAlignment", info.max_alignment);
    out.optional("adjustsStack", info.adjusts_stack, false);
    out.optional("hasCalls", info.has_calls, false);
    out.optional("stackProtector", object(info.stack_protector), String::new());
    out.optional("functionContext", object(info.function_context), String::new());
    out.optional("maxCallFrameSize", info.max_call_frame_size.unwrap_or(u32::MAX), u32::MAX);
    out.optional("cvBytesOfCalleeSavedRegisters", info.cv_bytes_of_callee_saved_registers, 0);
    out.optional("hasOpaqueSPAdjustment", info.has_opaque_sp_adjustment, false);
    out.optional("hasVAStart", info.has_va_start, false);
    out.optional("hasMustTailInVarArgFunc", info.has_must_tail_in_var_arg_func, false);
    out.optional("hasTailCall", info.has_tail_call, false);
    out.optional("isCalleeSavedInfoValid", info.callee_saved_info_valid, false);
    out.optional("localFrameSize", info.local_frame_size, 0);
    for (key, points) in [("savePoint", &info.save_points), ("restorePoint", &info.restore_points)] {
        if key_plan(function).is_some_and(|plan| !plan.has_point_lists()) {
            out.optional(
                key,
                points.first().map_or(String::new(), |point| block_text(point.block)),
                String::new(),
            );
        } else if !points.is_empty() {
            out.list_of_maps(key, points, |out, SavePoint { block, registers }| {
                out.field("point", block_text(*block));
                out.list("registers", registers.iter().map(|&reg| function.reg_text(reg)));
            });
        }
    }
}

fn stack_object(
    function: &MachineFunction,
    out: &mut Writer<'_>,
    id: usize,
    object: &StackObject,
    fixed: bool,
) {
    out.field("id", id);
    if !fixed {
        out.optional("name", text(function, object.name), "");
    }
    out.optional("type", object.kind.into(), "default");
    out.optional("offset", object.offset, 0);
    if fixed {
        out.optional("size", object.size, 0);
    } else if object.kind != StackObjectKind::VariableSized {
        out.field("size", object.size);
    }
    out.field("alignment", object.alignment);
    out.optional("stack-id", object.stack_id.into(), "default");
    if fixed && object.kind != StackObjectKind::SpillSlot {
        out.optional("isImmutable", object.immutable && !function.frame.info.has_tail_call, false);
        out.optional("isAliased", object.aliased, false);
    }
    let (saved, restored) = object
        .callee_saved
        .map_or((String::new(), true), |(reg, restored)| (function.reg_text(reg), restored));
    out.optional("callee-saved-register", saved, String::new());
    out.optional("callee-saved-restored", restored, true);
    if let Some(offset) = object.local_offset {
        out.field("local-offset", offset);
    }
    variable_info(function, out, object.variables);
}

fn variable_info(function: &MachineFunction, out: &mut Writer<'_>, info: VariableInfo) {
    for (key, name) in VARIABLE_KEYS.into_iter().zip([info.variable, info.expression, info.location]) {
        out.optional(key, text(function, name), "");
    }
}

/// The entries whose call has not been erased, each with the call's block and position, sorted by those, and
/// with its own position among the entries.
fn placed<'e, T>(
    function: &MachineFunction,
    entries: &'e [T],
    call: impl Fn(&T) -> InstrId,
) -> Vec<(u32, usize, (usize, &'e T))> {
    if entries.is_empty() {
        return Vec::new();
    }
    let mut positions = crate::IdMap::filled(function.instr_count(), None);
    for block in function.blocks() {
        for (offset, instr) in block.instrs().enumerate() {
            positions[instr.id()] = Some((block.id().0, offset));
        }
    }
    let mut placed: Vec<_> = entries
        .iter()
        .enumerate()
        .filter_map(|entry| positions[call(entry.1)].map(|(block, offset)| (block, offset, entry)))
        .collect();
    placed.sort_by_key(|&(block, offset, _)| (block, offset));
    placed
}

fn tables(function: &MachineFunction, out: &mut Writer<'_>) {
    let header = &function.header;
    out.list_of_flow_maps(
        "callSites",
        placed(function, &header.call_sites, |site| site.call),
        |out, (block, offset, (row, site))| {
            out.is_row(row);
            out.field("bb", block);
            out.field("offset", offset);
            out.list_of_flow_maps("fwdArgRegs", &site.arguments, |out, &(argument, reg)| {
                out.field("arg", argument);
                out.field("reg", function.reg_text(reg));
            });
            if !site.callee_type_ids.is_empty() {
                out.flow_list("calleeTypeIds", site.callee_type_ids.iter().copied());
            }
        },
    );
    out.list_of_flow_maps("debugValueSubstitutions", &header.substitutions, |out, entry| {
        let values = [entry.from.0, entry.from.1, entry.to.0, entry.to.1, entry.sub_reg];
        for (key, value) in ["srcinst", "srcop", "dstinst", "dstop", "subreg"].into_iter().zip(values) {
            out.field(key, value);
        }
    });
    out.list_of_maps("constants", header.constants.iter().enumerate(), |out, (id, constant)| {
        out.field("id", id);
        out.field("value", literal_text(function, constant.value));
        out.field("alignment", constant.alignment);
        out.optional("isTargetSpecific", constant.target_specific, false);
    });
    out.map("machineFunctionInfo", |out| {
        if let Some(info) = &function.info {
            info.write(function, out);
        }
    });
    if !header.jump_tables.tables.is_empty() {
        out.map("jumpTable", |out| {
            out.field("kind", <&str>::from(header.jump_tables.kind));
            out.list_of_maps("entries", header.jump_tables.tables.iter().enumerate(), |out, (id, blocks)| {
                out.field("id", id);
                out.flow_list("blocks", blocks.iter().copied().map(block_text));
            });
        });
    }
    if !header.metadata_nodes.is_empty() {
        out.list("machineMetadataNodes", header.metadata_nodes.iter().map(|&node| function.text(node)));
    }
    if !header.called_globals.is_empty() {
        out.list_of_maps(
            "calledGlobals",
            placed(function, &header.called_globals, |global| global.call),
            |out, (block, offset, (row, global))| {
                out.is_row(row);
                out.field("bb", block);
                out.field("offset", offset);
                out.field("callee", function.text(global.callee));
                out.field("flags", global.flags);
            },
        );
    }
}
