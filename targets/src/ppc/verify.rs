//! PowerPC's exceptions to the verifier's rules.

use rllc_mir::subtarget::Subtarget;
use rllc_mir::{Instr, Opcode, PhysReg, VerifyHooks};

use super::PowerPc;
use crate::common::reserved::through;

opcodes!(ppc: ADJCALLSTACKDOWN, ADJCALLSTACKUP);
registers!(ppc: X2, R30, LR, LR8, V20, V31);

impl VerifyHooks for PowerPc {
    fn call_frame_opcodes(&self, _: &Subtarget) -> [Opcode; 2] {
        [ADJCALLSTACKDOWN, ADJCALLSTACKUP]
    }

    /// A return may keep the operands of the instruction that it replaced.
    fn may_omit_implicit(&self, instr: Instr<'_>, reg: PhysReg) -> bool {
        matches!(reg, LR | LR8) && instr.is_return()
    }

    /// The TOC pointer is reserved in a function that uses it, and so is the base of position-independent
    /// code on 32-bit ELF. MIR records neither.
    fn is_always_defined(&self, instr: Instr<'_>, reg: PhysReg) -> bool {
        let triple = instr.subtarget().triple();
        reg == X2 || reg == R30 && !triple.is_64_bit() && !triple.is_aix()
    }

    /// AIX's extended vector ABI, which llc takes from `-vec-extabi`, allocates the last twelve vector registers.
    fn may_be_unreserved(&self, subtarget: &Subtarget, reg: PhysReg) -> bool {
        subtarget.triple().is_aix()
            && through(V20, V31).any(|vector| subtarget.facts().aliases(vector).any(|alias| alias == reg))
    }
}
