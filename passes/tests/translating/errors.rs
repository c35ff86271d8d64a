//! IR that is wrong, or is not covered, gets an error that points at the cause.

use rllc_passes::translate::Purpose;
use rstest::rstest;

use super::{function_of, translated};

#[track_caller]
fn assert_refused(target: &str, ir: &str, at: &str, cause: &str) {
    let error = translated(target, Purpose::Selection, ir).expect_err(ir);
    let place = &ir[error.span.start as usize..];
    assert!(place.starts_with(at) && error.message.contains(cause), "{error}, at {place}");
}

#[rstest]
#[case("%r = addd i32 %a, %b", "addd", "expected an opcode")]
#[case("%r = add i32 %a %b", "%b\n", "expected `,`")]
#[case("%r = add exact i32 %a, %b", "exact", "expected a type")]
#[case("%r = add i32 %a, %b | stor i32 1, ptr null", "stor", "expected nothing more")]
#[case("%r = call i32 @f(i32 1, i32 2) | stor i32 1, ptr null", "stor", "expected an instruction")]
#[case("stor i32 1, ptr null | %r = add i32 1, 1", "stor", "expected an instruction or a label")]
#[case("%r = add i32 %a, %c", "%c", "is not defined")]
#[case("%r = add i32 %r, 1", "%r, 1", "does not dominate")]
#[case("%r = add i64 %a, 1", "%a, 1", "does not have the type `i64`")]
#[case("%r = add i32 %a, 1.0", "1.0", "not a value of the type `i32`")]
#[case("%r = fadd i32 %a, %b", "fadd", "does not work on these types")]
#[case("%x = zext i32 %a to i8 | %r = add i32 1, 1", "zext", "must make the type wider")]
#[case("%r = icmp olt i32 %a, %b", "icmp", "does not compare")]
#[case("%r = add i32 1, 1 | %r = add i32 1, 2", "r = add i32 1, 2", "this name is taken")]
#[case("%r = add i32 1, 1 | next:", "add", "must end with a terminator")]
#[case("%r = add i32 1, 1 | br label %nowhere", "%nowhere", "is not a block")]
#[case("%r = add i32 1, 1 | br label %entry", "%entry", "the entry block")]
#[case("%r = load i32, ptr @missing", "@missing", "is not declared")]
#[case("%r = load i32, ptr null, align 3", "3", "a power of two")]
#[case("%r = call i32 @f(i32, i32 2)", "i32, i32 2", "an argument with its type")]
#[case("%r = extractvalue { i32 } undef, 1", "extractvalue", "no such member")]
#[case(
    "switch i32 %a, label %x [ i32 1, label %x i32 1, label %x ] | x: | %r = add i32 1, 1",
    "switch",
    "two cases"
)]
#[case("ret void | x: | %r = add i32 1, 1", "ret void", "returns `i32`")]
#[case("call void @llvm.va_start.p0(ptr null)", "call", "only a variadic function")]
#[case("%r = call i32 asm \"\", \"=r,r\"()", "call", "more constraints than arguments")]
#[case(
    "%r = invoke i32 @f(i32 1, i32 2)\n to label %x unwind label %x | x:",
    "invoke",
    "does not translate exception handling"
)]
#[case("%x = load <vscale x 2 x i32>, ptr null", "<vscale", "it is scalable")]
#[case("%x = fneg bfloat 1.0", "bfloat", "cannot tell it from")]
#[case("%x = load [99999999 x i8], ptr null", "[9999", "too many members")]
#[case("%r = musttail call i32 @f(i32 %a, i32 %b)", "musttail", "`musttail`")]
#[case("call ghccc void null()", "call", "the calling convention `ghccc`")]
#[case("call void null(i32 inreg 1)", "call", "`inreg`")]
#[case("call void null(<5 x i64> undef)", "call", "passing or returning `<5 x i64>`")]
#[case("call void @llvm.x86.sse2.pause()", "call", "does not know as an intrinsic")]
fn in_a_body(#[case] lines: &str, #[case] at: &str, #[case] cause: &str) {
    assert_refused("aarch64", &function_of(lines), at, cause);
}

#[rstest]
#[case("defin void @f() {\n  ret void\n}", "defin", "expected a function")]
#[case("define void @f() {\n  ret void\n", "{", "never closed")]
#[case("define void @f() {\n  ret void\n}\n  %x = add i32 1, 2", "%x", "expected a function")]
#[case("define void @f() {\n  ret void\n}\n}", "}", "expected a function")]
#[case("@g = global [1 x i8) zeroinitializer", ")", "closes nothing")]
#[case("@s = constant [1 x i8] c\"a\n", "\"a", "never closed")]
#[case("/* define void @f() {\n  ret void\n}", "/*", "never closed")]
#[case("@g = global i8 0\n@g = global i8 1", "@g = global i8 1", "defined twice")]
#[case("define void @f(int %x) {\n  ret void\n}", "int", "a parameter with its type")]
#[case("define void f() {\n  ret void\n}", "define", "with its `@`")]
#[case("define void @f() {\n}", "f()", "must end with a terminator")]
fn outside_a_body(#[case] ir: &str, #[case] at: &str, #[case] cause: &str) {
    assert_refused("aarch64", ir, at, cause);
}

#[test]
fn another_target_is_named() {
    assert_refused("powerpc64le", &function_of("%r = add i32 1, 1"), "f(", "the target powerpc64le");
}

#[test]
fn a_deep_constant_is_refused() {
    let constant = format!("{}i32 1{}", "i32 xor (i32 1, ".repeat(5000), ")".repeat(5000));
    assert_refused("x86_64", &function_of(&format!("%r = freeze {constant}")), "freeze", "levels");
}
