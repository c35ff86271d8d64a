//! RISC-V's corrections to its scheduling models.

use rllc_mir::{Instr, SimulationHints, TargetLatency};

use super::RiscV;

opcodes!(riscv: JAL, JALR, PseudoBR, PseudoBRIND, PseudoCALLIndirect, PseudoRET, PseudoTAILIndirect);

/// The layout of a register class's `TSFlags`.
const IS_VECTOR: u8 = 1;
const LMUL_LOG2: u8 = 0b110;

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
            _ => None,
        };
        SimulationHints { emitted_as, ..SimulationHints::default() }
    }
}
