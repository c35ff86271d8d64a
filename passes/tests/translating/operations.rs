//! Each kind of instruction, constant and intrinsic, with `%a` as 7 and `%b` as -3.

use rllc_passes::translate::Purpose;
use rstest::rstest;

use super::{CPUS, assert_gives, function_of, run};

const GLOBALS: &str = r#"
%pair = type { i8, i32 }
@table = constant [4 x i32] [i32 10, i32 20, i32 30, i32 40]
@pairs = constant [2 x %pair] [%pair { i8 1, i32 2 }, %pair { i8 3, i32 4 }]
@cell = global i32 287454020
@"odd name" = global i32 5
@distances = constant [1 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr @cell to i64), i64 ptrtoint (ptr @distances to i64)) to i32)]
"#;

#[rstest]
#[case::division("%r = sdiv i32 %a, %b", -2)]
#[case::remainder("%r = urem i32 %b, %a", 1)]
#[case::shifts("%x = ashr exact i32 -8, 2 | %r = shl nsw i32 %x, %a", -256)]
#[case::narrow("%x = trunc i32 %b to i5 | %r = zext i5 %x to i32", 29)]
#[case::wide("%x = sext i32 %b to i128 | %y = lshr i128 %x, 100 | %r = trunc i128 %y to i32", 0x0fff_ffff)]
#[case::floats(
    "%x = sitofp i32 %a to double | %y = fdiv fast double %x, -2.0 | %z = fneg double %y | %r = fptoui double %z to i32",
    3
)]
#[case::hexadecimal_float(
    "%x = fpext half 0xH4400 to float | %y = fmul float %x, 0x4004000000000000 | %r = fptosi float %y to i32",
    10
)]
#[case::select("%c = icmp ult i32 %a, %b | %r = select i1 %c, i32 1, i32 2", 1)]
#[case::always("%c = fcmp true float 1.0, 2.0 | %r = sext i1 %c to i32", -1)]
#[case::freeze("%x = freeze i32 poison | %r = sub i32 %x, %x", 0)]
#[case::bit_cast(
    "%x = bitcast i32 %b to <4 x i8> | %y = extractelement <4 x i8> %x, i8 0 | %r = zext i8 %y to i32",
    253
)]
#[case::variable_lane("%i = and i32 %a, 1 | %x = insertelement <2 x i32> <i32 1, i32 2>, i32 %b, i32 %i | %r = extractelement <2 x i32> %x, i32 %i", -3)]
#[case::shuffle(
    "%x = shufflevector <2 x i32> <i32 1, i32 2>, <2 x i32> splat (i32 9), <3 x i32> <i32 poison, i32 3, i32 1> | %r = extractelement <3 x i32> %x, i32 1",
    9
)]
#[case::one_lane(
    "%v = insertelement <1 x i32> undef, i32 %a, i32 0 | %x = shufflevector <1 x i32> %v, <1 x i32> undef, <4 x i32> zeroinitializer | %r = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %x)",
    28
)]
#[case::aggregates(
    "%x = insertvalue { i8, [2 x { i32, i32 }] } zeroinitializer, i32 %a, 1, 1, 0 | %y = extractvalue { i8, [2 x { i32, i32 }] } %x, 1, 1 | %r = extractvalue { i32, i32 } %y, 0",
    7
)]
#[case::string("%x = extractvalue [3 x i8] c\"a\\0A;\", 1 | %r = zext i8 %x to i32", 10)]
#[case::packed(
    "%p = alloca [8 x i8] | store <{ i8, i32 }> <{ i8 1, i32 513 }>, ptr %p | %r = load i32, ptr %p, align 1",
    0x02_0101
)]
#[case::whole_load("%x = load [2 x %pair], ptr @pairs | %r = extractvalue [2 x %pair] %x, 1, 1", 4)]
#[case::negative_index(
    "%p = getelementptr inbounds i32, ptr @table, i64 4 | %q = getelementptr i32, ptr %p, i32 %b | %r = load i32, ptr %q",
    20
)]
#[case::field(
    "%i = and i32 %a, 1 | %p = getelementptr [2 x %pair], ptr @pairs, i64 0, i32 %i, i32 1 | %r = load i32, ptr %p",
    4
)]
#[case::vector_of_pointers(
    "%p = getelementptr i32, ptr @table, <2 x i16> <i16 3, i16 1> | %q = extractelement <2 x ptr> %p, i32 0 | %r = load i32, ptr %q",
    40
)]
#[case::expression(
    "%r = load i32, ptr getelementptr inbounds nuw inrange(-4, 8) (i8, ptr @table, i64 8), align 4",
    30
)]
#[case::nested_expression(
    "%r = load i32, ptr inttoptr (i64 add (i64 ptrtoint (ptr @table to i64), i64 4) to ptr)",
    20
)]
#[case::quoted_name("%r = load volatile i32, ptr @\"odd name\"", 5)]
#[case::dynamic_alloca("%s = call ptr @llvm.stacksave.p0() | %p = alloca i32, i32 %a, align 64 | %q = getelementptr i32, ptr %p, i32 6 | store i32 %b, ptr %q | %r = load i32, ptr %q | call void @llvm.stackrestore.p0(ptr %s)", -3)]
#[case::lifetime_of_19(
    "%p = alloca i32 | call void @llvm.lifetime.start.p0(i64 4, ptr %p) | store i32 1, ptr %p | %r = load i32, ptr %p | call void @llvm.lifetime.end.p0(i64 4, ptr nocapture %p)",
    1
)]
#[case::copy_and_fill(
    "%p = alloca i32 | call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 4, i1 false) | call void @llvm.memcpy.p0.p0.i32(ptr align 4 %p, ptr @table, i32 1, i1 true) | %r = load i32, ptr %p",
    0x0101_010a
)]
#[case::overflow(
    "%x = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %a, i32 %b) | %y = extractvalue { i32, i1 } %x, 1 | %r = zext i1 %y to i32",
    1
)]
#[case::count("%r = call i32 @llvm.ctlz.i32(i32 0, i1 false)", 32)]
#[case::magnitude("%r = call range(i32 0, 9) i32 @llvm.abs.i32(i32 %b, i1 true)", 3)]
#[case::class("%x = call i1 @llvm.is.fpclass.f32(float -0.0, i32 32) | %r = zext i1 %x to i32", 1)]
#[case::hints(
    "call void @llvm.assume(i1 true) [ \"align\"(ptr @cell, i64 4) ] | %r = call i32 @llvm.expect.i32(i32 %a, i32 0)",
    7
)]
#[case::relative(
    "%p = call ptr @llvm.load.relative.i32(ptr @distances, i32 0) | %r = load i32, ptr %p",
    0x1122_3344
)]
#[case::ordered_sum(
    "%x = call float @llvm.vector.reduce.fadd.v2f32(float 1.0, <2 x float> <float 2.0, float 4.0>) | %r = fptosi float %x to i32",
    7
)]
#[case::interleave(
    "%x = call <4 x i32> @llvm.vector.interleave2.v4i32(<2 x i32> <i32 1, i32 2>, <2 x i32> <i32 3, i32 4>) | %y = call <4 x i32> @llvm.vector.reverse.v4i32(<4 x i32> %x) | %r = extractelement <4 x i32> %y, i32 1",
    2
)]
#[case::deinterleave(
    "%x = call { <2 x i32>, <2 x i32> } @llvm.vector.deinterleave2.v4i32(<4 x i32> <i32 1, i32 2, i32 3, i32 4>) | %y = extractvalue { <2 x i32>, <2 x i32> } %x, 1 | %r = extractelement <2 x i32> %y, i32 0",
    2
)]
#[case::subvectors(
    "%x = call <4 x i32> @llvm.vector.insert.v4i32.v2i32(<4 x i32> zeroinitializer, <2 x i32> <i32 5, i32 6>, i64 2) | %y = call <1 x i32> @llvm.vector.extract.v1i32.v4i32(<4 x i32> %x, i64 3) | %r = bitcast <1 x i32> %y to i32",
    6
)]
#[case::masked_load(
    "%x = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 @cell, <2 x i1> <i1 true, i1 false>, <2 x i32> splat (i32 1)) | %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %x)",
    0x1122_3345
)]
#[case::scatter_of_21(
    "call void @llvm.masked.scatter.v2i32.v2p0(<2 x i32> <i32 1, i32 2>, <2 x ptr> <ptr null, ptr @cell>, i32 4, <2 x i1> <i1 false, i1 true>) | %r = load i32, ptr @cell",
    2
)]
#[case::swap(
    "%x = cmpxchg weak ptr @cell, i32 287454020, i32 %a acq_rel monotonic | fence syncscope(\"singlethread\") acquire | %r = load atomic i32, ptr @cell seq_cst, align 4",
    7
)]
#[case::failing_narrow_swap(
    "%p = getelementptr i8, ptr @cell, i64 1 | %x = cmpxchg ptr %p, i8 0, i8 1 seq_cst seq_cst | %y = extractvalue { i8, i1 } %x, 0 | %r = zext i8 %y to i32",
    0x33
)]
#[case::narrow_update(
    "%p = getelementptr i8, ptr @cell, i64 2 | %x = atomicrmw nand ptr %p, i8 15 release | %r = load i32, ptr @cell",
    0x11fd_3344
)]
#[case::wrapping_up(
    "%x = atomicrmw uinc_wrap ptr @\"odd name\", i32 5 monotonic | %r = load i32, ptr @\"odd name\"",
    0
)]
#[case::wrapping_down(
    "store i32 0, ptr @cell | %x = atomicrmw udec_wrap ptr @cell, i32 %a monotonic | %r = load i32, ptr @cell",
    7
)]
#[case::subtracting_if_possible(
    "%x = atomicrmw usub_cond ptr @\"odd name\", i32 %a monotonic | %r = load i32, ptr @\"odd name\"",
    5
)]
#[case::float_update(
    "store float 1.5, ptr @cell | %x = atomicrmw fadd ptr @cell, float 2.5 monotonic | %y = load float, ptr @cell | %r = fptosi float %y to i32",
    4
)]
#[case::swapping_phis("br label %loop | loop: | %r = phi i32 [ %a, %entry ], [ %s, %loop ] | %s = phi i32 [ %b, %entry ], [ %r, %loop ] | %c = icmp sgt i32 %r, 0 | br i1 %c, label %loop, label %out | out:", -3)]
#[case::one_target(
    "br i1 false, label %out, label %out | out: | %r = phi i32 [ 1, %entry ], [ 1, %entry ]",
    1
)]
#[case::use_before_definition(
    "br label %first | last: | %r = add i32 %x, 1 | br label %out | first: | %x = add i32 %a, 1 | br label %last | out:",
    9
)]
#[case::unreachable_self(
    "br label %out | lost: | %s = xor i32 %s, %a | br label %out | out: | %r = phi i32 [ %a, %entry ], [ %s, %lost ]",
    7
)]
#[case::computed_goto(
    "%p = select i1 true, ptr blockaddress(@f, %two), ptr blockaddress(@f, %one) | indirectbr ptr %p, [label %one, label %two, label %two] | one: | unreachable | two: | %r = add i32 %a, 0",
    7
)]
#[case::comments(
    "%x = add i32 %a, /* 5 ; \n %r = */ 1 ; /* | #dbg_value(i32 %x, !0, !DIExpression(), !1) | %r = add i32 %x,\n 1",
    9
)]
fn computes(#[case] lines: &str, #[case] expected: i32) {
    assert_gives(&CPUS, &(function_of(lines) + GLOBALS), &[7, -3], expected.cast_unsigned().into());
}

#[test]
fn a_switch_finds_each_case_and_the_default() {
    let cases = [-100, -1, 0, 1, 2, 5, 9, 127];
    let list = String::from_iter(
        cases.iter().zip(0..).map(|(value, at)| format!("i8 {value}, label %to{}\n", at / 2)),
    );
    let blocks = String::from_iter((0..4).map(|at| format!("to{at}: | br label %out | ")));
    let incoming = String::from_iter((0..4).map(|at| format!(", [ {at}, %to{at} ]")));
    let ir = function_of(&format!(
        "%x = trunc i32 %a to i8 | switch i8 %x, label %out [\n{list}] | {blocks}out: | %r = phi i32 [ 99, %entry ]{incoming}"
    ));
    for value in [-128, -100, -2, -1, 0, 1, 2, 3, 5, 9, 126, 127] {
        let expected = cases.iter().position(|&case| case == value).map_or(99, |at| at / 2);
        assert_gives(&CPUS[..1], &ir, &[value, 0], expected as u64);
    }
}

/// The product of these is 1 - 2⁻⁴⁶, which rounds to 1.
#[rstest]
#[case("aarch64", 1)]
#[case("riscv64 +f", 1)]
#[case("x86_64", 0)]
#[case("x86_64 +fma", 1)]
fn fmuladd_is_fused_where_llc_fuses_it(#[case] target: &str, #[case] is_fused: u64) {
    let lines = "%x = call float @llvm.fmuladd.f32(float 0x3FF0000020000000, float 0x3FEFFFFFC0000000, float -1.0) | %c = fcmp olt float %x, 0.0 | %r = zext i1 %c to i32";
    assert_gives(&[target], &function_of(lines), &[0, 0], is_fused);
}

#[rstest]
#[case("%r = add nuw i32 %a, %b", "poison")]
#[case("%r = call i32 @llvm.abs.i32(i32 -2147483648, i1 true)", "poison")]
#[case(
    "%0 = alloca i32 | call void @llvm.lifetime.start.p0(ptr %0) | call void @llvm.lifetime.end.p0(ptr %0) | %r = load i32, ptr %0",
    "lifetime"
)]
fn keeps_what_is_undefined(#[case] lines: &str, #[case] cause: &str) {
    let outcome = run("aarch64", Purpose::Meaning, &function_of(lines), &[7, -3]);
    assert!(outcome.contains(cause), "{outcome}");
}

/// AMDGPU has no library to call, and the interpreter has only its global memory.
#[rstest]
#[case("memmove.p0.p0.i32(ptr %q, ptr @cell", 0x2233_4444)]
#[case("memmove.p0.p0.i32(ptr @cell, ptr %q", 0x1111_2233)]
#[case("memset.p0.i32(ptr %q, i8 1", 0x0101_0144)]
fn a_loop_takes_the_place_of_a_library_call(#[case] call: &str, #[case] expected: u64) {
    let lines = format!(
        "%q = getelementptr i8, ptr @cell, i64 1 | call void @llvm.{call}, i32 %a, i1 false) | %r = load i32, ptr @cell"
    );
    let ir = function_of(&lines) + "@cell = global i32 287454020";
    assert_gives(&["amdgcn"], &ir, &[3, 0], expected);
    assert_gives(&["amdgcn"], &ir, &[0, 0], 0x1122_3344);
}
