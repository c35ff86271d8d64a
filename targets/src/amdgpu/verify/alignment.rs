//! From gfx90a, tuples of VGPRs and AGPRs start at an even register. So do an image's `vaddr` and the `data0`
//! of a GWS instruction, whatever their size.

use rllc_mir::{Instr, InstrFault, RegOperand};

use super::Checked;
use crate::amdgpu::kinds::{self, ACCUMULATOR_FILE, IMAGE, VECTOR_FILE, files_of, is_aligned_class};
use crate::amdgpu::operands::named;

opcodes!(amdgpu: DS_GWS_INIT, DS_GWS_SEMA_BR, DS_GWS_BARRIER);
operand_names!(amdgpu: DATA0, VADDR);

const REGISTER_BITS: u32 = 32;

pub(super) fn check(instr: Instr<'_>) -> Checked {
    let always_even = match instr.opcode() {
        DS_GWS_INIT | DS_GWS_SEMA_BR | DS_GWS_BARRIER => named(instr, DATA0),
        _ if kinds::is(instr, IMAGE) => named(instr, VADDR),
        _ => None,
    };
    let mut declared = instr.reg_operands().take_while(|&(index, _)| index < instr.desc().num_operands());
    let misplaced = declared.find(|&(index, operand)| {
        let is_aligned_tuple = || {
            instr.function().operand_bits(operand) > Some(REGISTER_BITS)
                && instr.operand_class(index).is_none_or(|class| is_aligned_class(instr.facts(), class))
        };
        may_be_unaligned_vgpr(instr, operand)
            && (always_even.is_some_and(|(even, _)| even == index) || is_aligned_tuple())
    });
    misplaced.map_or(Ok(()), |(index, _)| {
        InstrFault::at(index, "on this CPU the operand must start at an even vector register")
    })
}

fn may_be_unaligned_vgpr(instr: Instr<'_>, operand: RegOperand) -> bool {
    let Some(class) = instr.function().reg_class(operand.reg) else { return false };
    let is_even = || match operand.reg.phys() {
        Some(reg) => instr.facts().reg_encoding(reg).is_multiple_of(2),
        None => {
            let start = instr.facts().sub_reg_offset(operand.sub_reg).unwrap_or(0);
            is_aligned_class(instr.facts(), class) && start.is_multiple_of(2 * REGISTER_BITS)
        }
    };
    files_of(instr.facts(), class) & (VECTOR_FILE | ACCUMULATOR_FILE) != 0 && !is_even()
}
