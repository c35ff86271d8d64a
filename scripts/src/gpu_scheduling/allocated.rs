//! A block of random instructions on few physical registers, so that most pairs of them interact.

use fastrand::Rng;

use super::{directive_operands, is_among};
use crate::generating::pick;

/// The CPUs that have an instruction, and its text. `<v2>` is any aligned pair of VGPRs, and likewise for
/// `a` and `s`. `<=>` repeats the first register, `<x>` is any first source, and `<0|8>` one of the choices.
/// `~` stands for reading the mode and the mask, and `^` for the mask alone.
const INSTRUCTIONS: &[(&str, &str)] = &[
    ("gfx900-", "<v1> = V_MOV_B32_e32 <x>^"),
    ("gfx900-", "<v1> = V_<ADD|SUB|SUBREV|MUL|MAX|MIN>_F32_e32 <x>, <v1>~"),
    ("gfx900-", "<v1> = V_<ADD_U32|SUB_U32|AND_B32|OR_B32|LSHLREV_B32|LSHRREV_B32|MAX_I32>_e32 <x>, <v1>^"),
    ("gfx900-", "<v1> = V_FMA_F32_e64 <0|0|1|2>, <v1>, 0, <v1>, 0, <v1>, 0, 0~"),
    ("gfx900-", "<v1> = V_<ADD|MUL>_F32_e64 <0|1>, <v1>, 0, <v1>, <0|0|1>, 0~"),
    ("gfx900-", "<v2> = V_FMA_F64_e64 0, <v2>, 0, <v2>, 0, <v2>, 0, 0~"),
    ("gfx900-", "<v1> = V_<EXP|RCP>_F32_e32 <v1>~"),
    ("gfx900-", "<v1> = V_CNDMASK_B32_e32 <v1>, <v1>, implicit $vcc^"),
    ("gfx900-", "<v1> = V_PK_ADD_F16 <0|8>, <v1>, 8, <v1>, 0, 0, 0, 0, 0~"),
    ("gfx900-", "<v1> = V_MOV_B32_dpp <=>, <v1>, 1, 15, 15, 0^"),
    ("gfx900-", "<s1> = V_READFIRSTLANE_B32 <v1>^"),
    ("gfx900-", "<s1> = V_READLANE_B32 <v1>, <s1>"),
    ("gfx900-", "<s1> = S_MOV_B32 <s1>"),
    ("gfx900-", "$m0 = S_MOV_B32 <s1>"),
    ("gfx900-", "S_NOP <0|1|2|3>"),
    ("gfx900-", "INLINEASM &\"\", 0, 10, implicit-def <v1>, 9, implicit <v1>"),
    ("gfx900-", "<v1> = V_WRITELANE_B32 <s1>, $m0, <=>"),
    ("gfx900-", "<s1> = S_GETREG_B32 <1|2>, implicit $mode"),
    ("gfx900-", "S_SETREG_B32_mode <s1>, <1|2>, implicit-def $mode, implicit $mode"),
    ("gfx900-gfx950", "<v1> = V_MAD_U16_gfx9_e64 <0|8>, <v1>, 0, <v1>, 0, <v1>, 0, 0^"),
    ("gfx942-gfx950", "<v1> = V_CVT_SR_FP8_F32_e64 0, <v1>, 0, <v1>, <0|4>, <=>, 0~"),
    ("gfx900-", "<s1> = S_LOAD_DWORD_IMM <s2>, <0|4>, 0 :: (load (s32), addrspace 4)"),
    ("gfx900-", "<v1> = GLOBAL_LOAD_DWORD <v2>, <0|4>, 0^ :: (load (s32), addrspace 1)"),
    ("gfx900-", "<v1> = GLOBAL_LOAD_DWORD_SADDR <s2>, <v1>, 0, 0^ :: (load (s32), addrspace 1)"),
    ("gfx900-", "GLOBAL_STORE_DWORDX4 <v2>, <v4>, 0, 0^ :: (store (s128), addrspace 1)"),
    ("gfx900-", "<v1> = DS_READ_B32_gfx9 <v1>, <0|4>, 0^ :: (load (s32), addrspace 3)"),
    ("gfx900-", "DS_WRITE_B32_gfx9 <v1>, <v1>, <0|4>, 0^ :: (store (s32), addrspace 3)"),
    (
        "gfx900-gfx1100",
        "<v1> = BUFFER_LOAD_DWORD_OFFSET <s4>, 0, <0|2|4|8>, 0, 0^ :: (load (s32), addrspace 8)",
    ),
    ("gfx900-gfx950", "V_CMP_EQ_U32_e32 <x>, <v1>, implicit-def $vcc^"),
    ("gfx900-gfx950", "<v1> = V_MOV_B32_sdwa 0, <v1>, 0, <4|6>, 0, 6^"),
    (
        "gfx900-gfx1030",
        "BUFFER_LOAD_DWORD_LDS_OFFSET <s4>, 0, 0, 0, 0, implicit $m0^ :: (load (s32), addrspace 8), (store (s32), addrspace 3)",
    ),
    ("gfx908-gfx1200", "<v1> = V_DOT2_F32_F16 8, <v1>, 8, <v1>, 8, <v1>, 0, 0, 0, 0, 0~"),
    ("gfx908-gfx1100", "<v1> = V_DOT2C_F32_F16_e32 <v1>, <v1>, <=>~"),
    ("gfx908-", "<v1> = V_FMAC_F32_e32 <x>, <v1>, <=>~"),
    ("gfx908-gfx950", "<v1> = V_ACCVGPR_READ_B32_e64 <a1>^"),
    ("gfx908-gfx950", "<a1> = V_ACCVGPR_WRITE_B32_e64 <v1>^"),
    ("gfx908-gfx950", "<a4> = V_MFMA_F32_<4X4X1|16X16X4>F32_e64 <v1>, <v1>, <a4>, 0, 0, 0~"),
    ("gfx908-gfx950", "<a4> = V_MFMA_F32_4X4X1F32_e64 <a1>, <v1>, <=>, 0, 0, 0~"),
    ("gfx908-gfx950", "<a4> = V_MFMA_F32_<4X4X4|16X16X16>F16_e64 <v2>, <v2>, <a4>, 0, 0, 0~"),
    ("gfx908-gfx950", "<a16> = V_MFMA_F32_32X32X8F16_mac_e64 <v2>, <v2>, <=>, 0, 0, 0~"),
    ("gfx90a-gfx950", "<v4> = V_MFMA_F32_<4X4X4|16X16X16>F16_vgprcd_e64 <v2>, <v2>, <v4>, 0, 0, 0~"),
    ("gfx90a-gfx950", "<v4> = V_MFMA_F32_16X16X4F32_vgprcd_e64 <v1>, <v1>, <v4>, 0, 0, 0~"),
    ("gfx90a-gfx950", "<v2> = V_MFMA_F64_4X4X4F64_vgprcd_e64 <v2>, <v2>, <v2>, 0, 0, 0~"),
    ("gfx90a-gfx950", "<a8> = V_MFMA_F64_16X16X4F64_mac_e64 <v2>, <v2>, <=>, 0, 0, 0~"),
    ("gfx90a-gfx950", "GLOBAL_STORE_DWORDX4 <v2>, <a4>, 0, 0^ :: (store (s128), addrspace 1)"),
    ("gfx942-gfx950", "<v4> = V_SMFMAC_F32_16X16X32_F16_e64 <v2>, <v4>, <v1>, 0, 0, <=>~"),
    ("gfx950", "<a4> = V_MFMA_F32_16X16X32_F16_e64 <v4>, <v4>, <a4>, 0, 0, 0~"),
    (
        "gfx1010-gfx1030",
        "<v1> = IMAGE_SAMPLE_D_V1_V6_nsa_gfx10 <v1>, <v1>, <v1>, <v1>, <v1>, <v1>, <s8>, <s4>, 1, 1, 0, 0, 0, 0, 0, 0, 0^ :: (load (s32), addrspace 8)",
    ),
    ("gfx1010-", "<v1> = V_FMAAK_F32 <v1>, <v1>, <100|200>~"),
    ("gfx1010-", "<v1> = V_FMAMK_F32 <v1>, <100|200>, <v1>~"),
    ("gfx1100", "<v8> = V_WMMA_F32_16X16X16_F16_twoaddr_w32 8, <v8>, 8, <v8>, 8, <=>, 0, 0^"),
    ("gfx1250", "<v8> = V_WMMA_F32_16X16X32_F16_w32_twoaddr 8, <v8>, 8, <v8>, 8, <=>, 0, 0, 0, 0^"),
    ("gfx1250", "<v2> = V_<ADD|MUL>_F64_pseudo_e32 <v2>, <v2>~"),
    ("gfx1250", "<v1> = V_BITOP3_B32_e64 <v1>, <v1>, <0|1>, 84^"),
    ("gfx1250", "<v1> = V_CNDMASK_B32_e64 0, <v1>, 0, <v1>, <s1>^"),
];

const VGPRS: u32 = 24;
const AGPRS: u32 = 32;
const SGPRS: u32 = 16;

fn register(rng: &mut Rng, kind: &str, size: u32) -> String {
    let count = match kind {
        "v" => VGPRS,
        "a" => AGPRS,
        _ => SGPRS,
    };
    let alignment = size.min(if kind == "s" { 4 } else { 2 });
    let first = rng.u32(..=(count - size) / alignment) * alignment;
    format!(
        "${}",
        (first..first + size).map(|number| format!("{kind}gpr{number}")).collect::<Vec<_>>().join("_")
    )
}

fn instruction(rng: &mut Rng, template: &str) -> String {
    let mut pieces = template.split(['<', '>']);
    let (mut text, mut result) = (String::new(), None);
    while let Some(plain) = pieces.next() {
        text += plain;
        let filled = match pieces.next() {
            None => break,
            Some("=") => result.clone().unwrap_or_default(),
            Some("x") => match rng.u8(..6) {
                0 => register(rng, "s", 1),
                1 => pick(rng, &["1", "100", "200", "1065353216"]).to_owned(),
                _ => register(rng, "v", 1),
            },
            Some(choices) if choices.contains('|') => {
                pick(rng, &Vec::from_iter(choices.split('|'))).to_owned()
            }
            Some(class) => register(rng, &class[..1], class[1..].parse().unwrap_or(1)),
        };
        text += &filled;
        result.get_or_insert(filled);
    }
    text.replace('~', ", implicit $mode^").replace('^', ", implicit $exec")
}

pub fn function(rng: &mut Rng, cpu: &str, number: usize) -> String {
    // A few kinds of instruction in each function meet more often than all of them would.
    let available: Vec<&str> = INSTRUCTIONS.iter().filter(|it| is_among(cpu, it.0)).map(|it| it.1).collect();
    let chosen: Vec<&str> = (0..rng.usize(4..16)).map(|_| pick(rng, &available)).collect();
    let names = |kind: &'static str, count: u32| (0..count).map(move |number| format!("${kind}gpr{number}"));
    let agprs = if is_among(cpu, "gfx908-gfx950") { AGPRS } else { 0 };
    let live: Vec<String> = names("v", VGPRS).chain(names("a", agprs)).chain(names("s", SGPRS)).collect();
    let mut text = format!("---\nname: f{number}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n");
    text += &format!("    liveins: $vcc, {}\n", live.join(", "));
    let directives = rng.u8(..8);
    for _ in 0..rng.usize(10..60) {
        let [mask, size, id] = directive_operands(rng);
        let line = match (directives, rng.u8(..8)) {
            (0 | 2, 0) => format!("SCHED_BARRIER {mask}"),
            (1 | 2, 1 | 2) => format!("SCHED_GROUP_BARRIER {mask}, {size}, {id}"),
            _ => {
                let template = pick(rng, &chosen);
                instruction(rng, template)
            }
        };
        text += &format!("    {line}\n");
    }
    if directives == 3 {
        text += &format!("    IGLP_OPT {}\n", rng.u8(..4));
    }
    text + "    S_ENDPGM 0\n...\n"
}
