//! The checker proves no change of behaviour, and refutes nothing that may be right.
//!
//! A case is one file in which `«old|new»` marks what differs between the two functions.

use rllc_mir::subtarget::Triple;
use rllc_mir::{MachineFunction, MirFile, Source};
use rllc_passes::motion_check::check_motion;
use rllc_targets::Subtargets;
use rstest::rstest;

use crate::motion::summary;

fn side(text: &str, which: usize) -> String {
    let mut pieces = text.split(['«', '»']).enumerate();
    pieces
        .by_ref()
        .map(|(at, piece)| if at % 2 == 0 { piece } else { piece.split('|').nth(which).unwrap() })
        .collect()
}

/// The parts are the IR, the header's keys and the body, with `---` between them. Lines end at `;` too.
pub fn read(triple: &str, text: &str) -> MachineFunction {
    let lines = |part: &str, indent: &str| -> String {
        let lines = part.split([';', '\n']).map(str::trim).filter(|line| !line.is_empty());
        lines.map(|line| format!("{indent}{line}\n")).collect()
    };
    let parts: Vec<&str> = text.rsplit("---").chain(["", ""]).collect();
    let module =
        if parts[2].is_empty() { String::new() } else { format!("--- |\n{}...\n", lines(parts[2], "  ")) };
    let (header, body) = (lines(parts[1], ""), lines(parts[0], "  "));
    let text = format!("{module}---\nname: f\ntracksRegLiveness: true\n{header}body: |\n{body}...\n");
    let (triple, cpu) = triple.split_once(' ').unwrap_or((triple, ""));
    let subtargets = Subtargets::new(Triple::new(triple), cpu, "").unwrap();
    MirFile::new(Source::new("test.mir", text)).unwrap().read_function(0, &subtargets).unwrap()
}

fn judge(triple: &str, text: &str) -> String {
    let before = read(triple, &side(text, 0));
    // A higher alignment changes nothing, but takes the checker past its short cut for identical functions.
    let mut same = read(triple, &side(text, 0));
    same.header.alignment *= 2;
    assert_eq!(summary(check_motion(&before, &same)), "proven", "the case is beyond the checker anyway");
    summary(check_motion(&before, &read(triple, &side(text, 1))))
}

#[rstest]
#[case::property("«|exposesReturnsTwice: true»", "a property")]
#[case::alignment("alignment: «64|4»", "less aligned")]
#[case::arguments("liveins: [{ reg: '«$x0|$x1»' }]", "live-in registers")]
#[case::callee_saved("calleeSavedRegisters: ['$x19'«, '$x20'|»]", "callee-saved")]
#[case::stack_size("frameInfo: { stackSize: «32|16» }", "frameInfo")]
#[case::spill_slot("stack: [{ id: 0, size: 8, type: «default|spill-slot» }]", "stack objects")]
#[case::saved_register("stack: [{ id: 0, size: 8, callee-saved-register: '«$x19|$x20»' }]", "stack objects")]
#[case::immutable("fixedStack: [{ id: 0, size: 8, isImmutable: «false|true» }]", "fixed stack objects")]
#[case::constant("constants: [{ id: 0, value: 'i64 «1|2»' }]", "constant pools")]
#[case::red_zone("machineFunctionInfo: { hasRedZone: «false|true» }", "machineFunctionInfo")]
#[case::table_kind(
    "jumpTable: { kind: «block-address|label-difference32», entries: [{ id: 0, blocks: [] }] }",
    "jump tables"
)]
#[case::shrink_wrapped(
    "«|frameInfo: { savePoint: [{ point: '%bb.0' }], restorePoint: [{ point: '%bb.0' }] }»",
    "shrink-wrapped"
)]
fn a_changed_header_is_undecided(#[case] key: &str, #[case] expected: &str) {
    let verdict = judge("aarch64", &format!("{key} --- bb.0:; RET_ReallyLR"));
    assert!(verdict.starts_with("undecided") && verdict.contains(expected), "{verdict}");
}

const LOAD: &str =
    "bb.0:; liveins: $x0; $x0 = LDRXui $x0, 0 :: (load (s64) from %ir.p); RET_ReallyLR implicit $x0";

#[rstest]
#[case::initialiser("@g = constant i32 «1|2»; define void @f(ptr %p) { ret void }", false)]
#[case::constness("@g = «global|constant» i32 1; define void @f(ptr %p) { ret void }", false)]
#[case::new_variable("«|@g = global i32 1»; define void @f(ptr %p) { ret void }", false)]
#[case::convention("define «|preserve_mostcc» void @f(ptr %p) { ret void }", false)]
#[case::noalias("define void @f(ptr «|noalias» %p) { ret void }", false)]
#[case::attribute(
    "define void @f(ptr %p) #0 { ret void }; attributes #0 = { \"frame-pointer\"=\"«all|none»\" }",
    false
)]
#[case::features("define void @f(ptr %p) \"target-features\"=\"«+neon|+sve»\" { ret void }", false)]
#[case::pointer("define void @f(ptr %q) {; %p = getelementptr i8, ptr %q, i64 «0|8»; ret void; }", false)]
#[case::assembly("module asm \"«nop|brk 0»\"; define void @f(ptr %p) { ret void }", false)]
#[case::triple("target triple = \"aarch64«|_be»\"; define void @f(ptr %p) { ret void }", false)]
#[case::module_flag(
    "define void @f(ptr %p) { ret void }; !llvm.module.flags = !{!0}; !0 = !{i32 8, !\"PIC Level\", i32 «2|0»}",
    false
)]
#[case::grouped(
    "define void @f(ptr %p) «uwtable nounwind|#3» { ret void }; «|attributes #3 = { nounwind uwtable }»",
    true
)]
#[case::reprinted(
    "«|source_filename = \"x\"; declare void @h()»; @g = global double «1.0|1.000000e+00»
     define void @f(ptr %p, i32« | %0») {; «|%2 =» load i32, ptr %p«|, align 4»; ret void; }",
    true
)]
fn the_embedded_ir_counts(#[case] ir: &str, #[case] is_same: bool) {
    let verdict = judge("aarch64", &format!("{ir} --- --- {LOAD}"));
    assert!(verdict.starts_with(if is_same { "proven" } else { "undecided" }), "{verdict}");
}

#[rstest]
#[case::raised_alignment("load (s64), align «1|8»", false)]
#[case::lowered_alignment("load (s64), align «8|1»", true)]
#[case::new_invariance("«|dereferenceable invariant» load (s64)", false)]
#[case::dropped_invariance("«dereferenceable invariant|» load (s64)", true)]
#[case::non_temporal("«|non-temporal» load (s64)", false)]
#[case::scope("load «|syncscope(\"singlethread\")» acquire (s64)", false)]
#[case::address_space("load (s64)«|, addrspace 1»", false)]
#[case::other_value("load (s64) from «%ir.p|%ir.q»", false)]
#[case::other_offset("load (s64) from %ir.p« | + 8»", false)]
#[case::dropped_value("load (s64) «from %ir.p|»", true)]
#[case::new_tag("load (s64) from %ir.p«|, !tbaa !2»", false)]
#[case::other_range("load (s64) from %ir.p, !range «!3|!4»", false)]
#[case::renumbered_range("load (s64) from %ir.p, !range «!3|!5»", true)]
#[case::merged_scopes("load (s64) from %ir.p, !alias.scope !8, !noalias «!9|!8»", false)]
fn a_memory_operand_may_only_lose_promises(#[case] access: &str, #[case] is_same: bool) {
    let ir = "define void @f(ptr %p, ptr %q) { ret void }; !0 = !{!\"root\"}; !1 = !{!\"int\", !0}; !2 = !{!1, !1, i64 0}
              !3 = !{i64 0, i64 9}; !4 = !{i64 0, i64 2}; !5 = !{i64 0, i64 9}
              !6 = distinct !{!6}; !7 = distinct !{!7}; !8 = !{!6}; !9 = !{!7}";
    let body = LOAD.replace("load (s64) from %ir.p", access);
    let verdict = judge("aarch64", &format!("{ir} --- --- {body}"));
    assert_eq!(verdict == "proven", is_same, "{verdict}");
}

#[rstest]
#[case::returned_register("x86_64", "bb.0:; liveins: $edi; «$eax|$ecx» = COPY $edi; RET 0, «$eax|$ecx»")]
#[case::zeroing_idiom(
    "x86_64",
    "bb.0:; $eax = XOR32rr undef $eax, undef «$eax|$ecx», implicit-def dead $eflags; RET64 $eax"
)]
#[case::return_address("aarch64", "bb.0:; liveins: $x0; «|$lr = COPY $x0»; RET undef $lr")]
#[case::early_clobber("aarch64", "bb.0:; «early-clobber|» %0:gpr64 = MOVi64imm 1; RET_ReallyLR implicit %0")]
#[case::frame_setup("aarch64", "bb.0:; $x0 = «frame-setup|» MOVi64imm 1; RET_ReallyLR implicit $x0")]
#[case::instruction_symbol(
    "aarch64",
    "bb.0:; $x0 = MOVi64imm 1, pre-instr-symbol <mcsymbol «.La|.Lb»>; RET_ReallyLR implicit $x0"
)]
#[case::labelled_jump("aarch64", "bb.0:; B %bb.1«, pre-instr-symbol <mcsymbol .La>|»; bb.1:; RET_ReallyLR")]
#[case::cfi_type(
    "aarch64",
    "bb.0:; liveins: $x0; BLR $x0, csr_aarch64_aapcs, implicit-def $lr, cfi-type «1|2»; RET_ReallyLR"
)]
#[case::register_name(
    "aarch64",
    "define void @f() { ret void }; !0 = !{!\"sp\"}; !1 = !{!\"x18\"} --- ---
    bb.0:; %0:_(s64) = G_READ_REGISTER «!0|!1»; $x0 = COPY %0; RET_ReallyLR implicit $x0"
)]
#[case::wrong_kill(
    "aarch64",
    "bb.0:; liveins: $x0; $x1 = COPY «|killed» $x0; RET_ReallyLR implicit $x0, implicit $x1"
)]
#[case::unsaved_register(
    "riscv64",
    "frameInfo: { isCalleeSavedInfoValid: true } ---
    bb.0:; liveins: $x10; «$x5|$x9» = MUL $x10, $x10; $x10 = ADD «$x5|$x9», $x10; PseudoRET implicit $x10"
)]
#[case::link_register(
    "riscv64",
    "frameInfo: { isCalleeSavedInfoValid: true } ---
    bb.0:; liveins: $x10; «|dead $x1 = COPY $x10»; PseudoRET implicit $x10"
)]
#[case::dead_stack_pointer("aarch64", "bb.0:; «|dead $sp = ADDXri $sp, 16, 0»; RET_ReallyLR")]
#[case::other_reserved_register("riscv64", "bb.0:; liveins: $x10; «$x3|$x4» = COPY $x10; PseudoRET")]
#[case::reserved_register_at_a_call(
    "riscv64",
    "bb.0:; liveins: $x9; «$x4 = COPY $x9|»
    PseudoCALL &g, csr_ilp32_lp64, implicit-def dead $x1; «|$x4 = COPY $x9»; PseudoRET"
)]
#[case::reserved_register_read_after_a_call("aarch64-apple-darwin", "bb.0:; «%0:gpr64 = COPY $x18|»
    BL &g, csr_darwin_aarch64_aapcs, implicit-def dead $lr; «|%0:gpr64 = COPY $x18»; RET_ReallyLR implicit %0")]
#[case::upper_half_of_a_vector(
    "x86_64-windows-msvc haswell",
    "bb.0:; liveins: $ymm6; «$edi = VMOVMSKPSYrr $ymm6|»
    CALL64pcrel32 &g, csr_win64; «|$edi = VMOVMSKPSYrr $ymm6»; RET64 $edi"
)]
#[case::upper_half_of_a_double(
    "riscv64 sifive-u74",
    "bb.0:; liveins: $f8_d; «$x9 = FMV_X_D $f8_d|»
    PseudoCALL &g, csr_ilp32f_lp64f, implicit-def dead $x1; «|$x9 = FMV_X_D $f8_d»; PseudoRET implicit $x9"
)]
#[case::copy_through_a_predicate(
    "hexagon",
    "bb.0:; liveins: $r0; %0:«predregs|intregs» = COPY $r0; $r0 = COPY %0
    PS_jmpret $r31, implicit-def dead $pc, implicit $r0"
)]
#[case::repeated_atomic_load("aarch64", "bb.0:; liveins: $x0; %0:gpr64 = LDRXui $x0, 0 :: (load unordered (s64))
    «|%1:gpr64 = LDRXui $x0, 0 :: (load unordered (s64))»; $x0 = SUBXrr %0, «%0|%1»; RET_ReallyLR implicit $x0")]
#[case::repeated_freeze(
    "aarch64",
    "bb.0:; liveins: $x0; %0:_(s64) = COPY $x0; %1:_(s64) = G_FREEZE %0
    «|%2:_(s64) = G_FREEZE %0»; %3:_(s64) = G_SUB %1, «%1|%2»; RET_ReallyLR implicit %3"
)]
#[case::division_above_a_trap(
    "x86_64",
    "bb.0:; liveins: $edi; %0:_(s32) = COPY $edi; «|%1:_(s32) = G_UDIV %0, %0»
    INLINEASM &\"int3\", 1; «%1:_(s32) = G_UDIV %0, %0|»; RET 0, implicit %1"
)]
#[case::below_the_stack_pointer(
    "riscv64",
    "bb.0:; %0:gpr = COPY $x2; «$x10 = LD %0, 0 :: (load (s64))|»
    $x2 = ADDI $x2, 16; «|$x10 = LD %0, 0 :: (load (s64))»; PseudoRET implicit $x10"
)]
#[case::store_before_a_lifetime(
    "riscv64",
    "stack: [{ id: 0, size: 8 }] --- bb.0:; «LIFETIME_START %stack.0|»
    SD $x0, %stack.0, 0 :: (store (s64)); «|LIFETIME_START %stack.0»; PseudoRET"
)]
#[case::indirect_targets("aarch64", "define void @f(ptr %p) {; indirectbr ptr %p, [label %a, label %b]; a:; ret void; b:; ret void; }
    --- --- bb.0:; successors: %bb.1, %bb.2; liveins: $x0; BR $x0
    bb.1 (ir-block-address-taken %ir-block.«a|b»):; BRK 1; bb.2 (ir-block-address-taken %ir-block.«b|a»):; BRK 2")]
#[case::above_an_asm_goto("aarch64", "bb.0:; successors: %bb.1, %bb.2; liveins: $x0; «|$x0 = MOVi64imm 1»
    INLINEASM_BR &\"\", 1, 13, %bb.2; «$x0 = MOVi64imm 1|»; B %bb.1; bb.1:; liveins: $x0; RET_ReallyLR implicit $x0
    bb.2 (inlineasm-br-indirect-target):; liveins: $x0; RET_ReallyLR implicit $x0")]
#[case::seen_only_by_an_eh_pad(
    "aarch64",
    "bb.0:; successors: %bb.1, %bb.2; liveins: $x19; «$x19 = MOVi64imm 1|»
    BL &g, csr_aarch64_aapcs, implicit-def dead $lr; $x19 = MOVi64imm 2; B %bb.1; bb.1:; RET_ReallyLR
    bb.2 (landing-pad):; liveins: $x19; RET_ReallyLR implicit $x19"
)]
#[case::lost_by_unwinding("x86_64", "bb.0:; successors: %bb.1, %bb.2; liveins: $rsi; «$rbx = COPY $rsi|»
    EH_LABEL <mcsymbol a>; $ecx = MOV32rm $rsi, 1, $noreg, 0, $noreg; EH_LABEL <mcsymbol b>; JMP_1 %bb.1; bb.1:; RET 0
    bb.2 (landing-pad):; liveins: «$rbx|$rsi»; «|$rbx = COPY $rsi»; RET 0, $rbx")]
#[case::across_a_narrowed_mask(
    "amdgcn gfx900",
    "bb.0:; liveins: $vgpr0, $sgpr0_sgpr1; «%0:vgpr_32 = V_NOT_B32_e32 $vgpr0, implicit $exec|»
    %1:sreg_64 = S_AND_SAVEEXEC_B64 $sgpr0_sgpr1, implicit-def $exec, implicit-def $scc, implicit $exec
    «|%0:vgpr_32 = V_NOT_B32_e32 $vgpr0, implicit $exec»; $exec = S_MOV_B64 %1; S_ENDPGM 0, implicit %0"
)]
#[case::copy_across_a_mask(
    "amdgcn gfx900",
    "bb.0:; liveins: $vgpr0; «%0:vgpr_32 = COPY $vgpr0|»; $exec = S_MOV_B64 1
    «|%0:vgpr_32 = COPY $vgpr0»; $exec = S_MOV_B64 -1; S_ENDPGM 0, implicit %0"
)]
#[case::inactive_lanes(
    "amdgcn gfx900",
    "bb.0:; liveins: $vgpr0; «$vgpr0 = V_MOV_B32_e32 1, implicit $exec|»; $exec = S_MOV_B64 1
    $vgpr0 = V_MOV_B32_e32 2, implicit $exec; $exec = S_MOV_B64 -1; S_ENDPGM 0, implicit $vgpr0"
)]
#[case::carry_after_a_loop(
    "amdgcn gfx900",
    "bb.0:; liveins: $vgpr0, $sgpr0_sgpr1; %v:vgpr_32 = COPY $vgpr0; %m:sreg_64 = COPY $sgpr0_sgpr1
    bb.1:; %0:vgpr_32, %1:sreg_64_xexec = V_ADD_CO_U32_e64 %v, %v, 0, implicit $exec
    SI_LOOP %m, %bb.1, implicit-def $exec, implicit-def $scc, implicit $exec; S_BRANCH %bb.2
    bb.2:; SI_END_CF %m, implicit-def $exec, implicit-def $scc, implicit $exec
    «%2:vgpr_32, %3:sreg_64_xexec = V_ADD_CO_U32_e64 %v, %v, 0, implicit $exec|»
    %4:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, «%3|%1», implicit $exec; S_ENDPGM 0, implicit %4"
)]
fn proves_no_change_of_behaviour(#[case] triple: &str, #[case] text: &str) {
    assert_ne!(judge(triple, text), "proven");
}

#[rstest]
#[case::rip_across_a_call(
    "x86_64",
    "proven",
    "bb.0:; «%0:gr64 = LEA64r $rip, 1, $noreg, &s, $noreg|»; CALL64pcrel32 &g, csr_64
    «|%0:gr64 = LEA64r $rip, 1, $noreg, &s, $noreg»; RET 0, implicit %0"
)]
#[case::dead_lane_made_undef(
    "amdgcn gfx900",
    "proven",
    "bb.0:; undef %0.sub0:sreg_64 = S_MOV_B32 0; %0.sub1:sreg_64 = S_MOV_B32 1
    «|undef» %0.sub1:sreg_64 = S_NOT_B32 %0.sub1, implicit-def dead $scc; S_ENDPGM 0, implicit %0.sub1"
)]
#[case::below_an_invoke("aarch64", "proven", "bb.0:; successors: %bb.1, %bb.2; «%0:gpr64 = MOVi64imm 1|»
    BL &g, csr_aarch64_aapcs, implicit-def dead $lr; B %bb.1; bb.1:; «|%0:gpr64 = MOVi64imm 1»; RET_ReallyLR implicit %0
    bb.2 (landing-pad):; liveins: $x0; RET_ReallyLR implicit $x0")]
#[case::past_another_lifetime("riscv64", "proven", "stack: [{ id: 0, size: 8 }, { id: 1, size: 8 }] --- bb.0:
    «$x10 = LD %stack.0, 0 :: (load (s64))|»; LIFETIME_END %stack.1; «|$x10 = LD %stack.0, 0 :: (load (s64))»; PseudoRET implicit $x10")]
#[case::restated_definition(
    "riscv64",
    "undecided",
    "bb.0:; liveins: $x10; %0:gpr = LD $x10, 0 :: (load (s64), align «4|8»)
    PseudoRET implicit %0"
)]
#[case::part_of_unknown_size("hexagon", "proven", "bb.0:; undef %0.vsub_lo:hvxwr = V6_vd0; «%1:intregs = A2_tfrsi 1|»
    %0.vsub_hi:hvxwr = COPY %0.vsub_lo; «|%1:intregs = A2_tfrsi 1»; PS_jmpret $r31, implicit-def dead $pc, implicit %0, implicit %1")]
#[case::occupancy(
    "amdgcn gfx900",
    "proven",
    "machineFunctionInfo: { occupancy: «10|8» } --- bb.0:; S_ENDPGM 0"
)]
#[case::two_address_form(
    "x86_64",
    "proven",
    "bb.0:; liveins: $edi, $esi; %0:gr32 = COPY $edi; %1:gr32 = COPY $esi; «|%2:gr32 = COPY %1»
    %2:gr32 = ADD32rr «%0, %1|%2, %0», implicit-def dead $eflags; $eax = COPY %2; RET 0, $eax"
)]
#[case::allocated("x86_64", "proven", "bb.0:; liveins: $edi; «%0:gr32|$eax» = COPY $edi; «%0:gr32 = NOT32r %0|$eax = NOT32r $eax»
    «%0:gr32 = NEG32r %0|$eax = NEG32r $eax», implicit-def dead $eflags; «$ax = COPY %0.sub_16bit|$ax = KILL $ax, implicit $eax»; RET 0, $ax")]
#[case::reassociated(
    "riscv64",
    "proven",
    "bb.0:; liveins: $x10, $x11, $x12; %a:gpr = COPY $x10; %b:gpr = COPY $x11; %c:gpr = COPY $x12
    %0:gpr = ADD «%a, %b|%b, %c»; $x10 = ADD %0, «%c|%a»; PseudoRET implicit $x10"
)]
#[case::needless_mask(
    "riscv64",
    "proven",
    "bb.0:; liveins: $x10; %0:gpr = LBU $x10, 0 :: (load (s8)); %1:gpr = ANDI %0, 255
    SD «%1|%0», $x10, 8 :: (store (s64)); PseudoRET"
)]
#[case::related_bases("riscv64", "undecided", "bb.0:; liveins: $x10; %0:gpr = ORI $x10, 64; %1:gpr = ANDI $x10, -128
    «SD $x0, %0, 0 :: (store (s64))|»; SD $x10, %1, 0 :: (store (s64)); «|SD $x0, %0, 0 :: (store (s64))»; PseudoRET")]
#[case::undefined_input(
    "aarch64",
    "proven",
    "bb.0:; «%0:gpr64 = IMPLICIT_DEF|»; $x0 = ADDXrr «%0|undef %0:gpr64», $xzr; RET_ReallyLR implicit $x0"
)]
fn refutes_no_right_change(#[case] triple: &str, #[case] expected: &str, #[case] text: &str) {
    let verdict = judge(triple, text);
    assert!(verdict.starts_with(expected), "{verdict}");
}

#[test]
fn a_base_that_changes_without_a_definition_is_undecided() {
    let text = "bb.0:; liveins: $r6; «$r7 = ADD_I_LO $r6, 1|»; $r8 = LDW_RI $r6, 4, 64 :: (load (s32))
                «|$r7 = ADD_I_LO $r6, 1»; RET implicit $r7, implicit $r8, implicit $rca";
    let verdict = summary(check_motion(&read("lanai", &side(text, 0)), &read("lanai", &side(text, 1))));
    assert_eq!(verdict, "undecided: LDW_RI writes a register that it does not define");
}
