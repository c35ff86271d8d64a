//! Each mistake gets its cause, at the text that is at fault.

use rstest::rstest;

use crate::{file, read};

/// Checks the first error: the text that it points at, and a part of its message and advice.
fn refuses(target: &str, text: &str, culprit: &str, words: &str) {
    let error = read(target, text).expect_err("it was accepted").remove(0);
    let said = format!("{} ({})", error.message, error.help.unwrap_or_default());
    assert!(said.contains(words), "{said}");
    assert_eq!(&text[error.span.range()], culprit, "{said}");
}

#[rstest]
#[case("$x0 = ADDXir $x0, 1, 0", "ADDXir", "`ADDXri`?")]
#[case("$x0 = COPY $xzrr", "$xzrr", "did you mean `$xzr`")]
#[case("$x0 = COPY x1", "x1", "did you mean `$x1`")]
#[case("$x0 = COPY %x1", "%x1", "LLVM 6 and older")]
#[case("%0:gpr46 = COPY $x0", "gpr46", "did you mean `gpr64`")]
#[case("%sum:gpr64 = COPY $x0 / $x0 = COPY %smu", "%smu", "did you mean `%sum`")]
#[case("%0:gpr64 = COPY $x0 / $w0 = COPY %0:gpr32", "gpr32", "but `gpr64` before")]
#[case("B %bb.1", "1", "there is no block `%bb.1`")]
#[case("$x0 = ADDXri $x0 1, 0", "1", "expected `,` between operands")]
#[case("$x0 = MOVi64imm 99999999999999999999", "99999999999999999999", "out of range")]
#[case("%4294967296:gpr64 = COPY $x0", "4294967296", "out of range")]
#[case("BL @callee", "callee", "needs embedded IR")]
#[case("$x0 = LDRXui $x0, 0 :: (load (s64), align 3)", "3", "power of two")]
#[case("$x0 = LDRXui $x0, 0 :: (load (s64) into got)", "into", "expected `from`")]
#[case("BUNDLE { / NOP", "{", "has no `}`")]
#[case("$x0 = ADDXri $x0, 1", "$x0 = ADDXri $x0, 1", "takes def gpr64sp, gpr64sp")]
#[case("$x0 = ADDXri $w0, 1, 0", "$w0", "not in the class `gpr64sp`")]
#[case("$x0 = ADDXrr $x0, 1", "1", "expected a register")]
#[case("$x0 = SUBSXrr $x0, $x0", "$x0 = SUBSXrr $x0, $x0", "`implicit-def $nzcv` is missing")]
#[case("$x1 = MOVKXi $x0, 1, 16", "$x0", "must be `$x1` too")]
#[case("%0:fpr64 = COPY $x0 / $w0 = COPY %0.sub_32", "%0.sub_32", "have a `sub_32`")]
#[case("$x0 = COPY $x1", "$x1", "add `$x1` to the block's `liveins`")]
#[case("$x1 = COPY killed $x0 / $x2 = COPY $x0", "$x0", "holds no value")]
#[case("%5:gpr64 = COPY $x0 / $x0 = COPY killed %5 / $x1 = COPY %5", "killed %5", "`%5` is marked `killed`")]
#[case("%0:gpr64 = COPY $x0 / $x0 = COPY killed %0 / bb.1: / $x1 = COPY %0", "killed %0", "read later")]
#[case("%0:gpr64 = ADDXrr %0, $x0", "%0", "not defined on every path")]
#[case(
    "CBZX $x0, %bb.2 / bb.1: / %0:gpr64 = MOVi64imm 1 / bb.2: / $x0 = COPY %0",
    "%0",
    "not defined on every path"
)]
#[case(
    "%0:gpr64 = COPY $x0 / CBZX %0, %bb.2 / bb.1: / bb.2: / %1:gpr64 = PHI %0, %bb.0",
    "%1:gpr64 = PHI %0, %bb.0",
    "no value for the predecessor `bb.1`"
)]
#[case("RET_ReallyLR / NOP", "NOP", "follows one")]
#[case("successors: %bb.0 / B %bb.1 / bb.1:", "bb.0", "no branch or fall-through leads there")]
#[case(
    "ADJCALLSTACKDOWN 16, 0, implicit-def $sp, implicit $sp / RET_ReallyLR",
    "RET_ReallyLR",
    "call frame is open"
)]
#[case("$x0 = COPY $x0 :: (load (s64))", "$x0 = COPY $x0 :: (load (s64))", "but the opcode does not")]
#[case("%0:_(s32) = COPY $x0", "%0:_(s32) = COPY $x0", "changes the size")]
#[case("%0:_(s64) = COPY $x0 / %1:_(s32) = G_ADD %0, %0", "%0", "must be `s32`")]
#[case("%0:_(s64) = COPY $x0 / %1:_(s32) = G_SEXT %0", "%1:_(s32) = G_SEXT %0", "wider")]
fn in_a_body(#[case] lines: &str, #[case] culprit: &str, #[case] words: &str) {
    refuses("aarch64", &file("", &format!("bb.0: / liveins: $x0 / {lines}")), culprit, words);
}

#[rstest]
#[case("riscv64", "$x10 = ADDI $x0, 2048", "2048", "takes -2048 to 2047")]
#[case("riscv32", "$x10 = SLLI $x0, 32", "32", "takes 0 to 31")]
#[case(
    "amdgcn gfx900",
    "$vgpr0 = V_AND_B32_e64 undef $sgpr0, undef $sgpr1, implicit $exec",
    "",
    "constant bus"
)]
#[case(
    "amdgcn gfx900",
    "$vgpr0 = V_AND_B32_e64 1000, undef $vgpr1, implicit $exec",
    "",
    "only inline constants"
)]
#[case("amdgcn gfx900", "$sgpr0 = S_AND_B32 1000, 2000, implicit-def $scc", "", "one literal")]
#[case(
    "amdgcn gfx90a",
    "DS_GWS_INIT undef $vgpr1, 0, implicit undef $m0, implicit $exec",
    "undef $vgpr1",
    ""
)]
fn by_a_target_s_own_rules(
    #[case] target: &str,
    #[case] line: &str,
    #[case] culprit: &str,
    #[case] words: &str,
) {
    refuses(
        target,
        &file("", &format!("bb.0: / {line}")),
        if culprit.is_empty() { line } else { culprit },
        words,
    );
}

#[rstest]
#[case("legalised: true", "legalised", "did you mean `legalized`")]
#[case("frameInfo:\n  hasCalls: maybe", "maybe", "expected `true` or `false`")]
#[case("# stack: 12\nstack: [ { id: 0, size: 4, alignment: 12 } ]", "12", "power of two")]
#[case("registers:\n  - { id: 0, clas: gpr64 }", "clas", "`class` is missing")]
#[case("name: g", "name", "given twice")]
#[case("noVRegs: true", "true", "shows otherwise")]
#[case("frameInfo: { savePoint: '%stack.0' }", "%stack.0", "expected a block")]
#[case("bb.0: ''", "bb.0", "unknown key")]
fn in_a_header(#[case] keys: &str, #[case] culprit: &str, #[case] words: &str) {
    refuses("aarch64", &file(keys, "bb.0: / %0:gpr64 = IMPLICIT_DEF"), culprit, words);
}

#[test]
fn llvm_ir_is_named_as_such() {
    refuses("aarch64", "define void @f() {\n  ret void\n}\n", "define void @f() {", "llc -stop-before");
}

#[test]
fn lone_carriage_returns_are_named() {
    refuses("aarch64", "# comment\r---\rname: f\r", "\r", "LF or CRLF");
}

#[test]
fn independent_errors_are_all_reported() {
    let text = file("", "bb.0: / NOPE / NOP / $x99 = MOVi64imm 1") + &file("", "bb.0: / B %bb.9");
    let culprits: Vec<_> =
        read("aarch64", &text).unwrap_err().iter().map(|error| &text[error.span.range()]).collect();
    assert_eq!(culprits, ["NOPE", "$x99", "9"]);
}

#[rstest]
#[case::unreachable_self_reference(
    "aarch64",
    "",
    "bb.0: / RET_ReallyLR / bb.1: / %0:gpr64 = ADDXrr %0, %0 / RET_ReallyLR"
)]
#[case::stated_to_fail("aarch64", "failsVerification: true", "bb.0: / $x0 = COPY $x1")]
#[case::toc_pointer("powerpc64le", "", "bb.0: / $x3 = ADDI8 $x2, 0")]
#[case::falling_past_a_branch(
    "lanai",
    "",
    "bb.0: / successors: %bb.0, %bb.1 / BRCC %bb.0, 7, implicit undef $sr / bb.1: / RET implicit $rca / NOP"
)]
#[case::live_and_dead_parts(
    "hexagon",
    "",
    "bb.0: / A2_nop implicit-def dead undef %0.isub_lo:doubleregs, implicit-def undef %0.isub_hi / A2_nop implicit %0.isub_hi"
)]
fn is_accepted(#[case] target: &str, #[case] keys: &str, #[case] body: &str) {
    assert_eq!(read(target, &file(keys, body)).err(), None);
}
