//! What llc adds to the text: comments on the immediates of vector instructions, and callee-saved registers.

use rllc_mir::facts::OperandDesc;
use rllc_mir::{Instr, MachineFunction, Opcode, TargetSyntax};

use super::RiscV;
use super::registers::callee_saved_without_reserved;

opcodes!(riscv: PseudoVADD_VV_M1, PseudoVMAND_MM_B1, VSETVLI, VSETIVLI);

// The bits of a policy operand.
const TAIL_AGNOSTIC: i64 = 1;
const MASK_AGNOSTIC: i64 = 2;

/// Operand types have no names in the facts, so each is known by an operand that has it. Only the target's own
/// types count: LLVM 19 gives these operands none.
fn type_of(instr: Instr<'_>, opcode: Opcode, index: usize) -> Option<u8> {
    Some(instr.facts().operands(opcode).get(index)?.operand_type())
        .filter(|&ty| ty > OperandDesc::GENERIC_IMMEDIATE)
}

fn policy(bits: i64) -> String {
    let tail = if bits & TAIL_AGNOSTIC != 0 { "ta" } else { "tu" };
    let mask = if bits & MASK_AGNOSTIC != 0 { "ma" } else { "mu" };
    format!("{tail}, {mask}")
}

/// From its lowest bit, `vtype` has three bits for LMUL, three for SEW, two for the policy and one for
/// `altfmt`.
fn vector_type(vtype: i64) -> String {
    let lmul = ["m1", "m2", "m4", "m8", "mf16", "mf8", "mf4", "mf2"][vtype as usize & 7];
    let sew = 8 << (vtype >> 3 & 7);
    let alternative = if vtype >> 8 & 1 != 0 { "alt" } else { "" };
    format!("e{sew}{alternative}, {lmul}, {}", policy(vtype >> 6))
}

impl TargetSyntax for RiscV {
    // LLC-QUIRK: llc prints `calleeSavedRegisters` once the frame is laid out, if the user has reserved one
    // of them.
    fn after_reading(&self, function: &mut MachineFunction) {
        if function.frame.info.callee_saved_info_valid && function.header.callee_saved.is_none() {
            function.header.callee_saved = callee_saved_without_reserved(function);
        }
    }

    fn print_immediate(&self, instr: Instr<'_>, index: usize, value: i64) -> Option<String> {
        let opcode = instr.opcode();
        let type_of = |opcode, index| type_of(instr, opcode, index);
        let is_vector = instr.name().starts_with("Pseudo") || matches!(opcode, VSETVLI | VSETIVLI);
        let ty = Some(type_of(opcode, index).filter(|_| is_vector)?);
        let comment = if ty == type_of(VSETVLI, 2) || ty == type_of(VSETIVLI, 2) {
            vector_type(value)
        } else if ty == type_of(PseudoVADD_VV_M1, 5) || ty == type_of(PseudoVMAND_MM_B1, 4) {
            // This is log2 of SEW, or 0 for a mask operation.
            format!("e{}", if value == 0 { 8 } else { 1u32.checked_shl(value.try_into().ok()?)? })
        } else if ty == type_of(PseudoVADD_VV_M1, 6) {
            policy(value)
        } else {
            return None;
        };
        Some(format!("{value} /* {comment} */"))
    }
}
