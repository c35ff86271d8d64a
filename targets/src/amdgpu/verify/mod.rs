//! AMDGPU's verifier rules, which LLVM has in `SIInstrInfo::verifyInstruction`.

mod alignment;
mod dpp;
mod image;
mod sdwa;
mod sources;

use rllc_mir::facts::OperandDesc;
use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Instr, InstrFault, LiteralKind, Opcode, Operand, PhysReg, VerifyHooks};

use super::operands::named_imm;
use super::{Amdgpu, kinds};

opcodes!(amdgpu: ADJCALLSTACKUP, ADJCALLSTACKDOWN);
registers!(amdgpu: VCC, VCC_LO);
features!(amdgpu: VGPR_ALIGN2);
operand_names!(amdgpu: simm16, src0_modifiers, src1_modifiers, src2_modifiers);

type Checked = Result<(), InstrFault>;

/// The rules that apply only to instructions with certain `TSFlags`.
const RULES_BY_TS_FLAGS: [(u64, Rule); 6] = [
    (kinds::SDWA, sdwa::check),
    (kinds::DPP, dpp::check),
    (kinds::IMAGE, image::check),
    (kinds::VALU, sources::check_valu),
    (kinds::SOP2_OR_SOPC, sources::check_salu),
    (kinds::SOPK, check_simm16),
];

type Rule = fn(Instr<'_>) -> Checked;

impl VerifyHooks for Amdgpu {
    /// The stack grows upward.
    fn call_frame_opcodes(&self, _: &Subtarget) -> [Opcode; 2] {
        [ADJCALLSTACKUP, ADJCALLSTACKDOWN]
    }

    fn check_instruction(&self, instr: Instr<'_>) -> Checked {
        let ts_flags = instr.desc().ts_flags();
        if ts_flags == 0 {
            return Ok(());
        }
        check_operand_kinds(instr)?;
        if instr.subtarget().has(VGPR_ALIGN2) {
            alignment::check(instr)?;
        }
        for (kind, rule) in RULES_BY_TS_FLAGS {
            if ts_flags & kind != 0 {
                rule(instr)?;
            }
        }
        Ok(())
    }

    /// In wave32, `$vcc_lo` stands for `$vcc`.
    fn may_omit_implicit(&self, instr: Instr<'_>, reg: PhysReg) -> bool {
        reg == VCC && instr.reg_operands().any(|(_, operand)| operand.is_implicit() && operand.reg == VCC_LO)
    }
}

fn check_operand_kinds(instr: Instr<'_>) -> Checked {
    let declared = instr.facts().operands(instr.opcode()).iter().zip(instr.operands());
    for (index, (desc, operand)) in declared.enumerate() {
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

fn check_simm16(instr: Instr<'_>) -> Checked {
    match named_imm(instr, simm16) {
        Some((index, value)) if i16::try_from(value).is_err() && u16::try_from(value).is_err() => {
            InstrFault::at(index, "this operand has 16 bits")
        }
        _ => Ok(()),
    }
}
