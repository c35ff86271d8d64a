//! Hexagon's spills.

use rllc_mir::{Instr, Transfer, ValueHooks};

use super::Hexagon;

opcodes!(hexagon: L2_loadri_io, L2_loadrd_io, LDriw_pred, LDriw_ctr, V6_vL32b_ai, V6_vL32Ub_ai);
opcodes!(hexagon: S2_storeri_io, S2_storerd_io, STriw_pred, STriw_ctr, V6_vS32b_ai, V6_vS32Ub_ai);
opcodes!(hexagon: PS_vloadrv_ai, PS_vloadrw_ai, PS_vloadrq_ai, PS_vstorerv_ai, PS_vstorerw_ai, PS_vstorerq_ai);

/// A store's register follows its base and its offset.
const STORED: usize = 2;

impl ValueHooks for Hexagon {
    fn transfer(&self, instr: Instr<'_>) -> Option<Transfer> {
        Some(Transfer::of(match instr.opcode() {
            L2_loadri_io | L2_loadrd_io | LDriw_pred | LDriw_ctr | V6_vL32b_ai | V6_vL32Ub_ai => 0,
            PS_vloadrv_ai | PS_vloadrw_ai | PS_vloadrq_ai => 0,
            S2_storeri_io | S2_storerd_io | STriw_pred | STriw_ctr | V6_vS32b_ai | V6_vS32Ub_ai => STORED,
            PS_vstorerv_ai | PS_vstorerw_ai | PS_vstorerq_ai => STORED,
            _ => return None,
        }))
    }
}
