//! Which changes of physical registers are minor.

use rstest::rstest;

use crate::Sandbox;

/// `A=B` exchanges two words throughout, and `OLD => NEW` replaces the first such text. Edits are apart by ` | `.
fn edited(text: &str, edits: &str) -> String {
    edits.split(" | ").fold(text.to_owned(), |text, edit| match edit.split_once(" => ") {
        Some((old, new)) => {
            assert!(text.contains(old), "no `{old}` in {text}");
            text.replacen(old, new, 1)
        }
        None => {
            let (first, second) = edit.split_once('=').unwrap();
            let words = regex::Regex::new(&format!(r"\b(?:({first})|{second})\b")).unwrap();
            words
                .replace_all(
                    &text,
                    |it: &regex::Captures<'_>| if it.get(1).is_some() { second } else { first },
                )
                .into()
        }
    })
}

/// Whether the edits of some code, whose lines are apart by `; `, are one minor change and no more.
fn is_minor(name: &str, file: impl Fn(&str) -> String, code: &str, edits: &str) -> bool {
    let [old, new] = [code.to_owned(), edited(code, edits)].map(|code| file(&code.replace("; ", "\n")));
    assert_ne!(old, new);
    let sandbox = Sandbox::with(&[(&format!("a.{name}"), &old), (&format!("b.{name}"), &new)]);
    let shown = sandbox.rmir(&format!("diff a.{name} b.{name}"));
    let ignored = sandbox.rmir(&format!("diff --ignore-registers a.{name} b.{name}"));
    println!("{}{}", shown.stdout, shown.stderr);
    assert_eq!(
        (shown.status, ignored.status == 0),
        (1, shown.stdout.contains(": 1 in registers only\n")),
        "{ignored:?}"
    );
    ignored.status == 0
}

fn indented(code: &str, margin: &str) -> String {
    code.lines().map(|line| format!("{margin}{line}\n")).collect()
}

const SUM: &str = "ldr x8, [x0]; ldr x9, [x1]; sub x0, x8, x9; ret";
const TWO_VALUES: &str = "ldr x8, [x0]; str x8, [x1]; ldr x8, [x0, #8]; add x0, x8, #1; ret";
const LOOP: &str = "mov x8, #0; .LBB0_1:; add x8, x8, #1; cmp x8, x0; b.ne .LBB0_1; str x8, [x1]; ret";
const SAVES: &str = "stp x30, x19, [sp, #-16]!; .cfi_offset w19, -8; mov x19, x0; bl g; add x0, x0, x19; \
                     ldp x30, x19, [sp], #16; ret";

#[rstest]
#[case::scratch("aarch64", SUM, "x8=x9", true)]
#[case::only_the_definitions("aarch64", SUM, "x8=x9 | x9, x8 => x8, x9", false)]
#[case::argument("aarch64", SUM, "x1=x2", false)]
#[case::result("aarch64", SUM, "sub x0 => sub x10", false)]
#[case::width("aarch64", "ldr x8, [x0]; str x8, [x1]; ret", "x8=w9", false)]
#[case::one_of_two_values("aarch64", TWO_VALUES, "ldr x8 => ldr x9 | str x8 => str x9", true)]
#[case::stale_value("aarch64", TWO_VALUES, "ldr x8, [x0, => ldr x9, [x0,", false)]
#[case::whole_loop("aarch64", LOOP, "x8=x9", true)]
#[case::back_edge("aarch64", LOOP, "add x8 => add x9 | cmp x8 => cmp x9 | str x8 => str x9", false)]
#[case::callee_saved("aarch64", SAVES, "x19=x20 | w19=w20", true)]
#[case::not_saved("aarch64", SAVES, "mov x19 => mov x20 | x0, x19 => x0, x20", false)]
#[case::saves_another("aarch64", SAVES, "x19=x20 | w19=w20 | mov x20 => mov x19 | x0, x20 => x0, x19", false)]
#[case::lost_in_a_call("aarch64", SAVES, "mov x19 => mov x9 | x0, x19 => x0, x9", false)]
#[case::into_a_callee_saved("aarch64", SUM, "x9=x21", false)]
#[case::may_be_an_argument("aarch64", "mov x2, #1; str x2, [x0]; b g", "x2=x9", false)]
#[case::third_result("x86_64", "movl $1, %eax; movl $2, %edx; movl $3, %ecx; retq", "ecx=esi", false)]
#[case::before_a_later_result("x86_64", "movaps %xmm0, %xmm2; movaps %xmm2, %xmm3; retq", "xmm2=xmm5", false)]
#[case::zero_idiom("x86_64", "xorl %ecx, %ecx; sete %cl; movl %ecx, (%rdi); retq", "ecx=esi | cl=sil", true)]
#[case::rest_of_a_register(
    "x86_64",
    "xorl %ecx, %ecx; sete %cl; movl %ecx, (%rdi); retq",
    "xorl %ecx, %ecx => xorl %esi, %esi",
    false
)]
#[case::implicit("x86_64", "movq %rdi, %rax; xorl %edx, %edx; divq %rsi; retq", "edx=ecx", false)]
#[case::across_vzeroupper(
    "x86_64",
    "vaddps %xmm1, %xmm1, %xmm0; vmovaps %xmm0, (%rdi); vzeroupper; retq",
    "xmm0=xmm5",
    false
)]
#[case::system_call("x86_64", "movl $1, %r10d; movl %r10d, (%rdi); syscall; retq", "r10d=r11d", false)]
#[case::frame_pointer(
    "x86_64",
    "pushq %rbp; movq %rsp, %rbp; movl 16(%rbp), %eax; popq %rbp; retq",
    "rbp=rbx",
    false
)]
#[case::jump_table(
    "riscv64",
    "li t3, 1; jr a0; .LBB0_1:; li t3, 2; .LBB0_2:; sd t3, 0(a1); ret",
    "li t3, 2 => li t4, 2 | sd t3 => sd t4",
    false
)]
#[case::numbers_as_registers(
    "powerpc64le",
    "li 11, 11; stw 11, 0(3); blr",
    "li 11 => li 12 | stw 11 => stw 12",
    true
)]
#[case::not_a_register("powerpc64le", "li 11, 11; stw 11, 0(3); blr", "11=12", false)]
#[case::tuple(
    "amdgcn -mcpu=gfx900",
    "s_load_dwordx2 s[6:7], s[4:5], 0x0; v_mov_b32_e32 v3, s7; ds_write_b32 v0, v3; s_endpgm",
    "6:7=8:9 | s7=s9",
    true
)]
#[case::other_half(
    "amdgcn -mcpu=gfx900",
    "s_load_dwordx2 s[6:7], s[4:5], 0x0; v_mov_b32_e32 v3, s7; ds_write_b32 v0, v3; s_endpgm",
    "6:7=8:9 | s7=s8",
    false
)]
#[case::inactive_lanes(
    "amdgcn -mcpu=gfx900",
    "v_mov_b32_e32 v3, 1; ds_write_b32 v1, v3; s_mov_b64 exec, vcc; v_mov_b32_e32 v3, 2; s_mov_b64 exec, -1; ds_write_b32 v0, v3; s_endpgm",
    "v3, 1 => v4, 1 | v1, v3 => v1, v4",
    false
)]
fn in_assembly(#[case] target: &str, #[case] code: &str, #[case] edits: &str, #[case] expected: bool) {
    let file =
        |code: &str| format!("# RUN: llvm-mc -mtriple={target}\n.globl f\nf:\n{}", indented(code, "\t"));
    assert_eq!(is_minor("s", file, code, edits), expected);
}

const ADD: &str =
    "movl {{[0-9]+}}(%esp), %ecx; movl {{[0-9]+}}(%esp), %edx; leal 1(%ecx,%edx,2), %eax; ret{{[l|q]}}";
const CALL: &str = "li a2, 5; mul a0, a0, a2; tail g";

#[rstest]
#[case::one_result("i686", "i32 @f(i32 %a, i32 %b)", ADD, "ecx=edx", true)]
#[case::two_results("i686", "i64 @f(i32 %a, i32 %b)", ADD, "ecx=edx", false)]
#[case::other_convention("i686", "x86_regcallcc i32 @f(i32 %a)", ADD, "ecx=edx", false)]
#[case::beyond_the_arguments("riscv32", "void @f(i32 %a)", CALL, "a2=a3", true)]
#[case::an_argument("riscv32", "void @f(i32 %a)", CALL, "a2=a1", false)]
#[case::beyond_a_libcall("riscv32", "i32 @f(i32 %a)", &CALL.replace("g", "__mulsi3"), "a2=a3", true)]
#[case::other_libcall("riscv32", "void @f(i32 %a)", &CALL.replace("g", "memset"), "a2=a3", false)]
#[case::undefined("x86_64", "void @f()", "movl $1, (%rax); retq", "rax=rcx", false)]
#[case::shuffle(
    "x86_64",
    "<4 x i32> @f(<4 x i32> %a)",
    "pshufd {{.*#+}} xmm1 = xmm0[2,3,2,3]; paddd %xmm1, %xmm0; retq",
    "xmm1=xmm2",
    true
)]
#[case::two_vectors(
    "x86_64",
    "<8 x i32> @f(<4 x i32> %a)",
    "pshufd {{.*#+}} xmm1 = xmm0[2,3,2,3]; paddd %xmm1, %xmm0; retq",
    "xmm1=xmm2",
    false
)]
#[case::comments(
    "x86_64",
    "i32 @f(i8 %a)",
    "movl %edi, %ecx # encoding: [0x89,0xf9]; # kill: def $cl killed $ecx; movzbl %cl, %eax; retq",
    "ecx=edx | cl=dl | 0xf9=0xfa",
    true
)]
#[case::gap("aarch64", "i64 @f(ptr %a, ptr %b)", &SUM.replace("; sub", "; GAP sub"), "x8=x9", false)]
fn in_checks_of_assembly(
    #[case] triple: &str,
    #[case] signature: &str,
    #[case] code: &str,
    #[case] edits: &str,
    #[case] expected: bool,
) {
    let file = |code: &str| {
        let checks = indented(code, "; CHECK-NEXT: ").replace("-NEXT: GAP", ":");
        format!(
            "; RUN: llc -mtriple={triple} < %s | FileCheck %s\ndeclare void @g(i32, i32)\ndefine {signature} {{\n\
             ; CHECK-LABEL: f:\n; CHECK: // %bb.0:\n{checks}  unreachable\n}}\n"
        )
    };
    assert_eq!(is_minor("ll", file, code, edits), expected);
}

const MIR: &str = "liveins: $x0, $x1; $x8 = LDRXui $x0, 0; $w9 = LDRWui $x1, 0, implicit-def $x9; B %bb.1; bb.1:; \
                   liveins: $x8, $x9; $x0 = SUBXrr $x8, $x9; RET undef $lr, implicit $x0";
const MIR_CALL: &str = "$sp = frame-setup STRXpre $x19, $sp, -16; CFI_INSTRUCTION offset $w19, -16; $x19 = COPY $x0; \
                        BL &g, csr_aarch64_aapcs, implicit-def $x0; $x0 = ADDXrr $x0, $x19; \
                        $sp, $x19 = frame-destroy LDRXpost $sp, 16; RET undef $lr, implicit $x0";

#[rstest]
#[case::scratch("aarch64", MIR, "x8=x10 | x9=x8 | w9=w8 | $x10, $x8; $x0 => $x8, $x10; $x0", true)]
#[case::wrong_operand("aarch64", MIR, "SUBXrr $x8, $x9 => SUBXrr $x9, $x8", false)]
#[case::lost_live_in("aarch64", MIR, "x8=x10 | liveins: $x10, => liveins:", false)]
#[case::argument("aarch64", MIR, "x1=x2", false)]
#[case::result("aarch64", MIR, "$x0 = SUB => $x3 = SUB | implicit $x0 => implicit $x3", false)]
#[case::callee_saved("aarch64", MIR_CALL, "x19=x20 | w19=w20", true)]
#[case::clobbered("aarch64", MIR_CALL, "$x19 = COPY => $x9 = COPY | $x0, $x19 => $x0, $x9", false)]
#[case::tied(
    "x86_64",
    "$ecx = MOV32ri 1; $ecx = NOT32r $ecx; $eax = COPY $ecx; RET 0, $eax",
    "$ecx = NOT => $edx = NOT | COPY $ecx => COPY $edx",
    false
)]
#[case::implied(
    "x86_64",
    "$ecx = MOV32ri 1; $eax = SHL32rCL $eax, implicit-def $eflags, implicit $cl; RET 0, $eax",
    "ecx=edx | cl=dl",
    false
)]
fn in_mir(#[case] triple: &str, #[case] code: &str, #[case] edits: &str, #[case] expected: bool) {
    let run = format!("# RUN: llc -mtriple={triple} -run-pass=none %s -o - | FileCheck %s\n");
    let body = |code: &str| format!("{run}name: f\nbody: |\n  bb.0:\n{}", indented(code, "    "));
    assert_eq!(is_minor("mir", body, code, edits), expected);
    let checks = |code: &str| {
        format!("{run}# CHECK-LABEL: name: f\n# CHECK: bb.0:\n{}", indented(code, "# CHECK-NEXT: "))
    };
    assert_eq!(is_minor("mir", checks, code, edits), expected);
}

#[test]
fn a_real_change_stands_apart_from_the_renaming_around_it() {
    let text = |code: &str| format!("\t.text\nf:\n{}", indented(&code.replace("; ", "\n"), "\t"));
    let new = edited(SUM, "x8=x11 | x9=x12 | ret => add x0, x0, #1; ret");
    let ran = Sandbox::with(&[("a.s", &text(SUM)), ("b.s", &text(&new))]).rmir("diff a.s b.s");
    assert!(ran.stdout.contains("@@ f: 1 inserted; 1 in registers only\n"), "{ran:?}");
    assert!(ran.stdout.contains("; x8 → x11, x9 → x12 in 3 lines\n"), "{ran:?}");
}

#[test]
fn without_a_target_registers_are_text() {
    let sandbox = Sandbox::with(&[("a.s", "f:\n\tlw $t0, 0($a0)\n"), ("b.s", "f:\n\tlw $t1, 0($a0)\n")]);
    let ran = sandbox.rmir("diff --ignore-registers a.s b.s");
    assert!(ran.status == 1 && ran.stdout.contains("! registers are compared as text"), "{ran:?}");
}
