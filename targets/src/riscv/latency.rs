//! RISC-V's corrections to its scheduling models.

use rllc_mir::facts::OpcodeFlags;
use rllc_mir::{Instr, Opcode, SimulationHints, TargetLatency};

use super::{BLOB, RiscV};
use crate::common::constants::class_field;

opcodes!(riscv: JAL, JALR, PseudoBR, PseudoBRIND, PseudoCALLIndirect, PseudoRET, PseudoTAILIndirect);

const IS_VECTOR: u8 = class_field(BLOB, "IsVRegClass");
const LMUL_LOG2: u8 = class_field(BLOB, "VLMul");

impl TargetLatency for RiscV {
    /// Some models time a vector copy by its LMUL.
    fn register_kind(&self, instr: Instr<'_>, index: usize) -> u8 {
        let class = instr.reg(index).and_then(|reg| instr.function().reg_class(reg));
        let flags = class.map_or(0, |class| instr.facts().class_ts_flags(class));
        if flags & IS_VECTOR == 0 { 0 } else { 1 + ((flags & LMUL_LOG2) >> LMUL_LOG2.trailing_zeros()) }
    }

    fn simulation_hints(&self, instr: Instr<'_>) -> SimulationHints {
        let emitted_as = match instr.opcode() {
            PseudoBR => Some(JAL),
            PseudoBRIND | PseudoCALLIndirect | PseudoRET | PseudoTAILIndirect => Some(JALR),
            _ => pseudo_of_assembly(instr),
        };
        SimulationHints { emitted_as, ..SimulationHints::default() }
    }
}

/// A vector instruction that was read from assembly names no LMUL or SEW. The reader therefore adds an operand:
/// the pseudo-instruction for the values that are in force.
fn pseudo_of_assembly(instr: Instr<'_>) -> Option<Opcode> {
    if instr.desc().flags().intersects(OpcodeFlags::VARIADIC | OpcodeFlags::PSEUDO) {
        return None;
    }
    Some(Opcode(u32::try_from(instr.imm(instr.desc().num_operands())?).ok()?))
}
