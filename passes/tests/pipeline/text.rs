//! What the reader accepts, and how the printer spells it. Expected values are llc 22's.

use rllc_mir::{MirFile, Source};
use rstest::rstest;

use crate::{file, read};

const IR: &str = r#"--- |
  @g = global [4 x i32] zeroinitializer
  @"a b" = global i32 0
  define void @f(ptr %p, ptr addrspace(1) %far) {
  entry:
    %slot = alloca i32
    ret void
  }
  !0 = !{}
...
"#;

fn printed_body(target: &str, keys: &str, body: &str) -> Vec<String> {
    let text = format!("{IR}{}", file(&format!("failsVerification: true\n{keys}"), body));
    let printed = read(target, &text).unwrap()[0].to_string();
    let lines = printed.split_once("body:             |\n").unwrap().1.lines();
    lines.map(|line| line.trim().to_owned()).filter(|line| !line.is_empty() && line != "...").collect()
}

#[rstest]
#[case("x86_64", "dead renamable $eax = nuw nsw ADD32rr killed $eax, undef $ecx, implicit-def dead $eflags")]
#[case(
    "x86_64",
    "$rax = MOV64rm $rip, 1, $noreg, target-flags(x86-gotpcrel) @\"a b\" - 8, $noreg :: (load (s64) from got)"
)]
#[case(
    "x86_64",
    "CALL64pcrel32 &memcpy, csr_64, implicit $rsp, pre-instr-symbol <mcsymbol .Lpre>, debug-instr-number 3"
)]
#[case("x86_64", "CALL64r $rax, CustomRegMask($bl,$rbx), implicit $rsp")]
#[case("x86_64", "$rax = MOV64ri blockaddress(@f, %ir-block.entry)")]
#[case("x86_64", "frame-setup CFI_INSTRUCTION escape 0x0f, 0x08")]
#[case("x86_64", "CFI_INSTRUCTION def_cfa <mcsymbol >$rsp, 8")]
#[case("x86_64", "nomerge CALL64r $rax, <regmask>")]
#[case(
    "x86_64",
    "INLINEASM &\"mov $1, $0\", 1 /* sideeffect attdialect */, 10 /* regdef */, def $eax, 2147483657 /* reguse tiedto:$0 */, $eax(tied-def 3)"
)]
#[case(
    "aarch64",
    "$w0 = LDARW $x0, mmra !0 :: (volatile load syncscope(\"singlethread\") acquire (s32) from %ir.p + 4, basealign 8, !range <0x55aa>)"
)]
#[case(
    "aarch64",
    "%0:_(<vscale x 4 x s32>) = G_LOAD $x0 :: (\"aarch64-suppress-pair\" load unknown-size from unknown-address + 2, align 2)"
)]
#[case("aarch64", "%0:_(s1) = G_ICMP intpred(sgt), undef %1:_(s64), undef %1:_")]
#[case("aarch64", "%0:gpr64 = SUBREG_TO_REG 0, $w0, %subreg.sub_32")]
#[case("amdgcn gfx1100", "S_DELAY_ALU .id0_VALU_DEP_1_skip_NEXT_id1_SALU_CYCLE_1")]
#[case("riscv64", "$x0 = PseudoVSETVLI $x10, 208 /* e32, m1, ta, ma */")]
fn a_line_prints_as_it_was_read(#[case] target: &str, #[case] line: &str) {
    assert_eq!(printed_body(target, "", &format!("bb.0: / {line}")), ["bb.0:", line]);
}

#[rstest]
#[case("aarch64", "%7:gpr32 = COPY _", "%0:gpr32 = COPY $noreg")]
#[case("aarch64", "%x:_(s8) = G_CONSTANT i8 255", "%x:_(s8) = G_CONSTANT i8 -1")]
#[case("aarch64", "CFI_INSTRUCTION offset $lr,-8", "CFI_INSTRUCTION offset $w30, -8")]
#[case(
    "aarch64",
    "STRWui $w0, $x1, 0 :: (store 4 into %ir.far, align 4)",
    "STRWui $w0, $x1, 0 :: (store (s32) into %ir.far, addrspace 1)"
)]
#[case(
    "aarch64",
    "$w0 = LDRWui $x1, 0 :: (load (s32) from `i32* getelementptr ([4 x i32], [4 x i32]* @g, i64 0, i64 0)`)",
    "$w0 = LDRWui $x1, 0 :: (load (s32) from @g)"
)]
#[case(
    "aarch64",
    "STRWui $w0, $x1, 0 :: (store (s0))",
    "STRWui $w0, $x1, 0 :: (store (s0), basealign 9223372036854775808)"
)]
#[case("x86_64", "RET implicit $eax, 0 ; comment", "RET 0, implicit $eax")]
#[case("x86_64", "$rax = MOV64ri 18446744073709551615", "$rax = MOV64ri -1")]
#[case("amdgcn gfx1010", "S_NOP 0, implicit $vcc", "S_NOP 0, implicit $vcc_lo")]
fn a_line_is_respelled(#[case] target: &str, #[case] written: &str, #[case] printed: &str) {
    assert_eq!(printed_body(target, "", &format!("bb.0: / {written}")), ["bb.0:", printed]);
}

#[test]
fn blocks_are_renumbered_and_gain_their_successors() {
    let body = "bb.4000000000 (%ir-block.entry, align 16): / CBZX $x0, %bb.7 / bb.3: / successors: %bb.7(1), %bb.3(3) / bb.7 (landing-pad): / liveins: $q0:0x2";
    let expected = [
        "bb.0.entry (align 16):",
        "successors: %bb.2(0x40000000), %bb.1(0x40000000)",
        "CBZX $x0, %bb.2",
        "bb.1:",
        "successors: %bb.2(0x20000000), %bb.1(0x60000000)",
        "bb.2 (landing-pad):",
        "liveins: $q0:0x0000000000000002",
    ];
    assert_eq!(printed_body("aarch64", "", body), expected);
}

#[test]
fn stack_objects_are_renumbered() {
    let keys =
        "fixedStack: [ { id: 0, size: 4 }, { id: 1, size: 8 } ]\nstack: [ { id: 9, name: slot, size: 4 } ]";
    let body =
        printed_body("aarch64", keys, "bb.0: / KILL %stack.9, %fixed-stack.0, undef %4000000000:gpr32");
    assert_eq!(body[1], "KILL %stack.0.slot, %fixed-stack.1, undef %0:gpr32");
}

const CLEAN: &str = "# note
--- |
  define void @\"größe\"() {
    ret void
  }
...
---
name:            größe
tracksRegLiveness: true
liveins:
  - { reg: '$x0', virtual-reg: '%0' }
registers:
  - { id: 0, class: gpr64 }
body:             |
  bb.0:
    liveins: $x0

    %0 = COPY $x0
    RET_ReallyLR
...
";

#[rstest]
#[case::crlf(CLEAN.replace('\n', "\r\n"))]
#[case::trailing_spaces(CLEAN.replace('\n', "  \n"))]
#[case::no_end_marker(CLEAN.trim_end_matches(['.', '\n']).to_owned())]
#[case::deeper(CLEAN.replace("\n  ", "\n      "))]
#[case::tabs_inside_lines(CLEAN.replace(" = ", "\t=\t").replace("    RET", "  \tRET"))]
#[case::blank_lines(CLEAN.replace('\n', "\n\n"))]
#[case::comments(CLEAN.replace('\n', "\n# between\n").replace("true", "true # after"))]
#[case::body_before_keys(CLEAN.replace("tracksRegLiveness: true\n", "").replace("LR\n", "LR\ntracksRegLiveness: true\n"))]
#[case::block_list(CLEAN.replace("{ id: 0, class: gpr64 }", "class: \"gpr64\"\n    id: 0"))]
#[case::flow_list(CLEAN.replace("registers:\n  - { id: 0, class: gpr64 }", "registers: [{id: 0, class: gpr64}]"))]
#[case::chomping(CLEAN.replace("  |", "  |-"))]
fn a_file_as_people_save_it_reads_as_the_clean_one(#[case] saved: String) {
    assert_eq!(
        read("aarch64", &saved).unwrap()[0].to_string(),
        read("aarch64", CLEAN).unwrap()[0].to_string()
    );
}

#[test]
fn the_ir_is_kept_but_for_check_lines_and_carriage_returns() {
    let text = "--- |\r\n  ; note: kept\r\n  ; CHECK-NOT: x\r\n  @g = global i8 0 ; CHECK: kept\r\n# yaml\r\n...\r\n";
    let file = MirFile::new(Source::new("a.mir", text)).unwrap();
    assert_eq!(
        file.ir_document().collect::<String>(),
        "--- |\n  ; note: kept\n  @g = global i8 0 ; CHECK: kept\n...\n"
    );
}

#[test]
fn lines_of_the_ir_that_start_with_a_hash_are_kept() {
    let ir =
        "  define void @f()\n    #0 {\n      #dbg_value(i32 0, !1, !DIExpression(), !2)\n    ret void\n  }\n";
    let file = MirFile::new(Source::new("a.mir", format!("--- |\n{ir}  # note\n#1 note\n...\n"))).unwrap();
    assert_eq!(file.ir_document().collect::<String>(), format!("--- |\n{ir}...\n"));
}
