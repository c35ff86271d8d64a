//! AMDGPU's rules of well-formedness: the constant bus, literals, aligned tuples and kinds of operands.

use rllc_mir::facts::OperandDesc;
use rllc_mir::subtarget::Subtarget;
use rllc_mir::{
    Instr, InstrFault, LiteralKind, Opcode, Operand, PhysReg, RegClassId, RegOperand, VerifyHooks,
};
use smallvec::SmallVec;

use super::Amdgpu;
use super::inline_constants::{is_inline_constant, is_packed_inline_constant};
use super::kinds;
use super::limits::generation;

opcodes!(amdgpu: ADJCALLSTACKUP, ADJCALLSTACKDOWN, V_WRITELANE_B32, DS_GWS_INIT, DS_GWS_SEMA_BR, DS_GWS_BARRIER);
opcodes!(amdgpu: V_LSHLREV_B64_e64, V_LSHRREV_B64_e64, V_ASHRREV_I64_e64, V_LSHL_B64_e64, V_LSHR_B64_e64, V_ASHR_I64_e64);
registers!(amdgpu: VCC, VCC_LO, VCC_HI, M0, FLAT_SCR, SGPR_NULL, SGPR_NULL64);
classes!(amdgpu: SReg_32, SReg_64);
features!(amdgpu: VOP3_LITERAL, REQUIRES_ALIGNED_VGPRS = "vgpr-align2");
operand_names!(amdgpu: src0, src1, src2, src3, imm, data0, simm16, src0_modifiers, src1_modifiers, src2_modifiers);

type Checked = Result<(), InstrFault>;

impl VerifyHooks for Amdgpu {
    /// The stack grows upward.
    fn call_frame_opcodes(&self, _: &Subtarget) -> [Opcode; 2] {
        [ADJCALLSTACKUP, ADJCALLSTACKDOWN]
    }

    fn check_instruction(&self, instr: Instr<'_>) -> Checked {
        let format = instr.desc().ts_flags();
        if format == 0 {
            return Ok(());
        }
        operand_kinds(instr)?;
        if instr.subtarget().has(REQUIRES_ALIGNED_VGPRS) {
            alignment(instr)?;
        }
        if format & kinds::VECTOR_ALU != 0 && instr.opcode() != V_WRITELANE_B32 {
            constant_bus(instr)?;
        }
        if format & kinds::TWO_SCALAR_SOURCES != 0 && literals(instr).len() > 1 {
            return InstrFault::whole("a scalar instruction has room for one literal, and this has two");
        }
        let short = instr
            .facts()
            .named_operand(instr.opcode(), simm16)
            .filter(|_| format & kinds::SCALAR_WITH_CONSTANT != 0);
        match short
            .filter(|&index| instr.imm(index).is_some_and(|value| !(-0x8000..=0xffff).contains(&value)))
        {
            Some(index) => InstrFault::at(index, "this operand has 16 bits"),
            None => Ok(()),
        }
    }

    /// With waves of 32 lanes, the low half stands for the whole.
    fn may_omit_implicit(&self, instr: Instr<'_>, reg: PhysReg) -> bool {
        reg == VCC && instr.reg_operands().any(|(_, operand)| operand.is_implicit() && operand.reg == VCC_LO)
    }
}

fn operand_kinds(instr: Instr<'_>) -> Checked {
    for (index, (desc, operand)) in
        instr.facts().operands(instr.opcode()).iter().zip(instr.operands()).enumerate()
    {
        match operand {
            Operand::Imm(..) => {}
            _ if matches!(desc.name(), Some(src0_modifiers | src1_modifiers | src2_modifiers)) => {
                return InstrFault::at(index, "expected an immediate that holds a source's modifiers");
            }
            Operand::Literal(LiteralKind::Float, _) => {
                return InstrFault::at(index, "write a floating-point constant as the integer of its bits");
            }
            Operand::Block(..) if desc.operand_type() == OperandDesc::IMMEDIATE && !instr.is_terminator() => {
                return InstrFault::at(index, "expected an immediate");
            }
            _ => {}
        }
    }
    Ok(())
}

fn class_of(instr: Instr<'_>, operand: RegOperand) -> Option<RegClassId> {
    match operand.reg.virt() {
        Some(reg) => instr.function().class_of(reg),
        None => instr.facts().minimal_class(operand.reg.phys()?),
    }
}

/// Tuples of vector registers, and the data of a wave-synchronisation instruction, start at an even register.
fn alignment(instr: Instr<'_>) -> Checked {
    let facts = instr.facts();
    let synchronises = matches!(instr.opcode(), DS_GWS_INIT | DS_GWS_SEMA_BR | DS_GWS_BARRIER);
    let data = facts.named_operand(instr.opcode(), data0).filter(|_| synchronises);
    for (index, operand) in instr.reg_operands().take_while(|(index, _)| *index < instr.desc().num_operands())
    {
        let Some(class) = class_of(instr, operand) else { continue };
        let flags = facts.class_ts_flags(class);
        let bits = facts
            .sub_reg_size(operand.sub_reg)
            .filter(|_| operand.sub_reg.is_part())
            .unwrap_or(instr.subtarget().class_size_bits(class));
        if flags & (kinds::VECTOR_FILE | kinds::ACCUMULATOR_FILE) == 0 || bits <= 32 && data != Some(index) {
            continue;
        }
        let is_even = match operand.reg.phys() {
            Some(reg) => facts.reg_encoding(reg).is_multiple_of(2),
            None => {
                flags & kinds::ALIGNMENT_UNITS >= 2
                    && facts.sub_reg_offset(operand.sub_reg).unwrap_or(0).is_multiple_of(64)
            }
        };
        if !is_even
            && (data == Some(index)
                || instr
                    .operand_class(index)
                    .is_none_or(|wanted| facts.class_ts_flags(wanted) & kinds::ALIGNMENT_UNITS >= 2))
        {
            return InstrFault::at(index, "on this CPU the operand must start at an even vector register");
        }
    }
    Ok(())
}

fn sources(instr: Instr<'_>) -> impl Iterator<Item = &Operand> {
    let declared = instr.facts().operands(instr.opcode()).iter().zip(instr.operands());
    let is_source = |desc: &OperandDesc| {
        matches!(desc.name(), Some(src0 | src1 | src2 | src3))
            && desc.operand_type() != OperandDesc::IMMEDIATE
    };
    declared.filter(move |(desc, _)| is_source(desc)).map(|(_, operand)| operand)
}

/// The distinct constants that need a word after the instruction.
fn literals(instr: Instr<'_>) -> SmallVec<[Operand; 4]> {
    let is_literal = |operand: &&Operand| match operand {
        Operand::Imm(value, _) => !is_inline_constant(*value) && !is_packed_inline_constant(*value),
        other => other.symbol().is_some(),
    };
    let constant = instr.facts().named_operand(instr.opcode(), imm).and_then(|index| instr.operand(index));
    let mut distinct = SmallVec::new();
    for operand in sources(instr)
        .filter(is_literal)
        .chain(constant.filter(|_| instr.desc().ts_flags() & kinds::VECTOR_SHORT != 0))
    {
        if !distinct.contains(operand) {
            distinct.push(*operand);
        }
    }
    distinct
}

/// Scalar registers and literals reach a vector instruction over one bus.
fn constant_bus(instr: Instr<'_>) -> Checked {
    let (function, facts) = (instr.function(), instr.facts());
    let is_scalar = |operand: &RegOperand| match operand.reg.phys() {
        Some(SGPR_NULL | SGPR_NULL64) => false,
        Some(reg) => facts.class_contains(SReg_32, reg) || facts.class_contains(SReg_64, reg),
        None => class_of(instr, *operand)
            .is_some_and(|class| facts.class_ts_flags(class) & kinds::REGISTER_FILES == kinds::SCALAR_FILE),
    };
    let implicit = instr.uses().find(|used| {
        used.is_implicit() && matches!(used.reg.phys(), Some(VCC | VCC_LO | VCC_HI | M0 | FLAT_SCR))
    });
    let mut scalars = SmallVec::<[_; 4]>::new();
    for operand in sources(instr).filter_map(Operand::as_reg).filter(is_scalar).chain(implicit) {
        if !scalars.iter().any(|&known| function.regs_overlap(known, operand.reg)) {
            scalars.push(operand.reg);
        }
    }
    let literals = literals(instr).len();
    if literals > 1 {
        return InstrFault::whole("a vector instruction has room for one literal, and this has more");
    }
    let is_long = instr.desc().ts_flags() & kinds::VECTOR_LONG != 0;
    if literals == 1 && is_long && !instr.subtarget().has(VOP3_LITERAL) {
        return InstrFault::whole("before gfx10, the 64-bit encoding takes only inline constants");
    }
    let shifts_pair = matches!(
        instr.opcode(),
        V_LSHLREV_B64_e64
            | V_LSHRREV_B64_e64
            | V_ASHRREV_I64_e64
            | V_LSHL_B64_e64
            | V_LSHR_B64_e64
            | V_ASHR_I64_e64
    );
    let (used, limit) =
        (scalars.len() + literals, if generation(instr.subtarget()) < 10 || shifts_pair { 1 } else { 2 });
    if used > limit {
        return InstrFault::whole(format!(
            "{used} scalar registers and literals need the constant bus, which carries {limit} here"
        ));
    }
    Ok(())
}
