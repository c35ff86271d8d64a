//! Each rule of the prover, on a right change and on a wrong one beside it.
//!
//! In `«old|right|wrong»` the last may be left out, and is then the same as the right one.

use rllc_passes::motion_check::check_motion;
use rstest::rstest;

use crate::fail_closed::read;
use crate::motion::summary;

pub fn version(text: &str, which: usize) -> String {
    let choose = |piece: &str| piece.split('|').take(which + 1).last().unwrap().to_owned();
    text.split(['«', '»']).map(choose).collect()
}

fn proves_only_the_right_one(triple: &str, text: &str) {
    let [old, right, wrong] = [0, 1, 2].map(|which| read(triple, &version(text, which)));
    assert_eq!(summary(check_motion(&old, &right)), "proven", "{old}{right}");
    assert_ne!(summary(check_motion(&old, &wrong)), "proven", "{old}{wrong}");
}

#[rstest]
#[case::commuted(
    "riscv64",
    "bb.0:; liveins: $x10, $x11; $x12 = MUL «$x10, $x11|$x11, $x10»; $x10 = SUB «$x12, $x10|$x12, $x10|$x10, $x12»; PseudoRET implicit $x10"
)]
#[case::commuted_with_another_condition(
    "x86_64",
    "bb.0:; liveins: $eax, $ecx, $eflags; %0:gr32 = COPY $eax; %1:gr32 = COPY $ecx
    %2:gr32 = CMOV32rr «%0, %1, 4|%1, %0, 5|%1, %0, 4», implicit $eflags; $eax = COPY %2; RET 0, $eax"
)]
#[case::addition_as_lea("x86_64", "bb.0:; liveins: $rdi; %0:gr64 = COPY $rdi
    %1:gr64 = «ADD64ri32 %0, 8, implicit-def dead $eflags|LEA64r %0, 1, $noreg, 8, $noreg|LEA64r %0, 1, $noreg, 9, $noreg»; $rax = COPY %1; RET 0, $rax")]
#[case::no_new_promise("x86_64", "bb.0:; liveins: $rdi; %0:gr64 = COPY $rdi
    %1:gr64 = «INC64r %0|ADD64ri32 %0, 1|nsw ADD64ri32 %0, 1», implicit-def dead $eflags; $rax = COPY %1; RET 0, $rax")]
#[case::two_address_form("x86_64", "bb.0:; liveins: $edi, $esi; %0:gr32 = COPY $edi; %1:gr32 = COPY $esi; «|%2:gr32 = COPY %0|%2:gr32 = COPY %1»
    %2:gr32 = SUB32rr «%0|%2», %1, implicit-def dead $eflags; $eax = COPY %2; RET 0, $eax")]
#[case::phis_that_swap("riscv64", "bb.0:; liveins: $x10, $x11; %0:gpr = COPY $x10; %1:gpr = COPY $x11; «|%2:gpr = COPY %0; %3:gpr = COPY %1»
    bb.1:; «%2:gpr = PHI %0, %bb.0, %3, %bb.1; %3:gpr = PHI %1, %bb.0, %2, %bb.1|»; SD %2, %0, 0 :: (store (s64))
    «|%4:gpr = COPY %2; %2:gpr = COPY %3; %3:gpr = COPY %4|%2:gpr = COPY %3; %3:gpr = COPY %2»; BNE %0, %1, %bb.1; bb.2:; PseudoRET")]
#[case::undefined_input_of_a_phi(
    "riscv64",
    "bb.0:; liveins: $x10, $x11; «%0:gpr = IMPLICIT_DEF|»; BNE $x10, $x0, %bb.2
    bb.1:; liveins: $x11; «%1:gpr = ADDI $x11, 1|$x10 = ADDI $x11, 1|$x12 = ADDI $x11, 1»
    bb.2:; «%2:gpr = PHI %0, %bb.0, %1, %bb.1; $x10 = COPY %2|liveins: $x10»; PseudoRET implicit $x10"
)]
#[case::lanes_of_a_tuple("hexagon", "bb.0:; liveins: $r0, $r1
    «%0:doubleregs = REG_SEQUENCE $r1, %subreg.isub_lo, $r0, %subreg.isub_hi|undef %0.isub_lo:doubleregs = COPY $r1; %0.isub_hi:doubleregs = COPY $r0|undef %0.isub_lo:doubleregs = COPY $r1; undef %0.isub_hi:doubleregs = COPY $r0»
    $d0 = COPY %0; PS_jmpret $r31, implicit-def dead $pc, implicit $d0")]
#[case::zeroed_upper_half("x86_64", "bb.0:; liveins: $rdi
    «%0:gr32 = MOV32rr $edi; $rax = SUBREG_TO_REG 0, %0, %subreg.sub_32bit|$eax = MOV32rr $edi, implicit-def $rax|$eax = COPY $edi, implicit-def $rax»; RET 0, $rax")]
#[case::asserted_but_not_zeroed("aarch64", "bb.0:; liveins: $x0; %0:gpr32 = «ORRWrs $wzr, $w0, 0|ORRWrs $wzr, $w0, 0|COPY $w0»; «|%2:gpr32 = COPY %0»
    %1:gpr64 = SUBREG_TO_REG 0, «%0|%2», %subreg.sub_32; $x0 = COPY %1; RET_ReallyLR implicit $x0")]
#[case::kept_upper_bytes(
    "x86_64",
    "bb.0:; liveins: $eax, $ecx, $edx; «$esi = COPY $ecx; $eax = COPY $esi|$eax = COPY $ecx|$eax = COPY $edx»
    $al = MOV8ri 1, implicit $eax, implicit-def $eax; RET 0, $eax"
)]
#[case::across_a_call(
    "aarch64",
    "bb.0:; liveins: $x0; «%0:gpr64|$x19|$x9» = COPY $x0; BL &g, csr_aarch64_aapcs, implicit-def dead $lr
    $x0 = COPY «%0|$x19|$x9»; RET_ReallyLR implicit $x0"
)]
#[case::half_kept_by_a_call("aarch64", "bb.0:; liveins: $q0; «%0:fpr64 = COPY $d0|$d8 = COPY $d0»; «%1:fpr128 = COPY $q0|%1:fpr128 = COPY $q0|$q9 = COPY $q0»
    BL &g, csr_aarch64_aapcs, implicit-def dead $lr; $d0 = COPY «%0|$d8»; $q1 = COPY «%1|%1|$q9»; RET_ReallyLR implicit $d0, implicit $q1")]
#[case::tied_registers(
    "x86_64",
    "«|failsVerification: true» --- bb.0:; liveins: $eax, $ecx; «%0:gr32|$eax|$edx» = NOT32r $eax; $eax = COPY «%0|$eax|$edx»; RET 0, $eax"
)]
#[case::rematerialised(
    "riscv64",
    "bb.0:; liveins: $x10; «%0:gpr = LUI 5|»; BNE $x10, $x0, %bb.2; bb.1:; «|$x10 = LUI 5»; PseudoBR %bb.3
    bb.2:; «|$x10 = LUI 5|$x10 = LUI 6»; bb.3:; «$x10 = COPY %0|liveins: $x10»; PseudoRET implicit $x10"
)]
#[case::term_with_asserted_zeros("x86_64", "bb.0:; liveins: $edi; %0:gr32 = NOT32r $edi; %1:gr64_nosp = SUBREG_TO_REG 0, %0, %subreg.sub_32bit
    $rax = «SHL64ri %1, 3, implicit-def dead $eflags|LEA64r $noreg, 8, %1, 0, $noreg|LEA64r $noreg, 4, %1, 0, $noreg»; RET 0, $rax")]
#[case::quotient_is_zero_extended("x86_64", "bb.0:; liveins: $eax, $edx, $ecx; DIV32r $ecx, implicit-def $eax, implicit-def $edx, implicit-def dead $eflags, implicit $eax, implicit $edx
    «%0:gr32 = COPY $eax; $rax = SUBREG_TO_REG 0, %0, %subreg.sub_32bit|$eax = KILL $eax, implicit-def $rax|$eax = KILL $eax, implicit-def $rax; $ah = MOV8ri 0»; RET 0, $rax")]
#[case::constant_register(
    "lanai",
    "bb.0:; «$r20 = COPY $r1|»; CALL &g, csr, implicit-def dead $rca; $rv = COPY «$r1|$r1|$r0»; RET implicit $rv, implicit $rca"
)]
#[case::unmarked_write_back(
    "lanai",
    "bb.0:; liveins: $r6; «$r7 = COPY $r6|$r12 = COPY $r6|»; $r8 = LDW_RI $r6, 4, 64 :: (load (s32))
    «|$r7 = COPY $r12|$r7 = COPY $r6»; RET implicit $r7, implicit $r8, implicit $rca"
)]
#[case::lifetimes_dropped(
    "riscv64",
    "stack: [{ id: 0, size: 8 }] --- bb.0:; «LIFETIME_START %stack.0||LIFETIME_END %stack.0»; SD $x0, %stack.0, 0 :: (store (s64)); «LIFETIME_END %stack.0|»; PseudoRET"
)]
#[case::folded_constant("x86_64", "constants: [{ id: 0, value: 'i32 1' }, { id: 1, value: 'i32 2' }] --- bb.0:; liveins: $eax
    «$ecx = MOV32rm $rip, 1, $noreg, %const.0, $noreg :: (load (s32) from constant-pool); $eax = SUB32rr $eax, $ecx, implicit-def dead $eflags|»
    «|$eax = SUB32rm $eax, $rip, 1, $noreg, %const.0, $noreg, implicit-def dead $eflags :: (load (s32) from constant-pool)|$eax = SUB32rm $eax, $rip, 1, $noreg, %const.1, $noreg, implicit-def dead $eflags :: (load (s32) from constant-pool)»
    RET 0, $eax")]
#[case::scalable_spill("aarch64 a64fx", "«|stack: [{ id: 0, type: spill-slot, size: 16, alignment: 16, stack-id: scalable-vector }]|stack: [{ id: 0, type: spill-slot, size: 16, alignment: 16 }]» ---
    bb.0:; liveins: $z0; «$z1 = COPY $z0|STR_ZXI $z0, %stack.0, 0; $z1 = LDR_ZXI %stack.0, 0»; RET_ReallyLR implicit $z1")]
#[case::scalable_copy(
    "aarch64 a64fx",
    "bb.0:; liveins: $z0; «$z1 = COPY $z0|$z2 = COPY $z0; $z1 = COPY $z2|$q1 = COPY $q0, implicit-def $z1»; RET_ReallyLR implicit $z1"
)]
fn values(#[case] triple: &str, #[case] text: &str) {
    proves_only_the_right_one(triple, text);
}

const SLOTS: &str = "«|stack: [{ id: 0, type: spill-slot, size: 16, alignment: 16 }, { id: 1, type: spill-slot, size: 8, alignment: 8 }]» ---";

#[rstest]
#[case::other_slot("aarch64", "bb.0:; liveins: $x0, $x1; «|STRXui $x0, %stack.0, 0; STRXui $x1, %stack.1, 0»; «%0:gpr64 = COPY $x0|»
    BL &g, csr_aarch64_aapcs, implicit-def dead $lr; $x0 = «COPY %0|LDRXui %stack.0, 0|LDRXui %stack.1, 0»; RET_ReallyLR implicit $x0")]
#[case::shared_slot("riscv64", "bb.0:; liveins: $x10, $x11; «$x12 = COPY $x10|SD $x10, %stack.1, 0; $x12 = LD %stack.1, 0; SD $x11, %stack.1, 0|SD $x10, %stack.1, 0; SD $x11, %stack.1, 0; $x12 = LD %stack.1, 0»
    «$x13 = COPY $x11|$x13 = LD %stack.1, 0»; PseudoRET implicit $x12, implicit $x13")]
#[case::low_half_in_another_file(
    "aarch64",
    "bb.0:; liveins: $x0; «$s0 = COPY $w0|STRXui $x0, %stack.1, 0; $s0 = LDRSui %stack.1, 0|STRXui $x0, %stack.1, 0; $s0 = LDRSui %stack.1, 1»; RET_ReallyLR implicit $s0"
)]
#[case::narrow_spill("x86_64", "bb.0:; liveins: $xmm0; «$xmm1 = COPY $xmm0|MOVAPSmr %stack.0, 1, $noreg, 0, $noreg, $xmm0|MOVSDmr %stack.0, 1, $noreg, 0, $noreg, $xmm0»
    «|$xmm1 = MOVAPSrm %stack.0, 1, $noreg, 0, $noreg»; RET 0, $xmm1")]
#[case::beyond_the_slot(
    "aarch64",
    "bb.0:; liveins: $q0; «$q1 = COPY $q0|STRQui $q0, %stack.0, 0; $q1 = LDRQui %stack.0, 0|STRQui $q0, %stack.1, 0; $q1 = LDRQui %stack.1, 0»; RET_ReallyLR implicit $q1"
)]
#[case::address_escapes(
    "riscv64",
    "bb.0:; liveins: $x10; «$x12 = COPY $x10|SD $x10, %stack.1, 0; $x12 = LD %stack.1, 0»; «||$x13 = ADDI %stack.1, 0»; PseudoRET implicit $x12"
)]
#[case::other_byte_order("powerpc64le pwr9", "bb.0:; liveins: $v2; «$v3 = COPY $v2|STXVD2X $v2, $zero8, %stack.0; $v3 = LXVD2X $zero8, %stack.0|STXVD2X $v2, $zero8, %stack.0; $v3 = LXV 0, %stack.0»
    BLR8 implicit $lr8, implicit $rm, implicit $v3")]
#[case::rounded_by_a_spill("powerpc64le", "bb.0:; liveins: $f1; «$f2 = COPY $f1|STFD $f1, 0, %stack.1; $f2 = LFD 0, %stack.1|STFS $f1, 0, %stack.1; $f2 = LFS 0, %stack.1»
    BLR8 implicit $lr8, implicit $rm, implicit $f2")]
#[case::lanai(
    "lanai",
    "bb.0:; liveins: $r6, $r7; «$r8 = COPY $r6|SW_RI $r6, %stack.1, 0, 0; $r8 = LDW_RI %stack.1, 0, 0|SW_RI $r7, %stack.1, 0, 0; $r8 = LDW_RI %stack.1, 0, 0»; RET implicit $r8, implicit $rca"
)]
#[case::predicate("hexagon", "bb.0:; liveins: $p0, $r0; «$r1 = COPY $r0|S2_storeri_io %stack.1, 0, $r0; $r1 = L2_loadri_io %stack.1, 0|$p0 = COPY $r0; STriw_pred %stack.1, 0, $p0; $r1 = L2_loadri_io %stack.1, 0»
    PS_jmpret $r31, implicit-def dead $pc, implicit $r1")]
#[case::folded_reload("x86_64", "bb.0:; liveins: $eax, $ecx; «|MOV32mr %stack.1, 1, $noreg, 0, $noreg, $ecx»
    $eax = «SUB32rr $eax, $ecx|SUB32rm $eax, %stack.1, 1, $noreg, 0, $noreg|SUB32rm $eax, %stack.1, 1, $noreg, 4, $noreg», implicit-def dead $eflags; RET 0, $eax")]
#[case::folded_update("x86_64", "bb.0:; liveins: $eax, $ecx; «|MOV32mr %stack.1, 1, $noreg, 0, $noreg, $eax»
    «$eax = SUB32rr $eax, $ecx|SUB32mr %stack.1, 1, $noreg, 0, $noreg, $ecx|ADD32mr %stack.1, 1, $noreg, 0, $noreg, $ecx», implicit-def dead $eflags
    «|$eax = MOV32rm %stack.1, 1, $noreg, 0, $noreg»; RET 0, $eax")]
#[case::folded_test("x86_64", "bb.0:; liveins: $eax; «|MOV32mr %stack.1, 1, $noreg, 0, $noreg, $eax»
    «TEST32rr $eax, $eax|CMP32mi %stack.1, 1, $noreg, 0, $noreg, 0|CMP32mi %stack.1, 1, $noreg, 0, $noreg, 1», implicit-def $eflags; $al = SETCCr 4, implicit $eflags; RET 0, $al")]
fn spills(#[case] triple: &str, #[case] text: &str) {
    proves_only_the_right_one(triple, &format!("{SLOTS} {text}"));
}

#[rstest]
#[case::tail_duplicated("riscv64", "bb.0:; liveins: $x10, $x11; BNE $x10, $x0, %bb.2; bb.1:; liveins: $x11; $x10 = LUI 1
    «PseudoBR %bb.3|SD $x10, $x11, 0 :: (store (s64)); PseudoRET|PseudoRET»; bb.2:; liveins: $x11; $x10 = LUI 2; bb.3:; liveins: $x10, $x11; SD $x10, $x11, 0 :: (store (s64)); PseudoRET")]
#[case::tail_merged("riscv64", "bb.0:; liveins: $x10, $x11; BNE $x10, $x0, %bb.2; bb.1:; liveins: $x11; $x10 = LUI 1
    «$x10 = LD $x10, 0 :: (load (s64)); PseudoBR %bb.4|PseudoBR %bb.3|PseudoBR %bb.4»; bb.2:; liveins: $x11; $x10 = LUI 2
    bb.3:; liveins: $x10; $x10 = LD $x10, 0 :: (load (s64)); bb.4:; liveins: $x10; PseudoRET implicit $x10")]
#[case::loop_rotated("riscv64", "bb.0:; liveins: $x10, $x11; «|BEQ $x10, $x11, %bb.3; PseudoBR %bb.2|PseudoBR %bb.2»; bb.1:; liveins: $x10, $x11; BEQ $x10, $x11, %bb.3
    bb.2:; liveins: $x10, $x11; $x10 = ADDI $x10, 1; PseudoBR %bb.1; bb.3:; liveins: $x10; PseudoRET implicit $x10")]
#[case::endless_loop("riscv64", "bb.0:; «|$x5 = LUI 1»; bb.1:; «PseudoBR %bb.1|PseudoBR %bb.1|PseudoRET»")]
#[case::loop_without_effects(
    "riscv64",
    "bb.0:; liveins: $x10; «|$x5 = LUI 1»; bb.1:; liveins: $x10; «BNE $x10, $x0, %bb.1|BNE $x10, $x0, %bb.1|»; bb.2:; PseudoRET"
)]
#[case::jump_table("x86_64", "jumpTable: { kind: block-address, entries: [{ id: 0, blocks: [«'%bb.1', '%bb.2'|'%bb.3', '%bb.2'|'%bb.2', '%bb.3'»] }] } ---
    bb.0:; successors: «%bb.1, %bb.2|%bb.2, %bb.3»; liveins: $rax; JMP64m $noreg, 8, $rax, %jump-table.0, $noreg; bb.1:; JMP_1 %bb.3; bb.2:; RET 0; bb.3:; RET 8")]
#[case::hoisted_from_a_loop("riscv64", "bb.0:; liveins: $x10, $x11; «|$x12 = LD $x10, 0 :: (load (s64))|$x12 = LD $x10, 0 :: (load (s64)); $x13 = LD $x11, 0 :: (load (s64))»
    bb.1:; liveins: $x10, $x11«|, $x12|, $x12, $x13»; «$x12 = LD $x10, 0 :: (load (s64))|»; BEQ $x12, $x11, %bb.3
    bb.2:; liveins: $x10, $x11«|, $x12|, $x12, $x13»; «$x13 = LD $x11, 0 :: (load (s64))|$x13 = LD $x11, 0 :: (load (s64))|»; BNE $x13, $x0, %bb.1; bb.3:; PseudoRET")]
#[case::hoisted_above_a_call("riscv64", "bb.0:; liveins: $x9; «|$x18 = LUI 1|$x18 = LUI 1; $x19 = LD $x9, 0 :: (invariant load (s64) from got)»
    PseudoCALL &g, csr_ilp32_lp64, implicit-def dead $x1; «$x18 = LUI 1|»; «$x19 = LD $x9, 0 :: (invariant load (s64) from got)|$x19 = LD $x9, 0 :: (invariant load (s64) from got)|»
    PseudoRET implicit $x18, implicit $x19")]
#[case::rounding_mode("riscv64 sifive-u74", "define void @f() strictfp { ret void } --- --- bb.0:; liveins: $f8_d; «|$x5 = LUI 1»; «%0:fpr64 = nofpexcept FADD_D $f8_d, $f8_d, 7, implicit $frm|%0:fpr64 = nofpexcept FADD_D $f8_d, $f8_d, 7, implicit $frm|»
    PseudoCALL &g, csr_ilp32d_lp64d, implicit-def dead $x1; «||%0:fpr64 = nofpexcept FADD_D $f8_d, $f8_d, 7, implicit $frm»; PseudoRET implicit %0")]
fn control_flow(#[case] triple: &str, #[case] text: &str) {
    proves_only_the_right_one(triple, text);
}

#[rstest]
#[case::register_reused_in_a_region("bb.0:; liveins: $vgpr0, $vcc; «%0:vgpr_32 = COPY $vgpr0|$vgpr1 = COPY $vgpr0»
    $sgpr0_sgpr1 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec; S_CBRANCH_EXECZ %bb.2, implicit $exec
    bb.1:; liveins: $sgpr0_sgpr1«|, $vgpr1»; «%0:vgpr_32 = V_NOT_B32_e32 %0|$vgpr1 = V_NOT_B32_e32 $vgpr1», implicit $exec
    bb.2:; liveins: $sgpr0_sgpr1«|, $vgpr1»; «||$vgpr0 = COPY $vgpr1»; $exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc; «$vgpr0 = COPY %0|$vgpr0 = COPY $vgpr1|»; S_ENDPGM 0, implicit $vgpr0")]
#[case::inactive_lanes_are_read(
    "bb.0:; liveins: $vgpr0; «%0:sreg_32 = S_MOV_B32 1|$sgpr1 = S_MOV_B32 1»; «||$vgpr1 = COPY $vgpr0»
    $sgpr0 = V_READLANE_B32 «$vgpr0, %0|$vgpr0, $sgpr1|$vgpr1, $sgpr1»; S_ENDPGM 0, implicit $sgpr0"
)]
#[case::scalar_of_a_divergent_loop("bb.0:; liveins: $sgpr0, $vcc; «|$sgpr9 = S_MOV_B32 0»; bb.1:; liveins: $sgpr0, $vcc; $sgpr0 = S_NOT_B32 $sgpr0, implicit-def dead $scc
    «$vgpr0 = COPY $sgpr0|$vgpr0 = COPY $sgpr0|»; $exec = S_ANDN2_B64_term $exec, $vcc, implicit-def $scc; S_CBRANCH_EXECNZ %bb.1, implicit $exec
    bb.2:; liveins: «$vgpr0|$vgpr0|$sgpr0», $vcc; $exec = S_OR_B64 $exec, $vcc, implicit-def $scc; «||$vgpr0 = COPY $sgpr0»; S_ENDPGM 0, implicit $vgpr0")]
#[case::waterfall_loop("bb.0:; liveins: $vgpr0, $vcc; $sgpr2_sgpr3 = S_MOV_B64 $exec; bb.1:; liveins: $vgpr0, $vcc, $sgpr2_sgpr3
    $sgpr0_sgpr1 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec
    «%0:vgpr_32|$vgpr1» = V_NOT_B32_e32 $vgpr0, implicit $exec; $exec = S_XOR_B64_term $exec, $sgpr0_sgpr1, implicit-def $scc; S_CBRANCH_EXECNZ %bb.1, implicit $exec
    bb.2:; liveins: $sgpr2_sgpr3«|, $vgpr1»; «||$vgpr0 = COPY $vgpr1»; $exec = S_MOV_B64 $sgpr2_sgpr3; «$vgpr0 = COPY %0|$vgpr0 = COPY $vgpr1|»; S_ENDPGM 0, implicit $vgpr0")]
#[case::needless_mask_of_an_else("bb.0:; liveins: $vcc; %0:sreg_64 = S_OR_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec
    «%1:sreg_64 = S_AND_B64 $exec, %0, implicit-def dead $scc|»; S_ENDPGM 0, implicit «%1|%0|$exec»")]
#[case::vector_spill("«|stack: [{ id: 0, type: spill-slot, size: 4, alignment: 4 }]»; frameInfo: { isCalleeSavedInfoValid: true } ---
    bb.0:; liveins: $vgpr0, $vgpr1, $sgpr32; «%0:vgpr_32 = COPY $vgpr0|SI_SPILL_V32_SAVE $vgpr0, %stack.0, $sgpr32, 0, implicit $exec|SI_SPILL_V32_SAVE $vgpr1, %stack.0, $sgpr32, 0, implicit $exec»
    $vgpr1 = «COPY %0|SI_SPILL_V32_RESTORE %stack.0, $sgpr32, 0, implicit $exec»; S_ENDPGM 0, implicit $vgpr1")]
fn lanes(#[case] text: &str) {
    proves_only_the_right_one("amdgcn gfx900", text);
}

#[rstest]
#[case::expanded_constant(
    "aarch64",
    "bb.0:; «$w0 = MOVi32imm 65538|$w0 = MOVZWi 2, 0; $w0 = MOVKWi $w0, 1, 16|$w0 = MOVZWi 2, 0; $w0 = MOVKWi $w0, 1, 0»; RET_ReallyLR implicit $w0"
)]
#[case::expanded_pseudo(
    "aarch64",
    "bb.0:; liveins: $w0, $w1; $w0 = «SUBWrr $w0, $w1|SUBWrs $w0, $w1, 0|SUBWrs $w0, $w1, 1»; RET_ReallyLR implicit $w0"
)]
#[case::reassociated(
    "riscv64",
    "bb.0:; liveins: $x10, $x11, $x12; $x13 = «ADD $x10, $x11|SUB $x11, $x12|SUB $x12, $x11»; $x10 = «SUB $x13, $x12|ADD $x13, $x10»; PseudoRET implicit $x10"
)]
#[case::needless_mask(
    "riscv64",
    "bb.0:; liveins: $x10; $x11 = «LBU|LBU|LB» $x10, 0 :: (load (s8)); «$x11 = ANDI $x11, 255|»; PseudoRET implicit $x11"
)]
#[case::fused_multiplication(
    "aarch64",
    "bb.0:; liveins: $x0, $x1, $x2; «$x3 = MADDXrrr $x0, $x1, $xzr; $x0 = ADDXrr $x2, $x3|$x0 = MADDXrrr $x0, $x1, $x2|$x0 = MADDXrrr $x0, $x2, $x1»; RET_ReallyLR implicit $x0"
)]
#[case::comparison_folded("aarch64", "bb.0:; liveins: $w0, $w1; «$w0 = ANDWrr $w0, $w1; $wzr = SUBSWri $w0, 0, 0|$w0 = ANDSWrr $w0, $w1|$w0 = ANDSWrr $w0, $w0», implicit-def $nzcv
    Bcc 0, %bb.2, implicit $nzcv; bb.1:; RET_ReallyLR; bb.2:; liveins: $w0; RET_ReallyLR implicit $w0")]
#[case::new_flag(
    "aarch64",
    "bb.0:; liveins: $w0, $w1; $w0 = «nuw ADDWrr $w0, $w1|nuw ADDWrs $w0, $w1, 0|nsw ADDWrs $w0, $w1, 0»; RET_ReallyLR implicit $w0"
)]
fn rewrites(#[case] triple: &str, #[case] text: &str) {
    proves_only_the_right_one(triple, text);
}
