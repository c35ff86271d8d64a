//! Calls between translated functions, and the places that they use. `cargo xtask compare-calls` holds those against llc's.

use rllc_mir::MachineFunction;
use rllc_passes::translate::Purpose;
use rstest::rstest;

use super::{CPUS, assert_gives, function_of, translated};

const CONVENTIONS: [&str; 8] = [
    CPUS[0],
    CPUS[1],
    CPUS[2],
    "arm64-apple-macos",
    "x86_64-windows-msvc",
    "riscv32 +m,+d",
    "riscv64",
    "riscv32 +e",
];

#[rstest]
#[case("i8 signext", "-3")]
#[case("i1", "true")]
#[case("i48", "-70000000000")]
#[case("i128", "-18446744073709551617")]
#[case("i200", "-340282366920938463463374607431768211457")]
#[case("double", "2.5")]
#[case("half", "1.5")]
#[case("<4 x i16>", "<i16 1, i16 2, i16 3, i16 4>")]
#[case("<4 x i32>", "<i32 1, i32 2, i32 3, i32 4>")]
#[case("[3 x i64]", "[i64 1, i64 2, i64 3]")]
#[case("{ i8, float, [9 x i32] }", "{ i8 1, float 2.0, [9 x i32] zeroinitializer }")]
fn a_value_comes_back_from_behind_any_number_of_others(#[case] passed: &str, #[case] value: &str) {
    let ty = passed.trim_end_matches(" signext");
    for others in [0, 5, 7, 9] {
        let (parameters, arguments) = ("i32, ".repeat(others), "i32 0, ".repeat(others));
        let lines = format!(
            "%p = alloca [64 x i8], align 16 | %q = alloca [64 x i8], align 16 | \
             call void @llvm.memset.p0.i32(ptr %p, i8 0, i32 64, i1 false) | call void @llvm.memset.p0.i32(ptr %q, i8 0, i32 64, i1 false) | \
             %x = call {ty} @same({arguments}{passed} {value}) | store {ty} %x, ptr %p | store {ty} {value}, ptr %q | \
             %r = call i32 @memcmp(ptr %p, ptr %q, ptr inttoptr (i32 64 to ptr))"
        );
        let same = format!(
            "declare i32 @memcmp(ptr, ptr, ptr)\ndefine {ty} @same({parameters}{passed} %x) {{\n  ret {ty} %x\n}}"
        );
        // Two words on the stack of RV32E are not covered.
        assert_gives(
            &CONVENTIONS[..if others == 0 { 8 } else { 7 }],
            &(function_of(&lines) + &same),
            &[0, 0],
            0,
        );
    }
}

#[rstest]
fn the_callee_changes_only_its_copy_of_a_byval_object(#[values(3, 200)] words: u32) {
    let (ty, last) = (format!("[{words} x i32]"), words - 1);
    let callee = format!(
        "define void @g(ptr sret(i32) %out, ptr byval({ty}) %p) {{\n %q = getelementptr i32, ptr %p, i32 {last}\n \
         %x = load i32, ptr %q\n store i32 %x, ptr %out\n store i32 0, ptr %q\n ret void\n}}"
    );
    let lines = format!(
        "%p = alloca {ty} | %out = alloca i32 | %q = getelementptr i32, ptr %p, i32 {last} | store i32 %a, ptr %q | \
         %callee = select i1 true, ptr @g, ptr null | call void %callee(ptr sret(i32) %out, ptr byval({ty}) %p) | \
         %x = load i32, ptr %q | %y = load i32, ptr %out | %r = add i32 %x, %y"
    );
    assert_gives(&CONVENTIONS, &(function_of(&lines) + &callee), &[7, 0], 14);
}

#[test]
fn a_variadic_function_reads_its_registers_and_then_the_stack() {
    let sum = "define i32 @sum(i32 %n, double %start, ...) {
        entry:
          %first = alloca [32 x i8], align 8
          %list = alloca [32 x i8], align 8
          call void @llvm.va_start.p0(ptr %first)
          call void @llvm.va_copy.p0(ptr %list, ptr %first)
          br label %loop
        loop:
          %left = phi i32 [ %n, %entry ], [ %fewer, %loop ]
          %total = phi double [ %start, %entry ], [ %next, %loop ]
          %i = va_arg ptr %list, i32
          %d = va_arg ptr %list, double
          %weight = sitofp i32 %i to double
          %term = fmul double %weight, %d
          %next = fadd double %total, %term
          %fewer = sub i32 %left, 1
          %more = icmp ne i32 %fewer, 0
          br i1 %more, label %loop, label %out
        out:
          call void @llvm.va_end.p0(ptr %list)
          %r = fptosi double %next to i32
          ret i32 %r
        }";
    let pairs = String::from_iter((1..=10).map(|n| format!(", i32 {n}, double {n}.0")));
    let lines = format!("%r = call i32 (i32, double, ...) @sum(i32 10, double 1000.0{pairs})");
    assert_gives(&CONVENTIONS[..7], &(function_of(&lines) + sum), &[0, 0], 1385);
}

/// The registers that the parameters arrive in, then the offset and the size of each place on the stack.
fn places(function: &MachineFunction) -> String {
    let registers =
        function.header.live_ins.iter().map(|&(reg, _)| function.facts().reg_name(reg).to_owned());
    let slots = function.frame.fixed_objects.iter().map(|slot| format!("{}:{}", slot.offset, slot.size));
    Vec::from_iter(registers.chain(slots)).join(" ")
}

#[rstest]
#[case("aarch64", "(ptr sret(i8), i8, i128, half, <2 x i8>, <8 x i32>)", "x8 w0 x2 x3 h0 d1 q2 q3")]
#[case("aarch64", "([7 x i64], [2 x i64], i8, i128)", "x0 x1 x2 x3 x4 x5 x6 0:8 8:8 16:1 32:8 40:8")]
#[case("aarch64_be", "([8 x i64], i16)", "x0 x1 x2 x3 x4 x5 x6 x7 6:2")]
#[case("arm64-apple-macos", "(i32, i128, [5 x i64], i8, i16, i32)", "w0 x1 x2 x3 x4 x5 x6 x7 0:1 2:2 4:4")]
#[case(
    "x86_64",
    "([5 x i64], i128, i8, x86_fp80, ptr byval([3 x i8]))",
    "rdi rsi rdx rcx r8 r9d 0:8 8:8 16:10 32:3"
)]
#[case("x86_64", "(<8 x float>, <2 x i8>)", "xmm0 xmm1 xmm2")]
#[case("x86_64 +avx", "(<8 x float>, <2 x i8>)", "ymm0 xmm1")]
#[case("x86_64-windows-msvc", "(i8, double, <4 x i32>, i16, float)", "cl xmm1 r8 r9w 32:4")]
#[case("riscv64 +d", "(i8, double, half, i256, ptr byval(i64))", "x10 f10_d f11_f x11 x12")]
#[case(
    "riscv32 +f",
    "(float, [7 x i32], double, double)",
    "f10_f x10 x11 x12 x13 x14 x15 x16 x17 0:4 8:4 12:4"
)]
#[case("riscv64", "fastcc ([9 x i64], double)", "x10 x11 x12 x13 x14 x15 x16 x17 x28 x29")]
#[case(
    "amdgcn +gfx9",
    "(i1, <3 x i16>, ptr, ptr addrspace(5) byval(i16))",
    "vgpr0 vgpr1 vgpr2 vgpr3 vgpr4 0:2"
)]
fn parameters_arrive_where_llc_puts_them(
    #[case] target: &str,
    #[case] signature: &str,
    #[case] expected: &str,
) {
    let ir = format!("define {} {{\n  ret void\n}}", signature.replacen('(', "void @f(", 1));
    assert_eq!(places(&translated(target, Purpose::Meaning, &ir).unwrap()[0]), expected);
}

#[test]
fn the_module_names_the_abi_of_riscv() {
    let ir = "define void @f(double) {\n  ret void\n}\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"target-abi\", !\"lp64\"}";
    assert_eq!(places(&translated("riscv64 +d", Purpose::Meaning, ir).unwrap()[0]), "x10");
}
