//! RISC-V's memory queries.

use rllc_mir::{
    BaseOffsetWidth, Cluster, Extension, IndexRegister, Instr, MemAccess, MemoryHooks, NoAnswer, RegisterSum,
    StackSlotAccess,
};
use smallvec::smallvec;

use super::RiscV;
use crate::common::memory::{self, MemAccessDesc};

opcodes!(riscv: ADDI);
registers!(riscv: X0);

const CACHE_LINE_BYTES: u64 = 64;
const LONGEST_CLUSTER: u32 = 4;

impl MemoryHooks for RiscV {
    fn mem_access(&self, instr: Instr<'_>) -> Result<MemAccess, NoAnswer> {
        memory::describe(instr, MemAccessDesc::of(instr)?, &[X0])
    }

    fn base_offset_width(&self, instr: Instr<'_>) -> Option<BaseOffsetWidth> {
        memory::base_offset_with_mmo_width(instr, MemAccessDesc::find(instr)?)
    }

    fn trivially_disjoint(&self, a: Instr<'_>, b: Instr<'_>) -> bool {
        // LLC-QUIRK: `areMemAccessesTriviallyDisjoint` takes any opcode of the form `value, base, offset`,
        // even the compressed ones that `getMemOperandsWithOffsetWidth` declines.
        memory::offsets_do_not_overlap(a, b, |instr| {
            let desc = MemAccessDesc::find(instr)
                .filter(|desc| desc.offset.get() == Some(2) && desc.bases().eq([1]))?;
            memory::base_offset_with_mmo_width(instr, &MemAccessDesc { in_llvm_view: 0, ..*desc })
        })
    }

    fn should_cluster(&self, first: Instr<'_>, second: Instr<'_>, cluster: Cluster) -> bool {
        let (Some(x), Some(y)) = (self.base_offset_width(first), self.base_offset_width(second)) else {
            return false;
        };
        cluster.accesses <= LONGEST_CLUSTER
            && x.offset.abs_diff(y.offset) < CACHE_LINE_BYTES
            && memory::same_base_pointer(first, 1, second, 1, cluster)
    }

    fn access_family(&self, instr: Instr<'_>) -> Option<(bool, &'static str)> {
        MemAccessDesc::find(instr)
            .filter(|desc| desc.in_llvm_view >= 0)
            .map(|_| (instr.may_load(), instr.name()))
    }

    fn as_sum(&self, instr: Instr<'_>) -> Option<RegisterSum> {
        instr.reg(1).filter(|_| instr.opcode() == ADDI)?;
        Some(RegisterSum {
            terms: smallvec![IndexRegister::new(1, 1, Extension::None)],
            constant: instr.imm(2)?,
            needs_promise: false,
        })
    }

    fn stack_slot_access(&self, instr: Instr<'_>) -> Option<StackSlotAccess> {
        memory::stack_slot_access(instr, MemAccessDesc::find(instr)?)
    }
}
