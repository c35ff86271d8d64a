//! The hazards of hardware registers, the mode and `$m0`.

use rllc_mir::Instr;
use rllc_targets::amdgpu::kinds::*;
use rllc_targets::{opcodes, operand_names, registers};

use super::super::operands::named_imm;
use super::Issue;

opcodes!(amdgpu: S_GETREG_B32, S_SETREG_B32, S_SETREG_B32_mode, S_SETREG_IMM32_B32, S_SETREG_IMM32_B32_mode);
opcodes!(amdgpu: S_RFE_B64, S_DENORM_MODE, S_SENDMSG, S_SENDMSGHALT, S_TTRACEDATA);
opcodes!(amdgpu: S_MOVRELS_B32, S_MOVRELS_B64, S_MOVRELD_B32, S_MOVRELD_B64, DS_WRITE_ADDTID_B32, DS_READ_ADDTID_B32);
opcodes!(amdgpu: DS_NOP, DS_PERMUTE_B32, DS_BPERMUTE_B32);
registers!(amdgpu: M0, LDS_DIRECT);
operand_names!(amdgpu: GDS, SIMM16);

/// The number of the hardware register that holds the trap status.
const TRAPSTS: i64 = 3;

fn is_setreg(instr: Instr<'_>) -> bool {
    matches!(instr.opcode(), S_SETREG_B32 | S_SETREG_B32_mode | S_SETREG_IMM32_B32 | S_SETREG_IMM32_B32_mode)
}

fn hardware_register_of(instr: Instr<'_>) -> Option<i64> {
    Some(named_imm(instr, SIMM16)? & 0x3f)
}

impl Issue<'_> {
    pub(super) fn hardware_register(self) -> u32 {
        let Self { instr, chip, .. } = self;
        let (needed, number) = match instr.opcode() {
            S_GETREG_B32 => (2, hardware_register_of(instr)),
            S_RFE_B64 if chip.generation >= 8 => (1, Some(TRAPSTS)),
            _ if is_setreg(instr) => (if chip.generation <= 7 { 1 } else { 2 }, hardware_register_of(instr)),
            _ => return 0,
        };
        self.past
            .wait_after(needed, SALU, |earlier| is_setreg(earlier) && hardware_register_of(earlier) == number)
    }

    pub(super) fn m0(self) -> u32 {
        let Self { instr, chip, .. } = self;
        let indexes = || match instr.opcode() {
            S_MOVRELS_B32 | S_MOVRELS_B64 | S_MOVRELD_B32 | S_MOVRELD_B64 => true,
            DS_WRITE_ADDTID_B32 | DS_READ_ADDTID_B32 => true,
            _ => {
                is(instr, VINTRP)
                    || is(instr, VALU) && is(instr, BUFFER | FLAT)
                    || instr.uses().any(|used| used.reg == LDS_DIRECT)
            }
        };
        let sends = || match instr.opcode() {
            S_SENDMSG | S_SENDMSGHALT | S_TTRACEDATA => true,
            DS_NOP | DS_PERMUTE_B32 | DS_BPERMUTE_B32 => false,
            _ => is(instr, DS) && named_imm(instr, GDS) != Some(0) && instr.reads_reg(M0),
        };
        let is_exposed = chip.generation == 9 && indexes() || chip.generation >= 8 && sends();
        if is_exposed { self.past.wait_after_write(1, SALU, M0) } else { 0 }
    }

    /// On gfx10, the mode must not change under a floating-point atomic. A VALU instruction or a wait
    /// between the two is enough.
    pub(super) fn denorm_mode_after_atomic(self) -> u32 {
        if self.chip.generation != 10 || self.instr.opcode() != S_DENORM_MODE {
            return 0;
        }
        let is_atomic = |earlier: Instr<'_>| is(earlier, VMEM) && is(earlier, FP_ATOMIC);
        let settles = |earlier: Instr<'_>| is(earlier, VALU) || earlier.name().starts_with("S_WAITCNT");
        match self.past.latest(3, VMEM | VALU | SALU, |earlier| is_atomic(earlier) || settles(earlier)) {
            Some((earlier, passed)) if is_atomic(earlier) => 3 - passed,
            _ => 0,
        }
    }
}
