//! Where each rule of the alias analysis ends. A case is IR with a gap, and two fillings: with the
//! first, four bytes at `%a` and at `%b` are disjoint, and with the second they can overlap.

use rllc_mir::subtarget::Triple;
use rllc_mir::{MachineFunction, MirFile, Overlap, Source};
use rllc_passes::alias::{AliasAnalysis, AliasFacts};
use rllc_targets::Subtargets;
use rstest::rstest;

use crate::{lines, read};

const PARAMETERS: &str = "ptr %p, ptr %q, ptr noalias %own, i64 %i, i64 %j, i32 %n, i1 %c";
const DECLARATIONS: &str = "
    @x = global i32 0
    @y = global i32 0
    declare ptr @move(ptr)
    declare ptr @look(ptr captures(none))
    declare void @llvm.masked.store.v1p0.p0(<1 x ptr>, ptr, <1 x i1>)
    declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)";

fn module(globals: &str, body: &str) -> String {
    format!("{DECLARATIONS}\n{globals}\ndefine void @f({PARAMETERS}) {{\nentry:\n{body}\nret void\n}}")
}

fn body_with([a, b]: [&str; 2]) -> String {
    format!(
        "bb.0:\n%0:_(p0) = G_IMPLICIT_DEF\n%1:_(p0) = G_IMPLICIT_DEF\n\
         G_STORE %0, %0 :: (store (s32) into {a})\nG_STORE %1, %1 :: (store (s32) into {b})"
    )
}

/// By the query, or by the objects under which the scheduler files the two.
fn are_disjoint(function: &MachineFunction) -> bool {
    let [_, _, a, b] = function.instrs().collect::<Vec<_>>()[..] else { unreachable!() };
    let alias = AliasAnalysis::new(AliasFacts::All);
    let (first, second) = (alias.instr_objects(a), alias.instr_objects(b));
    let objects_differ =
        !first.is_empty() && !second.is_empty() && !first.iter().any(|it| second.contains(it));
    assert_eq!(alias.may_alias(a, b, true), alias.compare(a, b, true).is_err());
    objects_differ || !alias.may_alias(a, b, true) || !alias.may_alias(b, a, true)
}

fn check(triple: &str, ir: &str, pointers: [&str; 2], fillings: [&str; 2]) {
    let answers = fillings.map(|filling| {
        let body = body_with(pointers).replace('?', filling);
        are_disjoint(&read(triple, "", &ir.replace('?', filling), &body))
    });
    assert_eq!(answers, [true, false]);
}

const A_AND_B: [&str; 2] = ["%ir.a", "%ir.b"];

#[rstest]
#[case::noalias_is_not_a_start(
    "%s = alloca [4 x i32]
     %b = getelementptr i8, ptr ?, i64 0
     %t = call ptr @move(ptr %b)
     %a = getelementptr inbounds i8, ptr %t, i64 4",
    ["%s", "%own"]
)]
#[case::allocation_is_not_a_start(
    "%b = ?
     %t = call ptr @move(ptr %b)
     %a = getelementptr inbounds i8, ptr %t, i64 4",
    ["alloca i64", "call noalias ptr @move(ptr null)"]
)]
#[case::base_of_no_offset_may_be_out_of_bounds(
    "%s = alloca [4 x i32]
     %t = call ptr @move(ptr %s)
     %u = getelementptr inbounds i8, ptr %t, i64 ?
     %w = select i1 %c, ptr %u, ptr %u
     %a = getelementptr i8, ptr %w, i64 8
     %below = getelementptr i8, ptr %s, i64 -8
     %v = select i1 %c, ptr %below, ptr %below
     %b = getelementptr i8, ptr %v, i64 8",
    ["4", "0"]
)]
#[case::nuw_against_a_term_that_stays(
    "%t = getelementptr nuw i8, ptr %p, i64 12
     %a = getelementptr nuw i32, ptr %t, i64 %i
     %m = mul i64 ?
     %b = getelementptr i32, ptr %p, i64 %m",
    ["%i, 1", "%j, -3"]
)]
#[case::sum_of_products_wraps(
    "%k = mul nsw i64 %i, 12
     %l = mul nsw i64 %j, 12
     %t = getelementptr ? i8, ptr %p, i64 %k
     %u = getelementptr ? i8, ptr %t, i64 %l
     %a = getelementptr ? i8, ptr %u, i64 4
     %b = getelementptr i8, ptr %p, i64 0",
    ["inbounds", ""]
)]
#[case::narrow_difference_comes_round(
    "%next = add i32 %n, 1
     %k = zext i32 %n to i64
     %l = zext i32 %next to i64
     %a = getelementptr [? x i8], ptr %p, i64 %k
     %b = getelementptr [? x i8], ptr %p, i64 %l",
    ["5", "4294967297"]
)]
#[case::constants_that_start_alike(
    "%k = trunc i64 %i to i32
     %a = getelementptr i8, ptr %p, i32 ?@x to i64) to i32)
     %t = getelementptr i8, ptr %p, i32 ?@y to i64) to i32)
     %b = getelementptr i8, ptr %t, i64 8",
    ["%k ;", "trunc (i64 ptrtoint (ptr "]
)]
#[case::each_undef_is_its_own(
    "%a = getelementptr i8, ptr %p, i32 ?
     %t = getelementptr i8, ptr %p, i32 ?
     %b = getelementptr i8, ptr %t, i64 8",
    ["%n", "undef"]
)]
#[case::vector_has_no_padding(
    "%a = getelementptr ?, ptr %p, i64 0, i64 4
     %b = getelementptr i8, ptr %p, i64 12",
    ["[8 x i24]", "<8 x i24>"]
)]
#[case::wide_count("%a = alloca i8, ?, align 1\n%b = call ptr @move(ptr %a)", ["i32 2", "i128 16"])]
#[case::operand_bundle("%a = alloca i32\n%b = call ptr @look(ptr %a) ?", ["", "[ \"keep\"(ptr %a) ]"])]
#[case::other_signature("%a = alloca i32\n%b = call ptr @look(ptr %a?)", ["", ", i32 0"])]
#[case::captures(
    "%a = alloca i32\ncall ptr @move(ptr ? %a)\n%b = load ptr, ptr %p",
    ["captures(address)", "captures(address, read_provenance)"]
)]
#[case::returned(
    "%a = alloca i32\n%t = call ptr @look(ptr ? %a)\nstore ptr %t, ptr %p\n%b = load ptr, ptr %p",
    ["", "returned"]
)]
#[case::masked_store_of_pointers(
    "%a = alloca i32
     %v = getelementptr i8, ptr ?, <1 x i64> zeroinitializer
     call void @llvm.masked.store.v1p0.p0(<1 x ptr> %v, ptr %p, <1 x i1> splat (i1 true))
     %b = load ptr, ptr %p",
    ["%q", "%a"]
)]
#[case::volatile_memset(
    "%a = alloca i32\ncall void @llvm.memset.p0.i64(ptr %a, i8 0, i64 4, i1 ?)\n%b = load ptr, ptr %p",
    ["false", "true"]
)]
#[case::integer_reaches_another_object(
    "%s = alloca i64
     %b = alloca i32
     %from = ptrtoint ptr %s to i64
     %to = ptrtoint ptr %b to i64
     %gap = sub i64 %to, %from
     %m = mul i64 %gap, 1
     %sum = add i64 %from, ?
     %a = inttoptr i64 %sum to ptr",
    ["4", "%m"]
)]
#[case::two_instructions_on_a_line(
    "%a = alloca i32\n%t = load i32, ptr %a ?\n%b = load ptr, ptr %p",
    ["", "store ptr %a, ptr %p"]
)]
#[case::brace_starts_a_line(
    "%a = alloca i32\n%b = load ptr, ptr %p\n?",
    ["store { i8 } { i8 0 }, ptr %p", "store { i8 } { i8 0\n}, ptr %p\nstore ptr %a, ptr %p"]
)]
#[case::block_comment("%b = alloca i32\n?\n%a = getelementptr i8, ptr %b, i64 4", ["; /*", "/*\n%a = alloca i32\n*/"])]
fn instructions(#[case] body: &str, #[case] fillings: [&str; 2]) {
    check("aarch64", &module("", body), A_AND_B, fillings);
}

#[rstest]
#[case::weak_alias("@z = ? alias i32, ptr @x", ["@z", "@y"], ["weak_odr", "weak"])]
#[case::semantic_interposition(
    "@z = ? alias i32, ptr @x\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"SemanticInterposition\", i32 1}",
    ["@z", "@y"],
    ["dso_local", ""]
)]
#[case::ifunc("@z = ?", ["@z", "@y"], ["global i32 0", "ifunc void (), ptr @move"])]
#[case::size_may_change("@z = ? global [1 x i8] zeroinitializer", ["@z", "%ir.p"], ["internal", "appending"])]
#[case::marker("@z = global [? x i8] zeroinitializer", ["@z", "%ir.p"], ["1", "0"])]
#[case::alignment_on_the_next_line("@z = global i8 0?", ["@z", "%ir.p"], ["", ",\nalign 4"])]
#[case::both_may_be_null(
    "@v = extern_weak ? global i32\n@w = extern_weak ? global i32",
    ["@v", "@w"],
    ["", "addrspace(1)"]
)]
#[case::dynamic_lds(
    "@v = external addrspace(3) global [? x i32]\n@w = external addrspace(3) global [? x float]",
    ["@v", "@w"],
    ["4", "0"]
)]
#[case::negative_offset("", ["@x", "%ir.p ?"], ["+ 4", "- 4"])]
#[case::offset_wraps("", ["%ir.p", "%ir.p + ?"], ["4096", "4294967296"])]
fn global_values(#[case] globals: &str, #[case] pointers: [&str; 2], #[case] fillings: [&str; 2]) {
    check("i386", &module(globals, ""), pointers, fillings);
}

const TYPES: &str = r#"
    !0 = !{!"root"}
    !1 = !{!"char", !0, i64 0}
    !2 = !{!"int", !1, i64 0}
    !4 = !{!2, !2, i64 0}
    !10 = distinct !{!10}
    !11 = !{!"first", !10}
    !12 = !{!11}"#;

#[rstest]
#[case::equal_types("!3 = !{!\"?\", !1, i64 0}\n!5 = !{!3, !3, i64 0}", ["float", "int"])]
#[case::escaped_name("!3 = !{!\"?\", !1, i64 0}\n!5 = !{!3, !3, i64 0}", ["\\6Ant", "\\69nt"])]
#[case::distinct_type("!3 = ? !{!\"int\", !1, i64 0}\n!5 = !{!3, !3, i64 0}", ["distinct", ""])]
#[case::member_written_in_place(
    "!3 = !{!\"pair\", !{!\"?\", !1, i64 0}, i64 0}\n!5 = !{!3, !{!\"?\", !1, i64 0}, i64 0}",
    ["float", "int"]
)]
#[case::cycle("!3 = !{!\"float\", ?, i64 0}\n!6 = !{!\"other\", !3, i64 0}\n!5 = !{!3, !3, i64 0}", ["!1", "!6"])]
fn types(#[case] nodes: &str, #[case] fillings: [&str; 2]) {
    check(
        "aarch64",
        &module(&format!("{TYPES}\n{nodes}"), ""),
        ["%ir.p, !tbaa !4", "%ir.q, !tbaa !5"],
        fillings,
    );
}

#[rstest]
#[case::scope_written_in_place("!5 = !{!11?}", ["", ", !{!\"second\", !10}"])]
#[case::equal_domains(
    "!6 = !{!\"domain\"}\n!7 = !{!\"?\"}\n!8 = !{!\"a\", !6}\n!9 = !{!\"b\", !7}\n!5 = !{!8, !9}\n!13 = !{!8}",
    ["other", "domain"]
)]
fn scopes(#[case] nodes: &str, #[case] fillings: [&str; 2]) {
    let excluded = if nodes.contains("!13") { "%ir.q, !noalias !13" } else { "%ir.q, !noalias !12" };
    check(
        "aarch64",
        &module(&format!("{TYPES}\n{nodes}"), ""),
        ["%ir.p, !alias.scope !5", excluded],
        fillings,
    );
}

#[test]
fn a_flat_pointer_may_be_cast_from_a_kernels_lds_argument() {
    let ir = "define amdgpu_kernel void @f(ptr addrspace(?) %p, ptr addrspace(3) %b) {
        %a = addrspacecast ptr addrspace(?) %p to ptr
        ret void
    }";
    check("amdgcn-amd-amdhsa", ir, A_AND_B, ["1", "3"]);
}

#[test]
fn a_named_address_space_is_not_taken_for_the_first() {
    let ir = "define void @f(ptr addrspace(?) %p) {
        %a = getelementptr i8, ptr addrspace(?) %p, i64 4294967296
        ret void
    }";
    check("amdgcn-amd-amdhsa", ir, ["%ir.a", "%ir.p"], ["1", "\"A\""]);
}

#[rstest]
#[case("", "null_pointer_is_valid")]
#[case("", "\"null-pointer-is-valid\"=\"true\"")]
fn null_may_be_an_address(#[case] without: &str, #[case] with: &str) {
    check("aarch64", "define void @f(ptr %p) ? {\nret void\n}", ["`ptr null`", "%ir.p"], [without, with]);
}

#[rstest]
#[case("%ir.own", "%ir.p", Overlap::Possible)]
#[case("@v", "@w", Overlap::Possible)]
#[case("@x", "@y", Overlap::Disjoint)]
fn two_reads_may_share_what_a_write_may_not(#[case] a: &str, #[case] b: &str, #[case] expected: Overlap) {
    let globals = "@v = unnamed_addr constant i32 1\n@w = unnamed_addr constant i32 1";
    let body = format!(
        "bb.0:\n$w0 = LDRWui $x1, 0 :: (load (s32) from {a})\n$w0 = LDRWui $x2, 0 :: (load (s32) from {b})"
    );
    let function = read("aarch64", "", &module(globals, ""), &body);
    let [first, second] = function.instrs().collect::<Vec<_>>()[..] else { unreachable!() };
    assert_eq!(AliasAnalysis::new(AliasFacts::All).relate(first, second, |_, _| false).overlap, expected);
}

#[rstest]
#[case("%own", true)]
#[case("%q", false)]
fn long_chains_lead_to_their_objects(#[case] start: &str, #[case] expected: bool) {
    let chains = lines(2000, |step| format!("%s{} = getelementptr i8, ptr %s{step}, i64 4", step + 2));
    let starts =
        format!("%s0 = getelementptr i8, ptr %p, i64 4\n%s1 = getelementptr i8, ptr {start}, i64 4\n");
    let function =
        read("aarch64", "", &module("", &(starts + &chains)), &body_with(["%ir.s2000", "%ir.s1001"]));
    assert_eq!(are_disjoint(&function), expected);
}

#[test]
fn offsets_add_up_along_a_long_chain() {
    let chain = lines(2000, |step| format!("%s{} = getelementptr i8, ptr %s{step}, i64 1", step + 1));
    let ir = module("", &format!("%s0 = getelementptr i8, ptr %p, i64 %i\n{chain}"));
    check("aarch64", &ir, ["%ir.s1999", "%ir.s?"], ["1995", "1996"]);
}

#[test]
fn each_target_lays_out_one_file_in_its_own_way() {
    let body = body_with(A_AND_B).replace('\n', "\n  ");
    let text = format!(
        "--- |
  target datalayout = \"e-i64:16\"
  define void @f(ptr %p) {{
    %a = getelementptr {{ i8, i64 }}, ptr %p, i32 0, i32 1
    %b = getelementptr i8, ptr %p, i32 8
    ret void
  }}
...
---
name: f
body: |
  {body}
"
    );
    let file = MirFile::new(Source::new("test.mir", text)).unwrap();
    let answers = ["i386-linux", "x86_64-linux", "i386-linux", "i386-windows"].map(|triple| {
        are_disjoint(&file.read_function(0, &Subtargets::new(Triple::new(triple), "", "").unwrap()).unwrap())
    });
    assert_eq!(answers, [true, false, true, false]);
}
