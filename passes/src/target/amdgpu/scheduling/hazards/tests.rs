//! The wait states between instructions. But for `S_NOP`, the counts are those that llc's `post-RA-hazard-rec`
//! inserts.

use rllc_mir::Source;
use rllc_mir::sched_model::SchedModel;
use rllc_mir::subtarget::Triple;
use rllc_mir::text::MirFile;
use rllc_targets::Subtargets;
use rstest::rstest;

use super::GCNHazardRecognizer;
use crate::transform::sched::HazardRecognizer;

// Registers are written as in assembly. `~` stands for reading the mode and the mask, and `^` for the mask alone.
const MFMA_TO_AGPRS: &str = "a[0:3] = V_MFMA_F32_16X16X16F16_e64 v[20:21], v[22:23], a[0:3], 0, 0, 0~";
const MFMA: &str = "v[0:3] = V_MFMA_F32_16X16X16F16_vgprcd_e64 v[20:21], v[22:23], v[0:3], 0, 0, 0~";
const SMALL_MFMA: &str = "v[0:3] = V_MFMA_F32_4X4X4F16_vgprcd_e64 v[20:21], v[22:23], v[0:3], 0, 0, 0~";
const SGEMM: &str = "v[0:3] = V_MFMA_F32_16X16X4F32_vgprcd_e64 v20, v21, v[0:3], 0, 0, 0~";
const SMALL_DGEMM: &str = "v[0:1] = V_MFMA_F64_4X4X4F64_vgprcd_e64 v[20:21], v[22:23], v[0:1], 0, 0, 0~";
const LARGE_DGEMM: &str =
    "v[0:7] = V_MFMA_F64_16X16X4F64_mac_vgprcd_e64 v[20:21], v[22:23], v[0:7], 0, 0, 0~";
const READ: &str = "v30 = V_MOV_B32_e32 v0^";
const WRITE: &str = "v0 = V_MOV_B32_e32 0^";
const STORE: &str = "GLOBAL_STORE_DWORD v[30:31], v0, 0, 0^";
const OVERLAPPING_SUM: &str =
    "v[8:11] = V_MFMA_F32_16X16X16F16_vgprcd_e64 v[20:21], v[22:23], v[2:5], 0, 0, 0~";
const DOT: &str = "v0 = V_DOT2C_F32_F16_e32 v1, v2, v0~";
const SCALAR_RESULT: &str = "s0 = V_READFIRSTLANE_B32 v0^";
const LOAD: &str = "v1 = GLOBAL_LOAD_DWORD_SADDR s[0:1], v0, 0, 0^";
const ATOMIC: &str = "GLOBAL_ATOMIC_FMIN v[0:1], v2, 0, 0^";
const DENORM_MODE: &str = "S_DENORM_MODE 0, implicit-def $mode, implicit $mode";
const NSA: &str = "v9 = IMAGE_SAMPLE_D_V1_V6_nsa_gfx10 v0, v1, v2, v3, v4, v5, s[4:11], s[0:3], 1, 1, 0, 0, 0, 0, 0, 0, 0^ :: (load (s32))";
const WMMA: &str =
    "v[0:7] = V_WMMA_F32_16X16X32_F16_w32_twoaddr 8, v[8:15], 8, v[16:23], 8, v[0:7], 0, 0, 0, 0^";

/// MIR's name for a word such as `v0` or `s[0:3]`.
fn register(word: &str) -> Option<String> {
    let (kind, numbers) = word.split_at_checked(1).filter(|(kind, _)| "vas".contains(kind))?;
    let numbers = numbers.trim_matches(['[', ']']);
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let names = (first.parse::<u32>().ok()?..=last.parse().ok()?).map(|number| format!("{kind}gpr{number}"));
    Some(format!("${}", Vec::from_iter(names).join("_")))
}

/// For how many idle cycles the last instruction waits after the others.
fn wait(cpu: &str, instrs: &[&str], first_block: &str) -> usize {
    let mut text = format!("---\nname: f\nbody: |\n  bb.0:\n    {first_block}\n  bb.1:\n");
    for instr in instrs {
        let instr =
            instr.replace('~', ", implicit $mode^").replace('^', ", implicit $exec").replace(',', " ,");
        let words = instr.split(' ').map(|word| register(word).unwrap_or(word.to_owned()));
        text += &format!("    {}\n", Vec::from_iter(words).join(" "));
    }
    let subtargets = Subtargets::new(Triple::new("amdgcn"), cpu, "").unwrap();
    let function =
        MirFile::new(Source::new("test.mir", &text)).unwrap().read_function(0, &subtargets).unwrap();
    let model = SchedModel::of(function.subtarget());
    let mut hazards = GCNHazardRecognizer::new(&function, &model);
    let mut instrs = Vec::from_iter(function.blocks().last().unwrap().instrs());
    let last = instrs.pop().unwrap();
    for instr in instrs {
        hazards.emit_instruction(&model, instr);
        hazards.advance_cycle(&function);
    }
    let mut cycles = 0;
    while hazards.has_hazard(&model, last) {
        hazards.advance_cycle(&function);
        cycles += 1;
    }
    cycles
}

#[rstest]
#[case::mfma_then_agpr_read("gfx908", &[MFMA_TO_AGPRS, "v0 = V_ACCVGPR_READ_B32_e64 a0^"], 10)]
#[case::mfma_then_agpr_write("gfx908", &[MFMA_TO_AGPRS, "a0 = V_ACCVGPR_WRITE_B32_e64 0^"], 7)]
#[case::accumulator_then_agpr_write("gfx908", &["a[4:7] = V_MFMA_F32_16X16X16F16_e64 v[20:21], v[22:23], a[0:3], 0, 0, 0~", "a0 = V_ACCVGPR_WRITE_B32_e64 0^"], 5)]
#[case::whole_agpr_sum_is_forwarded("gfx908", &[MFMA_TO_AGPRS, MFMA_TO_AGPRS], 0)]
#[case::agpr_write_then_sum("gfx908", &["a0 = V_ACCVGPR_WRITE_B32_e64 0^", MFMA_TO_AGPRS], 1)]
#[case::valu_then_agpr_write("gfx908", &[WRITE, "a0 = V_ACCVGPR_WRITE_B32_e64 v0^"], 2)]
#[case::agpr_read_then_store("gfx908", &["v0 = V_ACCVGPR_READ_B32_e64 a0^", STORE], 2)]
#[case::valu_then_mfma("gfx90a", &[WRITE, MFMA], 2)]
#[case::mfma_then_read("gfx90a", &[MFMA, READ], 11)]
#[case::mfma_then_read("gfx942", &[MFMA, READ], 7)]
#[case::mfma_then_read("gfx950", &[MFMA, READ], 8)]
#[case::mfma_then_write("gfx90a", &[MFMA, WRITE], 11)]
#[case::sgemm_then_read("gfx942", &[SGEMM, READ], 10)]
#[case::whole_sum_is_forwarded("gfx942", &[MFMA, MFMA], 0)]
#[case::quick_sum_is_not("gfx942", &[SMALL_MFMA, SMALL_MFMA], 2)]
#[case::overlapping_sum("gfx90a", &[MFMA, OVERLAPPING_SUM], 8)]
#[case::overlapping_sum("gfx942", &[MFMA, OVERLAPPING_SUM], 5)]
#[case::overlapping_sum("gfx950", &[MFMA, OVERLAPPING_SUM], 6)]
#[case::sum_then_write("gfx90a", &["v[8:11] = V_MFMA_F32_16X16X16F16_vgprcd_e64 v[20:21], v[22:23], v[0:3], 0, 0, 0~", WRITE], 7)]
#[case::small_dgemm_then_read("gfx90a", &[SMALL_DGEMM, READ], 6)]
#[case::small_dgemm_then_store("gfx90a", &[SMALL_DGEMM, STORE], 9)]
#[case::small_dgemm_chain("gfx90a", &[SMALL_DGEMM, SMALL_DGEMM], 4)]
#[case::large_dgemm_then_read("gfx942", &[LARGE_DGEMM, READ], 11)]
#[case::large_dgemm_then_read("gfx950", &[LARGE_DGEMM, READ], 19)]
#[case::large_dgemm_then_store("gfx942", &[LARGE_DGEMM, STORE], 18)]
#[case::dgemm_then_fma("gfx90a", &[SMALL_DGEMM, "v[4:5] = V_FMA_F64_e64 0, v[4:5], 0, v[4:5], 0, v[4:5], 0, 0~"], 2)]
#[case::dgemm_before_an_access("gfx90a", &["v30 = V_MOV_B32_e32 0^", SMALL_DGEMM, "GLOBAL_STORE_DWORD v[30:31], v9, 0, 0^"], 1)]
#[case::dot_then_read("gfx90a", &[DOT, READ], 3)]
#[case::dot_chain("gfx90a", &[DOT, DOT], 0)]
#[case::high_half_then_read("gfx942", &["v0 = V_MAD_U16_gfx9_e64 8, v1, 0, v1, 0, v1, 0, 0^", READ], 1)]
#[case::inline_asm_then_read("gfx942", &["INLINEASM &\"\", 0, 10, implicit-def v0", READ], 1)]
#[case::scalar_then_load("gfx900", &[SCALAR_RESULT, LOAD], 5)]
#[case::scalar_then_load("gfx1030", &[SCALAR_RESULT, LOAD], 0)]
#[case::nsa_then_buffer("gfx1010", &[NSA, "v8 = BUFFER_LOAD_DWORD_OFFSET s[0:3], 0, 2, 0, 0^"], 1)]
#[case::nsa_then_buffer("gfx1030", &[NSA, "v8 = BUFFER_LOAD_DWORD_OFFSET s[0:3], 0, 2, 0, 0^"], 0)]
#[case::atomic_then_mode("gfx1030", &[ATOMIC, DENORM_MODE], 3)]
#[case::valu_settles_atomic("gfx1030", &[ATOMIC, READ, DENORM_MODE], 0)]
#[case::wmma_then_read("gfx1250", &[WMMA, READ], 4)]
#[case::salu_does_not_pass_wmma("gfx1250", &[WMMA, "s0 = S_MOV_B32 0", READ], 4)]
#[case::tuple_is_not_overwritten("gfx942", &["GLOBAL_STORE_DWORDX4 v[8:9], v[2:5], 0, 0^", "v1 = V_MOV_B32_e32 0^, implicit-def v[1:3]"], 0)]
#[case::nop_counts_twice("gfx900", &[SCALAR_RESULT, "S_NOP 1", LOAD], 2)]
fn waits(#[case] cpu: &str, #[case] instrs: &[&str], #[case] expected: usize) {
    assert_eq!(wait(cpu, instrs, "$agpr0 = IMPLICIT_DEF"), expected);
}

#[test]
fn history_is_short_without_agprs() {
    let instrs = [&[MFMA][..], &["s0 = S_MOV_B32 0"; 5], &[READ]].concat();
    assert_eq!(wait("gfx90a", &instrs, "$agpr0 = IMPLICIT_DEF"), 6);
    assert_eq!(wait("gfx90a", &instrs, ""), 0);
}
