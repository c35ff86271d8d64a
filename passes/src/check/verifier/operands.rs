//! Operands against what the opcode declares: count, kinds, classes, ties and implicit registers.

use rllc_mir::facts::{OpcodeFlags, OperandDesc, generic};
use rllc_mir::{
    Diagnostic, Instr, InstrFault, LiteralKind, Operand, PhysReg, Properties, RegClassId, RegConstraint,
    RegOperand, SubRegIdx, SymbolKind, VReg,
};

use super::{Checked, require_at, written};

/// The diagnostic for a fault, with what the opcode takes if the fault is not in one operand's class.
pub(super) fn explain(instr: Instr<'_>, fault: InstrFault) -> Diagnostic {
    let span = fault.operand.map_or(instr.span(), |index| instr.operand_span(index));
    let (facts, opcode) = (instr.facts(), instr.opcode());
    let declared = facts.operands(opcode).iter().enumerate().map(|(index, desc)| {
        let kind = match (instr.operand_class(index), desc.generic_type_index(), desc.operand_type()) {
            (Some(class), ..) => facts.class_name(class).to_owned(),
            (_, Some(type_index), _) => format!("type{type_index}"),
            (.., OperandDesc::PC_RELATIVE) => "label".to_owned(),
            (.., OperandDesc::UNKNOWN) => "any".to_owned(),
            _ => "immediate".to_owned(),
        };
        let tie = desc.tied_to().map(|def| format!(" (tied to {def})")).unwrap_or_default();
        format!("{}{kind}{tie}", if index < instr.desc().num_defs() { "def " } else { "" })
    });
    let more = instr.opcode_flags().contains(OpcodeFlags::VARIADIC).then(|| "...".to_owned());
    let defs =
        facts.implicit_defs(opcode).iter().map(|&reg| format!("implicit-def ${}", facts.reg_name(reg)));
    let uses = facts.implicit_uses(opcode).iter().map(|&reg| format!("implicit ${}", facts.reg_name(reg)));
    let all: Vec<String> = declared.chain(more).chain(defs).chain(uses).collect();
    let list = if all.is_empty() { "no operand".to_owned() } else { all.join(", ") };
    let mut help = format!("`{}` takes {list}", instr.name());
    if instr.function().is_of_older_release() && facts.other_llvm().is_none() {
        help += "\nthat is so in LLVM 22, and this file is older; give its LLVM's tables with --facts";
    }
    Diagnostic::error(span, fault.message).with_help(help)
}

#[inline]
pub(super) fn check(instr: Instr<'_>) -> Checked {
    let (declared, operands) = (instr.facts().operands(instr.opcode()), instr.operands());
    if operands.len() < declared.len() {
        return too_few(instr);
    }
    let variadic = instr.opcode_flags().contains(OpcodeFlags::VARIADIC);
    // A patch point has its result only if the callee returns one.
    let has_result =
        instr.opcode() != generic::PATCHPOINT || operands.first().is_some_and(|first| first.reg().is_some());
    let defs = if has_result { instr.desc().num_defs() } else { 0 };
    // Releases narrow the classes of operands, so only an older one's own facts can judge its code.
    let lacks_facts = instr.function().is_of_older_release() && instr.facts().other_llvm().is_none();
    let subtarget = instr.subtarget();
    for (index, (operand, desc)) in operands.iter().zip(declared).enumerate() {
        if index < defs {
            check_def(instr, index, operand, desc)?;
        } else if !variadic || index + 1 != declared.len() {
            check_explicit(instr, index, operand, desc)?;
        }
        if let Operand::Reg(reg) = *operand {
            check_register(instr, index, reg, true, subtarget.class_asked_by(desc).filter(|_| !lacks_facts))?;
        }
    }
    let extra = &operands[declared.len()..];
    for (index, operand) in (declared.len()..).zip(extra) {
        require_at(index, variadic || may_be_extra(operand), "one explicit operand too many")?;
        if let Operand::Reg(reg) = *operand {
            check_register(instr, index, reg, false, None)?;
        }
    }
    check_implicit(instr, extra)
}

#[cold]
fn too_few(instr: Instr<'_>) -> Checked {
    let given = instr.operands().iter().filter(|operand| !operand.is_implicit()).count();
    InstrFault::whole(format!(
        "`{}` needs {} explicit operands, but has {given}",
        instr.name(),
        instr.desc().num_operands()
    ))
}

fn may_be_extra(operand: &Operand) -> bool {
    match operand {
        Operand::Reg(reg) => reg.is_implicit(),
        Operand::Symbol(symbol) => symbol.kind == SymbolKind::McSymbol,
        _ => matches!(operand, Operand::RegMask(_) | Operand::Literal(LiteralKind::Metadata, _)),
    }
}

#[inline]
fn check_def(instr: Instr<'_>, index: usize, operand: &Operand, desc: &OperandDesc) -> Checked {
    match operand.as_reg() {
        Some(reg) if reg.is_implicit() => too_few(instr),
        Some(reg) if reg.is_def() || desc.is_optional_def() => Ok(()),
        _ => InstrFault::at(index, "expected a register that is defined, before `=`"),
    }
}

#[inline]
fn check_explicit(instr: Instr<'_>, index: usize, operand: &Operand, desc: &OperandDesc) -> Checked {
    let Some(reg) = operand.as_reg() else {
        let needs_register = desc.operand_type() == OperandDesc::REGISTER
            && operand.frame_index().is_none()
            && !instr.function().target().may_give_immediate(instr, index);
        return require_at(index, !needs_register && desc.tied_to().is_none(), "expected a register");
    };
    if reg.is_implicit() {
        return too_few(instr);
    }
    let may_define = || {
        desc.is_optional_def()
            || instr.opcode_flags().contains(OpcodeFlags::VARIADIC_OPS_ARE_DEFS)
            || instr.function().target().may_mark_source_as_def(instr)
    };
    require_at(index, reg.is_use() || may_define(), "this operand is read, so it cannot be a definition")?;
    let takes_no_register = matches!(desc.operand_type(), OperandDesc::IMMEDIATE | OperandDesc::PC_RELATIVE);
    require_at(index, !takes_no_register, "expected an immediate or a label, not a register")?;
    require_at(index, reg.tied_to() == desc.tied_to(), "this operand is not tied as the opcode declares")
}

#[inline(always)]
fn check_register(
    instr: Instr<'_>,
    index: usize,
    operand: RegOperand,
    is_declared: bool,
    class: Option<RegClassId>,
) -> Checked {
    let function = instr.function();
    if operand.reg.is_none() {
        return Ok(());
    }
    require_at(
        index,
        !operand.is_debug() || instr.is_debug(),
        "only a debug instruction can have a `debug-use`",
    )?;
    if let Some(def) = operand.tied_to().filter(|_| operand.is_use()).and_then(|def| instr.reg(def)) {
        let must_match = is_declared && def.is_physical() && operand.reg.is_physical()
            || function.has(Properties::TIED_OPERANDS_REWRITTEN);
        if must_match && def != operand.reg {
            return InstrFault::at(
                index,
                format!("this operand is tied, so it must be `{}` too", function.reg_text(def)),
            );
        }
    }
    match (operand.reg.virt(), operand.reg.phys()) {
        (Some(reg), _) => check_virtual(instr, index, operand, reg, class),
        (_, Some(reg)) => check_physical(instr, index, operand, reg, class),
        _ => Ok(()),
    }
}

#[inline(always)]
fn check_physical(
    instr: Instr<'_>,
    index: usize,
    operand: RegOperand,
    reg: PhysReg,
    class: Option<RegClassId>,
) -> Checked {
    let facts = instr.facts();
    if let Some(class) = class.filter(|&class| !facts.class_contains(class, reg)) {
        return InstrFault::at(
            index,
            format!("`${}` is not in the class `{}`", facts.reg_name(reg), facts.class_name(class)),
        );
    }
    require_at(
        index,
        !instr.may_rename(operand)
            || !instr.function().is_reserved(reg)
            || instr.function().target().may_be_unreserved(instr.subtarget(), reg),
        "a reserved register cannot be `renamable`",
    )
}

#[inline(always)]
fn check_virtual(
    instr: Instr<'_>,
    index: usize,
    operand: RegOperand,
    reg: VReg,
    wanted: Option<RegClassId>,
) -> Checked {
    let facts = instr.facts();
    let is_undef_whole_def = operand.is_def() && operand.is_undef() && !operand.sub_reg.is_part();
    require_at(index, !is_undef_whole_def, "`undef` on a definition needs a sub-register index")?;
    let Some(class) = instr.function().class_of(reg) else {
        return check_generic(instr, index, operand, reg, wanted);
    };
    if operand.sub_reg.is_part() {
        return check_part(instr, index, class, operand.sub_reg, wanted);
    }
    match wanted.filter(|&wanted| wanted != class && !facts.is_subclass(class, wanted)) {
        Some(wanted) => {
            let need = format!("but this operand needs `{}` or a subclass", facts.class_name(wanted));
            wrong_class(instr, index, class, &need)
        }
        None => Ok(()),
    }
}

#[cold]
fn wrong_class(instr: Instr<'_>, index: usize, class: RegClassId, what: &str) -> Checked {
    let class = instr.facts().class_name(class);
    InstrFault::at(index, format!("`{}` has the class `{class}`, {what}", written(instr, index)))
}

/// An operand that names a subregister of a register of `class`.
fn check_part(
    instr: Instr<'_>,
    index: usize,
    class: RegClassId,
    sub_reg: SubRegIdx,
    wanted: Option<RegClassId>,
) -> Checked {
    let (facts, has) = (instr.facts(), |what: String| wrong_class(instr, index, class, &what));
    let part = facts.sub_reg_index_name(sub_reg);
    if facts.subclass_with_sub_reg(class, sub_reg) != Some(class) {
        return has(format!("not all of whose registers have a `{part}`"));
    }
    match wanted.filter(|&wanted| facts.matching_super_class(class, wanted, sub_reg) != Some(class)) {
        Some(wanted) => has(format!("whose `{part}` is not always in `{}`", facts.class_name(wanted))),
        None => Ok(()),
    }
}

fn check_generic(
    instr: Instr<'_>,
    index: usize,
    operand: RegOperand,
    reg: VReg,
    wanted: Option<RegClassId>,
) -> Checked {
    let (function, info) = (instr.function(), instr.function().vreg(reg));
    if matches!(info.constraint, RegConstraint::Unknown(_)) {
        return Ok(());
    }
    if !operand.is_debug() || function.is_defined(reg) || function.has(Properties::TRACKS_DEBUG_USER_VALUES) {
        require_at(
            index,
            !function.has(Properties::SELECTED),
            "a function that is `selected` has no register without a class",
        )?;
        require_at(index, info.ty.is_some(), "a generic register needs a type, such as `(s32)`")?;
        let lacks_bank =
            info.constraint == RegConstraint::None && function.has(Properties::REG_BANK_SELECTED);
        require_at(
            index,
            !lacks_bank,
            "in a function that is `regBankSelected`, a generic register needs a bank",
        )?;
    }
    if let (RegConstraint::Bank(bank), Some(ty)) = (info.constraint, info.ty.filter(|ty| !ty.is_scalable())) {
        let facts = function.facts();
        let mut covered = facts.classes().filter(|&class| facts.bank_covers(bank, class));
        if !covered.any(|class| u64::from(function.subtarget().class_size_bits(class)) >= ty.bits()) {
            return InstrFault::at(
                index,
                format!("no register of the bank `{}` can hold `{ty}`", facts.bank_name(bank)),
            );
        }
    }
    require_at(index, !operand.sub_reg.is_part(), "a generic register has no sub-registers")?;
    require_at(index, wanted.is_none(), "this operand needs a register with a class, not a generic one")
}

/// A call's implicit operands are its calling convention's, whatever the opcode declares.
#[inline]
fn check_implicit(instr: Instr<'_>, extra: &[Operand]) -> Checked {
    let (facts, opcode) = (instr.facts(), instr.opcode());
    for (regs, is_def) in [(facts.implicit_defs(opcode), true), (facts.implicit_uses(opcode), false)] {
        for &reg in regs {
            let is_it = |operand: &Operand| {
                operand.as_reg().is_some_and(|operand| operand.reg == reg && operand.is_def() == is_def)
            };
            let is_present = extra.iter().any(is_it) || instr.operands().iter().any(is_it);
            if !is_present
                && !instr.opcode_flags().contains(OpcodeFlags::CALL)
                && !instr.function().target().may_omit_implicit(instr, reg)
            {
                let word = if is_def { "implicit-def" } else { "implicit" };
                return InstrFault::whole(format!(
                    "the operand `{word} ${}` is missing",
                    facts.reg_name(reg)
                ));
            }
        }
    }
    Ok(())
}
