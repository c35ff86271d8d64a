//! The hazards of memory instructions.

use rllc_mir::{Instr, Reg};
use rllc_targets::amdgpu::kinds::*;
use rllc_targets::operand_names;

use super::super::operands::{bits_of, is_vector_register, named_imm, named_reg, position};
use super::Issue;
use super::history::longest;

operand_names!(amdgpu: VDATA, SOFFSET, OFFSET, VADDR0, SRSRC);

/// With this many separate addresses, an NSA image instruction is 16 bytes long.
const LONG_NSA_ADDRESSES: usize = 6;

/// The register of a store of more than two dwords, which the store goes on reading after it issues.
fn wide_store_data(store: Instr<'_>) -> Option<Reg> {
    let data =
        named_reg(store, VDATA).filter(|_| store.may_store() && named_reg(store, SOFFSET).is_none())?;
    (bits_of(store, data) > 64).then_some(data)
}

fn is_long_nsa(image: Instr<'_>) -> bool {
    let ends = position(image, VADDR0).zip(position(image, SRSRC));
    ends.is_some_and(|(first, resource)| resource >= first + LONG_NSA_ADDRESSES)
}

impl Issue<'_> {
    /// A soft clause that is replayed must find its inputs unchanged, and must not repeat a store.
    fn soft_clause(self, kinds: u64) -> u32 {
        let clause = self.past.run_of(kinds);
        let members = clause.clone().chain([self.instr]);
        let overwrites_input = || {
            let mut defs = members.clone().flat_map(Instr::defs);
            defs.any(|def| members.clone().any(|member| member.reads_reg(def.reg)))
        };
        let must_end = self.chip.may_replay
            && clause.flat_map(Instr::defs).next().is_some()
            && (self.instr.may_store() || overwrites_input());
        must_end.into()
    }

    pub(super) fn smem(self) -> u32 {
        let clause = self.soft_clause(SMRD);
        if self.chip.generation != 6 {
            return clause;
        }
        let writers = if self.instr.name().starts_with("S_BUFFER_") { VALU | SALU } else { VALU };
        clause.max(longest(self.instr.uses().map(|used| self.past.wait_after_write(4, writers, used.reg))))
    }

    pub(super) fn vmem(self) -> u32 {
        if self.chip.generation < 8 {
            return 0;
        }
        let scalars = self.instr.uses().filter(|used| !is_vector_register(self.instr, used.reg));
        self.soft_clause(VMEM).max(longest(scalars.map(|used| self.past.wait_after_write(5, VALU, used.reg))))
    }

    /// The wait before the data of a wide store may be overwritten.
    pub(super) fn after_wide_store(self) -> u32 {
        if self.chip.generation == 6 {
            return 0;
        }
        let needed = if self.chip.from_gfx940 { 2 } else { 1 };
        // An implicit definition of a whole tuple only says that it is live.
        let written = self.instr.defs().filter(|def| !def.is_implicit() || self.instr.is_inline_asm());
        let is_overwritten =
            |data: Reg| written.clone().any(|def| self.instr.function().regs_overlap(def.reg, data));
        self.past
            .wait_after(needed, BUFFER | FLAT, |store| wide_store_data(store).is_some_and(is_overwritten))
    }

    /// On gfx10.1, some buffer offsets are misread directly after a long NSA instruction.
    pub(super) fn buffer_after_nsa(self) -> u32 {
        let is_exposed = self.chip.has_nsa_bug
            && is(self.instr, BUFFER)
            && named_imm(self.instr, OFFSET).is_some_and(|offset| offset & 0b110 != 0);
        if is_exposed { self.past.wait_after(1, IMAGE, is_long_nsa) } else { 0 }
    }
}
