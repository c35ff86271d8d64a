//! The comments that explain the immediates of vector instructions.

use rllc_mir::{Instr, Opcode, TargetSyntax};

use super::{FACTS, RiscV};

opcodes!(riscv: PseudoVADD_VV_M1, PseudoVMAND_MM_B1, VSETVLI, VSETIVLI);

/// Operand types have no names in the facts, so each is known by an operand that has it.
fn type_of(opcode: Opcode, index: usize) -> Option<u8> {
    Some(FACTS.operands(opcode).get(index)?.operand_type())
}

fn policy(tail_agnostic: bool, mask_agnostic: bool) -> String {
    format!("{}, {}", if tail_agnostic { "ta" } else { "tu" }, if mask_agnostic { "ma" } else { "mu" })
}

fn vector_type(bits: i64) -> String {
    let grouping = ["m1", "m2", "m4", "m8", "mf16", "mf8", "mf4", "mf2"][bits as usize & 7];
    let alternative = if bits & 0x100 != 0 { "alt" } else { "" };
    format!(
        "e{}{alternative}, {grouping}, {}",
        8 << (bits >> 3 & 7),
        policy(bits & 0x40 != 0, bits & 0x80 != 0)
    )
}

impl TargetSyntax for RiscV {
    fn print_immediate(&self, instr: Instr<'_>, index: usize, value: i64) -> Option<String> {
        let opcode = instr.opcode();
        let is_vector = instr.name().starts_with("Pseudo") || matches!(opcode, VSETVLI | VSETIVLI);
        let ty = Some(type_of(opcode, index).filter(|_| is_vector)?);
        let comment = if ty == type_of(VSETVLI, 2) || ty == type_of(VSETIVLI, 2) {
            vector_type(value)
        } else if ty == type_of(PseudoVADD_VV_M1, 5) || ty == type_of(PseudoVMAND_MM_B1, 4) {
            format!("e{}", if value == 0 { 8 } else { 1u32.checked_shl(value.try_into().ok()?)? })
        } else if ty == type_of(PseudoVADD_VV_M1, 6) {
            policy(value & 1 != 0, value & 2 != 0)
        } else {
            return None;
        };
        Some(format!("{value} /* {comment} */"))
    }
}
