use rstest::rstest;

use crate::{last, read};

#[rstest]
#[case("aarch64", "$w0 = MOVi32imm 305419896", true)]
#[case("aarch64", "$x0 = MOVi64imm 1311768467463790321", false)]
#[case("aarch64", "$x0 = ADDXrs $x1, $x2, 3", false)]
#[case("aarch64 +alu-lsl-fast", "$x0 = ADDXrs $x1, $x2, 3", true)]
#[case("aarch64 +alu-lsl-fast", "$x0 = ADDXrs $x1, $x2, 5", false)]
#[case("aarch64 +exynos-cheap-as-move", "$x0 = EORXrs $x1, $x2, 2", true)]
#[case("aarch64", "$x0 = COPY $d0", false)]
#[case("amdgcn", "$sgpr0 = S_MOV_B32 1", true)]
#[case("x86_64", "$eax = MOV32ri 1", true)]
#[case("x86_64", "$eax = BSWAP32r $eax", false)]
#[case("riscv64", "$x10 = ADDI $x0, 7", true)]
#[case("riscv64", "$x10 = ADDI $x11, 7", false)]
#[case("riscv64", "$f0_d = FSGNJ_D $f1_d, $f1_d", true)]
#[case("riscv64", "$f0_d = FSGNJ_D $f1_d, $f2_d", false)]
#[case("powerpc64le", "$x3 = LI8 1", true)]
#[case("powerpc64le", "$x3 = MULLD $x3, $x3", false)]
#[case("hexagon", "$r0 = A2_tfrsi 100000", true)]
#[case("hexagon", "$r0 = M2_mpyi $r0, $r0", false)]
#[case("lanai", "$r6 = ADD_R $r6, $r7, 0", true)]
fn cheapness(#[case] target: &str, #[case] instr: &str, #[case] is_cheap: bool) {
    let function = read(target, instr);
    assert_eq!(function.target().is_as_cheap_as_a_move(last(&function)), is_cheap);
}

#[rstest]
#[case("aarch64", "$w0 = ORRWrs $wzr, $w1, 0", Some(2))]
#[case("aarch64", "$w0 = ORRWrs $wzr, $w1, 0, implicit-def $x0", None)]
#[case("aarch64", "$x0 = ORRXrs $xzr, $x1, 1", None)]
#[case("x86_64", "$eax = MOV32rr $ecx", Some(1))]
#[case("riscv64", "$x10 = ADDI $x11, 0", Some(1))]
#[case("riscv64", "$x10 = OR $x0, $x11", Some(2))]
#[case("riscv64", "$x10 = ADDI $x11, 1", None)]
#[case("riscv64", "$x10 = ADDI &table, 0", None)]
fn moves(#[case] target: &str, #[case] instr: &str, #[case] source: Option<usize>) {
    let function = read(target, instr);
    assert_eq!(function.target().moved_operand(last(&function)), source);
}

#[rstest]
#[case("$vgpr0 = V_MOV_B32_e32 0, implicit $exec", true)]
#[case("$sgpr0 = V_READFIRSTLANE_B32 $vgpr0, implicit $exec", false)]
#[case("$vgpr0 = COPY $sgpr0, implicit $exec", false)]
#[case("%0:sreg_64 = V_CMP_EQ_U32_e64 0, $vgpr0, implicit $exec; $vcc = COPY %0", false)]
#[case(
    "%0:sreg_64 = V_CMP_EQ_U32_e64 0, $vgpr0, implicit $exec; $vcc = S_AND_B64 $exec, %0, implicit-def $scc",
    true
)]
fn amdgpu_reads_of_the_mask(#[case] instrs: &str, #[case] is_ignorable: bool) {
    let function = read("amdgcn", instrs);
    let first = function.instrs().next().unwrap();
    assert_eq!(function.target().is_ignorable_use(first, first.operands().len() - 1), is_ignorable);
}

#[rstest]
#[case("$exec = S_OR_B64 $exec, $vcc, implicit-def $scc", true)]
#[case("$exec_lo = S_MOV_B32 0", true)]
#[case("$sgpr0 = SI_RESTORE_S32_FROM_VGPR $vgpr0, 0", true)]
#[case("$exec = COPY $vcc", false)]
#[case("$exec = S_MOV_B64_term 0", false)]
#[case("$vgpr0 = IMPLICIT_DEF", false)]
fn amdgpu_prologues(#[case] instr: &str, #[case] is_prologue: bool) {
    let function = read("amdgcn", instr);
    assert_eq!(function.target().is_block_prologue(last(&function)), is_prologue);
}

#[rstest]
#[case("gr32", true)]
#[case("rfp80", false)]
#[case("ccr", false)]
fn x86_classes_that_move(#[case] class: &str, #[case] moves: bool) {
    let function = read("x86_64", "");
    assert_eq!(function.target().may_move_defs_of(function.facts().find_class(class).unwrap()), moves);
}

/// Whatever orders memory must stop a load, by its flags or by the hook.
#[rstest]
#[case("aarch64", "DMB 11")]
#[case("amdgcn", "ATOMIC_FENCE 5, 1")]
#[case("x86_64", "MFENCE")]
#[case("riscv64", "FENCE_TSO")]
#[case("powerpc64le", "SYNC 1")]
#[case("hexagon", "Y2_barrier")]
fn fences(#[case] target: &str, #[case] instr: &str) {
    let function = read(target, instr);
    assert!(last(&function).acts_as_store() || function.target().is_fence(last(&function)));
}
