use rllc_mir::subtarget::Triple;
use rstest::rstest;

use super::{function, subtargets};
use crate::{target_for, triple_for_arch};

#[rstest]
#[case("x86-64", None, Some("x86_64"))]
#[case("x86", Some("x86_64-apple-darwin"), Some("i386-apple-darwin"))]
#[case("ppc64le", Some("powerpc--linux"), Some("ppc64le--linux"))]
#[case("mips", None, None)]
fn march_replaces_the_architecture(
    #[case] arch: &str,
    #[case] base: Option<&str>,
    #[case] expected: Option<&str>,
) {
    let triple = triple_for_arch(arch, base.map(Triple::new).as_ref());
    assert_eq!(triple.as_ref().map(Triple::as_str), expected);
    assert_eq!(triple.as_ref().and_then(target_for).is_some(), expected.is_some());
}

#[rstest]
#[case("x86_64", "generic", "sse2", "avx")]
#[case("x86_64 haswell -avx", "haswell", "sse4.2", "avx2")]
#[case("i686  +avx", "generic", "sse3", "64bit-mode")]
#[case("arm64e-apple-ios", "apple-a12", "pauth", "sve")]
#[case("riscv32  +d", "generic-rv32", "f", "64bit")]
#[case("powerpc64le", "ppc64le", "power8-vector", "power9-vector")]
#[case("hexagon hexagonv69 +hvx", "hexagonv69", "hvxv69", "hvxv71")]
#[case("amdgcn gfx1030", "gfx1030", "wavefrontsize32", "wavefrontsize64")]
#[case("amdgcn gfx1030 +wavefrontsize64", "gfx1030", "wavefrontsize64", "wavefrontsize32")]
#[case("amdgcn fiji", "fiji", "flat-for-global", "trap-handler")]
#[case("amdgcn-amd-amdhsa tahiti", "tahiti", "trap-handler", "flat-for-global")]
fn a_triple_and_a_cpu_imply_features(
    #[case] target: &str,
    #[case] cpu: &str,
    #[case] on: &str,
    #[case] off: &str,
) {
    let subtarget = subtargets(target).base();
    assert!(subtarget.facts().find_feature(off).is_some());
    assert_eq!((subtarget.cpu(), subtarget.has_feature(on), subtarget.has_feature(off)), (cpu, true, false));
}

#[test]
fn a_functions_cpu_wins_and_mattr_comes_last() {
    let attributes = r#""target-cpu"="skylake" "target-features"="+sha,+gfni""#;
    let function = function("x86_64 k8 -gfni", "", attributes, "").unwrap();
    let subtarget = function.subtarget();
    assert_eq!(
        (subtarget.cpu(), subtarget.has_feature("sha"), subtarget.has_feature("gfni")),
        ("skylake", true, false)
    );
}

#[rstest]
#[case("x86_64", "MOV32rm", 1, "gr64")]
#[case("i686", "MOV32rm", 1, "gr32")]
#[case("amdgcn gfx900", "V_ADD_F64_e64", 0, "vreg_64")]
#[case("amdgcn gfx90a", "V_ADD_F64_e64", 0, "vreg_64_align2")]
fn the_mode_picks_an_operands_class(
    #[case] target: &str,
    #[case] opcode: &str,
    #[case] index: usize,
    #[case] class: &str,
) {
    let subtarget = subtargets(target).base();
    let facts = subtarget.facts();
    assert_eq!(
        facts.class_name(subtarget.operand_class(facts.find_opcode(opcode).unwrap(), index).unwrap()),
        class
    );
}

#[rstest]
#[case("riscv32", "gpr", 32)]
#[case("riscv64", "gpr", 64)]
#[case("hexagon  +hvxv68,+hvx-length128b", "hvxvr", 1024)]
#[case("hexagon  +hvxv68,+hvx-length64b", "hvxvr", 512)]
fn the_mode_picks_a_classs_size(#[case] target: &str, #[case] class: &str, #[case] bits: u32) {
    let subtarget = subtargets(target).base();
    assert_eq!(subtarget.class_size_bits(subtarget.facts().find_class(class).unwrap()), bits);
}

const FRAME_POINTER: &str = r#""frame-pointer"="all""#;
const SMALL_CALLS: &str = "frameInfo: { maxCallFrameSize: 0 }";

#[rstest]
#[case("aarch64-linux", "", SMALL_CALLS, "sp xzr", "fp x18")]
#[case("aarch64-linux", "", "frameInfo: { maxCallFrameSize: 256 }", "fp w29", "x19")]
#[case("arm64-apple-ios  +reserve-x20", "", SMALL_CALLS, "fp x18 x20", "x2")]
#[case("x86_64", "", "", "spl rip zmm16 r16d", "rbp r8")]
#[case("i686", FRAME_POINTER, "", "bp r8d sil", "esi")]
#[case("x86_64", "", "frameInfo: { maxAlignment: 64, hasOpaqueSPAdjustment: true }", "rbp rbx", "rsi")]
#[case("riscv64", "", "", "x0 x2 x4 vl frm", "x1 x8")]
#[case("riscv32  +e", FRAME_POINTER, "", "x8 x16", "x15")]
#[case("powerpc64le-linux", "", "", "x1 x13 ctr8", "x2 x31 v2")]
#[case("powerpc-linux", FRAME_POINTER, "", "r2 r31 v2", "r30")]
#[case("hexagon", "", "machineFunctionInfo: { stackAlignBaseReg: $r16 }", "r16 d8 r29 lc0", "r17")]
#[case("lanai", "", "", "r0 sp fp rca", "r3 r14")]
#[case("amdgcn gfx900", "", "", "exec_lo m0 vgpr64 vgpr63_vgpr64 agpr0", "vcc vgpr63 sgpr32")]
#[case(
    "amdgcn gfx900",
    r#""amdgpu-flat-work-group-size"="1,256""#,
    "machineFunctionInfo: { stackPtrOffsetReg: $sgpr32 }",
    "sgpr32_sgpr33",
    "vgpr255"
)]
fn reserved_registers_depend_on_the_function(
    #[case] target: &str,
    #[case] attributes: &str,
    #[case] keys: &str,
    #[case] reserved: &str,
    #[case] free: &str,
) {
    let function = function(target, "", attributes, keys).unwrap();
    let is_reserved = |name: &&str| function.is_reserved(function.facts().find_reg(name).unwrap());
    let found: Vec<&str> = reserved.split(' ').chain(free.split(' ')).filter(is_reserved).collect();
    assert_eq!(found.join(" "), reserved);
}

#[rstest]
#[case("aarch64", "", "d8", "q8")]
#[case("aarch64", "aarch64_vector_pcs", "q8", "x0")]
#[case("x86_64-linux", "", "ebx", "rsi")]
#[case("x86_64-windows", "", "rsi", "rax")]
#[case("riscv32  +f", "", "f8_f", "f8_d")]
#[case("powerpc64le-linux", "", "x2", "x3")]
#[case("amdgcn gfx900", "", "vgpr40", "vgpr48")]
fn the_convention_says_what_is_callee_saved(
    #[case] target: &str,
    #[case] convention: &str,
    #[case] saved: &str,
    #[case] other: &str,
) {
    let function = function(target, convention, "", "").unwrap();
    assert_eq!(
        [saved, other].map(|name| function.is_callee_saved(function.facts().find_reg(name).unwrap())),
        [true, false]
    );
}

#[rstest]
#[case("i386-pc-elfiamcu", "i64:32-f64:32-f128:32")]
#[case("i686-pc-windows", "i64:64-i128:128-f80:128")]
#[case("i686-w64-mingw32", "i64:64-i128:128-f80:32")]
#[case("i386-apple-macos10.9", "f64:32:64-f80:128")]
#[case("amd64-linux-gnux32", "e-m:e-p:32:32")]
#[case("x86_64-pc-windows-macho", "e-m:o-p270")]
#[case("arm64eb", "E-m:e-p270")]
#[case("arm64_32-apple-watchos9", "e-m:o-p:32:32")]
#[case("powerpc64-scei-lv2", "E-m:e-p:32:32")]
#[case("powerpc64-ibm-aix7.2", "f64:32:64")]
#[case("riscv32be", "E-m:e-p:32:32")]
#[case("amdgcn--amdpal", "p3:32:32")]
fn the_data_layout_follows_the_triple(#[case] triple: &str, #[case] part: &str) {
    let layout = super::subtargets(triple).base().data_layout();
    assert!(layout.contains(part), "{layout}");
}
