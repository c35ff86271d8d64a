//! PowerPC's spills, and its TOC pointer.

use rllc_mir::{Instr, PhysReg, Transfer, ValueHooks};

use super::PowerPc;

registers!(ppc: X2);
opcodes!(ppc: LWZ, LD, LFS, LFD, DFLOADf32, DFLOADf64, LXV, LXVP, RESTORE_CR, RESTORE_CRBIT, RESTORE_QUADWORD);
opcodes!(ppc: STW, STD, STFS, STFD, DFSTOREf32, DFSTOREf64, STXV, STXVP, SPILL_CR, SPILL_CRBIT, SPILL_QUADWORD);
opcodes!(ppc: LVX, STVX, LXVD2X, STXVD2X, LXSDX, STXSDX, LXSSPX, STXSSPX);

impl ValueHooks for PowerPc {
    fn transfer(&self, instr: Instr<'_>) -> Option<Transfer> {
        match instr.opcode() {
            LWZ | LD | LFS | LFD | DFLOADf32 | DFLOADf64 | LXV | LXVP | LVX | LXSDX | LXSSPX => {
                Some(Transfer::of(0))
            }
            STW | STD | STFS | STFD | DFSTOREf32 | DFSTOREf64 | STXV | STXVP | STVX | STXSDX | STXSSPX => {
                Some(Transfer::of(0))
            }
            RESTORE_CR | RESTORE_CRBIT | RESTORE_QUADWORD | SPILL_CR | SPILL_CRBIT | SPILL_QUADWORD => {
                Some(Transfer::of(0))
            }
            // These swap the two doublewords in little-endian mode.
            LXVD2X | STXVD2X => Some(Transfer { register: 0, byte_order: 1 }),
            _ => None,
        }
    }

    fn is_table_pointer(&self, reg: PhysReg) -> bool {
        reg == X2
    }

    /// A call that reads the TOC pointer has an instruction after it that loads it again.
    fn is_restored_after(&self, call: Instr<'_>, reg: PhysReg) -> bool {
        reg == X2 && call.reads_reg(X2)
    }
}
