use rllc_mir::MachineFunction;
use rllc_passes::alias::Disjoint::{self, *};
use rllc_passes::alias::MayOverlap::{self, *};
use rllc_passes::alias::{AliasAnalysis, AliasFacts};
use rllc_passes::debug_location::merged_location;
use rstest::rstest;

use crate::read;

const IR: &str = r#"
    %pair = type { i32, i32 }
    @g = global [8 x i32] zeroinitializer
    @h = global i8 0
    @other_name = alias i32, ptr @g
    declare void @keep(ptr)
    declare void @look(ptr captures(none))
    define void @f(ptr %p, ptr %q, ptr noalias %own, i64 %i, i32 %n, i1 %c) {
    entry:
      %private = alloca [4 x i32]
      %shared = alloca i32
      call void @look(ptr %private)
      call void @keep(ptr %shared)
      %loaded = load ptr, ptr %p
      %second = getelementptr %pair, ptr %p, i64 0, i32 1
      %first_i = getelementptr %pair, ptr %p, i64 %i, i32 0
      %at_i = getelementptr i32, ptr %p, i64 %i
      %next = add i64 %i, 1
      %at_next = getelementptr i32, ptr %p, i64 %next
      %wide = zext i32 %n to i64
      %beyond = getelementptr i8, ptr %second, i64 %wide
      %either = select i1 %c, ptr %private, ptr @g
      br label %loop
    loop:
      %walk = phi ptr [ %own, %entry ], [ %step, %loop ]
      %behind = phi ptr [ %q, %entry ], [ %walk, %loop ]
      %step = getelementptr i32, ptr %walk, i64 1
      br i1 %c, label %loop, label %exit
    exit:
      ret void
    never:
      %itself = getelementptr i8, ptr %itself, i64 1
      br label %never
    }
    !0 = !{!"root"}
    !1 = !{!"byte", !0, i64 0}
    !2 = !{!"int", !1, i64 0}
    !3 = !{!"float", !1, i64 0}
    !4 = !{!"pair", !2, i64 0, !2, i64 4}
    !10 = !{!1, !1, i64 0}
    !11 = !{!2, !2, i64 0}
    !12 = !{!3, !3, i64 0}
    !13 = !{!4, !2, i64 0}
    !14 = !{!4, !2, i64 4}
    !20 = distinct !{!20}
    !21 = distinct !{!21, !20}
    !22 = distinct !{!22, !20}
    !23 = !{!21}
    !24 = !{!21, !22}
    !30 = distinct !DISubprogram(name: "f")
    !31 = distinct !DILexicalBlock(scope: !30, line: 2)
    !32 = distinct !DISubprogram(name: "inlined")
    !33 = !DILocation(line: 9, column: 1, scope: !30)
"#;

fn accesses(store: &str, load: &str) -> MachineFunction {
    let body = format!(
        "bb.0:\nSTRWui $w0, $x1, 0 :: (store (s32) into {store})\n$w0 = LDRWui $x2, 0 :: (load (s32) from {load})"
    );
    read("aarch64", "", IR, &body)
}

fn compare(store: &str, load: &str, facts: AliasFacts) -> Result<Disjoint, MayOverlap> {
    let function = accesses(store, load);
    let [store, load] = function.instrs().collect::<Vec<_>>()[..] else { unreachable!() };
    let alias = AliasAnalysis::new(facts);
    assert_eq!(alias.may_alias(load, store, true), alias.may_alias(store, load, true));
    alias.compare(store, load, true)
}

#[rstest]
#[case("%ir.p", "%ir.q", Err(Pointers))]
#[case("%ir.p", "%ir.p + 4", Ok(Offsets))]
#[case("%ir.p", "%ir.p + 3", Err(SameBytes))]
#[case("%ir.p - 9223372036854775807", "%ir.p + 9223372036854775807", Err(UnknownSize))]
#[case("%ir.p", "constant-pool", Ok(HiddenFromIr))]
#[case("%ir.p", "stack", Err(NoIrValue))]
#[case("%ir.own", "%ir.q", Ok(DistinctObjects))]
#[case("%ir.private", "@g", Ok(DistinctObjects))]
#[case("@other_name", "@g", Err(SameBytes))]
#[case("%ir.p", "@h", Ok(ObjectTooSmall))]
#[case("%ir.loaded", "%ir.private", Ok(NeverEscapes))]
#[case("%ir.loaded", "%ir.shared", Err(Pointers))]
#[case("%ir.p", "%ir.second", Ok(Offsets))]
#[case("%ir.p + 4", "%ir.second", Err(SameBytes))]
#[case::strides_interleave("%ir.first_i", "%ir.second", Ok(Offsets))]
#[case::strides_meet("%ir.at_i", "%ir.second", Err(Pointers))]
#[case::same_index("%ir.at_i", "%ir.at_next", Ok(Offsets))]
#[case::index_is_not_negative("%ir.beyond", "%ir.p", Ok(Offsets))]
#[case("%ir.either", "%ir.shared", Ok(DistinctObjects))]
#[case("%ir.either", "@g", Err(Pointers))]
#[case::loop_stays_in_its_object("%ir.walk", "%ir.p", Ok(DistinctObjects))]
#[case::earlier_iteration("%ir.behind", "%ir.own", Err(Pointers))]
#[case::refers_to_itself("%ir.itself", "%ir.p", Err(Pointers))]
#[case("`ptr getelementptr inbounds ([8 x i32], ptr @g, i64 0, i64 2)`", "@g + 4", Ok(Offsets))]
#[case("`ptr getelementptr (i8, ptr @g, i64 2)`", "@g", Err(SameBytes))]
#[case("`ptr undef`", "%ir.p", Ok(UndefinedPointer))]
fn pointers(#[case] store: &str, #[case] load: &str, #[case] expected: Result<Disjoint, MayOverlap>) {
    assert_eq!(compare(store, load, AliasFacts::Pointers), expected);
}

#[rstest]
#[case("!tbaa !11", "!tbaa !12", Ok(Types))]
#[case::bytes_alias_all("!tbaa !10", "!tbaa !12", Err(Pointers))]
#[case::two_members("!tbaa !13", "!tbaa !14", Ok(Types))]
#[case::member_and_scalar("!tbaa !14", "!tbaa !11", Err(Pointers))]
#[case("!alias.scope !23", "!noalias !24", Ok(Scopes))]
#[case::one_scope_is_not_excluded("!alias.scope !24", "!noalias !23", Err(Pointers))]
fn metadata(#[case] store: &str, #[case] load: &str, #[case] expected: Result<Disjoint, MayOverlap>) {
    let (store, load) = (format!("%ir.p, {store}"), format!("%ir.q, {load}"));
    assert_eq!(compare(&store, &load, AliasFacts::All), expected);
    assert_eq!(compare(&store, &load, AliasFacts::Pointers), Err(Pointers));
}

#[rstest]
#[case("%ir.p", 0)]
#[case("%ir.step", 1)]
#[case("%ir.either", 2)]
#[case("%ir.behind", 0)]
#[case("%ir.itself", 0)]
#[case("got", 1)]
fn underlying_objects(#[case] pointer: &str, #[case] count: usize) {
    let function = accesses(pointer, pointer);
    let objects = AliasAnalysis::new(AliasFacts::Pointers).instr_objects(function.instrs().next().unwrap());
    assert_eq!(objects.len(), count);
}

#[rstest]
#[case("%ir.global", AliasFacts::All, Ok(AddressSpaces))]
#[case("%ir.global", AliasFacts::Pointers, Err(Pointers))]
#[case("%ir.from_host", AliasFacts::All, Ok(AddressSpaces))]
#[case("%ir.generic", AliasFacts::All, Err(Pointers))]
fn address_spaces(
    #[case] other: &str,
    #[case] facts: AliasFacts,
    #[case] expected: Result<Disjoint, MayOverlap>,
) {
    let ir =
        "define amdgpu_kernel void @f(ptr addrspace(3) %group, ptr addrspace(1) %global, ptr %from_host) {
        %generic = load ptr, ptr %from_host
        ret void
    }";
    let body = format!(
        "bb.0:\nDS_WRITE_B32 $vgpr0, $vgpr1, 0, 0, implicit $m0, implicit $exec :: (store (s32) into %ir.group)
        $vgpr0 = FLAT_LOAD_DWORD $vgpr2_vgpr3, 0, 0, implicit $exec, implicit $flat_scr :: (load (s32) from {other})"
    );
    let function = read("amdgcn-amd-amdhsa", "", ir, &body);
    let [store, load] = function.instrs().collect::<Vec<_>>()[..] else { unreachable!() };
    assert_eq!(AliasAnalysis::new(facts).compare(store, load, true), expected);
}

#[rstest]
#[case(
    "line: 3, column: 2, scope: !31",
    "line: 3, column: 7, scope: !30",
    "!DILocation(line: 3, scope: !30)"
)]
#[case("line: 3, scope: !31", "line: 4, scope: !31", "!DILocation(line: 0, scope: !31)")]
#[case("line: 3, scope: !32, inlinedAt: !33", "line: 9, column: 1, scope: !30", "!33")]
#[case(
    "line: 3, scope: !32, inlinedAt: !33",
    "line: 4, scope: !32, inlinedAt: !33",
    "!DILocation(line: 0, scope: !32, inlinedAt: !33)"
)]
fn locations(#[case] a: &str, #[case] b: &str, #[case] expected: &str) {
    let mut function = read("aarch64", "", IR, "bb.0:");
    let [a, b] = [a, b].map(|fields| Some(function.intern(&format!("!DILocation({fields})"))));
    let merged = merged_location(&mut function, a, b).unwrap();
    assert_eq!(function.text(merged), expected);
    assert_eq!(merged_location(&mut function, a, None), None);
}
