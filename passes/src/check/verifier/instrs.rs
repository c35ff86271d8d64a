//! The rules for one instruction, and for the opcodes that all targets share.

use rllc_mir::facts::{OpcodeFlags, generic};
use rllc_mir::inline_asm::groups;
use rllc_mir::{Instr, InstrFault, InstrFlags, LiteralKind, Operand, Properties, Reg, SubRegIdx, SymbolKind};

use super::{Checked, operands, require, require_at};

/// Gives the instruction's first fault, since the later ones mostly follow from it.
#[inline]
pub(super) fn check(instr: Instr<'_>) -> Checked {
    if instr.is_opaque() {
        return Ok(());
    }
    operands::check(instr)?;
    for access in instr.mem_operands() {
        require(!access.is_load() || instr.may_load(), "a memory operand loads, but the opcode does not")?;
        require(!access.is_store() || instr.may_store(), "a memory operand stores, but the opcode does not")?;
    }
    let is_numbered = instr.annotations().is_some_and(|all| all.debug_instr_number.is_some());
    require(
        !is_numbered || !instr.is_meta(),
        "an instruction that emits no code cannot have a `debug-instr-number`",
    )?;
    let drops_convergence = instr.flags().contains(InstrFlags::NO_CONVERGENT);
    require(
        !drops_convergence || instr.opcode_flags().contains(OpcodeFlags::CONVERGENT),
        "`noconvergent` needs a convergent opcode",
    )?;
    if (generic::G_ASSERT_SEXT..=generic::G_UBFX).contains(&instr.opcode()) {
        super::generic::check(instr)?;
    }
    match instr.opcode() {
        generic::COPY => copy(instr),
        generic::PHI | generic::G_PHI => phi(instr),
        generic::INLINEASM | generic::INLINEASM_BR => inline_asm(instr),
        generic::REG_SEQUENCE => reg_sequence(instr),
        generic::INSERT_SUBREG => insert_subreg(instr),
        generic::SUBREG_TO_REG => sub_reg_index(instr, 3).map(drop),
        generic::CFI_INSTRUCTION => require_at(
            0,
            // Hand-written tests give a number in place of a directive that does not matter.
            matches!(instr.operands(), [Operand::Literal(LiteralKind::Cfi, _) | Operand::Imm(..)]),
            "expected one directive",
        ),
        generic::DBG_VALUE if instr.operands().len() == 4 => {
            require(instr.debug_location().is_some(), "a debug value needs a `debug-location`")
        }
        _ if instr.opcode_flags().contains(OpcodeFlags::PRE_ISEL) => Ok(()),
        _ => instr.function().target().check_instruction(instr),
    }
}

fn phi(instr: Instr<'_>) -> Checked {
    require(!instr.function().has(Properties::NO_PHIS), "a function that states `noPhis` cannot have a PHI")?;
    require_at(0, instr.operand(0).and_then(Operand::vreg).is_some(), "a PHI defines a virtual register")?;
    for (index, operand) in instr.operands().iter().enumerate().skip(1) {
        if index % 2 == 0 {
            require_at(index, operand.block().is_some(), "expected the block that the value comes from")?;
        } else {
            let is_plain = operand.as_reg().is_some_and(|reg| {
                reg.is_use() && !reg.is_implicit() && !reg.is_internal() && !reg.is_early_clobber()
            });
            require_at(index, is_plain, "expected a register that holds an incoming value")?;
        }
    }
    require(instr.operands().len() % 2 == 1, "the last value of the PHI has no block")
}

/// The size of a register in bits. A physical register can be in classes of several sizes, and gets the
/// size `other` if one of them has it.
fn size_of(instr: Instr<'_>, reg: Reg, other: Option<u64>) -> Option<u64> {
    let (function, facts) = (instr.function(), instr.facts());
    let bits = |class| u64::from(function.subtarget().class_size_bits(class));
    if let Some(reg) = reg.virt() {
        let typed = function.vreg(reg).ty.map(|ty| ty.bits());
        return typed.or_else(|| function.class_of(reg).map(bits));
    }
    let reg = reg.phys()?;
    let fits = |size| {
        let mut classes = facts.classes().filter(|&class| facts.class_contains(class, reg));
        classes.any(|class| bits(class) == size || facts.class_holds_type_of(class, size))
    };
    other.filter(|&size| fits(size)).or_else(|| facts.minimal_class(reg).map(bits))
}

#[inline]
fn copy(instr: Instr<'_>) -> Checked {
    let (Some(to), Some(from)) =
        (instr.operand(0).and_then(Operand::as_reg), instr.operand(1).and_then(Operand::as_reg))
    else {
        return InstrFault::at(1, "expected a register");
    };
    let type_of = |reg: Reg| instr.function().vreg(reg.virt()?).ty;
    let (ty, other) = match (type_of(to.reg), type_of(from.reg)) {
        (None, None) => return Ok(()),
        (Some(to), Some(from)) if to.mixes_with(from) => return Ok(()),
        (Some(to), Some(from)) => {
            return InstrFault::whole(format!("a copy cannot turn `{from}` into `{to}`"));
        }
        (Some(ty), None) => (ty, from),
        (None, Some(ty)) => (ty, to),
    };
    let size = ty.bits();
    let is_whole = !to.sub_reg.is_part() && !from.sub_reg.is_part() && !ty.is_scalable() && size != 0;
    match size_of(instr, other.reg, Some(size)).filter(|&other| is_whole && other != size) {
        Some(other) => InstrFault::whole(format!(
            "a copy between `{ty}` and a register of {other} bits changes the size"
        )),
        None => Ok(()),
    }
}

fn sub_reg_index(instr: Instr<'_>, index: usize) -> Result<SubRegIdx, InstrFault> {
    let known = instr
        .imm(index)
        .filter(|&value| value > 0 && (value as u64) < instr.facts().sub_reg_index_count() as u64);
    known.map_or_else(
        || InstrFault::at(index, "expected a sub-register index, `%subreg.NAME`"),
        |value| Ok(SubRegIdx(value as u16)),
    )
}

fn reg_sequence(instr: Instr<'_>) -> Checked {
    require(instr.operands().len() % 2 == 1, "each register of a sequence needs its sub-register index")?;
    for index in (1..instr.operands().len()).step_by(2) {
        require_at(index, instr.reg(index).is_some(), "expected a register")?;
        sub_reg_index(instr, index + 1)?;
    }
    let is_whole_virtual = instr
        .operand(0)
        .and_then(Operand::as_reg)
        .is_some_and(|to| to.reg.is_virtual() && !to.sub_reg.is_part());
    require_at(0, is_whole_virtual, "a sequence defines a whole virtual register")
}

fn insert_subreg(instr: Instr<'_>) -> Checked {
    let (facts, slot) = (instr.facts(), sub_reg_index(instr, 3)?);
    let Some(value) = instr.operand(2).and_then(Operand::as_reg) else {
        return InstrFault::at(2, "expected a register");
    };
    let bits = match value.sub_reg.is_part() {
        true => facts.sub_reg_size(value.sub_reg).map(u64::from),
        false => size_of(instr, value.reg, None),
    };
    let fits = bits.zip(facts.sub_reg_size(slot)).is_none_or(|(bits, room)| bits <= room.into());
    require_at(2, fits, "the value is wider than the part that it is inserted into")
}

fn inline_asm(instr: Instr<'_>) -> Checked {
    let operands = instr.operands();
    let text = operands.first().and_then(Operand::symbol).filter(|text| text.kind == SymbolKind::External);
    require_at(0, text.is_some(), "expected the assembly's text, `&\"...\"`")?;
    require_at(
        1,
        instr.imm(1).is_some_and(|flags| (0..128).contains(&flags)),
        "expected the assembly's flags, from 0 to 127",
    )?;
    let mut end = groups(operands).last().map_or(2, |(index, group)| index + 1 + group.operand_count());
    require(end <= operands.len(), "the last group of operands is cut short")?;
    end += usize::from(matches!(operands.get(end), Some(Operand::Literal(LiteralKind::Metadata, _))));
    if let Some(stray) = operands[end..].iter().position(|operand| !operand.is_implicit()) {
        return InstrFault::at(end + stray, "only implicit registers can follow the groups of operands");
    }
    if instr.opcode() != generic::INLINEASM_BR {
        return Ok(());
    }
    for (index, operand) in operands.iter().enumerate() {
        let is_edge = operand.block().is_none_or(|to| instr.block().successors().contains(&to));
        require_at(index, is_edge, "the assembly can go to this block, which is not among the successors")?;
    }
    Ok(())
}
