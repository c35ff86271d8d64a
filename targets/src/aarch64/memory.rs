//! AArch64's memory queries.

use rllc_mir::{
    BaseOffsetWidth, Cluster, Footprint, Instr, MemAccess, MemoryHooks, NoAnswer, RegisterSum,
    StackSlotAccess, Step,
};

use super::{AArch64, memory_pairs, memory_sums};
use crate::common::memory::{self, MemAccessDesc};

opcodes!(aarch64: LDR_ZA, LDR_ZA_PSEUDO, STR_ZA);
registers!(aarch64: XZR, WZR);

/// Whether the function runs in streaming mode. Only then does `vscale` give the length of a row of ZA.
fn is_streaming(instr: Instr<'_>) -> bool {
    ["aarch64_pstate_sm_enabled", "aarch64_pstate_sm_body"]
        .iter()
        .any(|name| instr.function().has_attribute(name))
}

impl MemoryHooks for AArch64 {
    fn mem_access(&self, instr: Instr<'_>) -> Result<MemAccess, NoAnswer> {
        let desc = MemAccessDesc::of(instr)?;
        let mut access = memory::describe(instr, desc, &[XZR, WZR])?;
        // In a post-indexed NEON structure access, `$xzr` as the increment means the size of the access.
        if desc.update_register.get().and_then(|position| instr.reg(position)).is_some_and(|reg| reg == XZR)
            && let Some(write_back) = &mut access.write_back
            && desc.width != 0
        {
            write_back.step = Step::Bytes(desc.width.into());
        }
        if matches!(instr.namesake(), LDR_ZA | LDR_ZA_PSEUDO | STR_ZA) && !is_streaming(instr) {
            (access.footprint, access.width) = (Footprint::Derived, None);
        }
        Ok(access)
    }

    fn base_offset_width(&self, instr: Instr<'_>) -> Option<BaseOffsetWidth> {
        memory::base_offset_width(instr, MemAccessDesc::find(instr)?)
    }

    fn trivially_disjoint(&self, a: Instr<'_>, b: Instr<'_>) -> bool {
        memory::offsets_do_not_overlap(a, b, |instr| self.base_offset_width(instr))
    }

    fn should_cluster(&self, first: Instr<'_>, second: Instr<'_>, cluster: Cluster) -> bool {
        cluster.accesses <= 2 && memory_pairs::would_pair(first, second)
    }

    fn access_family(&self, instr: Instr<'_>) -> Option<(bool, &'static str)> {
        memory_sums::family(instr.name()).filter(|_| instr.may_load_or_store())
    }

    fn as_sum(&self, instr: Instr<'_>) -> Option<RegisterSum> {
        memory_sums::as_sum(instr)
    }

    fn stack_slot_access(&self, instr: Instr<'_>) -> Option<StackSlotAccess> {
        memory::stack_slot_access(instr, MemAccessDesc::find(instr)?)
    }
}
