//! AArch64's scheduling boundaries.

use rllc_mir::facts::generic;
use rllc_mir::{BoundaryHooks, Instr};

use super::AArch64;

opcodes!(aarch64: BRK, HLT, PACIASP, PACIBSP, PAUTH_PROLOGUE, HINT, DSB, ISB, MSRpstatesvcrImm1);
registers!(aarch64: SP);

/// The hints `csdb`, `paciasp`, `pacibsp` and the four forms of `bti`.
const PINNED_HINTS: [i64; 7] = [20, 25, 27, 32, 34, 36, 38];

impl BoundaryHooks for AArch64 {
    fn is_scheduling_boundary(&self, instr: Instr<'_>) -> bool {
        let is_pinned = match instr.namesake() {
            BRK | HLT | PACIASP | PACIBSP | PAUTH_PROLOGUE | DSB | ISB | MSRpstatesvcrImm1 => true,
            HINT => instr.opcode() != HINT || instr.imm(0).is_some_and(|hint| PINNED_HINTS.contains(&hint)),
            _ => instr.name().starts_with("SEH_"),
        };
        // A CFI directive describes the instruction just before it.
        let mut below = std::iter::successors(instr.next(), |next| next.next());
        is_pinned
            || instr.is_boundary_or_modifies(SP)
            || below
                .find(|next| !next.is_debug())
                .is_some_and(|next| next.opcode() == generic::CFI_INSTRUCTION)
    }
}
