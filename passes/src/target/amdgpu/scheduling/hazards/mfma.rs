//! The hazards of the matrix unit and of dot products, from gfx90a on. An MFMA computes `src0 × src1 + src2`
//! in a number of passes, which is its latency in the scheduling model.

use rllc_mir::{Instr, Reg};
use rllc_targets::amdgpu::kinds::*;
use rllc_targets::{opcodes, operand_names, registers};

use super::super::matrix::is_mfma;
use super::super::operands::*;
use super::history::longest;
use super::{Issue, MATRIX_DEPTH};

opcodes!(amdgpu: V_MFMA_F64_4X4X4F64_e64, V_MFMA_F64_4X4X4F64_vgprcd_e64);
opcodes!(amdgpu: V_MFMA_F64_16X16X4F64_e64, V_MFMA_F64_16X16X4F64_vgprcd_e64);
opcodes!(amdgpu: V_MFMA_F64_16X16X4F64_mac_e64, V_MFMA_F64_16X16X4F64_mac_vgprcd_e64);
opcodes!(amdgpu: V_FMA_F64_e64, V_FMAC_F64_e32, V_FMAC_F64_e64, V_FMAC_F64_dpp);
registers!(amdgpu: EXEC);
operand_names!(amdgpu: SRC2, VDST);

const LONGEST_WAIT: u32 = MATRIX_DEPTH as u32;
const DOT_WAIT: u32 = 3;

/// The part of the matrix unit that runs an MFMA.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pipe {
    /// Everything of less than 32 bits, and before gfx940 single precision too.
    Xdl,
    /// Single precision, from gfx940 on.
    Sgemm,
    /// Double precision, on 4×4 matrices.
    SmallDgemm,
    /// Double precision, on 16×16 matrices.
    LargeDgemm,
}

fn dgemm_pipe(instr: Instr<'_>) -> Option<Pipe> {
    match instr.opcode() {
        V_MFMA_F64_4X4X4F64_e64 | V_MFMA_F64_4X4X4F64_vgprcd_e64 => Some(Pipe::SmallDgemm),
        V_MFMA_F64_16X16X4F64_e64 | V_MFMA_F64_16X16X4F64_vgprcd_e64 => Some(Pipe::LargeDgemm),
        V_MFMA_F64_16X16X4F64_mac_e64 | V_MFMA_F64_16X16X4F64_mac_vgprcd_e64 => Some(Pipe::LargeDgemm),
        _ => None,
    }
}

fn is_dgemm(instr: Instr<'_>) -> bool {
    dgemm_pipe(instr).is_some()
}

/// How an instruction meets the result of an MFMA.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Meeting {
    /// A VALU instruction reads it, or an MFMA multiplies it.
    Computes,
    /// A memory instruction or an export reads it.
    Transfers,
    Overwrites,
}

impl Issue<'_> {
    pub(super) fn matrix_unit(self) -> u32 {
        if is_mfma(self.instr) {
            self.mfma()
        } else if is(self.instr, VALU | VMEM | DS | EXPORT) && self.past.has_any(MAI | DOT) {
            self.beside_mfma()
        } else {
            0
        }
    }

    fn pipe(self, mfma: Instr<'_>) -> Pipe {
        // The name ends with the shape and the type of the factors, as in `32X32X2F32`.
        let has_single_factors = || ["X1F32", "X2F32", "X4F32"].iter().any(|end| mfma.name().contains(end));
        dgemm_pipe(mfma).unwrap_or_else(|| {
            if self.chip.from_gfx940 && has_single_factors() { Pipe::Sgemm } else { Pipe::Xdl }
        })
    }

    /// The wait states still missing after the latest MFMA that wrote a part of `reg`.
    fn after_mfma(self, reg: Reg, needed: impl Fn(Instr<'_>) -> u32) -> u32 {
        let writer = self.past.latest(LONGEST_WAIT, MAI, |it| is_mfma(it) && overlaps(it, VDST, reg));
        writer.map_or(0, |(writer, passed)| needed(writer).saturating_sub(passed))
    }

    fn result_wait(self, writer: Instr<'_>, meeting: Meeting) -> u32 {
        let passes = self.model.instr_latency(writer);
        match (self.pipe(writer), meeting) {
            (Pipe::Xdl, _) => passes + 3 + u32::from(self.chip.from_gfx950 && passes != 2),
            (Pipe::Sgemm, _) => passes + 2,
            (Pipe::SmallDgemm, Meeting::Transfers) => 9,
            (Pipe::SmallDgemm, _) => 6,
            (Pipe::LargeDgemm, Meeting::Transfers) => 18,
            (Pipe::LargeDgemm, Meeting::Computes) if self.chip.from_gfx950 => 19,
            (Pipe::LargeDgemm, _) => 11,
        }
    }

    /// The wait before this MFMA may add to `sum`, which `writer` has written in whole or in part.
    fn accumulator_wait(self, writer: Instr<'_>, sum: Reg) -> u32 {
        let (chip, passes) = (self.chip, self.model.instr_latency(writer));
        let pipes = (self.pipe(writer), self.pipe(self.instr));
        if named_reg(writer, VDST) == Some(sum) {
            // The unit forwards a whole accumulator, but for the quickest instructions.
            return match pipes {
                (Pipe::SmallDgemm, Pipe::SmallDgemm) => 4,
                _ if chip.from_gfx940 && passes == 2 => 2,
                _ => 0,
            };
        }
        match pipes {
            (Pipe::Xdl, Pipe::Xdl) if chip.from_gfx940 => passes + 1 + u32::from(chip.from_gfx950),
            (Pipe::Xdl, Pipe::Xdl) => passes,
            (Pipe::Xdl, _) => passes + 1 + u32::from(chip.from_gfx950 && passes != 2),
            (_, Pipe::Xdl) => 0,
            (Pipe::Sgemm, _) => passes,
            (Pipe::SmallDgemm, _) => 4,
            (Pipe::LargeDgemm, _) if chip.from_gfx950 => 17,
            (Pipe::LargeDgemm, _) => 9,
        }
    }

    fn mfma(self) -> u32 {
        let Self { instr, past, .. } = self;
        let mut wait = past.wait_after(4, VALU, |it| !is_mfma(it) && it.modifies_reg(EXEC));
        for (index, reg) in explicit_uses(instr) {
            let from_valu =
                past.wait_after(2, VALU, |it| !is_mfma(it) && !is(it, DOT) && it.modifies_reg(reg));
            let from_mfma = self.after_mfma(reg, |writer| match position(instr, SRC2) == Some(index) {
                true => self.accumulator_wait(writer, reg),
                false => self.result_wait(writer, Meeting::Computes),
            });
            wait = longest([wait, from_valu, from_mfma]);
        }
        wait
    }

    /// The wait after the latest dot product that wrote `reg`. If `may_chain`, one of the same opcode needs none.
    fn after_dot(self, reg: Reg, may_chain: bool) -> u32 {
        match self.past.latest(DOT_WAIT, DOT, |it| overlaps(it, VDST, reg)) {
            Some((dot, passed)) if !may_chain || dot.opcode() != self.instr.opcode() => DOT_WAIT - passed,
            _ => 0,
        }
    }

    /// On gfx90a, a DGEMM makes the hardware overlook that an access reads the VALU result before it.
    fn across_dgemm(self, reg: Reg) -> u32 {
        let mut has_crossed = false;
        self.past.wait_after(2, VALU, |earlier| {
            has_crossed |= is_dgemm(earlier);
            has_crossed && earlier.modifies_reg(reg)
        })
    }

    /// An XDL instruction reads its accumulator in every pass.
    fn before_overwriting_accumulator(self, reg: Reg) -> u32 {
        let reads = |it: Instr<'_>| is_mfma(it) && overlaps(it, SRC2, reg) && self.pipe(it) == Pipe::Xdl;
        let reader = self.past.latest(15, MAI, reads);
        reader.map_or(0, |(reader, passed)| self.model.instr_latency(reader).saturating_sub(1 + passed))
    }

    /// The hazards of a vector instruction that is no MFMA.
    fn beside_mfma(self) -> u32 {
        let Self { instr, chip, .. } = self;
        let meeting = if is(instr, VMEM | DS | EXPORT) { Meeting::Transfers } else { Meeting::Computes };
        let mut wait = match instr.opcode() {
            V_FMA_F64_e64 | V_FMAC_F64_e32 | V_FMAC_F64_e64 | V_FMAC_F64_dpp => {
                self.past.wait_after(2, MAI, is_dgemm)
            }
            _ => 0,
        };
        for (index, reg) in explicit_uses(instr).filter(|&(_, reg)| is_vector_register(instr, reg)) {
            wait = wait.max(self.after_dot(reg, position(instr, SRC2) == Some(index)));
            wait = wait.max(self.after_mfma(reg, |writer| self.result_wait(writer, meeting)));
            if is(instr, VMEM | DS) && !chip.from_gfx940 {
                wait = wait.max(self.across_dgemm(reg));
            }
        }
        for reg in explicit_defs(instr) {
            wait = wait.max(self.after_dot(reg, true));
            wait = wait.max(self.after_mfma(reg, |writer| self.result_wait(writer, Meeting::Overwrites)));
            wait = wait.max(self.before_overwriting_accumulator(reg));
        }
        wait
    }
}
