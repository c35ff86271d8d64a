//! The scheduling models on real instructions. The expected values are LLVM 22's.

use rllc_mir::sched_model::SchedModel;
use rstest::rstest;

use crate::{Snippet, TARGETS};

/// The first instruction's latency and micro-ops, and the latency from its result to the second.
#[rstest]
#[case::a_plain_timing("aarch64 cortex-a55", "$x0 = MADDXrrr $x1, $x2, $x3\n$x4 = MADDXrrr $x0, $x2, $x3", [4, 1, 3])]
#[case::a_read_advance("aarch64 neoverse-v2", "$x0 = MADDXrrr $x1, $x2, $x3\n$x4 = MADDXrrr $x1, $x2, $x0", [2, 1, 1])]
#[case::a_small_shift("aarch64 neoverse-v2", "$x0 = ADDXrs $x1, $x2, 4\n$x3 = ADDXri $x0, 1, 0", [1, 1, 1])]
#[case::a_large_shift("aarch64 neoverse-v2", "$x0 = ADDXrs $x1, $x2, 5\n$x3 = ADDXri $x0, 1, 0", [2, 1, 2])]
#[case::a_cpu_alias_and_a_physical_copy("aarch64 cyclone", "$x0 = COPY $x1\n$x3 = ADDXri $x0, 1, 0", [0, 1, 0])]
#[case::a_virtual_copy("aarch64 cyclone", "%0:gpr64common = COPY $x1\n$x3 = ADDXri %0, 1, 0", [1, 1, 1])]
#[case::a_zero_idiom("x86_64 skylake", "$eax = XOR32rr $eax, $eax, implicit-def $eflags\n$ecx = MOV32rr $eax", [0, 1, 0])]
#[case::another_xor("x86_64 skylake", "$eax = XOR32rr $eax, $ecx, implicit-def $eflags\n$ecx = MOV32rr $eax", [1, 1, 1])]
#[case::a_two_part_address("x86_64 btver2", "$rax = LEA64r $rdi, 1, $rsi, 0, $noreg\n$rcx = MOV64rr $rax", [1, 1, 1])]
#[case::a_three_part_address("x86_64 btver2", "$rax = LEA64r $rdi, 1, $rsi, -8, $noreg\n$rcx = MOV64rr $rax", [2, 1, 2])]
#[case::a_narrow_vector_copy("amdgcn gfx900", "%0:vreg_256 = COPY undef %1:vreg_256\nS_NOP 0, implicit %0", [1, 1, 1])]
#[case::a_wide_vector_copy("amdgcn gfx900", "%0:vreg_512 = COPY undef %1:vreg_512\nS_NOP 0, implicit %0", [2, 1, 2])]
#[case::a_condition_for_a_branch("powerpc64 g5", "$cr0 = CMPWI $r3, 0\nBCCLR 76, $cr0, implicit $lr, implicit $rm", [1, 1, 3])]
#[case::the_default_of_aix("powerpc64-ibm-aix", "$x3 = MULLD $x4, $x5\n$x6 = ADD8 $x3, $x3", [5, 2, 5])]
#[case::half_cycles("hexagon hexagonv68", "$r0 = M2_mpyi $r1, $r2\n$r3 = A2_add $r0, $r0", [1, 1, 2])]
#[case::an_itinerary("lanai v11", "$r9 = LDW_RI $r6, 0, 0\n$r7 = ADD_R $r7, $r9, 0", [1, 1, 2])]
#[case::no_model("lanai", "$r9 = LDW_RI $r6, 0, 0\n$r7 = ADD_R $r7, $r9, 0", [4, 1, 4])]
#[case::a_bypass("riscv64 sifive-u74", "$x10 = ADD $x11, $x12\n$x13 = ADD $x10, $x11", [3, 1, 1])]
fn timing(#[case] target: &str, #[case] text: &str, #[case] expected: [u32; 3]) {
    let snippet = Snippet::parse(target, text).unwrap();
    let (model, first, second) =
        (SchedModel::of(snippet.function().subtarget()), snippet.first(), snippet.last());
    let (used, _) =
        second.reg_operands().find(|(_, it)| it.is_use() && Some(it.reg) == first.reg(0)).unwrap();
    let to_second = model.operand_latency((first, 0), Some((second, used)));
    assert_eq!([model.instr_latency(first), model.micro_ops(first), to_second], expected);
}

#[test]
fn every_cpu_has_a_model_whose_timings_name_its_resources() {
    for (target, _) in TARGETS {
        for cpu in target.built_in_facts().cpu_names() {
            let model = SchedModel::of_cpu(target.built_in_facts(), cpu);
            assert_ne!(model.id(), SchedModel::of_cpu(target.built_in_facts(), "").id(), "{cpu}");
            let mut used = model.timings().flat_map(|timing| timing.uses).map(|it| usize::from(it.resource));
            assert!(used.all(|resource| (1..model.resources().len()).contains(&resource)), "{cpu}");
        }
    }
}
