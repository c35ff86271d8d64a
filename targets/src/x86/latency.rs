//! What the pipeline simulator must know of X86 beyond its scheduling models.

use rllc_mir::{Instr, PhysReg, SimulationHints, TargetLatency};

use super::X86;
use super::encoding::is_vex_or_later;

opcodes!(x86: LFENCE, MFENCE, SFENCE);
registers!(x86: ESP, RSP);
classes!(x86: GR32, VR128X, VR256X);

impl TargetLatency for X86 {
    fn clears_super_regs(&self, instr: Instr<'_>, reg: PhysReg) -> bool {
        let is_in = |class| instr.facts().class_contains(class, reg);
        is_in(GR32) || is_vex_or_later(instr.desc()) && (is_in(VR128X) || is_in(VR256X))
    }

    fn simulation_hints(&self, instr: Instr<'_>) -> SimulationHints {
        // The front end tracks the stack pointer across pushes and pops. Before LLVM 22, llvm-mca did not
        // model that.
        let operation = instr.name().strip_prefix("PUSH").or_else(|| instr.name().strip_prefix("POP"));
        let stack_pointer = match operation.and_then(|rest| rest.get(..2)) {
            Some("64") => Some(RSP),
            Some("32" | "16") => Some(ESP),
            _ => None,
        };
        SimulationHints {
            is_load_barrier: matches!(instr.opcode(), LFENCE | MFENCE),
            is_store_barrier: matches!(instr.opcode(), SFENCE | MFENCE),
            untimed_result: stack_pointer.filter(|_| !instr.facts().predates(22)),
            ..SimulationHints::default()
        }
    }
}
