//! `rmir check` across instruction selection. `«right|wrong»` gives two versions of the MIR.

use rstest::rstest;

use crate::{Ran, Sandbox};

const CALL: &str = "csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp";
const TAIL: &str = "0, csr_aarch64_aapcs, implicit $sp";

fn ir_file(triple: &str, ir: &str) -> String {
    format!("target triple = \"{triple}\"\n{}\n", ir.replace("; ", "\n"))
}

/// A file with the machine function `f`. Any header keys come before ` --- `.
fn mir_file(triple: &str, ir: &str, function: &str, version: usize) -> String {
    let choose = |piece: &str| piece.split('|').take(version + 1).last().unwrap().to_owned();
    let function: String = function.split(['«', '»']).map(choose).collect();
    let function = function
        .replace("CALL_REST", CALL)
        .replace("TAIL_REST", TAIL)
        .replace("RETURN ", "RET_ReallyLR implicit ");
    let (header, body) = function.split_once(" --- ").unwrap_or(("", &function));
    let lines = body.split([';', '\n']).map(|line| format!("    {}\n", line.trim()));
    let ir = ir_file(triple, ir).replace('\n', "\n  ");
    format!(
        "--- |\n  {ir}\n...\n---\nname: f\n{header}\nbody: |\n    bb.0:\n{}...\n",
        String::from_iter(lines)
    )
}

/// The verdict and its reason. A counterexample must replay.
fn verdict(sandbox: &Sandbox, files: &str) -> String {
    let ran = sandbox.rmir(&format!("check --json {files}"));
    assert_ne!(ran.status, 2, "{ran:?}");
    let function = &ran.json()["files"][0]["functions"][0];
    if function["verdict"] == "refuted" {
        let [was, is] = ["before", "after"].map(|side| {
            let command = function["counterexample"][side].as_str().unwrap();
            let mut run = sandbox.rmir(&format!("{} --json", command.strip_prefix("rmir ").unwrap())).json();
            run["observations"].as_array_mut().unwrap().iter_mut().for_each(|seen| _ = seen["at"].take());
            (run["observations"].take(), run["message"].take())
        });
        assert!(was != is && was.1.is_null(), "{was:?} {is:?}");
    }
    let reason =
        ["difference", "untested", "unproven"].into_iter().find_map(|key| function[key]["message"].as_str());
    format!("{}: {}", function["verdict"].as_str().unwrap(), reason.unwrap())
}

fn judge(triple: &str, ir: &str, function: &str, version: usize) -> String {
    verdict(&Sandbox::with(&[("f.mir", &mir_file(triple, ir, function, version))]), "f.mir")
}

#[track_caller]
fn assert_verdict(found: &str, verdict: &str, reason: &str) {
    assert!(found.starts_with(verdict) && found.contains(reason), "{found}");
}

const SUBTRACTS: &str = "define i32 @f(i32 %a, i32 %b) {; %r = sub i32 %a, %b; ret i32 %r; }";
const SUBTRACTION: &str = "$w0 = «SUBWrr|ADDWrr» $w0, $w1; RETURN $w0";

#[rstest]
#[case::arithmetic("aarch64", SUBTRACTS, SUBTRACTION, "on return, $w0")]
#[case::upper_bits_of_a_narrow_argument(
    "aarch64",
    "define i32 @f(i8 %a) {; %r = zext i8 %a to i32; ret i32 %r; }",
    "«$w0 = UBFMWri $w0, 0, 7|»; RETURN $w0",
    "on return, $w0"
)]
#[case::extension_of_a_result(
    "riscv64",
    "define signext i32 @f(i32 signext %a) {; %r = add i32 %a, 1; ret i32 %r; }",
    "$x10 = «ADDIW|ADDI» $x10, 1; PseudoRET implicit $x10",
    "on return, $x10"
)]
#[case::promise_of_a_call_site(
    "riscv64",
    "define i64 @f(ptr %p) {; %c = tail call signext i32 %p(); %r = sext i32 %c to i64; ret i64 %r; }",
    "PseudoCALLIndirect $x10, csr_ilp32_lp64, implicit-def dead $x1, implicit-def $x10; «|$x10 = ANDI $x10, 255»; PseudoRET implicit $x10",
    "on return, $x10"
)]
#[case::every_bit_of_a_variadic_argument(
    "aarch64",
    "declare void @g(...); define void @f(i64 %a) {; call void (...) @g(i64 %a); ret void; }",
    "«|$w0 = ORRWrr $wzr, $w0, implicit-def $x0»; BL @g, CALL_REST, implicit $x0; RET_ReallyLR",
    "at the call of `g`, $x0"
)]
#[case::tail_call(
    "aarch64",
    "declare i32 @g(i32); define i32 @f(i32 %a) {; %r = tail call i32 @g(i32 7); ret i32 %r; }",
    "$w0 = MOVi32imm «7|8»; TCRETURNdi @g, TAIL_REST, implicit $w0",
    "at the call of `g`, $w0"
)]
#[case::tail_call_that_loses_the_result(
    "aarch64",
    "declare void @g(i32); define i32 @f(i32 %a) {; tail call void @g(i32 %a); ret i32 %a; }",
    "«%0:gpr32 = COPY $w0; BL @g, CALL_REST, implicit $w0; $w0 = COPY %0; RETURN $w0|TCRETURNdi @g, TAIL_REST, implicit $w0»",
    "on return, $w0"
)]
#[case::inline_copy_with_a_promised_alignment(
    "x86_64",
    "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1); define void @f(ptr %p, ptr %q) {
     call void @llvm.memcpy.p0.p0.i64(ptr align 16 %p, ptr align 16 %q, i64 32, i1 false); ret void; }",
    "$xmm0 = MOVAPSrm $rsi, 1, $noreg, 0, $noreg; $xmm1 = MOVAPSrm $rsi, 1, $noreg, «16|0», $noreg
     MOVAPSmr $rdi, 1, $noreg, 0, $noreg, $xmm0; MOVAPSmr $rdi, 1, $noreg, 16, $noreg, $xmm1; RET 0",
    "the memory at"
)]
#[case::libcall_that_the_ir_declares_too(
    "aarch64",
    "declare ptr @memset(ptr, i32, i64); declare void @llvm.memset.p0.i64(ptr, i8, i64, i1); define void @f(ptr %p, i64 %n) {
     call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 %n, i1 false); ret void; }",
    "$x2 = COPY $x1; $w1 = MOVi32imm «1|2»; TCRETURNdi &memset, TAIL_REST, implicit $x0, implicit $w1, implicit $x2",
    "the memory at"
)]
#[case::libm(
    "x86_64",
    "declare double @llvm.floor.f64(double); define double @f(double %a) {; %r = call double @llvm.floor.f64(double %a); ret double %r; }",
    "TCRETURNdi64 &«floor|ceil», 0, csr_64, implicit $rsp, implicit $ssp, implicit $xmm0",
    "on return, $xmm0"
)]
#[case::stack_object_that_vanishes(
    "aarch64",
    "define i32 @f(i32 %a) {; %s = alloca i32; store i32 %a, ptr %s; %r = load i32, ptr %s; ret i32 %r; }",
    "«|$w0 = COPY $wzr»; RETURN $w0",
    "on return, $w0"
)]
#[case::stack_object_that_a_callee_reads(
    "aarch64",
    "declare void @g(ptr); define void @f(i32 %a) {; %s = alloca i32; store i32 %a, ptr %s; call void @g(ptr %s); ret void; }",
    "stack: [ { id: 0, size: 8, alignment: 8 } ] --- STRWui $w0, %stack.0, «0|1»; $x0 = ADDXri %stack.0, 0, 0
     BL @g, CALL_REST, implicit $x0; RET_ReallyLR",
    "%stack.0"
)]
#[case::narrowed_load(
    "aarch64",
    "define i32 @f(ptr %p) {; %v = load i32, ptr %p; %r = lshr i32 %v, 24; ret i32 %r; }",
    "$w0 = LDRBBui $x0, «3|2»; RETURN $w0",
    "on return, $w0"
)]
#[case::loaded_bit(
    "aarch64",
    "define i32 @f(ptr %p) {; %v = load i1, ptr %p; %r = zext i1 %v to i32; ret i32 %r; }",
    "$w0 = LDRBBui $x0, «0|1»; RETURN $w0",
    "on return, $w0"
)]
#[case::loaded_pointer_that_is_not_null(
    "aarch64",
    "define i64 @f(ptr %p) {; %v = load ptr, ptr %p, !nonnull !0; %c = icmp ne ptr %v, null; %r = zext i1 %c to i64; ret i64 %r; }; !0 = !{}",
    "$x0 = MOVi64imm «1|0»; RETURN $x0",
    "on return, $x0"
)]
#[case::poison(
    "aarch64",
    "define i64 @f(i32 %a) {; %s = add nsw i32 %a, 1; %r = sext i32 %s to i64; ret i64 %r; }",
    "$w0 = «COPY $w0|ADDWri $w0, 1, 0», implicit-def $x0; $x0 = SBFMXri $x0, 0, 31; $x0 = ADDXri $x0, 1, 0; RETURN $x0",
    "on return, $x0"
)]
#[case::pointer_that_does_not_wrap(
    "aarch64",
    "define i64 @f(ptr %p, i64 %n) {; %q = getelementptr nuw i8, ptr %p, i64 %n; %c = icmp ult ptr %q, %p; %r = zext i1 %c to i64; ret i64 %r; }",
    "$x0 = MOVi64imm «0|1»; RETURN $x0",
    "on return, $x0"
)]
#[case::libm_with_three_arguments(
    "x86_64",
    "declare float @llvm.fma.f32(float, float, float); define float @f(float %a, float %b, float %c) {
     %r = call float @llvm.fma.f32(float %a, float %b, float %c); ret float %r; }",
    "«|$xmm2 = COPY $xmm1»; TCRETURNdi64 &fmaf, 0, csr_64, implicit $rsp, implicit $xmm0, implicit $xmm1, implicit $xmm2",
    "on return, $xmm0"
)]
#[case::rare_narrow_result_of_a_call(
    "aarch64",
    "declare i32 @g(); define i32 @f() {; %c = call i32 @g(); %x = xor i32 %c, 305419896; %r = icmp eq i32 %x, 77
     br i1 %r, label %rare, label %usual; rare:; ret i32 1; usual:; ret i32 0; }",
    "BL @g, CALL_REST, implicit-def $w0; $w1 = MOVi32imm 305419896; $w0 = EORWrr $w0, $w1; $w1 = SUBWri $w0, 77, 0
     $w0 = COPY $wzr; CBNZW $w1, %bb.2; bb.1:; $w0 = MOVi32imm «1|2»; bb.2:; RETURN $w0",
    "on return, $w0"
)]
#[case::zeros_where_the_ir_stores_nothing(
    "aarch64",
    "define void @f(ptr %p) {; store i8 0, ptr @g; ret void; }; @g = global [64 x i8] zeroinitializer",
    "$x0 = MOVaddr target-flags(aarch64-page) @g, target-flags(aarch64-pageoff, aarch64-nc) @g
     STRBBui $wzr, $x0, 0; «|STRXui $xzr, $x0, 3»; RET_ReallyLR",
    "was left at"
)]
#[case::jump_that_no_input_takes(
    "aarch64",
    "define i32 @f(i32 %a) {; ret i32 1; }",
    "CBZW $wzr, %bb.1; B %bb.1; bb.1:; $w0 = MOVi32imm «1|2»; RETURN $w0",
    "on return, $w0"
)]
fn tests_the_right_selection_and_refutes_the_wrong(
    #[case] triple: &str,
    #[case] ir: &str,
    #[case] function: &str,
    #[case] difference: &str,
) {
    assert_verdict(&judge(triple, ir, function, 0), "tested", "");
    assert_verdict(&judge(triple, ir, function, 1), "refuted", difference);
}

#[rstest]
#[case::block_that_never_runs(
    "define i32 @f(i32 %a) {; ret i32 1; }",
    "$w0 = MOVi32imm 1; CBNZW $w0, %bb.2; bb.1:; $w0 = MOVi32imm 2; bb.2:; RETURN $w0",
    "miss"
)]
#[case::contraction(
    "define double @f(double %a, double %b, double %c) {; %p = fmul contract double %a, %b; %r = fadd contract double %p, %c; ret double %r; }",
    "$d0 = FMADDDrrr $d0, $d1, $d2, implicit $fpcr; RETURN $d0",
    "fast-math"
)]
#[case::minimum_of_zeros(
    "declare double @llvm.minnum.f64(double, double); define double @f() {; %r = call double @llvm.minnum.f64(double 0.0, double -0.0); ret double %r; }",
    "$d0 = FMOVD0; RETURN $d0",
    "either operand"
)]
#[case::padding_of_a_store(
    "define void @f(ptr %p) {; store i4 -1, ptr %p; ret void; }",
    "$w1 = MOVi32imm 255; STRBBui $w1, $x0, 0; RET_ReallyLR",
    "beyond a stored value"
)]
#[case::assumption(
    "declare void @llvm.assume(i1); define i32 @f(i32 %a) {; %c = icmp eq i32 %a, 3; call void @llvm.assume(i1 %c); ret i32 %a; }",
    "$w0 = MOVi32imm 3; RETURN $w0",
    "assumption"
)]
#[case::returned_argument(
    "declare i64 @g(i64 returned); define i64 @f(i64 %a) {; %r = tail call i64 @g(i64 %a); ret i64 %a; }",
    "TCRETURNdi @g, TAIL_REST, implicit $x0",
    "promise"
)]
#[case::call_without_effects_by_its_site(
    "declare double @fabs(double); define double @f(double %a) {; %r = call double @fabs(double %a) #0; ret double %r; }; attributes #0 = { memory(none) }",
    "$d0 = FABSDr $d0; RETURN $d0",
    "without effects"
)]
#[case::one_of_two_calls_without_effects(
    "declare i32 @g(i32) memory(none); define i32 @f() {; %a = call i32 @g(i32 1); %b = call i32 @g(i32 2); ret i32 %b; }",
    "$w0 = MOVi32imm 2; BL @g, CALL_REST, implicit $w0, implicit-def $w0; RETURN $w0",
    "one of several calls"
)]
#[case::tail_call_that_needs_the_frame(
    "declare void @g(ptr); define void @f() {; %s = alloca i32; call void @g(ptr %s); ret void; }",
    "stack: [ { id: 0, size: 4, alignment: 4 } ] --- $x0 = ADDXri %stack.0, 0, 0; TCRETURNdi @g, TAIL_REST, implicit $x0",
    "only the callee"
)]
#[case::parameter_in_another_register(
    "define i32 @f(float %a) {; %r = bitcast float %a to i32; ret i32 %r; }",
    "liveins: [ { reg: '$w0' } ] --- RETURN $w0",
    "other registers"
)]
#[case::argument_in_another_register(
    "declare void @g(float); define void @f() {; call void @g(float 0.0); ret void; }",
    "$w0 = COPY $wzr; BL @g, CALL_REST, implicit $w0; RET_ReallyLR",
    "other registers"
)]
#[case::type_whose_passing_is_not_sure(
    "define i32 @f(i24 %a) {; %r = zext i24 %a to i32; ret i32 %r; }",
    "RETURN $w0",
    "otherwise than the translation"
)]
#[case::object_of_variable_size(
    "declare void @g(); define void @f(i8 %n) {; %s = alloca i8, i8 %n; call void @g(); ret void; }",
    "BL @g, CALL_REST; RET_ReallyLR",
    "variable size"
)]
#[case::parts_of_a_volatile_aggregate(
    "define void @f(ptr %p) {; store volatile [2 x i32] [i32 0, i32 0], ptr %p; ret void; }",
    "STRWui $wzr, $x0, 1 :: (volatile store (s32)); STRWui $wzr, $x0, 0 :: (volatile store (s32)); RET_ReallyLR",
    "in parts"
)]
#[case::instrumented(
    r#"declare void @g(); define void @f() "instrument-function-entry-inlined"="g" {; ret void; }"#,
    "BL @g, CALL_REST; RET_ReallyLR",
    "instruments"
)]
#[case::address_space(
    "define i32 @f(ptr addrspace(1) %p) {; %v = load i32, ptr addrspace(1) %p; ret i32 %v; }",
    "$w0 = LDRWui $x0, 1; RETURN $w0",
    "address space"
)]
#[case::flushed_denormal(
    r#"define i1 @f() "denormal-fp-math"="preserve-sign" {; %c = fcmp oeq double 0x0000000000000001, 0.0; ret i1 %c; }"#,
    "$w0 = MOVi32imm 1; RETURN $w0",
    "denormal"
)]
#[case::promise_whose_place_is_not_known(
    "define i64 @f(<2 x i64> %v, ptr align 8 %p) {; %n = ptrtoint ptr %p to i64; %r = and i64 %n, 7; ret i64 %r; }",
    "$x0 = COPY $xzr; RETURN $x0",
    "promise"
)]
#[case::no_translation(
    "define <vscale x 2 x i64> @f(<vscale x 2 x i64> %a) {; ret <vscale x 2 x i64> %a; }",
    "RET_ReallyLR",
    "cannot be translated"
)]
fn leaves_undecided(#[case] ir: &str, #[case] function: &str, #[case] reason: &str) {
    assert_verdict(&judge("aarch64", ir, function, 0), "undecided", reason);
}

const READS_B: &str = "define i32 @f() {; %v = load i32, ptr @b; %c = icmp eq i32 %v, 5; %r = select i1 %c, i32 1, i32 0; ret i32 %r; }";
const COMPARES_MERGED: &str = "$x0 = MOVaddr target-flags(aarch64-page) @all, target-flags(aarch64-pageoff, aarch64-nc) @all
    $w0 = LDRWui $x0, 1; $wzr = SUBSWri $w0, «5|6», 0, implicit-def $nzcv; $w0 = CSINCWr $wzr, $wzr, 1, implicit $nzcv; RETURN $w0";
const ALIASES: &str = "@a = alias i32, ptr @all; @b = alias i32, getelementptr (i8, ptr @all, i64 4)";

#[rstest]
#[case(2, ALIASES, 0, "tested", "")]
#[case(2, ALIASES, 1, "refuted", "on return, $w0")]
#[case(3, ALIASES, 0, "undecided", "differs in @b")]
#[case(2, "@a = alias i32, ptr @all", 0, "undecided", "has no @b")]
fn runs_among_the_globals_that_llc_has_merged(
    #[case] second: u32,
    #[case] aliases: &str,
    #[case] version: usize,
    #[case] expected: &str,
    #[case] reason: &str,
) {
    let merged = format!(
        "@all = global [2 x i32] [i32 1, i32 {second}]; {aliases}; define i32 @f() {{ unreachable }}"
    );
    let sandbox = Sandbox::with(&[
        ("f.ll", &ir_file("aarch64", &format!("@a = global i32 1; @b = global i32 2; {READS_B}"))),
        ("f.mir", &mir_file("aarch64", &merged, COMPARES_MERGED, version)),
    ]);
    assert_verdict(&verdict(&sandbox, "f.ll f.mir"), expected, reason);
}

#[test]
fn the_ir_file_takes_the_target_that_llc_has_recorded() {
    let ir = "define float @f(float %a, float %b) #0 {; %r = fsub float %a, %b; ret float %r; }";
    let embedded = format!("{ir}; attributes #0 = {{ \"target-features\"=\"+f\" }}");
    let function = "$f10_f = «FSUB_S|FADD_S» $f10_f, $f11_f, 7, implicit $frm; PseudoRET implicit $f10_f";
    for (version, expected) in ["tested", "refuted"].into_iter().enumerate() {
        let sandbox = Sandbox::with(&[
            ("f.ll", &ir.replace("; ", "\n").replace(" #0", "")),
            ("f.mir", &mir_file("riscv64", &embedded, function, version)),
        ]);
        assert_verdict(&verdict(&sandbox, "f.ll f.mir"), expected, "");
    }
}

fn with_subtraction(more_ir: &str, line: &str) -> Ran {
    let mir = mir_file("aarch64", SUBTRACTS, SUBTRACTION, 0);
    let (ir, bare) =
        (ir_file("aarch64", &format!("{SUBTRACTS}; {more_ir}")), mir.split_once("...\n").unwrap().1);
    Sandbox::with(&[("f.ll", &ir), ("f.mir", &mir), ("bare.mir", bare)]).rmir(line)
}

#[rstest]
#[case("", "f.mir", 3, "tested: 0 proven, 0 refuted, 0 undecided, 1 tested")]
#[case("", "--accept tested f.ll f.mir", 0, "tested: 0 proven, 0 refuted, 0 undecided, 1 tested")]
#[case("", "--accept tested f.ll bare.mir", 0, "tested: 0 proven, 0 refuted, 0 undecided, 1 tested")]
#[case(
    "define void @lost() {; ret void; }",
    "f.ll f.mir",
    3,
    "undecided: 0 proven, 0 refuted, 1 undecided, 1 tested"
)]
#[case("define available_externally void @g() {; ret void; }", "f.ll f.mir", 3, "tested: ")]
fn gives_each_function_a_verdict(
    #[case] more_ir: &str,
    #[case] files: &str,
    #[case] status: i32,
    #[case] ending: &str,
) {
    let ran = with_subtraction(more_ir, &format!("check {files}"));
    assert!(ran.status == status && ran.stdout.lines().last().unwrap().starts_with(ending), "{ran:?}");
}

#[rstest]
#[case("", "bare.mir", "rmir: error: bare.mir has no embedded IR")]
#[case("", "f.ll", "f.ll:1:1: error: this is LLVM IR, not MIR")]
#[case("", "f.mir f.ll", "f.ll:1:1: error: this is LLVM IR, not MIR")]
#[case("defin void @g()", "f.ll f.mir", "f.ll:6:1: error: ")]
fn refuses(#[case] more_ir: &str, #[case] files: &str, #[case] message: &str) {
    with_subtraction(more_ir, &format!("check {files}")).assert_trouble(message);
}
