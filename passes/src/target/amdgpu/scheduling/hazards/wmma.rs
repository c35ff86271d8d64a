//! The hazards of gfx1250, where VALU instructions run beside a WMMA and nothing checks their registers.

use rllc_mir::Instr;
use rllc_targets::amdgpu::kinds::*;
use rllc_targets::{opcodes, operand_names};

use super::super::operands::*;
use super::Issue;
use super::history::longest;

opcodes!(amdgpu: V_WMMA_F32_16X16X4_F32_w32_twoaddr, V_WMMA_F32_16X16X4_F32_w32_threeaddr);
operand_names!(amdgpu: SRC0, SRC1, SRC2, VDST);

/// For a kind of WMMA and its latency, the VALU instructions that must follow before a dependent one does.
/// A dependent WMMA needs one more.
const WAITS: [(u64, u32, u32); 4] = [(WMMA, 8, 4), (WMMA, 16, 8), (SWMMAC, 8, 2), (SWMMAC, 16, 4)];

#[doc(alias = "isXDLWMMA")]
fn runs_on_xdl(instr: Instr<'_>) -> bool {
    is(instr, WMMA | SWMMAC)
        && !matches!(
            instr.opcode(),
            V_WMMA_F32_16X16X4_F32_w32_twoaddr | V_WMMA_F32_16X16X4_F32_w32_threeaddr
        )
}

/// Whether a WMMA multiplies `reg`, or takes its sparse indices from there.
fn has_factor(wmma: Instr<'_>, reg: rllc_mir::Reg) -> bool {
    overlaps(wmma, SRC0, reg) || overlaps(wmma, SRC1, reg) || is(wmma, SWMMAC) && overlaps(wmma, SRC2, reg)
}

impl Issue<'_> {
    #[doc(alias = "checkWMMACoexecutionHazards")]
    pub(super) fn after_wmma(self) -> u32 {
        let instr = self.instr;
        let is_wmma = runs_on_xdl(instr);
        if !is_wmma && (!is(instr, VALU) || is(instr, WMMA | SWMMAC | TRANS)) {
            return 0;
        }
        let conflicts = |wmma: Instr<'_>| match is_wmma {
            true => named_reg(wmma, VDST).is_some_and(|result| has_factor(instr, result)),
            false => {
                explicit_uses(instr).any(|(_, reg)| overlaps(wmma, VDST, reg))
                    || named_reg(instr, VDST)
                        .is_some_and(|reg| overlaps(wmma, VDST, reg) || has_factor(wmma, reg))
            }
        };
        longest(WAITS.map(|(kind, latency, needed)| {
            self.past.counting_only(VALU).wait_after(needed + u32::from(is_wmma), kind, |earlier| {
                runs_on_xdl(earlier) && self.model.instr_latency(earlier) == latency && conflicts(earlier)
            })
        }))
    }
}
