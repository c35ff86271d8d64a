//! AMDGPU's own rules of well-formedness. llc-22's verifier gives each line the same verdict.

use rllc_targets::Snippet;
use rstest::rstest;

/// The position of the operand at fault and a part of the message, if the line is wrong.
type Verdict<'a> = Option<(Option<usize>, &'a str)>;

fn check(cpu: &str, line: &str, expected: Verdict) {
    let snippet = Snippet::parse(&format!("amdgcn {cpu}"), line).unwrap();
    match (snippet.function().target().check_instruction(snippet.first()), expected) {
        (Err(fault), Some((operand, words))) => {
            assert!(fault.operand == operand && fault.message.contains(words), "{fault:?}")
        }
        (found, expected) => assert!(found.is_ok() && expected.is_none(), "{found:?}"),
    }
}

#[rstest]
#[case("fiji", "0, $vgpr1, 0, $vgpr2, 0, 0, 6, 0, 4, 5", None)]
#[case("gfx1100", "0, $vgpr1, 0, $vgpr2, 0, 0, 6, 0, 4, 5", Some((None, "no SDWA")))]
#[case("fiji", "0, $vgpr1, 0, $vgpr2, 0, 0, 6, 0, 4, 7", Some((Some(10), "selector")))]
#[case("fiji", "0, $sgpr1, 0, $vgpr2, 0, 0, 6, 0, 4, 5", Some((Some(2), "only vector registers")))]
#[case("gfx900", "0, $sgpr1, 0, $vgpr2, 0, 1, 6, 0, 4, 5", None)]
#[case("gfx900", "0, $vgpr1, 0, 1, 0, 0, 6, 0, 4, 5", Some((Some(4), "only registers")))]
#[case("fiji", "0, $vgpr1, 0, $vgpr2, 0, 1, 6, 0, 4, 5", Some((Some(6), "cannot scale")))]
#[case("gfx900", "0, $vgpr1, 0, $vgpr2, 0, 0, 5, 2, 4, 5", Some((Some(8), "tied-def")))]
#[case("gfx900", "0, $vgpr1, 0, $vgpr2, 0, 0, 5, 2, 4, 5, implicit $vgpr0(tied-def 0)", None)]
#[case("gfx900", "0, $vgpr1, 0, $vgpr2, 0, 0, 5, 2, 4, 5, implicit $vgpr1(tied-def 0)", Some((Some(11), "the result's")))]
fn sdwa_additions(#[case] cpu: &str, #[case] operands: &str, #[case] expected: Verdict) {
    check(cpu, &format!("$vgpr0 = V_ADD_F32_sdwa {operands}, implicit $mode, implicit $exec"), expected);
}

#[rstest]
#[case("gfx900", 0x111, None)]
#[case("gfx900", 0x110, Some("no pattern"))]
#[case("gfx900", 0x142, None)]
#[case("gfx1010", 0x142, Some("this CPU"))]
#[case("gfx900", 0x151, Some("this CPU"))]
#[case("gfx90a", 0x151, None)]
#[case("gfx90a", 0x161, Some("this CPU"))]
#[case("gfx1010", 0x161, None)]
fn patterns_of_lanes(#[case] cpu: &str, #[case] control: u32, #[case] words: Option<&str>) {
    let line = format!("$vgpr0 = V_MOV_B32_dpp $vgpr0, $vgpr1, {control}, 15, 15, 1, implicit $exec");
    check(cpu, &line, words.map(|words| (Some(3), words)));
}

/// The immediates start with the mask of channels and the kind of image; the sixth is `a16`, and the last `d16`.
#[rstest]
#[case("IMAGE_SAMPLE_V2_V2_gfx10", "3, 1, 0, 0, 0, 0, 0, 0, 0", None)]
#[case("IMAGE_SAMPLE_V2_V2_gfx10", "7, 1, 0, 0, 0, 0, 0, 0, 0", Some((Some(0), "take 3 registers")))]
#[case("IMAGE_SAMPLE_V2_V2_gfx10", "3, 1, 0, 0, 0, 0, 1, 0, 0", Some((Some(0), "take 3 registers")))]
#[case("IMAGE_SAMPLE_V2_V2_gfx10", "15, 1, 0, 0, 0, 0, 0, 0, 1", None)]
#[case("IMAGE_GATHER4_V2_V2_gfx10", "1, 1, 0, 0, 0, 0, 0, 0, 0", Some((Some(0), "take 4 registers")))]
#[case("IMAGE_SAMPLE_V2_V2_gfx10", "3, 2, 0, 0, 0, 0, 0, 0, 0", Some((Some(1), "takes 3 registers, not 2")))]
#[case("IMAGE_SAMPLE_V2_V2_gfx10", "3, 2, 0, 0, 0, 1, 0, 0, 0", None)]
#[case("IMAGE_SAMPLE_V2_V2_gfx10", "3, 8, 0, 0, 0, 0, 0, 0, 0", Some((Some(5), "0 to 7")))]
#[case("IMAGE_SAMPLE_C_D_CL_O_V2_V9_gfx10", "3, 1, 0, 0, 0, 0, 0, 0, 0", None)]
#[case("IMAGE_SAMPLE_D_G16_V2_V6_gfx10", "3, 1, 0, 0, 0, 0, 0, 0, 0", Some((Some(1), "takes 4 registers, not 6")))]
fn sizes_of_samples(#[case] opcode: &str, #[case] immediates: &str, #[case] expected: Verdict) {
    let line =
        format!("%v = {opcode} %a, %r:sgpr_256, %s:sgpr_128, {immediates}, implicit $exec :: (load (s64))");
    check("gfx1010", &line, expected);
}

#[rstest]
#[case("gfx900", "$vcc = V_CMP_EQ_F32_sdwa 0, $vgpr0, 0, $vgpr1, 1, 6, 6, implicit $mode, implicit $exec", Some((Some(5), "cannot clamp")))]
#[case(
    "fiji",
    "$vcc = V_CMP_EQ_F32_sdwa 0, $vgpr0, 0, $vgpr1, 1, 6, 6, implicit $mode, implicit $exec",
    None
)]
#[case("gfx942", "$vgpr0 = V_CVT_F32_FP8_sdwa 1, $vgpr1, 0, 0, 1, implicit $mode, implicit $exec", Some((Some(1), "no modifiers")))]
#[case("gfx942", "%v = V_MOV_B64_dpp %old, %new, 1, 15, 15, 1, implicit $exec", Some((Some(3), "64-bit")))]
#[case("gfx942", "%v = V_MOV_B64_dpp %old, %new, 337, 15, 15, 1, implicit $exec", None)]
#[case("gfx942", "%v = V_MOV_B64_DPP_PSEUDO %old, %new, 1, 15, 15, 1, implicit $exec", None)]
#[case("gfx1200", "$vgpr0 = V_AND_B32_e64_dpp $vgpr0, $vgpr1, 1000, 1, 15, 15, 1, implicit $exec", Some((None, "inline")))]
#[case("gfx900", "%v = IMAGE_LOAD_V1_V1 $vgpr1, %r:sgpr_256, 1, 0, 0, 0, 0, 0, 0, 0, implicit $exec", Some((None, "memory operand")))]
#[case("gfx90a", "$vgpr0 = IMAGE_LOAD_V1_V1_gfx90a $vgpr1, %r:sgpr_256, 1, 0, 0, 0, 0, 0, 0, implicit $exec :: (load (s32))", Some((Some(1), "even")))]
#[case(
    "gfx1200",
    "%v = IMAGE_SAMPLE_D_CL_V2_V6_gfx12 %a, %b, %c, %d, %r:sgpr_256, %s:sgpr_128, 3, 0, 0, 0, 0, 0, 0, 0, 0, implicit $exec :: (load (s64))",
    None
)]
fn other_instructions(#[case] cpu: &str, #[case] line: &str, #[case] expected: Verdict) {
    check(cpu, line, expected);
}
