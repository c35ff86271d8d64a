use rstest::rstest;

use super::*;
use crate::Streams;
use crate::input::Input;
use crate::input::target_args::TargetArgs;

const CSR_64: &str = "<regmask $bh $bl $bp $bph $bpl $bx $ebp $ebx $hbp $hbx $rbp $rbx $r12 $r13 $r14 $r15 $r12b \
    $r13b $r14b $r15b $r12bh $r13bh $r14bh $r15bh $r12d $r13d $r14d $r15d $r12w $r13w $r14w $r15w $r12wh and 3 more...>";
const SSA: &str = "IsSSA, TracksLiveness";
const ALLOCATED: &str = "NoPHIs, TracksLiveness, NoVRegs";

fn dump(pass: &str, properties: &str, header: &str, body: &str) -> String {
    format!(
        "# *** IR Dump After Some Pass ({pass}) ***:\n# Machine code for function f: {properties}\n{header}\n\
         bb.0 (%ir-block.1):\n{body}\n\n# End machine code for function f.\n\n"
    )
}

/// The MIR of the log's last dump, which must be readable, and what is lost.
fn convert(log: &str, triple: &str, reading: Reading) -> (String, BTreeSet<Loss>) {
    let (mut stdin, mut stdout, mut stderr) = (std::io::empty(), Vec::new(), Vec::new());
    let streams = &mut Streams::new(&mut stdin, &mut stdout, &mut stderr);
    let args = TargetArgs { mtriple: Some(triple.to_owned()), ..TargetArgs::default() };
    let chosen = DumpArgs::default().choose("log".to_owned(), log.as_bytes(), &[]).unwrap();
    let excerpt = chosen.excerpt();
    let mut converted = excerpt.convert(&DumpTarget::of(&[&excerpt], &args, streams).unwrap(), reading);
    let text = converted.source.text().to_owned();
    if let Err(failure) = Input::new(converted.source, &args, streams).and_then(|input| input.functions()) {
        panic!("{}\n{text}", failure.render("rmir", false));
    }
    (text, converted.losses.remove("f").unwrap())
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in\n{text}");
}

#[rstest]
#[case::ties_of_the_opcode("$eax = INC32r $eax(tied-def 0), implicit-def $eflags", "INC32r $eax, implicit")]
#[case::location("NOOP debug-instr-number 1, debug-location !7; a.c:1:2 @[ a.c:3:4 ]", "    NOOP\n")]
#[case::debug_instruction(
    "NOOP\n  DBG_VALUE $edi, $noreg, !\"x;\", !DIExpression(); line no:1\n  NOOP",
    "NOOP\n    NOOP"
)]
#[case::bundle("BUNDLE debug-location !7; a.c:1 {\n    NOOP\n  }", "    BUNDLE {\n      NOOP\n    }\n")]
#[case::no_successors("NOOP", "  bb.0:\n    successors:\n")]
#[case::successors("successors: %bb.0(0x80000000); %bb.0(100.00%)", "successors: %bb.0(0x80000000)\n")]
#[case::lost_pointer(
    "$eax = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (load (s32) from %ir.p, !tbaa !4)",
    "(load (s32))"
)]
#[case::lost_base(
    "$eax = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (load (s32) from %ir.p + 4)",
    "unknown-address + 4)"
)]
#[case::variable("$rax = MOV64ri @\"a; b\"", "@\"a; b\" = external global")]
#[case::callee("CALL64pcrel32 @g, <regmask $bl>", "declare void @g(...)")]
#[case::whole_mask("CALL64pcrel32 @g, <regmask $bl $bh>", "CustomRegMask($bl,$bh)")]
#[case::label("EH_LABEL <mcsymbol >", "<mcsymbol .Leh2_1>")]
#[case::address_taken("NOOP\nbb.1.a b (ir-block-address-taken %ir-block.5):", "blockaddress(@f, %block.5)")]
#[case::funclet("NOOP\nbb.1 (landing-pad, ehfunclet-entry):", "personality ptr")]
#[case::assembly(
    "INLINEASM &\"a, @b; !1\" [sideeffect] [attdialect], $0:[mem:m], $rdi, 1, $noreg, 0, $noreg, $1:[imm], 4, !9",
    "INLINEASM &\"a, @b; !1\", 1, 262190, $rdi, 1, $noreg, 0, $noreg, 13, 4\n"
)]
#[case::clobber(
    "INLINEASM &\"\" [attdialect], $0:[clobber], implicit-def $eax, implicit-def $ebx",
    "&\"\", 0, 12, implicit-def $eax, implicit-def $ebx\n"
)]
fn respells_an_instruction(#[case] line: &str, #[case] expected: &str) {
    assert_has(
        &convert(&dump("p", ALLOCATED, "", &format!("  {line}")), "x86_64", Reading::ForLlc).0,
        expected,
    );
}

#[rstest]
#[case("BCCLR 36, $cr0, implicit $lr8, implicit $rm", "implicit $rm, implicit undef $lr\n")]
#[case("$x3 = ADDIStocHA8 $x2, @g", "ADDIStocHA8 undef $x2, @g")]
#[case("renamable $x2 = LI8 0\n  $x3 = COPY $x2", "COPY $x2")]
fn mends_what_llc_cannot_read_back(#[case] line: &str, #[case] expected: &str) {
    assert_has(
        &convert(&dump("p", ALLOCATED, "", &format!("  {line}")), "powerpc64le", Reading::ForLlc).0,
        expected,
    );
}

#[rstest]
#[case(CSR_64.to_owned(), false)]
#[case(CSR_64.replace("and 3", "and 4"), true)]
fn finds_a_mask_by_its_first_registers_and_their_count(#[case] mask: String, #[case] is_lost: bool) {
    let (text, losses) =
        convert(&dump("p", SSA, "", &format!("  CALL64pcrel32 @g, {mask}")), "x86_64", Reading::Plain);
    assert_has(&text, "@g, csr_64\n");
    assert_eq!(losses.contains(&Loss::RegMask), is_lost);
}

#[rstest]
#[case("1.500000e+00", 4, None, "float")]
#[case("1.500000e+00", 16, Some(4), "float")]
#[case("0x3FB999999999999A", 4, None, "double")]
#[case("0xK3FFF8000000000000000", 16, None, "x86_fp80")]
#[case("-81985529216486896", 4, None, "i64")]
#[case("splat (i16 4)", 32, None, "<16 x i16>")]
#[case("<i32 0, i32 poison>", 8, None, "<2 x i32>")]
#[case("[float 1.0, float 2.0]", 4, None, "[2 x float]")]
#[case("c\"a\\00\\\\\"", 1, None, "[3 x i8]")]
#[case("@g", 8, None, "ptr")]
fn guesses_the_type_of_a_constant(
    #[case] value: &str,
    #[case] align: u64,
    #[case] loaded: Option<u64>,
    #[case] ty: &str,
) {
    assert_eq!(constants::typed(value, align, loaded), format!("{ty} {value}"));
}

#[rstest]
#[case("(s32)", "label-difference32")]
#[case("(s64)", "block-address")]
fn the_loads_show_the_kind_of_a_jump_table(#[case] size: &str, #[case] kind: &str) {
    let body = format!("  JMP64m $noreg, 8, $rax, %jump-table.0, $noreg :: (load {size} from jump-table)");
    let log = dump("p", SSA, "Jump Tables:\n%jump-table.0: %bb.0 %bb.0\n", &body);
    let expected = format!("kind: {kind}\n  entries:\n    - {{ id: 0, blocks: [ '%bb.0', '%bb.0' ] }}");
    assert_has(&convert(&log, "x86_64", Reading::Plain).0, &expected);
}

const OBJECTS: &str = "Frame Objects:\n  fi#-2: size=4, align=8, fixed, at location [SP+16]\n  \
    fi#-1: size=4, align=16, fixed, at location [SP+8]\n  fi#0: dead\n  fi#1: variable sized, align=1, at location [SP+8]\n  \
    fi#2: size=8, align=8, at location [SP+8]\n  fi#3: size=8, align=8, at location [SP+8]\n";
const USES: &str = "  $eax = MOV32rm %fixed-stack.1, 1, $noreg, 0, $noreg :: (load (s32) from %fixed-stack.1)\n  \
    $rcx = LEA64r %fixed-stack.0, 1, $noreg, 0, $noreg\n  \
    MOV64mr %stack.2, 1, $noreg, 0, $noreg, $rcx :: (store (s64) into %stack.2)\n  \
    MOV64mr %stack.3, 1, $noreg, 0, $noreg, $rcx :: (store (s64) into %stack.3)\n  \
    $rdx = LEA64r %stack.3.name, 1, $noreg, 0, $noreg";

#[test]
fn the_uses_of_an_object_show_its_kind() {
    let (text, _) = convert(&dump("p", ALLOCATED, OBJECTS, USES), "x86_64", Reading::Plain);
    let expected = "fixedStack:\n  - { id: 1, isImmutable: true, isAliased: false, offset: 0, size: 4, alignment: 16 }\n  \
        - { id: 0, isImmutable: false, isAliased: true, offset: 8, size: 4, alignment: 8 }\nstack:\n  \
        - { id: 1, type: variable-sized, offset: 0, alignment: 1 }\n  \
        - { id: 2, type: spill-slot, offset: 0, size: 8, alignment: 8 }\n  - { id: 3, offset: 0, size: 8, alignment: 8 }\n";
    assert_has(&text, expected);
}

#[test]
fn a_lowered_frame_has_spill_slots_only_if_an_earlier_dump_shows_them() {
    let object = "Frame Objects:\n  fi#2: size=8, align=8, at location [SP-8]\n";
    let lowered = dump(
        "p",
        ALLOCATED,
        object,
        "  MOV64mr $rsp, 1, $noreg, -8, $noreg, $rcx :: (store (s64) into %stack.2)",
    );
    let (alone, _) = convert(&lowered, "x86_64", Reading::Plain);
    assert_has(&alone, "isCalleeSavedInfoValid: true, stackSize: 8 }\nstack:\n  - { id: 2, offset: -16,");
    let (later, _) = convert(&(dump("p", ALLOCATED, OBJECTS, USES) + &lowered), "x86_64", Reading::Plain);
    assert_has(&later, "{ id: 2, type: spill-slot, offset: -16,");
}

const MODULE: &str = "*** IR Dump After Early (early) ***\n; ModuleID = 'a.c'\ntarget datalayout = \"e\"\n\
    target triple = \"x86_64\"\n%T = type { i32 }\n@used = internal global %T { i32 7 }, !dbg !8\n@unused = global i8 0\n\
    define internal void @g() #0 personality ptr null !dbg !9 {\n  ret void\n}\n\
    define i32 @f(ptr %0) #0 {\n  %2 = load i32, ptr %0, !tbaa !4\n  ret i32 %2\n}\n\
    attributes #0 = { \"target-cpu\"=\"znver3\" }\n!4 = !{!5, !5, i64 0}\n!5 = !{!\"int\"}\n!8 = !DIFile()\n";
const LAST_IR: &str = "*** IR Dump After Safe Stack (safe-stack) ***\ndefine i32 @f(ptr %0) #0 !dbg !9 {\n  \
    #dbg_value(ptr %0, !8)\n  %2 = load i32, ptr %0, !dbg !7, !tbaa !4\n  call void @g() #3\n  ret i32 %2\n}\n";
const LOAD: &str = "  $eax = MOV32rm $rdi, 1, $noreg, @used, $noreg :: (load (s32) from %ir.0, !tbaa !4)";

#[test]
fn takes_what_the_function_needs_of_the_ir_in_the_log() {
    let (text, losses) =
        convert(&[MODULE, LAST_IR, &dump("x86-isel", SSA, "", LOAD)].concat(), "x86_64", Reading::Plain);
    let expected = "  %T = type { i32 }\n  @used = internal global %T { i32 7 }\n  declare dso_local void @g() #0\n  \
        define i32 @f(ptr %0) #0 {\n    %2 = load i32, ptr %0\n    call void @g()\n    ret i32 %2\n  }\n  \
        attributes #0 = { \"target-cpu\"=\"znver3\" }\n  !4 = !{!5, !5, i64 0}\n  !5 = !{!\"int\"}\n...\n";
    assert_has(&text, expected);
    assert_has(&text, "from %ir.0, !tbaa !4)");
    assert_eq!(losses, BTreeSet::from([Loss::Frame, Loss::FunctionInfo]));
}

#[rstest]
#[case::metadata_is_renumbered(LAST_IR.replace("!tbaa !4", "!tbaa !5"), "", LOAD.replace("!4", "!5"), "from %ir.0)")]
#[case::later_passes_are_not_in_the_log(LAST_IR.replace("safe-stack", "lsr"), "", LOAD.to_owned(), "(load (s32))")]
#[case::a_value_is_not_in_the_ir(LAST_IR.to_owned(), "", LOAD.replace("%ir.0", "%ir.3"), "(load (s32))")]
#[case::a_stack_guard_came_later(LAST_IR.to_owned(), "", LOAD.replace("@used", "@__stack_chk_guard"), "(load (s32))")]
#[case::allocas_were_merged(LAST_IR.to_owned(), "  fi#0: dead\n", LOAD.to_owned(), "(load (s32), !tbaa !4)")]
fn drops_alias_facts_that_may_be_stale(
    #[case] ir: String,
    #[case] header: &str,
    #[case] load: String,
    #[case] left: &str,
) {
    let (text, losses) =
        convert(&[MODULE, &ir, &dump("x86-isel", SSA, header, &load)].concat(), "x86_64", Reading::Plain);
    assert_has(&text, left);
    assert!(losses.contains(&Loss::AliasFacts));
}

#[test]
fn an_amdgpu_kernel_keeps_its_stack_registers() {
    let body = "  BUFFER_STORE_DWORD_OFFSET $vgpr0, $sgpr8_sgpr9_sgpr10_sgpr11, 0, 0, 0, 0, implicit $exec \
        :: (store (s32), addrspace 5)\n  S_ENDPGM 0";
    let (text, _) = convert(&dump("p", ALLOCATED, "", body), "amdgcn", Reading::ForLlc);
    assert_has(&text, "define amdgpu_kernel void @f()");
    assert_has(&text, "isEntryFunction: true, scratchRSrcReg: '$sgpr8_sgpr9_sgpr10_sgpr11'");
}
