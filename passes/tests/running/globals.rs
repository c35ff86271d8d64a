//! Initialisers, constant pools and relocations.

use rllc_passes::run::{Machine, Settings};
use rstest::rstest;

use crate::{call, read, summary};

/// The first bytes of `@g`.
fn bytes(target: &str, ir: &str) -> String {
    let functions = read(target, &format!("{ir}\ndefine void @f() {{ ret void }}"), &[("f", "")]);
    let mut machine = Machine::new(&functions, Settings::default());
    let start = machine.address_of("g").unwrap();
    let bytes = (start..).map_while(|address| machine.peek(address));
    bytes.map(|byte| byte.known().map_or("??".to_owned(), |byte| format!("{byte:02x}"))).collect()
}

#[rstest]
#[case("i16 -2", "feff")]
#[case("i1 true", "01")]
#[case("i8 1, align 4", "01??????")]
#[case("[3 x i8] c\"a\\\\\\00\"", "615c00")]
#[case("[2 x i16] [i16 1,\n i16 undef]", "0100????")]
#[case("[2 x i8] zeroinitializer", "0000")]
#[case("{ i8, i16 } { i8 1, i16 2 }", "01000200")]
#[case("<{ i8, i16 }> <{ i8 1, i16 2 }>", "010200")]
#[case("<2 x i16> <i16 1, i16 poison>", "0100????")]
#[case("<2 x i16> splat (i16 3)", "03000300")]
#[case("half 1.5", "003e")]
#[case("half f0x3C01", "013c")]
#[case("float +snan(0x1)", "")]
#[case("float 0x7FF4000000000000", "0000a07f")]
#[case("double -2.0", "00000000000000c0")]
#[case("i128 18446744073709551616", "00000000000000000100000000000000")]
#[case("ptr inttoptr (i32 -1 to ptr)", "ffffffff00000000")]
#[case(
    "i8 trunc (i64 sub (i64 ptrtoint (ptr getelementptr inbounds ([2 x { i8, i32 }], ptr @g, i64 0, i64 1, i32 1) to i64), i64 ptrtoint (ptr @g to i64)) to i8)",
    "0c"
)]
#[case("[2 x i8] [i8 1]", "")]
fn initialisers(#[case] initialiser: &str, #[case] expected: &str) {
    assert_eq!(bytes("aarch64", &format!("@g = global {initialiser}")), expected);
}

#[test]
fn a_big_endian_target_has_its_bytes_the_other_way() {
    assert_eq!(bytes("powerpc64", "@g = global <2 x i16> <i16 1, i16 2>"), "00010002");
}

#[test]
fn an_alias_is_its_aliasee() {
    assert_eq!(
        bytes("aarch64", "@h = global i16 513\n@g = alias i8, getelementptr (i8, ptr @h, i64 1)"),
        "02"
    );
}

#[rstest]
#[case(
    "aarch64",
    "$x0 = ADRP target-flags(aarch64-page) @g + 4000; $w0 = LDRWui $x0, target-flags(aarch64-pageoff, aarch64-nc) @g + 4000"
)]
#[case(
    "aarch64",
    "$x0 = ADRP target-flags(aarch64-page, aarch64-got) @g; $x0 = LDRXui $x0, target-flags(aarch64-pageoff, aarch64-got, aarch64-nc) @g; $w0 = LDRWui $x0, 1000"
)]
#[case(
    "aarch64",
    "$x0 = ADRP target-flags(aarch64-page) %const.0; $w0 = LDRWui $x0, target-flags(aarch64-pageoff, aarch64-nc) %const.0"
)]
#[case(
    "aarch64",
    "$x0 = MOVbaseTLS; $x0 = ADDXri $x0, target-flags(aarch64-hi12, aarch64-tls) @t, 0; $w0 = LDRWui $x0, target-flags(aarch64-pageoff, aarch64-nc, aarch64-tls) @t"
)]
#[case(
    "aarch64",
    "TLSDESC_CALLSEQ target-flags(aarch64-tls) &_TLS_MODULE_BASE_, implicit-def $nzcv, implicit-def $lr, implicit-def $x0, implicit-def $x1; $x0 = ADDXri $x0, target-flags(aarch64-pageoff, aarch64-nc, aarch64-tls) @t, 0; $x1 = MOVbaseTLS; $w0 = LDRWroX $x1, $x0, 0, 0"
)]
#[case(
    "riscv64",
    "$x5 = LUI target-flags(riscv-hi) @g + 4000; $x10 = LW $x5, target-flags(riscv-lo) @g + 4000"
)]
#[case(
    "riscv32",
    "$x5 = AUIPC target-flags(riscv-pcrel-hi) @g + 4000, pre-instr-symbol <mcsymbol .L0>; $x10 = LW $x5, target-flags(riscv-pcrel-lo) <mcsymbol .L0>"
)]
#[case(
    "riscv64",
    "$x5 = LUI target-flags(riscv-tprel-hi) @t; $x5 = PseudoAddTPRel $x5, $x4, target-flags(riscv-tprel-add) @t; $x10 = LW $x5, target-flags(riscv-tprel-lo) @t"
)]
fn relocations(#[case] target: &str, #[case] lines: &str) {
    let ir = "@g = global { [1000 x i32], i32 } { [1000 x i32] zeroinitializer, i32 7 }
        @t = thread_local global i32 7
        define i32 @f() { ret i32 0 }";
    let body = lines.replace("; ", "\n")
        + if target == "aarch64" { "\nRET_ReallyLR implicit $w0" } else { "\nPseudoRET implicit $x10" };
    assert_eq!(
        summary(&call(&read(target, ir, &[("f\nconstants: [{ id: 0, value: i32 7 }]", &body)]), &[])),
        "7"
    );
}

#[test]
fn a_block_address_in_a_variable_can_be_jumped_to() {
    let ir = "@g = global ptr blockaddress(@f, %there)
        define i64 @f() {
          br label %there
        there:
          ret i64 0
        }";
    let body = "bb.0:
        successors: %bb.1
        %0:_(p0) = G_GLOBAL_VALUE @g
        %1:_(p0) = G_LOAD %0 :: (load (p0))
        G_BRINDIRECT %1
        bb.1 (ir-block-address-taken %ir-block.there):
        $x0 = MOVZXi 7, 0
        RET_ReallyLR implicit $x0";
    assert_eq!(summary(&call(&read("aarch64", ir, &[("f", body)]), &[])), "7");
}
