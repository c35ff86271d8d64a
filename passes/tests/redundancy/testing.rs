//! Each rule of the tests by running, on a right change and on a wrong one beside it, as `«old|right|wrong»`.

use rllc_passes::motion_check::{Verdict, check_motion};
use rllc_passes::run::Limits;
use rllc_passes::semantic_check::{Effort, Inputs, Judgement, check_function, replay, test_function};
use rstest::rstest;

use crate::equivalence::version;
use crate::fail_closed::read;

fn expand(text: &str) -> String {
    text.replace("CALL_G", "BL @g, csr_aarch64_aapcs, implicit-def dead $lr")
        .replace(" RETURN", " RET_ReallyLR implicit")
        .replace("DECLARE_G", "define void @f() { ret void }; declare void @g() --- ")
}

fn summary(judgement: Judgement) -> String {
    match judgement {
        Judgement::Proven => "proven".to_owned(),
        Judgement::Tested { .. } => "tested".to_owned(),
        Judgement::Refuted(finding, _) => format!("refuted: {}", finding.message),
        Judgement::Undecided { untested, .. } => {
            format!("undecided: {}", untested.map_or(String::new(), |why| why.message))
        }
    }
}

fn judge(triple: &str, text: &str, which: usize) -> String {
    let [before, after] = [0, which].map(|which| read(triple, &version(&expand(text), which)));
    let judgement = test_function(&before, &after, Effort::times(1));
    if let Judgement::Refuted(_, Some(counterexample)) = &judgement {
        let [was, is] = [(&before, 0), (&after, 1)].map(|(function, side)| {
            let inputs =
                Inputs::parse(counterexample.inputs[side].iter().map(String::as_str), function.facts());
            let world = (counterexample.scope, inputs.unwrap());
            let replayed = replay(std::slice::from_ref(function), 0, world, Limits::default(), None);
            let seen = replayed.observations.into_iter().map(|seen| (seen.action, seen.values));
            (seen.collect::<Vec<_>>(), replayed.stop.map(|stop| stop.message))
        });
        assert_ne!(was, is, "the replay shows no difference");
    }
    summary(judgement)
}

#[rstest]
#[case::magic_constant("bb.0:; liveins: $w0; $w1 = MOVi32imm 305419896; $w0 = EORWrr $w0, $w1; $w0 = SUBWri $w0, 77, 0; CBNZW $w0, %bb.2
    bb.1:; $w0 = «MOVi32imm 1|MOVZWi 1, 0|MOVZWi 2, 0»; bb.2:; liveins: $w0; RETURN $w0", "$w0 is 0x00000002 and was 0x00000001")]
#[case::edge_of_a_comparison("bb.0:; liveins: $w0, $w1; $w0 = ADDWri $w0, 1000, 0; $wzr = SUBSWrr «$w0, $w1|$w1, $w0», implicit-def $nzcv
    $w0 = CSINCWr $wzr, $wzr, «11|12|10», implicit $nzcv; RETURN $w0", "on return, $w0")]
#[case::chain_of_pointers(
    "bb.0:; liveins: $x0; $x0 = LDRXui $x0, 1; $x0 = LDRXui $x0, 2; $w0 = «LDRWui $x0, 1|LDURWi $x0, 4|LDURWi $x0, 8»; RETURN $w0",
    "on return, $w0"
)]
#[case::lost_store(
    "bb.0:; liveins: $x0; «STRWui $wzr, $x0, 0; STRWui $wzr, $x0, 1|STRXui $xzr, $x0, 0|STRWui $wzr, $x0, 0»; RET_ReallyLR",
    "the memory at"
)]
#[case::stray_store(
    "bb.0:; liveins: $x0; «STRWui $wzr|STURWi $wzr|STURXi $xzr», $x0, 0; RET_ReallyLR",
    "was left at"
)]
#[case::accesses_that_may_alias("bb.0:; liveins: $x0, $x1, $w2; $x0 = LDRXui $x0, 0; $x1 = LDRXui $x1, 0; «||$w3 = LDRWui $x1, 3»; STRWui $w2, $x0, 0
    «$w3 = LDRWui $x1, 3|$w3 = LDURWi $x1, 12|»; RETURN $w3", "on return, $w3")]
#[case::load_above_its_null_check("bb.0:; liveins: $x0; «||$w1 = LDRWui $x0, 0»; CBZX $x0, %bb.2; bb.1:; liveins: $x0; $w0 = «LDRWui|LDURWi» $x0, 0
    bb.2:; liveins: $x0; RETURN $w0", "only in the later function, a load of 4 bytes")]
#[case::argument(
    "DECLARE_G --- bb.0:; $w0 = «MOVi32imm 1|MOVZWi 1, 0|MOVZWi 2, 0»; CALL_G, implicit $w0; RET_ReallyLR",
    "at the call of `g`, $w0"
)]
#[case::argument_on_the_stack("DECLARE_G --- bb.0:; liveins: $x0, $x1; ADJCALLSTACKDOWN 16, 0, implicit-def $sp, implicit $sp
    «STRXui $x0|STURXi $x0|STURXi $x1», $sp, 0 :: (store (s64) into stack); CALL_G; ADJCALLSTACKUP 16, 0, implicit-def $sp, implicit $sp; RET_ReallyLR", "the stack argument at 0")]
#[case::lost_call(
    "DECLARE_G --- bb.0:; «CALL_G|$w1 = MOVi32imm 0; CALL_G|»; RET_ReallyLR",
    "returns where the earlier calls `g`"
)]
#[case::load_across_a_call(
    "DECLARE_G --- bb.0:; liveins: $x19; $x21 = LDRXui $x19, 0; «||$x20 = LDRXui $x21, 0»; CALL_G
    «$x20 = LDRXui $x21, 0|$x20 = LDURXi $x21, 0|»; $x0 = COPY $x20; RETURN $x0",
    "on return, $x0"
)]
#[case::store_across_a_call(
    "DECLARE_G --- bb.0:; liveins: $x19; «STRXui $xzr, $x19, 0|STURXi $xzr, $x19, 0|»; CALL_G; «||STRXui $xzr, $x19, 0»; RET_ReallyLR",
    "at the call of `g`, the memory"
)]
#[case::clobbered_register(
    "DECLARE_G --- bb.0:; liveins: $x0; «%0:gpr64|$x19|$x9» = COPY $x0; CALL_G; $x0 = COPY «%0|$x19|$x9»; RETURN $x0",
    "$x9 is read after a call"
)]
#[case::call_that_never_returns(
    "DECLARE_G --- bb.0:; $w0 = «MOVi32imm 1|MOVZWi 1, 0|MOVZWi 2, 0»; CALL_G, implicit $w0",
    "at the call of `g`"
)]
#[case::endless_loop_of_calls(
    "DECLARE_G --- bb.0:; bb.1:; $w0 = «MOVi32imm 1|MOVZWi 1, 0|MOVZWi 2, 0»; CALL_G, implicit $w0; B %bb.1",
    "at the call of `g`"
)]
#[case::trap(
    "bb.0:; liveins: $w0; CBZW $w0, %bb.2; bb.1:; «BRK 1|BRK 2|RET_ReallyLR»; bb.2:; RET_ReallyLR",
    "returns where the earlier traps"
)]
#[case::volatile_order("bb.0:; liveins: $x0; «||$w2 = LDRWui $x0, 1 :: (volatile load (s32))»; $w1 = LDRWui $x0, 0 :: (volatile load (s32))
    «$w2 = LDRWui $x0, 1 :: (volatile load (s32))|$w2 = LDURWi $x0, 4 :: (volatile load (s32))|»; RET_ReallyLR", "makes a volatile 4-byte load")]
#[case::volatile_repeated(
    "bb.0:; liveins: $x0; $w1 = «LDRWui|LDURWi» $x0, 0 :: (volatile load (s32)); «||$w1 = LDRWui $x0, 0 :: (volatile load (s32))»; RET_ReallyLR",
    "where the earlier returns"
)]
#[case::undefined_bits_are_refined(
    "bb.0:; liveins: $w0; «%0:gpr32 = IMPLICIT_DEF|%0:gpr32 = MOVi32imm 5»; $w1 = COPY %0; «||$w0 = IMPLICIT_DEF»; RETURN $w0, implicit $w1",
    "$w0 is 0x????????"
)]
#[case::frame_lowered("DECLARE_G «stack: [{ id: 0, size: 8, alignment: 8 }]|frameInfo: { stackSize: 16 }; stack: [{ id: 0, size: 8, alignment: 8, offset: -8 }]» ---
    bb.0:; liveins: $x0, $lr; «|$sp = frame-setup STRXpre $lr, $sp, -16»; STRXui $x0, «%stack.0, 0|$sp, 1»; $x0 = ADDXri «%stack.0, 0|$sp, 8», 0; CALL_G, implicit $x0
    «$x0 = LDRXui %stack.0, 0|$x0 = LDRXui $sp, 1|$x0 = LDRXui $sp, 0»; «|$sp, $lr = frame-destroy LDRXpost $sp, 16»; RETURN $x0", "on return, $x0")]
#[case::escaped_object("DECLARE_G stack: [{ id: 0, size: 8 }, { id: 1, size: 8 }] --- bb.0:; liveins: $x0; STRXui $x0, %stack.«0|1|0», 0
    $x0 = ADDXri %stack.«0|1», 0, 0; CALL_G, implicit $x0; RET_ReallyLR", "%stack.0 + 0")]
#[case::not_restored(
    "«|frameInfo: { isCalleeSavedInfoValid: true }» --- bb.0:; liveins: $x0; «%0:gpr64|$x9|$x19» = COPY $x0; $x1 = COPY «%0|$x9|$x19»; RETURN $x1",
    "$x19 is not restored"
)]
#[case::jump_table("jumpTable: { kind: block-address, entries: [{ id: 0, blocks: ['%bb.1', '%bb.1', '%bb.1', '%bb.2'] }] } ---
    bb.0:; successors: %bb.1, %bb.2; liveins: $x0; $x0 = SUBXri $x0, 900, 0; $x0 = ANDXri $x0, 4097
    $x1 = MOVaddrJT target-flags(aarch64-page) %jump-table.0, target-flags(aarch64-pageoff, aarch64-nc) %jump-table.0; $x1 = LDRXroX $x1, $x0, 0, 1; BR $x1
    bb.1:; RET_ReallyLR; bb.2:; $w0 = «MOVi32imm 1|MOVZWi 1, 0|MOVZWi 2, 0»; RETURN $w0", "on return, $w0")]
#[case::flags_outlive_mrs("bb.0:; liveins: $w0; $wzr = SUBSWri $w0, 1, 0, implicit-def $nzcv; «|$x1 = MRS 55824, implicit-def $nzcv, implicit $nzcv»
    $w0 = CSINCWr $wzr, $wzr, «0|0|1», implicit $nzcv; RETURN $w0", "on return, $w0")]
fn tells_the_right_from_the_wrong(#[case] text: &str, #[case] difference: &str) {
    assert_eq!(judge("aarch64", text, 1), "tested");
    let verdict = judge("aarch64", text, 2);
    assert!(verdict.starts_with("refuted") && verdict.contains(difference), "{verdict}");
}

/// In `‹with|without›`, the first has a promise that makes the change right.
#[rstest]
#[case::zeroext(
    "riscv64",
    "define void @f(i8 ‹zeroext|› %a) { ret void } --- --- bb.0:; liveins: $x10; $x11 = «ANDI $x10, 255|COPY $x10»; PseudoRET implicit $x11"
)]
#[case::signext_result("riscv64", "define void @f() { ret void }; declare ‹signext|› i32 @g() --- --- bb.0:; PseudoCALL target-flags(riscv-call) @g, csr_ilp32_lp64, implicit-def $x1, implicit-def $x10
    $x11 = «ADDIW $x10, 0|COPY $x10»; PseudoRET implicit $x11")]
#[case::range(
    "riscv64",
    "define void @f(i64 ‹range(i64 0, 9)|› %a) { ret void } --- --- bb.0:; liveins: $x10; $x11 = «ANDI $x10, 15|COPY $x10»; PseudoRET implicit $x11"
)]
#[case::nonnull(
    "riscv64",
    "define void @f(ptr ‹nonnull|› %a) { ret void } --- --- bb.0:; liveins: $x10; $x11 = «SLTIU $x10, 1|COPY $x0»; PseudoRET implicit $x11"
)]
#[case::noalias(
    "riscv64",
    "define void @f(ptr ‹noalias|› %a, ptr %b) { ret void } --- --- bb.0:; liveins: $x10, $x11; «|$x12 = LD $x11, 0»; SD $x0, $x10, 0; «$x12 = LD $x11, 0|»; PseudoRET implicit $x12"
)]
#[case::tbaa("riscv64", "define void @f(ptr %a, ptr %b) { ret void }; !0 = !{!\"root\"}; !1 = !{!\"long\", !0}; !2 = !{!\"double\", !0}; !3 = !{!1, !1, i64 0}; !4 = !{!2, !2, i64 0} --- ---
    bb.0:; liveins: $x10, $x11; «|$x12 = LD $x11, 0»; SD $x0, $x10, 0 :: (store (s64) into %ir.a, !tbaa !3); «$x12 = LD $x11, 0 :: (load (s64) from %ir.b, !tbaa !‹4¦3›)|»; PseudoRET implicit $x12")]
#[case::invariant(
    "riscv64",
    "bb.0:; liveins: $x10, $x11; «|$x12 = LD $x11, 0»; SD $x0, $x10, 0; «$x12 = LD $x11, 0 :: (‹invariant¦› load (s64))|»; PseudoRET implicit $x12"
)]
#[case::dereferenceable("riscv64", "bb.0:; liveins: $x10, $x11; «|$x12 = LD $x11, 0 :: (‹dereferenceable¦› load (s64))»; BEQ $x10, $x0, %bb.2
    bb.1:; liveins: $x11, $x12; $x10 = «LD $x11, 0|COPY $x12»; bb.2:; liveins: $x10; PseudoRET implicit $x10")]
#[case::callee_that_only_reads(
    "aarch64",
    "define void @f() { ret void }; declare void @g() ‹memory(read)|› --- --- bb.0:; liveins: $x19; «|$x20 = LDRXui $x19, 0»; CALL_G; «$x20 = LDRXui $x19, 0|»; RETURN $x20"
)]
#[case::alignment(
    "x86_64",
    "bb.0:; liveins: $rdi; $xmm0 = «MOVUPSrm|MOVAPSrm» $rdi, 1, $noreg, 0, $noreg :: (load (s128), align ‹16|4›); RET 0, $xmm0"
)]
#[case::nsw(
    "x86_64",
    "bb.0:; liveins: $edi, $esi; $edi = ‹nsw|› ADD32rr $edi, $esi, implicit-def $eflags; «TEST32rr $edi, $edi, implicit-def $eflags|»; $al = SETCCr 12, implicit $eflags; RET 0, $al"
)]
#[case::disjoint(
    "x86_64",
    "bb.0:; liveins: $edi, $esi; $edi = «‹ADD32rr_DB¦OR32rr›|ADD32rr» $edi, $esi, implicit-def dead $eflags; RET 0, $edi"
)]
#[case::assertion(
    "aarch64",
    "bb.0:; liveins: $w0; %0:_(s32) = COPY $w0; %1:_(s32) = ‹G_ASSERT_SEXT %0, 8|COPY %0›; %2:_(s32) = «G_SEXT_INREG %1, 8|COPY %1»; $w0 = COPY %2; RETURN $w0"
)]
#[case::narrow_result("x86_64", "define ‹i8|i32› @f(ptr %a) { unreachable } --- --- bb.0:; liveins: $rdi, $eax
    «$al = MOV8rm $rdi, 1, $noreg, 0, $noreg, implicit-def $eax|$eax = MOVZX32rm8 $rdi, 1, $noreg, 0, $noreg»; RET 0, $eax")]
fn a_promise_rules_out_the_inputs_that_break_it(#[case] triple: &str, #[case] text: &str) {
    let [with, without] = [0, 1].map(|which| {
        let pieces = text.split(['‹', '›']).enumerate();
        let chosen = pieces
            .map(|(at, piece)| if at % 2 == 0 { piece } else { piece.split(['|', '¦']).nth(which).unwrap() });
        judge(triple, &chosen.collect::<String>(), 1)
    });
    assert!(with == "tested" && without.starts_with("refuted"), "{with}; {without}");
}

#[rstest]
#[case::no_semantics(
    "bb.0:; liveins: $x0, $x1; $x0 = PACGA «$x0, $x1|$x1, $x0»; RETURN $x0",
    "without semantics"
)]
#[case::fast_math(
    "bb.0:; liveins: $d0, $d1, $d2; «$d0 = contract FMULDrr $d0, $d1, implicit $fpcr; $d0 = contract FADDDrr $d0, $d2, implicit $fpcr|$d0 = FMADDDrrr $d0, $d1, $d2, implicit $fpcr»; RETURN $d0",
    "fast-math"
)]
#[case::frozen(
    "bb.0:; %0:_(s32) = G_IMPLICIT_DEF; %1:_(s32) = «G_FREEZE %0|G_CONSTANT i32 7»; $w0 = COPY %1; RETURN $w0",
    "chosen values"
)]
#[case::libcall("bb.0:; «|BL &__gnu_mcount, csr_aarch64_aapcs, implicit-def $lr»; RET_ReallyLR", "libcall")]
#[case::wider_regmask(
    "DECLARE_G --- bb.0:; BL @g, «csr_aarch64_aapcs|csr_aarch64_allregs», implicit-def $lr; RET_ReallyLR",
    "regmask"
)]
#[case::junk_above_an_argument(
    "bb.0:; liveins: $x0, $x1; «$w0 = COPY $w1, implicit-def $x0|$x0 = COPY $x1»; RETURN $x0",
    "may mean nothing"
)]
#[case::junk_in_a_vector(
    "bb.0:; liveins: $x0, $q1; «$d0 = COPY $d1, implicit-def $q0|$q0 = COPY $q1»; STRQui $q0, $x0, 0; RET_ReallyLR",
    "may mean nothing"
)]
#[case::undefined_without_effect(
    "bb.0:; liveins: $w0; «|$w1 = IMPLICIT_DEF; $w2 = COPY $w1; $w0 = ADDWrr $w0, $w1; $w0 = SUBWrr $w0, $w2»; RETURN $w0",
    "no value that was tried"
)]
#[case::across_a_fence(
    "bb.0:; liveins: $x0; «|$w1 = LDRWui $x0, 0»; DMB 11; «$w1 = LDRWui $x0, 0|»; RETURN $w1",
    "DMB"
)]
#[case::across_an_acquire(
    "bb.0:; liveins: $x0, $x1; «|$w3 = LDRWui $x0, 0»; $w2 = LDARW $x1 :: (load acquire (s32)); «$w3 = LDRWui $x0, 0|»; RETURN $w3",
    "another thread"
)]
#[case::raised_alignment(
    "bb.0:; liveins: $x0; $q0 = LDRQui $x0, 0 :: (load (s128), align «1|16»); RETURN $q0",
    "now promises"
)]
#[case::new_flag("bb.0:; liveins: $w0; $w0 = «|nsw» ADDWri $w0, 1, 0; RETURN $w0", "now promises")]
#[case::unordered_load_repeated(
    "bb.0:; liveins: $x0; $x1 = LDRXui $x0, 0 :: (load unordered (s64)); $x2 = «COPY $x1|LDRXui $x0, 0 :: (load unordered (s64))»; RETURN $x1, implicit $x2",
    "an atomic 8-byte load"
)]
#[case::below_the_stack_pointer(
    "frameInfo: { stackSize: 16 } --- bb.0:; $sp = SUBXri $sp, 16, 0; STRXui $xzr, $sp, 0
    «$x0 = LDRXui $sp, 0|»; $sp = ADDXri $sp, 16, 0; «|$x0 = LDURXi $sp, -16»; RETURN $x0",
    "signal handler"
)]
#[case::seen_by_an_eh_pad(
    "DECLARE_G --- bb.0:; successors: %bb.1, %bb.2; $x19 = MOVi64imm «1|2»; CALL_G; bb.1:; RET_ReallyLR
    bb.2 (landing-pad):; liveins: $x19; $x0 = COPY $x19; RETURN $x0",
    "miss changed code"
)]
#[case::endless("bb.0:; bb.1:; «RET_ReallyLR|B %bb.1»", "may only be slow")]
#[case::address_of_an_object(
    "stack: [{ id: 0, size: 8 }, { id: 1, size: 24 }] --- bb.0:; «|$x1 = ADDXri %stack.0, 0, 0»; $x0 = ADDXri %stack.1, 0, 0; $x0 = UBFMXri $x0, 3, 10; RETURN $x0",
    "frame's layout"
)]
#[case::unreached(
    "bb.0:; CBZW $wzr, %bb.2; bb.1:; $w1 = MOVi32imm «1|2»; bb.2:; RET_ReallyLR",
    "miss changed code"
)]
#[case::edge_never_taken(
    "bb.0:; CBNZW $wzr, %bb.«2|3»; bb.1:; RET_ReallyLR; bb.2:; RET_ReallyLR; bb.3:; BRK 1",
    "miss changed code"
)]
fn leaves_a_doubt_undecided(#[case] text: &str, #[case] cause: &str) {
    let verdict = judge("aarch64", text, 1);
    assert!(verdict.starts_with("undecided") && verdict.contains(cause), "{verdict}");
}

#[test]
fn an_opcode_without_semantics_is_a_function_of_its_inputs() {
    let text = "bb.0:; liveins: $x0, $x1; $x1 = «ADDXrr $x1, $x1|UBFMXri $x1, 63, 62»; $x0 = PACGA $x0, $x1; RETURN $x0";
    assert_eq!(judge("aarch64", text, 1), "tested");
}

#[test]
fn nuw_says_nothing_of_a_negated_immediate() {
    let text = "bb.0:; liveins: $rdi; $rdi = nuw SUB64ri32 $rdi, «-128|-120», implicit-def dead $eflags; RET 0, $rdi";
    assert!(judge("x86_64", text, 1).starts_with("refuted"));
}

#[test]
fn a_callee_forgets_an_object_whose_lifetime_has_ended() {
    let text = "DECLARE_G stack: [{ id: 0, size: 8 }, { id: 1, size: 8 }] --- bb.0:; liveins: $x19
        «LIFETIME_START %stack.0|»; $x0 = ADDXri %stack.0, 0, 0; CALL_G, implicit $x0; «LIFETIME_END %stack.0; LIFETIME_START %stack.0|»
        STRXui $x19, %stack.«1|0», 0; CALL_G; $x1 = LDRXui %stack.«1|0», 0; $x2 = LDRXui %stack.0, 0; RETURN $x1";
    assert_eq!(judge("aarch64", text, 1), "tested");
}

#[test]
fn a_hoisted_load_may_rely_on_its_alignment() {
    let text = "bb.0:; liveins: $rdi, $esi; «|$xmm0 = MOVAPSrm $rdi, 1, $noreg, 0, $noreg :: (dereferenceable load (s128))»
        TEST32rr $esi, $esi, implicit-def $eflags; JCC_1 %bb.2, 4, implicit $eflags
        bb.1:; liveins: $rdi, $xmm0; «$xmm0 = MOVAPSrm $rdi, 1, $noreg, 0, $noreg :: (dereferenceable load (s128))|»; RET 0, $xmm0; bb.2:; RET 0";
    assert_eq!(judge("x86_64", text, 1), "tested");
}

/// An index beyond the table would find an entry in made-up memory, which suits only the earlier function's blocks.
#[rstest]
#[case::unchecked_index(
    "$x1 = MOVaddrJT target-flags(aarch64-page) %jump-table.0, target-flags(aarch64-pageoff, aarch64-nc) %jump-table.0; $x1 = LDRXroX $x1, $x0, 0, 1"
)]
#[case::target_from_an_input("$x1 = ADDXri $x0, 4095, 12")]
fn no_input_makes_up_the_address_of_a_block(#[case] target: &str) {
    let text = format!(
        "jumpTable: {{ kind: block-address, entries: [{{ id: 0, blocks: ['%bb.«1|2»', '%bb.«2|1»'] }}] }} ---
        bb.0:; successors: %bb.1, %bb.2; liveins: $x0; {target}; BR $x1
        bb.1:; $w0 = MOVi32imm «1|2»; RETURN $w0; bb.2:; $w0 = MOVi32imm «2|1»; RETURN $w0"
    );
    assert!(!judge("aarch64", &text, 1).starts_with("refuted"));
}

#[rstest]
#[case("RET «0|8»")]
#[case("TCRETURNdi64 &g, «0|8», csr_64")]
fn a_return_must_not_start_to_pop(#[case] exit: &str) {
    let verdict = judge("x86_64", &format!("bb.0:; {exit}"), 1);
    assert_eq!(verdict, "refuted: only in the later function, a return moves the caller's stack pointer");
}

#[test]
fn the_upper_lanes_of_an_argument_of_unknown_type_refute_nothing() {
    let text = "bb.0:; liveins: $xmm0; «|%0:fr64 = COPY $xmm0; $xmm0 = COPY %0»; CALL64pcrel32 &sin, csr_64, implicit $xmm0; RET 0";
    assert!(judge("x86_64", text, 1).starts_with("undecided"));
}

#[test]
fn an_index_stays_in_its_object() {
    let text =
        "@g = global [4 x i64] zeroinitializer; define void @f() { ret void } --- --- bb.0:; liveins: $x0
        $x1 = MOVaddr target-flags(aarch64-page) @g, target-flags(aarch64-pageoff, aarch64-nc) @g
        «|$x0 = UBFMXri $x0, 0, 31»; $x0 = LDRXroX $x1, $x0, 0, 0; RETURN $x0";
    assert_eq!(judge("aarch64", text, 1), "tested");
}

#[test]
fn a_pointer_out_of_bounds_refutes_nothing() {
    let text = "DECLARE_G «stack: [{ id: 0, size: 8 }]|frameInfo: { stackSize: 16 }; stack: [{ id: 0, size: 8, offset: -8 }]» ---
        bb.0:; liveins: $x0, $lr; «|$sp = frame-setup STRXpre $lr, $sp, -16»; $x1 = ADDXri «%stack.0, 0|$sp, 8», 0; $x0 = ANDXri $x0, 4111
        $x0 = ADDXrr $x1, $x0; CALL_G, implicit $x0; «|$sp, $lr = frame-destroy LDRXpost $sp, 16»; RET_ReallyLR";
    assert!(!judge("aarch64", text, 1).starts_with("refuted"));
}

#[test]
fn a_wrong_live_in_list_is_not_tested() {
    let text = expand(
        "bb.0:; liveins: $w0; bb.1:; «liveins: $w0|»; $w0 = «RBITWr $w0; $w0 = RBITWr $w0|COPY $w0»; RETURN $w0",
    );
    let [before, after] = [0, 1].map(|which| read("aarch64", &version(&text, which)));
    assert!(summary(check_function(&before, &after)).starts_with("undecided: the verifier refuses"));
}

#[test]
fn giving_a_register_a_class_is_not_motion() {
    let text = "bb.0:; liveins: $f10_d; %0:«_(s64)|fpr64» = COPY $f10_d; $f10_d = COPY %0; PseudoRET implicit $f10_d";
    let [before, after] = [0, 1].map(|which| read("riscv32 sifive-e76", &version(text, which)));
    assert!(!matches!(check_motion(&before, &after), Verdict::Refuted(_)));
}
