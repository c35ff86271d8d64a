use rstest::rstest;

use super::function;

fn info(keys: &str) -> String {
    format!("machineFunctionInfo: {{ {keys} }}")
}

#[rstest]
#[case("aarch64", "", "noredzone", "", "hasRedZone: false")]
#[case("aarch64", "", "", "stackSizeZPR: 32", "stackSizeZPR: 32 stackSizePPR: 0")]
#[case("x86_64", "", "", "amxProgModel: ManagedRA", "amxProgModel: ManagedRA")]
#[case("riscv64", "", "", "varArgsFrameIndex: -1", "varArgsFrameIndex: -1 varArgsSaveSize: 0")]
#[case("hexagon", "", "", "stackAlignBaseReg: $r16", "stackAlignBaseReg: '$r16'")]
#[case("amdgcn gfx900", "", "", "", "workItemIDY: { reg: '$vgpr31', mask: 1047552 }")]
#[case("amdgcn gfx900", "amdgpu_kernel", "", "", "returnsVoid: true psInputAddr: 0")]
#[case(
    "amdgcn gfx900",
    "amdgpu_hs",
    "",
    "",
    "argumentInfo: privateSegmentWaveByteOffset: { reg: '$sgpr5' } ps"
)]
#[case("amdgcn gfx900", "", "", "argumentInfo: { workItemIDX: { offset: 4 } }", "workItemIDX: { offset: 4 }")]
#[case("amdgcn gfx900", "", "", "mode: { ieee: false }", "ieee: false dx10-clamp: true")]
#[case("amdgcn gfx1200", "amdgpu_ps", "", "mode: { dx10-clamp: false }", "ieee: false dx10-clamp: true")]
#[case("amdgcn gfx1200", "", r#""amdgpu-dynamic-vgpr-block-size"="16""#, "", "dynamicVGPRBlockSize: 16")]
#[case("amdgcn gfx908", "", "", "", "vgprForAGPRCopy: '$vgpr63'")]
#[case("amdgcn gfx900", "", "", "ldsSize: 40000", "occupancy: 4 ")]
#[case("amdgcn gfx900", "", r#""amdgpu-flat-work-group-size"="1024,1024""#, "", "occupancy: 8 ")]
#[case("amdgcn gfx900", "amdgpu_ps", "", "ldsSize: 4096", "occupancy: 4 ")]
#[case("amdgcn gfx1010", "", "", "", "occupancy: 20 ")]
#[case("amdgcn gfx90a", "", "", "occupancy: 3", "occupancy: 3 ")]
fn defaults_are_filled_in(
    #[case] target: &str,
    #[case] convention: &str,
    #[case] attributes: &str,
    #[case] keys: &str,
    #[case] expected: &str,
) {
    let printed = function(target, convention, attributes, &info(keys)).unwrap().to_string();
    assert!(printed.split_whitespace().collect::<Vec<_>>().join(" ").contains(expected), "{printed}");
}

#[rstest]
#[case(
    "amdgcn",
    "stackPtrOffsetReg: $vgpr0",
    "this key takes a register of class `sgpr_32`, which `$vgpr0` is not"
)]
#[case("amdgcn", "argumentInfo: { queuePtr: { mask: 1 } }", "the key `reg` is missing")]
#[case("amdgcn", "scavengeFI: '%stack.0'", "the function has no such stack object")]
#[case("amdgcn", "ldsSize: -1", "-1 is out of range here")]
#[case("x86_64", "amxProgModel: Managed", "unknown value `Managed`")]
#[case("aarch64", "hasRedzone: true", "unknown key `hasRedzone`")]
fn a_mistake_is_named(#[case] target: &str, #[case] keys: &str, #[case] message: &str) {
    assert_eq!(function(target, "", "", &info(keys)).unwrap_err()[0].message, message);
}
