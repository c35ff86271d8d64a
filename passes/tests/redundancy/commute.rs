use rllc_mir::Form;
use rstest::rstest;

use crate::read;

/// Each expected form is what LLVM 22's `commuteInstruction` makes, except where that changes a result.
#[rstest]
#[case(
    "x86_64",
    "%0:gr32 = CMOV32rr $eax, $ecx, 4, implicit $eflags",
    Some("CMOV32rr $ecx, $eax, 5, implicit $eflags")
)]
#[case::tied_to_the_result("x86_64", "$eax = IMUL32rr $eax, $ecx, implicit-def $eflags", None)]
#[case(
    "x86_64",
    "%0:gr32 = SHLD32rri8 $eax, $ecx, 1, implicit-def dead $eflags",
    Some("SHRD32rri8 $ecx, $eax, 31, implicit-def dead $eflags")
)]
#[case("x86_64", "%0:vr128 = PBLENDWrri $xmm0, $xmm1, 1", Some("PBLENDWrri $xmm1, $xmm0, -2"))]
#[case("x86_64", "%0:vr128 = CMPPSrri $xmm0, $xmm1, 1, implicit $mxcsr", None)]
#[case(
    "x86_64",
    "%0:vk16 = VCMPPSZrri $zmm0, $zmm1, 1, implicit $mxcsr",
    Some("VCMPPSZrri $zmm1, $zmm0, 14, implicit $mxcsr")
)]
#[case("x86_64", "%0:vk16 = VPCMPDZrrik $k1, $zmm0, $zmm1, 1", Some("VPCMPDZrrik $k1, $zmm1, $zmm0, 6"))]
#[case(
    "x86_64",
    "%0:vr512 = VPADDDZrrk $zmm2, $k1, $zmm0, $zmm1",
    Some("VPADDDZrrk $zmm2, $k1, $zmm1, $zmm0")
)]
#[case("x86_64", "%0:vr512 = VPADDDZrrkz $k1, $zmm0, $zmm1", Some("VPADDDZrrkz $k1, $zmm1, $zmm0"))]
#[case(
    "x86_64",
    "%0:vr512 = VPTERNLOGDZrri $zmm0, $zmm1, $zmm2, 2",
    Some("VPTERNLOGDZrri $zmm0, $zmm2, $zmm1, 4")
)]
#[case(
    "x86_64",
    "%0:vr128 = VFMADD213PSr $xmm0, $xmm1, $xmm2, implicit $mxcsr",
    Some("VFMADD132PSr $xmm0, $xmm2, $xmm1, implicit $mxcsr")
)]
#[case("x86_64", "%0:vr128 = MOVHLPSrr $xmm0, $xmm1", Some("UNPCKHPDrr $xmm1, $xmm0"))]
#[case("ppc64le", "%0:gprc = RLWIMI $r3, $r4, 0, 0, 0", Some("RLWIMI $r4, $r3, 0, 1, 31"))]
#[case("ppc64le", "%0:gprc = RLWIMI $r3, $r4, 0, 0, 31", None)]
#[case(
    "riscv64",
    "%0:gpr = PseudoCCMOVGPR $x10, $x11, 1, $x12, $x13",
    Some("PseudoCCMOVGPR $x10, $x11, 0, $x13, $x12")
)]
#[case("riscv64", "%0:gpr = TH_MVEQZ $x10, $x11, $x12", Some("TH_MVNEZ $x11, $x10, $x12"))]
#[case(
    "amdgcn",
    "%0:vgpr_32 = V_SUB_F32_e64 1, $sgpr0, 2, $vgpr1, 0, 0, implicit $mode, implicit $exec",
    Some("V_SUBREV_F32_e64 2, $vgpr1, 1, $sgpr0, 0, 0, implicit $mode, implicit $exec")
)]
#[case::reversed_opcode_of_a_later_generation(
    "amdgcn",
    "%0:vgpr_32 = V_SUB_U32_e64 $sgpr0, $vgpr1, 0, implicit $exec",
    None
)]
#[case::second_source_is_a_vector(
    "amdgcn",
    "%0:vgpr_32 = V_AND_B32_e32 $sgpr0, $vgpr1, implicit $exec",
    None
)]
#[case::literal_stays_first("amdgcn", "%0:vgpr_32 = V_AND_B32_e64 255, $vgpr1, implicit $exec", None)]
#[case::only_the_first_source_crosses_lanes(
    "amdgcn",
    "%0:vgpr_32 = V_AND_B32_dpp $vgpr0, $vgpr1, $vgpr2, 273, 15, 15, 1, implicit $exec",
    None
)]
#[case::carry_is_read("x86_64", "%0:gr32 = SHLD32rri8 $eax, $ecx, 1, implicit-def $eflags", None)]
#[case::shift_by_zero("x86_64", "%0:gr32 = SHLD32rri8 $eax, $ecx, 0, implicit-def dead $eflags", None)]
#[case::shift_without_flags("x86_64", "%0:gr32 = SHLD32rri8_NF $eax, $ecx, 1", None)]
#[case::predicate_not_mirrored("x86_64", "%0:vk32 = VCMPBF16Zrri $zmm0, $zmm1, 1", None)]
#[case::condition_not_inverted("x86_64", "%0:gr32 = CFCMOV32rr_ND $eax, $ecx, 4, implicit $eflags", None)]
#[case::upper_elements_of_a_factor("x86_64", "%0:vr128x = VFMULCSHZrr $xmm0, $xmm1, implicit $mxcsr", None)]
#[case::signed_truth_table(
    "x86_64",
    "%0:vr512 = VPTERNLOGDZrri $zmm0, $zmm1, $zmm2, -126",
    Some("VPTERNLOGDZrri $zmm0, $zmm2, $zmm1, 132")
)]
#[case::equal_inputs(
    "x86_64",
    "%0:vr128 = VFMADD231PSr $xmm0, $xmm1, $xmm1, implicit $mxcsr",
    Some("VFMADD213PSr $xmm1, $xmm1, $xmm0, implicit $mxcsr")
)]
#[case::merged_lanes_stay(
    "x86_64",
    "%0:vr512 = VFMADD231PSZrk $zmm0, $k1, $zmm1, $zmm1, implicit $mxcsr",
    Some("VFMADD231PSZrk $zmm0, $k1, $zmm1, $zmm1, implicit $mxcsr")
)]
#[case::address_stays(
    "x86_64",
    "%0:vr128 = VFMADD213PSm $xmm0, $xmm1, $rdi, 1, $noreg, 0, $noreg, implicit $mxcsr",
    Some("VFMADD213PSm $xmm1, $xmm0, $rdi, 1, $noreg, 0, $noreg, implicit $mxcsr")
)]
#[case::low_move("x86_64", "%0:vr128 = MOVSDrr $xmm0, $xmm1", Some("SHUFPDrri $xmm1, $xmm0, 2"))]
#[case::record_sees_the_high_word(
    "ppc64le",
    "%0:gprc = RLWIMI_rec $r3, $r4, 0, 0, 0, implicit-def $cr0",
    None
)]
#[case::undisturbed_tail("riscv64", "%0:vr = PseudoVMACC_VV_M1 $v1, $v2, $v3, 4, 5, 0", None)]
#[case::agnostic_tail(
    "riscv64",
    "%0:vr = PseudoVMACC_VV_M1 $v1, $v2, $v3, 4, 5, 1",
    Some("PseudoVMADD_VV_M1 $v3, $v2, $v1, 4, 5, 1")
)]
#[case::half_of_the_destination_stays(
    "amdgcn",
    "%0:vgpr_32 = V_ADD_NC_U16_e64 12, $vgpr0, 0, $vgpr1, 0, 0, implicit $exec",
    Some("V_ADD_NC_U16_e64 8, $vgpr1, 4, $vgpr0, 0, 0, implicit $exec")
)]
#[case::half_of_a_packed_source_moves(
    "amdgcn",
    "%0:vgpr_32 = V_PK_ADD_U16 8, $vgpr0, 0, $vgpr1, 0, 0, 0, 0, 0, implicit $exec",
    Some("V_PK_ADD_U16 0, $vgpr1, 8, $vgpr0, 0, 0, 0, 0, 0, implicit $exec")
)]
#[case::op_sel_operand(
    "amdgcn",
    "%0:vgpr_32 = V_PK_ADD_U16 8, $vgpr0, 8, $vgpr1, 0, 1, 0, 0, 0, implicit $exec",
    None
)]
#[case::sdwa_selects(
    "amdgcn",
    "%0:vgpr_32 = V_AND_B32_sdwa 0, $vgpr0, 0, $vgpr1, 0, 6, 0, 4, 5, implicit $exec",
    Some("V_AND_B32_sdwa 0, $vgpr1, 0, $vgpr0, 0, 6, 0, 5, 4, implicit $exec")
)]
#[case::a_half_from_each(
    "amdgcn",
    "%0:vreg_64 = V_PK_MOV_B32 8, $vgpr0_vgpr1, 8, $vgpr2_vgpr3, 0, 0, 0, 0, 0, implicit $exec",
    None
)]
#[case("lanai", "%0:gpr = ADD_I_LO $r6, 1", None)]
fn commutes(#[case] triple: &str, #[case] line: &str, #[case] expected: Option<&str>) {
    let result = line.split_once(" = ").unwrap().0;
    let second = expected.map(|form| format!("{result} = {form}")).unwrap_or_default();
    let function = read(triple, "", "", &format!("bb.0:\n{line}\n{second}"));
    let mut forms = function.instrs().map(Form::of);
    let commuted = function.target().commute(forms.next().unwrap());
    let parts = |form: Option<Form>| form.map(|form| (form.name(), form.operands));
    assert_eq!(parts(commuted), parts(forms.next()));
}
