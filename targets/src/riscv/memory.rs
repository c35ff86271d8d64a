//! RISC-V's memory queries.

use std::sync::LazyLock;

use rllc_mir::{
    BaseOffsetWidth, Cluster, Extension, IndexRegister, Instr, MemAccess, MemoryHooks, NoAnswer, RegisterSum,
    StackSlotAccess,
};
use smallvec::smallvec;

use super::{BLOB, RiscV};
use crate::common::memory::{self, Shape, Shapes};

opcodes!(riscv: ADDI);
registers!(riscv: X0);

static SHAPES: LazyLock<Shapes> = LazyLock::new(|| Shapes::new(BLOB));

const CACHE_LINE_BYTES: u64 = 64;
const LONGEST_CLUSTER: u32 = 4;

impl MemoryHooks for RiscV {
    fn mem_access(&self, instr: Instr<'_>) -> Result<MemAccess, NoAnswer> {
        memory::describe(instr, SHAPES.of(instr)?, &[X0])
    }

    fn base_offset_width(&self, instr: Instr<'_>) -> Option<BaseOffsetWidth> {
        memory::view_with_stated_width(instr, SHAPES.find(instr)?)
    }

    fn trivially_disjoint(&self, a: Instr<'_>, b: Instr<'_>) -> bool {
        // Here LLVM takes any opcode of the form `value, base, offset`, compressed ones too.
        memory::views_are_apart(a, b, |instr| {
            let shape =
                SHAPES.find(instr).filter(|shape| shape.offset.get() == Some(2) && shape.bases().eq([1]))?;
            memory::view_with_stated_width(instr, &Shape { in_llvm_view: 0, ..*shape })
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
        SHAPES.find(instr).filter(|shape| shape.in_llvm_view >= 0).map(|_| (instr.may_load(), instr.name()))
    }

    fn as_sum(&self, instr: Instr<'_>) -> Option<RegisterSum> {
        instr.reg(1).filter(|_| instr.opcode() == ADDI)?;
        Some(RegisterSum {
            terms: smallvec![IndexRegister::new(1, 1, Extension::None)],
            constant: instr.imm(2)?,
        })
    }

    fn stack_slot_access(&self, instr: Instr<'_>) -> Option<StackSlotAccess> {
        memory::stack_slot_access(instr, SHAPES.find(instr)?)
    }
}
