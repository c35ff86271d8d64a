//! The hazards of VALU instructions and of inline assembly, before gfx10.

use rllc_mir::{Instr, Reg};
use rllc_targets::amdgpu::kinds::*;
use rllc_targets::{opcodes, operand_names, registers};

use super::super::operands::*;
use super::Issue;
use super::history::{ANY, longest};

opcodes!(amdgpu: V_DIV_FMAS_F32_e64, V_DIV_FMAS_F64_e64, V_READLANE_B32, V_WRITELANE_B32, V_READFIRSTLANE_B32);
opcodes!(amdgpu: V_CVT_SR_BF8_F32_e64, V_CVT_SR_FP8_F32_e64);
opcodes!(amdgpu: V_CVT_SCALEF32_PK_FP4_BF16_e64, V_CVT_SCALEF32_PK_FP4_F16_e64, V_CVT_SCALEF32_PK_FP4_F32_e64);
opcodes!(amdgpu: V_CVT_SCALEF32_SR_BF8_BF16_e64, V_CVT_SCALEF32_SR_BF8_F16_e64, V_CVT_SCALEF32_SR_BF8_F32_e64);
opcodes!(amdgpu: V_CVT_SCALEF32_SR_FP8_BF16_e64, V_CVT_SCALEF32_SR_FP8_F16_e64, V_CVT_SCALEF32_SR_FP8_F32_e64);
opcodes!(amdgpu: V_CVT_SCALEF32_SR_PK_FP4_BF16_e64, V_CVT_SCALEF32_SR_PK_FP4_F16_e64, V_CVT_SCALEF32_SR_PK_FP4_F32_e64);
registers!(amdgpu: EXEC, VCC);
operand_names!(amdgpu: SRC0, SRC1, SRC0_MODIFIERS, SRC2_MODIFIERS, DST_SEL, OP_SEL, VDST);

/// The `dst_sel` that writes all of a register.
const WHOLE_DWORD: i64 = 6;
/// In `src0_modifiers`: the result goes to the high half.
const HIGH_HALF: i64 = 8;
/// In `src2_modifiers`, where the result is a byte: it goes to the odd byte of its half.
const ODD_BYTE: i64 = 4;

/// Whether a VALU instruction shifts its result into a part of the register, which takes a cycle more.
#[doc(alias = "getDstSelForwardingOperand")]
fn writes_part(instr: Instr<'_>) -> bool {
    let selects = |modifiers, bit: i64| {
        position(instr, OP_SEL).is_some() && named_imm(instr, modifiers).is_some_and(|it| it & bit != 0)
    };
    let selects_byte = match instr.opcode() {
        V_CVT_SCALEF32_SR_PK_FP4_BF16_e64
        | V_CVT_SCALEF32_SR_PK_FP4_F16_e64
        | V_CVT_SCALEF32_SR_PK_FP4_F32_e64 => true,
        V_CVT_SR_BF8_F32_e64
        | V_CVT_SR_FP8_F32_e64
        | V_CVT_SCALEF32_PK_FP4_BF16_e64
        | V_CVT_SCALEF32_PK_FP4_F16_e64
        | V_CVT_SCALEF32_PK_FP4_F32_e64
        | V_CVT_SCALEF32_SR_BF8_BF16_e64
        | V_CVT_SCALEF32_SR_BF8_F16_e64
        | V_CVT_SCALEF32_SR_BF8_F32_e64
        | V_CVT_SCALEF32_SR_FP8_BF16_e64
        | V_CVT_SCALEF32_SR_FP8_F16_e64
        | V_CVT_SCALEF32_SR_FP8_F32_e64 => selects(SRC2_MODIFIERS, ODD_BYTE),
        _ => false,
    };
    // LLC-QUIRK: in a packed instruction the bit is `op_sel_hi`, which is usually set.
    selects_byte
        || selects(SRC0_MODIFIERS, HIGH_HALF)
        || is(instr, SDWA) && named_imm(instr, DST_SEL).is_some_and(|part| part != WHOLE_DWORD)
}

impl Issue<'_> {
    pub(super) fn valu(self) -> u32 {
        let Self { instr, past, .. } = self;
        let own = match instr.opcode() {
            V_DIV_FMAS_F32_e64 | V_DIV_FMAS_F64_e64 => past.wait_after_write(4, VALU, VCC),
            V_READLANE_B32 | V_WRITELANE_B32 => {
                named_reg(instr, SRC1).map_or(0, |lane| past.wait_after_write(4, VALU, lane))
            }
            _ if is(instr, DPP) => {
                let inputs = instr.uses().filter(|used| is_vgpr(instr, used.reg));
                let for_inputs = longest(inputs.map(|used| past.wait_after_write(2, ANY, used.reg)));
                for_inputs.max(past.wait_after_write(5, VALU, EXEC))
            }
            _ => 0,
        };
        let forwarding = if self.chip.from_gfx940 { self.forwarding() } else { 0 };
        longest([own, forwarding, self.after_wide_store()])
    }

    pub(super) fn inline_asm(self) -> u32 {
        let forwarding = if self.chip.from_gfx940 { self.after_partial_write() } else { 0 };
        forwarding.max(self.after_wide_store())
    }

    /// Inline assembly is taken to write its results in parts.
    fn after_partial_write(self) -> u32 {
        let is_touched = |reg: Reg| self.instr.reads_reg(reg) || self.instr.modifies_reg(reg);
        self.past.wait_after(1, ANY, |earlier| match earlier.is_inline_asm() {
            true => earlier.defs().any(|def| is_touched(def.reg)),
            false => {
                is(earlier, VALU) && named_reg(earlier, VDST).is_some_and(is_touched) && writes_part(earlier)
            }
        })
    }

    /// From gfx940 on, some VALU results are not forwarded.
    fn forwarding(self) -> u32 {
        let Self { instr, past, .. } = self;
        let feeds = |earlier: Instr<'_>| explicit_uses(instr).any(|(_, reg)| overlaps(earlier, VDST, reg));
        let transcendental = if is(instr, TRANS) { 0 } else { past.wait_after(1, TRANS, feeds) };
        let scalars = explicit_uses(instr).map(|(_, reg)| reg).filter(|&reg| !is_vector_register(instr, reg));
        let scalars = scalars.chain(instr.reads_reg(VCC).then_some(VCC.into()));
        let lanes = match instr.opcode() {
            V_READLANE_B32 | V_READFIRSTLANE_B32 => {
                let source = named_reg(instr, SRC0).map_or(0, |reg| past.wait_after_write(1, VALU, reg));
                source.max(past.wait_after_write(4, VALU, EXEC))
            }
            V_WRITELANE_B32 => past.wait_after_write(4, VALU, EXEC),
            _ => 0,
        };
        let for_scalars = longest(scalars.map(|reg| past.wait_after_write(2, VALU, reg)));
        longest([transcendental, for_scalars, lanes, self.after_partial_write()])
    }
}
